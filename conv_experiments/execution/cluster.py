"""Playing runs on a Dask cluster, whose workers need none of our files."""

import queue
import warnings
from collections import Counter
from typing import Any

import conv_envs
from conv_envs.validation import InputError
from conv_experiments.execution.backlog import Backlog
from conv_experiments.execution.batches import Batch, Outcome, on_compiling, pack, play_packed
from conv_experiments.execution.local import Outcomes
from conv_experiments.progress import Progress

TOPIC = "convzoo-compiling"
BATCHES_A_THREAD = 2  # one to play, and the next one on its way


def connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError('a scheduler needs Dask: in a clone, pip install ".[dask]"') from None
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"can't reach a Dask scheduler at {address}: {error}") from None


def on_cluster(backlog: Backlog, client: Any, progress: Progress) -> Outcomes:
    """Workers may come and go. Dask moves the batches of a lost worker to the others."""
    from distributed import KilledWorker

    client.subscribe_topic(TOPIC, lambda _: progress.compiling())
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    busy: dict[Any, tuple[str, Batch]] = {}
    parcels: dict[str, Any] = {}

    def submit(worker: str, batch: Batch) -> None:
        # Left to itself, Dask would heap a cell's batches on the worker that has its parcel.
        place = {"workers": [worker], "allow_other_workers": True, "pure": False}
        planned = batch.planned
        if planned.cell.key not in parcels:
            parcels.clear()  # batches on their way keep their own parcel alive
            # A task, unlike scattered data, outlives the worker that holds it.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                parcels[planned.cell.key] = client.submit(bytes, pack(planned.trial), **place)
        task = (parcels[planned.cell.key], conv_envs.RULES_VERSION, planned.seed, tuple(batch.runs))
        future = client.submit(_play, *task, **place)
        busy[future] = worker, batch
        future.add_done_callback(finished.put)

    while backlog.left:
        if client.status != "running":
            raise ConnectionError("lost the Dask scheduler")
        threads = client.nthreads()
        if not threads:
            progress.note("Waiting for the cluster's workers.", once=True)
        load = Counter(worker for worker, _ in busy.values())
        for depth in range(1, BATCHES_A_THREAD + 1):
            for worker, count in threads.items():
                while load[worker] < depth * count and (batch := backlog.take()):
                    submit(worker, batch)
                    load[worker] += 1
        for future in _arrived(finished):
            _, batch = busy.pop(future)
            if future.cancelled():
                raise ConnectionError("lost the Dask scheduler, or it cancelled our runs")
            if isinstance(error := future.exception(), KilledWorker):
                yield backlog.crashed(batch, "its workers crashed or were killed, repeatedly")
            elif isinstance(error, InputError):
                raise error
            elif error is not None:
                raise InputError(
                    f"the cluster can't run this study ({type(error).__name__}: {error}): its "
                    "scheduler and workers need the same Python and convention-zoo as this machine"
                )
            else:
                yield backlog.settle(batch, future.result())


def _arrived(finished: "queue.SimpleQueue[Any]") -> list[Any]:
    try:
        return [finished.get(timeout=0.5), *(finished.get() for _ in range(finished.qsize()))]
    except queue.Empty:
        return []


def _play(parcel: bytes, rules: int, seed: int, runs: tuple[int, ...]) -> Outcome:
    from distributed import get_worker

    from conv_envs.jit import set_threads

    worker = get_worker()
    set_threads(1)
    with on_compiling(lambda: worker.log_event(TOPIC, "compiling")):
        return play_packed(parcel, rules, seed, list(runs))
