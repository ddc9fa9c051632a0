"""Table files, as people save them and get them wrong."""

import numpy as np
import openpyxl
import pytest

from baselines.lookup_table import read_table
from conv_envs import InputError

TEXT = "said,heard,Q,M\n,,0.5,0.5\nQ,Q,1,0\nQ,M,0.25,0.75\nM,Q,0.625,0.375\nM,M,0,1\n"
HEADER, *ROWS = TEXT.splitlines()


def read(text, folder):
    (path := folder / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\n".join([HEADER, *ROWS[::-1]]),
        "\ufeff" + TEXT.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", " , ") + "\n,,,\n",
        "My table,,,\n\n" + TEXT.replace(HEADER, "Said,Heard,q,m"),
        TEXT.replace("\n,,", "\nNA,NA,"),
        "\n".join([f",{HEADER},note", *(f"{n},{row},fine" for n, row in enumerate(ROWS))]),
    ],
)
def test_the_same_table_however_it_was_saved(text, tmp_path):
    table = read(text, tmp_path)
    assert (table.names, table.memory) == (("Q", "M"), 1)
    assert table.chances[:, 0].tolist() == [0.5, 1, 0.25, 0.625, 0]
    assert table.checksum == read(TEXT, tmp_path).checksum


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in TEXT.splitlines():
        book.active.append([float(x) if x[:1].isdigit() else x or None for x in row.split(",")])
    book.create_sheet("notes").append(["made", "by hand"])
    book.save(tmp_path / "table.xlsx")
    assert read_table(tmp_path / "table.xlsx").checksum == read(TEXT, tmp_path).checksum


@pytest.mark.parametrize("names", [("1", "2"), ("na", "none"), ("a", "A")])
def test_names_that_look_like_something_else(names, tmp_path):
    table = read(TEXT.replace("Q", names[0]).replace("M", names[1]), tmp_path)
    assert table.names == names
    assert np.array_equal(table.chances, read(TEXT, tmp_path).chances)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("M,Q,0.625,0.375\n", ""), "no row for said='M', heard='Q'"),
        (TEXT.replace(",,0.5,0.5\n", ""), "no row for said='', heard=''"),
        (TEXT + f"{'Q ' * 999},{'M ' * 999},1,0\n", "no row for said='Q Q', heard='Q Q'"),
        (TEXT + "Q,M,1,0\n", "line 7 has the same history as line 4"),
        (TEXT + "Q Q,M,1,0\n", "line 7 should have as many names"),
        (TEXT + "Q,X,1,0\n", "line 7 has 'X' in its history"),
        (TEXT.replace("0.75", "0.7"), "line 4 sum to 0.95"),
        (TEXT.replace("0.25,0.75", "-0.25,1.25"), "line 4 should have a chance from 0 to 1 for Q"),
        (TEXT.replace("0.75", ""), "line 4 should have a chance from 0 to 1 for M"),
        (TEXT.replace("0.75", "0,75"), "line 4 has more cells"),
        (TEXT.replace(HEADER, "said,heard,Q,Q"), "several columns are named 'Q'"),
        (TEXT.replace("heard", "seen"), "header such as"),
        (HEADER, "rows below"),
        (f"{HEADER}\n{ROWS[0]}", "one play or more"),
        (TEXT.replace("Q", "é").encode("cp1252"), "saved as UTF-8"),
    ],
    ids=range(15),
)
def test_a_faulty_table_is_refused_with_its_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read(text, tmp_path)
