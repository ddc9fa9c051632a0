"""A numeric parameter with a value for each agent."""

import math
import pickle

import networkx as nx
import numpy as np
import pytest
from pydantic import Field
from reference.support import outcome, refused, start, teach

from baselines.best_response import BestResponse
from baselines.fgj import FGJ
from baselines.q_learning import QLearning
from baselines.sra import SRA
from baselines.ta import TA
from baselines.voter import Voter
from conv_agents import (
    Agent,
    AgentTable,
    Consensus,
    Mixed,
    MultipleR,
    Seen,
    Step,
    TeacherStudent,
    as_learner,
    load_learner,
    rule,
    train,
)
from conv_agents.compiled import population, program
from conv_agents.compiled.driver import CompiledDriver
from conv_envs import GameEnv
from conv_envs.jit import compilable

N = 12
RATES = np.arange(1, N + 1) / 16


def ring(**attributes):
    graph = nx.circulant_graph(N, [1, 2])
    for name, values in ({"rate": RATES} | attributes).items():
        known = {i: x for i, x in enumerate(values) if x is not None}
        nx.set_node_attributes(graph, known, name)
    return nx.relabel_nodes(graph, lambda i: f"n{i}")


def game(name="coordination", settings=None, **attributes):
    return GameEnv(name, network=ring(**attributes), **settings or {})


def played(env, learner, **options):
    return train(env, learner, 1, **{"limit": 12, "hold": 3, "play_on": True} | options)


class Teller(Agent):
    rate: float = 0.5
    patience: int = Field(2, ge=1)

    def reset(self):
        self.knew = self.node_label, self.node_attributes, self.rate

    def act(self, observation):
        return 0

    def learn(self, *experience):
        pass


@pytest.mark.parametrize(
    ("kind", "fixed", "numbers"),
    [
        (MultipleR, {}, {"alpha": 0.3, "memory": 3}),
        (
            Consensus,
            {"period": 2},
            {"spread": 4, "patience": 1, "aspiration": 0.7, "tolerance": 0.1},
        ),
        (TA, {}, {"p_offer": 0.5, "p_update": 0.5, "p_innovate": 0.1, "p_rewire": 0.5}),
        (TA, {"p_offer": 0.5, "p_update": 0.5, "p_rewire": 1}, {"bonus": 2, "p_random_link": 0.5}),
    ],
)
def test_equal_values_give_the_run_of_the_number(kind, fixed, numbers):
    env = game("lexicon", {"n_concepts": 3, "n_words": 3, "observe": kind.needs, "turnover": 0.05})
    arrays = {name: [x] * N for name, x in numbers.items()}
    runs = (played(env, kind(env, **fixed, **x), limit=30) for x in (numbers, arrays))
    np.testing.assert_equal(*map(outcome, runs))


@pytest.mark.parametrize("alpha", [RATES, [*RATES], ",".join(map(str, RATES)), "node:rate"])
def test_each_agent_learns_at_its_own_rate(alpha):
    env = game()
    learner = QLearning(env, alpha=alpha, gamma=[0] * N, epsilon=[0] * N)
    teach(learner, start(env, learner), action=1, reward=2)
    assert learner.q[:, 0, 1].tolist() == (2 * RATES).tolist()


class Leaning(QLearning):
    """Written for one number."""

    lean: float = 0.0
    first = AgentTable("n_actions", begin=lambda self, shape: self.lean * np.ones(shape))

    def biased(self, reward):
        return reward + self.lean

    @rule
    def learn(self, i, step, bits):
        self.q[i, 0, step.action] = self.biased(0.0)


@pytest.mark.slow
def test_a_users_rule_sees_its_own_value_on_both_routes(monkeypatch):
    env, runs, rounds = game(), [], []
    play_round = CompiledDriver.play_round
    monkeypatch.setattr(CompiledDriver, "play_round", lambda x: rounds.append(1) or play_round(x))
    for compiled in False, True:
        monkeypatch.setattr(program.Parts, "repays", lambda *_, compiled=compiled: compiled)
        rounds.clear()
        learner = Leaning(env, lean="node:rate", epsilon=[0, 1] * 6)
        runs.append(outcome(played(env, learner, limit=30)))
        assert (len(rounds) <= 1) == compiled
        assert learner.q.max(axis=(1, 2)).tolist() == RATES.tolist()
        assert (learner.q > 0).sum(axis=(1, 2)).tolist() == [1, 2] * 6  # only explorers try both
    np.testing.assert_equal(*runs)

    learner.learn(3, Step(Seen(), 0, 0.0, Seen()), 0)
    assert learner.q[3, 0, 0] == RATES[3]
    with pytest.raises(IndexError, match="no agent 12"):
        learner.learn(N, Step(Seen(), 0, 0.0, Seen()), 0)
    learner.lean = RATES[:3]
    with refused("lean", "each of the 12 agents"):
        learner.learn(3, Step(Seen(), 0, 0.0, Seen()), 0)


def test_unit_ended_stays_in_python_if_it_reads_one():
    class Counting(QLearning):
        @compilable
        def unit_ended(self):
            self.q[0, 0, 0] = np.sum(self.alpha)

    env = game()
    assert population.kind_of(Counting(env, epsilon=RATES))
    assert not population.kind_of(Counting(env, alpha=RATES))


def test_a_table_begins_and_a_newcomer_arrives_with_the_values_of_their_place():
    env = game(budget=range(N))
    inner = Leaning(env, lean=RATES)
    advised = TeacherStudent(inner, env, ask_budget="node:budget")
    start(env, advised)
    assert inner.first[:, 1].tolist() == RATES.tolist()
    inner.first[:], advised.asks_left[:] = -1, -1
    advised.forget(np.array([2, 7]))
    assert inner.first[[2, 3, 7], 0].tolist() == [RATES[2], -1, RATES[7]]
    assert advised.asks_left[[2, 3, 7]].tolist() == [2, -1, 7]
    assert inner.lean.shape == (N,)


def test_learners_in_numpy_heed_each_agents_value():
    env, odd = game("lexicon", {"n_concepts": 3, "n_words": 3}), np.arange(N) % 2
    learner = SRA(env, p_offer=1, p_update=odd)
    start(env, learner, seed=1)
    before = learner.meaning.copy()
    played(env, learner, limit=40)
    assert not (learner.meaning != before)[::2].any()
    assert (learner.meaning != before)[1::2].any()

    hubs, plain = TA(env, bonus=RATES, bonus_specificity=odd * 1.0), SRA(env)
    for each in hubs, plain:
        start(env, each)
        each.meaning[:] = 0
    some = np.array([2, 3, 8])
    assert hubs.quality(some) - plain.quality(some) == pytest.approx([RATES[2], 0, RATES[8]])


def test_an_agent_knows_its_node_and_its_own_values():
    env = game(settings={"turnover": 0.3, "relink": 0.2}, club=["red", None] * 6)
    tellers = as_learner(Teller)(env, rate="node:rate", patience=range(1, N + 1), agents=[2, 5])
    played(env, Mixed(env, [tellers, Voter(env, agents=[*{*range(N)} - {2, 5}])]))
    assert tellers.copies[2].knew == ("n2", {"rate": 3 / 16, "club": "red"}, 3 / 16)
    assert tellers.copies[5].knew == ("n5", {"rate": 6 / 16}, 6 / 16)
    assert repr(tellers.copies[5].patience) == "6"
    assert tellers.copies[5].node_label == "n5"


def test_an_agents_own_names_come_first():
    class Namesake(Teller):
        node_label: str = "mine"

        def __init__(self):
            self.node_attributes = "also mine"

    env = game()
    start(env, learner := as_learner(Namesake)(env))
    assert learner.copies[0].knew == ("mine", "also mine", 0.5)


def test_each_run_reads_its_own_network():
    env = GameEnv("coordination", network=lambda rng: ring(rate=rng.random(N)))
    learner = as_learner(Teller)(env, rate="node:rate")
    for seed, resume in (0, False), (1, False), (2, True):
        train(env, learner, seed, limit=1, resume=resume)
        assert [x.rate for x in learner.copies] == [*env.network.node_attributes["rate"]]


def test_consensus_resumes_with_the_aspirations_of_its_new_network():
    one, other = (game(settings={"observe": "values"}, rate=x) for x in (RATES, RATES[::-1]))
    learner = Consensus(one, patience=1, aspiration="node:rate")
    played(one, learner)
    played(other, learner, resume=True)
    assert learner._disappointment._aspirations.tolist() == RATES[::-1].tolist()


@pytest.mark.parametrize("given", [RATES, "node:rate"])
def test_it_is_saved_pickled_and_resumed_as_the_run_has_left_it(tmp_path, given):
    env, path = game(), tmp_path / "saved.npz"
    rates = QLearning(env, alpha=given, gamma=[0] * N, epsilon=[0.1] * N)
    mix = Mixed(env, [(rates, 0.5), (as_learner(Teller)(env, rate=given), 0.5)])
    mix.save(path)
    np.testing.assert_equal(load_learner(path, env, Teller).parts[0].alpha, given)
    played(env, mix)
    rates.alpha /= 2
    mix.save(path)
    copies = mix, load_learner(path, env, Teller), pickle.loads(pickle.dumps(mix))
    first, *others = (outcome(played(env, each, resume=True)) for each in copies)
    np.testing.assert_equal(others, [first] * 2)
    for each in copies:
        assert each.parts[0].alpha.tolist() == (RATES / 2).tolist()
        np.testing.assert_equal(each.parts[0].parameters["alpha"], given)


@pytest.mark.parametrize(
    ("alpha", "words"),
    [
        ([0.1, 0.2], ["one for each of the 12 agents", "2 values"]),
        (np.zeros((30, 2)), ["30 values"]),
        (np.zeros((N, 1)), ["valid number", "agent 0"]),
        ([0.1] * 11 + [1.5], ["less than or equal to 1", "1.5 for agent 11"]),
        ([math.nan] * N, ["nan for agent 0"]),
        ([True] * N, ["a number", "agent 0"]),
        ({"n0": 0.1}, ["in the order of the agents"]),
        ("node:rates", ["unknown node attribute", "Did you mean 'rate'"]),
        ("node:club", ["valid number", "'red'", "'club'", "node 'n0'"]),
        ("node:rare", ["'rare'", "node 'n1'", "no value"]),
        ("node:large", ["less than or equal to 1", "'large'", "node 'n2'"]),
    ],
)
def test_a_bad_value_names_its_cause(alpha, words):
    env = game(club=["red"] * N, rare=[0.5], large=range(N))
    with refused("alpha", *words):
        played(env, QLearning(env, alpha=alpha))


def test_other_refusals():
    env, bare = game(settings={"observe": "values"}), GameEnv("coordination", n_agents=50)
    with refused("alpha", "no node attributes"):
        played(bare, QLearning(bare, alpha="node:rate"))
    for memory, words in (2.5, "integer"), (None, "an array can hold"), (0, "greater"):
        with refused("memory", words, "agent 11"):
            MultipleR(env, memory=[2] * 11 + [memory])
    with refused("patience", "greater than or equal to 1", "agent 0"):
        as_learner(Teller)(env, patience=range(N))
    with refused("memory", "size of a table"):
        BestResponse(game("pairwise"), memory=[2] * N)
    with refused("reach", "one number for all"):
        TeacherStudent(QLearning(env), env, reach="node:rate")
    for name in "window", "influencer_share":
        with refused(name, "one number for all"):
            FGJ(game("lexicon"), **{name: [1] * N})


def test_a_parameter_that_is_declared_as_an_array_stays_whole():
    class Weighing(Teller):
        weights: np.ndarray | float = 1.0

    env = game()
    start(env, learner := as_learner(Weighing)(env, weights=RATES))
    assert learner.copies[0].weights.tolist() == RATES.tolist()
