"""Whose code a file is: ours, an installed package's, or the user's own."""

import sys
from functools import cache
from pathlib import Path

OUR_PACKAGES = {"conv_envs", "conv_agents", "conv_experiments", "baselines"}
_OUR_FOLDERS = [Path(__file__).parents[1] / package for package in OUR_PACKAGES]


@cache
def is_our_file(file: str) -> bool:
    """Return whether a file is in one of our packages."""
    return any(map(Path(file).is_relative_to, _OUR_FOLDERS))


@cache
def is_installed(module: str, file: str) -> bool:
    """Return whether the module of this name and file comes with Python or with a package."""
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return is_standard or not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def is_users(module: str, file: str) -> bool:
    """Return whether the module of this name and file is neither installed, Python's nor ours."""
    return file.endswith(".py") and not (is_installed(module, file) or is_our_file(file))


def file_of_class(kind: type) -> str:
    """Return the file in which a class is written, or "" if it has none."""
    return getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
