"""Reads our docstrings and the comments on fields, and holds the API reference to be complete."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module, metadata
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.ext.napoleon import Config, GoogleDocstring
from sphinx.util import logging

from conv_envs import GameSettings
from conv_envs.keywords import documented, settings_as_keywords

PACKAGES = [
    "conv_envs",
    "conv_agents",
    "conv_experiments",
    "conv_experiments.benchmark",
    "conv_experiments.people",
    "conv_experiments.report",
    "conv_experiments.reproduce",
    "conv_experiments.statistics",
]
IMPORT = re.compile(r"^from ((?:conv_\w+|baselines)[\w.]*) import ([\w, ]+)", re.MULTILINE)
FIELD = re.compile(
    r"((?:^    # .*\n)*)^    ([a-z]\w*): (.*?)(?: = .*?)?(?:  # (.*))?$", re.MULTILINE
)
logger = logging.getLogger(__name__)


def fields_of(kind: type) -> Iterator[str]:
    """Its attributes, with the comment beside or above each. Autodoc reads only `#:` comments."""
    for above, name, annotation, beside in FIELD.findall(inspect.getsource(kind)):
        is_keyword = f"    {name}: " in (kind.__doc__ or "")
        if name in inspect.get_annotations(kind) and not is_keyword:
            comment = beside or " ".join(above.replace("# ", "").split())
            annotation = annotation.replace('"', "")
            yield f"* **{name}** (`{annotation}`)" + (f": {comment}" if comment else "")


def process(app: Sphinx, what: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    if what not in ("class", "exception", "function", "method"):
        return
    if not lines and what != "method":
        logger.warning(f"{name} has no docstring")
    doc, fields = "\n".join(lines), []
    if what == "class" and issubclass(member, GameSettings):
        own = inspect.get_annotations(member)
        doc = documented(doc, [each for each in settings_as_keywords(member) if each.name in own])
    elif what == "class":
        fields = [*fields_of(member)]
    lines[:] = GoogleDocstring(doc, Config(napoleon_use_keyword=False)).lines()
    if fields:
        lines += ["", ".. rubric:: Attributes", "", *fields, ""]


def skip_fields(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """`fields_of` has listed them."""
    is_code = callable(member) or isinstance(member, property | cached_property | classmethod)
    return True if what == "class" and not is_code else None


def public_names(env: BuildEnvironment) -> Iterator[str]:
    """What the packages export, every installed learner, and whatever a page imports."""
    for package in PACKAGES:
        yield from (f"{package}.{name}" for name in import_module(package).__all__)
    for point in metadata.entry_points(group="convention_zoo.learners"):
        if point.module.startswith("baselines."):
            yield f"{point.module}.{point.attr}"
    for page in env.found_docs - {"CHANGELOG"}:
        for module, names in IMPORT.findall(env.doc2path(page).read_text("utf-8")):
            for name in (each.split()[0] for each in names.split(",")):
                if f"{module}.{name}" not in PACKAGES:
                    yield f"{module}.{name}"


def require_every_name(app: Sphinx, env: BuildEnvironment) -> None:
    for name in sorted({*public_names(env)} - env.domains["py"].objects.keys()):
        logger.warning(f"{name} is missing from docs/reference/api-*.md")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-process-docstring", process)
    app.connect("autodoc-skip-member", skip_fields)
    app.connect("env-check-consistency", require_every_name)
    return {"parallel_read_safe": True}
