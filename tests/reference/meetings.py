"""The classic models, one meeting at a time. Unlike the other references, these draw at random.

A model has `meet(initiator, partner)` and `policy(agent)`, which gives an action for each role.
"""

import math
import random
from collections import defaultdict, deque

MATCHING = [[1, -1, -1], [-1, 1, -1], [-1, -1, 1]]


def play(model, neighbours, schedule, units):
    linked = [i for i in neighbours if neighbours[i]]
    edges = [(i, j) for i in neighbours for j in neighbours[i]]
    for _ in range(units * len(neighbours) // 2):
        if schedule == "edge":
            model.meet(*model.rng.choice(edges))
        else:
            i = model.rng.choice(linked)
            model.meet(i, model.rng.choice(neighbours[i]))
    return [model.policy(i) for i in neighbours]


class Model:
    """`start` and `committed` give an action by agent. `payoffs` has a matrix for each role."""

    def __init__(self, start=(), committed=(), payoffs=(MATCHING, MATCHING), roles=False, **given):
        self.rng, self.committed, self.payoffs = random.Random(0), dict(committed), payoffs
        self.roles, self.actions = range(1 + roles), range(len(payoffs[0]))
        vars(self).update(given)
        self.begin(dict(start))

    def meet(self, i, j):
        role = self.roles[-1]
        a, b = self.committed.get(i, self.act(i, 0)), self.committed.get(j, self.act(j, role))
        self.learn(i, 0, True, a, b, self.payoffs[0][a][b])
        self.learn(j, role, False, b, a, self.payoffs[1][b][a])

    def policy(self, i):
        return tuple(self.choice(i, role) for role in self.roles)

    def act(self, i, role):
        return self.choice(i, role)

    def best(self, values):
        return self.rng.choice([a for a in self.actions if values[a] == max(values)])


class Voter(Model):
    def begin(self, start):
        self.held = defaultdict(lambda: self.rng.choice(self.actions), start)

    def choice(self, i, role):
        return self.held[i]

    def learn(self, i, role, initiates, mine, yours, reward):
        if initiates:
            self.held[i] = yours


class NamingGame(Model):
    beta = 1

    def begin(self, start):
        self.words = defaultdict(list, {i: [word] for i, word in (start | self.committed).items()})

    def meet(self, speaker, hearer):
        if not self.words[speaker]:
            self.words[speaker] = [self.rng.choice(self.actions)]
        word = self.rng.choice(self.words[speaker])
        if word in self.words[hearer]:
            if self.rng.random() < self.beta:
                self.words[speaker], self.words[hearer] = [word], [word]
        elif hearer not in self.committed:
            self.words[hearer].append(word)

    def choice(self, i, role):
        return self.words[i][0] if len(self.words[i]) == 1 else -1


class BestResponse(Model):
    memory, records = 12, "both"

    def begin(self, start):
        self.seen = defaultdict(lambda: deque(maxlen=self.memory))
        for i, action in start.items():  # under plain matching
            self.seen[i, 0].extend([action] * (self.memory or 1))

    def choice(self, i, role):
        return self.best([sum(row[b] for b in self.seen[i, role]) for row in self.payoffs[role]])

    def learn(self, i, role, initiates, mine, yours, reward):
        if self.records == "both" or not initiates:
            self.seen[i, role].append(yours)


class FictitiousPlay(BestResponse):
    memory = None


class RecencyLogit(Model):
    heard_weight, said_weight, matched_weight = 2.041, 1.801, -1.343
    last_said_bonus, new_name_utility, decay = 0.050, 1.848, 0.668

    def begin(self, start):
        self.traces, self.last_said = defaultdict(dict), {}
        for i, name in [*start.items()] * 20:
            self.learn(i, 0, True, name, name, 1)

    def utilities(self, i):
        return {
            name: self.heard_weight * heard
            + self.said_weight * said
            + self.matched_weight * matched
            + self.last_said_bonus * (name == self.last_said.get(i))
            for name, (heard, said, matched) in self.traces[i].items()
        }

    def chances(self, i, allowed):
        known = self.utilities(i)
        new = math.exp(self.new_name_utility) / max(len({*allowed} - {*known}), 1)
        weights = [math.exp(known[name]) if name in known else new for name in allowed]
        return [weight / sum(weights) for weight in weights]

    def act(self, i, role):
        return self.rng.choices(self.actions, self.chances(i, self.actions))[0]

    def choice(self, i, role):
        known = self.utilities(i)
        return self.best([known.get(name, -math.inf) for name in self.actions]) if known else -1

    def learn(self, i, role, initiates, mine, yours, reward):
        """None is silence."""
        for name in {*self.traces[i], mine, yours} - {None}:
            happened = name == yours, name == mine, name == mine == yours
            before = self.traces[i].get(name, (0, 0, 0))
            self.traces[i][name] = [
                self.decay * x + y for x, y in zip(before, happened, strict=True)
            ]
        if mine is not None:
            self.last_said[i] = mine


class QLearning(Model):
    alpha, epsilon = 0.5, 0.05

    def begin(self, start):
        self.q = defaultdict(lambda: [0.0 for _ in self.actions])

    def act(self, i, role):
        explores = self.rng.random() < self.epsilon
        return self.rng.choice(self.actions) if explores else self.choice(i, role)

    def choice(self, i, role):
        return self.best(self.q[i, role])

    def learn(self, i, role, initiates, mine, yours, reward):
        self.q[i, role][mine] += self.alpha * (reward - self.q[i, role][mine])


class WolfPHC(QLearning):
    delta_win, delta_lose = 0.01, 0.04

    def begin(self, start):
        super().begin(start)
        self.pi = defaultdict(lambda: [1 / len(self.actions) for _ in self.actions])
        self.past = defaultdict(list)

    def choice(self, i, role):
        return self.rng.choices(self.actions, self.pi[i, role])[0]

    def learn(self, i, role, initiates, mine, yours, reward):
        super().learn(i, role, initiates, mine, yours, reward)
        q, pi, past = self.q[i, role], self.pi[i, role], self.past[i, role]
        past.append(list(pi))
        worths = [sum(old[a] * q[a] for a in self.actions) for old in past]
        winning = worths[-1] > sum(worths) / len(worths) + 1e-12
        step = (self.delta_win if winning else self.delta_lose) / (len(pi) - 1)
        greedy = self.best(q)
        pi[:] = [0 if a == greedy else max(pi[a] - step, 0) for a in self.actions]
        pi[greedy] = 1 - sum(pi)
