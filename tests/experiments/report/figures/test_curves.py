"""Curves over time, in a report and in `plot_runs`."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from conv_envs.validation import InputError
from conv_experiments.report import plot_runs, write_report
from conv_experiments.report.figures import curves, drawing
from conv_experiments.report.figures.curves import log_lines
from conv_experiments.statistics import Times


def test_runs_that_stopped_early_do_not_bend_the_curve(run):
    line = curves.mean_lines("", [run(time).history for time in (10, 10, 10, None)])["adoption"]
    assert line.x[-1] == 99
    assert set(line.y[:10]) == {0.5}
    assert set(line.y[10:]) == {0.875}  # without the stopped runs it would fall back to 0.5
    assert line.dashed_from == 15


def test_a_band_spans_the_middle_half_of_the_runs(run):
    line = curves.mean_lines("", [run(time).history for time in range(10, 90, 10)])["adoption"]
    at = np.searchsorted(line.x, [5, 15, 25, 65, 75])  # with 0, 1, 2, 6 and 7 of 8 converged
    assert line.low[at].tolist() == [0.5, 0.5, 0.5, 0.5, 1]
    assert line.high[at].tolist() == [0.5, 0.5, 1, 1, 1]


@pytest.mark.parametrize("runs", range(1, 14))
def test_quartiles_are_values_of_runs(runs):
    values = np.random.default_rng(runs).normal(size=(runs + 1, 3))
    values[0] = np.nan
    low, high = curves.quartiles(values)
    if runs < 4:
        assert np.isnan([low, high]).all()
    else:
        assert (low == np.quantile(values[1:], 0.25, axis=0, method="inverted_cdf")).all()
        assert (high == -np.quantile(-values[1:], 0.25, axis=0, method="inverted_cdf")).all()


def test_the_converged_share_stops_at_the_limit():
    line = curves.converged_line("", Times.of([10, 20, None, None], 100), end=500)
    assert (line.x[[0, -1]].tolist(), line.y[[0, 1, -1]].tolist()) == ([0, 100], [0, 0.25, 0.5])


def test_plot_runs_averages_only_runs_of_one_kind(tmp_path, run, monkeypatch):
    panels = []
    monkeypatch.setattr(drawing, "draw", lambda some, *_: panels.extend(some))
    others = [{"agreed_at_start": True}, {"evaluated": True}, {"measured_on": "policy"}]
    runs = [run(5), run(5, hidden_by_exploration=True), *(run(5, **each) for each in others)]
    plot_runs(runs, tmp_path / "plot.png")
    assert [line.label for line in panels[0].lines] == [
        'mean of 2 runs; exploration alone kept 1 run below 90%: try adoption="policy"',
        "1 run that agreed at the start",
        "1 run; fixed policies evaluated",
        "1 run; measured on the policies",
    ]


def test_plot_runs_names_contradicted_policies_and_low_wins(tmp_path, run, monkeypatch):
    panels = []
    monkeypatch.setattr(drawing, "draw", lambda some, *_: panels.extend(some))
    runs = [run(5, contradicted_by_play=True), run(5, won_below_threshold=True)]
    plot_runs(runs, tmp_path / "plot.png")
    assert panels[0].lines[0].label.split("; ")[1:] == [
        "play didn't follow the policies in 1 run",
        "committed agents won 1 run below 90%",
    ]


def test_plot_runs_draws_a_title_that_is_not_valid_mathtext(tmp_path, run):
    plot_runs([run(5), run(20)], path := tmp_path / "new" / "plot.png", r"$\nonsense{$")
    pixels = np.asarray(Image.open(path).convert("RGB"))
    assert (pixels == 0x33).all(axis=-1).sum() > 2000  # the lines' colour


def test_plot_runs_refuses_bad_input(tmp_path, run):
    with pytest.raises(InputError, match=r"unknown plot format '\.txt'"):
        plot_runs([run(5)], tmp_path / "plot.txt")
    with pytest.raises(InputError, match="nothing to plot"):
        plot_runs([], tmp_path / "plot.png")
    with pytest.raises(InputError, match="one game"):
        plot_runs([run(5), run(5, game="lexicon")], tmp_path / "plot.png")


def test_named_runs_on_one_pair_of_axes_keep_apart(run):
    figure = Figure()
    axes = figure.subplots()
    assert plot_runs({"slow": [run(60), run(80)]}, ax=axes) is figure
    plot_runs({"$fast": run(20)}, ax=axes, value="efficacy")
    handles, labels = axes.get_legend_handles_labels()
    assert labels == ["slow (mean of 2 runs)", "$fast"]
    assert len({handle.get_color() for handle in handles}) == 2
    assert (axes.get_xlim(), axes.get_ylabel()) == ((0, 85), "Efficacy")
    with pytest.raises(InputError, match="room for one panel"):
        plot_runs(run(5), ax=axes, value=["adoption", "efficacy"])
    with pytest.raises(InputError, match="Did you mean 'efficacy'"):
        plot_runs(run(5), value="eficacy")


NAME = r"<b>$\loss{$ " + "long " * 40


@pytest.fixture
def logging_run(run):
    def made(time, **logs):
        result = run(time)
        full = {
            name: np.resize(x, len(result.history.time)).astype(float) for name, x in logs.items()
        }
        return replace(result, history=replace(result.history, logs=full))

    return made


def test_a_logs_line_is_the_median_of_the_runs_that_have_logged(logging_run):
    nan = np.nan
    losses = [[nan, 4, nan, 2, nan, nan], [nan, nan, nan, 1, nan, 1], [nan, 8, 8, np.inf, 9, 9]]
    lines = log_lines("", [logging_run(0, loss=x, never=nan).history for x in losses])
    assert list(lines) == ["loss"]
    assert (lines["loss"].x.tolist(), lines["loss"].y.tolist()) == (
        [1, 2, 3, 4, 5],
        [6, 5.5, 2, 2, 2],
    )


def test_a_report_draws_the_logs_of_the_learners_that_have_them(folder, logging_run, drawn):
    write_report(folder.add([5]).path)
    assert "coordination-logs" not in drawn
    write_report(folder.add([logging_run(5, loss=x) for x in range(-3, 4)], learner="dqn").path)
    ((line,),) = (panel.lines for panel in drawn["coordination-logs"])
    assert (line.label, line.low[0], line.y[0], line.high[0]) == ("dqn", -2, 0, 2)


@pytest.mark.filterwarnings("error")
def test_plot_runs_draws_logs_of_any_name_and_size(tmp_path, logging_run, monkeypatch):
    panels, draw = [], drawing.draw
    monkeypatch.setattr(
        drawing, "draw", lambda some, *rest: panels.extend(some) or draw(some, *rest)
    )
    logs = {NAME: [1e-9, 1, np.inf], "Adoption": [-np.inf, 0]}
    plot_runs([logging_run(5, **logs), logging_run(9)], tmp_path / "plot.png")
    assert [(panel.y_label, panel.log_y) for panel in panels[2:]] == [
        (f"Learner's {NAME}", True),
        ("Learner's Adoption", False),
    ]
