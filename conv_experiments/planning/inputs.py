"""The games, networks and learners that a study names, each loaded once."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from conv_envs.engine.given_network import loaded
from conv_envs.engine.network_function import name_of, sample_of
from conv_envs.frames import FrameText
from conv_envs.game.settings import GENERATORS, GameSettings
from conv_envs.game.spec import GameSpec
from conv_envs.network import Network
from conv_envs.validation import InputError, unknown
from conv_experiments.planning.games import FoundGame, locate_game
from conv_experiments.planning.network_functions import code_of, find_function, names_a_function
from conv_experiments.planning.registry import FoundLearner, find_learner
from conv_experiments.planning.user_modules import UserModule

BACKSLASH_HINT = "Write a path with /, or in a study file put it in single quotes"


class FoundNetwork(NamedTuple):
    value: Any  # a generator's name, a Network or a function
    hash: str | None
    settings: dict[str, Any]  # how results describe it

    @property
    def identity(self) -> dict[str, Any]:
        return {"network": self.hash} | ({"network_function": True} if callable(self.value) else {})


class Inputs:
    """Paths start at `folder`. `note` is told what network files hold, and of idle settings."""

    def __init__(self, folder: Path = Path(), note: Callable[[str], None] | None = None) -> None:
        self._folder = folder
        self.note = note or (lambda text: None)
        self._find_module = cache(partial(UserModule.find, folder=folder))
        self._games: dict[str | GameSpec, FoundGame] = {}
        self._learners: dict[Any, FoundLearner] = {}
        self._networks: dict[Any, FoundNetwork] = {}
        self._sources: list[Any] = []
        self._read = cache(lambda read, path: read(path))
        self.note_once = cache(self.note)

    def game(self, game: str | GameSpec | FoundGame) -> FoundGame:
        """Return the game that is given as an installed name, as module:NAME, or as its spec."""
        if isinstance(game, FoundGame):
            return game
        if game not in self._games:
            _refuse_escapes(game)
            found = locate_game(game, self._find_module)
            if any(x.name == found.name and x.spec != found.spec for x in self._games.values()):
                raise InputError(f"two of the study's games are named {found.name!r}: rename one")
            self._games[game] = found
        return self._games[game]

    def learner(self, name: str | type | FoundLearner) -> FoundLearner:
        if isinstance(name, FoundLearner):
            return name
        if name not in self._learners:
            _refuse_escapes(name)
            found = find_learner(name, self._find_module)
            # Classes that one function made have the same name and source, but are not the same.
            while isinstance(name, type) and found.hash and self._is_taken(found):
                found = replace(found, hash=hashlib.sha256(found.hash.encode()).hexdigest())
            self._learners[name] = found
        return self._learners[name]

    def _is_taken(self, found: FoundLearner) -> bool:
        return any(
            (other.name, other.hash) == (found.name, found.hash)
            and other.load() is not found.load()
            for other in self._learners.values()
        )

    def function(self, name: str, if_missing: str) -> Callable[[Any], Any]:
        """The function that is named as module:function."""
        return find_function(name, self._find_module, if_missing)

    def file(self, read: Callable[[Path], Any], name: str | PurePath) -> Any:
        """Return the named tuple that `read` makes of a file, with the `name` that was given."""
        return self._read(read, self._path(name))._replace(name=str(name))

    def network(self, settings: GameSettings) -> FoundNetwork:
        """The network that these settings name, read as they say."""
        if settings.is_generated:
            return FoundNetwork(settings.network, None, {"columns": None})
        source = settings.network
        is_text = isinstance(source, str | PurePath)
        is_hashable = is_text or isinstance(source, FrameText)
        key = source if is_hashable else id(source), settings.nodes, repr(settings.read_options)
        if key not in self._networks:
            find = self._named if is_text else self._function if callable(source) else self._given
            self._networks[key] = find(settings)
            self._sources.append(source)  # so that its id stays its own
        return self._networks[key]

    def _path(self, name: str | PurePath) -> Path:
        _refuse_escapes(name)
        return self._folder / Path(name).expanduser()

    def _named(self, settings: GameSettings) -> FoundNetwork:
        path = self._path(name := str(settings.network))
        if names_a_function(name) and not path.exists():
            function = self.function(name, f"network {name} is no file, and no function either")
            return self._function(settings.model_copy(update={"network": function}), name)
        if not path.exists() and name == path.stem:
            others = ["the path of a file", "my_module:my_function"]
            raise unknown("network", name, [*GENERATORS, *others])
        return self._given(settings.model_copy(update={"network": path}), name)

    def _given(self, settings: GameSettings, name: str = "") -> FoundNetwork:
        """Load a file, a data frame or a graph."""
        source, nodes = settings.network, settings.nodes
        is_path = isinstance(nodes, str | PurePath)
        network = loaded(source, settings, self._path(nodes) if is_path else nodes)
        if isinstance(source, PurePath | FrameText) or nodes is not None:
            self.note(network.report)
        else:
            self._note_changes(network, settings)
        name = name or getattr(source, "name", "") or f"graph {network_hash(network)[:8]}"
        described = _described(network, name, settings)
        described["nodes"] = nodes.name if isinstance(nodes, FrameText) else nodes
        return FoundNetwork(network, network_hash(network, settings), described)

    def _note_changes(self, network: Network, settings: GameSettings) -> None:
        """Show a graph's report if something was merged, dropped or ignored."""
        is_changed = re.search("; (merged|dropped|ignored direction)", network.report)
        if network.report and (is_changed or network.ignored(settings.read_options)):
            self.note(network.report)

    def _function(self, settings: GameSettings, name: str = "") -> FoundNetwork:
        function = settings.network
        name, content = name or name_of(function), hashlib.sha256(code_of(function).encode())
        sample, again = (sample_of(function, settings) for _ in range(2))
        self._note_changes(sample, settings)
        if (drawn := network_hash(sample, settings)) == network_hash(again, settings):
            content.update(drawn.encode())
        else:
            self.note(
                f"Note: {name} gave two networks for one seed, so its runs won't replay. It should "
                "draw only from the generator that it is given, as with seed=rng in networkx."
            )
        return FoundNetwork(function, content.hexdigest(), _described(sample, name, settings))


def _refuse_escapes(path: object) -> None:
    if set(str(path).rstrip()) & set("\a\b\t\n\v\f\r"):
        raise InputError(f"a backslash in {str(path)!r} was read as an escape. {BACKSLASH_HINT}")


def _described(network: Network, name: str, settings: GameSettings) -> dict[str, Any]:
    """The user's network has its own size, and the generators' settings say nothing about it."""
    described = {"network": name, "n_agents": network.n_agents, "mean_degree": None, "rewire": None}
    if settings.plays_contacts and settings.time_column is None:
        described["time_column"] = "time"  # which stands for the usual column
    return described


def network_hash(network: Network, settings: GameSettings | None = None) -> str:
    """A hash of the labels in their order, and of the edges, however the network was given.

    It covers the weights and the times too, where the settings ask for them.
    """
    content = hashlib.sha256()
    labels = map(str, network.labels)  # a file has "7" where a graph has 7
    while some := list(islice(labels, 100_000)):
        content.update(json.dumps(some).encode())
    arrays = [network.offsets, network.neighbours]
    if settings and settings.weight is not None and network.weights is not None:
        arrays.append(network.weights)
    if settings and settings.plays_contacts and network.contacts is not None:
        arrays += network.contacts
    for array in arrays:
        content.update(np.ascontiguousarray(array).view(np.uint8).data)
    return content.hexdigest()
