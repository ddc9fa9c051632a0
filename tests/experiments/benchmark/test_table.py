"""Scores, their aggregate, the table and the exports."""

import json
import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from reference.support import refused

from conv_experiments import benchmark
from conv_experiments.benchmark.scoring import reward_score, time_score
from conv_experiments.benchmark.task import find_task

ONE, OTHER = "private-labels-v1", "blocks-v1"


def test_worked_scores():
    assert [time_score(time, 99) for time in (0, 9, 99, None)] == pytest.approx([1, 0.5, 0, 0])
    payoffs = find_task("explorers-v1").payoffs
    assert [reward_score(reward, payoffs) for reward in (-0.5, 0.25, 1)] == [0, 0.5, 1]


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert benchmark.interquartile_mean([[0, 1, 2, 3, 4, 9, 50, 99]]) == (4.5, None, None)
    with refused("finite"):
        benchmark.interquartile_mean([[0.5, math.nan]])


def test_the_bootstrap_draws_within_each_task():
    assert benchmark.interquartile_mean([[0, 1]] * 5) == (0.5, 0.5, 0.5)
    # Drawing whole rows would always give 0.5.
    assert benchmark.interquartile_mean([[0, 1], [1, 0]]) == (0.5, 0, 1)


@settings(max_examples=5, derandomize=True, deadline=None)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=4),
        elements=st.floats(0, 1),
    )
)
def test_the_interval_lies_within_the_scores(scores):
    value, low, high = benchmark.interquartile_mean(scores)
    ordered, cut = np.sort(scores, axis=None), scores.size // 4
    assert value == pytest.approx(ordered[cut : scores.size - cut].mean())
    assert ordered[0] - 1e-9 <= low <= high <= ordered[-1] + 1e-9


def test_tracks_stand_apart_and_training_seeds_are_pooled(store, table_rows):
    for seed, times in enumerate([(0, 0), (0, None), (None, None)]):
        store(ONE, "net", times, training_seed=seed)
    folder = store(ONE, "net", [0, None, 0, 0])
    benchmark.write_table(folder, folder)
    rows = table_rows(folder / "benchmark.html")
    assert [row[1] for row in rows if row[0] == ONE and len(row) == 2] == ["0.75", "0.50"]
    assert ["Training seeds", "3"] in rows
    assert ["Training steps", "1,000"] in rows
    learning, pretrained = (
        json.loads((folder / f"rliable-{track}.json").read_text())
        for track in ("learning", "pretrained")
    )
    assert learning == {"tasks": [ONE], "scores": {"net": [[1], [0], [1], [1]]}}
    assert pretrained["scores"] == {"net": [[1], [0.5], [0]]}


def test_the_aggregate_covers_the_tasks_on_which_every_method_has_a_score(store, table_rows):
    for method in "a", "b":
        store(ONE, method, [0], training_seed=0)
        store("bilateral-v1", method, [1], training_seed=0)
    folder = store(OTHER, "a", [None], training_seed=0)
    benchmark.write_table(folder, folder)
    rows = table_rows(folder / "benchmark.html")
    for row in [OTHER, "0.00", "n/a"], ["bilateral-v1", *["built in"] * 2], ["IQM", "1.00", "1.00"]:
        assert row in rows
    assert f"no score: bilateral-v1, {OTHER}" in (folder / "benchmark.tex").read_text()


def test_the_same_scores_give_the_same_aggregate_from_one_seed_as_from_five(store, table_rows):
    for task, time in (ONE, 0), (OTHER, None), ("small-world-v1", None):
        folder = store(task, "rule", [time], training_seed=0)
        for seed in range(5):
            store(task, "net", [time], training_seed=seed)
    benchmark.write_table(folder, folder)
    rows = table_rows(folder / "benchmark.html")
    assert ["IQM", "0.22", "0.22"] in rows  # 2 of the middle 9 are ones, against 1 of all 3
    assert ["95% interval", "n/a", "[0.22, 0.22]"] in rows
    assert "as if 5 had given" in (folder / "benchmark.md").read_text()
    scores = json.loads((folder / "rliable-pretrained.json").read_text())["scores"]
    assert scores["rule"] == scores["net"]
    by_task = json.loads((folder / "marl-eval-pretrained.json").read_text())["convention-zoo"]
    assert [len(runs) for runs in by_task[ONE].values()] == [5, 5]


def test_every_task_weighs_the_same_however_many_runs_it_has(store):
    store(ONE, "q", [0] * 7)
    folder = store(OTHER, "q", [None])
    benchmark.write_table(folder, folder)
    page = (folder / "benchmark.md").read_text()
    assert "| IQM | 0.50 |" in page
    assert "only as many runs" in page


def test_names_stay_text_and_suit_marl_eval(store, convzoo):
    name = r"=<b>\input{x} & 5%, $"
    store(ONE, "PPO", [0, 0])
    store(ONE, "ppo", [0, None, None])
    folder = store(ONE, "old", [None, 0])
    convzoo(["table", str(folder), "--name", "old", name, "--task", ONE, "--out", "paper"])
    texts = {path.name: path.read_text() for path in (folder / "paper").iterdir()}
    assert "=&lt;b&gt;" in texts["benchmark.html"]
    assert r"\textbackslash{}input\{x\} \& 5\%, \$" in texts["benchmark.tex"]
    assert "'=<b>" in texts["scores.csv"]
    methods = json.loads(texts["marl-eval-learning.json"])["convention-zoo"][ONE]
    assert list(methods) == ["PPO", "ppo'", name.replace(",", ";")]
    assert methods["ppo'"] == {
        f"run_{run}": {"step_1": {"step_count": 0, "score": x}, "absolute_metrics": {"score": x}}
        for run, x in enumerate([[1], [0]])
    }


def test_methods_are_told_apart_by_what_differs(store):
    store(ONE, "q", [0], alpha=0.1)
    folder = store(ONE, "q", [0], alpha=0.2)
    assert benchmark.scores(folder)["method"].to_list() == ["q, alpha=0.1", "q, alpha=0.2"]
    with refused("two methods"):
        benchmark.scores(folder, names={"q, alpha=0.1": "q, alpha=0.2"})
    with refused("unknown method"):
        benchmark.scores(folder, names={"r": "s"})
    with refused("two sets"):
        benchmark.scores([folder, folder])
    with refused("no run"):
        benchmark.scores(folder, OTHER)


def test_runs_that_only_bear_a_tasks_name_are_left_out(store):
    store(ONE, "honest", [5])
    store(ONE, "small", [1], changes={"settings": dict(find_task(ONE).settings) | {"n_agents": 50}})
    store(ONE, "lucky", [1], seeds=[7])
    store(ONE, "hasty", [1], changes={"hold": 1})
    folder = store(ONE, "no budget", [1], changes={"evaluated": True})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert benchmark.scores(folder)["method"].to_list() == ["honest"]
    causes = "n_agents is 50", "seeds", "hold is 1", "budget"
    assert all(x in str(each.message) for x, each in zip(causes, caught, strict=True))
