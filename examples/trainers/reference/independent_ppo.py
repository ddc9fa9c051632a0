"""Independent PPO: each agent has an actor and a critic of its own, and takes them to every world.

python independent_ppo.py results --tasks private-labels-v1 --seeds 0
"""

from functools import partial

import torch
from common import N_INPUTS, main
from ppo import train

HIDDEN = 8


class Independent(torch.nn.Module):
    shares_a_policy = False

    def __init__(self, batch):
        super().__init__()
        # All begin with the same weights. With different ones, their first habits cancel out, and
        # no neighbour is worth copying.
        self.first, self.bias, self.heads = (
            torch.nn.Parameter(0.4 * torch.randn(shape).repeat(batch.n_agents, 1, 1))
            for shape in [(N_INPUTS, HIDDEN), (1, HIDDEN), (HIDDEN, 2)]
        )

    def forward(self, seen, memory):
        hidden = torch.einsum("wnai,nih->wnah", seen.inputs, self.first) + self.bias
        logits, values = torch.einsum("wnah,nho->owna", hidden.relu(), self.heads)
        return logits, values.mean(-1), None


if __name__ == "__main__":
    # Each agent learns from its own plays alone, so it gets more worlds and larger steps.
    main("Independent PPO", Independent, partial(train, learning_rate=0.05), agents=1500)
