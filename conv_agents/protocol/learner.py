"""The learner protocol."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from conv_agents.protocol import by_agent, declarations, rule_logs
from conv_agents.protocol import parameters as declared
from conv_agents.protocol.agent_table import declared_tables
from conv_agents.protocol.context import LentLabels, LentPayoffs, RunContext, Training
from conv_agents.protocol.declarations import game_of, refuses_a_start
from conv_agents.protocol.probabilities import (
    SCRATCH,
    abstract_unless_drawn,
    draw_actions,
    keep_in_step,
    refusal,
    refuses,
)
from conv_agents.saving.old_pickles import migrated
from conv_agents.saving.state import attributes_of, restore
from conv_agents.saving.writing import write_learner
from conv_agents.viewing.summaries import learner_summary
from conv_envs.engine.labels import Labels
from conv_envs.engine.observation import Observation
from conv_envs.env.in_use import InUse
from conv_envs.game.registry import as_game
from conv_envs.game.spec import GameSpec
from conv_envs.keywords import SignatureWith, documented
from conv_envs.network import Network
from conv_envs.rng import Purpose, Seed, Stream, check_seed, generator
from conv_envs.summaries import shown_as
from conv_envs.validation import InputError

NO_CONVENTION = -1
# What a learner knows of the game that it was built for.
OF_THE_GAME = (
    *("game", "simultaneous", "_sizes", "game_defaults", "rounds_per_unit"),
    *("shape", "n_agents", "n_concepts", "n_actions"),
)


class Learner(ABC):
    """Chooses for a whole population and learns from its rewards. Arrays have a row for each agent.

    Write `act` and `learn`, and keep what is learned in an `AgentTable` or make it in `reset`. An
    annotated class attribute with a default, such as `alpha: float = 0.1`, is a parameter.
    `alpha: Annotated[float, "learning rate"] = 0.1` also gives it a line in `help()`. A game may
    replace a default that is shown as `unless_the_game_says(...)`: `defaults(game)` has the values
    in use. A numeric parameter also takes an array with a value for each agent, or `"node:NAME"`.

    Args:
        env: the game to play, wrapped or not.
        seed: for the learner's own draws. Without one, it takes the one given to `train`.
        agents: restricts the learner to those agent numbers, for use in a `Mixed` population.

    Attributes:
        shape: (n_agents, n_concepts, n_actions), each of which is an attribute too.
        game: the game's name.
        network: the run's, with `degree` and `neighbours_of(i)`. If you keep a neural network under
            this name, it is left there, and the graph is only the argument of `reset`.
        payoffs: the initiator's, as [my action, yours]. The partner's are `partner_payoffs`.
            After an event changes them, the learner's `payoffs_changed()` is called, if it has one.
        labels: translates words under private labels.
        run_context: what the run lends the learner.
    """

    needs: ClassVar[tuple[str, ...]] = ()  # the observation blocks that it reads
    publishes: ClassVar[str | None] = None  # the kind of table that `table()` gives: "Q", "R", ...
    games: ClassVar[tuple[str, ...] | None] = None  # the names of those it suits, if not all
    obeys_masks: ClassVar[bool] = True  # it never chooses an action that the mask bars
    passes_messages: ClassVar[bool] = False  # its agents send more than published tables
    passes_words: ClassVar[bool] = False  # those messages name actions
    heeds_weights: ClassVar[bool] = False  # its messages go only in meetings, or by edges' weights
    shares_a_policy: ClassVar[bool] = False  # all its agents play one policy
    same_for_all: ClassVar[tuple[str, ...]] = ()  # parameters that can't differ, besides a base's

    # Promises about the code. A subclass inherits each unless it overrides a method concerned.
    translates_words: ClassVar[bool] = False  # it passes the words of messages through `labels`
    changes_one_row: ClassVar[bool] = False  # a round changes only that concept's row of `table()`
    reads_only_needs: ClassVar[bool] = False  # so the game may spare itself the value blocks

    learns: ClassVar[bool] = True  # False once frozen
    policy_observes: ClassVar[bool] = False  # follows from the signature of `policy`
    not_saved: ClassVar[tuple[str, ...]] = (  # `state_dict` leaves these out, as it does a base's
        *OF_THE_GAME,
        *("seed", "agents", "parameters", "parts", "run_context", "last_training", "_in_use"),
        *("rng", "stream", "policy_rng", "policy_stream", "seed_in_use", "table_bytes"),
        *("_has_forgotten", "_parameters_by_agent", rule_logs.TOTALS, SCRATCH),
    )
    _branch: ClassVar[int] = 0  # learners that act for the same agents draw on different branches
    _frozen_class: ClassVar[str] = "conv_agents.frozen:Frozen"  # by name, since it is a subclass

    __signature__ = SignatureWith(lambda cls: declared.keywords(declared.owner_of(cls)))

    __repr__, __str__, _repr_mimebundle_ = shown_as(learner_summary)

    labels = LentLabels()
    payoffs, partner_payoffs = LentPayoffs(role=0), LentPayoffs(role=1)

    def __init_subclass__(cls) -> None:
        if callable(getattr(cls, "named_parameters", None)):
            raise InputError(
                f"{cls.__name__} can't be both a Learner and an nn.Module: each has its own "
                "`parameters`, and reset() has to make new weights. Keep the module in an "
                "attribute, such as self.model"
            )
        declarations.require_marked_rules(cls)
        keep_in_step(cls, Learner, draw_actions)
        declarations.inherit_promises(cls, Learner)
        cls.passes_messages |= cls.passes_words
        cls.policy_observes = declarations.takes_observation(cls.policy)
        cls.__doc__ = documented(cls.__doc__, declared.keywords(declared.owner_of(cls)))

    def __init__(
        self,
        env: ParallelEnv,
        seed: Seed = None,
        agents: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        game = game_of(env)
        spec, settings = game.game, game.settings
        self.game, self.simultaneous, self._sizes = spec.name, spec.simultaneous, settings.sizes
        self.game_defaults, self.rounds_per_unit = (
            dict(spec.learner_defaults),
            settings.rounds_per_unit,
        )
        self.shape = (game.core.n_agents, *settings.shape)
        self.n_agents, self.n_concepts, self.n_actions = self.shape
        self.agents = None if agents is None else _agent_numbers(agents, self.n_agents)
        self.parts: Sequence[Learner] = ()  # the learners inside this one
        labels = Labels() if settings.labels == "common" else None
        self.run_context = RunContext(None, labels, spec.rules_type.payoff_matrices(settings))
        self._take_arguments(seed, parameters)
        self.require_fit(env)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state if "run_context" in state else migrated(self, state))

    @classmethod
    def defaults(cls, game: GameSpec | str) -> dict[str, Any]:
        """Return every parameter's default in a game, which may be given by its name."""
        return declared.defaults(declared.owner_of(cls), as_game(game).learner_defaults)

    @classmethod
    def for_game(cls, game: GameSpec) -> "type[Learner]":
        """Return the class that studies build for this game, whose `needs` may be other ones."""
        return cls

    @classmethod
    def suits(cls, game: GameSpec) -> bool:
        """Return whether the class's declarations let it play this game."""
        listed = cls.games is None or game.name in cls.games
        return listed and {*cls.for_game(game).needs} <= {*game.blocks}

    def require_fit(self, env: ParallelEnv) -> None:
        """Raise an `InputError` unless this learner can play in `env`."""
        declarations.require_fit(self, game_of(env))

    def reset(self, network: Network) -> None:
        """Begin a run on `network`, with new tables. An override calls this first.

        Draw from `rng` in `act` and `learn`, and from `policy_rng` in `policy`, so that measuring
        never changes a run. `stream` and `policy_stream` are their counterparts for kernels.
        """
        if network.n_agents != self.n_agents:
            raise InputError(
                f"{type(self).__name__} was built for {self.n_agents} agents, "
                f"and the network has {network.n_agents}"
            )
        Learner.rewired(self, network)
        by_agent.read_nodes(self, network)
        reseed(self, self.run_context.seed if self.seed is None else self.seed)
        self.table_bytes = 0
        for name, table in declared_tables(type(self)).items():
            setattr(self, name, table.made_for(self))
        if has_no_policy(self):
            self._last_played = np.full(self.shape[:2], NO_CONVENTION, np.int32)

    def resumed(self, network: Network) -> None:
        """Begin a run on `network` in place of `reset`, keep what was learned, and call `rewired`.

        An override calls this first, and clears what belongs to one run, such as half a rollout.
        """
        by_agent.read_nodes(self, network)
        self.rewired(network)

    @refuses_a_start("it has no start_from()")  # noqa: B027
    def start_from(self, choices: np.ndarray) -> None:
        """Make `choices`, (agents, concepts), the policy. It follows `reset` under `start=`.

        A learner is refused if its policy after the first `act` doesn't depend on the start.
        """

    @abstract_unless_drawn
    def act(self, observation: Observation) -> np.ndarray:
        """Return an action for each agent, given what they observe. It may explore."""
        raise NotImplementedError

    @refuses
    def probabilities(self, observation: Observation) -> np.ndarray:
        """Return the chances with which `act` would choose now: (agents, actions).

        It changes nothing, and draws nothing. If a class writes only this, `act` draws from it.
        If it writes only `act`, it has no probabilities, and this raises an `InputError`.
        """
        raise refusal(self)

    @abstractmethod
    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        """Update the agents that are marked in `next_observation.played`.

        Args:
            observation: what the agents acted on.
            actions: what each played.
            rewards: what each earned.
            next_observation: what they see now.
        """

    def policy(self, *observation: Any, **_: Any) -> np.ndarray:
        """Return what each agent would choose for each concept without exploring.

        That is (agents, concepts), with -1 where an agent holds no convention. Written as
        `policy(self, observation)`, it is asked once for each concept, and returns (agents,).
        Unless it is overridden, it gives what each agent last played.

        Whatever `policy(observation)` changes is put back: attributes, arrays and tensors, also in
        torch modules, your own objects, and lists and dicts of up to 100 entries or one for each
        agent. That stops once 32 calls in a row have changed nothing.
        """
        return self._last_played.copy()

    def table(self) -> np.ndarray:
        """Return the table that neighbours see after each round: (agents, concepts, actions).

        With one concept, (agents, actions) will do, as in `action_values`. A NaN is an error.
        """
        raise InputError(f"{type(self).__name__} publishes {self.publishes}, so it needs table()")

    def action_values(self) -> np.ndarray | None:
        """Return the values that it acts on, (agents, concepts, actions), which advice needs."""
        return None

    def meanings(self) -> np.ndarray | None:
        """Return each word's concept, (agents, words), to be measured in place of `policy()`."""
        return None

    def rewiring(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]] | None:
        """Return the edges to drop and to add, if any. It is asked between units of time."""
        return None

    def rewired(self, network: Network) -> None:
        """Follow a change of the network. An override calls this first.

        It follows `rewiring`. Under `relink` it comes before `learn`, which sees the new edges.
        """
        if isinstance(vars(self).get("network"), Network | None):  # and not a neural one
            self.network = network

    def forget(self, agents: np.ndarray) -> None:
        """Wipe what these agents knew, since newcomers take their places.

        This begins their rows of each `AgentTable` afresh. An override calls it first, and then
        wipes whatever else they knew, and whatever others keep about them.

        Args:
            agents: their numbers.
        """
        for name, table in declared_tables(type(self)).items():
            rows = getattr(self, name)
            rows[agents] = table.first_rows(self, (len(agents), *rows.shape[1:]), agents)
        self._has_forgotten = True  # so that a run can tell an override that leaves this out

    def unit_ended(self) -> None:  # noqa: B027
        """Take stock after a unit of time. Beside rules, mark it `@compilable` to stay as fast."""

    def findings(self) -> dict[str, float]:
        """Return figures about what was learned, by name, for `Result.learned`."""
        return {}

    @rule_logs.also_in_rules
    def log(self, **figures: Any) -> None:
        """Note numbers, such as `loss=loss`. `history.logs` has their mean in each unit of time.

        A tensor of one number will do. In a mix, a name that two kinds of learner use is kept
        apart, as in `Linear.loss`.
        """
        if self.run_context.logbook is not None:
            self.run_context.logbook.add(type(self).__name__, figures)

    def frozen(self) -> "Learner":
        """Return a copy that plays what has been learned, and neither learns nor explores."""
        return pkgutil.resolve_name(self._frozen_class)(self)

    def state_dict(self) -> dict[str, Any]:
        """Return a copy of what has been learned, by attribute.

        It has each `AgentTable`, and any other attribute that holds arrays, numbers, or an object
        with a `state_dict` of its own, such as a torch module.
        """
        return attributes_of(self)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take over what `state_dict` gave. Call it after `reset`."""
        restore(self, state)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the learner to an `.npz` file at `path`, which `load_learner` reads.

        A file that is there is replaced only once the new one is complete.
        """
        write_learner(self, path)

    @cached_property
    def policy_rng(self) -> np.random.Generator:
        """The random generator for `policy`."""
        return generator(self.seed_in_use, Purpose.POLICY, self._branch)

    def _take_arguments(self, seed: Seed, parameters: Mapping[str, Any]) -> None:
        self.seed = check_seed(seed)
        self._in_use = InUse(type(self).__name__)
        self.last_training: Training | None = None
        by_agent.take_parameters(self, parameters)

    # Made by `take_parameters`.
    parameters: dict[str, Any]
    _parameters_by_agent: tuple[str, ...] = ()

    # Made by `reseed`.
    rng: np.random.Generator  # for `reset`, `act` and `learn`
    stream: Stream
    policy_stream: Stream
    seed_in_use: int | None


def reseed(learner: Learner, seed: int | None) -> None:
    """Begin a learner's random numbers afresh from `seed`."""
    learner.rng = generator(seed, Purpose.LEARNER, learner._branch)
    learner.stream, learner.seed_in_use = Stream(learner.rng), seed
    learner.policy_stream = learner.stream.branch()
    vars(learner).pop("policy_rng", None)


def has_no_policy(learner: Learner) -> bool:
    """Return whether a learner leaves its policy to be read from what it plays."""
    return type(learner).policy is Learner.policy


def note_played(learner: Learner, agents: Any, concepts: Any, actions: ArrayLike) -> None:
    """Keep what these agents played for these concepts, as the policy of a learner with none."""
    learner._last_played[agents, concepts] = actions


def _agent_numbers(agents: ArrayLike, n_agents: int) -> np.ndarray:
    numbers = np.asarray(agents)
    if numbers.dtype == bool and numbers.shape == (n_agents,):
        return np.flatnonzero(numbers)
    whole = numbers.ndim == 1 and numbers.size and numbers.dtype.kind in "iu"
    if not whole or not 0 <= numbers.min() <= numbers.max() < n_agents:
        raise InputError(f"agents should be a list of agent numbers from 0 to {n_agents - 1}")
    return np.unique(numbers)
