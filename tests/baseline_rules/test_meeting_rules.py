"""Worked examples of the rules for two agents that meet, and who can play the pairwise game."""

import pickle
import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.support import outcome, refused, showing, start

from baselines import inventories
from baselines.best_response import BestResponse
from baselines.fictitious_play import FictitiousPlay
from baselines.naming_game import NamingGame
from baselines.q_learning import QLearning
from baselines.voter import Voter
from baselines.wolf_phc import WolfPHC
from conv_agents import Agent, Consensus, GistQ, Learner, Mixed, TeacherStudent, as_learner, train
from conv_envs import NetworkCoordinationEnv, PairwiseGameEnv
from conv_experiments.planning.trial import Trial

CLASSICS = [Voter, NamingGame, BestResponse, FictitiousPlay, WolfPHC]
STAG_HUNT = [[4, 0], [3, 3]]


def game(**settings):
    return PairwiseGameEnv(**{"network": "complete", "n_agents": 30} | settings)


class Pair:
    """Two agents, of whom 0 always initiates."""

    def __init__(self, kind, settings=(), first=None, **parameters):
        env = game(n_agents=2, **dict(settings))
        self.learner = kind(env, **parameters)
        seen = start(env, self.learner)
        concept = [0, self.learner.n_concepts - 1]
        self.seen = showing(seen, played=True, concept=concept)._replace(
            meets=np.array([1, 0], np.int32), initiates=np.array([True, False])
        )
        if first is not None:
            self.learner.start_from(np.array(first, np.int32).reshape(2, -1))

    def meet(self, actions=None, rewards=(0, 0)):
        chosen = self.learner.act(self.seen)
        actions = chosen if actions is None else np.array(actions, np.int32)
        after = self.seen._replace(partner_action=actions[::-1].copy())
        self.learner.learn(self.seen, actions, np.array(rewards, np.float32), after)
        self.learner.unit_ended()
        return actions.tolist()

    @property
    def policy(self):
        return self.learner.policy().ravel().tolist()


def test_the_initiator_alone_takes_the_others_action():
    pair = Pair(Voter, first=[0, 1])
    assert pair.meet() == [0, 1] and pair.policy == [1, 1]


@pytest.mark.parametrize("kind", [Voter, NamingGame, BestResponse, FictitiousPlay])
def test_silence_is_not_learned_and_what_the_other_said_is(kind):
    silent = Pair(kind, {"n_actions": 3}, first=[0, 1])
    before = silent.learner.state_dict()
    silent.meet([-1, -1])
    for name in before.keys() - {"_agrees", "_peaks", "_word_came_in"}:
        np.testing.assert_equal(silent.learner.state_dict()[name], before[name], name)
    for _ in range(7):
        silent.meet([-1, 2])
        silent.meet([2, -1])
    assert 2 in silent.policy


def test_a_word_is_added_after_a_failure_and_alone_is_kept_after_a_success():
    pair = Pair(NamingGame, {"n_actions": 9}, first=[4, 7])
    assert pair.meet() == [4, 7] and pair.policy == [4, -1]
    assert pair.meet() == [4, 4] and pair.policy == [4, 4]
    assert pair.learner.findings() == {"peak_words": 3, "peak_distinct_words": 2}


def test_with_beta_0_a_success_changes_nothing():
    pair = Pair(NamingGame, first=[0, 1], beta=0)
    assert [pair.meet() for _ in range(3)] == [[0, 1], [0, 0], [0, 0]] and pair.policy == [0, -1]


@pytest.mark.parametrize("words", [[0, 0], [0, 1]])
def test_an_invented_word_never_succeeds_with_a_partner_that_has_none(words):
    pair = Pair(NamingGame)
    pair.learner.word[:] = words
    assert pair.policy == [-1, -1]
    assert pair.meet() == [0, 1] and pair.policy == [0, 0]


def test_a_committed_agents_word_is_heard_and_from_then_on_answered():
    pair = Pair(NamingGame, first=[0, 0])
    pair.seen = showing(pair.seen, committed=[True, False])
    pair.meet([1, 0])
    assert pair.policy[1] == -1
    assert {pair.learner.act(pair.seen)[1] for _ in range(20)} == {1}
    pair.meet([1, 1])
    assert pair.policy[1] == 1


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 60), st.integers(0, 9)), max_size=80))
def test_inventories_are_lists_whose_pages_are_reused(changes):
    with patch.multiple(inventories, PAGE=2, SPARE_PAGES=0):
        follow_as_lists(changes)


def follow_as_lists(changes):
    held, lists, most = inventories.empty_inventories(3, 61), [[], [], []], 0
    for i, word, die in changes:
        held = inventories.with_room(held, 1)
        assert inventories.holds(held, i, word) == (word in lists[i])
        (inventories.add if die else inventories.keep_only)(held, i, word)
        lists[i] = [*lists[i], word] if die else [word]
        assert [inventories.word_at(held, i, k) for k in range(held.size[i])] == lists[i]
        in_use = sum(max((len(words) + 1) // 2, 1) for words in lists)
        most = max(most, in_use)
        assert len(held.words) == in_use + held.n_spare[0] <= 2 * (most + 3)
    slots = inventories.slots_for(held, 61)
    assert inventories.distinct_words(held, slots) == len(
        {word for words in lists for word in words}
    )


def test_nothing_in_the_naming_game_grows_with_the_vocabulary():
    env = game(n_agents=200, n_actions=10**9)
    train(env, NamingGame(env), 0, limit=1)  # compiles
    tracemalloc.start()
    result = train(env, NamingGame(env), 0, threshold=1, hold=0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.converged and peak < 10**6
    assert result.learned["peak_distinct_words"] == 100  # each first initiator invents one


def test_best_response_forgets_and_fictitious_play_does_not():
    seen = [0, 0, 0, 0, 1, 1, 1]
    short, long = Pair(BestResponse, memory=3), Pair(FictitiousPlay)
    for action in seen:
        short.meet([action, action]), long.meet([action, action])
    assert short.learner.counts[0, 0].tolist() == [0, 3] and short.policy == [1, 1]
    assert long.learner.counts[0, 0].tolist() == [4, 3] and long.policy == [0, 0]


def test_a_full_memory_turns_after_half_of_it_and_only_for_who_records():
    pair = Pair(BestResponse, first=[0, 0], records="partner")
    replies = []
    for _ in range(7):
        pair.meet([1, 1])
        replies.append({tuple(pair.policy) for _ in range(30)})
    assert replies[4:] == [{(0, 0)}, {(0, 0), (0, 1)}, {(0, 1)}]


@pytest.mark.parametrize("kind", [BestResponse, FictitiousPlay])
def test_a_best_reply_goes_by_the_payoffs_of_its_role(kind):
    pair = Pair(kind, {"roles": True, "payoffs": STAG_HUNT, "partner_payoffs": [[1, 0], [0, 1]]})
    for action in (0, 0, 1):
        pair.meet([action, action])
    assert pair.learner.worth[0, 0].tolist() == [8, 9]
    assert pair.learner.worth[1, 1].tolist() == [2, 1]
    assert pair.learner.act(pair.seen).tolist() == [1, 0]


def test_a_start_recalls_what_makes_it_a_best_reply():
    """Action 2 is a best reply to nothing."""
    payoffs = [[-1, 3, 1], [2, 1, 1], [0, 0, 0]]
    pair = Pair(BestResponse, {"n_actions": 3, "payoffs": payoffs}, first=[0, 2], memory=4)
    assert pair.learner.counts[:, 0].tolist() == [[0, 4, 0], [0, 0, 0]] and pair.policy == [0, 2]
    pair.meet([0, 1])
    assert pair.policy == [0, 1]


def test_wolf_takes_the_long_step_only_while_it_is_losing():
    pair = Pair(WolfPHC, delta_win=0.1, delta_lose=0.3)
    chances = []
    for reward in (1, 1, -8, -1):
        pair.meet([0, 0], [reward, reward])
        chances.append(pair.learner.pi[0, 0, 0])
    # Level with its average, ahead of it, and twice behind it once action 0 has turned bad...
    assert chances[:3] == pytest.approx([0.8, 0.9, 0.6])
    # ...until it plays 0 less than it did on average, which is 0.7.
    assert chances[3] == pytest.approx(0.5)
    assert pair.learner.q[0, 0].tolist() == [-2.3125, 0]


@pytest.mark.parametrize(
    ("kind", "settings", "parameters", "words"),
    [
        (Voter, {"roles": True}, {}, "roles=False"),
        (Voter, {"observe": "gist"}, {}, "'partner' block"),
        (NamingGame, {"roles": True}, {}, "roles=False"),
        (NamingGame, {"labels": "private"}, {}, "labels='common'"),
        (BestResponse, {"roles": True}, {"records": "partner"}, "roles=False"),
        (BestResponse, {"labels": "private", "payoffs": STAG_HUNT}, {}, "labels='common'"),
        (FictitiousPlay, {"partner_payoffs": STAG_HUNT}, {}, "roles=True"),
        (Consensus, {"roles": True, "observe": "values"}, {}, "roles=False"),
    ],
)
def test_what_a_rule_cannot_play_is_refused(kind, settings, parameters, words):
    with refused(words):
        kind(game(**settings), **parameters)


def test_a_best_reply_reads_the_payoffs_of_the_game_that_it_plays():
    env = game(payoffs=STAG_HUNT)
    one, other = FictitiousPlay(game()), FictitiousPlay(env)
    for learner in one, other:
        train(env, learner, 0, limit=3)
    assert np.array_equal(one.worth, other.worth)
    assert not np.array_equal(one.worth, one.counts)


def test_the_voter_needs_what_its_game_has():
    assert Voter(NetworkCoordinationEnv()).needs == ("gist",)
    voter = pickle.loads(pickle.dumps(Voter(env=PairwiseGameEnv())))
    assert isinstance(voter, Voter) and voter.needs == ("partner",)
    assert Trial.resolve("pairwise", {"learner": "voter"}).settings["observe"] == ["partner"]


@pytest.mark.parametrize("kind", CLASSICS)
def test_it_keeps_a_start_and_committed_agents_overturn_it_also_in_a_mix(kind):
    options = {"seed": 0, "start": [0.0, 1.0], "hold": 5, "limit": 400}
    env = game()
    assert train(env, kind(env), **options).agreed_at_start
    env = game(committed_share=0.6, committed_choice=0)
    assert train(env, kind(env), **options).t_takeover > 1
    assert train(env, Mixed(env, [(kind(env), 0.5), (Voter(env), 0.5)]), **options).t_takeover > 1


@pytest.mark.parametrize("kind", [Voter, BestResponse, FictitiousPlay, WolfPHC])
def test_it_agrees_under_private_labels(kind):
    env = game(labels="private", n_actions=3)
    result = train(env, kind(env), 0, hold=30, limit=1000)
    assert result.converged and result.efficacy > 0.7 > result.history.efficacy[0]


def test_majority_gets_the_compiled_loop():
    env = game(schedule="sequential", observe="gist")
    env.core.reset(0)


def test_gist_q_explains_a_reward_by_the_gist_of_the_role_that_earned_it():
    pair = Pair(GistQ, {"roles": True, "observe": "gist"})
    before = showing(pair.seen, gist=[0.25, 0.75])
    after = showing(before, concept=[1, 1], gist=[1, 0])
    pair.learner.learn(before, np.zeros(2, np.int32), np.ones(2, np.float32), after)
    assert pair.learner.c[[0, 1], [0, 1], 0, 1].tolist() == [0.375, 0]


def test_only_agents_that_meet_ask_for_advice():
    env = game(schedule="sequential")
    advised = TeacherStudent(QLearning(env), env, ask_budget=100)
    seen = start(env, advised)
    advised.learner.q[:, 0, 0], advised.visits[:] = 1, 2
    for _ in range(20):
        advised.act(seen)
    assert np.array_equal(advised.asks_left < 100, seen.meets >= 0)


def test_consensus_gains_no_time_from_the_many_steps_of_a_unit():
    def time(schedule):
        env = PairwiseGameEnv(
            network="ring", n_agents=60, mean_degree=6, schedule=schedule, observe="values"
        )
        return np.median([train(env, Consensus(env), seed, hold=0).time for seed in range(7)])

    # Published scores show a step late, which costs up to a factor of 2 where a step is a unit.
    assert 0.4 < time("sequential") / time("matching") < 1.5


class Copycats(Learner):
    needs = ("partner",)

    def reset(self, network):
        super().reset(network)
        self.held = self.rng.integers(self.n_actions, size=self.n_agents)

    def act(self, observation):
        return self.held.copy()

    def learn(self, observation, actions, rewards, next_observation):
        copying = observation.initiates & next_observation.played
        self.held[copying] = next_observation.partner_action[copying]

    def policy(self):
        return self.held[:, None]

    def start_from(self, choices):
        self.held = choices[:, 0]


class Copycat(Agent):
    needs = ("partner",)

    def reset(self):
        self.held = self.rng.integers(self.n_actions)

    def act(self, observation):
        return self.held

    def learn(self, observation, action, reward, next_observation):
        if observation.initiates:
            self.held = next_observation.partner_action

    def policy(self):
        return [self.held]

    def start_from(self, choices):
        (self.held,) = choices


@pytest.mark.parametrize("schedule", ["matching", "sequential"])
@pytest.mark.parametrize("kind", [Copycats, Copycat])
def test_a_users_voter_gives_the_bundled_ones_run(kind, schedule):
    env, options = game(schedule=schedule), {"seed": 0, "start": [0.5, 0.5], "hold": 0}
    theirs = train(env, as_learner(kind)(env), **options)
    assert theirs.time > 3 and outcome(theirs) == outcome(train(env, Voter(env), **options))
