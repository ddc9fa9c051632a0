"""Reads a learner that `Learner.save` wrote."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.metadata import entry_points
from os import PathLike
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.frozen import Frozen
from conv_agents.mixed import Mixed
from conv_agents.protocol.agent_table import declared_tables
from conv_agents.protocol.by_agent import take_parameters
from conv_agents.protocol.context import Training
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.lifecycle import begin_run
from conv_agents.protocol.one_agent import as_learner
from conv_agents.protocol.wrapper import LearnerWrapper
from conv_agents.saving.encoding import decoded
from conv_agents.saving.state import names_not_saved
from conv_agents.saving.writing import FORMAT_VERSION, HEADER, RANDOM_NUMBERS, constructor_arguments
from conv_agents.teacher_student import TeacherStudent
from conv_envs.complete_network import CompleteNetwork
from conv_envs.engine.checkpoint import Checkpoint
from conv_envs.engine.labels import Labels, PrivateLabels
from conv_envs.network import Network
from conv_envs.processes.commitment import Minority
from conv_envs.validation import InputError, require_memory

_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError
_MISFITS = KeyError, IndexError, TypeError, ValueError, AttributeError


def load_learner(
    path: str | PathLike[str], env: ParallelEnv, classes: type | Iterable[type] = ()
) -> Learner:
    """Read a learner that `save` wrote. It resumes, and is evaluated, just as the original would.

    Args:
        path: the file.
        env: the same game with the same sizes, and with any node attributes that it reads.
        classes: your own learner, agent or wrapper class, or several. The file names its classes,
            but none is imported on its word, unless it is installed as a learner.

    Returns:
        The learner, with any learners inside it.
    """
    header, arrays = _read(path)
    given = [*map(as_learner, classes if isinstance(classes, Iterable) else [classes])]
    try:
        return _Reader(env, given, header, arrays).learner(header["learner"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ModuleNotFoundError as error:
        raise InputError(f"{path} holds a learner that needs {error.name}: install it") from None
    except _MISFITS as error:
        raise InputError(
            f"{path} doesn't fit the classes that it names, or is damaged "
            f"({type(error).__name__}: {error})"
        ) from error


def _read(path: str | PathLike[str]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    foreign = InputError(f"{path} is no saved learner: it should come from learner.save()")
    with open(path, "rb") as file:  # noqa: PTH123
        if file.read(2) != b"PK":
            raise foreign
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as saved:
                if HEADER not in saved:
                    raise foreign
                require_memory(sum(x.file_size for x in saved.zip.infolist()), f"reading {path}")
                if saved.zip.testzip() is not None:
                    raise zipfile.BadZipFile("a checksum is wrong")
                arrays = dict(saved)
            header = json.loads(arrays.pop(HEADER).tobytes())
            version = header["format"]
        except InputError:
            raise
        except (*_DAMAGE, *_MISFITS) as error:
            raise InputError(f"{path} is damaged: {error}") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a later release: upgrade to read it")
    return header, arrays


class _Reader:
    def __init__(
        self, env: ParallelEnv, given: list[type[Learner]], header: Any, arrays: dict[str, Any]
    ) -> None:
        self._env, self._game, self._given, self._arrays = env, game_of(env), given, arrays
        self._edges = decoded(header["networks"], arrays)

    def learner(self, saved: dict[str, Any]) -> Learner:
        """Build a learner and its parts, and give them their state."""
        pairs = [*self._built(saved)]
        for learner, fields in pairs:  # from the outside in, since a reset reaches the parts
            if fields["state"] is not None and not isinstance(learner, Frozen):
                self._reset(learner, fields)
        for learner, fields in pairs:
            if fields["state"] is not None and not isinstance(learner, Frozen):
                self._load(learner, fields)
        return pairs[0][0]

    def _built(self, saved: dict[str, Any]) -> Iterator[tuple[Learner, dict[str, Any]]]:
        """Yield a new learner with its saved fields, and then the same for each one inside it."""
        plain = "module", "class", "shares", "parts"
        fields = {name: decoded(x, self._arrays) for name, x in saved.items() if name not in plain}
        kind, shape = self._class_of(saved), (self._game.core.n_agents, *self._game.settings.shape)
        if (fields["game"], fields["shape"]) != (self._game.game.name, shape):
            raise InputError(
                f"it is for the {fields['game']} game with (agents, concepts, actions) = "
                f"{fields['shape']}, and env is the {self._game.game.name} game with {shape}"
            )
        if issubclass(kind, Frozen):
            yield kind(self.learner(*saved["parts"])), fields
            return
        inside = [[*self._built(part)] for part in saved["parts"]]
        parts = [each[0][0] for each in inside]
        by_share = saved["shares"] and None not in saved["shares"]
        offered = {
            "env": self._env,
            "learner": next(iter(parts), None),
            "learners": [*zip(parts, saved["shares"], strict=True)] if by_share else parts,
            **fields["arguments"],
        }
        learner = _constructed(kind, offered | fields["keywords"], fields["parameters"])
        learner.seed, learner.agents = fields["arguments"]["seed"], fields["arguments"]["agents"]
        yield learner, fields
        for each in inside:
            yield from each

    def _class_of(self, saved: dict[str, Any]) -> type[Learner]:
        name, module = saved["class"], saved["module"]
        named = [kind for kind in self._given if kind.__name__ == name]
        ours: tuple[type[Learner], ...] = Mixed, Frozen, TeacherStudent, LearnerWrapper
        known = [
            kind for kind in (*named, *ours, *self._installed(module)) if kind.__name__ == name
        ]
        if found := [kind for kind in known if kind.__module__ == module] or named:
            return found[0]
        raise InputError(
            f"it holds a {name:.60}, which is no installed learner: pass that class, as in "
            f"load_learner(path, env, {name:.60})"
        )

    def _installed(self, module: str) -> Iterator[type[Learner]]:
        for point in entry_points(group="convention_zoo.learners"):
            if point.module == module:
                kind = as_learner(point.load())
                yield from (kind, kind.for_game(self._game.game))

    def _reset(self, learner: Learner, fields: dict[str, Any]) -> None:
        """Let the learner make its tables, on the network and in the labels of its last run."""
        n_agents, training = learner.n_agents, _training(fields["training"])
        edges = None if fields["network"] is None else self._edges[fields["network"]]
        network = CompleteNetwork(n_agents) if edges is None else Network(range(n_agents), *edges.T)
        source = self._game.core.source  # the file has only edges, and a reset may read the nodes
        network.labels, network.node_attributes = source.sample_labels(), source.sample_attributes()
        labels = (training and training.labels) or Labels()
        context = replace(learner.run_context, seed=0, labels=labels, own=fields["own"])
        learner.last_training = None
        begin_run(learner, network, context)

    def _load(self, learner: Learner, fields: dict[str, Any]) -> None:
        is_plain = type(learner).state_dict is Learner.state_dict
        saved = declared_tables(type(learner)).keys() - names_not_saved(learner)
        if is_plain and (missing := saved - fields["state"].keys()):
            raise InputError(f"it has no table {min(missing)!r} for {type(learner).__name__}")
        learner.load_state_dict(fields["state"])
        vars(learner).pop("policy_rng", None)
        numbers = fields["random numbers"]
        vars(learner).update({name: numbers[name] for name in RANDOM_NUMBERS if name in numbers})
        learner.last_training = _training(fields["training"])


def _constructed(
    kind: type[Learner], offered: dict[str, Any], parameters: dict[str, Any]
) -> Learner:
    """Build a learner from those of the `offered` arguments that its class takes."""
    first, *others = (argument.name for argument in constructor_arguments(kind))
    leading = offered.get(first, offered["learner" if issubclass(kind, LearnerWrapper) else "env"])
    arguments = {name: offered[name] for name in others if name in offered}
    try:
        return kind(leading, **parameters | arguments)
    except TypeError:  # its own __init__ chooses some of the parameters
        learner = kind(leading, **arguments)
    take_parameters(learner, parameters)
    return learner


def _training(saved: tuple | None) -> Training | None:
    if saved is None:
        return None
    *run, game_action, checkpoint = saved
    labels = None if game_action is None else PrivateLabels.from_table(game_action)
    if checkpoint is not None:
        minority, *world = checkpoint
        checkpoint = Checkpoint(minority and Minority(*minority), *world)
    return Training(*run, labels, checkpoint)  # type: ignore[call-arg]
