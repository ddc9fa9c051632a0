"""A learner written for one agent, of which every agent gets a copy."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from conv_agents.protocol import parameters
from conv_agents.protocol.by_agent import node_parameters, values_for
from conv_agents.protocol.declarations import refuses_a_start, takes_observation
from conv_agents.protocol.learner import NO_CONVENTION, Learner
from conv_agents.protocol.probabilities import (
    abstract_unless_drawn,
    draw_action,
    has_probabilities,
    keep_in_step,
    refusal,
    refuses,
)
from conv_agents.saving.state import attributes_of, restore
from conv_envs.engine.observation import Observation, acting
from conv_envs.keywords import documented
from conv_envs.network import Network
from conv_envs.validation import InputError

Value = TypeVar("Value")

_DECLARATIONS = (
    *("needs", "publishes", "games", "obeys_masks"),
    *("passes_messages", "passes_words", "heeds_weights", "shares_a_policy"),
)


class _OfItsNode(Generic[Value]):
    """What an agent knows of its node. An attribute or a parameter of its own hides it."""

    def __init__(self, read: Callable[[Network, int], Value]) -> None:
        self._read = read

    def __get__(self, agent: Any, owner: type | None = None) -> Value:
        if agent is None:
            return self  # type: ignore[return-value]
        if "_place_in_population" not in vars(agent):
            raise AttributeError("an agent knows its node from reset() on, and not in __init__")
        return self._read(agent._population.network, agent._place_in_population)


def _attributes_of_node(network: Network, i: int) -> dict[str, Any]:
    return {name: x[i] for name, x in network.node_attributes.items() if x[i] is not None}


class Agent(ABC):
    """One agent's learner. Declarations and parameters are as in `Learner`.

    By the time of `reset` it has `n_concepts`, `n_actions`, its parameters and its own `rng`. Its
    observations are each an `Observation` without the agent axis.

    Attributes:
        node_label: its node's label in the network, also by the time of `reset`.
        node_attributes: a dict of those attributes that its node has a value for.
    """

    needs: ClassVar[tuple[str, ...]] = Learner.needs
    publishes: ClassVar[str | None] = Learner.publishes
    games: ClassVar[tuple[str, ...] | None] = Learner.games
    obeys_masks: ClassVar[bool] = Learner.obeys_masks
    passes_messages: ClassVar[bool] = Learner.passes_messages
    passes_words: ClassVar[bool] = Learner.passes_words
    heeds_weights: ClassVar[bool] = Learner.heeds_weights
    shares_a_policy: ClassVar[bool] = Learner.shares_a_policy
    same_for_all: ClassVar[tuple[str, ...]] = Learner.same_for_all

    not_saved: ClassVar[tuple[str, ...]] = ("_population", "_place_in_population")

    node_label = _OfItsNode(lambda network, i: network.labels[i])
    node_attributes = _OfItsNode(_attributes_of_node)

    n_concepts: int
    n_actions: int
    rng: np.random.Generator
    _population: Learner
    _place_in_population: int

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if arguments or keywords:
            name = type(self).__name__
            raise InputError(f"{name} is one agent: as_learner({name})(env) makes a population")
        super().__init__()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        keep_in_step(cls, Agent, draw_action)
        cls.__doc__ = documented(cls.__doc__, parameters.keywords(cls))

    @abstractmethod
    def reset(self) -> None:
        """Begin a run: make the tables."""

    @abstract_unless_drawn
    def act(self, observation: Observation) -> int:
        """Return its next action, given what it observes. It may explore."""
        raise NotImplementedError

    @refuses
    def probabilities(self, observation: Observation) -> ArrayLike:
        """Return each action's chance in `act`, which draws from this unless it is written."""
        raise refusal(self)

    @abstractmethod
    def learn(
        self, observation: Observation, action: int, reward: float, next_observation: Observation
    ) -> None:
        """Learn from a round in which it saw `observation`, played `action` and got `reward`."""

    def policy(self, *observation: Any, **_: Any) -> ArrayLike:
        """Return its choice for each concept without exploring; given an observation, for that one.

        Without this method, its policy is what it last played.
        """
        raise NotImplementedError

    @refuses_a_start("it has no start_from()")  # noqa: B027
    def start_from(self, choices: np.ndarray) -> None:
        """Make `choices`, one for each concept, the policy. `train` calls this for `start=`."""

    def log(self, **figures: Any) -> None:
        """Note numbers, such as `loss=loss`. `history.logs` has their mean over all agents."""
        self._population.log(**figures)

    def table(self) -> ArrayLike:
        """Return the table that it publishes: (concepts, actions)."""
        raise InputError(f"{type(self).__name__} publishes {self.publishes}, so it needs table()")

    def state_dict(self) -> dict[str, Any]:
        """Return a copy of what it has learned, as `Learner.state_dict` does."""
        return attributes_of(self)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take over what `state_dict` gave. It is called after `reset`."""
        restore(self, state)


class Population(Learner):
    """Runs a copy of `agent_type` for each agent. In a mix, `copies` has None for the others'."""

    agent_type: ClassVar[type[Agent]]
    not_saved = ("copies",)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank_population, (self.agent_type,), vars(self)

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.copies: list[Any] = [None] * self.n_agents
        self._make_agents(np.arange(self.n_agents))

    def resumed(self, network: Network) -> None:
        before = {name: getattr(self, name) for name in node_parameters(self)}
        super().resumed(network)
        changed = [name for name, values in before.items() if getattr(self, name) is not values]
        for i, agent in enumerate(self.copies):
            if agent is not None:
                agent._place_in_population = i  # which an old pickle lacks
                self._give_parameters(agent, changed)
        self._make_agents([i for i, agent in enumerate(self.copies) if agent is None])

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        self._make_agents(agents)

    def start_some(self, agents: np.ndarray, choices: np.ndarray) -> None:
        """Let these agents begin again, each from its row of `choices`."""
        self._make_agents(agents)
        for i, agent in self._own_agents(np.isin(np.arange(self.n_agents), agents)):
            agent.start_from(choices[i])

    def act(self, observation: Observation) -> np.ndarray:
        actions: list[Any] = [0] * self.n_agents
        for i, agent in self._own_agents(acting(observation)):
            actions[i] = agent.act(_own(observation, i))
        return np.array(actions)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        for i, agent in self._own_agents(next_observation.played):
            seen, following = _own(observation, i), _own(next_observation, i)
            agent.learn(seen, int(actions[i]), float(rewards[i]), following)

    def table(self) -> np.ndarray:
        return self._by_agent({i: agent.table() for i, agent in self._own_agents()}, 0)

    def state_dict(self) -> dict[str, Any]:
        # The generator is kept apart, so that an agent's own state_dict() can't lose it.
        states = {str(i): [x.state_dict(), deepcopy(x.rng)] for i, x in self._own_agents()}
        return super().state_dict() | {"copies": states}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict({name: x for name, x in state.items() if name != "copies"})
        self.copies = [None] * self.n_agents
        for number, (own, rng) in state["copies"].items():
            agent = self.copies[int(number)] = self._new_agent(int(number), deepcopy(rng))
            agent.load_state_dict(own)
            agent.rng = deepcopy(rng)

    def _chances_of_each(self, observation: Observation) -> np.ndarray:
        chances = {i: agent.probabilities(_own(observation, i)) for i, agent in self._own_agents()}
        return self._by_agent(chances, 0, (self.n_actions,))

    def _start_each(self, choices: np.ndarray) -> None:
        for i, agent in self._own_agents():
            agent.start_from(choices[i])

    def _ask_each(self, *observation: Observation) -> np.ndarray:
        choices = {}
        for i, agent in self._own_agents():
            # An agent breaks ties with `rng` here too, and measuring must not change the run.
            playing, agent.rng = agent.rng, self.policy_rng
            choice = agent.policy(*(_own(seen, i) for seen in observation))
            choices[i], agent.rng = choice if observation else np.ravel(choice), playing
        return self._by_agent(choices, NO_CONVENTION, () if observation else self.shape[1:2])

    def _by_agent(self, rows: dict[int, Any], blank: int, shape: Any = None) -> np.ndarray:
        """Stack these agents' rows, with `blank` for the agents of other learners."""
        own = np.array([*rows.values()])
        if len(rows) == self.n_agents:
            return own
        if not rows:
            return np.full((self.n_agents, *(self.shape[1:] if shape is None else shape)), blank)
        stacked = np.full((self.n_agents, *own.shape[1:]), blank, np.result_type(own, np.int8))
        stacked[[*rows]] = own
        return stacked

    def _own_agents(self, marked: np.ndarray | bool = True) -> Iterator[tuple[int, Any]]:
        own = self.run_context.own
        marked = marked & (np.ones(self.n_agents, bool) if own is None else own)
        return ((i, self.copies[i]) for i in np.flatnonzero(marked).tolist())

    def _make_agents(self, agents: Any) -> None:
        own = self.run_context.own
        for i, rng in zip(agents, self.rng.spawn(len(agents)), strict=True):
            self.copies[i] = self._new_agent(int(i), rng) if own is None or own[i] else None

    def _new_agent(self, i: int, rng: np.random.Generator) -> Agent:
        agent = self.agent_type()
        agent._population, agent._place_in_population = self, i
        self._give_parameters(agent, self.parameters)
        agent.n_concepts, agent.n_actions, agent.rng = self.n_concepts, self.n_actions, rng
        agent.reset()
        return agent

    def _give_parameters(self, agent: Agent, names: Iterable[str]) -> None:
        for name in names:
            value = self.parameters[name]
            if name in self._parameters_by_agent:
                value = np.asarray(
                    values_for(getattr(self, name), agent._place_in_population)
                ).item()
            setattr(agent, name, value)


def _own(observation: Observation, i: Any) -> Observation:
    edges = slice(*observation.offsets[i : i + 2])
    return Observation._make(
        None if block is None else block[edges if name.startswith("neighbour") else i]
        for name, block in zip(observation._fields, observation, strict=True)
    )


_populations: dict[Hashable, type[Learner]] = {}


def as_learner(kind: type) -> type[Learner]:
    """Return the `Learner` class that runs a copy of an `Agent` class for each agent.

    A `Learner` class is returned as it is.
    """
    if not (isinstance(kind, type) and issubclass(kind, Learner | Agent)):
        raise InputError(
            f"{getattr(kind, '__name__', kind)} should be a subclass of conv_agents.Learner "
            "(a whole population) or of conv_agents.Agent (one agent)"
        )
    if missing := sorted(kind.__abstractmethods__):
        raise InputError(f"{kind.__name__} needs these methods: {', '.join(missing)}")
    if issubclass(kind, Learner):
        return kind
    members = {name: getattr(kind, name) for name in (*_DECLARATIONS, "__doc__", "__module__")}
    if kind.policy is not Agent.policy:
        members["policy"] = Population._ask_each
    if has_probabilities(kind):
        members |= {"act": Population.act, "probabilities": Population._chances_of_each}
    if kind.start_from is not Agent.start_from:
        members["start_from"] = Population._start_each
    observes = takes_observation(kind.policy)
    key = kind, repr(members), observes  # an edited class gets a new population
    if key not in _populations:
        population: Any = type(kind.__name__, (Population,), {**members, "agent_type": kind})
        population.policy_observes = observes
        _populations[key] = population
    return _populations[key]


def _blank_population(agent_type: type[Agent]) -> Learner:
    """Pickles name this function."""
    return object.__new__(as_learner(agent_type))
