"""Real signals, real processes and a real write error."""

import os
import signal
import sys

import psutil
import pytest
from experiments.support import LEARNERS, contents, stored, wait_for, write_study

from conv_experiments import RunsFailed, load, run_seed, sweep
from conv_experiments.execution import workers

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits"),
]
SWEEP = ["-m", "conv_experiments", "sweep", "study.toml", "--out", "out"]
TROUBLE = """
import ctypes

class Spinner(Copier):
    def reset(self, network):
        super().reset(network)
        if self.seed == {seed}:
            pathlib.Path("spinning").touch()
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock, as compiled loops do

class Bystander(Copier):
    '''Run 0 is in hand whenever run 1 kills its worker, if the two are played side by side.'''

    def reset(self, network):
        super().reset(network)
        with open(f"tries-{{self.seed}}", "a") as tries:
            tries.write("x")
        is_first = pathlib.Path(f"tries-{{self.seed}}").read_text() == "x"
        if self.seed == 0 and is_first:
            time.sleep(600)
        if self.seed == {seed}:
            while not pathlib.Path("tries-0").exists():
                time.sleep(0.02)
            os.kill(os.getpid(), 9)
"""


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


def test_a_run_that_always_crashes_fails_alone(here):
    (here / "mine.py").write_text(LEARNERS + TROUBLE.format(seed=run_seed(0, 1)))
    with pytest.raises(RunsFailed, match=r"1 run.* its worker crashed"):
        sweep(write_study(here, 6, learner="mine:Bystander"), "out", jobs=2)
    assert load("out").failures["run"].to_list() == [1]
    assert stored("out") == 5
    assert [len((here / f"tries-{run_seed(0, run)}").read_text()) for run in (0, 1)] == [2, 2]


@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_a_run_stuck_in_compiled_code_is_named_and_ends_with_its_parent(here, start, how):
    (here / "mine.py").write_text(LEARNERS + TROUBLE.format(seed=run_seed(0, 8)))
    write_study(here, 12, learner="mine:Spinner")
    script = (
        "from conv_experiments import sweep\nfrom conv_experiments.execution import progress\n"
        "from conv_experiments.execution import collecting\n"
        "progress.LOG_SECONDS = collecting.LONG_RUN_SECONDS = 0.1\n"
        "sweep('study.toml', 'out', jobs=2)"
    )
    process = start("-c", script)
    wait_for((here / "spinning").exists, process)
    name = f"so far in run 8 of learner=mine:Spinner (seed {run_seed(0, 8)})"
    wait_for(lambda: name in process.stderr.readline(), process)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(getattr(signal, how))
    try:
        wait_for(lambda: all(map(is_gone, children)))
    finally:
        for child in children:
            if not is_gone(child):
                child.kill()


def test_a_worker_costs_one_file_descriptor(here, monkeypatch):
    counts, submit = [], workers.Workers.submit

    def stop_once_started(pool, batch):
        submit(pool, batch)
        counts.append(psutil.Process().num_fds())
        raise KeyboardInterrupt

    monkeypatch.setattr(workers.Workers, "submit", stop_once_started)
    for jobs in (2, 6):
        with pytest.raises(KeyboardInterrupt):
            sweep(write_study(here, 6), "out", jobs=jobs)
    assert counts[1] - counts[0] <= 4
