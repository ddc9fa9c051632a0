"""What a learner's class declares and promises, and whether that lets it play in a game."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from pettingzoo import ParallelEnv

from conv_agents.protocol.forgetting import require_forget
from conv_envs.env.parallel_env import GameEnv
from conv_envs.validation import InputError

Method = TypeVar("Method", bound=Callable[..., Any])

# Each promise about a learner's code, with the methods of the protocol that could break it.
PROMISES = {
    "changes_one_row": {"act", "learn", "table", "rewiring", "rewired"},
    "reads_only_needs": {"act", "probabilities", "learn", "policy", "needs"},
    "translates_words": {"reset", "resumed", "forget", "act", "learn", "policy"},
}


def game_of(env: Any) -> GameEnv:
    """Return our environment from inside any wrappers."""
    game = getattr(env, "unwrapped", None)
    if not isinstance(game, GameEnv) or not isinstance(env, ParallelEnv):
        raise InputError(
            "env should be one of our games on the parallel API, such as LexiconGameEnv(), "
            f"wrapped or not (got {type(env).__name__})"
        )
    return game


def inherit_promises(kind: Any, root: type) -> None:
    """Give a new class its bases' promises, but for those whose methods are overridden since.

    A base's method that is no part of the protocol in `root` may be called by any that is, so
    overriding it ends every promise.
    """
    kind._own_promises = {name: vars(kind)[name] for name in PROMISES if name in vars(kind)}
    for promise, concerned in PROMISES.items():
        overridden: set[str] = set()
        for base in kind.__mro__:
            if promise in (made := vars(base).get("_own_promises", vars(base))):
                helpers = {name for name in overridden if callable(getattr(base, name, None))}
                is_ended = overridden & concerned or helpers - {*dir(root)}
                setattr(kind, promise, False if is_ended else made[promise])
                break
            overridden |= vars(base).keys()


def takes_observation(policy: Callable[..., Any]) -> bool:
    """Return whether it is `policy(self, observation)`. A rule has more arguments than that."""
    _, *others = inspect.signature(policy).parameters.values()
    named = [each for each in others if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return len(named) == 1 and (
        named[0].default is named[0].empty or named[0].name == "observation"
    )


def require_marked_rules(kind: type) -> None:
    """Raise if a method takes the arguments of one for a single agent, without `@rule`."""
    for name in "act", "learn", "policy", "probabilities":
        method, signs = (
            vars(kind).get(name),
            {"i", "chances" if name == "probabilities" else "bits"},
        )
        if inspect.isfunction(method) and signs <= {*inspect.getfullargspec(method).args}:
            raise InputError(f"{kind.__name__}.{name} is written for one agent: add @rule")


def refuses_a_start(reason: str) -> Callable[[Method], Method]:
    """Mark a `start_from`, so that `start=` is refused with this reason before any play."""

    def marked(method: Any) -> Any:
        method.refusal = reason
        return method

    return marked


def require_fit(learner: Any, game: GameEnv) -> None:
    """Raise unless the learner's declarations and sizes let it play in this environment."""
    name = type(learner).__name__
    settings, played = game.settings, game.game.name
    if learner.games is not None and played not in learner.games:
        raise InputError(
            f"{name} plays the {' or '.join(learner.games)} game, not the {played} game"
        )
    if played != learner.game:
        raise InputError(f"{name} was built for the {learner.game} game")
    if settings.rounds_per_unit != learner.rounds_per_unit:
        raise InputError(
            f"{name} was built for {learner.rounds_per_unit} rounds in each {game.core.time_unit}"
        )
    if (shape := (game.core.n_agents, *settings.shape)) != learner.shape:
        raise InputError(
            f"{name} was built for (agents, concepts, actions) = {learner.shape}, "
            f"and this environment has {shape}"
        )
    if settings.weight is not None and (
        reason := why_weights_are_lost(type(learner), learner.passes_words)
    ):
        raise InputError(f"{name} can't play with weight: {reason}")
    if settings.turnover:
        require_forget(type(learner))
    for block in learner.needs:
        if block not in game.game.blocks:
            raise InputError(f"{name} needs the {block!r} block, which the {played} game lacks")
        if block not in settings.observe:
            raise InputError(
                f"{name} needs the {block!r} block: add it to observe (now {settings.observe})"
            )
    if learner.obeys_masks and settings.masks == "off" and settings.bars_actions:
        raise InputError(f"{name} obeys masks: set masks to 'info' or 'observation'")
    if learner.passes_words and not learner.translates_words and settings.labels == "private":
        raise InputError(
            f"{name} passes words between agents, and doesn't translate them: "
            "it needs labels='common'"
        )


def why_weights_are_lost(kind: Any, passes_words: bool = False) -> str | None:
    """Return what would let a class treat a weak tie like a strong one, if anything."""
    if kind.heeds_weights:
        return None
    if "neighbour_payoffs" in kind.needs:
        return "it reads neighbour_payoffs, which shows every neighbour's games alike"
    if kind.passes_messages or passes_words:
        return "it passes messages along edges, whatever their weights"
    return None
