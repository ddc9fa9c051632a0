"""Playing runs on this machine."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any

import psutil

import conv_envs
from conv_experiments.execution.backlog import Backlog
from conv_experiments.execution.batches import (
    Batch,
    Interrupted,
    Outcome,
    on_compiling,
    pack,
    play,
    play_packed,
)
from conv_experiments.progress import Progress

Outcomes = Generator[tuple[Batch, Outcome], None, None]

POOL_START_SECONDS = 1.5  # about what it takes a worker to import us and load the kernels
_compiling: Any = None  # in a worker: the event that tells the parent


def cores() -> int:
    """The cores that this process may use, within a container's or a batch job's share."""
    import loky

    return int(loky.cpu_count())


def with_jobs(backlog: Backlog, jobs: int | None, progress: Progress) -> Outcomes:
    """Use this many cores, or all. One job stays in this process, where a debugger can reach it."""
    if jobs == 1:
        return in_this_process(backlog, threads=1)
    return in_workers(backlog, jobs or cores(), progress)


def in_this_process(
    backlog: Backlog, watch: Callable[[Any], None] | None = None, threads: int | None = None
) -> Outcomes:
    from conv_envs import jit

    before = jit.threads()
    jit.set_threads(threads or before)
    try:
        while batch := backlog.take():
            planned = batch.planned
            yield backlog.settle(batch, play(planned.trial, planned.seed, batch.runs, watch))
    finally:
        jit.set_threads(before)


def wherever_is_quicker(backlog: Backlog, progress: Progress) -> Outcomes:
    """Begin here, and move to workers once the rest looks long enough to repay starting them."""
    spent, last = 0.0, None

    def watch(_: Any) -> None:
        # A long first run is given up and played again, so that the other cores don't wait for it.
        nonlocal spent, last
        now = time.perf_counter()
        spent, last = spent + min(now - (last or now), 0.05), now  # a longer gap is compiling
        if spent > POOL_START_SECONDS / 2 and backlog.left > 1 and not played and cores() > 1:
            raise Interrupted

    played = 0
    for batch, outcome in in_this_process(backlog, watch):
        yield batch, outcome
        ended = len(outcome.records) + len(outcome.failures)
        played += ended
        is_long = played > 1 and (backlog.seconds_left() or 0) > 2 * POOL_START_SECONDS
        if not ended or (is_long and backlog.left > 1 and cores() > 1):
            yield from in_workers(backlog, cores(), progress)


def in_workers(backlog: Backlog, jobs: int, progress: Progress) -> Outcomes:
    """Each worker is a pool of its own, so a crash costs one batch and says which it was."""
    import loky

    count = min(jobs, backlog.left)
    if not count:
        return
    threads = max(1, min(jobs, cores()) // count)
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    with _spawning():
        compiling = loky.backend.get_context("loky").Event()

    def new_worker() -> Any:
        arguments = (os.getpid(), threads, compiling)
        return loky.ProcessPoolExecutor(1, initializer=_set_up, initargs=arguments, env=limits)

    def submit(place: int, batch: Batch) -> Future[Outcome]:
        task = (pack(batch.planned.trial), conv_envs.RULES_VERSION, batch.planned.seed, batch.runs)
        with _spawning():
            try:
                return workers[place].submit(_play, *task)
            except loky.BrokenProcessPool:
                workers[place] = new_worker()
                return workers[place].submit(_play, *task)

    with _spawning():
        workers = [new_worker() for _ in range(count)]
    idle = list(range(count))
    busy: dict[Future[Outcome], tuple[int, Batch]] = {}
    try:
        while backlog.left:
            while idle and (batch := backlog.take()):
                place = idle.pop()
                busy[submit(place, batch)] = place, batch
            done, _ = wait(busy, timeout=0.5, return_when=FIRST_COMPLETED)
            if compiling.is_set():
                progress.compiling()
            for future in done:
                place, batch = busy.pop(future)
                idle.append(place)
                if isinstance(future.exception(), loky.BrokenProcessPool):
                    yield backlog.crashed(batch, "its worker crashed or was killed, twice")
                else:
                    yield backlog.settle(batch, future.result())
    finally:
        for worker in workers:
            worker.shutdown(kill_workers=True)


@contextmanager
def _spawning() -> Iterator[None]:
    """Processes started inside leave Ctrl-C to us, and import nothing from the working folder."""
    masked = hasattr(signal, "pthread_sigmask")
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT}) if masked else set()
    was_safe = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_safe:
            del os.environ["PYTHONSAFEPATH"]
        if masked:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _set_up(parent: int, threads: int, compiling: Any) -> None:
    global _compiling
    _compiling = compiling
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what a learner prints must not land in the parent's JSON
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    from conv_envs.jit import set_threads

    set_threads(threads)


def _exit_with(parent: int) -> None:
    """A parent that is killed outright has no chance to stop its workers."""
    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)


def _play(*task: Any) -> Outcome:
    with on_compiling(_compiling.set):
        return play_packed(*task)
