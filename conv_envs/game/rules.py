"""The part of a game that is its own: who meets whom, what they earn, and what they see."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from conv_envs.arrays import constant
from conv_envs.game import metrics
from conv_envs.game.metrics import Leader
from conv_envs.network import Network
from conv_envs.rng import Stream

_SKIPPED = (
    *("play", "conventions", "gist", "efficacy", "mask", "own_blocks", "leader"),
    *("last_plays", "plays_per_unit"),
)
MATCHING = constant(np.zeros((0, 0, 0)))  # in place of payoff matrices: +1 for a match, else -1


class Rules(ABC):
    """One run of a game, on arrays with the agent as first axis. The `World` makes one each reset.

    Draw from `rng`, or in compiled code from `stream`. Never change an array once it is handed out.
    It has the attributes `settings`, `network`, `n_agents`, `n_concepts` and `n_actions`. A game
    with several concepts keeps each agent's next one in `concept`, which is otherwise always 0.
    """

    # For the compiled loop: see `has_compiled_round`.
    convention_array: np.ndarray  # what `conventions()` copies
    mask_array: np.ndarray | None = None  # what `mask()` copies
    edge_payoffs: np.ndarray | None = None  # what `own_blocks()` copies, like `edge_played`
    edge_played: np.ndarray | None = None

    shows_start: ClassVar[bool] = False  # what `begin_with` is told is seen in the first round
    rounds_vary: ClassVar[bool] = False  # in their plays, so that a unit takes any number of them

    def __init__(self, settings: Any, network: Network, rng: np.random.Generator) -> None:
        self.settings, self.network, self.rng = settings, network, rng
        self.n_agents = network.n_agents
        self.n_concepts, self.n_actions = settings.shape
        self.stream = Stream(rng)
        self.concept = constant(np.zeros(self.n_agents, np.int32))  # what each agent faces next

    @classmethod
    def for_settings(cls, settings: Any) -> "type[Rules]":
        """Return the class that plays the game with these settings."""
        return cls

    @abstractmethod
    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play one round. Returns each agent's reward, and whether it was in a game."""

    @abstractmethod
    def conventions(self) -> np.ndarray:
        """Return a copy of what each agent was seen to use: int32 (agents, concepts).

        It is -1 where nothing has been seen. Unless `rounds_vary`, it changes only between units.
        """

    @abstractmethod
    def gist(self, concept: np.ndarray) -> np.ndarray:
        """Return the share of each agent's neighbours that use each action for its `concept`."""

    @abstractmethod
    def efficacy(self) -> float:
        """Return the share of matches in the last whole unit of time."""

    def has_compiled_round(self) -> bool:
        """Return whether `train` may compile this game and a learner's rules into one loop.

        A game that says so keeps `concept` and the arrays that are named above up to date in place.
        It has these methods, each `compilable` or `per_agent`, and its other ones call them:

            play_round(tick, actions, rewards, played): `play`, on one tick of `stream`.
            fill_gist(concept, gist): `gist`, into an array.
            unit_efficacy(): `efficacy`.
        """
        return False

    def overrides(self, base: type) -> bool:
        """Return whether its class replaces any method of `base` that a compiled round skips."""
        kind = type(self)
        return any(getattr(kind, name) is not getattr(base, name) for name in _SKIPPED)

    def efficacies(self) -> np.ndarray:
        """Return `efficacy` in each of `network.n_worlds`."""
        return np.array([self.efficacy()])

    def mask(self) -> np.ndarray | None:
        """Return int8 (agents, actions), with 1 where the next action is allowed, or None."""
        return None

    def last_plays(self) -> int:
        """Return how many plays the last round counts for. Time passes by them."""
        return self.n_agents

    def plays_per_unit(self) -> int:
        """Return how many plays make a unit of time, on the network as it is now."""
        return self.n_agents * self.settings.rounds_per_unit

    @classmethod
    def payoff_matrices(cls, settings: Any) -> np.ndarray | None:
        """Return what two agents earn, as [role, my action, yours], for learners that may know it.

        An empty array stands for +1 on a match and -1 otherwise. None means that no matrix gives
        the rewards.
        """
        return None

    def position(self) -> dict[str, int] | None:
        """Return how far a fixed order of play has come, if the game has one, for a resumed run."""
        return None

    def go_on_from(self, position: Mapping[str, int]) -> None:  # noqa: B027
        """Take up an earlier run's `position()`, before the first round of a resumed run."""

    def own_blocks(self) -> dict[str, np.ndarray]:
        """Return the fields of the next `Observation` that only this game can fill."""
        return {}

    def leader(self, measured: np.ndarray) -> Leader:
        """Return the commonest of `conventions()` among the agents marked in `measured`."""
        return metrics.leader(self.conventions(), measured)

    def bars(self, convention: tuple[int, ...]) -> bool:
        """Return whether the rules forbid this choice, which is then no convention."""
        return False

    def metrics(self, convention: tuple[int, ...]) -> dict[str, float]:
        """Return the game's own figures, which its `GameSpec` lists, while `convention` leads."""
        return {}

    def begin_with(self, choices: np.ndarray) -> None:  # noqa: B027
        """Take the choices that agents come with, or -1, if they are seen before they act."""

    def committed(self, agents: np.ndarray, choice: tuple[int, ...]) -> None:  # noqa: B027
        """From now on, the world plays `choice` for these agents."""

    def released(self, agents: np.ndarray) -> None:  # noqa: B027
        """Let these agents, who were committed, choose for themselves again."""

    def new_payoffs(self, settings: Any) -> None:
        """Pay by these settings from now on, after an event. An override calls this first."""
        self.settings = settings

    def forget(self, agents: np.ndarray) -> None:  # noqa: B027
        """Newcomers take these agents' places: wipe what is kept of them. Call this first."""

    def failures(self) -> np.ndarray:
        """Return a row of (agent, neighbour) for each failed game of the last unit, for `relink`.

        The agent is the one who may give up on the other.
        """
        raise NotImplementedError

    def rewired(self, network: Network) -> None:
        """Follow a change of the network."""
        self.network = network

    def redraw(self) -> None:  # noqa: B027
        """It changed before the agents were told of the next round, which may be drawn anew."""
