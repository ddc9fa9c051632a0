"""Each name's share of wins."""

import pytest

from conv_experiments.report import plot_value, summarise, write_report


@pytest.fixture
def study(folder, run):
    def runs(names, *winners):
        settings = run(5).settings | {"action_names": names}
        return [run(5, convention=(x,), settings=settings) for x in winners] + [None]

    for size, names, winners in (10, ("<b>", "M"), [0] * 8 + [1] * 2), (20, ("<b>", "x"), [0] * 3):
        folder.add(runs(names, *winners), action_names=[*names], n_agents=size)
    return folder.add([5], n_agents=30).path


def test_shares_of_converged_runs_with_exact_intervals(study):
    summary = summarise(study)
    assert summary["wins.<b>"].to_list() == [0.8, 1, None]
    assert summary["wins.x"].to_list() == [None, 0, None]
    interval = summary.select("wins.<b>_low", "wins.<b>_high").row(0)
    assert interval == pytest.approx((0.4439, 0.9748), abs=1e-4)


def test_the_page_has_them_and_names_stay_text(study, drawn, table_rows):
    page = write_report(study)
    rows = table_rows(page)
    top = next(n for n, row in enumerate(rows) if "Won by <b>" in row)
    assert [text[:4] for text in rows[top + 1][3:]] == ["0.80", "0.20", ""]
    assert "Won by <b>" not in page.read_text("utf-8")


def test_they_are_drawn_against_an_axis(study, drawn):
    plot_value(study, "wins.<b>", study / "wins.png", against="n_agents")
    (panel,) = drawn["wins"]
    assert panel.y_label == "Share of converged runs won by <b>"
    assert sorted(y for line in panel.lines for y in line.y) == [0.8, 1]
