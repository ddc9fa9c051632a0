"""`convzoo fit`, and its report."""

import polars as pl
import pytest
from experiments.people.made_up import meetings, random_groups

ECHO = "--learner experiments.people.made_up:Echo --runs 2"


def test_the_report_has_the_simple_models_and_both_kinds_of_curve(convzoo, here, drawn, table_rows):
    texts = ["A x B y"] * 3 + ["A y B y", "A - B y"] + ["A y C* z"] * 5
    pl.concat([meetings(*texts, group=f"<b>{n}") for n in range(6)]).write_csv("plays.csv")
    printed = convzoo(f"fit plays.csv {ECHO} --param delay=2 --out out")
    assert "6 groups, 18 agents, 120 plays, 3 names; 6 plays without an answer" in printed.stderr
    rows = table_rows(here / "out/report.html")
    assert [row[0] for row in rows[2:4]] == ["repeat my last name", "uniform over the names known"]
    loss = pl.read_csv("out/scores.csv")["log_loss"].mean()
    assert rows[1][1].startswith(f"{loss:.3f} [") and rows[1][1] in printed.stdout
    assert ["delay", "2 (given)"] in rows
    assert "<b>" not in (here / "out/report.html").read_text("utf-8")
    recorded, plain, straying = drawn["matched"][0].lines
    assert (recorded.label, recorded.y.tolist()) == ("recorded", [2 / 13])
    assert straying.label == f"{plain.label}, with lapses and inventions"
    assert drawn["followed"][0].lines[0].y.tolist() == [0, 0]


@pytest.mark.parametrize("group", ["pilot", "worker1 and friends"])
def test_no_participant_or_answer_is_copied(convzoo, here, drawn, group):
    choices = random_groups(1).with_columns(
        "secret " + pl.col("choice"), group=pl.lit(group), email=pl.lit("jo@example.org")
    )
    choices.rename({"literal": "said"}).drop("choice").write_csv("plays.csv")
    convzoo(f"fit plays.csv {ECHO} --column choice=said --free none --out out")
    written = "".join(path.read_text("utf-8") for path in (here / "out").iterdir())
    assert not any(text in written for text in ("worker", "secret", "example.org"))
    assert drawn["matched"][0].title == ("pilot" if group == "pilot" else "group 1")
    assert "Log-loss, not held out" in written and "1 (default)" in written


def test_a_report_replaces_only_its_own_kind(convzoo, here, drawn):
    random_groups(1).write_csv("scores.csv")
    for _ in range(2):
        convzoo(f"fit scores.csv {ECHO} --free none --out out")
    assert "would replace scores.csv" in convzoo(f"fit scores.csv {ECHO} --out .", 2).stderr
    assert "NAME=VALUE" in convzoo(f"fit scores.csv {ECHO} --column said --out out", 2).stderr
