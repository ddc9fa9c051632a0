"""What a world requires of its settings, of the machine and of its callers."""

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.engine.network_source import NetworkSource
from conv_envs.engine.observation import MOST_MASK_ENTRIES
from conv_envs.game.forgetting import require_forgetting
from conv_envs.game.rules import Rules
from conv_envs.game.settings import GameSettings
from conv_envs.game.spec import GameSpec
from conv_envs.jit.arrays import copy_if_within
from conv_envs.processes.relinking import NO_STRANGERS
from conv_envs.validation import InputError, require_memory


def require_playable(game: GameSpec, settings: GameSettings) -> None:
    """Raise if the settings ask for something that has no meaning in this game."""
    if settings.turnover:
        require_forgetting(game.rules_type)
    if settings.relink and game.rules_type.failures is Rules.failures:
        raise InputError(
            f"relink needs to know which games failed, and the rules of the {game.name} game "
            "don't say: give them failures()"
        )
    if settings.relink and settings.network == "complete":
        raise InputError(NO_STRANGERS)


def require_not_a_setting(settings: GameSettings, name: str, value: object) -> None:
    """Raise if an attribute is being given the name of a setting, which would change nothing."""
    is_setting = name in vars(settings) and name != "max_cycles"
    if name == "settings" or (is_setting and not _is_same(value, getattr(settings, name))):
        raise InputError(
            f"{name} can't be changed once a game is made, and only max_cycles and render_mode "
            "can: make another environment, and go on there with train(..., resume=True)"
        )


def _is_same(value: object, setting: object) -> bool:
    return value is setting or (np.isscalar(value) and value == setting)


def require_room(settings: GameSettings, source: NetworkSource, n_worlds: int) -> None:
    concepts, actions = settings.shape
    n_agents, observe = n_worlds * source.n_agents, settings.observe
    entries = 2 * n_worlds * source.n_edges
    row = 6 * actions if settings.keeps_action_rows else min(actions, MOST_MASK_ENTRIES)
    cells = n_agents * (4 * concepts + row + 16) + entries
    cells += shows_tables(settings) * 2 * n_agents * concepts * actions
    cells += (settings.labels == "private") * 5 * n_agents * actions
    cells += ("neighbour_values" in observe) * 2 * entries * (actions + 4)
    cells += bool(settings.relink) * 8 * (n_agents * settings.rounds_per_unit + entries)
    sizes = f"n_agents={source.n_agents} with {settings.sizes}, observe={observe}"
    require_memory(4 * cells, f"{n_worlds:,} worlds of {sizes}" if n_worlds > 1 else sizes)


def shows_tables(settings: GameSettings) -> bool:
    return not {"values", "neighbour_values"}.isdisjoint(settings.observe)


def require_choices(name: str, choices: ArrayLike, n_choices: int, target: np.ndarray) -> None:
    """Check a choice for each agent, and copy them to where no caller can change them."""
    try:
        choices = np.asarray(choices)
    except ValueError:  # ragged
        choices = np.asarray(choices, object)
    if choices.shape != target.shape or choices.dtype.kind not in "iu":
        raise InputError(
            f"{name}s should be {len(target)} whole numbers, one for each agent "
            f"(got {choices.dtype} of shape {choices.shape})"
        )
    if not copy_if_within(choices, 0, n_choices, target):
        agent = np.flatnonzero((choices < 0) | (choices >= n_choices))[0]
        raise InputError(
            f"the {name} of agent_{agent} should be from 0 to {n_choices - 1} "
            f"(got {choices[agent]})"
        )
