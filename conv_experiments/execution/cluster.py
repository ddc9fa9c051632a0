"""A Dask cluster as a pool. Workers may come and go, so no task is ever tied to one."""

import threading
import time
import uuid
import warnings
from concurrent.futures import Future
from functools import lru_cache
from typing import Any

from conv_envs.validation import InputError
from conv_experiments.execution.batches import (
    BATCH_SECONDS,
    Batch,
    Crash,
    Outcome,
    Playing,
    Task,
    on_compiling,
    play_task,
)
from conv_experiments.progress import Progress

TOPIC = "convzoo"
BATCHES_A_THREAD = 2  # one to play, and the next one on its way
LARGE_PARCEL = 100_000  # bytes


class Cluster:
    """A `Pool`. Dask moves a lost worker's batches, and gives up on one that has lost several."""

    def __init__(self, address: str, progress: Progress) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('a scheduler needs Dask: in a clone, pip install ".[dask]"') from None
        try:
            self._client: Any = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"can't reach a Dask scheduler at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self._progress = progress
        self._keys: dict[Future[Outcome], str] = {}  # by which workers' messages name a batch
        self._out: dict[str, Batch] = {}
        self._playing: dict[str, Playing] = {}
        self._uploaded = lru_cache(maxsize=2)(self._upload)
        self._client.subscribe_topic(TOPIC, self._hear)

    def close(self) -> None:
        self._client.close()

    def room(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("lost the Dask scheduler")
        if not (threads := sum(self._client.nthreads().values())):
            self._progress.note("Waiting for the cluster's workers.", once=True)
            self._playing.clear()
        return BATCHES_A_THREAD * threads

    def submit(self, batch: Batch) -> Future[Outcome]:
        parcel, *rest = Task.of(batch)
        key = uuid.uuid4().hex
        self._out[key] = batch
        inputs = [parcel] if len(parcel) < LARGE_PARCEL else self._shared(parcel)
        future = self._executor.submit(_play, key, rest, *inputs)
        self._keys[future] = key
        return future

    def _shared(self, parcel: bytes) -> list[Any]:
        # Dask runs a task where an input of it lies, and would heap a cell's batches on the worker
        # that has its parcel. An empty second input goes to the idlest worker, and offers that one.
        return [self._uploaded(parcel), self._client.submit(bytes, pure=False)]

    def _upload(self, parcel: bytes) -> Any:
        """A task, unlike scattered data, outlives the worker that holds it."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self._client.submit(bytes, parcel, pure=False)

    def ended(self, batch: Batch, future: Future[Outcome]) -> Outcome | Crash:
        from distributed import KilledWorker

        key = self._keys.pop(future)
        del self._out[key]
        self._playing.pop(key, None)
        if future.cancelled():
            raise ConnectionError("lost the Dask scheduler, or it cancelled our runs")
        if isinstance(error := future.exception(), KilledWorker):
            self._uploaded.cache_clear()  # Dask may have given up on a parcel too
            return Crash(batch.runs)
        if error is not None and not isinstance(error, InputError):
            raise InputError(
                f"the cluster can't run this study ({type(error).__name__}: {error}): its "
                "scheduler and workers need the same Python and convention-zoo as this machine"
            )
        return future.result()

    def playing(self) -> list[Playing]:
        return list(self._playing.values())

    def _hear(self, event: tuple[float, tuple[str, list[int] | None]]) -> None:
        _, (key, runs) = event
        if runs is None:
            self._progress.compiling()
        elif batch := self._out.get(key):
            self._playing[key] = Playing(batch.planned, list(runs), time.time())


def _play(key: str, rest: list[Any], parcel: bytes, *_: Any) -> Outcome:
    from distributed import get_worker

    from conv_envs.jit import set_threads

    task, worker, begun = Task(parcel, *rest), get_worker(), list[int]()
    set_threads(1)
    worker.log_event(TOPIC, (key, task.runs))
    # A batch whose time is up begins no more runs, so one message can say which is the long one.
    timer = threading.Timer(2 * BATCH_SECONDS, lambda: worker.log_event(TOPIC, (key, begun[-1:])))
    timer.start()
    try:
        with on_compiling(lambda: worker.log_event(TOPIC, (key, None))):
            return play_task(task, begun.append)
    finally:
        timer.cancel()
