"""A study: the trials to compare, and how often to run each."""

import itertools
import math
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, PlainValidator

from conv_envs.game.spec import GameSpec
from conv_envs.validation import Checked, Count, InputError, check
from conv_experiments.planning.cell import Cell, as_text
from conv_experiments.planning.inputs import BACKSLASH_HINT, Inputs
from conv_experiments.planning.registry import FoundLearner
from conv_experiments.planning.relevance import idle_settings
from conv_experiments.planning.trial import Seed, Trial

if TYPE_CHECKING:
    from conv_agents import Learner

SHIPPED = Path(__file__).parents[1] / "studies"
MAX_CELLS = 10_000
MAX_RUNS = 100_000_000  # in all of a study's cells
MAX_ITEMS = 10_000_000  # in a range that is one value
Runs = Annotated[Count, Field(le=10_000_000)]
Axes = dict[str, Sequence[Any]]


def _name_or_spec(game: Any) -> str | GameSpec:
    if not isinstance(game, str | GameSpec):
        raise ValueError("should be a game's name, my_module:MY_GAME, or a GameSpec")
    return game


Game = Annotated[Any, PlainValidator(_name_or_spec)]


class _Header(Checked):
    game: Game
    runs: Runs = 1
    seed: Seed = 0
    settings: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)
    variants: list[dict[str, Any]] = Field(default_factory=list)


class _Variant(Checked):
    label: str
    game: Game
    runs: Runs
    grid: dict[str, Any] = Field(default_factory=dict)


class _Crossed(NamedTuple):
    """A variant, crossed with the study's grid."""

    variant: _Variant
    own: dict[str, Any]
    own_axes: Axes
    axes: Axes  # its own, and those of the study's that it doesn't replace


class _Given(NamedTuple):
    name: str
    label: str  # of the variant that gave it a value, or "" for the study
    is_axis: bool


class PlannedCell(NamedTuple):
    """A cell, and what to run for it."""

    cell: Cell
    trial: Trial
    seed: int  # the study's


@dataclass(frozen=True)
class Study:
    """A plan of many runs, for `sweep`: each variant, at each point of the grid, over `settings`.

    All three take game settings, `learner`, `advice`, their parameters, `limit`, `hold`,
    `threshold`, `start`, `play_on`, `adoption`, `target`, `burn_in`, `record` and `every`. Each
    combination is a *cell*.

    Args:
        game: an installed game's name, or your own game as its `GameSpec` or "my_module:MY_GAME".
        runs: how many runs each cell gets.
        seed: the seed from which those of the runs follow.
        settings: the values that all cells share.
        grid: a list, tuple, range or array of values for each name, but no generator. Every
            combination of them is played.
        variants: further sets of values. Each has a `label`, and may have its own `game`, `runs`
            and `grid`.
    """

    game: str | GameSpec
    runs: int = 1
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)
    grid: Mapping[str, Any] = field(default_factory=dict)
    variants: Sequence[Mapping[str, Any]] = ()
    folder: Path = Path()  # where the paths of games, networks and learners start
    added_learners: Sequence[FoundLearner] = ()  # see `with_learners`

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a study from a TOML file.

        Args:
            path: the file or, if there is none, the name of a study that ships with us.

        Returns:
            The study, whose own paths start at the file's folder.
        """
        file = Path(path)
        shipped = {study.stem: study for study in sorted(SHIPPED.glob("*.toml"))}
        if not file.is_file():
            file = shipped.get(str(path), file)
        try:
            text = file.read_text(encoding="utf-8-sig")
            header = check(_Header, tomllib.loads(text), "key")
        except OSError as error:
            others = f". Studies that ship with us: {', '.join(shipped)}" if shipped else ""
            raise InputError(f"can't read the study {path}: {error.strerror}{others}") from None
        except UnicodeDecodeError:
            raise InputError(f"{path} should be saved as UTF-8 text") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path}: {error}{_toml_hint(str(error), text)}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return cls(**dict(header), folder=file.absolute().parent)

    def with_runs(self, runs: int) -> Self:
        """Return the same study with `runs` runs in every cell, whatever its variants ask for."""
        variants = [
            {name: value for name, value in variant.items() if name != "runs"}
            for variant in self._header().variants
        ]
        return replace(self, runs=runs, variants=variants)

    def with_learners(self, *learners: str | type) -> Self:
        """Return the same study, in which `learners` play beside the others wherever they can.

        A module's path starts at the current folder, and not at the study's.
        """
        inputs = Inputs(Path.cwd())
        return replace(self, added_learners=[*self.added_learners, *map(inputs.learner, learners)])

    def _header(self) -> _Header:
        if not isinstance(self.variants, Sized) or len(self.variants) > MAX_CELLS:
            raise InputError(f"variants should be a list of at most {MAX_CELLS:,}")
        return check(_Header, {name: getattr(self, name) for name in _Header.model_fields})

    def plan(self, inputs: Inputs | None = None) -> list[PlannedCell]:
        """Check the whole study, and return its cells, each with its trial.

        Points that come to the same are one cell. `inputs` loads the networks and learners, by
        default from the study's folder.
        """
        from conv_agents.protocol.context import NoPayoffs

        header = self._header()
        inputs = inputs or Inputs(Path(self.folder))
        inputs.game(header.game)
        settings, grid = _flat(header.settings), _axes(header.grid)
        if twice := [name for name in grid if name in settings]:
            raise InputError(f"{twice[0]} is in both [settings] and [grid]: keep one")
        variants = [
            _with_learners(each, self.added_learners, settings, inputs)
            for each in _variants(header, grid)
        ]
        _require_within_limits(variants)

        planned: dict[str, PlannedCell] = {}
        accepted: set[str] = set()
        sitting_out = list(self.added_learners)
        needs: dict[_Given, str | None] = {}  # None once it has applied to a cell
        for variant, own, own_axes, axes in variants:
            accepted_here: set[str] = set()
            for values in itertools.product(*axes.values()):
                point = dict(zip(axes, values, strict=True))
                given = settings | own | point
                try:
                    _require_finite(given)
                    trial = Trial.resolve(variant.game, given, inputs, strict=False)
                except InputError as error:
                    # Only building a learner shows that it reads the payoffs.
                    if isinstance(error, NoPayoffs) and point.get("learner") in self.added_learners:
                        inputs.note(_left_out(point["learner"], variant.label, str(error)))
                        continue
                    hint = _grid_hint(str(error), settings | own)
                    raise InputError(f"{error}{hint}{_place(variant.label, point)}") from None
                sitting_out = [each for each in sitting_out if each != point.get("learner")]
                accepted_here |= trial.accepted
                idle = idle_settings(trial.spec, trial.keywords, given)
                for name in given:
                    label = variant.label if name in own or name in own_axes else ""
                    key = _Given(name, label, name in axes)
                    needs[key] = idle.get(name) if needs.get(key, True) else None
                cell = replace(
                    trial.cell(header.seed, variant.runs, variant.label),
                    axes=[setting for name in axes for setting in trial.settings_for(name)],
                )
                planned.setdefault(cell.id, PlannedCell(cell, trial, header.seed))
            Trial.require_accepted([*own, *own_axes], accepted_here)
            accepted |= accepted_here
        if sitting_out:
            raise InputError(f"{sitting_out[0].name} can play no part of this study")
        Trial.require_accepted([*settings, *grid], accepted)
        _report_idle(needs, inputs)
        return list(planned.values())


def _toml_hint(error: str, text: str) -> str:
    if re.match("Invalid hex|Unescaped|Escaped character", error):
        return f". A backslash begins an escape. {BACKSLASH_HINT}"
    lines, place = text.split("\n"), re.search(r"at line (\d+)", error)
    # repr shows what an editor hides, such as a no-break space from a web page.
    return f": {lines[int(place[1]) - 1]!r:.80}" if place else ""


def _grid_hint(error: str, fixed: Mapping[str, Any]) -> str:
    name, _, reason = error.partition(" ")
    is_axis = isinstance(fixed.get(name), list) and reason.startswith("should be")
    return ". To try each value, move it to [grid]" if is_axis else ""


def _report_idle(needs: Mapping[_Given, str | None], inputs: Inputs) -> None:
    for (name, label, is_axis), need in needs.items():
        if need:
            text = f"{name} applies to no cell: it needs {need}{_place(label, {})}"
            if is_axis:
                raise InputError(f"the axis {text}")
            inputs.note(f"Note: {text}.")


def _require_within_limits(variants: list[_Crossed]) -> None:
    sizes = [(math.prod(map(len, each.axes.values())), each.variant.runs) for each in variants]
    if (cells := sum(size for size, _ in sizes)) > MAX_CELLS:
        raise InputError(f"the study has {cells:,} cells, and at most {MAX_CELLS:,} are allowed")
    if (runs := sum(size * runs for size, runs in sizes)) > MAX_RUNS:
        raise InputError(
            f"the study has {runs:,} runs in all, and at most {MAX_RUNS:,} are allowed"
        )


def _variants(header: _Header, grid: Axes) -> Iterator[_Crossed]:
    labels = set()
    for number, values in enumerate(header.variants or [{"label": ""}], 1):
        about = {name: value for name, value in values.items() if name in _Variant.model_fields}
        try:
            variant = check(_Variant, {"game": header.game, "runs": header.runs} | about)
        except InputError as error:
            raise InputError(f"variant {number}: {error}") from None
        if variant.label in labels:
            raise InputError(f"two variants are labelled {variant.label!r}")
        labels.add(variant.label)
        own = _flat({name: value for name, value in values.items() if name not in about})
        axes = _axes(variant.grid)
        if twice := [name for name in axes if name in own]:
            raise InputError(f"variant {number}: {twice[0]} is both a value and an axis: keep one")
        kept = {name: values for name, values in grid.items() if name not in own}
        yield _Crossed(variant, own, axes, kept | axes)


def _with_learners(
    crossed: _Crossed, added: Sequence[FoundLearner], settings: dict[str, Any], inputs: Inputs
) -> _Crossed:
    variant, own, own_axes, axes = crossed
    game, values, playing = inputs.game(variant.game).spec, settings | own, []
    for learner in added:
        if obstacle := _obstacle(learner.cls, game, values):
            inputs.note(_left_out(learner, variant.label, obstacle))
        else:
            playing.append(learner)
    if not playing:
        return crossed
    others = axes.get("learner", [values.get("learner", game.default_learner)])
    return _Crossed(variant, own, own_axes, axes | {"learner": [*others, *playing]})


def _left_out(learner: FoundLearner, label: str, reason: str) -> str:
    return f"Note: {learner.name} is left out{_place(label, {})}: {reason}."


def _obstacle(learner: type["Learner"], game: GameSpec, values: dict[str, Any]) -> str | None:
    if not learner.suits(game):
        return f"it doesn't play the {game.name} game"
    if values.get("labels") == "private" and learner.passes_words and not learner.translates_words:
        return "it passes words, and doesn't translate private labels"
    if values.get("weight") is not None:
        from conv_agents.protocol.declarations import why_weights_are_lost

        return why_weights_are_lost(learner)
    return None


def _flat(values: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `q.alpha = 0.2` as a table inside a table."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if type(value) is dict and value and name != "start":
            flat |= {f"{name}.{inner}": item for inner, item in value.items()}
        else:
            flat[name] = value
    return flat


def _axes(grid: Mapping[str, Any]) -> Axes:
    axes: Axes = {}
    for name, values in _flat(grid).items():
        is_array = isinstance(values, np.ndarray) and values.ndim
        if not (is_array or isinstance(values, list | tuple | range)) or not len(values[:1]):
            raise InputError(f"the axis {name} should be a list of values (got {values!r:.80})")
        if len(values[: MAX_CELLS + 1]) > MAX_CELLS:  # a whole range may be too long for len()
            raise InputError(f"the axis {name} has more values than a study's {MAX_CELLS:,} cells")
        axes[name] = values.tolist() if is_array else values
    return axes


def _require_finite(values: Mapping[str, Any]) -> None:
    """An iterator may never end, and would be empty for every cell but the first."""
    for name, value in values.items():
        if isinstance(value, Iterator) or (isinstance(value, range) and value[MAX_ITEMS:]):
            raise InputError(
                f"{name} should be a list of at most {MAX_ITEMS:,} items (got {value!r:.80})"
            )


def _place(label: str, point: Mapping[str, Any]) -> str:
    parts = [f"variant {label!r}"] if label else []
    parts += [f"{name}={as_text(value):.60}" for name, value in point.items()]
    return f" [in {', '.join(parts)}]".replace("\n", " ") if parts else ""
