"""The table of known answers: every verdict follows the runs."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

from conv_experiments import reproduce
from conv_experiments.cli.studies import reproduce as command
from conv_experiments.reproduce import studies, verdict_table, write_reproduction
from conv_experiments.reproduce.long_run import BINDER, SIDES
from conv_experiments.reproduce.verdicts import Verdict

HOLDS, FAILS, UNKNOWN = Verdict
ROWS = 51
MANY = {"stationary": 450, "ising": 450, "ellison": 100}  # for intervals that allow for extremes


@cache
def cells():
    return [(name, each.cell) for name, study in studies("classics") for each in study.plan()]


def outcome(part, cell, number, right):
    """What run `number` gives if the known answer is right, or else if it is far from that."""
    settings = cell.settings
    n, scale = settings["n_agents"], 1 if right else 0.5
    if part == "stationary":
        shares = {"ring": (0.9084, 0.6922), "star": (0.8895, 0.685)}[cell.label]
        share = shares[settings["temperature"] > 1] * scale
        return {"shares": np.array([1 - share, share])}
    if part == "ising":
        return {"recorded": {"m": 0.911 * scale}}
    if part == "majority-vote":
        cumulant = BINDER[settings["epsilon"]][SIDES.index(n**0.5)] * scale
        return {"recorded": {"m2": 0.5, "m4": 0.75 * (1 - cumulant) + number % 2 / 1000}}
    if part == "ellison":
        time = {50: 12, 200: 13, 1000: 13, 10: 340, 20: 2800}[n]
        return {"time": round(time * scale), "limit": 2 * time}
    if cell.label == "star":
        every = {"sequential": 2, "edge": 10}[settings["schedule"]] if right else 1
        return {"time": 5, "convention": (int(number % every > 0),)}
    if part == "voter":
        return {"time": round(136 * scale)}
    if part == "naming":
        peaks = {"peak_words": 0.34 * n**1.5 * scale, "peak_distinct_words": n / 2 * scale}
        return {"time": round(99 * scale), "learned": peaks}
    if part == "scaling":
        power = {"complete": 0.4, "scale-free": 0.31, "ring": 2.09}[settings["network"]]
        time = round((0.5 if power > 1 else 20) * n ** (power * scale))
        return {"time": time, "learned": {"peak_words": n ** (1.48 * scale)}}
    if part == "beta":
        return {"time": 50 if (settings["beta"] > 1 / 3) == right else None}
    if part == "q":
        times = {"matching": (20, 52), "sequential": (17, 50)}[settings["schedule"]]
        return {"time": round(times[settings["n_actions"] > 2] * scale)}
    if part == "road":
        first = number % 2 if right else 0
        return {"time": 50 if right or number % 2 else None, "convention": (first, 1 - first)}
    point = 0.0979 if part == "minority" else 0.208 if settings["payoffs"] else 0.242
    won = (settings["committed_share"] > point) == right
    return {
        "committed_at": 0,
        "convention_stood": True,
        "takeover_limit": settings["limit"],
        "t_takeover": 50 if won else None,
    }


@pytest.fixture
def verdicts(tmp_path, folder_at, run):
    def fill_and_judge(right, runs=None, only=None, spoil=list):
        folders, usual = {}, run(1, game="pairwise")
        for part, cell in cells():
            if only and part not in only:
                continue
            count = runs or {"voter": 1200, "naming": 200, "road": 120, **MANY}.get(part, 6)
            shared = {"threshold": cell.threshold, "limit": cell.settings["limit"]}
            made = [outcome(part, cell, number, right) for number in range(count)]
            results = [replace(usual, **shared | each, t90=each.get("time")) for each in made]
            folder = folders.setdefault(part, folder_at(tmp_path / part))
            folder.add_cell(replace(cell, planned=count), spoil(results))
        return {row["Question"]: row["Verdict"] for row in verdict_table("classics", tmp_path).rows}

    return fill_and_judge


def turning_points(questions):
    return [name for name in questions if "tipping point" in name or "least beta" in name]


@pytest.mark.slow
def test_every_answer_can_hold(verdicts):
    assert list(verdicts(right=True).values()) == [HOLDS] * ROWS


@pytest.mark.slow
def test_every_answer_can_fail(verdicts):
    """A curve that runs the wrong way has no turning point to be wrong about."""
    found = verdicts(right=False)
    assert [found.pop(name) for name in turning_points(found)] == [UNKNOWN] * 4
    assert list(found.values()) == [FAILS] * (ROWS - 4)


@pytest.mark.parametrize("time", [50, None])
def test_a_turning_point_beyond_all_that_was_tried_fails(verdicts, time):
    def alike(results):
        return [replace(each, time=time, t_takeover=time) for each in results]

    found = verdicts(right=True, only=["minority", "beta", "memory"], spoil=alike)
    assert [found[name] for name in turning_points(found)] == [FAILS] * 4


@pytest.mark.slow
def test_too_few_runs_decide_nothing(verdicts):
    assert list(verdicts(right=True, runs=3).values()) == [UNKNOWN] * ROWS


@pytest.mark.parametrize("last", ["failed", "censored"])
def test_a_mean_does_not_hold_if_one_run_has_no_time(verdicts, last):
    def spoil(results):
        return [*results[:-1], replace(results[-1], time=None) if last == "censored" else last]

    found = verdicts(right=True, only=["naming"], spoil=spoil)
    assert found["Naming game, N = 1,000: mean time to consensus"] == UNKNOWN


def tiny(study):
    """Few agents and units, and a vocabulary for which the rules are already compiled."""
    most = {"n_agents": 25, "limit": 20, "n_actions": 30, "burn_in": 1}
    if study.game == "coordination":  # its rows ask for certain sizes, and a unit has many rounds
        most |= {"limit": 2}

    def shrunk(values):
        values = {k: min(v, most[k]) if k in most else v for k, v in values.items()}
        sizes = {"grid": {"n_agents": [20, 40]}} if "n_agents" in values.get("grid", ()) else {}
        return values if study.game == "coordination" else values | sizes

    return replace(study, settings=shrunk(study.settings), variants=[*map(shrunk, study.variants)])


@pytest.mark.slow
def test_the_command_prints_the_table_and_resumes(tmp_path, monkeypatch, drawn):
    def tiny_studies(*given):
        return [(name, tiny(study)) for name, study in studies(*given)]

    def convzoo(*more):
        arguments = ["classics", "--out", str(tmp_path), "--runs", "1", "--jobs", "1", *more]
        ended = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert ended.exit_code == 0
        return ended

    monkeypatch.setattr(reproduce, "studies", tiny_studies)
    first = convzoo("--only", "voter")
    assert "136.3" in first.stdout and "Naming game" not in first.stdout
    assert "Parts not run" in write_reproduction("classics", tmp_path).read_text("utf-8")
    whole = convzoo()
    assert "3 stored, 0 to play" in whole.stderr and "not run" not in whole.stdout
    assert "applies to no cell" not in whole.stderr
    assert whole.stdout.count(UNKNOWN) == ROWS and len(drawn["classics"]) == 4
