"""Made-up groups, and learners in plain NumPy that need no compiling."""

from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from conv_agents import AgentTable, Learner
from conv_experiments.people.meetings import SCHEMA


class Fading(Learner):
    """A softmax of the fading counts of names heard. It ignores the mask."""

    needs = ("partner",)

    weight: float = 1.0
    decay: Annotated[float, Field(gt=0, le=1)] = 0.9

    heard = AgentTable("n_actions", dtype=np.float64)

    def probabilities(self, observation):
        weights = np.exp(self.weight * self.heard)
        return weights / weights.sum(axis=1, keepdims=True)

    def learn(self, observation, actions, rewards, next_observation):
        self.heard[next_observation.played] *= self.decay
        hears = next_observation.played & (next_observation.partner_action >= 0)
        self.heard[hears, next_observation.partner_action[hears]] += 1


class Echo(Learner):
    """Says what it heard `delay` plays ago, or else any allowed name."""

    needs = ("partner",)

    delay: Annotated[int, Field(ge=1, le=9)] = 1

    heard = AgentTable(9, begin=-1, dtype=np.int32)

    def probabilities(self, observation):
        name = self.heard[:, self.delay - 1, None]
        weights = np.where(name < 0, observation.mask, name == np.arange(self.n_actions))
        return weights / weights.sum(axis=1, keepdims=True)

    def learn(self, observation, actions, rewards, next_observation):
        later = np.c_[next_observation.partner_action, self.heard[:, :-1]]
        self.heard[next_observation.played] = later[next_observation.played]


def meetings(*texts, group="g"):
    """Choices from meetings such as "A x B -", where - is silence and * marks the committed."""
    rows, rounds = [], {}
    for a, x, b, y in map(str.split, texts):
        for agent, partner, said in (a, b, x), (b, a, y):
            rounds[agent] = rounds.get(agent, 0) + 1
            choice = None if said == "-" else said
            rows.append((group, rounds[agent], agent, partner, choice, agent.endswith("*")))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def random_groups(n_groups=3, n_people=6, n_meetings=40, names="abcdefgh-", seed=0):
    """Groups in which random pairs give random answers."""
    rng, people = np.random.default_rng(seed), [f"worker{n}" for n in range(n_people)]

    def meeting():
        (a, b), (x, y) = rng.choice(people, 2, replace=False), rng.choice([*names], 2)
        return f"{a} {x} {b} {y}"

    return pl.concat(
        meetings(*(meeting() for _ in range(n_meetings)), group=f"g{n}") for n in range(n_groups)
    )
