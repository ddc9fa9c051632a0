"""skrl's IPPO in both games, with a policy for each agent. Run it with run.sh beside this file."""

import numpy as np
import torch
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.multi_agents.torch.ippo import IPPO
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from skrl.utils.spaces.torch import unflatten_tensorized_space

from conv_agents import evaluate
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv


class Actor(CategoricalMixin, Model):
    """skrl's models never see infos, so the game needs `masks="observation"`."""

    def __init__(self, **spaces):
        Model.__init__(self, **spaces)
        CategoricalMixin.__init__(self)
        size = self.observation_space["observation"].shape[0]
        self.logits = torch.nn.Linear(size, int(self.action_space.n))

    def masked_logits(self, observation, action_mask):
        return self.logits(observation).masked_fill(action_mask == 0, -1e9)

    def compute(self, inputs, role):
        seen = unflatten_tensorized_space(self.observation_space, inputs["observations"])
        return self.masked_logits(**seen), {}


class Critic(DeterministicMixin, Model):
    def __init__(self, **spaces):
        Model.__init__(self, **spaces)
        DeterministicMixin.__init__(self)
        self.value = torch.nn.Linear(self.num_observations, 1)

    def compute(self, inputs, role):
        return self.value(inputs["observations"]), {}


def train(env, episodes, seed=0):
    """Returns fresh runs of the untrained and the trained policies, without exploration."""
    set_seed(seed)
    wrapped = wrap_env(env, wrapper="pettingzoo")  # skrl doesn't recognise the game unless told
    agents, rounds = env.possible_agents, env.max_cycles
    spaces = {
        "observation_space": env.observation_space("agent_0"),
        "action_space": env.action_space("agent_0"),
    }
    models = {agent: {"policy": Actor(**spaces), "value": Critic(**spaces)} for agent in agents}
    # skrl 2.1.1 refuses its own defaults for these, which are empty dicts.
    unused = [f"{of}_preprocessor_kwargs" for of in ("observation", "state", "value")]
    unused.append("learning_rate_scheduler_kwargs")
    ippo = IPPO(
        possible_agents=agents,
        models=models,
        memories={agent: RandomMemory(memory_size=rounds) for agent in agents},
        observation_spaces=wrapped.observation_spaces,
        state_spaces=wrapped.state_spaces,
        action_spaces=wrapped.action_spaces,
        cfg={
            "rollouts": rounds,
            "learning_epochs": 4,
            "mini_batches": 1,
            "learning_rate": 0.05,
            "discount_factor": 0.3,
            "entropy_loss_scale": 0.1,
            "time_limit_bootstrap": True,  # episodes are only ever truncated
            "experiment": {"write_interval": 0, "checkpoint_interval": 0},
            **{name: {agent: {} for agent in agents} for name in unused},
        },
    )

    @torch.no_grad()
    def greedy(observations, masks):
        rows = zip(agents, torch.as_tensor(observations), torch.as_tensor(masks), strict=True)
        return np.argmax([models[agent]["policy"].masked_logits(*row) for agent, *row in rows], 1)

    untrained = evaluate(env, greedy, seed + 1)
    running = {"timesteps": episodes * rounds, "headless": True, "disable_progressbar": True}
    SequentialTrainer(env=wrapped, agents=ippo, cfg=running).train()
    return untrained, evaluate(env, greedy, seed + 1)


if __name__ == "__main__":
    torch.set_num_threads(1)
    small = {"network": "complete", "n_agents": 6, "max_cycles": 60, "masks": "observation"}
    for env, episodes in (
        (NetworkCoordinationEnv(**small, n_actions=3, initiator_share=0.5, observe=()), 15),
        (LexiconGameEnv(**small, n_concepts=3, n_words=3, rounds_per_episode=3), 40),
    ):
        untrained, trained = train(env, episodes)
        print(
            f"{trained.game}: efficacy {untrained.efficacy:.2f} untrained, "
            f"{trained.efficacy:.2f} trained"
        )
        assert untrained.efficacy < 0.5 < 0.8 < trained.efficacy, "chance is 1/3"
