"""What the figures show."""

import itertools

import numpy as np
import pytest
from PIL import Image

from conv_envs.validation import InputError
from conv_experiments.report import curves, plot_runs, write_report
from conv_experiments.report.drawing import MAX_LINES
from conv_experiments.statistics import Times


def test_runs_that_stopped_early_do_not_bend_the_curve(run):
    line = curves.mean_lines("", [run(time).history for time in (10, 10, 10, None)])["adoption"]
    assert line.x[-1] == 99
    assert set(line.y[:10]) == {0.5}
    assert set(line.y[10:]) == {0.875}  # without the stopped runs it would fall back to 0.5
    assert line.dashed_from == 15


def test_the_converged_share_stops_at_the_limit():
    line = curves.converged_line("", Times.of([10, 20, None, None], 100), end=500)
    assert (line.x[[0, -1]].tolist(), line.y[[0, 1, -1]].tolist()) == ([0, 100], [0, 0.25, 0.5])


def test_time_against_a_swept_setting(folder, drawn):
    for rewire, time in ((0.5, 10), (0.0, None), (0.1, 40)):
        folder.add([time] * 6, rewire=rewire).add([5] * 6, learner="gist-q", rewire=rewire)
    write_report(folder.path)
    time, converged = drawn["coordination-time-by-rewire"]
    assert [line.label for line in time.lines] == ["q", "gist-q"]
    line = time.lines[0]
    assert (line.x.tolist(), line.y.tolist()) == ([0, 0.1, 0.5], [100, 40, 10])
    assert line.beyond.tolist() == [True, False, False]
    assert converged.lines[0].y.tolist() == [0, 1, 1]
    local = [panel.lines[0].y[0] for panel in drawn["coordination-local-by-rewire"]]
    assert local == pytest.approx([0.8, 2, 0.6])


def test_takeover_against_the_committed_share(folder, drawn, run):
    for share, times in ((0.1, [None, None]), (0.3, [None, 8]), (0.5, [2, 4])):
        runs = [run(5, committed_at=10, t_takeover=time) for time in times]
        folder.add(runs, committed_share=share)
    write_report(folder.path)
    share, time = (p.lines[0].y for p in drawn["coordination-takeover-by-committed_share"])
    assert (share.tolist(), time.tolist()) == ([0, 0.5, 1], [90, 8, 3])


def test_cells_that_differ_in_two_settings_are_not_joined_along_one(folder, drawn):
    folder.add([5], "unanimity", quorum=1.0, n_actions=2).add([9], "four", quorum=0.75, n_actions=4)
    write_report(folder.path)
    assert not [name for name in drawn if "-by-" in name]
    (panel,) = drawn["coordination-adoption"]
    assert [line.label for line in panel.lines] == ["unanimity", "four"]


def test_settings_that_move_together_make_one_axis(folder, drawn):
    for size in (4, 8):
        folder.add([size], game="lexicon", n_concepts=size, n_words=size)
    write_report(folder.path)
    assert drawn["lexicon-time-by-n_concepts-n_words"][0].x_label == "n_concepts = n_words"


def test_each_cell_of_a_large_grid_is_drawn_once_in_readable_panels(folder, drawn):
    for learner, actions, degree in itertools.product("ab", range(2, 9), range(2, 7)):
        folder.add([actions + degree], learner=learner, n_actions=actions, mean_degree=degree)
    write_report(folder.path)
    panels = drawn["coordination-adoption"]
    assert len({(panel.title, line.label) for panel in panels for line in panel.lines}) == 70
    assert len(panels) <= 12
    assert max(len(panel.lines) for panel in panels) <= MAX_LINES


def test_plot_runs_draws_a_title_that_is_not_valid_mathtext(tmp_path, run):
    path = plot_runs([run(5), run(20)], tmp_path / "new" / "plot.png", r"$\nonsense{$")
    pixels = np.asarray(Image.open(path).convert("RGB"))
    assert (pixels == (0x00, 0x72, 0xB2)).all(axis=-1).sum() > 500  # the lines' colour


def test_plot_runs_refuses_bad_input(tmp_path, run):
    with pytest.raises(InputError, match=r"unknown plot format '\.txt'"):
        plot_runs([run(5)], tmp_path / "plot.txt")
    with pytest.raises(InputError, match="nothing to plot"):
        plot_runs([], tmp_path / "plot.png")
