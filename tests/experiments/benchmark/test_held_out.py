"""Pretrained policies on the held-out runs, and what the tasks tell apart."""

import pytest
from reference.support import refused
from scipy import stats

from conv_experiments import benchmark, load, run_seed

NEW_TASKS = benchmark.tasks()[8:]


def held_out(policy, out, task, method="m", runs=2, **entry):
    entry = {"training_seed": 0, "budget": 5} | entry
    return benchmark.evaluate(policy, out, task, method=method, runs=runs, **entry)


def test_runs_are_stored_with_their_training_and_scored_alike_when_read(rules, tmp_path):
    tasks = ["private-labels-v1", "explorers-v1"]
    for _ in range(2):  # the same again adds nothing
        returned = held_out(rules["majority"](0), tmp_path, tasks, training_seed=3)
    stored = benchmark.scores(tmp_path)
    assert stored[returned.columns].equals(returned)
    assert stored["track", "method", "training_seed", "budget"].unique().rows() == [
        ("pretrained", "m", 3, 5)
    ]
    assert load(tmp_path).runs["seed"].to_list() == [0, run_seed(0, 1)] * 2
    assert stored["score"].min() > 0.2
    assert stored["own_reward"].is_null().to_list() == [True, True, False, False]


def test_flipping_in_unison_earns_the_reward_and_no_score(rules, tmp_path):
    flips, agrees, fails = (
        held_out(rules[name](0), tmp_path, "private-labels-v1", name, runs=1).row(0, named=True)
        for name in ("flipping", "majority", "random")
    )
    assert flips["efficacy"] == agrees["efficacy"] == 1
    assert [x["flipping"] for x in (flips, agrees, fails)] == [True, False, False]
    assert flips["score"] == fails["score"] == 0 < agrees["score"]
    benchmark.write_table(tmp_path, tmp_path)
    assert "0.00*" in (tmp_path / "benchmark.tex").read_text()


def test_the_worse_convention_of_the_stag_hunt_scores_nothing_and_is_no_flipping(rules, tmp_path):
    runs = held_out(rules["majority"](0), tmp_path, "stag-hunt-v1", runs=4)
    on_stag = load(tmp_path).runs["convention"] == "0"
    assert 0 < on_stag.sum() < 4
    assert (runs["score"] > 0).to_list() == on_stag.to_list()
    assert runs["efficacy"].min() > 0.9
    assert not runs["flipping"].any()


@pytest.mark.parametrize(
    "wrong", [{"method": " "}, {"budget": -1}, {"training_seed": 0.5}, {"runs": 0}]
)
def test_a_wrong_entry_is_refused_before_anything_is_stored(wrong, rules, tmp_path):
    with refused(next(iter(wrong))):
        held_out(rules["random"](0), tmp_path / "out", "blocks-v1", **wrong)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("task", NEW_TASKS)
def test_an_untrained_policy_is_at_the_floor_and_a_rule_beats_the_majority(task, rules, tmp_path):
    better = "noisy copying" if task in ("small-world-v1", "blocks-v1") else "optimist"
    untrained, majority, best = (
        held_out(rules[name](0), tmp_path, task, name, runs=20)["score"]
        for name in ("untrained", "majority", better)
    )
    assert abs(untrained.mean()) < 0.03
    assert stats.ttest_rel(best, majority, alternative="greater").pvalue < 0.05
