"""The compiled loop gives the very run that rounds on arrays and PettingZoo's steps give."""

import math
from functools import wraps

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.utils import BaseParallelWrapper
from reference.support import outcome, refused

from baselines.collective import Collective
from baselines.majority import Majority
from baselines.naming_game import NamingGame
from baselines.q_learning import QLearning
from conv_agents import AgentTable, Learner, Mixed, MultipleQ, MultipleR, rule, train
from conv_agents.compiled import program
from conv_agents.compiled.driver import CompiledDriver
from conv_envs import ActionRules, ActionSettings, GameEnv, GameSpec
from conv_envs.jit import per_agent
from conv_envs.rng import draw, randint, uniform


class Route:
    """Forces a route, and counts the rounds that were played outside the loop."""

    def __init__(self, patch, patience):
        self.rounds_on_arrays, play_round = 0, CompiledDriver.play_round

        def counted(driver):
            self.rounds_on_arrays += 1
            return play_round(driver)

        patch.setattr(CompiledDriver, "play_round", counted)
        patch.setattr(program.Parts, "repays", lambda *_: patience == 0)


def on_both_routes(make, seed=0, most_on_arrays=1, **options):
    """Play what `make` builds on each route, assert that all is equal, and return the result."""
    runs = []
    for patience in (math.inf, 0):
        with pytest.MonkeyPatch.context() as patch:
            route, (env, learner) = Route(patch, patience), make()
            result = train(env, learner, seed, **{"limit": 30, "hold": 5} | options)
        learned = learner.state_dict() | {"inventories": None}  # their pages may lie otherwise
        state = [learned, env.core.round, env.core.plays, env.core.conventions()]
        runs.append([outcome(result) | {"history": vars(result.history), "settings": None}, *state])
    np.testing.assert_equal(*runs)
    assert route.rounds_on_arrays <= most_on_arrays
    return result


def game(name, **keywords):
    return GameEnv(name, **{"n_agents": 41, "mean_degree": 4} | keywords)


def with_learner(kind, name, **keywords):
    return lambda: (env := game(name, **keywords), kind(env))


class Diarist(Learner):
    """Its actions, and the table that it publishes, depend on all that it was ever shown."""

    needs, publishes = ("gist", "values"), "Q"
    diary = AgentTable("n_concepts", "n_actions")

    def note(self, i, seen):
        entry = seen.concept + seen.played / 4 + seen.committed / 8 + seen.edges.start
        return entry + 5 * seen.gist[1] + seen.values[0] + 3 * seen.own_weight + seen.mask[1]

    @rule
    def act(self, i, seen, bits):
        action = (int(self.note(i, seen)) + randint(bits, 2)) % self.n_actions
        while not seen.mask[action]:
            action = (action + 1) % self.n_actions
        return action

    @rule
    def learn(self, i, step, bits):
        entry = (
            3 * step.reward + uniform(bits) + self.note(i, step.seen) + 2 * self.note(i, step.next)
        )
        row = self.diary[i, step.seen.concept]
        row[step.action] = (row[step.action] + entry) % 100

    @rule
    def policy(self, i, concept, bits):
        return (int(self.diary[i, concept, 0]) + randint(bits, 2)) % self.n_actions

    def table(self):
        return self.diary


class MeetingDiarist(Diarist):
    needs = ("gist", "values", "partner")

    def note(self, i, seen):
        meeting = 7 * seen.meets + 11 * seen.initiates + 3 * seen.partner_action
        return super().note(i, seen) + meeting + 20


class RevisingDiarist(Diarist):
    def note(self, i, seen):
        return super().note(i, seen) + 7 * seen.meets + 11 * seen.initiates + 20


SEEN = {"observe": "gist,values", "labels": "private", "committed_share": 0.2, "committed_from": 3}
MET = SEEN | {"observe": "gist,values,partner", "n_actions": 3}
ROLES = {"roles": True, "payoffs": np.arange(9).reshape(3, 3).tolist()}


def weighted():
    graph = nx.gnm_random_graph(41, 70, seed=1)  # some agents have no neighbour
    for number, edge in enumerate(graph.edges):
        graph.edges[edge]["weight"] = 1 + number % 5
    return graph


@pytest.mark.parametrize(
    ("kind", "name", "keywords"),
    [
        (Diarist, "lexicon", SEEN | {"n_concepts": 3, "n_words": 4, "rounds_per_episode": 5}),
        (Diarist, "coordination", SEEN | {"network": weighted(), "weight": "weight"}),
        (RevisingDiarist, "coordination", SEEN | {"updating": "asynchronous", "n_actions": 3}),
        (MeetingDiarist, "pairwise", MET | ROLES | {"schedule": "edge"}),
        (MeetingDiarist, "pairwise", MET | {"schedule": "matching", "network": "complete"}),
    ],
)
@pytest.mark.slow
def test_a_rule_is_shown_the_same_on_both_routes(kind, name, keywords):
    make = with_learner(kind, name, **keywords)
    on_both_routes(make, most_on_arrays=2, play_on=True, keep_choices=True, burn_in=7)


@given(
    seed=st.integers(0, 999),
    name=st.sampled_from(["coordination", "pairwise"]),
    minority=st.sampled_from([None, 0, 4]),
    options=st.fixed_dictionaries(
        {
            "limit": st.sampled_from([1, 11, 15, 150]),
            "hold": st.sampled_from([0, 4, 22]),
            "threshold": st.sampled_from([0.6, 0.9, 1]),
            "play_on": st.booleans(),
            "stories": st.booleans(),
            "keep_choices": st.booleans(),
            "adoption": st.sampled_from(["actions", "policy"]),
            "start": st.sampled_from([None, [1], [0.7, 0.3]]),
        }
    ),
)
@settings(max_examples=150)
@pytest.mark.slow
def test_a_run_ends_and_is_judged_the_same_on_both_routes(seed, name, minority, options):
    keywords = {"schedule": "sequential"} if name == "pairwise" else {}
    if minority is not None:
        keywords |= {"committed_share": 0.3, "committed_from": minority}
    on_both_routes(with_learner(QLearning, name, **keywords), seed, most_on_arrays=2, **options)


@pytest.mark.parametrize("stories", [False, True])
@pytest.mark.slow
def test_a_mix_whose_policies_observe_and_draw(stories):
    def make():
        env = game("coordination", observe="gist,neighbour_payoffs", network="ring", n_actions=3)
        return env, Mixed(env, [(Majority(env), 0.5), (Collective(env), 0.5)])

    on_both_routes(make, limit=60, stories=stories)


@pytest.mark.parametrize("change", [{"turnover": 0.1}, {"relink": 0.2}])
@pytest.mark.slow
def test_only_the_round_before_a_change_is_played_on_arrays(change):
    make = with_learner(MultipleQ, "lexicon", n_concepts=3, n_words=3, **change)
    on_both_routes(make, most_on_arrays=6, limit=6, play_on=True)


@pytest.mark.slow
def test_the_loop_agrees_with_pettingzoos_steps():
    make = with_learner(MultipleR, "pairwise", schedule="sequential", observe="values")
    result, (env, learner) = on_both_routes(make), make()
    wrapped = train(BaseParallelWrapper(env), learner, 0, limit=30, hold=5)
    assert outcome(wrapped) == outcome(result)


@pytest.mark.slow
def test_inventories_grow_between_calls():
    keywords = {"n_agents": 300, "network": "complete", "n_actions": 10**5}
    make = with_learner(NamingGame, "pairwise", schedule="sequential", **keywords)
    assert on_both_routes(make, limit=300).learned["peak_distinct_words"] > 100


class Lottery(ActionRules):
    @per_agent
    def pay(self, i, tick, rewards, played):
        played[i] = self.offsets[i + 1] > self.offsets[i]
        rewards[i] = self.neighbour_action_counts[i, self.actions[i]] * uniform(draw(tick, i))


class Logging(QLearning):
    @rule
    def learn(self, i, step, bits):
        super().learn(i, step, bits)
        self.log(reward=step.reward)


@pytest.mark.slow
def test_a_users_game_and_a_log_stay_in_the_loop():
    spec = GameSpec("lottery", "Each match may pay.", ActionSettings, Lottery)
    result = on_both_routes(with_learner(Logging, spec), play_on=True)
    assert len(result.history.logs["reward"]) == len(result.history.time)
    assert result.history.logs["reward"][-5:].mean() > result.history.logs["reward"][0] > 0


@pytest.mark.slow
def test_a_game_without_a_compiled_round_still_plays():
    class InNumPy(ActionRules):
        def payoffs(self):
            return self.actions * 1.0, self.network.degree > 0

    make = with_learner(QLearning, GameSpec("plain", "Action 1 pays.", ActionSettings, InNumPy))
    assert on_both_routes(make, most_on_arrays=math.inf, limit=300).convention == (1,)


def test_a_method_that_wraps_a_rule_is_never_skipped(monkeypatch):
    class Counting(QLearning):
        calls = 0

        @wraps(QLearning.act)
        def act(self, observation):
            self.calls += 1
            return super().act(observation)

    Route(monkeypatch, patience=0)
    env = game("pairwise", schedule="sequential")
    train(env, learner := Counting(env), seed=0, limit=3, hold=0, play_on=True)
    assert learner.calls == env.core.round > 3


@pytest.mark.slow
def test_an_action_out_of_range_is_refused(monkeypatch):
    class Straying(QLearning):
        @rule
        def act(self, i, seen, bits):
            return 2 * (self.q[i, 0, 0] != 0)  # once it has played

    route = Route(monkeypatch, patience=0)
    env = game("coordination")
    with refused("Straying", "from 0 to n_actions - 1"):
        train(env, Straying(env), seed=0, limit=5)
    assert route.rounds_on_arrays == 0


@pytest.mark.slow
@pytest.mark.parametrize("labels", ["common", "private"])
def test_a_policy_out_of_range_is_refused(monkeypatch, labels):
    class Straying(QLearning):
        @rule
        def policy(self, i, concept, bits):
            return 2 * (self.q[i, 0, 0] != 0)  # once it has played

    route = Route(monkeypatch, patience=0)
    env = game("coordination", labels=labels)
    with refused("policy()", "from 0 to n_actions - 1"):
        train(env, Straying(env), seed=0, limit=5)
    assert route.rounds_on_arrays == 0


@pytest.mark.slow
def test_the_loop_is_compiled_only_once_it_repays(monkeypatch):
    monkeypatch.setattr(program, "_programs", {})
    monkeypatch.setattr(program, "is_on_disk", lambda function: False)
    env = game("coordination")
    train(env, QLearning(env), seed=0, limit=200, play_on=True)
    (loop,) = program._programs.values()
    assert not (loop.function and loop.function.overloads)
    train(env, QLearning(env), seed=0, limit=50_000, play_on=True)
    assert loop.function.overloads


@pytest.mark.slow
def test_shares_recorded_quantities_and_a_target_stay_in_the_loop():
    def make():
        return (env := game("coordination", n_agents=8)), Majority(env, epsilon=0.5)

    record = {"first": lambda moment: moment.lexicons[0, 0] + moment.shares[1]}
    options = {"limit": 500, "hold": 1, "threshold": 0.75, "start": [1.0], "burn_in": 2}
    result = on_both_routes(make, target=1, record=record, **options)
    assert result.time > 2 and result.history.shares[-1, 1] >= 0.75
