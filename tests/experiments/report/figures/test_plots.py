"""What the figures show."""

import itertools

import pytest

from conv_experiments.report import write_report
from conv_experiments.report.figures.drawing import MAX_LINES
from conv_experiments.report.figures.plots import chosen_by_ratio


def test_time_against_a_swept_setting(folder, drawn):
    for rewire, time in ((0.5, 10), (0.0, None), (0.1, 40)):
        network = {"network": "small-world", "rewire": rewire}
        folder.add([time] * 6, **network).add([5] * 6, learner="gist-q", **network)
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
        runs = [run(5, committed_at=10, convention_stood=True, t_takeover=time) for time in times]
        folder.add(runs, committed_share=share)
    write_report(folder.path)
    share, time = (p.lines[0].y for p in drawn["coordination-takeover-by-committed_share"])
    assert (share.tolist(), time.tolist()) == ([0, 0.5, 1], [100, 8, 3])
    assert drawn["coordination-takeover-by-committed_share"][0].x_label == "Committed share"


def test_cells_that_differ_in_two_settings_are_not_joined_along_one(folder, drawn):
    folder.add([5], "unanimity", mode="multilateral", quorum=1.0)
    folder.add([9], "four", mode="multilateral", n_actions=4)
    write_report(folder.path)
    assert not [name for name in drawn if "-by-" in name]
    (panel,) = drawn["coordination-adoption"]
    assert [line.label for line in panel.lines] == ["unanimity", "four"]


def test_settings_that_move_together_make_one_axis(folder, drawn):
    for size in (4, 8):
        folder.add([size], game="lexicon", n_concepts=size, n_words=size)
    write_report(folder.path)
    (panel,) = drawn["lexicon-time-by-n_concepts-n_words"]
    assert panel.x_label == "Number of concepts = number of words"


@pytest.mark.slow
def test_each_cell_of_a_large_grid_is_drawn_once_in_readable_panels(folder, drawn):
    for learner, actions, degree in itertools.product("ab", range(2, 9), range(2, 7)):
        folder.add([actions + degree], learner=learner, n_actions=actions, mean_degree=degree)
    write_report(folder.path)
    panels = drawn["coordination-adoption"]
    assert len({(panel.title, line.label) for panel in panels for line in panel.lines}) == 70
    assert len(panels) <= 12
    assert max(len(panel.lines) for panel in panels) <= MAX_LINES


@pytest.mark.slow
def test_a_figure_without_room_for_every_cell_says_so(folder, drawn):
    for size in range(30, 30 + 2 * MAX_LINES):
        folder.add([5], n_agents=size)
    text = write_report(folder.path).read_text("utf-8")
    labels = [line.label for line in drawn["coordination-adoption"][0].lines]
    assert (len(labels), labels[0], labels[-1]) == (MAX_LINES, "30 agents", "69 agents")
    assert text.count("room for only some") == 2 * 3  # each curve's caption and its alt text
    assert len(drawn["coordination-time-by-n_agents"][0].lines[0].x) == 2 * MAX_LINES


@pytest.mark.parametrize("sizes", [[50], [50, 60, 70, 80]])
def test_learners_without_the_parameter_are_reference_lines(folder, drawn, sizes):
    for size in sizes:
        folder.add([size] * 6, learner="voter", n_agents=size)
        for memory in (5, 10, 15):
            folder.add([memory] * 6, learner="hcr", memory=memory, n_agents=size)
    write_report(folder.path)
    lines = [line for panel in drawn["coordination-time-by-memory"] for line in panel.lines]
    references = [(x.label[:5], x.x.tolist(), x.y.tolist()) for x in lines if x.reference]
    assert references == [("voter", [5, 15], [size, size]) for size in sizes]
    assert [x.y.tolist() for x in lines if not x.reference] == [[5, 10, 15]] * len(sizes)


def test_a_cell_is_on_the_line_of_each_value_of_a_setting_that_it_ignores(folder, drawn):
    folder.add([50], committed_share=0.0, committed_placement=None)
    for placement, share in itertools.product(("random", "degree"), (0.1, 0.2)):
        folder.add([5], committed_share=share, committed_placement=placement)
    write_report(folder.path)
    (panel,) = drawn["coordination-time-by-committed_share"]
    assert {line.label: line.y.tolist() for line in panel.lines} == {
        "committed placement: random": [50, 5, 5],
        "committed placement: degree": [50, 5, 5],
    }


def test_panel_titles_name_only_settings_that_apply(folder, drawn):
    for learner, network, rewire in itertools.product("abc", ("ring", "small-world"), (0.1, 0.5)):
        folder.add([5], learner=learner, network=network, rewire=rewire)
    write_report(folder.path)
    assert {panel.title: len(panel.lines) for panel in drawn["coordination-adoption"]} == {
        "network: ring": 3,
        "network: small-world, share of edges rewired: 0.1": 3,
        "network: small-world, share of edges rewired: 0.5": 3,
    }


@pytest.mark.parametrize(
    ("values", "logarithmic"),
    [
        ([100, 200, 400], True),
        ([1600, 100, 200, 400, 800], True),
        ([1, 2, 5, 10], True),
        ([0, 0.01, 0.1, 1], True),
        ([100, 200], False),
        ([100, 200, 300, 400], False),
        ([0.05, 0.1, 0.2, 0.3], False),
        ([0, 0.1, 0.2, 0.4], False),
        ([-1, -2, -4], False),
    ],
)
def test_values_chosen_by_ratio_get_a_logarithmic_axis(values, logarithmic):
    assert chosen_by_ratio(values) == logarithmic


def test_wins_are_drawn_beside_the_chance_level(folder, drawn, run):
    won = run(5, committed_at=0, convention_stood=False, committed_won=True)
    for actions in (2, 4):
        folder.add([won], committed_share=0.1, n_actions=actions)
    write_report(folder.path)
    assert not [name for name in drawn if "takeover" in name]
    ours, chance = drawn["coordination-won-by-n_actions"][0].lines
    assert (ours.y.tolist(), chance.y.tolist()) == ([1, 1], [0.5, 0.25])


def test_times_of_different_kinds_share_no_figure(folder, drawn):
    folder.add([5], "trained").add([5], "policies", measured_on="policy")
    write_report(folder.add([5], "frozen", identity={"evaluated": True}).path)
    converged = {name: panels[0].lines for name, panels in drawn.items() if "converged" in name}
    assert {name: [x.label.split(",")[0] for x in lines] for name, lines in converged.items()} == {
        "coordination-converged": ["trained"],
        "coordination-policy-converged": ["policies"],
        "coordination-evaluated-converged": ["frozen"],
    }


def test_figures_with_nothing_to_show_are_left_out(folder, drawn, run):
    stood = run(None, committed_at=10, convention_stood=True)
    for size, share in itertools.product((50, 100), (0.1, 0.2)):
        folder.add([stood], "task", n_agents=size, committed_share=share)
    write_report(folder.path)
    assert not [x for x in drawn if any(word in x for word in ("time-by", "converged", "scaling"))]
    panels = drawn["coordination-takeover-by-committed_share"]
    assert [panel.y_label for panel in panels] == ["Share of runs taken over"]


@pytest.mark.parametrize("updating", [["asynchronous"], ["asynchronous", "synchronous"]])
def test_time_of_revisions_is_not_in_steps(folder, drawn, updating):
    for each in updating:
        folder.add([5], updating=each)
    assert "game, in units" in write_report(folder.path).read_text("utf-8")
    assert drawn["coordination-adoption"][0].x_label == "Time (units)"
