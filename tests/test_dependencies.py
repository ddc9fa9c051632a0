"""pyproject.toml declares every package that we import, and none that we don't."""

import re
import sys
import tomllib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
IMPORT = re.compile(r"^ *(?:from (\w+)\S* import |import (\w+))", re.MULTILINE)
MODULES = {"pillow": "PIL"}  # where the two names differ by more than a hyphen
# The only source files that may import what an extra brings.
FILES_OF_EXTRAS = {
    "dask": ["conv_experiments/execution/cluster.py"],
    "openai": ["conv_experiments/elicitation/server.py"],
    "sb3": ["conv_envs/adapters/sb3.py"],
    "torch": [
        *(f"baselines/{name}.py" for name in ("dqn", "mlp", "neural_learner", "ppo")),
        "conv_agents/saving/encoding.py",  # only to read a file that holds tensors
    ],
    "torchrl": ["conv_envs/adapters/torchrl.py"],
    "transformers": ["conv_experiments/elicitation/local_model.py"],
}


def modules_of(requirements):
    for requirement in requirements:
        name, extra = re.match(r"([\w-]+)(?:\[(\w+)\])?", requirement).groups()
        if name == "convention-zoo":
            yield from modules_of(EXTRAS[extra])
        else:
            yield MODULES.get(name, name.replace("-", "_"))


@cache
def imported_by(path):
    """Other people's packages, also those imported inside functions."""
    statements = IMPORT.findall(path.read_text("utf-8"))
    return {"".join(groups) for groups in statements} - {*PACKAGES, *sys.stdlib_module_names}


def imported_in(*folders):
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    return {path.relative_to(ROOT).as_posix(): imported_by(path) for path in paths}


def test_the_dependencies_are_exactly_what_the_source_imports():
    imports = imported_in(*PACKAGES)
    for extra, files in FILES_OF_EXTRAS.items():
        for file in files:
            imports[file] = imports[file] - {*modules_of(EXTRAS[extra])}
    assert set().union(*imports.values()) == {*modules_of(PYPROJECT["project"]["dependencies"])}


def test_every_package_of_a_users_extra_is_used():
    assert FILES_OF_EXTRAS.keys() == EXTRAS.keys() - {"test", "dev", "docs"}
    used = set().union(*imported_in(*PACKAGES, "examples", "tests").values())
    assert {module for extra in FILES_OF_EXTRAS for module in modules_of(EXTRAS[extra])} <= used


def test_the_citation_has_the_version():
    assert f"\nversion: {PYPROJECT['project']['version']}\n" in (ROOT / "CITATION.cff").read_text()
