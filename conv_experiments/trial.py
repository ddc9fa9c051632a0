"""A trial: everything that decides a run except its seed."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import Field

import conv_agents
import conv_envs
from conv_agents.result import Result
from conv_envs.settings import SETTINGS
from conv_envs.validation import InputError, check, unknown
from conv_experiments.inputs import Inputs
from conv_experiments.options import DEFAULT_LEARNERS, Options
from conv_experiments.registry import FoundLearner
from conv_experiments.store.cell import Cell, plain
from conv_experiments.store.reading import RUN_COLUMNS

if TYPE_CHECKING:
    from conv_agents import Learner

Seed = Annotated[int, Field(ge=0, lt=2**53, strict=True)]  # exact in JSON and in a spreadsheet


def run_seed(study_seed: int, run: int) -> int:
    """The seed of a study's run, counted from 0.

    Run 0 takes the study's own, so any reported seed replays as `convzoo run --seed`.
    """
    if run == 0:
        return study_seed
    return int.from_bytes(hashlib.sha256(b"%d/%d" % (study_seed, run)).digest()[:8]) >> 11


class Member(NamedTuple):
    """A learner, and its share of the population."""

    learner: FoundLearner
    share: float
    parameters: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Trial:
    """Make one with `resolve`. It carries its network and its learners' source to any worker."""

    game: str
    keywords: dict[str, Any]  # the environment's, with a network file already loaded
    members: tuple[Member, ...]
    advice: dict[str, Any] | None  # its parameters, if it is on
    limit: int
    hold: int
    play_on: bool
    settings: dict[str, Any]  # all of the above with every default filled in, flat and plain
    identity: dict[str, Any]  # the version of the rules, and the hashes of the user's files
    accepted: frozenset[str]  # every name that it could have been given a value for

    @classmethod
    def resolve(
        cls, game: str, values: Mapping[str, Any], inputs: Inputs | None = None, strict: bool = True
    ) -> Self:
        """Check named values and fill in the rest. Unless `strict`, skip names that don't apply."""
        if game not in SETTINGS:
            raise unknown("game", game, SETTINGS)
        inputs = inputs or Inputs()
        options = check(Options, _among(values, Options.model_fields))
        population = options.learner if "learner" in values else DEFAULT_LEARNERS[game]
        found = [(inputs.learner(name), share) for name, share in _population(population)]
        members, accepted = _members(game, found, values)
        advice_names = conv_agents.TeacherStudent.defaults(game) if options.advice else {}
        accepted |= {*SETTINGS[game].model_fields, *Options.model_fields, *advice_names}
        if strict:
            cls.require_accepted(values, accepted)

        needs = [block for learner, _ in found for block in learner.cls.needs]
        given = {"observe": needs} | _among(values, SETTINGS[game].model_fields)
        checked = check(SETTINGS[game], given)
        network = inputs.network(checked.network, checked.columns)
        trial = cls(
            game=game,
            keywords=dict(checked) | {"network": network.value, "columns": None},
            members=members,
            advice=_among(values, advice_names) if options.advice else None,
            limit=options.limit or max(1, checked.max_cycles // checked.rounds_per_unit),
            hold=options.hold,
            play_on=options.play_on,
            settings={},
            identity={
                "rules": conv_envs.RULES_VERSION,
                "network": network.hash,
                "learner": "+".join(filter(None, (each.hash for each, _ in found))) or None,
            },
            accepted=frozenset(accepted),
        )
        return replace(trial, settings=plain(trial._described(dict(checked) | network.settings)))

    @staticmethod
    def require_accepted(
        names: Iterable[str], accepted: Collection[str], kind: str = "setting or parameter"
    ) -> None:
        for name in names:
            if name not in accepted:
                if name in conv_agents.TeacherStudent.defaults("lexicon"):
                    raise InputError(f"{name} is a parameter of advice, which is off")
                alike = [other for other in accepted if ("." in other) == ("." in name)]
                raise unknown(kind, name, alike)

    def cell(self, seed: int, runs: int, label: str = "") -> Cell:
        return Cell(label, self.game, self.settings | {"study_seed": seed}, self.identity, runs)

    def environment(self) -> Any:
        from conv_envs.games import ENVIRONMENTS

        return ENVIRONMENTS[self.game](**self.keywords)

    def run(self, seed: int, watch: Callable[[Any], None] | None = None, env: Any = None) -> Result:
        """Play one run, in `env` if a watcher needs to know the environment beforehand."""
        env = self.environment() if env is None else env
        learner = self._combined(self._learners(env, seed), env, seed)
        return conv_agents.train(
            env, learner, seed, limit=self.limit, hold=self.hold, play_on=self.play_on, watch=watch
        )

    def _learners(self, env: Any, seed: int) -> list["Learner"]:
        return [each.learner.cls(env, seed=seed, **each.parameters) for each in self.members]

    def _combined(self, learners: list["Learner"], env: Any, seed: int) -> "Learner":
        learner = learners[0]
        if len(learners) > 1:
            shares = [member.share for member in self.members]
            learner = conv_agents.Mixed(env, list(zip(learners, shares, strict=True)), seed=seed)
        if self.advice is not None:
            learner = conv_agents.TeacherStudent(learner, env, seed=seed, **self.advice)
        return learner

    def _described(self, game_settings: dict[str, Any]) -> dict[str, Any]:
        """Build everything once, which checks it, and read back the values that it will use."""
        env = self.environment()
        learners = self._learners(env, 0)
        whole = self._combined(learners, env, 0)
        mixed = len(learners) > 1
        names = [m.learner.name + (f"={m.share:.12g}" if mixed else "") for m in self.members]
        described: dict[str, Any] = {"learner": "+".join(names), "advice": self.advice is not None}
        for member, learner in zip(self.members, learners, strict=True):
            for name, value in learner.parameters.items():
                own = f"{member.learner.short_name}.{name}"
                described[own if mixed else parameter_key(self.game, name)] = value
        if self.advice is not None:
            described |= whole.parameters
        timing = {"limit": self.limit, "hold": self.hold, "play_on": self.play_on}
        return described | game_settings | timing


def parameter_key(game: str, name: str) -> str:
    """A learner's parameter goes by its plain name, unless that means something else."""
    taken = (SETTINGS[game].model_fields, Options.model_fields, RUN_COLUMNS, ("game", "runs"))
    return f"learner.{name}" if any(name in names for names in taken) else name


def _among(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}


def _population(learner: Any) -> list[tuple[Any, float]]:
    """Read one learner, "gist-q=0.3+q=0.7", or a list of (learner, share) pairs."""
    if isinstance(learner, type) or (isinstance(learner, str) and "=" not in learner):
        return [(learner, 1.0)]
    try:
        pairs = learner
        if isinstance(learner, str):
            pairs = [part.rsplit("=", 1) for part in re.split(r"\s*\+\s*", learner.strip())]
        shares = [(name, float(share)) for name, share in pairs]
    except (TypeError, ValueError):
        raise InputError(
            f"learner should be a name, or a mix such as 'gist-q=0.3+q=0.7' (got {learner!r:.80})"
        ) from None
    if not all(share >= 0 for _, share in shares) or abs(sum(s for _, s in shares) - 1) > 1e-6:
        raise InputError(f"the learners' shares should be 0 or more and sum to 1 (got {learner!r})")
    return [(name, share) for name, share in shares if share]


def _members(
    game: str, found: list[tuple[FoundLearner, float]], values: Mapping[str, Any]
) -> tuple[tuple[Member, ...], set[str]]:
    """Deal out the parameters. `q.alpha` is for q alone, and beats `alpha`, which is for all."""
    if len({learner.short_name for learner, _ in found}) < len(found):
        raise InputError("the learners of a mix should have different names")
    members, accepted = [], set()
    for learner, share in found:
        parameters = {}
        for name in learner.cls.defaults(game):
            keys = (parameter_key(game, name), f"learner.{name}", f"{learner.short_name}.{name}")
            accepted.update(keys)
            if given := [key for key in keys if key in values]:
                parameters[name] = values[given[-1]]
        members.append(Member(learner, share, parameters))
    return tuple(members), accepted
