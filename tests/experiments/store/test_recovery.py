"""Overwritten bytes, crashes in the middle of a write, and writers whose locks can't be seen."""

import random
import shutil
import sqlite3
import warnings
from contextlib import closing, contextmanager

import pytest
from experiments.support import SMALL, contents, execute, files, small

from conv_experiments import Trial, load, save_results, sweep
from conv_experiments.store import FILE_NAME, database

STUDY = small(8, grid={"learner": ["q", "gist-q"]})
PAGE = 8192


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    sweep(STUDY, folder, jobs=1)
    return folder


@pytest.fixture
def out(sound, here):
    return shutil.copytree(sound, here / "out")


def overwrite(folder, start, new):
    with (folder / FILE_NAME).open("r+b") as file:
        file.seek(start)
        file.write(new)


def runs_of(results):
    histories = [each for cell in results.cells for each in results.histories(cell.id)]
    return {
        (*row, history.adoption.tobytes(), history.efficacy.tobytes())
        for row, history in zip(results.runs.rows(), histories, strict=True)
    }


def root_page(folder, name):
    with closing(sqlite3.connect(folder / FILE_NAME)) as opened:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        return (opened.execute(query, [name]).fetchone()[0] - 1) * PAGE


@pytest.mark.filterwarnings("ignore:.*is damaged")
@pytest.mark.slow
def test_overwritten_bytes_never_change_or_hide_a_run_in_silence(sound, out):
    data, expected, hits = (sound / FILE_NAME).read_bytes(), runs_of(load(sound)), 0
    used = [place for place, byte in enumerate(data) if byte]
    for seed in range(40):
        chance = random.Random(seed)
        (out / FILE_NAME).write_bytes(data)
        overwrite(out, chance.choice(used), chance.randbytes(chance.choice([1, 8, 64])))
        loaded = load(out)
        found = runs_of(loaded)
        lost = len(expected - found)
        assert found <= expected
        assert lost <= 2  # the bytes may straddle two runs
        assert loaded.damage or not lost
        assert len(loaded.failures) == lost
        hits += bool(lost)
    assert hits > 10


def test_a_damaged_run_is_named_and_played_again(sound, out):
    overwrite(out, (out / FILE_NAME).read_bytes().index(b'{"run":3,') + 200, b"!")
    before = files(out)
    with pytest.warns(UserWarning, match=r"is damaged\. Run 3 of '(gist-)?q' \(cell \w+\) can't"):
        loaded = load(out)
    assert (len(loaded.runs), loaded.failures["run"].to_list()) == (15, [3])
    assert files(out) == before

    with pytest.warns(UserWarning, match="Run 3 .* kept as .*damaged-1.sqlite"):
        runs = sweep(STUDY, out, jobs=1)
    assert len(set(runs["seconds"]) - set(loaded.runs["seconds"])) == 1
    assert contents(out) == contents(sound)
    assert (load(out).damage, len(load(out).failures)) == ([], 0)
    assert (out / "damaged-1.sqlite").read_bytes() == before[FILE_NAME]


@pytest.mark.parametrize(
    "part", ["header", "cells", "spare_cells", "tallies", "runs", "sqlite_autoindex_runs_1"]
)
def test_a_lost_page_without_runs_on_it_costs_none(sound, out, part):
    overwrite(out, 0 if part == "header" else root_page(out, part), bytes(PAGE))
    with pytest.warns(UserWarning, match="is damaged"):
        assert runs_of(load(out)) == runs_of(load(sound))
    with pytest.warns(UserWarning, match="rebuilt"):
        assert sweep(STUDY, out, jobs=1).equals(load(sound).runs)


@pytest.mark.parametrize("table", ["cells", "tallies", "runs"])
def test_a_row_that_vanished_without_a_trace_is_missed(out, table):
    execute(out, f"DELETE FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table}); VACUUM")
    with pytest.warns(UserWarning, match="is damaged"):
        assert len(load(out).runs) == 16 - (table == "runs")


def test_repair_brings_back_no_earlier_study_and_keeps_long_entries(out):
    sweep(small(2, variants=[{"label": "x" * 3 * PAGE}]), out, jobs=1)
    before = load(out)
    overwrite(out, root_page(out, "sqlite_autoindex_runs_1"), bytes(PAGE))
    with pytest.warns(UserWarning, match="No run was lost"):
        assert load(out).cells == before.cells


def test_saved_runs_stay_missed_until_they_are_saved_again(here):
    results = [Trial.resolve("coordination", SMALL).run(seed) for seed in range(3)]
    out = here / "out"
    save_results(out, "mine", results)
    overwrite(out, (out / FILE_NAME).read_bytes().index(b'{"run":1,'), b"!")
    with pytest.warns(UserWarning, match="Run 1 of 'mine'"):
        save_results(out, "other", results[:1])
    assert load(out).failures.select("run", "error").rows() == [(1, "lost to damage in the store")]
    save_results(out, "mine", results)
    assert load(out).runs.filter(label="mine")["seed"].to_list() == [0, 1, 2]

    for table in ("cells", "spare_cells"):
        overwrite(out, root_page(out, table), bytes(PAGE))
    with pytest.warns(UserWarning, match="hides its 3 runs"):
        save_results(out, "mine", results[:1], seeds=[9])
    assert load(out).runs["seed"].to_list() == [0, 1, 2, 9]


@contextmanager
def half_written(folder):
    """A write that has reached the file, by a process that is dead or on another node."""
    uri = f"{(folder / FILE_NAME).as_uri()}?nolock=1"
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as writer:
        writer.executescript(
            "PRAGMA cache_size = 1; BEGIN; UPDATE runs SET entry = zeroblob(length(entry));"
            "CREATE TABLE more AS SELECT zeroblob(500000)"
        )
        yield


def test_a_reader_sees_the_last_commit_and_rolls_nothing_back(sound, out, monkeypatch):
    monkeypatch.setattr(database, "COMMIT_SECONDS", 0)
    expected, earlier = runs_of(load(sound)), load(out)
    with half_written(out), warnings.catch_warnings(action="error"):
        before = files(out)
        assert before[FILE_NAME] != files(sound)[FILE_NAME]
        assert runs_of(load(out)) == runs_of(earlier) == expected
        assert files(out) == before


def test_a_sweep_resumes_after_a_crash_in_the_middle_of_a_write(sound, out, here):
    with half_written(out):
        shutil.copytree(out, here / "crashed")
    with warnings.catch_warnings(action="error"):
        assert sweep(STUDY, "crashed", jobs=1).equals(load(sound).runs)
