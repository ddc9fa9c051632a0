"""A batch of runs, and what a worker does with one."""

import pickle
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, Self

import conv_envs
from conv_agents.training.result import Result
from conv_envs.memory import out_of_memory
from conv_envs.validation import InputError
from conv_experiments.planning.study import PlannedCell
from conv_experiments.planning.trial import Trial, run_seed
from conv_experiments.planning.user_classes import pickled_with_users_code
from conv_experiments.store.records import Failure, Record

# Short runs travel and are saved together. This bounds the finished work that a crash can cost.
BATCH_SECONDS = 0.25
RUNS_AHEAD = 32  # whose networks are drawn together


class RunBatch(NamedTuple):
    planned: PlannedCell
    runs: list[int]


class Outcome(NamedTuple):
    """What became of a batch. Runs that are in neither list were not begun."""

    records: list[Record]
    failures: list[Failure]
    seconds: float


class Crash(NamedTuple):
    """A batch was lost with a worker."""

    suspects: list[int]  # its runs that may have been the cause


class RunInProgress(NamedTuple):
    planned: PlannedCell
    runs: list[int]  # one of these is being played
    since: float  # by `time.time`


class Interrupted(BaseException):
    """A watcher raises this to leave the run in hand unplayed."""


def play(
    trial: Trial,
    seed: int,
    runs: list[int],
    begin: Callable[[int], None],
    watch: Callable[[Any], None] | None = None,
    keep: Callable[[Result], None] | None = None,
) -> Outcome:
    """Play these `runs` of a trial until they are done or the batch's time is up.

    Args:
        trial: what to play.
        seed: the study's, from which those of the runs follow.
        runs: their numbers.
        begin: is called with each run's number before it is played.
        watch: is called now and then with the latest `Moments` of a run.
        keep: gets each whole result. Without it, the agents' histories are not kept.

    Returns:
        The records and failures of the runs that ended.
    """
    from conv_experiments.execution.sampler import Sampler  # which loads Numba

    results, failures, env = {}, [], None
    trackers = [Sampler(watch)] if watch else []
    started, seeds = time.perf_counter(), [run_seed(seed, run) for run in runs]
    for place, run in enumerate(runs):
        begin(run)
        try:
            env = env or trial.environment()
            if place % RUNS_AHEAD == 0:
                env.core.source.draw_ahead(seeds[place : place + RUNS_AHEAD])
            results[run] = trial.run(seeds[place], None, env, keep is not None, trackers)
            if keep:
                keep(results[run])
        except Interrupted:
            break
        except (Exception, SystemExit) as error:
            failures.append(_failure(run, error))
        if time.perf_counter() - started > BATCH_SECONDS:
            break
    # All at once, while that code is in the processor's caches, this takes a third of the time.
    records = [Record.of(result, run, result.seed, trial.every) for run, result in results.items()]
    return Outcome(records, failures, time.perf_counter() - started)


def _failure(run: int, error: BaseException) -> Failure:
    if isinstance(error, MemoryError):  # where the last straw fell says nothing
        return Failure(run, f"MemoryError: {out_of_memory(error)}")
    if isinstance(error.__cause__, KeyboardInterrupt):  # as Numba passes it on
        raise error.__cause__ from None
    message = " ".join(f"{type(error).__name__}: {error}".split())
    return Failure(run, message[:1000], traceback.format_exc())


class PickledBatch(NamedTuple):
    """A batch as it travels to a worker, which needs none of our files."""

    pickled_trial: bytes  # the trial, with its network and its learners
    rules: int
    seed: int
    runs: list[int]

    @classmethod
    def of(cls, batch: RunBatch) -> Self:
        """Return a batch with its trial pickled."""
        planned = batch.planned
        return cls(_pickled(planned.trial), conv_envs.RULES_VERSION, planned.seed, batch.runs)


@lru_cache(maxsize=2)
def _pickled(trial: Trial) -> bytes:
    try:
        return pickled_with_users_code(trial)
    except (pickle.PicklingError, TypeError) as error:
        suspects = trial.settings["learner"]
        if not trial.found_game.is_installed:
            suspects += f" or the {trial.game} game"
        if callable(trial.keywords["network"]):
            suspects += f" or {trial.settings['network']}"
        suspects += " or a recorded function" * bool(trial.record)
        raise InputError(f"{suspects} can't be sent to workers ({error}): use jobs=1") from None


_unpickling = threading.Lock()  # a Dask worker may have several threads


@lru_cache(maxsize=2)
def _unpickled(pickled_trial: bytes) -> Trial:
    trial: Trial = pickle.loads(pickled_trial)
    # A worker that can't load these is at fault, not the runs.
    _ = trial.spec, [member.learner.cls for member in trial.members]
    return trial


def play_pickled(sent: PickledBatch, begin: Callable[[int], None]) -> Outcome:
    """Play a batch in a worker and return its outcome, calling `begin` before each run."""
    pickled_trial, rules, seed, runs = sent
    if rules != conv_envs.RULES_VERSION:
        raise InputError(
            f"a worker has version {conv_envs.RULES_VERSION} of the rules and this machine has "
            f"{rules}: install the same convention-zoo on both"
        )
    begin(runs[0])  # loading a learner can hang or crash too
    with _unpickling:
        trial = _unpickled(pickled_trial)
    return play(trial, seed, runs, begin)


@contextmanager
def on_compiling(call: Callable[[], None]) -> Iterator[None]:
    """Call back whenever Numba starts on a kernel that it will keep for later runs.

    It keeps neither a user's code, nor anything if no folder is writable.
    """
    from numba.core import event

    from conv_envs.jit.compiler import is_kept

    class Listener(event.Listener):
        depth = 0  # what a kernel calls is compiled within it

        def on_start(self, started: Any) -> None:
            if not self.depth and is_kept(started.data["dispatcher"]):
                call()
            self.depth += 1

        def on_end(self, _: Any) -> None:
            self.depth -= 1

    with event.install_listener("numba:compile", Listener()):
        yield
