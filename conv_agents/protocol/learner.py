"""The learner protocol."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from pettingzoo import ParallelEnv

from conv_agents.protocol import fit
from conv_agents.protocol import parameters as declared
from conv_agents.protocol.agent_table import declared_tables
from conv_agents.protocol.arguments import agent_numbers, require_marked_rules, takes_observation
from conv_agents.protocol.logbook import Logbook
from conv_envs.engine.labels import Labels
from conv_envs.engine.observation import Observation
from conv_envs.engine.parallel_env import GameEnv
from conv_envs.engine.registry import find_game
from conv_envs.engine.spec import GameSpec
from conv_envs.keywords import SignatureWith, documented
from conv_envs.network import Network
from conv_envs.rng import Purpose, Seed, Stream, check_seed, generator
from conv_envs.validation import InputError, require_memory


def game_of(env: Any) -> GameEnv:
    """Our environment inside any wrappers."""
    game = getattr(env, "unwrapped", None)
    if not isinstance(game, GameEnv) or not isinstance(env, ParallelEnv):
        raise InputError(
            "env should be one of our games on the parallel API, such as LexiconGameEnv(), "
            f"wrapped or not (got {type(env).__name__})"
        )
    return game


class Training(NamedTuple):
    """The run that a learner's tables come from."""

    seed: int | None
    chapter: int  # how often it has been resumed
    in_a_mix: bool


class Learner(ABC):
    """A whole population's tables, with the agent as first axis.

    Write `reset`, `act`, `learn` and `policy`. An annotated class attribute with a default, such as
    `alpha: float = 0.1`, is a parameter. `alpha: Annotated[float, "learning rate"] = 0.1` also
    gives it a line in `help()`. A game may replace a default that is shown as
    `unless_the_game_says(...)`: `defaults(game)` has the values in use.

    Args:
        env: the game to play, wrapped or not.
        seed: for the learner's own draws. Without one, it takes the one given to `train`.
        agents: restricts the learner to those agent numbers, for use in a `Mixed` population.
    """

    needs: ClassVar[tuple[str, ...]] = ()  # the observation blocks that it reads
    publishes: ClassVar[str | None] = None  # the kind of table that `table()` gives: "Q", "R", ...
    games: ClassVar[tuple[str, ...] | None] = None  # the names of those it suits, if not all
    obeys_masks: ClassVar[bool] = True
    # Its agents send each other something besides published tables, such as advice or offers.
    passes_messages: ClassVar[bool] = False
    # Those messages name actions, which private labels would garble. So it is refused there, unless
    # it promises to translate them with `labels`. A subclass has to make the promise again.
    passes_words: ClassVar[bool] = False
    translates_words: ClassVar[bool] = False
    # Its messages travel only in meetings, or by the weights of edges, so `weight=` can apply.
    heeds_weights: ClassVar[bool] = False
    # A promise that a round changes only the published row of the concept played, which spares
    # copying whole tables. A subclass has to make the promise again.
    changes_one_row: ClassVar[bool] = False
    # A promise to read no block but those in `needs`, which spares the game the value blocks. A
    # subclass has to make this one again too.
    reads_only_needs: ClassVar[bool] = False
    # Its agents share one policy, which a newcomer is given like everybody else.
    shares_a_policy: ClassVar[bool] = False
    # Learners that act side by side draw on different branches of a seed.
    _branch: ClassVar[int] = 0

    learns: ClassVar[bool] = True  # False once frozen
    policy_observes: ClassVar[bool] = False  # follows from the signature of `policy`

    __signature__ = SignatureWith(lambda cls: declared.keywords(cls.parameter_owner()))

    labels = Labels()  # the run's, for a learner that translates words
    _latest_labels = labels  # only so that a later run can begin with them
    _lacks_labels = False
    _run_seed: int | None = None
    _has_begun = _resuming = False
    _training: Training | None = None
    _logbook: Logbook | None = None

    def __init_subclass__(cls) -> None:
        if callable(getattr(cls, "named_parameters", None)):
            raise InputError(
                f"{cls.__name__} can't be both a Learner and an nn.Module: each has its own "
                "`parameters`, and reset() has to make new weights. Keep the module in an "
                "attribute, such as self.model"
            )
        for promise in "changes_one_row", "reads_only_needs", "translates_words":
            setattr(cls, promise, vars(cls).get(promise, False))
        require_marked_rules(cls)
        cls.passes_messages |= cls.passes_words
        cls.policy_observes = takes_observation(cls.policy)
        cls.__doc__ = documented(cls.__doc__, declared.keywords(cls.parameter_owner()))

    def __init__(
        self,
        env: ParallelEnv,
        seed: Seed = None,
        agents: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        game = game_of(env)
        self.game, self.simultaneous = game.game.name, game.game.simultaneous
        self._sizes = game.settings.sizes
        self.rounds_per_unit = game.settings.rounds_per_unit
        self.shape = (game.core.n_agents, *game.settings.shape)
        self.n_agents, self.n_concepts, self.n_actions = self.shape
        self.seed = check_seed(seed)
        self._lacks_labels = self.passes_words and game.settings.labels == "private"
        self.agents = None if agents is None else agent_numbers(agents, self.n_agents)
        self.parts: Sequence[Learner] = ()  # the learners inside this one
        self.require_fit(env)
        self.parameters = declared.resolve(self.parameter_owner(), game.game, parameters)
        for name, value in self.parameters.items():
            setattr(self, name, value)

    @classmethod
    def defaults(cls, game: str) -> dict[str, Any]:
        """Every parameter's default in a game."""
        return declared.defaults(cls.parameter_owner(), find_game(game))

    @classmethod
    def for_game(cls, game: GameSpec) -> "type[Learner]":
        """The class that is built for this game, whose `needs` may be other ones."""
        return cls

    @classmethod
    def suits(cls, game: GameSpec) -> bool:
        """Whether its declarations let it play this game."""
        listed = cls.games is None or game.name in cls.games
        return listed and {*cls.for_game(game).needs} <= {*game.blocks}

    @classmethod
    def parameter_owner(cls) -> type:
        """The class that declares the parameters."""
        return cls

    def reset(self, network: Network) -> None:
        """A run begins. Call this first, and then make the tables.

        Draw from `rng` in `act` and `learn`, and from `policy_rng` in `policy`, so that measuring
        never changes a run. `stream` and `policy_stream` are their counterparts for kernels.
        """
        if network.n_agents != self.n_agents:
            raise InputError(
                f"{type(self).__name__} was built for {self.n_agents} agents, "
                f"and the network has {network.n_agents}"
            )
        if self._lacks_labels:
            raise InputError(
                f"{type(self).__name__} passes words under private labels: "
                "call use_labels(env.core.labels) before reset(), as train() does"
            )
        seed = self._run_seed if self.seed is None else self.seed
        self._note_network(network)
        self.reseed(seed)
        self._allocated, self._has_begun = 0, True
        for name, table in declared_tables(type(self)).items():
            setattr(self, name, table.made_for(self))
        for part in self.parts:
            part.begin_run(network, seed, self._resuming)

    def resumed(self, network: Network) -> None:
        """A run begins in place of `reset`, and what was learned is kept. Call this first."""
        for part in self.parts:
            part.begin_run(network, self._run_seed, resume=True)
        self.rewired(network)

    def start_from(self, choices: np.ndarray) -> None:
        """For `start=`, after `reset`: make `choices`, (agents, concepts), the policy."""
        for part in self.parts:
            part.start_from(choices.copy())

    def forget(self, agents: np.ndarray) -> None:
        """Newcomers take the places of these agents, given by number. Call this first.

        It begins their rows of each `AgentTable` afresh. Wipe whatever else they knew, and whatever
        others keep about them.
        """
        for name, table in declared_tables(type(self)).items():
            rows = getattr(self, name)
            rows[agents] = table.first_rows(self, (len(agents), *rows.shape[1:]))
        for part in self.parts:
            part.forget(agents)

    def frozen(self) -> "Learner":
        """A copy that plays what has been learned so far, and neither learns nor explores."""
        from conv_agents.frozen import Frozen

        return Frozen(self)

    def log(self, **figures: Any) -> None:
        """Note numbers, such as `loss=loss`. `history.logs` has their mean in each unit of time."""
        if self._logbook is not None:
            self._logbook.add(type(self).__name__, figures)

    @cached_property
    def policy_rng(self) -> np.random.Generator:
        """Made on first use, since compiled rules never need it."""
        return generator(self._seed_in_use, Purpose.POLICY, self._branch)

    @abstractmethod
    def act(self, observation: Observation) -> np.ndarray:
        """One action for each agent."""

    @abstractmethod
    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        """Update the agents marked in `next_observation.played`."""

    @abstractmethod
    def policy(self, *observation: Any, **_: Any) -> np.ndarray:
        """What each agent would choose for each concept without exploring: (agents, concepts).

        Written as `policy(self, observation)`, it is asked once for each concept, and gives
        (agents,). An agent that holds no convention gives -1.
        """

    def table(self) -> np.ndarray:
        """The table that it publishes: (agents, concepts, actions)."""
        raise InputError(f"{type(self).__name__} publishes {self.publishes}, so it needs table()")

    def changed_rows(self, observation: Observation) -> np.ndarray | None:
        """Which row of each agent's table the round of `observation` changed; None for any."""
        return observation.concept if self.changes_one_row else None

    def may_read_tables(self) -> bool:
        """Whether the game has to fill the value blocks for it."""
        needed = not {"values", "neighbour_values"}.isdisjoint(self.needs)
        inside = any(part.may_read_tables() for part in self.parts)
        return needed or inside or not self.reads_only_needs

    def action_values(self) -> np.ndarray | None:
        """The values that it acts on, if any: (agents, concepts, actions). Advice needs them."""
        return None

    def meanings(self) -> np.ndarray | None:
        """Each word's concept, (agents, words), for the metrics, if lexicons map that way."""
        return None

    def rewiring(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]] | None:
        """Asked after each step or episode: the edges to drop and to add, if any."""
        return None

    def rewired(self, network: Network) -> None:
        """The network has changed."""
        self._note_network(network)
        for part in self.parts:
            part.rewired(network)

    def _note_network(self, network: Network) -> None:
        if isinstance(getattr(self, "network", None), Network | None):  # not a neural one
            self.network = network

    def findings(self) -> dict[str, float]:
        """Figures about what was learned, for `Result.learned`."""
        return {name: value for part in self.parts for name, value in part.findings().items()}

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        """A new table, refused if the learner's tables would not fit in memory."""
        self._allocated += math.prod(shape) * np.dtype(dtype).itemsize
        cause = f"{type(self).__name__} with n_agents={self.n_agents}, {self._sizes}"
        require_memory(self._allocated, cause)
        return np.zeros(shape, dtype)

    def declare_from_parts(self) -> None:
        """A learner made of `parts` needs, publishes, obeys and passes what they do."""
        kinds = sorted({part.publishes for part in self.parts if part.publishes})
        if len(kinds) > 1:
            raise InputError(
                f"learners that publish {' and '.join(kinds)} tables can't share a game: "
                "their neighbours would add up unlike values"
            )
        own: Any = self  # elsewhere these are declared on the class
        own.needs = tuple(sorted({block for part in self.parts for block in part.needs}))
        own.publishes = kinds[0] if kinds else None
        own.obeys_masks = all(part.obeys_masks for part in self.parts)
        own.passes_messages = any(each.passes_messages for each in self.with_parts())
        own.policy_observes |= any(part.policy_observes for part in self.parts)
        own.learns = any(part.learns for part in self.parts)

    def with_parts(self) -> Iterator["Learner"]:
        """This learner, and every one inside it."""
        yield self
        for part in self.parts:
            yield from part.with_parts()

    def begin_run(self, network: Network, seed: Seed, resume: bool = False) -> None:
        """`reset` or, if there is something to resume, `resumed`."""
        self.seed_run(seed)
        self._resuming = resume
        try:
            (self.resumed if resume and self._has_begun else self.reset)(network)
        finally:
            self._resuming = False

    def reseed(self, seed: int | None) -> None:
        self.rng = generator(seed, Purpose.LEARNER, self._branch)
        self.stream, self._seed_in_use = Stream(self.rng), seed
        self.policy_stream = self.stream.branch()
        vars(self).pop("policy_rng", None)

    def draw_policy_from(self, rng: np.random.Generator, stream: Stream) -> tuple[Any, Stream]:
        """Replace `policy_rng` and `policy_stream`, and return those that were in use."""
        before = self.policy_rng, self.policy_stream
        self.policy_rng, self.policy_stream = rng, stream
        return before

    def use_labels(self, labels: Labels) -> None:
        """How the agents number the actions, in the next run or since newcomers came."""
        self._lacks_labels, self._latest_labels = False, labels
        if self.translates_words:
            self.labels = labels
        for part in self.parts:
            part.use_labels(labels)

    def last_seed(self) -> int | None:
        """That of the run from which its tables come, if any."""
        return next((each._training.seed for each in self.with_parts() if each._training), None)

    def labels_brought(self, seed: int | None, resume: bool) -> Labels | None:
        """The private labels in which its agents learned what they bring to a run of this seed."""
        same_seed = resume and self._training is not None and self._training.seed == seed
        if same_seed and self._latest_labels.game_action is not None:
            return self._latest_labels
        return next(filter(None, (part.labels_brought(seed, resume) for part in self.parts)), None)

    def require_start(self) -> None:
        """Raise unless it can take `start=`."""
        own_hook = type(self).start_from is not Learner.start_from
        if not (own_hook or self.parts):
            raise InputError(f"{type(self).__name__} can't take a start: it has no start_from()")
        for part in () if own_hook else self.parts:
            part.require_start()

    def seed_run(self, seed: Seed) -> None:
        """The seed for the next `reset`, unless the learner has its own."""
        self._run_seed = check_seed(seed)

    def require_fit(self, env: ParallelEnv) -> None:
        """Raise unless this learner can play in `env`."""
        fit.require_fit(self, game_of(env))
        for part in self.parts:
            part.require_fit(env)
