"""Cached kernels are reused, but never once code that they inline has changed."""

import importlib
import subprocess
import sys

MODULE = """
{imports}
from conv_envs.jit import helper, kernel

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
