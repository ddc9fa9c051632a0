"""Scores on groups held out, and fits that find what made the choices."""

import math
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from experiments.people.made_up import Echo, Fading, meetings, random_groups

from conv_agents import Agent, check_learner, train
from conv_envs import PairwiseGameEnv
from conv_envs.validation import InputError, Share
from conv_experiments.people import fit, rerun, score
from conv_experiments.people.fitting import mean_over_groups
from conv_experiments.planning.registry import find_learner


def inventing(group, n_new, n_plays=10):
    """A meets B* after a first play, says `n_new` new names, and repeats its last otherwise."""
    names = [f"n{min(k, n_new)}" for k in range(n_plays + 1)]
    return meetings(*(f"A {name} B* -" for name in names), group=group)


def test_each_group_is_scored_with_the_rates_of_the_others():
    def loss(share, rate):
        return -share * math.log(rate) - (1 - share) * math.log(1 - rate)

    found = score(Fading, pl.concat([inventing("one", 1), inventing("four", 4)]))
    assert (found.n_choices, found.held_out) == (20, True)
    assert found.by_group["group"].to_list() == ["one", "four"]
    expected = [loss(0.1, 0.4), loss(0.4, 0.1)]
    assert found.by_group["repeat_last"].to_list() == pytest.approx(expected, abs=0.005)
    assert found.repeat_last == pytest.approx(np.mean(expected), abs=0.005)
    alone = score(Fading, inventing("four", 4))
    assert (alone.held_out, alone.repeat_last) == (False, pytest.approx(loss(0.4, 0.4), abs=1e-3))


def test_a_fit_recovers_the_parameters_of_our_own_runs():
    names = [*"abcde"]
    env = PairwiseGameEnv(n_agents=30, network="complete", action_names=names)
    runs = [
        train(env, Fading(env, weight=1.5, decay=0.5), seed, limit=12, keep_choices=True)
        for seed in range(6)
    ]
    choices = pl.concat(run.choices() for run in runs)
    found = fit(Fading, choices, action_names=names)
    assert found.parameters == pytest.approx({"weight": 1.5, "decay": 0.5}, rel=0.15)
    assert found.estimates["decay"].low < 0.5 < found.estimates["decay"].high < 0.7
    assert found.log_loss < score(Fading, choices, action_names=names).log_loss - 0.01


def test_a_fit_recovers_a_whole_number_and_both_rates():
    meetings = random_groups(2, n_people=20, n_meetings=400, names="abcdefghijklmnopqrstuvwxyz")
    (choices,) = rerun(Echo, meetings, delay=6, lapse_rate=0.3, invention_rate=0.05)
    found = fit(Echo, choices)
    assert found.parameters == {"delay": 6}
    assert (found.lapse_rate, found.invention_rate) == pytest.approx((0.3, 0.05), rel=0.25)
    assert found.log_loss < min(found.repeat_last, found.uniform) - 0.5


def test_given_parameters_stay_and_values_at_which_the_learner_fails_are_passed_over():
    class Brittle(Fading):
        def probabilities(self, observation):
            return super().probabilities(observation) * np.sqrt(np.sign(self.weight + 0.5))

    found = fit(Brittle, random_groups(1), decay=0.7)
    assert found.parameters == {"decay": 0.7, "weight": pytest.approx(0, abs=0.5)}
    with pytest.raises(InputError, match="should give chances"), np.errstate(invalid="ignore"):
        fit(Brittle, random_groups(1), free="weight", weight=-1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"free": ["memmory"]}, "unknown BestResponse parameter 'memmory'. Did you mean 'memory'"),
        ({"free": ["records"]}, "records can't be fitted"),
        ({"epsilon": 2}, "epsilon should be less than or equal to 1"),
    ],
)
def test_bad_parameters_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fit("best-response", random_groups(1), **arguments)


def test_the_interval_over_groups_of_unequal_size_covers_the_true_mean():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        means, counts = rng.normal(1, 0.2, 20), rng.integers(100, 1000, 20)
        value, low, high = mean_over_groups(pl.Series(means), pl.Series(counts))
        assert value == pytest.approx(np.average(means, weights=counts))
        covered += low < 1 < high
    assert 0.91 < covered / 400 < 0.98


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "truth"),
    [("best-response", {"memory": 4, "epsilon": 0.3}), ("q", {"alpha": 0.25, "epsilon": 0.3})],
)
def test_a_fit_recovers_a_bundled_learner_in_sequential_meetings(name, truth):
    names = [*"abcd"]
    env = PairwiseGameEnv(n_agents=200, schedule="sequential", action_names=names)
    learner = find_learner(name).cls(env, **truth)
    choices = train(env, learner, 0, limit=40, play_on=True, keep_choices=True).choices()
    found = fit(name, choices, free=list(truth), action_names=names)
    assert found.parameters == pytest.approx(truth, rel=0.2)


def test_a_class_for_one_agent_can_be_fitted():
    class Copier(Agent):
        needs = ("partner",)
        share: Share = 0.2

        def reset(self):
            self.heard = -1

        def probabilities(self, observation):
            chances = observation.mask / observation.mask.sum()
            if self.heard >= 0:
                chances *= 1 - self.share
                chances[self.heard] += self.share
            return chances

        def learn(self, observation, action, reward, next_observation):
            self.heard = next_observation.partner_action

    found = fit(Copier, meetings("A x B y", "A y B x", "A x B y"))
    assert found.parameters == {"share": pytest.approx(1, abs=0.01)}


@pytest.mark.slow
def test_the_example_keeps_the_contract_and_foretells_its_own_choices_best():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples/people/habit_logit.py"))
    check_learner(habit := example["HabitLogit"])
    (choices,) = rerun(habit, random_groups(2, 20, 400, names="abcdefghijklmnopqrstuvwxyz-"))
    own = score(habit, choices)
    assert own.lapse_rate < 0.02
    assert own.log_loss < score(habit, choices, heard=0).log_loss - 0.02
    assert example["EagerLogit"].defaults("pairwise").keys() == habit.defaults("pairwise").keys()
