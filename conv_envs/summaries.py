"""Short descriptions of objects, for a terminal or a notebook. They are plain text in both."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from conv_envs.validation import counted

WIDTH = 100
MOST_LISTED = 8


class Summary(NamedTuple):
    """One line about an object, and rows of a heading and a text. Empty texts are left out."""

    line: str
    rows: Mapping[str, str]

    def __str__(self) -> str:
        rows = [(printable(x, 40), printable(y, 3 * WIDTH)) for x, y in self.rows.items() if y]
        indent = 4 + max((len(heading) for heading, _ in rows), default=0)
        lines = [printable(self.line, 3 * WIDTH)]
        for heading, text in rows:
            first, others = f"  {heading}".ljust(indent), " " * indent
            lines += textwrap.wrap(text, WIDTH, initial_indent=first, subsequent_indent=others)
        return "\n".join(lines)


def shown_as(summarise: Callable[[Any], Summary]) -> tuple[Any, Any, Any]:
    """Return a class's `__repr__`, `__str__` and `_repr_mimebundle_`.

    The first gives the summary's line, as suits a list. `print` and a notebook show all of it.
    """
    return (
        lambda self: printable(summarise(self).line, 3 * WIDTH),
        lambda self: str(summarise(self)),
        lambda self, **_: {"text/plain": str(summarise(self))},
    )


def printable(text: str, most: int) -> str:
    """Return at most so many characters, on one line, with control characters spelled out."""
    text = "".join(x if x.isprintable() else repr(x)[1:-1] for x in text[: most + 1])
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(texts: Iterable[Any], most: int = MOST_LISTED) -> str:
    """Return the first few with commas between them, and say how many more there are."""
    texts = [*texts]
    more = f" and {len(texts) - most:,} more" * (len(texts) > most)
    return ", ".join(map(str, texts[:most])) + more


def short(value: Any) -> str:
    """Return a setting's value as it would be typed, or else say what it is."""
    if isinstance(value, np.ndarray):
        return f"<{counted(value.size, 'value')}>"
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if hasattr(value, "__name__"):
        return str(value.__name__)
    text = repr(value)
    is_unreadable = "\n" in text or " at 0x" in text
    return f"<{type(value).__name__}>" if is_unreadable else printable(text, 50)


def keywords(values: Mapping[str, Any]) -> list[str]:
    """Return each as name=value."""
    return [f"{name}={short(value)}" for name, value in values.items()]


def network_summary(network: Any) -> Summary:
    """Describe a `Network`."""
    degree, sizes = network.degree, [network.n_agents]
    if not network.is_complete:  # whose edges may be too many to walk
        sizes = sorted(np.unique(network.components, return_counts=True)[1], reverse=True)
    rows = {
        "Degree": f"{degree.mean():,.1f} on average, from {degree.min():,} to {degree.max():,}"
        if network.n_agents
        else "",
        "Components": f"{len(sizes):,}, the largest with {sizes[0]:,} agents" if sizes[1:] else "1",
        "Labels": listed(map(short, network.labels[:5])) + ", …" * (network.n_agents > 5),
        "Node attributes": listed(network.node_attributes),
        "Edges carry": " and ".join(network.unused),
        "Read from": network.report,
    }
    return Summary(f"Network({network.n_agents} agents, {network.n_edges} edges)", rows)


def env_summary(env: Any) -> Summary:
    """Describe a `GameEnv`. Its line has the settings that differ from their defaults."""
    world, settings, fields = env.core, env.settings, type(env.settings).model_fields
    values = vars(settings) | {"max_cycles": env.max_cycles, "render_mode": env.render_mode}
    if world.source.given is not None:
        values["network"] = world.source.name or world.source.given
    changed = {
        name: value
        for name, value in values.items()
        if not (type(value) is type(default := fields[name].default) and value == default)
    }
    game = [] if hasattr(type(env), "game") else [repr(env.game.name)]
    network = world.source.name or settings.network
    if world.source.given is not None:
        network = " ".join([world.source.name, f"({world.source.given.describe_size()})"]).strip()
    elif settings.is_generated and settings.network != "complete":
        network += f", with a mean degree of {settings.mean_degree:,}"
    choices = listed(settings.names_of_actions or [f"{world.n_actions:,}"])
    rows = {
        "Game": f"{env.game.name}. {env.game.summary}",
        "Agents": f"{world.n_agents:,}",
        "Network": network,
        "Actions": choices + f" for each of {world.n_concepts:,} concepts" * (world.n_concepts > 1),
        "Observed": listed(settings.observe) or "no blocks",
        "Played": counted(world.time, world.time_unit) if world.is_reset else "not yet",
    }
    return Summary(f"{type(env).__name__}({listed([*game, *keywords(changed)])})", rows)
