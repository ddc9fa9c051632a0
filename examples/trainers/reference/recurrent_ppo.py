"""Recurrent PPO: all agents share a GRU, which keeps a memory for each concept and action.

python recurrent_ppo.py results --tasks private-labels-v1 --seeds 0
"""

import torch
from common import N_INPUTS, main
from ppo import train

HIDDEN = 8


class Recurrent(torch.nn.Module):
    shares_a_policy = True

    def __init__(self, batch):
        super().__init__()
        self.n_concepts = batch.n_concepts
        self.gru = torch.nn.GRUCell(N_INPUTS, HIDDEN)
        self.heads = torch.nn.Linear(HIDDEN, 2)

    def forward(self, seen, memory):
        worlds, agents, actions, _ = seen.inputs.shape
        if memory is None:
            memory = torch.zeros(worlds * agents * self.n_concepts, actions * HIDDEN)
        rows = self.n_concepts * torch.arange(worlds * agents) + seen.concept.flatten()
        hidden = self.gru(seen.inputs.flatten(0, 2), memory.index_select(0, rows).view(-1, HIDDEN))
        logits, values = self.heads(hidden).view(worlds, agents, actions, 2).unbind(-1)
        return logits, values.mean(-1), memory.index_copy(0, rows, hidden.view(len(rows), -1))


if __name__ == "__main__":
    main("Recurrent PPO", Recurrent, train)
