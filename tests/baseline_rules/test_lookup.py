"""`lookup` against a plain version, exact theory, and a study that reads its file."""

import itertools
import shutil

import numpy as np
import pytest
from reference.learners import LIVELY
from reference.support import assert_drawn_from, outcome, refused

from baselines.lookup import Lookup
from conv_agents import load_learner, train
from conv_agents.protocol.rule import Seen, Step
from conv_envs import PairwiseGameEnv
from conv_experiments import Study, Trial, sweep
from conv_experiments.report import summarise, tipping_point

THREE_NAMES = LIVELY["file"]


def write(path, names, memory, chances_of):
    """Return each history's chances, which are written in a shuffled order."""
    table = {
        plays: chances_of(plays)
        for length in range(memory + 1)
        for plays in itertools.product(itertools.product(names, repeat=2), repeat=length)
    }
    rows = [
        ",".join([*(" ".join(play[n] for play in plays) for n in (0, 1)), *map(str, chances)])
        for plays, chances in table.items()
    ]
    header = ",".join(["said", "heard", *names])
    path.write_text("\n".join([header, *np.random.default_rng(0).permutation(rows)]))
    return table


def write_leaning(path, to_q):
    """No name is favoured at first. A match is repeated, and after any other play Q has `to_q`."""

    def chances(plays):
        q = 0.5 if not plays else to_q if len({*plays[0]}) == 2 else float(plays[0][0] == "Q")
        return q, 1 - q

    write(path, "QM", 1, chances)


def game(**settings):
    return PairwiseGameEnv(**{"network": "complete", "n_agents": 10} | settings)


@pytest.mark.parametrize(("order", "memory"), [("ab", 1), ("ba", 4), ("bca", 2)])
def test_its_chances_are_those_of_its_last_plays_by_name(order, memory, tmp_path):
    rng, names = np.random.default_rng(0), sorted(order)
    table = write(tmp_path / "t.csv", names, memory, lambda _: rng.dirichlet([1] * len(names)))
    env = game(action_names=tuple(order))
    learner, observation = Lookup(env, file=tmp_path / "t.csv"), env.core.reset(0)
    learner.reset(env.network)
    learner.start_from(np.ones((10, 1), int))
    learner.forget(np.array([0]))
    assert learner.policy()[:2, 0].tolist() == [-1, 1]
    plays = [(), ((order[1], order[1]),) * memory]
    for i, (said, heard) in enumerate(rng.integers(-1, len(order), (80, 2))):
        expected = [[table[own][names.index(name)] for name in order] for own in plays]
        assert learner.probabilities(observation)[:2] == pytest.approx(np.array(expected))
        learner.learn(i % 2, Step(Seen(), said, 0.0, Seen(partner_action=heard)), 0)
        if min(said, heard) >= 0:  # else one of them was silent
            plays[i % 2] = (*plays[i % 2], (order[said], order[heard]))[-memory:]
        assert said < 0 or learner.policy()[i % 2, 0] == said


@pytest.mark.parametrize(
    ("mask", "chances"),
    [([1, 1, 1], [0.7, 0.3, 0]), ([0, 1, 1], [0, 1, 0]), ([0, 0, 1], [0, 0, 1])],
)
def test_it_draws_among_the_allowed_names(mask, chances, tmp_path):
    write(tmp_path / "t.csv", "abc", 1, lambda _: [0.7, 0.3, 0])
    env = game(n_actions=3)
    learner, observation = Lookup(env, file=tmp_path / "t.csv"), env.core.reset(0)
    learner.reset(env.network)
    seen = observation._replace(mask=np.tile(np.array(mask, observation.mask.dtype), (10, 1)))
    assert learner.probabilities(seen)[0] == pytest.approx(chances)
    assert_drawn_from([learner.act(seen) for _ in range(300)], chances)


def test_two_agents_settle_on_a_name_as_often_as_theory_says(tmp_path):
    write_leaning(tmp_path / "t.csv", 0.7)
    env = game(n_agents=2, action_names=("Q", "M"))
    learner = Lookup(env, file=tmp_path / "t.csv")
    runs = [train(env, learner, seed, threshold=1, hold=2, stories=False) for seed in range(300)]
    q = 0.25 + 0.5 * 0.7**2 / (0.7**2 + 0.3**2)
    assert_drawn_from([run.convention[0] for run in runs], [q, 1 - q])


def test_a_saved_learner_needs_its_file_no_more(tmp_path):
    path = shutil.copy(THREE_NAMES, tmp_path / "t.csv")
    env = game(n_actions=3)
    learner = Lookup(env, file=path)
    train(env, learner, 0, limit=3, hold=0)
    learner.save(tmp_path / "saved.npz")
    path.unlink()
    again = load_learner(tmp_path / "saved.npz", env)
    assert np.array_equal(again.history, learner.history)
    assert outcome(train(env, again, 1)) == outcome(train(env, learner, 1))


@pytest.mark.parametrize(
    ("settings", "file", "message"),
    [
        ({"n_actions": 3}, None, "needs the path of a table"),
        ({"n_actions": 3}, "absent.csv", "no such file"),
        ({"n_actions": 2}, THREE_NAMES, "the game has n_actions=2"),
        ({"action_names": ("a", "b", "x")}, THREE_NAMES, "the game has a, b, x"),
        ({"n_actions": 3, "roles": True}, THREE_NAMES, "roles=False"),
    ],
)
def test_a_misfit_is_refused(settings, file, message):
    with refused(message):
        Lookup(game(**settings), file=file)


def test_a_learner_keeps_to_its_order_of_names():
    learner = Lookup(game(action_names=("a", "b", "c")), file=THREE_NAMES)
    with refused("another order"):
        train(game(action_names=("b", "a", "c")), learner, 0)


def study(folder, runs=4, **grid):
    settings = {"learner": "lookup", "file": "t.csv", "network": "complete", "n_agents": 20}
    return Study("pairwise", runs, settings=settings, grid=grid, folder=folder)


def test_a_sweep_plays_again_only_if_the_content_changes(tmp_path):
    write_leaning(path := tmp_path / "t.csv", 0.9)
    first = sweep(study(tmp_path), tmp_path / "out", jobs=1)
    assert (first["file"][0], {*first["convention"]}) == ("t.csv", {"Q"})
    path.write_text(path.read_text().replace(",", ";"))
    assert sweep(study(tmp_path), tmp_path / "out", jobs=1).equals(first)
    write_leaning(path, 0.1)
    sweep(study(tmp_path), tmp_path / "out", jobs=1)
    assert summarise(tmp_path / "out").select("wins.Q", "wins.M").rows() == [(0, 1)]


def test_a_trial_carries_its_table_also_in_a_mix(tmp_path):
    write_leaning(path := tmp_path / "t.csv", 0.9)
    values = {"learner": "lookup=0.8+voter=0.2", "file": path, "action_names": "M,Q"}
    trial = Trial.resolve("pairwise", values | {"n_agents": 30})
    path.unlink()
    assert trial.settings["lookup.file"] == str(path)
    assert trial.run(0).convention == (1,)


@pytest.mark.slow
def test_workers_find_a_tipping_point(tmp_path):
    write_leaning(tmp_path / "t.csv", 0.6)
    settings = {"n_agents": 200, "start": [1, 0], "committed_choice": 1, "limit": 300}
    swept = study(tmp_path, 10, committed_share=[0.02, 0.04, 0.3, 0.4])
    swept.settings.update(settings, schedule="sequential", committed_from=60)
    sweep(swept, tmp_path / "out", jobs=2)
    assert summarise(tmp_path / "out")["takeover_share"].to_list() == [0, 0, 1, 1]
    assert 0.04 < tipping_point(tmp_path / "out")["value"].item() < 0.3
