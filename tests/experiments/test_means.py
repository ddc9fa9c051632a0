"""Means over time and a learner's findings reach the terminal, summary.csv and the report."""

import re

import numpy as np
import polars as pl
import pytest
from experiments.support import SMALL_FLAGS
from scipy import stats

from conv_agents.training.result import History
from conv_experiments import load, statistics
from conv_experiments.report import plot_runs, summarise, write_report
from conv_experiments.report.analysis.histories import for_curves
from conv_experiments.report.figures import drawing

FOUND = [1.0, 2, 4, 8, 16, 32]


def settled_on(action, run, **changes):
    """A run in which everybody plays this one of two actions throughout."""
    time, shares = np.arange(20), np.eye(2)[action]
    history = History(time, np.ones(20), np.ones(20), None, {}, np.tile(shares, (20, 1)))
    changes |= {"history": history, "shares": shares, "convention": (action,), "adoption": 1.0}
    return run(None, agreed_at_start=True, **changes)


def test_students_interval():
    expected = stats.ttest_1samp(FOUND, 0).confidence_interval()
    assert statistics.student_mean([*FOUND, np.nan]) == pytest.approx((10.5, *expected))
    assert statistics.student_mean(FOUND[:3]) == (7 / 3, None, None)
    assert statistics.student_mean([*FOUND, np.inf]) == (np.inf, None, None)
    assert statistics.student_mean([]) == (None, None, None)


def test_the_summary_and_the_page_have_intervals(folder, run, drawn, table_rows):
    runs = [
        settled_on(int(x > 2), run, recorded={"m": -x, "runs": x}, learned={"c": x}) for x in FOUND
    ]
    folder.add(runs, play_on=True).add([10], learner="voter")
    own, other = summarise(folder.path).to_dicts()
    low, high = stats.ttest_1samp(FOUND, 0).confidence_interval()
    for name, expected in {
        "share_1": (4 / 6, *stats.binomtest(4, 6).proportion_ci()),
        "m": (-10.5, -high, -low),
        "recorded.runs": (10.5, low, high),
        "learned.c": (10.5, low, high),
    }.items():
        assert [own[name + end] for end in ("", "_low", "_high")] == pytest.approx(expected)
        assert other[name] is None
    assert own["runs"] == 6
    rows = table_rows(write_report(folder.path))
    shares = ["0.333 [0.043, 0.777]", "0.667 [0.223, 0.957]"]
    assert ["q", "gist", "6", *shares, "-10.5 [-22.9, 1.95]", "10.5 [-1.95, 22.9]"] in rows
    assert ["q", "gist", "6", "10.5 [-1.95, 22.9]"] in rows
    assert any(
        "after agreeing at the start, action 1: 4 runs; action 0: 2 runs" in row for row in rows
    )
    assert "Means over time" in (folder.path / "summary.tex").read_text()


def test_all_stag_and_all_hare_give_different_figures(folder, run, drawn, monkeypatch):
    for action in 0, 1:
        folder.add([settled_on(action, run)], alpha=action)
    write_report(folder.path)
    ends = [{x.label: x.y[-1] for x in panel.lines} for panel in drawn["coordination-shares"]]
    assert ends == [{"action 0": 1, "action 1": 0}, {"action 0": 0, "action 1": 1}]
    monkeypatch.setattr(drawing, "draw", lambda panels, *_: drawn.update(plot=panels))
    plot_runs([settled_on(1, run)], folder.path / "plot.png")
    assert {line.label: line.y[-1] for line in drawn["plot"][2].lines} == ends[1]


def test_a_whole_series_is_thinned_for_curves_but_keeps_its_end_and_a_rare_log():
    time = np.arange(100_000)
    log = np.where(time == 77_777, 5, np.nan)
    thin = for_curves(History(time, time / 1e5, time, None, {"x": log}, None, {"m": -time}))
    assert (len(thin.time) < 1000, thin.time[-1], np.nansum(thin.logs["x"])) == (True, 99_999, 5)
    assert (thin.recorded["m"] == -thin.time).all()


def test_the_terminal_and_json_agree_with_the_stored_runs(here, convzoo, drawn):
    (here / "own.py").write_text("def now(moment):\n    return moment.adoption - 2\n")
    short = f"run coordination {SMALL_FLAGS} --n-actions 2 --learner gist-q --runs 6 --jobs 1"
    line = f"{short} --play-on --burn-in 10 --target 1 --record m=own:now --out out"
    text, summary = convzoo(line).stdout, convzoo(f"{line} --json")["summary"]
    runs = load("out").runs
    student = stats.ttest_1samp(runs["m"], 0).confidence_interval()
    assert [*summary["means"]["m"].values()] == pytest.approx([runs["m"].mean(), *student])
    assert summary["learned"]["negative_c"]["mean"] == pytest.approx(
        runs["learned.negative_c"].mean()
    )
    convzoo("report out")
    row = pl.read_csv("out/summary.csv").select("share_1", "share_1_low", "share_1_high").row(0)
    assert [*summary["means"]["share_1"].values()] == pytest.approx(row)
    shown = "{:.3f} [{:.3f}, {:.3f}] over time from step 10".format(*row)
    assert re.search(rf"Share of action 1 \(mean\) +{re.escape(shown)}", text)
    for heading in "Recorded m (mean)", "Learner's negative_c (mean)":
        assert heading in text
    assert drawn["coordination-until-action-1-recorded"][0].y_label == "m"
    assert "Share of action" not in convzoo(short).stdout
