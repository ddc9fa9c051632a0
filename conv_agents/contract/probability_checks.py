"""Compares the actions that a learner chose with the chances that it stated for them."""

import numpy as np

from conv_agents.contract.bench import SteppedRun
from conv_agents.protocol.probabilities import checked_probabilities, due
from conv_envs.checks.contract import require

DEVIATIONS = 5
EDGES = np.array([0, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 1])  # of the ranges that chances are put in


def stated_and_chosen(run: SteppedRun, plays: int) -> tuple[np.ndarray, np.ndarray, list]:
    """Play on, and ask for the probabilities before each round.

    Returns the chances of each choice, (choices, actions), those choices, and each round's actions.
    """
    stated, chosen, by_round = [], [], []
    for _ in run.rounds(plays):
        seen = run.observation
        chances = checked_probabilities(run.learner, seen).copy()
        by_round.append(np.array(run.act()))
        # A run's first gist is made anew before it is acted on.
        counted = due(run.learner, seen) & (run.observation is seen)
        stated.append(chances[counted])
        chosen.append(by_round[-1][counted])
        run.play_round()
    return np.concatenate(stated), np.concatenate(chosen), by_round


def require_as_stated(chances: np.ndarray, choices: np.ndarray) -> None:
    """Raise unless each action, and each range of chances, was chosen about as often as stated."""
    actions = np.arange(chances.shape[1])
    is_chosen, ranges = choices[:, None] == actions, np.digitize(chances, EDGES[1:-1])
    require(chances[is_chosen].all(), _advice("an action whose stated chance was 0"))
    groups = {f"action {action}": actions == action for action in actions}
    for k in range(len(EDGES) - 1):
        groups[f"actions with a chance from {EDGES[k]:g} to {EDGES[k + 1]:g}"] = ranges == k
    for name, is_in in groups.items():
        expected, count = (chances * is_in).sum(axis=1).clip(0, 1), (is_chosen & is_in).sum()
        # By Freedman's inequality, true chances go further than this 1 time in 100,000 at most.
        bound = DEVIATIONS * np.sqrt(expected @ (1 - expected)) + DEVIATIONS**2 / 3
        require(
            abs(count - expected.sum()) <= bound,
            _advice(f"{name} {count} times, and not about {expected.sum():.0f}"),
        )


def _advice(choice: str) -> str:
    return (
        f"act() chose {choice}: let probabilities() count exploration, masks and ties as act() "
        "does, or leave act() out, so that it draws from them"
    )
