"""The part that rules share which play the best reply to what their partners have done."""

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import best
from conv_agents.protocol.choice_probabilities import best_chances
from conv_agents.protocol.context import readable_payoffs
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.rule import Seen, rule
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.env.parallel_env import GameEnv
from conv_envs.game.events import payoff_changes
from conv_envs.jit import helper, per_agent
from conv_envs.network import Network
from conv_envs.rng import Bits
from conv_envs.validation import InputError


class Replier(TypedLearner):
    """Plays the best reply to the actions that an agent recalls.

    `counts` has those actions, and `worth` what each of its own would have earned against them.
    Both are (agents, concepts, actions). Ties go at random.
    """

    needs = ("partner",)

    counts = AgentTable("n_concepts", "n_actions", dtype=np.float64)
    worth = AgentTable("n_concepts", "n_actions", dtype=np.float64)

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        name = type(self).__name__
        stages = require_payoffs(name, game_of(env))
        if self.n_concepts == 1 and any(len(x) and not np.array_equal(*x) for x in stages):
            raise InputError(f"{name} has to know which payoffs are its own: it needs roles=True")

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._payoffs = np.array(self.run_context.payoffs)  # by role; empty if only a match pays

    def resumed(self, network: Network) -> None:
        super().resumed(network)
        self.payoffs_changed()

    def payoffs_changed(self) -> None:
        """Take up the payoffs of `run_context`, and reply anew to what each agent recalls."""
        if not np.array_equal(self._payoffs, payoffs := np.array(self.run_context.payoffs)):
            self._payoffs = payoffs
            self._reconsider()

    @per_agent
    def _reconsider(self, i: int) -> None:
        for role in range(self.n_concepts):
            recalled = 0.0
            for count in self.counts[i, role]:
                recalled += count
            if recalled:
                expected_payoffs(self.worth[i, role], self.counts[i, role], self._payoffs, role)

    def start_with_recall(self, choices: np.ndarray, times: int) -> np.ndarray:
        """Begin as if each had seen, so many times, an action to which its choice is a best reply.

        Returns those actions. Where there is none, that is -1, and the agent recalls nothing.
        """
        np.put_along_axis(self.worth, choices[..., None], 1, axis=2)
        seen = choices
        if len(self._payoffs):
            is_best = self._payoffs == self._payoffs.max(axis=1, keepdims=True)
            reason = is_best / is_best.sum(axis=1, keepdims=True)  # the fewer ties the better
            answered = np.where(is_best.any(axis=2), reason.argmax(axis=2), -1)
            seen = answered[np.arange(self.n_concepts), choices]
        np.put_along_axis(self.counts, seen[..., None], times * (seen[..., None] >= 0), axis=2)
        return seen

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        return best(self.worth[i, seen.concept], seen.mask, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        best_chances(chances, self.worth[i, seen.concept], seen.mask)

    @rule
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        return best(self.worth[i, concept], None, bits)


def require_payoffs(name: str, game: GameEnv) -> list[np.ndarray]:
    """Return the payoffs by role at first and after each event, if this learner can read them."""
    stages = [game.settings, *(later for _, later in payoff_changes(game.settings))]
    matrices, is_private = game.game.rules_type.payoff_matrices, game.settings.labels == "private"
    return [readable_payoffs(name, matrices(settings), is_private) for settings in stages]


@helper
def expected_payoffs(worth: np.ndarray, counts: np.ndarray, payoffs: np.ndarray, role: int) -> None:
    """Set worth[a] to the sum over b of payoffs[role, a, b] counts[b]."""
    for a in range(len(worth)):
        if len(payoffs):
            worth[a] = 0
            for b in range(len(counts)):
                worth[a] += payoffs[role, a, b] * counts[b]
        else:  # only a match pays, so the commonest action is best
            worth[a] = counts[a]
