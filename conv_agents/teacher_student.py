"""Teacher-student advice: section 4.3 of the lexicon paper (Wang and others, 2018)."""

import math
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.answers import checked_values
from conv_agents.choice import best
from conv_agents.learner import Learner
from conv_agents.teachers import MOST_CALLS, Teachers
from conv_envs.chance import Seed, again, draw, uniform
from conv_envs.jit import helper, index, kernel
from conv_envs.lanes import row_max
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.prefetch import AHEAD, fetch, fetch_ahead
from conv_envs.validation import Count, Index, InputError


class TeacherStudent(Learner):
    """Advice around any learner that has values: an unsure agent plays what its teachers say.

    `reach` is the paper's closeness, in hops. The budgets are for the whole run.
    """

    _branch = 1

    ask_budget: Index = 4000
    give_budget: Index = 4000
    reach: Count = 3

    def __init__(
        self, learner: Learner, env: ParallelEnv, seed: Seed = None, **parameters: Any
    ) -> None:
        if not isinstance(learner, Learner):
            raise InputError("TeacherStudent takes the learner first, and then the environment")
        if type(learner).action_values is Learner.action_values:
            raise InputError(
                f"advice needs a learner with action values, and {type(learner).__name__} has none"
            )
        super().__init__(env, learner.seed if seed is None else seed, learner.agents, **parameters)
        self.learner, self.parts = learner, [learner]
        self.declare_from_parts()

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.visits = self.zeros(self.n_agents, self.n_concepts, dtype=np.int32)
        self.asks_left = np.full(self.n_agents, self.ask_budget, np.int32)
        self.gives_left = np.full(self.n_agents, self.give_budget, np.int32)
        self._teachers = Teachers(network, self.reach)
        self._values: np.ndarray | None = None
        self._values_are_kept = False

    def rewired(self, network: Network) -> None:
        super().rewired(network)
        self._teachers = Teachers(network, self.reach)

    def act(self, observation: Observation) -> np.ndarray:
        actions = np.array(self.learner.act(observation))
        self._teachers.restock(self.stream.tick())
        votes = np.zeros(self.n_actions, np.float32)
        last_asked_by = np.full(self.n_agents, -1, np.int32)
        _advise(
            self.stream.tick(), self._checked_values(),
            self.visits, observation.concept, observation.mask, observation.committed,
            self.network.degree, *self._teachers.stock,
            self.asks_left, self.gives_left, actions, votes, last_asked_by,
        )  # fmt: skip
        return actions

    def _checked_values(self) -> np.ndarray:
        # Searching a whole table costs more than a round. `train` does it now and then.
        values = checked_values(self.learner, scan=not self._values_are_kept)
        if values is None:
            name = type(self.learner).__name__
            raise InputError(f"advice needs a learner with action values, and {name} gave none")
        self._values_are_kept, self._values = values is self._values, values
        return values

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        self.learner.learn(observation, actions, rewards, next_observation)
        _count_visits(self.visits, observation.concept, next_observation.played)

    def policy(self) -> np.ndarray:
        return self.learner.policy()

    def table(self) -> np.ndarray:
        return self.learner.table()

    def changed_rows(self, observation: Observation) -> np.ndarray | None:
        return self.learner.changed_rows(observation)

    def action_values(self) -> np.ndarray | None:
        return self.learner.action_values()

    def meanings(self) -> np.ndarray | None:
        return self.learner.meanings()

    def rewiring(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]] | None:
        return self.learner.rewiring()


@helper
def p_ask(v: float, n_visit: int) -> float:
    """Equations 11 and 13. V is clipped at 0, or this would leave [0, 1]."""
    return (1.0 + v) ** -math.sqrt(n_visit) if v > 0 else 1.0


@helper
def p_give(v: float, n_visit: int) -> float:
    """Equations 12 and 14. A teacher that has never met the concept stays silent."""
    return 1 - (1.0 + v) ** -math.log2(n_visit) if v > 0 and n_visit > 0 else 0.0


@helper
def _asks(chance: float, v: float, n_visit: int) -> bool:
    # Bernoulli's inequality nearly always spares a confident student the costly power.
    if v > 0 and chance * (1 + v * math.sqrt(n_visit)) > 1:
        return False
    return chance < p_ask(v, n_visit)


@helper
def _advise(
    tick: int, q: np.ndarray, visits: np.ndarray, concept: np.ndarray, mask: np.ndarray,
    committed: np.ndarray, degree: np.ndarray, stock: np.ndarray, left: np.ndarray,
    rate: np.ndarray, no_call: np.ndarray, asks_left: np.ndarray, gives_left: np.ndarray,
    actions: np.ndarray, votes: np.ndarray, last_asked_by: np.ndarray,
) -> None:  # fmt: skip
    """Algorithms 2 and 3. Students go in a fixed order, since they share the teachers' budgets."""
    for i in range(len(q)):
        fetch_ahead(q, concept, i)
        if i + AHEAD < len(q):
            fetch(stock, i + AHEAD, left[i + AHEAD] - 1)
        s, bits = index(concept[i]), draw(tick, i)
        if asks_left[i] == 0 or committed[i]:
            continue
        if not _asks(uniform(bits), row_max(q[i, s]), visits[i, s]):
            continue
        bits, advised = again(bits), False
        point, chance = uniform(bits), no_call[i]
        for calls in range(1, MOST_CALLS + 1):  # a Poisson number of calls: see teachers.py
            if point < chance:
                break
            point, chance = point - chance, chance * rate[i] / calls
            left[i] -= 1
            j, bits = index(stock[i, left[i]]), again(bits)
            if last_asked_by[j] == i or gives_left[j] == 0 or committed[j]:
                continue
            last_asked_by[j] = i
            if uniform(bits) < p_give(row_max(q[j, s]), visits[j, s]):
                gives_left[j] -= 1
                bits = again(bits)
                advice = best(q[j, s], None, bits)
                if mask[i, advice]:
                    votes[advice] += degree[j]
                    advised = True
        if advised:
            asks_left[i] -= 1
            actions[i] = best(votes, None, again(bits))
            votes[:] = 0


@kernel
def _count_visits(visits: np.ndarray, concept: np.ndarray, played: np.ndarray) -> None:
    for i in range(len(visits)):
        visits[i, concept[i]] += played[i]
