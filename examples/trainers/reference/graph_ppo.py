"""PPO with a graph network, which all agents share. Neighbours exchange a message in each round.

python graph_ppo.py results --tasks private-labels-v1 --seeds 0
"""

import torch
from common import N_INPUTS, Policy, main
from ppo import train

HIDDEN = 8


class Graph(torch.nn.Module):
    shares_a_policy = True

    def __init__(self, batch):
        super().__init__()
        self.encode = torch.nn.Linear(N_INPUTS, HIDDEN)
        self.own = torch.nn.Linear(HIDDEN, HIDDEN)
        self.others = torch.nn.Linear(2 * HIDDEN, HIDDEN)
        self.heads = torch.nn.Linear(HIDDEN, 2)

    def forward(self, seen, memory):
        hidden = self.encode(seen.inputs).relu()
        # The receiver numbers the actions differently, so a message is a mean over them.
        sent = hidden.mean(2).flatten(0, 1)
        receivers, senders = seen.edge_index
        degrees = receivers.bincount(minlength=len(sent)).clamp(min=1)[:, None]
        received = torch.zeros_like(sent).index_add(0, receivers, sent.index_select(0, senders))
        context = self.others(torch.cat([sent, received / degrees], 1))
        hidden = self.own(hidden) + context.view(*seen.concept.shape, 1, HIDDEN)
        logits, values = self.heads(hidden.relu()).unbind(-1)
        return logits, values.mean(-1), None


class GraphPolicy(Policy):
    def connected(self, edge_index):
        self.inputs.edge_index = torch.tensor(edge_index)


if __name__ == "__main__":
    main("Graph PPO", Graph, train, GraphPolicy)
