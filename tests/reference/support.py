"""Networks, loops and checks that several test files share."""

from contextlib import contextmanager
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import stats

from conv_agents import Learner, RunContext, begin_run
from conv_envs import InputError, LexiconGameEnv, Observation

ACTION_COUNTS = st.sampled_from([2, 3, 5, 12, 13, 35])  # kernels take 12 actions at a time
SEEDS = st.integers(0, 2**32)


@st.composite
def awkward_graphs(draw):
    """Up to 9 agents, often with a hub, isolated agents or several components."""
    size = draw(st.integers(3, 9))
    graph = nx.empty_graph(size)
    pairs = st.sampled_from(list(combinations(range(size), 2)))
    graph.add_edges_from(draw(st.lists(pairs, min_size=1, max_size=14)))
    if draw(st.booleans()):
        graph.add_edges_from((1, spoke) for spoke in range(2, size))
    return graph


def awkward_graph():
    """A hub with a triangle and a tail, a pair apart, and an isolated agent (9)."""
    graph = nx.empty_graph(10)
    graph.add_edges_from([(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (4, 5), (5, 6), (7, 8)])
    return graph


def copies(graph, count):
    """Many trials in one game: agent i of copy k is agent k * len(graph) + i."""
    size, whole = len(graph), nx.empty_graph(len(graph) * count)
    whole.add_edges_from((k * size + i, k * size + j) for k in range(count) for i, j in graph.edges)
    return whole


def small_lexicon_game(**settings):
    sizes = {"n_agents": 30, "mean_degree": 6, "n_concepts": 3, "n_words": 3}
    return LexiconGameEnv(**sizes | settings)


def adjacency(graph):
    return {i: sorted(graph[i]) for i in graph}


class Scripted(Learner):
    """Entry t of the script is the policy in unit t, and the last entry stays.

    An entry is one action for all, an action for each agent, or rows with a word for each concept.
    """

    obeys_masks = False

    def __init__(self, env, script, agents=None):
        super().__init__(env, agents=agents)
        entries = [np.array(entry, np.int32) for entry in script]
        self.script = [entry[:, None] if entry.ndim == 1 else entry for entry in entries]

    def reset(self, network):
        super().reset(network)
        self.rounds = 0

    def act(self, observation):
        return self._policy_in(self.rounds)[np.arange(self.n_agents), observation.concept]

    def learn(self, observation, actions, rewards, next_observation):
        self.rounds += 1

    def policy(self):
        return self._policy_in(max(self.rounds - 1, 0))

    def _policy_in(self, round_number):
        unit = min(round_number // self.rounds_per_unit, len(self.script) - 1)
        return np.broadcast_to(self.script[unit], self.shape[:2])


def start(env, learner, seed=0):
    """Reset both, and return the first observation."""
    observation = env.core.reset(seed)
    begin_run(learner, env.network, RunContext.of(env.core, seed))
    if learner.publishes:
        env.publish(learner.table())
    return observation


class Round(NamedTuple):
    seen: Observation
    actions: np.ndarray
    rewards: np.ndarray
    after: Observation


def play(env, learner, observation, rounds):
    """Yields each round once the learner has learned from it."""
    for _ in range(rounds):
        actions = learner.act(observation)
        after, rewards = env.core.step(actions)
        learner.learn(observation, actions, rewards, after)
        if learner.publishes:
            env.publish(learner.table())
        yield Round(observation, actions, rewards, after)
        observation = after


def showing(observation, **fields):
    """The observation with these fields, in the dtypes that the games use."""
    kinds = {"concept": np.int32, "mask": np.int8, "played": bool, "neighbour_played": bool}
    arrays = {}
    for name, value in fields.items():
        old = getattr(observation, name)
        arrays[name] = np.empty(old.shape, kinds.get(name, old.dtype))
        arrays[name][...] = value
    return observation._replace(**arrays)


def teach(learner, seen, action, reward, after=None):
    """One lesson, the same for every agent."""
    actions = np.full(learner.n_agents, action, np.int32)
    rewards = np.full(learner.n_agents, reward, np.float32)
    learner.learn(seen, actions, rewards, after or showing(seen, played=True))


def assert_drawn_from(samples, chances):
    """The samples, numbers from 0 up, fit these chances. What has no chance must never occur."""
    chances = np.asarray(chances, float)
    counts, possible = np.bincount(np.ravel(samples), minlength=len(chances)), chances > 1e-12
    assert len(counts) == len(chances)
    assert not counts[~possible].any(), f"{counts} from {chances}"
    if possible.sum() > 1:
        fit = stats.chisquare(counts[possible], counts.sum() * chances[possible])
        assert fit.pvalue > 1e-5, f"{counts / counts.sum()} is not {chances}"


def assert_as_likely(outcomes, chances):
    """Independent yes-or-no outcomes, each with a chance of its own, add up as they should."""
    chances = np.asarray(chances, float)
    spread = np.sqrt((chances * (1 - chances)).sum())
    assert abs(np.sum(outcomes) - chances.sum()) <= 4.5 * spread + 1e-9


def outcome(result):
    """Everything about a run that its seed decides."""
    fields = {name: value for name, value in vars(result).items() if name != "seconds"}
    curves = {name: np.asarray(curve).tolist() for name, curve in vars(result.history).items()}
    curves["recorded"] = {name: x.tolist() for name, x in result.history.recorded.items()}
    stories = result.final_agents and result.agents().drop("learner").rows()
    curves["reward"] = repr(curves["reward"])  # in which NaN equals NaN
    fields |= {
        "reward": repr(result.reward),
        "choice_log": result.choice_log and result.choices().rows(),
    }
    return fields | {"history": curves, "final_agents": stories, "shares": result.means}


@contextmanager
def refused(*words):
    """The block raises an InputError whose one line holds all these words."""
    with pytest.raises(InputError) as error:
        yield
    message = str(error.value)
    assert "\n" not in message
    assert all(word in message for word in words), message
