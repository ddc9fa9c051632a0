"""What a learner has learned, kept as it is."""

from copy import deepcopy

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.protocol.answers import checked_choices
from conv_agents.protocol.learner import Learner
from conv_envs.engine.labels import Labels
from conv_envs.engine.observation import Observation
from conv_envs.network import Network
from conv_envs.rng import Stream

_LIKE_THE_LEARNER = (
    *("game", "simultaneous", "_sizes", "rounds_per_unit", "agents"),
    *("shape", "n_agents", "n_concepts", "n_actions"),
    *("needs", "publishes", "games", "obeys_masks", "passes_messages", "policy_observes"),
    "shares_a_policy",
)


class Frozen(Learner):
    """Plays the `policy()` of a copy of a learner, which sees the game and is told no reward.

    Every run begins from that same copy, and the learner itself is left alone. A newcomer is as
    blank as it would be in the learner, and stays so.
    """

    learns = False
    _run_labels: Labels | None = None

    def __init__(self, learner: Learner) -> None:
        for name in _LIKE_THE_LEARNER:
            setattr(self, name, getattr(learner, name))
        self.seed, self.parts, self.parameters = None, (), {}
        self._kept = deepcopy(learner)
        for each in self._kept.with_parts():
            each.seed = None  # ties follow the seed of the run

    def frozen(self) -> Learner:
        return deepcopy(self)

    def require_fit(self, env: ParallelEnv) -> None:
        self._kept.require_fit(env)

    def use_labels(self, labels: Labels) -> None:
        self._run_labels = labels

    def last_seed(self) -> int | None:
        return self._kept.last_seed()

    def labels_brought(self, seed: int | None, resume: bool) -> Labels | None:
        return self._kept.labels_brought(seed, resume=True)

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._playing = deepcopy(self._kept)
        if self._run_labels is not None:
            self._playing.use_labels(self._run_labels)
        self._playing.begin_run(network, self._run_seed, resume=True)
        for each in self._playing.with_parts():
            each.reseed(self._run_seed)

    def resumed(self, network: Network) -> None:
        self.reset(network)

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        if self._run_labels is not None:
            self._playing.use_labels(self._run_labels)
        self._playing.forget(agents)

    def rewired(self, network: Network) -> None:
        super().rewired(network)
        self._playing.rewired(network)

    def act(self, observation: Observation) -> np.ndarray:
        """Its own `act` comes first, since a policy may rest on what was last seen there.

        That action is played only where the policy's is barred, or it has none.
        """
        own = self._playing.act(observation)
        self._break_ties_with(self.rng, self.stream)
        choices = checked_choices(self._playing, observation)
        usable = choices >= 0
        if self.obeys_masks:
            usable &= observation.mask[np.arange(self.n_agents), choices] != 0
        return np.where(usable, choices, own)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        """Nothing is learned."""

    def policy(self, *observation: Observation) -> np.ndarray:
        self._break_ties_with(self.policy_rng, self.policy_stream)
        return self._playing.policy(*observation)

    def table(self) -> np.ndarray:
        return self._playing.table()

    def meanings(self) -> np.ndarray | None:
        return self._playing.meanings()

    def may_read_tables(self) -> bool:
        return self._kept.may_read_tables()

    def _break_ties_with(self, rng: np.random.Generator, stream: Stream) -> None:
        """The policy is both played and measured, and measuring must not change the run."""
        for each in self._playing.with_parts():
            each.draw_policy_from(rng, stream)
