"""The files that `convzoo report` writes."""

import csv
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from conv_envs.validation import InputError
from conv_experiments.report import write_report
from conv_experiments.report.pages import writing
from conv_experiments.store import Store, load

HOSTILE = r'=1+1 <script>alert("x")</script> $\bad{$ 50% & _a_'


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_labels_stay_text_in_every_file(folder, table_rows):
    folder.add([3, 5, "failed"], HOSTILE, learner="@a").add([None], "[b]", learner="+b")
    page = write_report(folder.path)
    text = page.read_text("utf-8")
    assert "<script" not in text and "<b>" not in text
    assert [HOSTILE, "gist", "ValueError: <b>broken</b>", "1 of 3", "2"] in table_rows(page)
    for name in ("runs.csv", "summary.csv"):
        first = read_csv(folder.path / name)[0]
        assert (first["label"], first["learner"]) == ("'" + HOSTILE, "'@a")
    latex = (folder.path / "summary.tex").read_text("utf-8")
    assert r"} \\ \$\textbackslash{}bad\{\$ 50\% \& \_a\_\end{tabular} & gist" in latex
    assert "\n{[}b] & gist" in latex

    links = re.findall(r'(?:src|href)="([^"]{0,22})', text)
    assert all(link.startswith(("#", "data:image/png;base64,")) for link in links)
    for name in ("time-by-learner", "adoption", "efficacy", "converged"):
        assert (folder.path / f"coordination-{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder.path / f"coordination-{name}.pdf").read_bytes().startswith(b"%PDF")


def test_both_games_in_one_folder(folder, drawn, run, table_rows):
    folder.add([run(4, convention=(1,))] * 4 + [run(4)] * 2).add([None] * 6, game="lexicon")
    rows = table_rows(write_report(folder.path))
    times = [row[2:7] for row in rows]
    assert ["6 of 6", "1.00 [0.54, 1.00]", "4 [4, 4]", "4 [2.16, 48.1]", "4"] in times
    assert ["0 of 6", "0.00 [0.00, 0.46]", ">100", "100 [54.1, 100]", "n/a"] in times
    assert ["q", "gist", "6 of 6", "action 1: 4 runs; action 0: 2 runs"] in rows
    assert drawn["lexicon-adoption"][0].x_label == "Time (episodes)"


def test_only_an_unfinished_study_says_that_it_is(folder, drawn, table_rows):
    assert "is unfinished" not in write_report(folder.add([1, "failed"]).path).read_text("utf-8")
    folder.add([5, "unfinished", 1], learner="b").add(["unfinished"], learner="c")
    page = write_report(folder.path)
    assert "Not finished: 2 of 6 runs" in page.read_text("utf-8")
    assert "leaves out 1 finished run," in page.read_text("utf-8")
    assert ["b", "gist", "1 (2 more to come)"] in [row[:3] for row in table_rows(page)]
    assert len(read_csv(folder.path / "runs.csv")) == 3


def test_every_table_counts_a_failed_run(folder, drawn, run):
    runs = [
        run(5, committed_at=9, convention_stood=stood, committed_won=True, t_takeover=time)
        for stood, time in [(True, 3)] * 3 + [(False, None)] * 2
    ]
    folder.add([*runs, "failed"], committed_share=0.1).add(runs, "b", committed_share=0.1)
    text = write_report(folder.path).read_text("utf-8")
    tables = dict(re.findall(r"<summary>(.*?)</summary>(.*?)</details>", text, re.DOTALL))
    del tables["Settings"]
    expected = ["1 of 6", "5 of 6 (1 failed)", "3 of 4 (1 failed)", "2 of 3 (1 failed)"]
    expected += ["5 of 5 / 5 of 6 (1 failed)", ">6 (1 failed)", "5 of 6 (1 failed)"]
    for table, count in zip(tables.values(), expected, strict=True):
        assert count in table
    assert "5 of 6 (1 failed)" in (folder.path / "summary.tex").read_text("utf-8")


def test_the_page_says_what_did_not_emerge(folder, drawn, run, table_rows):
    text = write_report(folder.add([5, None]).path).read_text("utf-8")
    assert "agreed at the start" not in text and "xploration" not in text
    folder.add([run(None, agreed_at_start=True)] * 2, learner="shared")
    folder.add([run(None, hidden_by_exploration=True), run(90, switches=7)], learner="noisy")
    page = write_report(folder.path)
    rows = table_rows(page)
    assert ["shared", "gist", "0 of 2 (2 agreed at the start)", *["n/a"] * 5, "100"] in rows
    assert ["noisy", "gist", "1 of 2"] in rows and ["7", "100"] in [row[-2:] for row in rows]
    assert "adoption=&#34;policy&#34;" in page.read_text("utf-8")
    for name in ("converged", "time-by-learner"):
        panel = drawn[f"coordination-{name}"][0]
        assert "shared" not in [*panel.categories, *(line.label for line in panel.lines)]


def test_the_page_warns_of_contradicted_policies_and_low_wins(folder, drawn, run, table_rows):
    titles = "follow the policies", "Wins below the threshold"
    text = write_report(folder.add([5, None]).path).read_text("utf-8")
    assert not any(title in text for title in titles)
    folder.add([run(None, contradicted_by_play=True), run(5)], learner="pretender")
    folder.add([run(5, won_below_threshold=True)] * 3, learner="noisy")
    page = write_report(folder.path)
    assert all(title in page.read_text("utf-8") for title in titles)
    assert ["pretender", "gist", "1 of 2"] in table_rows(page)
    assert ["noisy", "gist", "3 of 3"] in table_rows(page)


def test_a_start_is_no_warning_beside_committed_agents_and_leaves_no_chance(folder, drawn, run):
    won = {"committed_at": 0, "convention_stood": False, "committed_won": True}
    runs, game = [run(None, agreed_at_start=True, **won)], {"committed_share": 0.1, "n_actions": 4}
    page = write_report(folder.add(runs, **game, start="1,0").path).read_text("utf-8")
    assert "agreed before any play, as when" not in page and ">0.250<" not in page
    page = write_report(folder.add(runs, **game).path).read_text("utf-8")
    assert "agreed before any play, as when" in page and ">0.250<" in page


def test_where_no_convention_stood_only_wins_are_claimed(folder, drawn, run, table_rows):
    runs = [run(5, committed_at=0, convention_stood=False, committed_won=x) for x in (True, False)]
    page = write_report(folder.add(runs, committed_share=0.002).path)
    assert ["q", "gist", "1 of 2", "0.50 [0.01, 0.99]", "0.500"] in table_rows(page)
    for file in (page, folder.path / "summary.tex"):
        assert not re.search("taken? ?over", file.read_text("utf-8"), re.IGNORECASE)


def test_figures_come_before_the_tables(folder, drawn):
    text = write_report(folder.add([1]).add([2], learner="b").path).read_text("utf-8")
    assert text.rindex("<figure") < text.index("<table")


def test_damage_is_named(folder, drawn, monkeypatch):
    damaged = replace(load(folder.add([1]).path), damage=["Run 3 of <q> can't be read."])
    monkeypatch.setattr(writing, "load", lambda _: damaged)
    text = write_report(folder.path).read_text("utf-8")
    assert text.index("Run 3 of &lt;q&gt; can&#39;t be read.") < text.index("<figure")


def test_a_study_without_runs(folder):
    Store(folder.path)
    assert "0 runs in 0 cells" in write_report(folder.path).read_text("utf-8")
    folder.add(["unfinished"])
    assert "Not finished: 1 of 1 run" in write_report(folder.path).read_text("utf-8")


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        write_report(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("hold", [20, 50])
def test_learners_that_are_not_compared_are_told_why(folder, drawn, hold):
    folder.add([5] * 6).add([9] * 6, learner="gist-q", hold=hold)
    text = write_report(folder.path).read_text("utf-8")
    assert ("Learners compared" in text) == (hold == 50)
    assert ("these cells differ in hold" in text) == (hold == 20)


@pytest.mark.parametrize("runs", [5, 6])
def test_the_converged_share_has_a_band_from_six_runs(folder, drawn, runs):
    write_report(folder.add([5] * runs).path)
    (line,) = drawn["coordination-converged"][0].lines
    assert np.isnan(line.low).all() == (runs == 5)


def test_the_measured_share_stands_beside_every_result(folder, run, drawn, table_rows):
    def runs(share):
        return [run(time, measured_share=share) for time in range(10, 20)]

    for size in 50, 100:
        folder.add(runs(1.0), "task", n_agents=size)
        folder.add(runs(0.25), "task", learner="partly", n_agents=size)
    page = write_report(folder.path)
    rows = [" ".join(row) for row in table_rows(page) if row[0] != "learner"]
    results = [row for row in rows if "10 of 10" in row or "0.900" in row or "from 50" in row]
    assert len(results) > 20
    for row in results:
        assert ("25% of agents measured" in row) == ("partly" in row.replace("from partly", "")), (
            row
        )
    text = page.read_text("utf-8")
    assert len(re.findall("<figcaption>.*as few as 25%", text)) == text.count("<figure") > 0
    for name in "runs", "summary", "ranks", "scaling_exponents":
        assert set(pl.read_csv(folder.path / f"{name}.csv")["measured_share"]) == {0.25, 1}
    for name in "comparisons", "setting_comparisons":
        assert 0.25 in pl.read_csv(folder.path / f"{name}.csv")["other_measured_share"]


def test_no_empty_table_is_written_or_left_over(folder, drawn, run, table_rows):
    agreed = [run(None, agreed_at_start=True, switches=3)]
    (folder.path / "ranks.csv").write_text("of an earlier report")
    rows = table_rows(write_report(folder.add(agreed).path))
    assert {file.name for file in folder.path.glob("*.csv")} == {"runs.csv", "summary.csv"}
    assert ["q", "gist", "1", "3"] in rows
    assert not any("n/a" in row for row in rows)
