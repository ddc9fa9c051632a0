"""A real Dask scheduler and worker processes, all on 127.0.0.1."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from experiments.support import contents, small, wait_for

from conv_envs import InputError
from conv_experiments import Study, run_seed, sweep

distributed = pytest.importorskip("distributed")

# Dask can pick an interface by aiming a socket at a public address, so any such call is refused.
DASK = """
import sys

def loopback_only(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        if arguments[1][0] != "127.0.0.1":
            raise SystemExit(f"{event} {arguments[1]}")

sys.addaudithook(loopback_only)
from dask.__main__ import main
main()
"""
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def test_a_study_survives_a_killed_worker_and_refuses_other_rules(
    here, start, tmp_path_factory, monkeypatch, capsys
):
    elsewhere = tmp_path_factory.mktemp("cluster")
    options = {"cwd": elsewhere, "stderr": subprocess.DEVNULL, "env": {"TMPDIR": str(elsewhere)}}
    contact = elsewhere / "scheduler.json"
    shared = [*LOCAL, "--scheduler-file", str(contact)]
    scheduler = start("-c", DASK, "scheduler", "--port", "0", *shared, **options)
    workers = [
        start("-c", DASK, "worker", "--no-nanny", "--nthreads", "1", *shared, **options)
        for _ in range(2)
    ]
    (here / "net.txt").write_text("".join(f"{i} {(i * i + 1) % 23}\n" for i in range(40)))
    moody = {"learner": "mine:Moody", "at_seed": run_seed(0, 8), "orders": str(here)}
    study = small(12, network="net.txt", grid={"slip": [0.01, 0.03]}, **moody)
    sweep(study, "local", jobs=1)

    # The user's files vanish once they are read, as if the workers had another disk.
    plan, fresh = study.plan(), small(1, learner="mine:Fresh").plan()
    monkeypatch.setattr(Study, "plan", lambda *_: plan)
    (here / "net.txt").unlink()
    (here / "mine.py").unlink()
    wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"), scheduler)
    address = json.loads(contact.read_text())["address"]
    (here / "wait").touch()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(sweep, study, "out", scheduler=address)
        try:
            wait_for(lambda: running.done() or list(here.glob("waiting-*")))
            victim = next(w for w in workers if (here / f"waiting-{w.pid}").exists())
            victim.kill()
            victim.wait()
        finally:
            (here / "wait").unlink()
            assert len(running.result()) == 24
    assert contents("out") == contents("local")

    capsys.readouterr()
    plan[:] = fresh
    sweep(study, "fresh", scheduler=address)
    assert "Compiling" in capsys.readouterr().err

    monkeypatch.setattr("conv_envs.RULES_VERSION", 999)
    with pytest.raises(InputError, match="of the rules and this machine has 999"):
        sweep(study, "refused", scheduler=address)
    assert contents("refused") == ([], [])


def test_jobs_and_a_scheduler_exclude_each_other(here):
    with pytest.raises(InputError, match="not both"):
        sweep(small(), "out", jobs=2, scheduler="tcp://127.0.0.1:1")
