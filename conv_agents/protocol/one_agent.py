"""A learner written for one agent, of which every agent gets a copy."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from conv_agents.protocol import parameters
from conv_agents.protocol.arguments import takes_observation
from conv_agents.protocol.learner import Learner
from conv_envs.engine.observation import Observation, acting
from conv_envs.keywords import documented
from conv_envs.network import Network
from conv_envs.validation import InputError

_DECLARATIONS = (
    *("needs", "publishes", "games", "obeys_masks"),
    *("passes_messages", "passes_words", "heeds_weights", "shares_a_policy"),
)


class Agent(ABC):
    """One agent's learner. Declarations and parameters are as in `Learner`.

    By the time of `reset` it has `n_concepts`, `n_actions`, its parameters and its own `rng`. Its
    observations are each an `Observation` without the agent axis.
    """

    needs: ClassVar[tuple[str, ...]] = Learner.needs
    publishes: ClassVar[str | None] = Learner.publishes
    games: ClassVar[tuple[str, ...] | None] = Learner.games
    obeys_masks: ClassVar[bool] = Learner.obeys_masks
    passes_messages: ClassVar[bool] = Learner.passes_messages
    passes_words: ClassVar[bool] = Learner.passes_words
    heeds_weights: ClassVar[bool] = Learner.heeds_weights
    shares_a_policy: ClassVar[bool] = Learner.shares_a_policy

    n_concepts: int
    n_actions: int
    rng: np.random.Generator
    _population: Learner

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if arguments or keywords:
            name = type(self).__name__
            raise InputError(f"{name} is one agent: as_learner({name})(env) makes a population")
        super().__init__()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.__doc__ = documented(cls.__doc__, parameters.keywords(cls))

    @abstractmethod
    def reset(self) -> None:
        """A run begins: make the tables."""

    @abstractmethod
    def act(self, observation: Observation) -> int:
        """Its next action, which may explore."""

    @abstractmethod
    def learn(
        self, observation: Observation, action: int, reward: float, next_observation: Observation
    ) -> None:
        """Called after each round in which this agent played."""

    @abstractmethod
    def policy(self, *observation: Any, **_: Any) -> ArrayLike:
        """Its choice for each concept without exploring; given an observation, for that one."""

    def start_from(self, choices: np.ndarray) -> None:  # noqa: B027
        """For `start=`, after `reset`: make `choices`, one for each concept, the policy."""

    def log(self, **figures: Any) -> None:
        """Note numbers, such as `loss=loss`. `history.logs` has their mean over all agents."""
        self._population.log(**figures)

    def table(self) -> ArrayLike:
        """The table that it publishes: (concepts, actions)."""
        raise InputError(f"{type(self).__name__} publishes {self.publishes}, so it needs table()")


class Population(Learner):
    """Runs a copy of `agent_type` for each agent."""

    agent_type: ClassVar[type[Agent]]

    @classmethod
    def parameter_owner(cls) -> type:
        return getattr(cls, "agent_type", cls)  # `Population` itself has none

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank_population, (self.agent_type,), vars(self)

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.copies = [*map(self._new_agent, self.rng.spawn(self.n_agents))]

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        for i, rng in zip(agents, self.rng.spawn(len(agents)), strict=True):
            self.copies[i] = self._new_agent(rng)

    def _new_agent(self, rng: np.random.Generator) -> Agent:
        agent = self.agent_type()
        for name, value in self.parameters.items():
            setattr(agent, name, value)
        agent.n_concepts, agent.n_actions, agent.rng = self.n_concepts, self.n_actions, rng
        agent._population = self
        agent.reset()
        return agent

    def require_start(self) -> None:
        if self.agent_type.start_from is Agent.start_from:
            raise InputError(f"{type(self).__name__} can't take a start: it has no start_from()")

    def start_from(self, choices: np.ndarray) -> None:
        for agent, own in zip(self.copies, choices, strict=True):
            agent.start_from(own)

    def act(self, observation: Observation) -> np.ndarray:
        due = acting(observation)
        return np.array(
            [
                agent.act(_own(observation, i)) if due[i] else 0
                for i, agent in enumerate(self.copies)
            ]
        )

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        for i in np.flatnonzero(next_observation.played):
            self.copies[i].learn(
                _own(observation, i), int(actions[i]), float(rewards[i]), _own(next_observation, i)
            )

    def policy(self, *observation: Observation) -> np.ndarray:
        choices = []
        for i, agent in enumerate(self.copies):
            # An agent breaks ties with `rng` here too, and measuring must not change the run.
            playing, agent.rng = agent.rng, self.policy_rng
            choices.append(agent.policy(*(_own(seen, i) for seen in observation)))
            agent.rng = playing
        return np.array(choices) if observation else np.array(choices).reshape(self.n_agents, -1)

    def table(self) -> np.ndarray:
        return np.array([agent.table() for agent in self.copies], np.float32)


def _own(observation: Observation, i: Any) -> Observation:
    edges = slice(*observation.offsets[i : i + 2])
    return Observation._make(
        None if block is None else block[edges if name.startswith("neighbour") else i]
        for name, block in zip(observation._fields, observation, strict=True)
    )


@cache
def as_learner(kind: type) -> type[Learner]:
    """A `Learner` class as it is, or the learner that runs a copy of an `Agent` for each agent."""
    if not (isinstance(kind, type) and issubclass(kind, Learner | Agent)):
        raise InputError(
            f"{getattr(kind, '__name__', kind)} should be a subclass of conv_agents.Learner "
            "(a whole population) or of conv_agents.Agent (one agent)"
        )
    if missing := sorted(kind.__abstractmethods__):
        raise InputError(f"{kind.__name__} needs these methods: {', '.join(missing)}")
    if issubclass(kind, Learner):
        return kind
    namespace = {name: getattr(kind, name) for name in (*_DECLARATIONS, "__doc__", "__module__")}
    population: Any = type(kind.__name__, (Population,), {**namespace, "agent_type": kind})
    population.policy_observes = takes_observation(kind.policy)
    return population


def _blank_population(agent_type: type[Agent]) -> Learner:
    return object.__new__(as_learner(agent_type))
