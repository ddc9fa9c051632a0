"""Majority with impatience."""

from collections import defaultdict
from itertools import takewhile

import pytest
from reference import rules
from reference.support import play, refused, showing, start

from baselines.impatient_majority import ImpatientMajority
from conv_agents import train
from conv_envs import GameEnv

CLUSTERED = {"network": "small-world", "rewire": 0.05, "mean_degree": 10, "labels": "private"}


def plain_choices(said, gist, mask, plays_a_unit, patience, handicap):
    """The actions that an agent may take, after all that it has `said` for this concept."""
    held = len([*takewhile(lambda action: action == said[-1], reversed(said))])
    if 0 < held < plays_a_unit and mask[said[-1]]:
        return [said[-1]]
    shares = gist.tolist()
    if held > patience * plays_a_unit:
        shares[said[-1]] -= handicap
    return rules.best(shares, mask)


@pytest.mark.parametrize(
    ("game", "settings", "plays_a_unit"),
    [
        ("coordination", {"n_actions": 3}, 1),
        ("lexicon", {"n_concepts": 3, "n_words": 4, "rounds_per_episode": 6}, 2),
    ],
)
def test_it_agrees_with_the_plain_rule(game, settings, plays_a_unit):
    env = GameEnv(game, network="ring", n_agents=60, mean_degree=6, observe=("gist",), **settings)
    learner, against_the_majority = ImpatientMajority(env, patience=2, handicap=0.55), 0
    said = defaultdict(list)
    for turn in play(env, learner, start(env, learner), 50):
        for i in range(60):
            own, gist, mask = said[i, turn.seen.concept[i]], turn.seen.gist[i], turn.seen.mask[i]
            assert turn.actions[i] in plain_choices(own, gist, mask, plays_a_unit, 2, 0.55)
            against_the_majority += turn.actions[i] not in rules.best(gist, mask)
            own.append(turn.actions[i])
            assert learner.policy()[i, turn.seen.concept[i]] == own[-1]
    assert against_the_majority > 0


@pytest.mark.parametrize(
    ("held", "gist", "mask", "chances"),
    [
        (4, [0.8, 0.2, 0], [1, 1, 1], [1, 0, 0]),
        (5, [0.8, 0.2, 0], [1, 1, 1], [0, 1, 0]),
        (5, [0.9, 0.1, 0], [1, 1, 1], [1, 0, 0]),
        (5, [0.6, 0.2, 0.2], [1, 1, 1], [0, 0.5, 0.5]),
        (5, [0.8, 0.2, 0], [1, 0, 1], [1, 0, 0]),
        (1, [0.4, 0.6, 0], [1, 1, 1], [0, 1, 0]),
    ],
)
def test_after_four_steps_two_neighbours_in_ten_are_enough(held, gist, mask, chances):
    env = GameEnv("coordination", n_agents=30, n_actions=3)
    learner = ImpatientMajority(env)
    seen = showing(start(env, learner), gist=gist, mask=mask)
    for action in [2, 2] + [0] * held:
        learner.act(showing(seen, mask=[a == action for a in range(3)]))
    assert learner.probabilities(seen)[0].tolist() == chances


def test_it_keeps_a_convention_that_it_starts_with():
    env = GameEnv("coordination", n_agents=100, n_actions=3, **CLUSTERED)
    result = train(env, ImpatientMajority(env), 0, start=[0, 0, 1], limit=30, play_on=True)
    assert result.convention == (2,)
    assert result.history.adoption.min() == 1


def test_a_handicap_that_would_upset_unanimity_is_refused():
    with refused("handicap", "less than 1"):
        ImpatientMajority(GameEnv("coordination"), handicap=1)


def converged(env, learner, runs):
    return sum(train(env, learner, seed, limit=300).t90 is not None for seed in range(runs))


def test_it_is_the_handicap_that_dissolves_local_conventions():
    env = GameEnv("coordination", n_actions=4, **CLUSTERED)
    assert converged(env, ImpatientMajority(env), 10) >= 9
    assert converged(env, ImpatientMajority(env, handicap=0), 10) <= 1


class Staggered(ImpatientMajority):
    """Agents begin as if they had held their words for anything up to 20 episodes."""

    def reset(self, network):
        super().reset(network)
        self.held[:] = 4 * self.rng.integers(1, 21, self.held.shape)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "n_words"), [(ImpatientMajority, 5), (ImpatientMajority, 8), (Staggered, 5)]
)
def test_it_finds_a_lexicon_on_a_clustered_network(kind, n_words):
    sizes = {"n_agents": 500, "n_concepts": 5, "n_words": n_words}
    env = GameEnv("lexicon", observe=("gist",), **sizes, **CLUSTERED)
    assert converged(env, kind(env), 4) == 4
    assert converged(env, kind(env, handicap=0), 2) == 0
