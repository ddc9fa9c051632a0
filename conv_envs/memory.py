"""How much memory this process may use: the machine's, or less if a limit is set."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


class Limit(NamedTuple):
    size: int  # in bytes
    source: str  # words that go before the size

    def __str__(self) -> str:
        return f"{self.source} {self.size / 2**30:,.1f} GiB"


@cache
def memory_limit() -> Limit:
    """The tightest limit, as it stood when the first game was built."""
    machine = Limit(psutil.virtual_memory().total, "this machine has")
    return min([machine, *_cgroup_limits(), *_slurm_limits(), *_ulimits()])


def out_of_memory(error: MemoryError) -> str:
    """One line for an allocation that failed, although the estimates had allowed it."""
    return f"out of memory, where {memory_limit()}. {error}".strip()


def _cgroup_limits() -> Iterator[Limit]:
    """Containers and batch systems may set one on our control group or on any above it."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            root, name = CGROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = CGROUPS / controllers, "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            # A container sees only the top folder, and "max" means no limit.
            with suppress(OSError, ValueError):
                yield Limit(int((root / folder / name).read_text()), "this container or job has")


def _slurm_limits() -> Iterator[Limit]:
    """Some clusters watch a job's use and end it, without any control group."""
    per_node, per_cpu, cpus = (
        int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if mebibytes := per_node or per_cpu * cpus:
        yield Limit(mebibytes * 2**20, "this SLURM job has")


def _ulimits() -> Iterator[Limit]:
    """These count address space, of which Python and its libraries have already taken much."""
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for flag, kind, taken in (
            ("-v", psutil.RLIMIT_AS, used.vms),
            ("-d", psutil.RLIMIT_DATA, used.data),
        ):
            allowed, _ = process.rlimit(kind)
            if allowed != psutil.RLIM_INFINITY:
                yield Limit(max(0, allowed - taken), f"ulimit {flag} leaves")
