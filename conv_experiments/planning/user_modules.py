"""A user's module, loaded by its path, here or on a machine that doesn't have the file.

Workers get its source and run it. Pickling its classes would lose what the module does on import,
such as setting a library's defaults, and would fail on a lock or a cached function.
"""

import ast
import atexit
import hashlib
import importlib
import importlib.util
import shutil
import sys
import tempfile
import traceback
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Self

from conv_envs.origins import OUR_PACKAGES
from conv_envs.validation import InputError

_folders_used: set[Path] = set()
_search_path: list[str] = []  # the folder that we last put on sys.path


@dataclass(frozen=True)
class UserModule:
    folder: Path
    file: str  # within the folder
    sources: dict[str, bytes] = field(compare=False)  # it, and what it imports from the folder
    # Each sweep runs the module anew, in every process: a data file that it reads may have changed.
    reading: uuid.UUID = field(default_factory=uuid.uuid4)

    @classmethod
    def find(cls, module: str, folder: Path = Path()) -> Self | None:
        """Read a module in `folder` with all that it imports from there, or return None.

        `module` is a dotted name, or a path that ends in .py.
        """
        folder = folder.absolute()
        if module.endswith(".py"):
            path = folder / Path(module).expanduser()
            if not path.is_file():
                raise InputError(f"can't load {module}: there is no file {path}")
            folder, file = path.parent, path.name
        elif module.partition(".")[0] in OUR_PACKAGES - {"baselines"}:
            return None
        else:
            file = next(_files_of(module.split("."), folder), "")
            if not file:
                return None
        sources: dict[str, bytes] = {}
        waiting = [file]
        while waiting:
            if (name := waiting.pop()) not in sources:
                sources[name] = (folder / name).read_bytes()
                waiting += _imported_files(name, sources[name], folder)
        return cls(folder, file, sources)

    @cached_property
    def hash(self) -> str:
        """A hash of the module's source, and of all that it imports from its folder."""
        helpers = sorted(self.sources.keys() - {self.file})
        parts = [self.sources[self.file], *(name.encode() + self.sources[name] for name in helpers)]
        return hashlib.sha256(b"\0".join(parts)).hexdigest()

    def load(self) -> ModuleType:
        """Run the source as it was read, once in a process, and return the module."""
        return _loaded(self)

    def _folder_with_sources(self) -> Path:
        """The user's own folder if it still has these very files, or else a copy of them."""
        paths = {self.folder / name: source for name, source in self.sources.items()}
        if all(path.is_file() and path.read_bytes() == source for path, source in paths.items()):
            return self.folder
        copy = Path(tempfile.mkdtemp(prefix="convzoo-"))
        atexit.register(shutil.rmtree, copy, ignore_errors=True)
        for name, source in self.sources.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(source)
        return copy

    def _execute(self, folder: Path) -> ModuleType:
        self._forget_earlier_versions(folder)
        name = f"convzoo_learner_{self.hash[:16]}"  # its own name might be an installed package's
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(folder / self.file)
        module.__package__ = ".".join(Path(self.file).parent.parts)
        # Python trusts bytecode if the source's size and second match, which a quick edit defeats.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            exec(compile(self.sources[self.file], module.__file__, "exec"), vars(module))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {f.lineno}" for f in frames if f.filename == module.__file__]
            raise InputError(
                f"can't load {self.file}{''.join(lines[:1])}: {type(error).__name__}: {error}"
            ) from error
        finally:
            sys.dont_write_bytecode = before
        return module

    def _forget_earlier_versions(self, folder: Path) -> None:
        """A notebook or a cluster's worker outlives edits to the modules that this one imports."""
        _folders_used.add(folder)
        for file in self.sources:
            name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            origin = getattr(sys.modules.get(name), "__file__", None)
            if origin and any(Path(origin) == place / file for place in _folders_used):
                del sys.modules[name]
        sys.path[:] = [entry for entry in sys.path if entry not in _search_path]
        _search_path[:] = [] if str(folder) in sys.path else [str(folder)]
        sys.path.extend(_search_path)  # last, so that it hides no installed package
        importlib.invalidate_caches()


@lru_cache(maxsize=16)
def _loaded(module: UserModule) -> ModuleType:
    return module._execute(module._folder_with_sources())


def _files_of(parts: list[str], folder: Path) -> Iterator[str]:
    stem = "/".join(parts)
    if all(parts):
        yield from (f for f in (f"{stem}/__init__.py", f"{stem}.py") if (folder / f).is_file())


def _imported_files(file: str, source: bytes, folder: Path) -> Iterator[str]:
    """The files in `folder` that importing `file` may run."""
    package = file.split("/")[:-1]
    try:
        nodes = list(ast.walk(ast.parse(source, file)))
    except (SyntaxError, ValueError):
        nodes = []  # loading it will say what is wrong
    modules = [package]
    for node in nodes:
        if isinstance(node, ast.Import):
            modules += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base = base + (node.module.split(".") if node.module else [])
            modules += [[*base, alias.name] for alias in node.names]
    for parts in modules:
        if parts and parts[0] not in OUR_PACKAGES - {"baselines"}:
            for length in range(1, len(parts) + 1):
                yield from _files_of(parts[:length], folder)
