"""Means over time, targets and whole series, in a study and on the command line."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from experiments.support import SMALL, SMALL_FLAGS, small
from reference.support import refused

from conv_agents import GistQ, train
from conv_envs import GameEnv
from conv_experiments import Study, Trial, load, save_results, sweep
from conv_experiments.planning.cell import digest, key_settings, with_later_settings
from conv_experiments.store import Store, tables
from conv_experiments.store.histories import pack_history
from conv_experiments.store.records import Record

LONG = {"limit": 300, "play_on": True, "burn_in": 100, "learner": "majority", "epsilon": 0.4}
NEW = ("target", "burn_in", "record", "every", "events", "updating", "action_names")
STUDY = """
game = "coordination"
runs = 2
[settings]
n_agents = 20
mean_degree = 4
limit = 30
record = { m = "quantities:m" }
"""


def m(moment):
    return abs(moment.shares[0] - moment.shares[1])


@pytest.fixture
def quantities(here):
    def write(value):
        (here / "quantities.py").write_text(f"def m(moment):\n    return {value}\n")

    write("moment.shares[1]")
    (here / "study.toml").write_text(STUDY)
    return write


def test_means_come_from_the_whole_series_however_it_is_stored(here):
    study = small(runs=2, grid={"every": [None, 1, 70]}, record={"m": m}, **LONG)
    runs = sweep(study, "out", jobs=1)
    results = load("out")
    series = results.series()
    assert results.means == ["share_0", "share_1", "reward_per_play", "m"]
    for row in runs.iter_rows(named=True):
        whole = study.plan()[0].trial.run(row["seed"]).history
        assert row["share_1"] == pytest.approx(whole.shares[100:, 1].mean())
        assert row["m"] == pytest.approx(np.abs(2 * whole.shares[100:, 1] - 1).mean())
        own = series.filter(cell=row["cell"], run=row["run"], epsilon=0.4, burn_in=100)
        time, last = own["time"].to_list(), whole.time[-1]
        if row["every"]:
            assert time == [*range(0, last, row["every"]), last]
        else:
            assert 64 < len(time) < 120
        assert own["share_1"].to_list() == whole.shares[time, 1].tolist()
        assert own["m"].to_list() == whole.recorded["m"][time].tolist()
        assert own["efficacy"].to_list() == whole.efficacy[time].tolist()


def test_the_frame_of_cells_with_different_series(here):
    Store("out")
    assert load("out").series().is_empty()
    variants = [{"label": "two"}, {"label": "three", "n_actions": 3, "record": {"m": m}}]
    sweep(replace(small(runs=1), variants=variants), "out", jobs=1)
    series = load("out").series(["n_actions"])
    assert series.columns == [
        *("cell", "label", "run", "seed", "time", "adoption", "efficacy"),
        *("reward_per_play", "share_0", "share_1", "share_2", "m", "n_actions"),
    ]
    assert (series["share_2"].is_null() == (series["n_actions"] == 2)).all()
    with refused("unknown setting 'n_action'"):
        load("out").series(["n_action"])


def test_large_histories_are_read_a_few_at_a_time(here, monkeypatch):
    sweep(small(runs=7, every=1), "out", jobs=1)
    whole = load("out")
    monkeypatch.setattr(tables, "_BYTES_AT_ONCE", 500)
    assert load("out").runs.equals(whole.runs) and not load("out").damage


def test_a_changed_function_is_another_cell(quantities, capsys):
    first = sweep("study.toml", "out", jobs=1)
    assert first["m"].to_list() == pytest.approx(first["share_1"].to_list())
    assert first["record"][0] == "m=quantities:m"
    capsys.readouterr()
    sweep("study.toml", "out", jobs=1)
    assert "2 stored, 0 to play" in capsys.readouterr().err
    quantities("7")
    assert sweep("study.toml", "out", jobs=1)["m"].to_list() == [7, 7]
    assert len(load("out").earlier_runs) == 2


def test_a_change_that_only_a_replay_shows(quantities):
    quantities("float(__import__('pathlib').Path('level.txt').read_text())")
    for level in (1, 2):
        Path("level.txt").write_text(str(level))
        assert sweep("study.toml", "out", jobs=1)["m"].to_list() == [level] * 2


def test_the_command_line_and_a_study_play_the_same_cell(quantities, convzoo):
    asked = {"target": 1, "burn_in": 1, "every": 2, "record": {"m": "quantities:m"}}
    runs = sweep(small(runs=1, **asked), "out", jobs=1)
    flags = f"{SMALL_FLAGS} --target 1 --burn-in 1 --every 2 --record m=quantities:m"
    assert "already in" in convzoo(f"run coordination {flags} --out out").stderr
    (run,) = convzoo(f"run coordination {flags} --json")["runs"]
    assert run["means"] == runs.select("share_0", "share_1", "reward_per_play", "m").row(
        0, named=True
    )


def test_a_target_is_an_axis_with_censored_times(here):
    study = small(learner="majority", epsilon=0, start=[1.0], grid={"target": [0, 1]})
    runs = sweep(study, "out", jobs=1).select("target", "time", "limit", "agreed_at_start")
    assert runs.rows() == [(0, 0, 30, False)] * 3 + [(1, None, 30, False)] * 3


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"every": 1, "limit": 2_000_000}, "every=1 would store 14,000,000 numbers"),
        ({"every": 0}, "every should be"),
        ({"burn_in": 30}, "burn_in should be less than the limit"),
        ({"target": 2}, "target should be"),
        ({"record": "quantities:m"}, "a function for each name"),
        ({"record": {"m": "quantities"}}, "my_module:my_function"),
        ({"record": {"m": "quantities:n"}}, "unknown function in quantities: 'n'"),
        ({"record": {"m": "nowhere:m"}}, "can't find nowhere:m, for the recorded 'm'"),
        *(
            ({"record": {x: m}}, "needs another name")
            for x in ("time", "n_agents", "alpha", "game")
        ),
    ],
)
def test_what_is_refused_before_the_sweep(quantities, settings, words):
    with refused(words):
        sweep(small(**settings), "out", jobs=1)
    assert not Path("out").exists()


def test_a_barred_target_is_refused_before_the_sweep():
    with refused("can never arrive"):
        Study("pairwise", settings=SMALL | {"payoffs": [[3, 0], [5, 1]], "target": 0}).plan()


def test_series_that_the_disk_cannot_hold(convzoo, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=2**30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with refused("may take 5.2 GiB", "1.0 GiB free"):
        sweep(small(runs=100, limit=10**6, every=1), "out", jobs=1)
    line = "run coordination --runs 100 --limit 1000000 --every 1 --out out"
    assert "may take 5.2 GiB" in convzoo(line, status=2).stderr
    assert not Path("out").exists()


def test_runs_from_before_the_shares_are_reused(here, capsys):
    study = small(learner="mine:Copier")
    (planned,) = study.plan()
    settings = {name: x for name, x in planned.cell.settings.items() if name not in NEW}
    older, records = replace(planned.cell, settings=settings), []
    for run in sweep(study, "first", jobs=1).iter_rows(named=True):
        result = planned.trial.run(run["seed"])
        record = Record.of(result, run["run"], run["seed"])
        record.history = pack_history(replace(result, history=replace(result.history, shares=None)))
        del record.means, record.burn_in
        records.append(record)
    Store("out").add(older, records)
    capsys.readouterr()
    runs = sweep(study.with_runs(4), "out", jobs=1)
    assert "3 stored, 1 to play" in capsys.readouterr().err
    assert runs["share_0"].is_null().to_list() == [True, True, True, False]
    assert load("out").series().filter(pl.col("share_0").is_not_null())["run"].unique().item() == 3


def test_an_older_cell_whose_learner_had_a_parameter_of_such_a_name():
    cell = Trial.resolve("coordination", SMALL).cell(0, 1)
    settings = {name: x for name, x in cell.settings.items() if name not in NEW}
    stored_key = digest([cell.game, key_settings(settings) | {"burn_in": 0}, cell.identity])
    today = with_later_settings(replace(cell, settings=settings | {"burn_in": 0}))
    assert (today.key, today.settings["learner.burn_in"]) == (stored_key, 0)


def test_saved_results_are_pooled_only_with_their_like(here):
    env = GameEnv("coordination", n_agents=20, mean_degree=4)
    for options in {}, {"target": 1}, {"burn_in": 2}, {"record": {"m": m}}:
        save_results("out", "mine", train(env, GistQ(env), 0, limit=9, **options))
    runs = load("out").runs.select("target", "burn_in", "record", pl.col("m").is_null())
    assert runs.rows() == [
        (None, 0, None, True),
        (1, 0, None, True),
        (None, 2, None, True),
        (None, 0, "m", False),
    ]
    with refused("'plays' needs another name"):
        save_results("out", "mine", train(env, GistQ(env), 0, limit=9, record={"plays": m}))
