"""Game settings that do nothing beside the others, and so would read as having no effect."""

from collections.abc import Collection, Mapping
from typing import Any

from conv_envs.settings import GENERATORS, GameSettings


def idle_settings(settings: Mapping[str, Any], given: Collection[str]) -> dict[str, str]:
    """The `given` names that do nothing among a game's full `settings`, with what each needs."""
    network = settings["network"]
    generated = network in GENERATORS
    committed = bool(settings["committed_share"] or settings["committed_agents"])
    minority = "committed_share or committed_agents"
    rules = [
        (["n_agents"], generated, "a generated network"),
        (["mean_degree"], generated and network != "complete", "a generated, incomplete network"),
        (["rewire"], network == "small-world", "network=small-world"),
        (["columns"], not generated, "a network file"),
        (["quorum", "minority_payoff"], settings.get("mode") != "bilateral", "mode=multilateral"),
        (["committed_placement"], settings["committed_share"], "committed_share"),
        (["committed_from", "committed_choice"], committed, minority),
        (
            ["committed_threshold", "committed_hold"],
            committed and settings["committed_from"] == "convention",
            f"committed_from=convention, and {minority}",
        ),
        (
            ["max_neighbours"],
            {"neighbour_values", "neighbour_payoffs"} & set(settings["observe"]),
            "the block neighbour_values or neighbour_payoffs",
        ),
        (["max_cycles"], "limit" not in given, "limit to be left out"),
    ]
    return {
        name: needs
        for names, applies, needs in rules
        for name in names
        if name in given and not applies
    }


def applied_settings(settings: GameSettings, limit: int | None) -> dict[str, Any]:
    """The settings by name, with None for each that does nothing, so that like cells are equal."""
    values = dict(settings)
    overruled = limit not in (None, default_limit(settings))
    idle = idle_settings(values, [*values, "limit"] if overruled else values)
    return values | dict.fromkeys(idle)


def default_limit(settings: GameSettings) -> int:
    return max(1, settings.max_cycles // settings.rounds_per_unit)
