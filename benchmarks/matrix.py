"""The cost of a play for each game, rule learner, feature and size, with the worst cells first.

A cell is a whole call of `train` with its defaults, on one core, that plays on to its limit. It
takes turns with the cell that it is held against: a feature against the plain game, a small
population against 1,000 agents, and a learner that reads values against `gist-q`. Prints Markdown.
"""

import argparse
import os
import re
import statistics
import time
from collections.abc import Iterator
from importlib.metadata import entry_points
from typing import NamedTuple

from conv_agents import Mixed, train
from conv_agents.compiled.program import PATIENCE
from conv_agents.protocol.rule import Rule
from conv_envs import GameEnv, InputError
from conv_envs.game.registry import find_game

POINTS = entry_points(group="convention_zoo.learners")
LEARNERS = {point.name: point.load() for point in POINTS if not point.extras}
GAMES = {
    "coordination": ("coordination", {}, "gist-q"),
    "lexicon": ("lexicon", {}, "multiple-q"),
    "sequential": ("pairwise", {"schedule": "sequential"}, "q"),
    "matching": ("pairwise", {"schedule": "matching"}, "q"),
}
FEATURES = {
    "plain": {},
    "private labels": {"labels": "private"},
    "roles": {"roles": True},
    "committed agents": {"committed_share": 0.05},
    "half hcr": {},
    "turnover": {"turnover": 0.01},
    "relinking": {"relink": 0.01},
}
SMALL, USUAL, LARGE = 24, 1000, 10_000


class Cell(NamedTuple):
    game: str
    learner: str
    feature: str = "plain"
    n_agents: int = USUAL

    def __str__(self) -> str:
        return f"{self.game}, {self.learner}, {self.feature}, {self.n_agents:,} agents"

    def built(self):
        game, settings, _ = GAMES[self.game]
        names = [self.learner, "hcr"] if self.feature == "half hcr" else [self.learner]
        kinds = [LEARNERS[name].for_game(find_game(game)) for name in names]
        observe = sorted({block for kind in kinds for block in kind.needs})
        size = {"n_agents": self.n_agents, "mean_degree": min(20, self.n_agents // 4)}
        env = GameEnv(game, observe=observe, **size, **settings, **FEATURES[self.feature])
        parts = [kind(env) for kind in kinds]
        return env, Mixed(env, [(x, 0.5) for x in parts]) if len(parts) > 1 else parts[0]

    def nanoseconds(self, plays: int) -> float:
        env, learner = self.built()
        limit = max(plays // (self.n_agents * env.settings.rounds_per_unit), 1)
        start = time.process_time()
        result = train(env, learner, seed=0, limit=limit, play_on=True)
        return 1e9 * (time.process_time() - start) / result.plays


def pairs() -> Iterator[tuple[Cell, Cell]]:
    """Yield each cell with the one that it is held against."""
    for game, (name, _, usual) in GAMES.items():
        for learner, listed in sorted(LEARNERS.items()):
            kind = listed.for_game(find_game(name))
            is_rules = isinstance(kind.act, Rule) and isinstance(kind.learn, Rule)
            if is_rules and listed.suits(find_game(name)):
                yield Cell(game, learner, n_agents=SMALL), Cell(game, learner)
                if game == "sequential" and "values" in kind.needs:
                    yield Cell(game, learner), Cell(game, "gist-q")
        for feature in [*FEATURES][1:]:
            for size in (USUAL, LARGE):
                yield Cell(game, usual, feature, size), Cell(game, usual, n_agents=size)


def is_playable(cell: Cell) -> bool:
    try:
        cell.built()
    except InputError:
        return False
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the cells")
    parser.add_argument("--plays", type=int, default=5_000_000, help="in each turn")
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    PATIENCE.update(dict.fromkeys(PATIENCE, 0))  # use the compiled loop at once, as long runs do
    rows = []
    for pair in pairs():
        if re.search(options.only, str(pair[0])) and is_playable(pair[0]):
            for cell in pair:  # which compiles
                cell.nanoseconds(options.plays // 20)
            turns = [[x.nanoseconds(options.plays) for x in pair] for _ in range(options.turns)]
            cost, other = map(statistics.median, zip(*turns, strict=True))
            rows.append((statistics.median(a / b for a, b in turns), pair[0], cost, other))
    print("| Cell | ns a play | Held against | Times as costly |\n|---|--:|--:|--:|")
    for ratio, cell, cost, other in sorted(rows, reverse=True):
        print(f"| {cell} | {cost:,.0f} | {other:,.0f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
