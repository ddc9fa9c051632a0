"""`Result.agents()`: who adopted what, and when."""

import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from reference.support import outcome, refused

from baselines.majority import Majority
from baselines.naming_game import NamingGame
from baselines.q_learning import QLearning
from baselines.sra import SRA
from conv_agents import GistQ, Learner, Mixed, Recorder, train
from conv_agents.measurement.agent_history import AGENTS_AT_ONCE
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv, PairwiseGameEnv

SMALL = {"n_agents": 40, "mean_degree": 6}
LEXICON = SMALL | {"n_concepts": 3, "n_words": 3}


class Scripted(Learner):
    """After t steps, its policy is row t of the script. It plays the other action."""

    script = np.array([[0, 0, 0, -1], [0, 1, -1, -1], [0, 0, 0, 1], [0, 1, 0, -1]])

    def reset(self, network):
        super().reset(network)
        self.steps = 0

    def act(self, observation):
        return (self.script[self.steps] == 0).astype(int)

    def learn(self, *experience):
        self.steps += 1

    def policy(self):
        return self.script[self.steps][:, None]


@pytest.mark.parametrize("adoption", ["actions", "policy"])
def test_a_worked_example(adoption):
    graph = nx.path_graph(["007", "=1+1", 3, ("a", 1)])
    graph.nodes["007"].update(age=30, degree="PhD", weight=0.5, member=True, either=1)
    graph.nodes[3].update(age=np.int64(41), weight=2, either="one")
    env = NetworkCoordinationEnv(network=graph)
    result = train(env, Scripted(env), 0, limit=3, hold=0, play_on=True, adoption=adoption)
    assert result.agents().drop("reward").to_dict(as_series=False) == {
        "label": ["007", "=1+1", "3", "('a', 1)"],
        "age": [30, None, 41, None],
        "node_degree": ["PhD", None, None, None],
        "weight": [0.5, None, 2.0, None],
        "member": [True, None, None, None],
        "either": ["1", None, "one", None],
        "degree": [1, 2, 2, 1],
        "learner": ["Scripted"] * 4,
        "committed": [False] * 4,
        "choice": [0, 1, 0, None],
        "adopted_at": [0, 3, 0, None],
        "switches": [0, 3, 0, 0],
    }


@pytest.mark.parametrize("labels", ["common", "private"])
@pytest.mark.parametrize(
    ("make", "settings", "kind"),
    [
        (NetworkCoordinationEnv, SMALL, GistQ),
        (NetworkCoordinationEnv, {"n_agents": 2 * AGENTS_AT_ONCE + 9, "mean_degree": 6}, GistQ),
        (LexiconGameEnv, LEXICON, QLearning),
        (PairwiseGameEnv, SMALL | {"roles": True}, QLearning),
    ],
)
def test_the_stories_are_those_that_a_watcher_sees(make, settings, kind, labels):
    env, moments = make(**settings, labels=labels), []
    options = {"limit": 12, "hold": 0, "play_on": True, "adoption": "policy", "start": [0.5, 0.5]}
    agents = train(env, kind(env), 0, **options, watch=moments.append).agents()
    seen = np.array([moment.lexicons for moment in moments])
    changed = (seen[1:] != seen[:-1]).any(axis=2)
    assert changed.any()
    assert agents["choice"].cast(str).to_list() == [" ".join(map(str, row)) for row in seen[-1]]
    last_change = (changed * np.arange(2, 13)[:, None]).max(axis=0)
    in_first_unit = agents["switches"].to_numpy() - changed.sum(axis=0)
    assert {*in_first_unit} == {0, 1}
    assert agents["adopted_at"].to_list() == np.maximum(last_change, in_first_unit).tolist()


def test_exploring_is_not_switching():
    env, moments = NetworkCoordinationEnv(n_agents=100), []
    result = train(env, GistQ(env), seed=0, limit=300, play_on=True, watch=moments.append)
    assert result.agents()["adopted_at"].max() < 150
    assert (result.agents()["choice"] == result.convention[0]).all()
    assert (moments[-1].lexicons == result.convention).mean() == result.adoption < 1


def test_keeping_stories_changes_nothing_else():
    def run(stories):
        env = NetworkCoordinationEnv(**SMALL, initiator_share=0.03)
        result = train(env, learner := QLearning(env), 0, limit=4, stories=stories)
        return outcome(replace(result, final_agents=None)), learner.policy().tolist()

    assert run(True) == run(False)


def test_a_result_without_stories_says_why():
    env = NetworkCoordinationEnv(**SMALL)
    with refused("stories=False"):
        train(env, Majority(env), 0, limit=2, stories=False).agents()


def test_committed_agents_and_the_learners_of_a_mix():
    env = NetworkCoordinationEnv(**SMALL, committed_agents=[4, 9], committed_from=3)
    mix = Mixed(env, [(GistQ(env), 0.5), (Majority(env), 0.25), (Majority(env), 0.25)])
    result = pickle.loads(pickle.dumps(train(env, mix, seed=0, limit=5)))
    names = np.array(["GistQ", "Majority 2", "Majority 3"])
    assert result.agents()["learner"].to_list() == names[mix.owner].tolist()
    committed = result.agents().filter("committed").select("label", "choice", "adopted_at")
    assert committed.rows() == [(label, *env.core.commitment.choice, 3) for label in (4, 9)]


def test_a_lexicon_of_meanings_is_given_as_words():
    env = LexiconGameEnv(**LEXICON)
    result = train(env, SRA(env, p_offer=0.5, p_update=0.5), seed=0, limit=30)
    holders = result.agents()["choice"] == " ".join(map(str, result.convention))
    assert holders.mean() == result.adoption > 0.5


def test_an_agent_with_several_words_holds_none():
    env = PairwiseGameEnv(**SMALL, n_actions=1000)
    agents = train(env, learner := NamingGame(env), seed=0, limit=6).agents()
    assert agents["choice"].fill_null(-1).to_list() == learner.policy().ravel().tolist()
    assert 0 < agents["choice"].null_count() == agents["adopted_at"].null_count() < 40


def test_a_recorder_follows_the_actions_played():
    env = Recorder(NetworkCoordinationEnv(network=nx.path_graph(3)))
    env.reset(seed=0)
    for actions in [0, 0, 1], [0, 1, 1], [0, 0, 1]:
        env.step(dict(zip(env.agents, actions, strict=True)))
    agents = env.result().agents().select("learner", "choice", "adopted_at", "switches")
    assert agents.rows() == [(None, 0, 0, 0), (None, 0, 2, 2), (None, 1, 0, 0)]


def test_newcomers_have_their_time_of_arrival():
    env = NetworkCoordinationEnv(**SMALL, turnover=0.05)
    agents = train(env, GistQ(env), seed=0, limit=20, hold=0, play_on=True).agents()
    assert agents["arrived_at"].to_list() == env.core.arrived.tolist()
    assert 0 < (agents["arrived_at"] == 0).sum() < 40
    assert (agents["adopted_at"] >= agents["arrived_at"]).all()


@pytest.mark.parametrize("adoption", ["actions", "policy"])
def test_overturning_what_was_agreed_at_the_start_is_a_switch(adoption):
    class Turncoat(Scripted):
        script = np.array([[1] * 4] + [[0] * 4] * 9)

        def act(self, observation):
            return self.script[self.steps]

    env = NetworkCoordinationEnv(network=nx.path_graph(4))
    result = train(env, Turncoat(env), 0, limit=8, hold=3, adoption=adoption)
    assert (result.agreed_at_start, result.convention, result.switches) == (True, (0,), 1)
