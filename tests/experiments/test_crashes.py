"""Real signals, real processes and a real write error."""

import os
import signal
import sys

import psutil
import pytest
from experiments.support import contents, stored, wait_for, write_study

from conv_experiments import load, run_seed, sweep

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
SWEEP = ["-m", "conv_experiments", "sweep", "study.toml", "--out", "out"]


@pytest.fixture
def study(here):
    return write_study(here, 12, learner="mine:Moody", at_seed=run_seed(0, 8))


def assert_resumes(study):
    kept = load("out").runs
    sweep(study, "out", jobs=1)
    sweep(study, "unbroken", jobs=1)
    assert contents("out") == contents("unbroken")
    # A run that was played again would have other seconds.
    assert set(kept["seconds"]) < set(load("out").runs["seconds"])


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_a_stopped_sweep_leaves_no_worker_and_resumes(here, study, start, convzoo, how):
    (here / "wait").touch()
    process = start(*SWEEP, "--jobs", "2")
    wait_for(lambda: list(here.glob("waiting-*")) and stored("out"), process)
    refused = convzoo("sweep study.toml --out out", status=2)
    assert "another sweep is running" in refused.stderr

    children = psutil.Process(process.pid).children(recursive=True)
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    else:
        process.kill()
    wait_for(lambda: all(map(is_gone, children)))
    _, notes = process.communicate()
    if how == "ctrl-c":
        assert process.returncode == 130
        assert "The same command resumes" in notes
        assert "Traceback" not in notes
    (here / "wait").unlink()
    assert_resumes(study)


def test_a_full_disk_stops_the_sweep_and_loses_nothing(here, start):
    study = write_study(here, 2)
    sweep(study, "out", jobs=1)
    write_study(here, 150)
    limit = (here / "out/results.sqlite").stat().st_size + 8192
    script = (
        "import resource\nfrom conv_experiments.cli import main\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))\n"
        "main('sweep study.toml --out out --jobs 1'.split())"
    )
    process = start("-c", script)
    _, notes = process.communicate()
    assert process.returncode == 1
    assert notes.splitlines()[-1].startswith("Error: can't write out/results.sqlite")
    assert 2 <= stored("out") < 150
    assert_resumes(study)


def test_a_crashed_worker_is_replaced(here, study, convzoo):
    (here / "crash-once").touch()
    convzoo("sweep study.toml --out out --jobs 2")
    assert not (here / "crash-once").exists()
    sweep(study, "unbroken", jobs=1)
    assert contents("out") == contents("unbroken")


def test_a_run_that_always_crashes_fails_alone(here, study, convzoo):
    (here / "crash").touch()
    assert "1 run(s) failed" in convzoo("sweep study.toml --out out --jobs 2", status=1).stderr
    assert load("out").failures["run"].to_list() == [8]
    assert stored("out") == 11
