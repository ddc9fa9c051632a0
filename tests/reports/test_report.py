"""The files that `convzoo report` writes."""

import csv
import html
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conv_envs.validation import InputError
from conv_experiments.report import plot_runs, write_report
from conv_experiments.report.document import latex_cell, latex_text, markdown_text, write_csv
from conv_experiments.store import Store

HOSTILE = r'=1+1 <script>alert("x")</script> $\bad{$ 50% & _a_'


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def table_rows(page):
    rows = re.findall(r"<tr>(.*?)</tr>", page.read_text("utf-8"), re.DOTALL)
    texts = (re.findall(r"<t[dh][^>]*>(?:<div>)?([^<]*)", row) for row in rows)
    return [[html.unescape(text) for text in row] for row in texts]


def test_labels_stay_text_in_every_file(folder):
    folder.add([3, 5, "failed"], HOSTILE, learner="@a").add([None], "[b]", learner="+b")
    page = write_report(folder.path)
    text = page.read_text("utf-8")
    assert "<script" not in text and "<b>" not in text
    assert [HOSTILE, "gist", "ValueError: <b>broken</b>", "1", "2"] in table_rows(page)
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


def test_both_games_in_one_folder(folder, drawn, run):
    folder.add([run(4, convention=(1,))] * 4 + [run(4)] * 2).add([None] * 6, game="lexicon")
    rows = table_rows(write_report(folder.path))
    assert ["q", "gist", "6", "1.00 [0.54, 1.00]", "4 [4, 4]", "4 [2.16, 48.1]", "4", "100"] in rows
    assert ["0.00 [0.00, 0.46]", ">100", "100 [54.1, 100]", "n/a"] in [row[3:7] for row in rows]
    assert ["q", "gist", "action 1: 4 runs; action 0: 2 runs"] in rows
    assert drawn["lexicon-adoption"][0].x_label == "Time (episodes)"


def test_only_an_unfinished_study_says_that_it_is(folder, drawn):
    assert "is unfinished" not in write_report(folder.add([1, "failed"]).path).read_text("utf-8")
    folder.add([5, "unfinished", 1], learner="b").add(["unfinished"], learner="c")
    page = write_report(folder.path)
    assert "Not finished: 2 of 6 runs" in page.read_text("utf-8")
    assert "leaves out 1 finished run," in page.read_text("utf-8")
    assert ["b", "gist", "1 of 3"] in [row[:3] for row in table_rows(page)]
    assert len(read_csv(folder.path / "runs.csv")) == 3


def test_a_study_without_runs(folder):
    Store(folder.path)
    assert "0 runs in 0 cells" in write_report(folder.path).read_text("utf-8")
    folder.add(["unfinished"])
    assert "Not finished: 1 of 1 run" in write_report(folder.path).read_text("utf-8")


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        write_report(tmp_path)
    assert not list(tmp_path.iterdir())


def test_figures_of_an_earlier_study_go_and_the_users_own_stay(folder, folder_at, drawn):
    write_report(folder.add([1], rewire=0.1).add([2], rewire=0.2).path)
    (folder.path / "coordination-time-by-mine.png").touch()
    write_report(folder_at(folder.path).add([1]).path)
    assert [path.name for path in folder.path.glob("*-by-*")] == ["coordination-time-by-mine.png"]


def test_csv_quotes_formulas_but_not_numbers(tmp_path):
    texts = ["=A1", " +A1", "-A1", "-1+A1", "\tx", "-1.5", "a=b"]
    write_csv(pl.DataFrame({"text": texts, "number": -1.0}), tmp_path / "x.csv")
    rows = read_csv(tmp_path / "x.csv")
    assert [row["text"] for row in rows] == ["'" + text for text in texts[:5]] + texts[5:]
    assert rows[0]["number"] == "-1.0"


def test_markdown_text():
    assert markdown_text("4 [3, 5] a_b [x](y) <i> |") == r"4 [3, 5] a_b [x\](y) \<i> \|"


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text(alphabet="\\{}$&#^_%~[*-\n a"))
def test_latex_text_has_no_live_character(text):
    rest = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[-\[*]\}", ".", latex_text(text))
    assert not re.search(r"[\\{}$&#^_%~\n]|^\s*[\[*]|--", rest)


def test_long_names_take_several_lines_in_latex():
    expected = r"\begin{tabular}[t]{@{}l@{}}" + "a" * 32 + r" \\ aaa\end{tabular}"
    assert latex_cell("a" * 35) == expected


@pytest.mark.filterwarnings("error")
def test_missing_glyphs_get_one_note(folder, run, capsys):
    write_report(folder.add([3], "日本語").path)
    assert capsys.readouterr().err.count("font lacks") == 1
    plot_runs([run(3)], folder.path / "plot.png", "日本語")
    assert capsys.readouterr().err.count("font lacks") == 1
