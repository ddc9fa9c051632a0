"""The contract suite that every bundled learner passes, for anybody's learner."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any, get_args

from conv_agents.contract.bench import Bench, Factory
from conv_agents.contract.checks import CHECKS
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.one_agent import as_learner
from conv_envs.checks.contract import ContractError, advice_for
from conv_envs.game.registry import game_names, installed_games
from conv_envs.game.settings import Block
from conv_envs.game.spec import GameSpec
from conv_envs.validation import InputError, unknown

__all__ = ["ContractError", "check_learner"]


def check_learner(
    learner: type | Factory,
    parameters: Mapping[str, Any] | None = None,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    skip: Collection[str] = (),
) -> list[tuple[str, str]]:
    """Try a learner in tiny games, and raise a `ContractError` that lists what to mend.

    Args:
        learner: a `Learner` or `Agent` class, or a function that builds an unseeded learner, such
            as `lambda env: TeacherStudent(MultipleQ(env), env)`.
        parameters: the learner's keywords.
        settings: changes to the tiny games, such as `{"coordination": {"n_actions": 2}}`.
        skip: checks that your method breaks on purpose.

    Returns:
        Each (game, check) that it passed.
    """
    for check in {*skip} - CHECKS.keys():
        raise unknown("check", check, CHECKS)
    for game in {*(settings or ())} - {*game_names()}:
        raise unknown("game", game, game_names())
    if isinstance(learner, type) or not callable(learner):
        learner = as_learner(learner)
        _require_declarations(learner)
    build = partial(learner, **(parameters or {}))
    benches = [
        Bench(build, game, (settings or {}).get(game.name, {})) for game in installed_games()
    ]
    failures: dict[tuple[str, str], str] = {}
    passed, cause, name = [], None, ""
    for bench, sample in _suited(benches, getattr(learner, "suits", None), failures):
        name = type(sample).__name__
        for check, run_check in CHECKS.items():
            if check in skip:
                continue
            try:
                run_check(bench)
                passed.append((bench.game.name, check))
            except Exception as error:
                failures[bench.game.name, check], cause = advice_for(error), cause or error
            if (bench.game.name, "playing") in failures:  # every other check would say the same
                break
    if failures:
        raise ContractError(name, failures, "learner") from cause
    return passed


def _suited(
    benches: list[Bench],
    suits: Callable[[GameSpec], bool] | None,
    failures: dict[tuple[str, str], str],
) -> Iterator[tuple[Bench, Learner]]:
    """The games that it plays. A function declares none, so there a refusal decides."""
    refusals = []
    for bench in benches:
        env = bench.env(observe=bench.game.blocks)
        try:
            sample = bench.build(env)
        except InputError as refusal:
            if suits is not None and suits(bench.game):
                raise
            refusals.append(refusal)
            continue
        if not isinstance(sample, Learner):
            raise InputError(f"the function should return a Learner (got {sample!r:.60})")
        if not hasattr(sample, "parameters"):
            advice = "call super().__init__(env, seed, **parameters) first in __init__"
            raise ContractError(
                type(sample).__name__, {(bench.game.name, "refusals"): advice}, "learner"
            )
        if sample.suits(bench.game):
            bench.needs = sample.needs
            yield bench, sample
        else:
            failures[bench.game.name, "refusals"] = (
                "it accepts a game that isn't in `games`: list it, or leave require_fit() alone"
            )
    if len(refusals) == len(benches):
        raise refusals[0]


def _require_declarations(learner: type[Learner]) -> None:
    advice = []
    declared = {"needs": (learner.needs, get_args(Block))}
    if learner.games is not None:
        declared["games"] = learner.games, tuple(game_names())
    for name, (value, allowed) in declared.items():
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
        raise ContractError(
            learner.__name__, {("any game", "declarations"): "; ".join(advice)}, "learner"
        )
