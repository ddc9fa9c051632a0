"""What a learner is shown of recorded plays, and the chances that it gives."""

import math
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from experiments.people.made_up import Echo, Fading, meetings, random_groups

from conv_envs.validation import InputError
from conv_experiments.people import rerun, score
from conv_experiments.people.plays import RecordedPlays
from conv_experiments.people.replay import ChoiceReplay


def plain_chances(choices, weight, decay):
    """`Fading`'s chance of each scored choice, one meeting at a time and by the names' text."""
    known, heard, chances = defaultdict(set), defaultdict(lambda: defaultdict(float)), []
    rows = choices.rows(named=True)
    for k, row in enumerate(rows):
        who, said, theirs = (row["group"], row["agent"]), row["choice"], rows[k ^ 1]["choice"]
        if said and known[who] and not row["committed"]:
            weights = {name: math.exp(weight * heard[who][name]) for name in known[who]}
            chances.append(weights.get(said, 1) / (sum(weights.values()) + 1))
        for name in heard[who] if said or theirs else ():
            heard[who][name] *= decay
        heard[who][theirs] += 1
        known[who] |= {said, theirs} - {None}
    return chances


@pytest.mark.parametrize("seed", range(3))
def test_chances_agree_with_a_plain_replay_in_any_order_of_rows(seed):
    choices = random_groups(seed=seed).with_columns(committed=pl.col("agent") == "worker0")
    replay = ChoiceReplay(RecordedPlays(choices.sample(fraction=1, shuffle=True, seed=seed)))
    chances = replay.chances(Fading, {"weight": 2, "decay": 0.6})
    assert sorted(chances) == pytest.approx(sorted(plain_chances(choices, 2, 0.6)))


def test_a_worked_example():
    """Only A is scored: on x, of x and y; on a new z; and after silence on y, of x, y and z."""
    texts = "A x B* y", "A x B* y", "A z B* -", "A - B* y", "A y B* y"
    replay = ChoiceReplay(RecordedPlays(meetings(*texts)))
    assert replay.uniform.tolist() == [1 / 2, 0, 1 / 3]
    assert replay.repeat_last.tolist() == [1, 0, 0]
    chances = replay.chances(Echo, {})
    assert chances.tolist() == [0, 0, 1]
    losses = replay.losses(chances, lapse_rate=0.3, invention_rate=0.1)
    assert np.exp(-losses) == pytest.approx([0.9 * 0.15, 0.1, 0.9 * (0.7 + 0.1)])


def test_with_a_list_of_names_all_that_are_unknown_make_up_a_new_one():
    choices = meetings("A x B* x", "A y B* x")
    replay = ChoiceReplay(RecordedPlays(choices, action_names=[*"wxyz"]))
    assert replay.chances(Fading, {}) == pytest.approx([3 / (3 + math.e)])
    with pytest.raises(InputError, match=r"row 2: 'y' is not among the action_names, 'x', '\{'"):
        score(Fading, choices, action_names=["x", "{"])


@pytest.mark.parametrize(
    ("needs", "expected"),
    [
        (("partner",), [(0, -1, 1), (1, 1, 1), (-1, 0, 2), (0, 0, -1)]),
        ((), [(0, -1, 1), (1, 1, 1)]),
    ],
)
def test_silence_is_never_learned_as_a_name(needs, expected):
    lessons = []

    class Spy(Fading):
        def learn(self, observation, actions, rewards, after):
            if after.played[0]:
                lessons.append((actions[0], rewards[0], after.partner_action[0]))

    Spy.needs = needs
    score(Spy, meetings("A x B y", "A y B y", "A - B z", "A - B -", "A x B -"))
    assert lessons == expected


@pytest.mark.parametrize("function", [score, rerun])
@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("gist-q", "GistQ learns from more than its own meetings"),
        ("naming-game", "NamingGame learns from more than its own meetings"),
        (type("Mute", (Fading,), {"act": lambda *_: 0}), "Mute has no probabilities"),
        (
            type("Lax", (Fading,), {"__annotations__": {"lapse_rate": int}, "lapse_rate": 0}),
            "Lax's",
        ),
        (3, "should be a class or a name"),
    ],
)
def test_a_learner_that_cannot_take_a_persons_place_is_refused(function, learner, message):
    with pytest.raises(InputError, match=message):
        function(learner, random_groups(1))


def test_choices_with_nothing_to_score_are_refused():
    with pytest.raises(InputError, match="no choice to score"):
        score(Fading, meetings("A x B y"))
    with pytest.raises(InputError, match="no meeting"):
        score(Fading, meetings("A x B y").with_columns(partner=pl.lit(None, pl.String)))


def test_a_learner_may_learn_from_what_its_act_has_kept():
    class Keeps(Fading):
        def act(self, observation):
            self.acted_on = observation
            return super().act(observation)

        probabilities = Fading.probabilities

        def learn(self, observation, *experience):
            assert self.acted_on is observation
            super().learn(observation, *experience)

    replay = ChoiceReplay(RecordedPlays(random_groups()))
    assert (replay.chances(Keeps, {}) == replay.chances(Fading, {})).all()
