"""Test fixed rules on the benchmark's held-out runs, as landmarks for pretrained policies.

python benchmarks/task_rules.py results
"""

import argparse

import numpy as np

from conv_experiments import benchmark


class Random:
    """Plays any action. The other rules take their random numbers from here."""

    shares_a_policy = True

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def __call__(self, gists):
        return self.best(np.zeros(gists.shape))

    def best(self, values):
        return (values + 1e-6 * self.rng.random(values.shape)).argmax(axis=1)


class Untrained(Random):
    """Plays the best action of a neural network that still has its first, random weights."""

    def reset(self):
        self.first, self.second = self.rng.normal(size=(4, 64)), self.rng.normal(size=(64, 4))

    def __call__(self, gists):
        return self.best(np.tanh(gists @ self.first) @ self.second)


class Majority(Random):
    """Plays the neighbours' commonest action, and never explores."""

    def __call__(self, gists):
        return self.best(gists)


class Flipping(Random):
    """Agrees on one action for even steps and another for odd ones, so all alternate in unison."""

    def reset(self):
        self.step = 0

    def __call__(self, gists):
        values = self.older.copy() if self.step else gists
        if self.step % 2:
            values[np.arange(len(gists)), self.actions] = -1
        self.step, self.older, self.actions = self.step + 1, gists, self.best(values)
        return self.actions


class NoisyCopying(Random):
    """Plays an action in proportion to a power of its share. The power rises over time."""

    def reset(self):
        self.step = 0

    def __call__(self, gists):
        self.step += 1
        power = min(1.5 + self.step / 150, 4)
        return (gists**power / self.rng.exponential(size=gists.shape)).argmax(axis=1)


class Optimist(Random):
    """Tries each action twice, and then plays one that would pay well if most neighbours joined.

    It fits each action's payoffs for a match and for a mismatch to its rewards, by least squares.
    """

    HOPE, MEMORY = 0.9, 0.8

    def reset(self):
        self.step = 0

    def rewarded(self, rewards, played):
        self.rewards, self.played = rewards, played

    def __call__(self, gists):
        agents, n_actions = np.arange(len(gists)), gists.shape[1]
        if self.step == 0:
            self.shares, self.first = gists, self.best(gists)
            self.xx = np.tile(1e-3 * np.eye(2), (*gists.shape, 1, 1))
            self.xy = np.tile([1e-3, -1e-3], (*gists.shape, 1))
        else:
            matched = gists[agents, self.actions]
            x = np.column_stack([matched, 1 - matched]) * self.played[:, None]
            self.xx[agents, self.actions] += x[:, :, None] * x[:, None]
            self.xy[agents, self.actions] += x * self.rewards[:, None]
            self.shares = self.MEMORY * self.shares + (1 - self.MEMORY) * gists
        match, mismatch = np.moveaxis(np.linalg.solve(self.xx, self.xy[..., None])[..., 0], -1, 0)
        hoped = self.HOPE + (1 - self.HOPE) * self.shares
        is_trying = self.step < 2 * n_actions
        values = hoped * match + (1 - hoped) * mismatch
        self.actions = (self.first + self.step) % n_actions if is_trying else self.best(values)
        self.step += 1
        return self.actions


RULES = {
    "random": Random,
    "untrained": Untrained,
    "flipping": Flipping,
    "majority": Majority,
    "noisy copying": NoisyCopying,
    "optimist": Optimist,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    parser.add_argument("--runs", type=int, default=20)
    tasks = [name for name in benchmark.tasks("private") if "lexicon" not in name]
    parser.add_argument("--tasks", nargs="+", default=tasks)
    parser.add_argument("--rules", nargs="+", choices=RULES, default=[*RULES])
    options = parser.parse_args()
    for task in options.tasks:
        for method in options.rules:
            entry = {"method": method, "training_seed": 0, "budget": 0, "runs": options.runs}
            runs = benchmark.evaluate(RULES[method](seed=0), options.out, task, **entry)
            print(f"{task}, {method}: {runs['score'].mean():.2f}")
