"""Teacher-student advice: section 4.3 of the lexicon paper (Wang and others, 2018).

Algorithms 2 and 3 are here, and their chances, equations 10 to 14, are in advice/chances.py.
"""

from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.advice.chances import asks, p_give
from conv_agents.advice.teachers import MOST_CALLS, Stock, Teachers, teachers_asked
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.answers import as_table
from conv_agents.protocol.choice import best
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.wrapper import LearnerWrapper
from conv_envs.engine.observation import Observation
from conv_envs.jit import helper, index, kernel, per_agent
from conv_envs.jit.rows import highest
from conv_envs.network import Network
from conv_envs.rng import Bits, Seed, draw, next_bits, uniform
from conv_envs.validation import Count, Index, InputError

SILENT = -1


class Advisors(NamedTuple):
    """What any agent needs in order to advise."""

    q: np.ndarray
    visits: np.ndarray
    gives_left: np.ndarray
    silent: np.ndarray  # committed, or another learner's


@helper
def advice_of(j: int, s: int, advisors: Advisors, bits: Bits) -> int:
    """Algorithm 3: teacher j's action for concept s, or SILENT."""
    q, visits, gives_left, silent = advisors
    if gives_left[j] == 0 or silent[j]:
        return SILENT
    if uniform(bits) >= p_give(highest(q[j, s], None), visits[j, s]):
        return SILENT
    gives_left[j] -= 1
    return best(q[j, s], None, next_bits(bits))


@helper
def translated(word: int, j: int, i: int, game_action: Any, own_action: Any) -> int:
    """Agent j's word as agent i numbers it. Under common labels there are no tables."""
    if game_action is None:
        return word
    return own_action[i, game_action[j, word]]


class _AdviceParameters(TypedDict, total=False):
    """Those of `TeacherStudent`, for editors."""

    ask_budget: int
    give_budget: int
    reach: int


class TeacherStudent(LearnerWrapper):
    """Advice around any learner that has values: an unsure agent plays what its teachers say.

    Give it the `learner` first, and then the same `env`. This is algorithms 2 and 3 of the lexicon
    paper. The arrays `asks_left` and `gives_left` hold what is left of the budgets.
    """

    _branch = 1
    changes_one_row = reads_only_needs = True
    passes_words = translates_words = True
    not_saved = ("_teachers", "_stock", "_degree", "_asked", "_votes", "_values")
    same_for_all = ("reach",)

    ask_budget: Annotated[Index, "how often an agent may take advice in its life"] = 4000
    give_budget: Annotated[Index, "how often an agent may give advice in its life"] = 4000
    reach: Annotated[Count, "hops within which a student finds teachers: the paper's closeness"] = 3

    visits = AgentTable("n_concepts", dtype=np.int32)
    asks_left = AgentTable(begin=lambda self, _: self.ask_budget, dtype=np.int32)
    gives_left = AgentTable(begin=lambda self, _: self.give_budget, dtype=np.int32)

    def __init__(
        self,
        learner: Learner,
        env: ParallelEnv,
        seed: Seed = None,
        **parameters: Unpack[_AdviceParameters],
    ) -> None:
        if not isinstance(learner, Learner):
            raise InputError("TeacherStudent takes the learner first, and then the environment")
        if not _has_values(learner):
            raise InputError(
                f"advice needs a learner with action values, and {type(learner).__name__} has none"
            )
        super().__init__(learner, seed, **parameters)
        self.require_fit(env)

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._find_teachers(network)
        self._asked = np.empty(MOST_CALLS, index)
        self._votes = np.zeros(self.n_actions, np.float32)
        self._values: np.ndarray | None = None

    def resumed(self, network: Network) -> None:
        super().resumed(network)
        self._teachers.stock.left[:] = 0  # so that it makes no difference whether they were saved

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        self._teachers.stock.left[agents] = 0  # a newcomer draws teachers of its own

    def rewired(self, network: Network) -> None:
        changed = network is not self.network
        super().rewired(network)
        if changed:
            self._find_teachers(network)

    def act(self, observation: Observation) -> np.ndarray:
        actions = np.array(self.learner.act(observation))
        self._teachers.draw_calls(self.stream.tick(), tick := self.stream.tick())
        idle = silent = self.run_context.not_its_own(observation.committed)
        if observation.meets is not None:  # an agent that meets nobody would waste both budgets
            idle = idle | (observation.meets < 0)
        seen = observation.concept, observation.mask, silent
        labels = self.labels.game_action, self.labels.own_action
        self._take_advice(tick, idle, seen, self._checked_values(), labels, actions)
        return actions

    @per_agent(in_order=True)  # students share the teachers' budgets
    def _take_advice(
        self,
        i: int,
        tick: int,
        idle: np.ndarray,
        seen: tuple[np.ndarray, np.ndarray, np.ndarray],
        q: np.ndarray,
        labels: tuple[Any, Any],
        actions: np.ndarray,
    ) -> None:
        """Algorithm 2. Without advice, the learner's own action stands."""
        concept, mask, silent = seen
        s, bits, votes = index(concept[i]), draw(tick, i), self._votes
        if self.asks_left[i] == 0 or idle[i]:
            return
        if not asks(highest(q[i, s], None), self.visits[i, s], bits):
            return
        advisors, advised = Advisors(q, self.visits, self.gives_left, silent), False
        n_asked = teachers_asked(i, Stock(*self._stock), self._asked)
        for j in self._asked[:n_asked]:  # drawn by equation 10
            advice = advice_of(j, s, advisors, draw(bits, 2 + j))
            if advice == SILENT:
                continue
            advice = translated(advice, j, i, labels[0], labels[1])
            if mask[i, advice]:
                votes[advice] += self._degree[j]
                advised = True
        if advised:
            self.asks_left[i] -= 1
            actions[i] = best(votes, None, draw(bits, 1))
            for word in range(len(votes)):
                votes[word] = 0

    def _find_teachers(self, network: Network) -> None:
        self._teachers = Teachers(network, self.reach)
        self._stock, self._degree = tuple(self._teachers.stock), network.degree

    def _checked_values(self) -> np.ndarray:
        values = self.learner.action_values()
        if values is None:
            name = type(self.learner).__name__
            raise InputError(f"advice needs a learner with action values, and {name} gave none")
        # A table that is kept is checked once. `train` searches it for NaN now and then.
        if values is not self._values:
            self._values = as_table(self.learner, "action_values", values)
        return self._values

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        self.learner.learn(observation, actions, rewards, next_observation)
        _count_visits(self.visits, observation.concept, next_observation.played)

    def frozen(self) -> Learner:
        """Freeze the learner alone: advice is a way of exploring, so it stops."""
        return self.learner.frozen()


@kernel(allocates=False)
def _count_visits(visits: np.ndarray, concept: np.ndarray, played: np.ndarray) -> None:
    for i in range(len(visits)):
        visits[i, concept[i]] += played[i]


def _has_values(learner: Learner) -> bool:
    method = type(learner).action_values
    if method is LearnerWrapper.action_values:
        return _has_values(learner.parts[0])
    return method is not Learner.action_values
