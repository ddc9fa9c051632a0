"""Independent deep Q-learning (Mnih and others, 2015)."""

from typing import Annotated

import numpy as np
import torch

from baselines.neural_learner import NeuralLearner, any_highest, who_learns
from conv_agents.protocol.agent_table import AgentTable, zeros
from conv_agents.protocol.choice_probabilities import population_chances
from conv_agents.protocol.parameters import unless_the_game_says
from conv_envs.engine.observation import Observation
from conv_envs.network import Network
from conv_envs.validation import Count, Share


class DQN(NeuralLearner):
    """Deep Q-learning, with a small neural network for each agent.

    Each agent has its own replay buffer, and counts time in its own plays. The buffer is small,
    since old plays tell of neighbours that have since changed. `gamma` is 0, since an action has
    little effect on later rewards. The last layer starts at zero, so no action is favoured.

    Under `shared`, an update follows the mean loss of the agents whose update is due. Otherwise a
    newcomer gets new weights. Under `messages`, committed agents and those of another learner send
    zeros. The game and the stored plays stay on the CPU, whatever the `device`.
    """

    same_for_all = (
        *("epsilon", "gamma", "buffer_size", "batch_size"),
        *("train_frequency", "target_network_frequency"),
    )

    epsilon: Annotated[Share, "chance of a random allowed action"] = unless_the_game_says(0.05)
    gamma: Annotated[Share, "discount"] = 0.0
    buffer_size: Annotated[Count, "latest plays that an agent keeps"] = 64
    batch_size: Annotated[Count, "plays in an update, drawn with replacement"] = 16
    train_frequency: Annotated[Count, "plays between updates"] = 4
    target_network_frequency: Annotated[Count, "updates between copies to the target network"] = 10

    plays = AgentTable(dtype=np.int64)
    seen = AgentTable("buffer_size", "n_inputs")
    actions = AgentTable("buffer_size", dtype=np.int64)
    rewards = AgentTable("buffer_size")

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.target_weights = self.mlps.weights.clone()
        if self.gamma:
            slots = self.n_agents, self.buffer_size
            self.next_seen = zeros(self, *slots, self.n_inputs)
            self.next_barred = zeros(self, *slots, self.n_actions, dtype=bool)

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        if not self.shared:
            rows = self.tensor(agents)
            self.target_weights[rows] = self.mlps.weights[rows]
        if self.gamma:
            self.next_seen[agents], self.next_barred[agents] = 0, False

    def samples_per_update(self) -> int:
        return self.batch_size

    def act(self, observation: Observation) -> np.ndarray:
        self._acted_on = self.inputs(observation)
        q = self.outputs(self._acted_on)
        self.tell_neighbours(observation, q)
        q[self.rng.random(self.n_agents) < self.epsilon] = 0  # to an explorer, all actions tie
        return any_highest(np.where(observation.mask, q, -np.inf), self.rng)

    def probabilities(self, observation: Observation) -> np.ndarray:
        q = self.outputs(self.inputs(observation))
        return population_chances(q, observation.mask, temperature=0.0, epsilon=self.epsilon)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        i = who_learns(observation, next_observation)
        slot = i, self.plays[i] % self.buffer_size
        self.seen[slot] = self._acted_on[i]
        self.actions[slot], self.rewards[slot] = actions[i], rewards[i]
        if self.gamma:
            self.next_seen[slot] = self.inputs(next_observation)[i]
            self.next_barred[slot] = next_observation.mask[i] == 0
        self.plays[i] += 1
        if len(due := i[self.plays[i] % self.train_frequency == 0]):
            stored = np.minimum(self.plays[due], self.buffer_size)[:, None]
            self.update(due, self.rng.integers(stored, size=(len(due), self.batch_size)))

    @torch.enable_grad()
    def update(self, agents: np.ndarray, samples: np.ndarray) -> None:
        """One step on the squared temporal-difference error of these slots of their buffers."""
        rows, batch = self.rows(agents), (agents[:, None], samples)
        target = self.tensor(self.rewards[batch])
        if self.gamma:
            next_q = self.mlps(self.tensor(self.next_seen[batch]), self.target_weights[rows])
            next_q.masked_fill_(self.tensor(self.next_barred[batch]), -torch.inf)
            target += self.gamma * next_q.amax(dim=2)

        weights = self.mlps.weights[rows].requires_grad_()
        q = self.mlps(self.tensor(self.seen[batch]), weights)
        q_played = q.gather(2, self.tensor(self.actions[batch])[..., None]).squeeze(2)
        self.descend(rows, weights, (target - q_played).square().mean(dim=1))

        if self.gamma:
            is_due = self.mlps.steps[rows] % self.target_network_frequency == 0
            new, old = self.mlps.weights[rows], self.target_weights[rows]
            self.target_weights[rows] = torch.where(is_due, new, old)
