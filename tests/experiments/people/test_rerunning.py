"""Recorded meetings, played again by a learner."""

from collections import Counter

import polars as pl
import pytest
from experiments.people.made_up import Echo, Fading, meetings, random_groups

from conv_envs.validation import InputError
from conv_experiments.people import rerun


def test_the_learner_hears_the_rerun_answers_and_not_the_recorded_ones():
    recorded = meetings("A x B y", "B p C* z", "A q B r", "A s C* -", "B - A t")
    expected = meetings("A x B y", "B x C* z", "A y B z", "A z C* -", "B - A z")
    (run,) = rerun(Echo, recorded)
    assert run[:-1].equals(expected[:-1])  # A's last answer follows silence, and is any name


def test_meetings_silences_confederates_and_first_names_stay():
    choices = random_groups().with_columns(committed=pl.col("agent") == "worker0")
    first = pl.col("choice").is_not_null().cum_sum().over("group", "agent") == 1
    kept = choices.select(pl.col("committed") | pl.col("choice").is_null() | first).to_series()
    one, other = rerun(Fading, choices, runs=2, seed=5)
    for run in one, other:
        assert run.drop("choice").equals(choices.drop("choice"))
        assert run.filter(kept).equals(choices.filter(kept))
        assert not run.filter(~kept)["choice"].has_nulls()
    assert not one.equals(other)
    assert rerun(Fading, choices, seed=5)[0].equals(one)
    assert not rerun(Fading, choices, seed=6)[0].equals(one)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"y": 1}),
        ({"lapse_rate": 0.5}, {"x": 0.25, "y": 0.75}),
        ({"invention_rate": 0.6}, {"y": 0.4, "u": 0.4, "v": 0.2}),
        ({"delay": 2}, {"x": 1 / 3, "y": 1 / 3, "u": 2 / 9, "v": 1 / 9}),
        ({"delay": 2, "action_names": [*"uvwxy"]}, dict.fromkeys("uvwxy", 0.2)),
    ],
)
def test_a_new_name_is_one_that_people_of_the_group_came_up_with(options, expected):
    """Two people came up with u, one with v, and only a confederate with w."""
    texts = ["C u D* w", "E u F v"]
    texts += [f"A{n} x B{n}* y" for n in range(1500)] + [f"A{n} x B{n}* y" for n in range(1500)]
    (run,) = rerun(Echo, meetings(*texts), **options)
    said = Counter(run.filter(pl.col("round") == 2, ~pl.col("committed"))["choice"])
    assert {name: n / 1500 for name, n in said.items()} == pytest.approx(expected, abs=0.04)


def test_one_who_knows_every_name_keeps_to_them():
    (run,) = rerun(Fading, meetings(*["A x B y"] * 20), invention_rate=1)
    assert set(run["choice"]) == {"x", "y"}


def test_bad_input_is_refused():
    circle = meetings("A x B x", "B x C x", "C x A x")
    circle = circle.with_columns(round=pl.Series([2, 1, 2, 1, 2, 1]))
    with pytest.raises(InputError, match="rounds of the group 'g' contradict each other"):
        rerun(Echo, circle)
    with pytest.raises(InputError, match="lapse_rate should be less than or equal to 1"):
        rerun(Echo, circle, lapse_rate=2)
