"""A stored value is drawn against the study's axes, by the method that suits it."""

import itertools

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.image import imread
from reference.support import refused
from scipy import stats

from conv_experiments.report import plot_value, write_report
from conv_experiments.report.analysis.frames import samples_in
from conv_experiments.report.figures.values import value_figures

NAN = np.nan


def content(folder, name, against=()):
    (figure,) = value_figures(samples_in(folder.path), name, against)
    return figure.content


@pytest.fixture
def grid(folder, run):
    """share_1 is alpha + degree / 100. The study lists both axes from high to low."""
    for alpha in 0.5, 0.1:
        for degree in 8, 4, 2:
            shares = np.array([1 - alpha - degree / 100, alpha + degree / 100])
            folder.add([run(10, shares=shares)] * 2, alpha=alpha, mean_degree=degree)
    return folder


def test_two_axes_give_a_heat_map_in_rising_order(grid):
    heat = content(grid, "share_1", ["alpha", "mean_degree"])
    assert (heat.x.names, heat.y.names) == (["0.1", "0.5"], ["2", "4", "8"])
    assert heat.maps[0].values == pytest.approx(np.array([[12, 52], [14, 54], [18, 58]]) / 100)
    assert (heat.label, heat.shares) == ("Share of action 1 (mean over time)", True)
    assert content(grid, "share_1").x.label == "Mean degree"


def test_a_share_may_be_asked_for_by_its_actions_name(folder, run):
    for alpha in 0.1, 0.5:
        shares = np.array([alpha, 1 - alpha])
        folder.add([run(10, shares=shares)] * 2, alpha=alpha, action_names=["stag", "hare"])
    (panel,) = content(folder, "share_stag")
    assert panel.lines[0].y.tolist() == pytest.approx([0.1, 0.5])
    for value, labelled in itertools.product(["share_stag", "share_0"], repeat=2):
        figure = plot_value(folder.path, value, folder.path / "a.png", labels={labelled: "Stags"})
        assert figure.axes[0].get_ylabel() == "Stags"
    folder.add([run(10, shares=shares)] * 2, alpha=0.9, action_names=["hare", "stag"])
    with refused("share_stag", "from cell to cell"):
        content(folder, "share_stag")


def test_one_of_them_gives_a_curve_for_each_value_of_the_other(grid):
    (panel,) = content(grid, "share_1", "mean_degree")
    lines = {line.label: line.y.round(9).tolist() for line in panel.lines}
    assert lines == {"alpha: 0.5": [0.52, 0.54, 0.58], "alpha: 0.1": [0.12, 0.14, 0.18]}


def test_each_sort_of_value_has_its_own_interval(folder, run):
    found = [-3.0, -1, 0, 2, 4, 10]
    for alpha in 0.1, 0.2:
        runs = [
            run(10, learned={"c": x}, barred=x < 0, shares=np.array([x < 0, x >= 0], float))
            for x in found
        ]
        folder.add(runs, alpha=alpha)

    def first_point(name):
        (panel,) = content(folder, name)
        return [part[0] for part in (panel.lines[0].y, panel.lines[0].low, panel.lines[0].high)]

    def estimate(name):
        (figure,) = value_figures(samples := samples_in(folder.path), name)
        return figure.value.estimate(samples[0])

    student = stats.ttest_1samp(found, 0).confidence_interval()
    assert estimate("learned.c") == pytest.approx([2, *student])
    assert first_point("learned.c") == [2, -1, 4]  # a mean is drawn with the runs' quartiles
    assert not content(folder, "learned.c")[0].from_zero  # or -3 would be off the panel
    exact = stats.binomtest(2, 6).proportion_ci()
    assert first_point("barred") == pytest.approx([1 / 3, *exact])
    assert estimate("share_0") == pytest.approx([1 / 3, *exact])


def test_a_time_is_a_censored_median_and_a_gap_is_no_zero(folder):
    folder.add([10, 20, 90, None, None], alpha=0.1, mean_degree=2)  # the finished ones average 40
    folder.add([10, None, None], alpha=0.2, mean_degree=2)
    folder.add([30], alpha=0.1, mean_degree=4).add(["failed"], alpha=0.2, mean_degree=4)
    (tiles,) = content(folder, "time", ["alpha", "mean_degree"]).maps
    np.testing.assert_array_equal(tiles.values, [[90, NAN], [30, NAN]])
    assert tiles.beyond.tolist() == [[False, True], [False, False]]
    line = content(folder, "time", "alpha")[0].lines[0]
    assert (line.y.tolist(), line.beyond.tolist()) == ([90, 100], [False, True])
    shares = content(folder, "converged_share", ["alpha", "mean_degree"]).maps[0].values
    assert shares[0] == pytest.approx([3 / 5, 1 / 3])


def test_a_third_axis_gives_panels_until_there_are_too_many(folder, monkeypatch):
    for learner, time in ("q", 10), ("voter", 20):
        for hold in 1, 2:
            for degree in 2, 4:
                folder.add([time], learner=learner, hold=hold, mean_degree=degree)
    maps = content(folder, "time").maps
    assert [(each.title, *np.unique(each.values)) for each in maps] == [("q", 10), ("voter", 20)]
    monkeypatch.setattr("conv_experiments.report.figures.values.MAX_PANELS", 1)
    with refused("needs 2 heat maps, one for each learner"):
        content(folder, "time")


def test_settings_that_only_change_together_are_one_axis(folder):
    folder.add([10], n_agents=50, mean_degree=2).add([20], n_agents=99, mean_degree=4)
    assert content(folder, "time")[0].x_label == "Number of agents"


def test_a_setting_that_follows_the_axes_is_named_in_the_caption(grid):
    grid.add([10], alpha=0.9, mean_degree=2, hold=7)
    (figure,) = value_figures(samples_in(grid.path), "time", ["alpha", "mean_degree"])
    assert len(figure.content.maps) == 1
    assert "The tiles also differ in hold." in figure.caption


def test_the_command_writes_the_figure_and_its_table(grid, convzoo, drawn, table_rows):
    figure, page = convzoo(f"report {grid.path} --value share_1").stdout.split()
    assert figure == str(grid.path / "coordination-value-share_1.png")
    assert ["q, mean_degree=8, alpha=0.5", "gist", "2", "0.580"] in table_rows(grid.path / page)
    colours = imread(figure)[..., :3].reshape(-1, 3)
    for share in 0.12, 0.58:  # a tile is far larger than that colour's strip of the bar
        assert np.isclose(colours, colormaps["viridis"](share)[:3], atol=0.006).all(1).mean() > 0.05
    write_report(grid.path)
    assert not list(grid.path.glob("*value*"))


def test_a_users_name_stays_text_and_makes_a_plain_file(folder, run, drawn):
    for alpha in 0.1, 0.2:
        folder.add([run(10, learned={"../<b>": alpha})], alpha=alpha)
    page = write_report(folder.path, value="learned.../<b>").read_text("utf-8")
    assert "<b>" not in page
    assert len(list(folder.path.glob("coordination-value-learned*.png"))) == 1


def test_refusals(grid, folder_at, tmp_path, convzoo):
    for flags, words in [
        ("--value share1", "unknown value 'share1'. Did you mean 'share_1'? Allowed: adoption, "),
        ("--value alpha", "unknown value 'alpha'"),
        ("--value t_takeover", "no run here has a value for t_takeover. Those stored: adoption"),
        ("--value time --against degree", "Allowed: alpha, mean_degree"),
        ("--value time --against a --against b --against c", "one axis or two"),
        ("--against alpha", "--value"),
    ]:
        assert words in convzoo(f"report {grid.path} {flags}", status=2).stderr
    assert not (grid.path / "report.html").exists()
    with refused("no axis to draw time against"):
        plot_value(folder_at(tmp_path / "one").add([10]).path, "time", "one.png")
    grid.add([10], alpha=0.1, threshold=0.7).add([10], alpha=0.2, threshold=0.7)
    with refused("can't share a figure", "threshold of 70%"):
        plot_value(grid.path, "time", "two.png")


def test_a_value_is_drawn_on_a_users_axes(grid):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert plot_value(grid.path, "share_1", ax=left, labels={"share_1": "Hare"}) is figure
    assert left.collections[0].get_array().max() == pytest.approx(0.58)
    assert figure.axes[2].get_ylabel() == "Hare"  # the colour bar
    plot_value(grid.path, "share_1", against="mean_degree", ax=right)
    assert right.get_legend_handles_labels()[1] == ["alpha: 0.1", "alpha: 0.5"]
