"""MAPPO from TorchRL: all agents share an actor, and a central critic sees their whole world.

python mappo.py results --tasks private-labels-v1 --seeds 0
"""

import torch
from common import N_INPUTS, Inputs, main
from ppo import CLIP, ENTROPY, EPOCHS, GAMMA, LAMBDA, LEARNING_RATE
from tensordict.nn import TensorDictModule
from torch.nn import Flatten, Linear, ReLU, Sequential
from torchrl.data import Unbounded
from torchrl.envs import ExplorationType, Transform
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives.multiagent import MAPPOLoss

from conv_envs.adapters.torchrl import BatchEnv

HIDDEN = 8
OBSERVATION, INPUTS, MASK, LOGITS, ACTION, REWARD, VALUE = (
    ("agent", name)
    for name in ("observation", "inputs", "action_mask", "logits", "action", "reward", "value")
)


class Actor(torch.nn.Module):
    shares_a_policy = True

    def __init__(self, batch):
        super().__init__()
        self.logits = Sequential(Linear(N_INPUTS, HIDDEN), ReLU(), Linear(HIDDEN, 1), Flatten(-2))

    def forward(self, seen, memory):
        return self.logits(seen.inputs), None, None


class CentralCritic(torch.nn.Module):
    """Values each agent by its own inputs, and by a mean over all agents of its world."""

    def __init__(self):
        super().__init__()
        self.encode = Sequential(Linear(N_INPUTS, HIDDEN), ReLU())
        self.value = Sequential(Linear(2 * HIDDEN, HIDDEN), ReLU(), Linear(HIDDEN, 1))

    def forward(self, inputs):
        own = self.encode(inputs).mean(-2)
        return self.value(torch.cat([own, own.mean(-2, keepdim=True).expand_as(own)], -1))


class WithInputs(Transform):
    """Adds the inputs that the other reference methods get, and scales rewards as they do."""

    def __init__(self, batch):
        super().__init__()
        self.batch = batch

    def _reset(self, _, first):
        self.inputs = Inputs(self.batch)
        return first.set(INPUTS, self.inputs.see(first[OBSERVATION]).inputs)

    def _step(self, before, after):
        self.inputs.remember(before[ACTION], after[REWARD][..., 0])
        after[REWARD] = (1 - GAMMA) * after[REWARD]
        return after.set(INPUTS, self.inputs.see(after[OBSERVATION]).inputs)

    def transform_observation_spec(self, spec):
        return spec.set(INPUTS, Unbounded((*spec[MASK].shape, N_INPUTS)))


def train(model, batch, updates, seed):
    """Plays an episode in all worlds for each update, on new networks and with new labels."""
    worlds = BatchEnv(batch, seed=seed).append_transform(WithInputs(batch))
    actor = ProbabilisticActor(
        TensorDictModule(model.logits, [INPUTS], [LOGITS]),
        in_keys={"logits": LOGITS, "mask": MASK},
        out_keys=[ACTION],
        distribution_class=MaskedCategorical,
        default_interaction_type=ExplorationType.RANDOM,  # or rollout() would not explore
        return_log_prob=True,
    )
    critic = TensorDictModule(CentralCritic(), [INPUTS], [VALUE])
    loss = MAPPOLoss(actor, critic, clip_epsilon=CLIP, entropy_coeff=ENTROPY)
    ends = {name: ("agent", name) for name in ("done", "terminated")}
    loss.set_keys(action=ACTION, reward=REWARD, value=VALUE, **ends)
    loss.make_value_estimator(gamma=GAMMA, lmbda=LAMBDA)
    optimiser = torch.optim.Adam(loss.parameters(), LEARNING_RATE)
    for _ in range(updates):
        with torch.no_grad():
            steps = loss.value_estimator(worlds.rollout(batch.max_cycles, actor))
        for _ in range(EPOCHS):
            losses = loss(steps)
            optimiser.zero_grad()
            sum(losses[f"loss_{of}"] for of in ("objective", "critic", "entropy")).backward()
            optimiser.step()


if __name__ == "__main__":
    main("MAPPO", Actor, train)
