"""The contract suite that every bundled learner passes, for anybody's learner."""

import traceback
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, get_args

from conv_agents.contract.bench import Bench, Breach, Factory
from conv_agents.contract.checks import CHECKS
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.one_agent import as_learner
from conv_envs.engine.settings import SETTINGS, Block
from conv_envs.validation import InputError, unknown


class ContractError(AssertionError):
    """A learner broke the contract. `failures` says what to mend, by (game, check)."""

    def __init__(self, name: str, failures: dict[tuple[str, str], str]) -> None:
        lines = [f"- {check} ({game}): {advice}" for (game, check), advice in failures.items()]
        super().__init__("\n".join([f"{name} breaks the learner contract:", *lines]))
        self.name, self.failures = name, failures

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.failures)


def check_learner(
    learner: type | Factory,
    parameters: Mapping[str, Any] | None = None,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    skip: Collection[str] = (),
) -> list[tuple[str, str]]:
    """Try a learner in tiny games. Raises ContractError, or returns the (game, check)s passed.

    `learner` is a `Learner` or `Agent` class, or a function that builds an unseeded learner for an
    environment; `parameters` are its keywords. `settings` changes the tiny games, by game:
    `{"coordination": {"n_actions": 2}}`. `skip` names checks to leave out.
    """
    for check in {*skip} - CHECKS.keys():
        raise unknown("check", check, CHECKS)
    for game in {*(settings or ())} - SETTINGS.keys():
        raise unknown("game", game, SETTINGS)
    if isinstance(learner, type) or not callable(learner):
        learner = as_learner(learner)
        _require_declarations(learner)
    build = partial(learner, **(parameters or {}))
    benches = [Bench(build, game, (settings or {}).get(game, {})) for game in SETTINGS]
    failures: dict[tuple[str, str], str] = {}
    passed, cause, name = [], None, ""
    for bench, sample in _suited(benches, getattr(learner, "games", None), failures):
        name = type(sample).__name__
        for check, run_check in CHECKS.items():
            if check in skip:
                continue
            try:
                run_check(bench)
                passed.append((bench.game, check))
            except Breach as breach:
                failures[bench.game, check] = str(breach)
            except Exception as error:
                failures[bench.game, check], cause = _crash(error), cause or error
            if (bench.game, "playing") in failures:  # every other check would say the same
                break
    if failures:
        raise ContractError(name, failures) from cause
    return passed


def _suited(
    benches: list[Bench], declared: Collection[str] | None, failures: dict[tuple[str, str], str]
) -> Iterator[tuple[Bench, Learner]]:
    """The games that it plays. A function declares none, so there a refusal decides."""
    refusals = []
    for bench in benches:
        env = bench.env(observe=bench.all_blocks)
        try:
            sample = bench.build(env)
        except InputError as refusal:
            if declared is not None and bench.game in declared:
                raise
            refusals.append(refusal)
            continue
        if not isinstance(sample, Learner):
            raise InputError(f"the function should return a Learner (got {sample!r:.60})")
        if not hasattr(sample, "parameters"):
            advice = "call super().__init__(env, seed, **parameters) first in __init__"
            raise ContractError(type(sample).__name__, {(bench.game, "refusals"): advice})
        if bench.game in sample.games:
            bench.needs = sample.needs
            yield bench, sample
        else:
            failures[bench.game, "refusals"] = (
                "it accepts a game that isn't in `games`: list it, or leave require_fit() alone"
            )
    if len(refusals) == len(benches):
        raise refusals[0]


def _require_declarations(learner: type[Learner]) -> None:
    advice = []
    for name, allowed in (("needs", get_args(Block)), ("games", tuple(SETTINGS))):
        value = getattr(learner, name)
        if isinstance(value, str) or not {*value} <= {*allowed} or not (value or name == "needs"):
            advice.append(
                f"`{name}` should be a tuple of some of {', '.join(allowed)}, "
                f"such as {allowed[:1]} (got {value!r})"
            )
    if not isinstance(learner.publishes, str | None):
        advice.append(
            f"`publishes` should be None or a kind, such as 'Q' (got {learner.publishes})"
        )
    if advice:
        raise ContractError(learner.__name__, {("any game", "declarations"): "; ".join(advice)})


def _crash(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    place = f"{frames[-1].name}(), {Path(frames[-1].filename).name} line {frames[-1].lineno}"
    return f"{type(error).__name__} in {place}: {error}"
