"""What `print` and a notebook show of a result, its history and a learner."""

from collections.abc import Mapping, Sequence
from typing import Any

from conv_agents.protocol import parameters as declared
from conv_envs.game.action_names import named
from conv_envs.game.registry import find_game, game_names
from conv_envs.summaries import Summary, keywords, listed, printable, short
from conv_envs.validation import counted

# The flags of a result that its reader must know of.
_CAUTIONS = {
    "evaluated": "a fixed policy played, so this is no time of learning",
    "resumed": "the learner brought what it had learned",
    "shares_a_policy": "agents shared a policy",
    "barred": "the rules bar what led at the end",
    "hidden_by_exploration": "only exploration kept adoption down: try adoption='policy'",
    "contradicted_by_play": "the policies agreed, but play didn't follow them",
    "won_below_threshold": "committed agents won with a majority below the threshold",
}


def time_unit(result: Any) -> str:
    """Return the unit of a result's times. A game that isn't installed can't be asked for it."""
    if result.game not in game_names():
        return "time unit"
    return find_game(result.game).time_unit_for(result.settings or {})


def name_in(result: Any, choice: Sequence[int]) -> str:
    """Return the name of a convention in a result's game."""
    kind = find_game(result.game).convention if result.game in game_names() else "choice"
    return printable(f"{kind} {named(choice, result.action_names)}", 40)


def outcome(result: Any) -> str:
    """Return a few words on whether and when a convention emerged."""
    unit, threshold = time_unit(result), f"{100 * result.threshold:.12g}%"
    what = name_in(result, result.target) if result.target else "a convention"
    if result.converged:
        return f"{what} reached {threshold} after {counted(result.time, unit)}"
    if result.agreed_at_start:
        return f"{threshold} of the agents agreed from the start"
    what = f"{what} never" if result.target else "no convention"
    return f"{what} held at {threshold} within {counted(result.limit, unit)}"


def result_summary(result: Any) -> Summary:
    """Describe a `Result`."""
    unit, local = time_unit(result), result.local
    adoption = f"{result.adoption:.1%} of {result.measured_agents:,} agents at the end"
    if result.adoption:
        adoption += f", on {name_in(result, result.convention)}"
    if result.measured_on != "actions":
        adoption += ", as spoken" if result.spoken else ", by their policies"
    own = {} if result.specificity is None else {"specificity": result.specificity}
    groups = f"{counted(local.groups, 'group')}; {local.agreement:.1%} of edges agree"
    rows = {
        "Adoption": adoption,
        "Efficacy": f"{result.efficacy:.1%} at the end",
        "Metrics": _figures(own | result.metrics),
        "Local conventions": groups,
        "Switches": f"{counted(result.switches, 'change')} of leader" if result.switches else "",
        "Committed agents": _committed(result, unit),
        "Means over time": _figures(result.means),
        "Learned": _figures(result.learned),
        "Tracked": listed(keywords(result.tracked)),
        "Note": "; ".join(text for flag, text in _CAUTIONS.items() if getattr(result, flag)),
        "Work": f"{result.plays:,} plays in {result.seconds:.3g} s",
    }
    seed = "" if result.seed is None else f", seed {result.seed}"
    return Summary(f"<Result of the {result.game} game{seed}: {outcome(result)}>", rows)


def _figures(by_name: Mapping[str, float]) -> str:
    return listed(f"{name} {value:.3g}" for name, value in by_name.items())


def _committed(result: Any, unit: str) -> str:
    if result.committed_at is None:
        return ""
    began = f"began at time {result.committed_at:,}"
    if result.t_takeover is not None:
        return f"{began}, and took over in {counted(result.t_takeover, unit)}"
    return f"{began}, and {'won' if result.committed_won else 'did not win'}"


def history_summary(history: Any) -> Summary:
    """Describe a `History`."""
    series = {name: x for name, x in vars(history).items() if x is not None and len(x)}
    rows = {name: listed(x) if isinstance(x, dict) else _ends(x) for name, x in series.items()}
    return Summary(f"<History of {counted(len(history.time), 'time')}: {listed(series)}>", rows)


def _ends(series: Any) -> str:
    if series.ndim > 1:
        return counted(series.shape[1], "column")
    return f"from {series[0].round(3):,} to {series[-1].round(3):,}"


def learner_summary(learner: Any) -> Summary:
    """Describe a `Learner`, with its parameters as they are now."""
    kind, helps = type(learner), declared.keywords(declared.owner_of(type(learner)))
    if "parameters" not in vars(learner):  # as a debugger may see it, within __init__
        return Summary(f"{kind.__name__}(...)", {})
    now = {name: getattr(learner, name) for name in learner.parameters}
    training, agents = learner.last_training, learner.agents
    state = "untrained" if training is None else f"trained with seed {training.seed}"
    players = counted(learner.n_agents if agents is None else len(agents), "agent")
    rows = {
        "Plays": f"the {learner.game} game for {players}; {state if learner.learns else 'frozen'}"
    }
    rows["Reads"] = listed(learner.needs)
    for name, _, _, text in helps:
        rows[name] = short(now[name]) + f"  ({text})" * bool(text) if name in now else ""
    return Summary(f"{kind.__name__}({listed([*map(repr, learner.parts), *keywords(now)])})", rows)
