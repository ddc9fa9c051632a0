"""A compiled loop plays the code and the values that are written now."""

import os
import subprocess
import sys
from types import ModuleType

import numba
import numpy as np
import pytest
from numba.core import event
from numba.extending import register_jitable
from reference.support import refused

from conv_envs import origins
from conv_envs.jit import per_agent

SOURCE = """
{before}
class Filler:
    n_agents, other = 2, 7

    @per_agent
    def fill(self, i):
        self.values[i] = {value}
"""


def notebook(value, before="", **names):
    names |= {"__name__": "__main__", "per_agent": per_agent, "njit": numba.njit}
    exec(SOURCE.format(value=value, before=before), names)
    return names


def filled(names):
    filler = names["Filler"]()
    filler.values = np.zeros(2)
    filler.fill()
    return filler.values[0]


def test_a_global_is_followed_through_helpers_that_were_compiled_before():
    helpers = "@njit\ndef low(): return GAIN + TABLE[0]\n@njit\ndef high(): return 10 * low()"
    names = notebook("high()", helpers, GAIN=1, TABLE=np.zeros(1))
    assert names["high"]() == 10
    names["GAIN"] = 2
    assert filled(names) == 20
    names["TABLE"][0] = 1
    assert filled(names) == 30
    exec("@njit\ndef low(): return 4", names)
    assert filled(names) == 40


def test_a_value_is_followed_through_packages():
    project, config = ModuleType("project"), ModuleType("project.config")
    project.config, config.ALPHA = config, 1
    names = notebook("project.config.ALPHA", project=project)
    assert filled(names) == 1
    config.ALPHA = 2
    assert filled(names) == 2
    project.config = ModuleType("project.config")
    project.config.ALPHA = 3
    assert filled(names) == 3


@pytest.mark.parametrize("ours", [False, True])
def test_code_that_is_swapped_in_as_by_autoreload_is_played(ours, tmp_path, monkeypatch):
    def loaded(value):
        file = tmp_path / "filler.py"
        file.write_text(SOURCE.format(value=value, before=""))
        names = {"__name__": f"filler_{ours}", "per_agent": per_agent}
        exec(compile(file.read_text(), file, "exec"), names)
        return names

    if ours:
        monkeypatch.setattr(origins, "_OUR_FOLDERS", [*origins._OUR_FOLDERS, tmp_path])
    names = loaded("1")
    assert filled(names) == 1
    for value, expected in (("2", 2), ("self.other", 7)):
        edited = loaded(value)["Filler"].fill.__wrapped__
        names["Filler"].fill.__wrapped__.__code__ = edited.__code__
        assert filled(names) == expected


def test_a_method_follows_the_attributes_that_autoreload_copies_from_its_new_version():
    names = notebook("1")
    assert filled(names) == 1
    names["Filler"].fill.__dict__ = notebook("2")["Filler"].fill.__dict__
    assert filled(names) == 2


def test_nothing_is_compiled_again_while_nothing_changes():
    names = notebook("low()", "@njit\ndef low(): return GAIN", GAIN=1000.5)
    filled(names)
    with event.install_recorder("numba:compile") as compilations:
        names["GAIN"] = float("1000.5")
        assert filled(names) == 1000.5
    assert not compilations.buffer


def test_a_change_is_refused_where_the_helper_cannot_be_compiled_again():
    names = notebook("low()", "@jitable\ndef low(): return GAIN", GAIN=1, jitable=register_jitable)
    assert filled(names) == 1
    names["GAIN"] = 2
    for _ in range(2):
        with refused("low", "has changed", "@numba.njit"):
            filled(names)


def test_switching_the_compiler_off_is_named_as_the_cause():
    command = [sys.executable, "-m", "conv_experiments", "run", "coordination"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: NUMBA_DISABLE_JIT is set")
