"""Tables that pass for a plain edge list or matrix, but mean another graph."""

import random

import pytest

from conv_envs.network_files import edge_list, labels
from conv_envs.validation import InputError


def lines(text):
    return text.replace(" / ", "\n")


def test_a_row_number_is_not_an_id(read, ties):
    text = lines("0,2,4 / 1,30,34 / 2,1,11 / 3,4,8 / 4,1,32 / 5,25,28")
    with pytest.raises(InputError, match=r"column 1 counts up.*--columns 2,3"):
        read(text)
    assert ties(read(text, columns=(2, 3))) == "1-11 1-32 2-4 25-28 30-34 4-8"


@pytest.mark.parametrize("row", ["{i},{u},{v}", "{j} {u} {v} 0.5", "{step} {u} {v}"])
def test_short_numbered_lists_are_refused(read, row):
    for seed in range(30):
        rng = random.Random(seed)
        edges = [rng.sample(range(35), 2) for _ in range(5 + seed)]
        rows = [
            row.format(i=i, j=i + 1, step=3 * i + rng.randrange(3), u=u, v=v)
            for i, (u, v) in enumerate(edges)
        ]
        with pytest.raises(InputError, match="--columns"):
            read("\n".join(rows))


def test_repeated_steps_are_not_ids(read):
    with pytest.raises(InputError, match=r"counts up.*--columns 2,3"):
        read(lines("0 2 4 / 0 30 34 / 1 3 11 / 1 4 8 / 2 1 32 / 2 25 28"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2 0.5", "1-2"),
        ("1 2 1 / 2 3 1 / 3 4 1", "1-2 2-3 3-4"),
        ("0 1 5 / 0 2 3 / 1 2 7", "0-1 0-2 1-2"),
        ("0 1 3 / 1 2 5 / 2 3 4", "0-1 1-2 2-3"),
        ("0 1 3 / 1 2 5 / 2 3 4 / 3 4 1 / 4 5 2 / 5 0 9", "0-1 0-5 1-2 2-3 3-4 4-5"),
        ("1 3 1 / 2 3 1 / 3 4 1", "1-3 2-3 3-4"),
        ("1 3 0.5 / 2 3 2 / 3 4 1", "1-3 2-3 3-4"),
        ("id,node1,node2 / 1,2,3 / 2,3,1", "1-3 2-3"),
        ("step,agent1,agent2 / 1,2,3 / 2,3,1", "1-3 2-3"),
        ("id,gene1,gene2 / 1,a,b / 2,b,c", "a-b b-c"),
        ("book,character1,character2 / Emma,a,b / Emma,b,c", "a-b b-c"),
        ("player1,player2,winner / ann,bo,ann / bo,cy,cy", "ann-bo bo-cy"),
        ("friend1,friend2,place / ann,bo,Rome / bo,cy,Oslo", "ann-bo bo-cy"),
        ("from,to / 99999,1e+05 / 1e+05,5", "1e+05-5 1e+05-99999"),
        ("1.0e+00 2.0e+00 / 2.0e+00 1.2e+01", "1.0e+00-2.0e+00 1.2e+01-2.0e+00"),
        (",a,b,All / a,0,0,1 / b,0,0,1 / All,1,1,0", "All-a All-b"),
    ],
)
def test_ordinary_small_files_load(read, ties, text, expected):
    assert ties(read(lines(text))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "name,friend1,friend2 / ann,bo,cy",
        "name,friend1,friend2,friend3 / ann,bo,cy,di / bo,ann,di,",
        "id,friend_1,friend_2 / 1,2,3 / 2,3,1 / 3,1,4",
        "student,pick A,pick B / 11,12,13 / 12,13,11",
        "name,best friend,other friend / ann,bo,cy / bo,ann,di / cy,di,ann",
        "a,b,c / b,a,d / c,d,a / d,a,b",
    ],
)
def test_surveys_are_refused(read, text):
    with pytest.raises(InputError, match=r"more than two columns.*--columns"):
        read(lines(text))


@pytest.mark.parametrize("total", ["Grand Total", "All", "Sum", "Gesamtergebnis"])
@pytest.mark.parametrize("corner", ["Row Labels,", ",", ""])
def test_a_pivot_table_loses_its_totals(read, ties, corner, total):
    file = read(lines(f"{corner}a,b,c,{total} / a,,2,1,3 / b,1,,,1 / c,1,,,1 / {total},2,2,1,5"))
    assert (file.network.labels, ties(file)) == (["a", "b", "c"], "a-b a-c")
    assert f"the totals in row and column '{total}'" in file.ignored


@pytest.mark.parametrize(
    "text",
    [
        "who,a,b,c,All / a,,2,1,1.5 / b,1,,,1 / c,1,,,1 / All,1,2,1,1.25",  # means
        "Row Labels,1,2,3,Grand Total / 1,1,2,1,4 / 2,1,3,2,6 / 3,1,4,4,9",
        "Row Labels,a,b,c / a,,2,1 / b,1,, / c,1,, / Grand Total,2,2,1",
        "Sum of n,Column Labels,, / Rows,a,b,Grand Total / a,,2,2 / b,1,,1 / Grand Total,1,2,3",
    ],
)
def test_other_totals_are_refused(read, text):
    with pytest.raises(InputError, match="--columns"):
        read(lines(text))


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("99999,1e+05 / 100000,5 / 5,99999", "'1e+05' and '100000' are one number"),
        ("12000000,1 / 1,1.2e+07", "'1.2e+07' and '12000000' are one number"),
        ("1.23457E+17,5 / 5,1.23458E+17", "'1.23457E+17' seems rounded"),
        ('"1,23457E+11",5 / 5,6', "'1,23457E+11' seems rounded"),
        ("1.23457e+06,5 / 5,6", "'1.23457e+06' seems rounded"),
    ],
)
def test_ids_with_exponents(read, monkeypatch, rows, cause, is_long):
    if is_long:
        monkeypatch.setattr(edge_list, "MIN_SCANNED_BYTES", 0)
        monkeypatch.setattr(labels, "MAX_LISTED", 0)
    text = lines(f"from,to / {rows}")
    with pytest.raises(InputError, match="--columns") as refusal:
        read(text)
    assert cause in str(refusal.value)
    assert cause in read(text, columns=(1, 2)).describe()


@pytest.mark.parametrize(
    ("text", "is_noted"),
    [
        ("0,1 / 1,2 / 2,3 / 3,1", True),
        ("0,1,2 / 1,2,0.5 / 2,3,0.5 / 3,1,0.5", True),
        ("0,1 / 1,2 / 2,3 / 3,0", False),
        ("0 1 / 0 2 / 2 3 / 3 1", False),
        ("from,to / 0,1 / 1,2 / 2,3 / 3,1", False),
    ],
)
def test_a_first_edge_that_may_be_pandas_header_is_noted(read, text, is_noted):
    file = read(lines(text))
    assert (file.network.n_agents, file.network.n_edges) == (4, 4)
    assert ("pandas' default header" in file.describe()) == is_noted
