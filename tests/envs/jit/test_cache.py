"""Cached kernels are reused, but never once code that they inline has changed."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

MODULE = """
{imports}
from pathlib import Path
from conv_envs import origins
from conv_envs.jit import helper, kernel

origins._OUR_FOLDERS.append(Path(__file__).parent)  # or it would not be cached

@{kind}
def {name}():
    return {value}
"""
ASK = """
from cached_apart import apart
from cached_top import top
print(top(), top.stats.cache_hits.total(), apart(), apart.stats.cache_hits.total())
"""


def test_a_cached_kernel_is_retired_when_a_helper_two_files_away_changes(tmp_path, monkeypatch):
    def write(kind, name, value, imports=""):
        source = MODULE.format(imports=imports, kind=kind, name=name, value=value)
        (tmp_path / f"cached_{name}.py").write_text(source)

    write("helper", "bottom", 1)
    write("helper", "middle", "2 * cached_bottom.bottom()", "import cached_bottom")
    write("kernel", "top", "middle()", "from cached_middle import middle")
    write("kernel", "apart", 7)
    monkeypatch.syspath_prepend(tmp_path)
    assert importlib.import_module("cached_top").top() == 2
    assert importlib.import_module("cached_apart").apart() == 7

    write("helper", "bottom", 50)
    answers = subprocess.check_output([sys.executable, "-c", ASK], cwd=tmp_path, text=True)
    assert answers.split() == ["100", "0", "7", "1"]


@pytest.fixture
def fresh(tmp_path):
    """Gives one kernel again and again, as a new process would find it."""
    source = MODULE.format(imports="", kind="kernel", name="twice", value="2 * x")
    (tmp_path / "cached_twice.py").write_text(source.replace("twice()", "twice(x)"))

    def load():
        spec = importlib.util.spec_from_file_location("cached_twice", tmp_path / "cached_twice.py")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.twice

    return load


def test_two_writers_of_different_types_do_not_mix_them_up(fresh, monkeypatch):
    first, second, write = fresh(), fresh(), IndexDataCacheFile._open_for_write

    def overtaken(*arguments):
        monkeypatch.undo()
        second(1.25)
        return write(*arguments)

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", overtaken)
    first(1)
    later = fresh()
    assert (later(1.25), later(3), later.stats.cache_hits.total()) == (2.5, 6, 2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: other,
        lambda own, other: b"",
        lambda own, other: own[:-50],
        lambda own, other: own[:900] + b"garbled" + own[907:],
    ],
)
def test_a_damaged_cache_heals(fresh, damage):
    kernel = fresh()
    kernel(1), kernel(1.25)
    files = list(Path(kernel.stats.cache_path).glob("*.nbc"))
    contents = [file.read_bytes() for file in files]
    for file, own, other in zip(files, contents, contents[::-1], strict=True):
        file.write_bytes(damage(own, other))
    for hits in (0, 2):
        later = fresh()
        assert (later(1.25), later(3), later.stats.cache_hits.total()) == (2.5, 6, hits)
