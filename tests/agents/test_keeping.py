"""Resuming, freezing, evaluating and mixing what has been learned."""

import pickle

import numpy as np
import pytest
from reference.support import refused, small_lexicon_game

from baselines.collective import Collective
from baselines.majority import Majority
from baselines.q_learning import QLearning
from baselines.sra import SRA
from baselines.voter import Voter
from baselines.wslps import WinStayLoseShift
from conv_agents import (
    Consensus,
    GistQ,
    Mixed,
    MultipleQ,
    MultipleR,
    TeacherStudent,
    check_learner,
    cross_play,
    evaluate,
    train,
)
from conv_agents.contract.checks import CHECKS
from conv_envs import NetworkCoordinationEnv


def coordination(**settings):
    return NetworkCoordinationEnv(**{"n_agents": 60, "mean_degree": 10} | settings)


def trained(env, kind=QLearning, **options):
    learner = kind(env)
    assert train(env, learner, 0, hold=30, **options).adoption >= 0.9
    return learner


def holding(env, action, kind=QLearning):
    return trained(env, kind, start=np.full(60, action))


def test_training_twice_starts_afresh_unless_it_resumes():
    env = coordination()
    learner = QLearning(env)
    first, again = (train(env, learner, 0) for _ in range(2))
    assert first.time == again.time > 0
    resumed = train(env, learner, 1, resume=True)
    assert (resumed.agreed_at_start, resumed.convention) == (True, first.convention)
    assert (first.resumed, resumed.resumed, resumed.evaluated) == (False, True, False)
    assert train(env, learner, 0).time == first.time


def test_short_runs_add_up_when_resumed():
    def last_adoption(resume):
        learner = QLearning(env)
        runs = [train(env, learner, seed, limit=3, hold=0, resume=resume) for seed in range(40)]
        assert not runs[0].resumed
        return runs[-1].adoption

    env = coordination()
    assert last_adoption(resume=True) >= 0.9 > last_adoption(resume=False)


def test_a_resumed_run_takes_the_last_seed_and_survives_pickling():
    env = coordination(labels="private")
    learner = pickle.loads(pickle.dumps(trained(env)))
    result = train(env, learner, resume=True)
    assert (result.seed, result.agreed_at_start) == (0, True)


@pytest.mark.parametrize("kind", [Voter, Majority, Consensus, WinStayLoseShift, QLearning])
@pytest.mark.parametrize("game", [coordination, small_lexicon_game])
def test_a_new_run_does_not_wash_out_what_is_held(game, kind):
    env = game(observe=kind.needs, **{} if game is coordination else {"noise": 0})
    learner = kind(env, **{"epsilon": 0} if hasattr(kind, "epsilon") else {})
    before = train(env, learner, 0, limit=5, hold=5, start=[0, 1.0])
    after = train(env, learner, 1, limit=5, hold=5, resume=True)
    assert after.convention == before.convention
    assert after.history.adoption.min() == 1
    assert after.history.efficacy[0] == 1


def test_tables_by_edge_and_teachers_follow_a_new_network():
    env = coordination(observe=("neighbour_payoffs",))
    learner = TeacherStudent(Collective(env), env)
    train(env, learner, 0, limit=5)
    train(env, learner, 1, limit=5, resume=True)
    assert len(learner.learner.by_neighbour) == len(env.network.neighbours)
    assert np.array_equal(learner._degree, env.network.degree)


@pytest.mark.parametrize("kind", [QLearning, GistQ, MultipleQ, Consensus])
def test_a_frozen_learner_plays_what_it_learned_and_an_untrained_one_fails(kind):
    env = coordination(observe=kind.needs)
    learner = holding(env, 1, kind)
    before = pickle.dumps(learner)
    result = evaluate(env, learner, 1, hold=5)
    assert (result.convention, result.evaluated) == ((1,), True)
    assert result.history.adoption[5:].min() == 1  # nobody explores
    assert pickle.dumps(learner) == before
    assert evaluate(env, kind(env), 1, limit=30).history.adoption.max() < 0.8


def test_a_frozen_learner_replays_and_is_not_changed_by_measuring():
    checks = {"replay", "forgetting", "measuring", "pickling"}
    passed = check_learner(lambda env: GistQ(env).frozen(), skip=CHECKS.keys() - checks)
    assert {check for _, check in passed} == checks


def test_a_frozen_copy_is_a_snapshot_that_learns_nothing():
    env = coordination()
    learner = holding(env, 1)
    frozen = learner.frozen()
    train(env, learner, 0, start=np.zeros(60, int))
    hostile = coordination(payoffs="1,1;-1,-1")
    result = train(hostile, frozen, 2, limit=99, play_on=True)
    assert (result.convention, result.adoption, result.evaluated) == ((1,), 1, True)
    assert train(hostile, holding(env, 1), 2, limit=99, play_on=True, resume=True).convention == (
        0,
    )


def test_a_frozen_learner_still_reacts_to_what_it_sees():
    env = coordination(n_actions=3)
    one, other = (evaluate(env, Majority(env), 3, hold=5) for _ in range(2))
    assert one.time == other.time > 0


def test_a_frozen_learner_obeys_masks_and_keeps_its_meanings():
    class Stubborn(QLearning):
        def policy(self):
            return np.zeros(self.shape[:2], int)

    kept = check_learner(lambda env: Stubborn(env).frozen(), skip=CHECKS.keys() - {"masks"})
    assert ("lexicon", "masks") in kept
    env = small_lexicon_game()
    learner = SRA(env)
    train(env, learner, 0, limit=2, start=[0, 0, 1.0])
    result = evaluate(env, learner, 1, hold=2)
    assert (result.convention, result.efficacy) == ((2, 0, 1), 1)


def test_a_mix_refuses_to_wipe_a_trained_learner():
    env = coordination()
    old = holding(env, 1)
    table = old.q.copy()
    for part in old, TeacherStudent(old, env):
        with refused("QLearning", "has been trained", "frozen()", "resume=True"):
            train(env, Mixed(env, [(part, 0.8), (QLearning(env), 0.2)]), 0)
    assert np.array_equal(old.q, table)
    for part, resume in (old.frozen(), False), (old, True):
        mix = Mixed(env, [(part, 0.8), (QLearning(env), 0.2)])
        results = [train(env, mix, seed, resume=resume) for seed in range(6)]
        assert {(each.convention, each.evaluated) for each in results} == {((1,), False)}


def test_a_mix_starts_afresh_and_says_so_if_its_parts_come_from_another():
    env = coordination()
    parts = [(QLearning(env), 0.5), (GistQ(env), 0.5)]
    mix = Mixed(env, parts)
    assert (time := train(env, mix, 0).time) == train(env, mix, 0).time > 0
    with pytest.warns(UserWarning, match="has been trained") as caught:
        assert train(env, Mixed(env, parts), 0).time == time
    assert caught[0].filename == __file__


def test_a_resumed_mix_keeps_its_agents():
    env = coordination()
    mix = Mixed(env, [(QLearning(env), 0.5), (GistQ(env), 0.5)])
    train(env, mix, 0)
    owner = mix.owner.copy()
    assert train(env, mix, 1, resume=True).agreed_at_start
    assert evaluate(env, mix, 2).agreed_at_start
    assert np.array_equal(mix.owner, owner)


def test_cross_play_tells_alike_conventions_from_unlike(tmp_path):
    env = coordination(observe=("values",))
    populations = {
        "a": holding(env, 0, MultipleQ),
        "b": holding(env, 0, MultipleR),
        "$c^$": holding(env, 1),
        "d": lambda observations: np.ones(60, int),
    }
    table = cross_play(env, populations, seeds=[0, 1, 2], limit=5)
    alike = np.kron(np.eye(2), np.ones((2, 2))) == 1
    assert (table.efficacy[alike] == 1).all()
    assert table.efficacy[~alike] == pytest.approx(0.5, abs=0.06)
    assert table["b", "d"] == table.by_seed[1, 3].mean()
    assert str(table).splitlines()[1].split()[:3] == ["a", "1.00", "1.00"]
    table.plot(tmp_path / "map.svg")
    assert "<!-- $c^$ -->" in (tmp_path / "map.svg").read_text()


def test_what_cannot_be_kept_is_refused():
    env = coordination()
    learner = QLearning(env)
    with refused("built for", "(60, 1, 2)"):
        evaluate(coordination(n_agents=30), learner)
    with refused("tables are for a policy function"):
        evaluate(env, learner, tables=np.zeros((60, 2)))
    with refused("should be a function"):
        evaluate(env, QLearning)
    with refused("dict by name"):
        cross_play(env, [learner])
    with refused("seeds should be a list"):
        cross_play(env, {"a": learner}, 0)
    with refused("can't take a start"):
        train(env, learner.frozen(), start=[0.5, 0.5])


def test_a_learner_that_was_trained_in_private_labels_is_not_tested_in_new_ones_unasked():
    env = NetworkCoordinationEnv(n_agents=60, n_actions=3, labels="private")
    learner = QLearning(env)
    assert evaluate(env, learner).efficacy < 0.5  # it has learned in no labels yet
    train(env, learner, seed=7)
    for trained in learner, learner.frozen():
        with refused("needs a seed", "give 7"):
            evaluate(env, trained)
        with refused("needs a seed", "give 7"):
            cross_play(env, {"one": trained})
    assert evaluate(env, learner, seed=7).efficacy == 1
    assert evaluate(env, learner, seed=8).efficacy < 0.5
