import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from experiments.support import SMALL, contents, small
from hypothesis import given, settings
from hypothesis import strategies as st

from conv_agents.result import History
from conv_envs import InputError
from conv_experiments import Trial, load, sweep
from conv_experiments.store import FILE_NAME
from conv_experiments.store.records import Record


@pytest.fixture(scope="module")
def results():
    trial = Trial.resolve("coordination", SMALL)
    return [trial.run(seed) for seed in range(3)]


def execute(folder, script):
    with closing(sqlite3.connect(Path(folder) / FILE_NAME)) as database:
        database.executescript(script)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(length=st.integers(1, 60_000), crossing=st.floats(0, 1))
def test_thinned_histories_share_their_times(results, length, crossing):
    def thinned(length, t90):
        time = np.arange(length)
        history = History(time, time / 7, time / 9, time / 11)
        result = replace(results[0], history=history, t80=None, t90=t90)
        return Record.of(result, 0, 0).result("lexicon", ()).history

    t90 = int(crossing * (length - 1))
    kept, longest = thinned(length, t90), thinned(60_001, None)
    assert set(kept.time) == {*longest.time[longest.time < length], t90, length - 1}
    assert len(kept.time) < 250
    assert kept.time[:64].tolist() == list(range(min(length, 64)))
    assert (kept.adoption == kept.time / 7).all()
    assert (kept.specificity == kept.time / 11).all()


def test_a_record_gives_its_result_back(results):
    again = Record.of(results[0], 0, 0).result("coordination", ("gist",))
    left_out = {"history": None, "settings": None}
    assert vars(again) | left_out == vars(results[0]) | left_out
    assert again.history.specificity is None


def test_settings_of_mixed_types_make_one_column(here):
    grid = {"committed_from": [3, "convention"]}
    runs = sweep(small(1, committed_share=0.1, grid=grid), "out", jobs=1)
    assert runs["committed_from"].to_list() == ["3", "convention"]


def test_format_1_still_opens(here):
    execute(here, (Path(__file__).parent / "format_1.sql").read_text())
    loaded = load(here)
    assert [(cell.label, cell.planned) for cell in loaded.cells] == [("first", 3)]
    assert loaded.runs.select("run", "t90", "learner").rows() == [
        (0, 2, "mine:Moody"),
        (1, None, "mine:Moody"),
    ]
    assert loaded.failures.select("run", "error").rows() == [(2, "ZeroDivisionError: out of luck")]
    ends = [history.adoption[-1] for history in loaded.histories(loaded.cells[0].id)]
    assert ends == loaded.runs["adoption"].to_list()


def test_reading_writes_nothing(here):
    sweep(small(), "out", jobs=1)
    paths = [here / "out" / FILE_NAME, here / "out"]
    before = contents("out"), [path.stat().st_mtime_ns for path in paths]
    for path in paths:
        path.chmod(0o555)
    try:
        assert (contents("out"), [path.stat().st_mtime_ns for path in paths]) == before
    finally:
        paths[1].chmod(0o755)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("PRAGMA user_version = 3", "format 3.*upgrade"),
        ("CREATE TABLE theirs (x)", "some other program"),
        (None, "not a result store"),
    ],
)
def test_another_file_is_refused_and_left_alone(here, script, message):
    if script:
        execute(here, script)
    else:
        (here / FILE_NAME).write_text("notes " * 100)
    before = (here / FILE_NAME).read_bytes()
    for action in (load, lambda folder: sweep(small(), folder, jobs=1)):
        with pytest.raises(InputError, match=message):
            action(here)
    assert (here / FILE_NAME).read_bytes() == before
