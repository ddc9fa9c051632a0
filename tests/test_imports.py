"""Imports run downward only, and the games bring in nothing that a trainer doesn't need."""

import ast
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

MAY_IMPORT = {
    "conv_envs": set(),
    "conv_agents": {"conv_envs"},
    "baselines": {"conv_envs", "conv_agents"},
    "conv_experiments": {"conv_envs", "conv_agents"},  # it finds baselines by their entry points
}
PLAY = """
import sys
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv, load_network

for game in LexiconGameEnv, NetworkCoordinationEnv:
    env = game(n_agents=10, mean_degree=2)
    env.reset(seed=0)
    env.step(dict.fromkeys(env.agents, 0))
print(*{name.split(".")[0] for name in sys.modules})
"""
UNWANTED = {
    *("conv_agents", "baselines", "conv_experiments", "torch"),
    *("matplotlib", "pygame", "click", "rich", "polars", "networkx", "dask"),
}


def imported_modules(package):
    """Every absolute import, also those inside functions."""
    for folder in find_spec(package).submodule_search_locations:
        for path in Path(folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.level == 0:
                    yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_downward_only(package):
    ours = {name.split(".")[0] for name in imported_modules(package)} & set(MAY_IMPORT)
    assert ours - {package} == MAY_IMPORT[package]


def test_reproductions_build_on_reports_and_not_the_reverse():
    def imports(package, other):
        names = imported_modules(f"conv_experiments.{package}")
        return any(name.split(".")[:2] == ["conv_experiments", other] for name in names)

    assert imports("reproduce", "report")
    assert not imports("report", "reproduce")


def test_playing_a_game_imports_no_learner_plotting_or_command_line_library():
    loaded = set(subprocess.check_output([sys.executable, "-c", PLAY], text=True).split())
    assert "conv_envs" in loaded
    assert not loaded & UNWANTED


def test_baselines_is_a_namespace_package():
    """Many MARL repositories have a baselines/ folder of their own, which ours must not hide."""
    assert find_spec("baselines").origin is None
