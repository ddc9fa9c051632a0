"""What the four reference methods share: their inputs, their test and their command line.

Under private labels an action's number means nothing. So a model scores every action with the same
weights, from that action's inputs. It is called as `model(seen, memory)`, and returns logits of
(worlds, agents, actions), values of (worlds, agents) and its next memory, which begins as None.
"""

import argparse
from typing import NamedTuple

import torch

from conv_experiments import benchmark

N_INPUTS = 3
ROUNDS = 20  # in an episode of training


class Seen(NamedTuple):
    inputs: torch.Tensor  # (worlds, agents, actions, N_INPUTS)
    concept: torch.Tensor  # (worlds, agents); always 0 outside the lexicon game
    edge_index: torch.Tensor | None  # (2, edges)


class Inputs:
    """Makes a model's inputs during one episode.

    For each action, they are the share of neighbours that use it, whether the agent itself last
    played it for this concept, and if so what it earned.
    """

    def __init__(self, batch, edge_index=None):
        self.gist, self.n_concepts = batch.layout.slices["gist"], batch.n_concepts
        self.edge_index = None if edge_index is None else torch.as_tensor(edge_index)
        self.last = None

    def see(self, observations):
        observations = torch.as_tensor(observations)
        gist = observations[..., self.gist]
        worlds, agents, actions = gist.shape
        if self.last is None:
            self.last = torch.zeros(worlds, agents, self.n_concepts, actions, 2)
        concept = observations[..., : self.n_concepts].argmax(-1)
        self.row = torch.arange(worlds)[:, None], torch.arange(agents), concept
        inputs = torch.cat([actions * gist[..., None] - 1, self.last[self.row]], -1)
        return Seen(inputs, concept, self.edge_index)

    def remember(self, actions, rewards):
        chosen = torch.eye(self.last.shape[3])[actions]
        self.last[self.row] = torch.stack([chosen, chosen * rewards[..., None]], -1)


def masked(logits, masks):
    return logits.masked_fill(~torch.as_tensor(masks).bool(), -1e9)


def sample(logits):
    """Draws from the softmax, as `Categorical` does but several times as fast."""
    return (logits - (-torch.rand_like(logits).log()).log()).argmax(-1)


class Policy:
    """A model as the benchmark takes it. It samples its actions, as it did in training."""

    def __init__(self, model, batch):
        self.model, self.batch, self.shares_a_policy = model, batch, model.shares_a_policy

    def reset(self):
        self.inputs, self.memory = Inputs(self.batch), None

    @torch.no_grad()
    def __call__(self, observations, masks):
        logits, _, self.memory = self.model(self.inputs.see(observations[None]), self.memory)
        self.actions = sample(masked(logits, masks))
        return self.actions[0].numpy()

    def rewarded(self, rewards, played):
        self.inputs.remember(self.actions, torch.tensor(rewards)[None])


def training_batch(task, agents):
    """Returns worlds of a task with about so many agents in all, and short episodes."""
    game = benchmark.make(task).core
    settings = {"observe": ("gist",), "max_cycles": ROUNDS}
    if game.n_concepts > 1:  # a listener's words change only between the lexicon game's episodes
        settings["rounds_per_episode"] = game.n_concepts
    return benchmark.make(task, n_worlds=max(1, agents // game.n_agents), **settings)


def main(method, make_model, train, policy=Policy, agents=600):
    """Trains a model for each task and seed, and tests it on the task's held-out runs."""
    parser = argparse.ArgumentParser(description=f"Train {method}, and test it on the benchmark.")
    parser.add_argument("out", help="the folder for the results")
    # The lexicon task works too, but its test takes minutes.
    tasks = [task for task in benchmark.tasks(labels="private") if "lexicon" not in task]
    parser.add_argument("--tasks", nargs="+", default=tasks)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5), help="of the trainings")
    parser.add_argument("--updates", type=int, default=60, help="0 is the untrained control")
    parser.add_argument("--runs", type=int, default=20, help="held-out runs of each policy")
    args = parser.parse_args()
    torch.set_num_threads(1)  # more are slower on arrays this small
    for task in args.tasks:
        batch = training_batch(task, agents)
        for seed in args.seeds:
            torch.manual_seed(seed)
            model = make_model(batch)
            train(model, batch, args.updates, seed)
            runs = benchmark.evaluate(
                policy(model, batch),
                args.out,
                task,
                method=method if args.updates else f"{method}, untrained",
                training_seed=seed,
                budget=args.updates * batch.n_worlds * batch.n_agents * batch.max_cycles,
                runs=args.runs,
            )
            print(
                f"{task}, seed {seed}: score {runs['score'].mean():.2f}, efficacy "
                f"{runs['efficacy'].mean():.2f}, {runs['flipping'].sum()} runs flipping"
            )
