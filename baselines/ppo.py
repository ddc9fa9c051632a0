"""Independent proximal policy optimisation (Schulman and others, 2017)."""

from typing import Annotated

import numpy as np
import torch

from baselines.neural_learner import Coefficient, NeuralLearner, who_learns
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice_probabilities import population_chances
from conv_envs.engine.observation import Observation
from conv_envs.network import Network
from conv_envs.validation import Count, Share

BARRED = -1e8  # the logit of a barred action; minus infinity would make the entropy NaN


class PPO(NeuralLearner):
    """Proximal policy optimisation, with a small neural network for each agent.

    An agent updates whenever it has made `num_steps` plays. The last output is the critic's.
    The entropy bonus keeps an agent from settling on the noise of its few plays. `shared`,
    `messages` and `device` work as in `DQN`.
    """

    _extra_outputs = 1

    learning_rate: Coefficient = 0.01
    same_for_all = (
        *("gamma", "gae_lambda", "num_steps", "update_epochs"),
        *("clip_coef", "ent_coef", "vf_coef"),
    )

    gamma: Annotated[Share, "discount"] = 0.0
    gae_lambda: Annotated[Share, "lambda of generalised advantage estimation"] = 0.95
    num_steps: Annotated[Count, "plays in a rollout"] = 20
    update_epochs: Annotated[Count, "gradient steps, each on the whole rollout"] = 2
    clip_coef: Annotated[Coefficient, "clipping range of the probability ratio"] = 0.2
    ent_coef: Annotated[Coefficient | None, "entropy bonus; None is 0.1, or 0.01 if shared"] = None
    vf_coef: Annotated[Coefficient, "weight of the critic's squared error"] = 0.5

    filled = AgentTable(dtype=np.int64)
    seen = AgentTable("num_steps", "n_inputs")
    logits = AgentTable("num_steps", "n_actions")
    actions = AgentTable("num_steps", dtype=np.int64)
    values = AgentTable("num_steps")
    rewards = AgentTable("num_steps")

    def reset(self, network: Network) -> None:
        super().reset(network)
        # The bonus that stops one agent from settling on noise keeps a shared policy uniform.
        usual = 0.01 if self.shared else 0.1
        self._ent_coef = usual if self.ent_coef is None else self.ent_coef

    def resumed(self, network: Network) -> None:
        super().resumed(network)
        self.filled[:] = 0  # no rollout spans two runs

    def samples_per_update(self) -> int:
        return self.num_steps

    def act(self, observation: Observation) -> np.ndarray:
        seen = self.inputs(observation)
        outputs = self.outputs(seen)
        self.tell_neighbours(observation, outputs[:, :-1])
        logits = np.where(observation.mask, outputs[:, :-1], BARRED)
        self._acted_on = seen, logits, outputs[:, -1].copy()
        return (logits + self.rng.gumbel(size=logits.shape)).argmax(axis=1)  # samples the softmax

    def probabilities(self, observation: Observation) -> np.ndarray:
        logits = self.outputs(self.inputs(observation))[:, :-1]
        return population_chances(logits, observation.mask, temperature=1.0, epsilon=0.0)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        i = who_learns(observation, next_observation)
        slot = i, self.filled[i]
        self.seen[slot], self.logits[slot], self.values[slot] = (x[i] for x in self._acted_on)
        self.actions[slot], self.rewards[slot] = actions[i], rewards[i]
        self.filled[i] += 1
        if len(full := i[self.filled[i] == self.num_steps]):
            next_value = self.outputs(self.inputs(next_observation)[full], self.rows(full))[:, -1]
            self.update(full, self.advantages(full, next_value))
            self.filled[full] = 0

    def advantages(self, agents: np.ndarray, next_value: np.ndarray) -> np.ndarray:
        """Generalised advantage estimation along each agent's own plays."""
        values = np.column_stack([self.values[agents], next_value])
        advantages = self.rewards[agents] + self.gamma * values[:, 1:] - values[:, :-1]
        for t in reversed(range(self.num_steps - 1)):
            advantages[:, t] += self.gamma * self.gae_lambda * advantages[:, t + 1]
        return advantages

    @torch.enable_grad()
    def update(self, agents: np.ndarray, advantages: np.ndarray) -> None:
        """Each epoch is one step on the whole rollout: the clipped objective, value and entropy."""
        rows, advantage = self.rows(agents), self.tensor(advantages)
        rollout = self.seen, self.logits, self.values, self.actions
        seen, old_logits, old_value, actions = (self.tensor(part[agents]) for part in rollout)
        old_log_probs, barred = old_logits.log_softmax(dim=2), old_logits == BARRED
        for _ in range(self.update_epochs):
            weights = self.mlps.weights[rows].requires_grad_()
            logits, value = self.mlps(seen, weights).split(self.n_actions, dim=2)
            logits = logits.masked_fill(barred, BARRED)
            log_probs = logits.log_softmax(dim=2)
            ratio = (log_probs - old_log_probs).gather(2, actions[..., None]).squeeze(2).exp()
            clipped = ratio.clamp(1 - self.clip_coef, 1 + self.clip_coef)
            surrogate = torch.minimum(ratio * advantage, clipped * advantage)
            value_error = (value.squeeze(2) - (old_value + advantage)).square()
            entropy = -(logits.softmax(dim=2) * log_probs).sum(dim=2)
            loss = self.vf_coef * value_error - surrogate - self._ent_coef * entropy
            self.descend(rows, weights, loss.mean(dim=1))
