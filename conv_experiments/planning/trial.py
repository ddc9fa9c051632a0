"""A trial: everything that decides a run except its seed."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import is_
from typing import TYPE_CHECKING, Annotated, Any, Self
from weakref import WeakKeyDictionary

from pydantic import Field

import conv_agents
import conv_envs
from conv_agents.measurement.measurement import Adoption, measure_for
from conv_agents.measurement.recorded import Quantities
from conv_agents.measurement.shares import require_time_after, shares_kept
from conv_agents.measurement.target import read_target, require_reachable
from conv_agents.partners import among_partners
from conv_agents.protocol.lifecycle import require_start
from conv_agents.protocol.parameters import owner_of
from conv_agents.training.result import Result
from conv_agents.training.start import Start, fingerprint, read_start
from conv_envs.game.spec import GameSpec
from conv_envs.validation import InputError, check, unknown
from conv_experiments.columns import RUN_COLUMNS
from conv_experiments.planning import parameter_files
from conv_experiments.planning.by_agent import described_parameters, node_identity
from conv_experiments.planning.cell import Cell, plain, target_setting
from conv_experiments.planning.games import FoundGame
from conv_experiments.planning.inputs import Inputs
from conv_experiments.planning.options import Options
from conv_experiments.planning.population import (
    Member,
    assign_parameters,
    parameter_key,
    read_population,
    require_free_names,
)
from conv_experiments.planning.recorded import PREFIX, Recorded, require_own_columns
from conv_experiments.planning.relevance import applied_settings, default_limit

if TYPE_CHECKING:
    from conv_agents import Learner

Seed = Annotated[int, Field(ge=0, lt=2**53, strict=True)]  # exact in JSON and in a spreadsheet
MOST_STORED_VALUES = 10_000_000  # in one run's history, which is stored and read in one piece
_ALSO_PARAMETERS = {"threshold", "start", "target", "burn_in", "every"}  # in a learner, perhaps
_OF_A_CELL = ("game", "study_seed")  # its columns, besides the trial's settings

# For each trial and class, `_declared` and the defaults to pin. They hold only in this process.
_PINNED: "WeakKeyDictionary[Trial, dict[type, tuple[list[Any], dict[str, Any]]]]" = (
    WeakKeyDictionary()
)


def run_seed(study_seed: int, run: int) -> int:
    """Return the seed of one of a study's runs.

    Run 0 takes the study's own, so any reported seed replays as `convzoo run --seed`.

    Args:
        study_seed: the study's `seed`.
        run: the run's number, counted from 0.
    """
    if run == 0:
        return study_seed
    return int.from_bytes(hashlib.sha256(b"%d/%d" % (study_seed, run)).digest()[:8]) >> 11


@dataclass(frozen=True, eq=False)
class Trial:
    """One game and its learners, with every setting checked, ready to `run` with any seed.

    Make one with `resolve`. It carries its network and its learners' source to any worker.
    """

    found_game: FoundGame
    keywords: dict[str, Any]  # the environment's, with a network file already loaded
    members: tuple[Member, ...]
    advice: dict[str, Any] | None  # all its parameters, if it is on
    limit: int
    hold: int
    threshold: float
    start: Start | None
    play_on: bool
    adoption: Adoption | None
    settings: dict[str, Any]  # all of the above, flat and plain: defaults filled in, idle ones None
    identity: dict[str, Any]  # the version of the rules, and the hashes of the user's files
    accepted: frozenset[str]  # every name that it could have been given a value for
    target: tuple[int, ...] | None = None
    burn_in: int = 0
    record: Quantities = field(default_factory=dict)
    every: int | None = None
    tested_among: str | None = None

    @property
    def game(self) -> str:
        """The name of its game."""
        return self.found_game.name

    @property
    def spec(self) -> GameSpec:
        """Its game, loaded in this process."""
        return self.found_game.spec

    @classmethod
    def resolve(
        cls,
        game: str | GameSpec | FoundGame,
        values: Mapping[str, Any],
        inputs: Inputs | None = None,
        strict: bool = True,
    ) -> Self:
        """Check named values, fill in the rest, and return the trial.

        Args:
            game: as in a `Study`.
            values: settings, options and parameters, by the names that a study uses.
            inputs: loads networks and learners, by default from the working folder.
            strict: whether a name that doesn't apply is an error. Otherwise it is skipped.
        """
        inputs = inputs or Inputs()
        game = inputs.game(game)
        require_free_names(spec := game.spec)
        options = check(Options, _among(values, Options.model_fields))
        population = options.learner if "learner" in values else spec.default_learner
        found = [(inputs.learner(name), share) for name, share in read_population(population)]
        members, accepted = assign_parameters(spec, found, values)
        members = parameter_files.with_files_read(members, inputs)
        advice_defaults = conv_agents.TeacherStudent.defaults(spec) if options.advice else {}
        accepted |= {*spec.settings.model_fields, *Options.model_fields, *advice_defaults}
        accepted |= {name for name in values if name.startswith(PREFIX)}
        if strict:
            cls.require_accepted(values, accepted)

        for learner, _ in found:
            for name in learner.cls.defaults(spec).keys() & _ALSO_PARAMETERS & values.keys():
                inputs.note(f"Note: {name} is the run's. {learner.short_name}'s is learner.{name}.")

        needs = [block for learner, _ in found for block in learner.cls.for_game(spec).needs]
        implied = parameter_files.implied_settings(members)
        given = {"observe": needs} | _among({**implied, **values}, spec.settings.model_fields)
        checked = spec.checked_settings(given)
        network, recorded = inputs.network(checked), Recorded.among(values, inputs)
        found_settings = checked.model_copy(update={"network": network.value})
        trial = cls(
            found_game=game,
            keywords=dict(checked) | {"network": network.value, "columns": None, "nodes": None},
            members=members,
            advice=advice_defaults | _among(values, advice_defaults) if options.advice else None,
            limit=options.limit or default_limit(checked),
            hold=options.hold,
            threshold=options.threshold,
            start=None,
            play_on=options.play_on,
            adoption=options.adoption,
            settings={},
            identity={
                "rules": conv_envs.RULES_VERSION,
                **network.identity,
                "learner": "+".join(filter(None, (each.hash for each, _ in found))) or None,
                **game.identity(found_settings),
                **recorded.identity,
                **parameter_files.file_identity(members),
            },
            accepted=frozenset(accepted),
            burn_in=options.burn_in,
            record=recorded.functions,
            every=options.every,
            tested_among=options.tested_among,
        )
        if options.target is not None:
            trial = trial._aimed_at(options.target)
        if options.start is not None:
            trial = trial._started(options.start, inputs)
        of_game = applied_settings(found_settings, trial.limit) | network.settings
        settings, of_nodes = trial._described(of_game)
        settings["record"] = recorded.setting
        require_own_columns(trial.record, {*settings, *RUN_COLUMNS, *spec.metrics, *_OF_A_CELL})
        trial._check_means_and_series(inputs)
        return replace(trial, settings=plain(settings), identity=trial.identity | of_nodes)

    @staticmethod
    def require_accepted(
        names: Iterable[str], accepted: Collection[str], kind: str = "setting or parameter"
    ) -> None:
        """Raise an InputError if one of `names` isn't `accepted`, calling it a `kind`."""
        for name in names:
            if name not in accepted:
                if name in conv_agents.TeacherStudent.__annotations__:
                    raise InputError(f"{name} is a parameter of advice, which is off")
                alike = [other for other in accepted if ("." in other) == ("." in name)]
                raise unknown(kind, name, alike)

    def cell(self, seed: int, runs: int, label: str = "") -> Cell:
        """Return the cell that stores `runs` of its runs under a study's `seed` and a `label`."""
        return Cell(label, self.game, self.settings | {"study_seed": seed}, self.identity, runs)

    def settings_for(self, name: str) -> list[str]:
        """Return what its `settings` call a name that it accepts.

        A mix has `alpha` for each member.
        """
        if name == "adoption":
            return ["measured_on"]
        if name.startswith(PREFIX):
            return ["record"]
        if name in self.settings:
            return [name]
        bare = name.rpartition(".")[2]
        return [own for own in self.settings if own.rpartition(".")[2] == bare]

    @property
    def stored_values(self) -> int:
        """How many numbers `every` has a store keep of a run that is played to its limit."""
        # Time, adoption, efficacy, specificity and reward are always kept.
        series = 5 + shares_kept(self.environment().core) + len(self.record)
        return series * -(-self.limit // (self.every or self.limit))

    def environment(self) -> Any:
        """Return a new environment with its game's settings."""
        return conv_envs.GameEnv(self.spec, **self.keywords)

    def run(
        self,
        seed: int,
        watch: Callable[[Any], None] | None = None,
        env: Any = None,
        stories: bool = True,
        trackers: Iterable[Any] = (),
    ) -> Result:
        """Play one run, and return its result.

        Args:
            seed: for the game and the learners.
            watch: is called after each unit of time, as in `train`.
            env: one from `environment`, if a watcher needs to know it beforehand.
            stories: whether the result keeps its agents and its network.
            trackers: as in `train`.
        """
        env = self.environment() if env is None else env
        following: dict[str, Any] = {"stories": stories, "watch": watch, "trackers": trackers}
        return conv_agents.train(env, self.learner(env, seed), seed, **self.options, **following)

    def learner(self, env: Any, seed: int | None = None) -> "Learner":
        """Return a new learner for `env`, with any advice and mix. It may have its own `seed`."""
        return self._combined(self._advised(self._learners(env, seed), env, seed), env, seed)

    @property
    def options(self) -> dict[str, Any]:
        """Its keywords for `train`."""
        names = "limit", "hold", "threshold", "start", "play_on", "adoption", "target", "burn_in"
        return {name: getattr(self, name) for name in (*names, "record")}

    def _aimed_at(self, given: Any) -> Self:
        world = self.environment().core
        target = read_target(given, world)
        world.reset(0, tables=False)  # only a run's rules know what they bar
        require_reachable(target, world)
        return replace(self, target=target)

    def _check_means_and_series(self, inputs: Inputs) -> None:
        require_time_after(self.burn_in, self.limit)
        if (self.burn_in or self.record) and not self.play_on:
            inputs.note_once(
                "Note: without play_on, a run ends once its convention has held, and its means "
                "over time cover only what was played."
            )
        if self.every and (values := self.stored_values) > MOST_STORED_VALUES:
            raise InputError(
                f"every={self.every} would store {values:,} numbers for each run, and at most "
                f"{MOST_STORED_VALUES:,} can be kept: raise every, or lower limit"
            )

    def _started(self, given: Any, inputs: Inputs) -> Self:
        """A network's hash leaves out its attributes, so choices get one of their own."""
        start = read_start(given, self.environment().core)
        if start.note:
            inputs.note_once(f"Note: {start.note}.")
        hashed = {} if start.choices is None else {"start": fingerprint(start.choices)}
        return replace(self, start=start, identity=self.identity | hashed)

    def _learners(self, env: Any, seed: int | None) -> list["Learner"]:
        return [
            each.learner.cls(env, seed=seed, **self._pinned(each) | each.parameters)
            for each in self.members
        ]

    def _pinned(self, member: Member) -> dict[str, Any]:
        """Return the planned defaults that its class no longer has, or lacks in this worker.

        They are found once, and again only if the class is changed.
        """
        cls, known, declared = member.learner.cls, _PINNED.setdefault(self, {}), _declared(member)
        if cls not in known or not all(map(is_, known[cls][0], declared)):
            now = cls.defaults(self.spec)
            changed = {
                name: value
                for name, value in member.defaults.items()
                if now.get(name) is not value and plain(now.get(name)) != plain(value)
            }
            known[cls] = declared, changed
        return known[cls][1]

    def _advised(self, learners: list["Learner"], env: Any, seed: int | None) -> list["Learner"]:
        """In a mix, advice passes among agents of one kind: others' values would mean nothing."""
        if self.advice is None:
            return learners
        return [conv_agents.TeacherStudent(each, env, seed, **self.advice) for each in learners]

    def _combined(self, learners: list["Learner"], env: Any, seed: int | None) -> "Learner":
        pairs = list(zip(learners, (member.share for member in self.members), strict=True))
        tested = learners[0] if len(pairs) == 1 else conv_agents.Mixed(env, pairs, seed=seed)
        return among_partners(env, tested, self.tested_among, seed)

    def _described(self, game_settings: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """Build everything once, which checks it. Returns its settings, and `node_identity`."""
        env = self.environment()
        learners = self._learners(env, 0)
        advised = self._advised(learners, env, 0)
        population = self._combined(advised, env, 0)
        mixed = len(advised) > 1
        if self.start is not None:
            require_start(population)
        names = [m.learner.name + (f"={m.share:.12g}" if mixed else "") for m in self.members]
        described: dict[str, Any] = {"learner": "+".join(names), "advice": self.advice is not None}
        described["passes_messages"] = population.passes_messages
        described |= {"tested_among": self.tested_among} if self.tested_among else {}
        if self.advice is not None:
            described |= described_parameters(advised[0])
        for member, learner in zip(self.members, learners, strict=True):
            # Keywords of a class's own __init__ are not among its checked parameters.
            used = learner.defaults(self.spec) | member.parameters | described_parameters(learner)
            for name, value in (used | parameter_files.file_names(learner)).items():
                own = f"{member.learner.short_name}.{name}"
                described[own if mixed else parameter_key(self.spec, name)] = value
        timing = {"limit": self.limit, "hold": self.hold, "play_on": self.play_on}
        measure = {"measured_on": measure_for(env.game, self.adoption), "threshold": self.threshold}
        start = {"start": None if self.start is None else self.start.name}
        long_run = {"target": target_setting(self.target), "burn_in": self.burn_in}
        long_run["every"] = self.every
        settings = described | game_settings | timing | measure | start | long_run
        return settings, node_identity(population, env.core.source)


def _declared(member: Member) -> list[Any]:
    """Return the objects that give its class's defaults, which are quick to read."""
    owner: Any = owner_of(member.learner.cls)
    of_init = (getattr(owner.__init__, name, None) for name in ("__defaults__", "__kwdefaults__"))
    return [*of_init, *(getattr(owner, name, None) for name in member.defaults)]


def _among(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}
