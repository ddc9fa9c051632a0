"""The memory guard goes by the tightest limit that is set."""

import subprocess
import sys

import pytest

from conv_envs import InputError, memory
from conv_envs.validation import require_memory

GIB = 2**30


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Lays out the files and variables of a container or a job."""

    def lay_out(own_groups, files, variables):
        for name, content in {"own": own_groups, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
            monkeypatch.setenv(f"SLURM_{name}", variables.get(name, ""))

    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    memory.memory_limit.cache_clear()
    yield lay_out
    memory.memory_limit.cache_clear()


@pytest.mark.parametrize(
    ("own_groups", "files", "variables"),
    [
        ("0::/", {"memory.max": GIB}, {}),
        ("0::/job/step", {"job/memory.max": GIB, "job/step/memory.max": "max"}, {}),
        ("5:cpu:/\n4:memory:/docker/1f\n0::/", {"memory/memory.limit_in_bytes": GIB}, {}),
        (
            "4:memory:/slurm/job",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/slurm/job/memory.limit_in_bytes": GIB,
            },
            {"MEM_PER_NODE": "0"},
        ),
        ("0::/", {"memory.max": 2 * GIB}, {"MEM_PER_NODE": "1024"}),
        ("0::/", {}, {"MEM_PER_CPU": "256", "CPUS_ON_NODE": "4"}),
    ],
)
def test_a_containers_or_a_jobs_limit_counts(system, own_groups, files, variables):
    system(own_groups, files, variables)
    require_memory(GIB, "this")
    with pytest.raises(InputError, match=r"that needs about 1.5 GiB .* job has 1.0 GiB"):
        require_memory(1.5 * GIB, "that")


def test_without_a_limit_the_machines_memory_counts(system):
    system("0::/job", {"job/memory.max": "max"}, {})
    with pytest.raises(InputError, match="this machine has"):
        require_memory(2**60, "that")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
@pytest.mark.parametrize(("flag", "kind", "used"), [("-v", "AS", "vms"), ("-d", "DATA", "data")])
def test_ulimit_counts_less_what_is_already_taken(flag, kind, used):
    script = (
        "import psutil\nfrom conv_envs.validation import require_memory\nme = psutil.Process()\n"
        f"me.rlimit(psutil.RLIMIT_{kind}, [me.memory_info().{used} + 2**29] * 2)\n"
        "require_memory(2**28, 'this')\nrequire_memory(2**29 + 2**20, 'that')"
    )
    notes = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert f"that needs about 0.5 GiB of memory, and ulimit {flag} leaves 0.5 GiB" in notes
