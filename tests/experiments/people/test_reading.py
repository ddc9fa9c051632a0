"""Choice files in each layout, as people save them."""

import pandas as pd
import polars as pl
import pytest

from conv_envs.validation import InputError
from conv_experiments.people import read_choices

PLAYS = """group,round,agent,partner,choice,committed
g,1,1,2,Ann,false
g,1,2,1,Bo,false
g,1,3,,Cy,true
g,2,1,3,,false
g,2,3,1,Cy,true
"""
ROWS = [
    ("g", 1, "1", "2", "Ann", False),
    ("g", 1, "2", "1", "Bo", False),
    ("g", 1, "3", None, "Cy", True),
    ("g", 2, "1", "3", None, False),
    ("g", 2, "3", "1", "Cy", True),
]
OTREE = (
    "participant.id_in_session,participant.code,participant.label,player.id_in_group,player.role,"
    "player.payoff,player.name,group.id_in_subsession,subsession.round_number,session.code\n"
    "1,k1,Jo Smith,1,,0,Ann,1,1,s\n2,k2,,1,,0,team # 2,2,1,s\n"
    "3,k3,,2,,0,,2,1,s\n4,k4,,2,,0,Bo,1,1,s\n"
    + "".join(f"{n},k{n},,{n},,0,,1,2,s\n" for n in range(1, 5))  # a round never played
)


@pytest.fixture
def read(tmp_path):
    def from_text(text, *columns, **options):
        (tmp_path / "choices.csv").write_bytes(text.encode(options.get("encoding", "utf-8")))
        return read_choices(tmp_path / "choices.csv", *columns, **options)

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        PLAYS,
        "\ufeff" + PLAYS.replace(",", ";").replace("\n", "\r\n"),
        "Pilot study\n\n" + PLAYS.replace(",", "\t").replace("choice", " Choice") + "\t\t\t\t\t\n",
        PLAYS.replace(",,", ",NA,").replace("false", "0").replace("true", "TRUE"),
        PLAYS.replace("g,1,", "g,0,").replace("g,2,", "g,1,"),
    ],
)
def test_a_row_for_each_play(read, text):
    assert read(text).rows() == ROWS


def test_frames_and_workbooks_are_read_like_files(read, tmp_path):
    expected = read(PLAYS)
    frame = pd.read_csv(tmp_path / "choices.csv")  # whose partners are 2.0, 1.0, NaN...
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["a pilot"]}).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="plays")
    for source in expected, frame, tmp_path / "book.xlsx":
        assert read_choices(source).equals(expected)
    assert expected.dtypes == [pl.String, pl.Int64, *[pl.String] * 3, pl.Boolean]


def test_a_row_for_each_meeting_where_each_side_counts_its_own_rounds(read):
    sides = [f"Agent_{x}_{y}" for x in "AB" for y in ("id", "roundnum", "output", "isconfed")]
    rows = ["e 1 1 jo FALSE 2 1 na FALSE", "e 1 2 jo FALSE 3 1 al TRUE"]
    rows += ["e 2 2 response_not_given FALSE  1 na FALSE"]
    assert read("\n".join([" ".join(["ExpID", *sides]), *rows]).replace(" ", "\t")).rows() == [
        ("e", 1, "1", "2", "jo", False),
        ("e", 1, "2", "1", None, False),
        ("e", 1, "3", "1", "al", True),
        ("e", 2, "1", "3", "jo", False),
        ("e", 2, "2", None, None, False),
    ]


def test_named_columns_without_groups_or_rounds(read):
    columns = {"agent": ("a", "b"), "choice": ("x", "y")}
    assert read("a,b,x,y,email\nU,V,p,q,u@v\nW,U,r,s,w@v\n", columns).rows() == [
        ("1", 1, "U", "V", "p", False),
        ("1", 1, "V", "U", "q", False),
        ("1", 1, "W", "U", "r", False),
        ("1", 2, "U", "W", "s", False),
    ]


def test_otree_pairs_players_by_their_group_and_keeps_no_code_or_label(read):
    assert read(OTREE).rows() == [
        ("s", 1, "1", "4", "Ann", False),
        ("s", 1, "2", "3", "team # 2", False),
        ("s", 1, "3", "2", None, False),
        ("s", 1, "4", "1", "Bo", False),
    ]
    two_fields = OTREE.replace("player.role", "player.age")
    with pytest.raises(InputError, match=r"'player\.age', 'player\.name'.*--column choice="):
        read(two_fields)
    assert read(two_fields, {"choice": "player.name"}).equals(read(OTREE))


def test_free_text(read):
    def answers(*typed, **options):
        rows = "".join(f"{n},,{text}\n" for n, text in enumerate(typed))
        return read(f"agent,partner,choice\n{rows}", **options)["choice"].to_list()

    assert answers("mary  ann ", "Mary Ann", " Mary Ann") == ["Mary Ann"] * 3
    assert answers("O'Neil", "o\u2019neil") == ["O'Neil"] * 2
    assert answers("a", "A", match_case=True) == ["a", "A"]
    assert answers("Zoe\u0308", "ZO\u00cb", '"a, b"', "007") == ["Zoë", "Zoë", "a, b", "007"]
    assert answers("Zoë", encoding="cp1252") == ["Zoë"]
    assert answers("Nan", "timeout", "") == [None, "timeout", None]
    assert answers("Nan", "timeout", "", no_answer="TIMEOUT") == ["Nan", None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there are no rows"),
        (PLAYS.splitlines()[0], "a header but no answers"),
        (PLAYS.replace("agent", "who"), "hold the agent.*--column agent=NAME"),
        (PLAYS.replace("partner", "with"), "hold the partner"),
        (PLAYS.replace("committed", "choice"), "several columns are named 'choice'"),
        (PLAYS.replace("Bo,", "Bo,Jr,"), "line 3: it has more cells than the header"),
        (PLAYS.replace("g,2,3", "g,two,3"), "line 6: a round should be a whole number.*'two'"),
        (PLAYS.replace("Ann,false", "Ann,maybe"), "line 2: committed should be true or false"),
        (PLAYS.replace("g,2,1", "g,1,1"), "line 5: '1' already has a play in round 1"),
        (PLAYS.replace("g,1,3,,", "g,1,3,3,"), "line 4: '3' is their own partner"),
        (PLAYS.replace("g,1,3,,", "g,1,,,"), "line 4: the agent is missing"),
        (PLAYS.replace("g,2,1,3,,false\n", ""), "line 5: '3' has more meetings with '1'"),
        (OTREE.replace(",2,1,s", ",1,1,s"), "line 2: a meeting should have two players"),
        (OTREE.replace("Ann,1,1,s", "Ann,1,1,S"), "line 2: nobody in the group 'S' shares"),
        ("participant.id_in_session,app.1.subsession.round_number\n1,1\n", "Export the one app"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=f"choices.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"choice": "choise"}, "unknown column 'choise'. Did you mean 'choice'"),
        ({"answer": "choice"}, "unknown role of a column 'answer'"),
        ({"agent": ("agent", "partner")}, "both need two columns"),
        (["agent"], "columns should be as in"),
    ],
)
def test_bad_columns(read, columns, message):
    with pytest.raises(InputError, match=message):
        read(PLAYS, columns)
