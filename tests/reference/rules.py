"""The learners' rules, for one agent. A row is a list with a number for each action."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

from reference.games import weight


def best(row, mask=None):
    """Every allowed action of the highest value."""
    allowed = [action for action in range(len(row)) if mask is None or mask[action]]
    top = max(row[action] for action in allowed)
    return [action for action in allowed if row[action] == top]


def epsilon_greedy(row, mask, epsilon):
    """Equation 6: the chance of each action."""
    greedy = best(row, mask)
    return [
        epsilon * mask[action] / sum(mask) + (1 - epsilon) * (action in greedy) / len(greedy)
        for action in range(len(row))
    ]


def q_learning(q, s, a, r, s_next, alpha, gamma):
    return q[s][a] + alpha * (r + gamma * max(q[s_next]) - q[s][a])


def neighbourhood_mean(network, i, own, published, s, a):
    """Equations 3 and 8."""
    theirs = sum(weight(network, i, j) * published[j][s][a] for j in network[i])
    return theirs + weight(network, i, i) * own


def multiple_q(network, i, q, published, s, a, r, s_next, alpha, gamma):
    """Equations 2-5: the new Q(s, a), for each way to break a tie in equation 2."""
    stars = best(q[s_next])
    if s_next == s and a in stars:
        stars = [a]
    targets = [
        r + gamma * neighbourhood_mean(network, i, q[s_next][star], published, s_next, star)
        for star in stars
    ]
    return [q[s][a] + alpha * (target - q[s][a]) for target in targets]


def mean_reward(rewards, memory):
    """Equation 7, after all these rewards."""
    if memory is None:
        return sum(rewards) / len(rewards)
    average = 0.0
    for count, reward in enumerate(rewards, 1):
        average += (reward - average) / min(count, memory)
    return average


class GistModel:
    """Gist-Q's model of one concept."""

    def __init__(self, n_actions):
        self.b = [0.0] * n_actions
        self.c = [{k: 0.0 for k in range(n_actions) if k != j} for j in range(n_actions)]

    def value(self, j, gist):
        return self.b[j] + sum(c * gist[k] for k, c in self.c[j].items())

    def learn(self, a, r, gist, alpha):
        d = alpha * (r - self.value(a, gist))
        self.b[a] += d
        for k in self.c[a]:
            self.c[a][k] += d * gist[k]


def highest_cumulative_reward(plays, n_actions, memory):
    """The actions that may come next, after these (action, reward) pairs."""
    recent, current = plays[-memory:], plays[-1][0]
    earned = [sum(r for a, r in recent if a == action) for action in range(n_actions)]
    return [current] if current in best(earned) else best(earned)


def asking_chances(network, i, reach):
    """Equation 10: the chance that student i asks each agent within reach."""
    distance, queue = {i: 0}, [i]
    for j in queue:
        for k in network[j]:
            if k not in distance and distance[j] < reach:
                distance[k] = distance[j] + 1
                queue.append(k)
    del distance[i]
    total = sum(1 / d for d in distance.values())
    return {j: 1 / d / total for j, d in distance.items()}


def p_ask(row, visits):
    """Equations 11 and 13."""
    return (1 + max(*row, 0)) ** -math.sqrt(visits)


def p_give(row, visits):
    """Equations 12 and 14."""
    return 1 - (1 + max(*row, 0)) ** -math.log2(visits) if visits else 0.0


def advised_action(network, i, rows, visits, mask, reach):
    """Algorithms 2 and 3 with full budgets: the chance of each advice to i, and of None."""
    asks, answers = p_ask(rows[i], visits[i]), []
    for j, asked in asking_chances(network, i, reach).items():
        gives, words = asked * p_give(rows[j], visits[j]), best(rows[j])
        answers.append([(j, None, 1 - gives), *((j, word, gives / len(words)) for word in words)])
    chances = Counter({None: 1 - asks})
    for outcome in product(*answers):
        votes = [0] * len(mask)
        for j, word, _ in outcome:
            if word is not None and mask[word]:
                votes[word] += len(network[j])
        winners = best(votes) if any(votes) else [None]
        for word in winners:
            chances[word] += asks * math.prod(chance for *_, chance in outcome) / len(winners)
    return chances


def specificity(meanings, n_concepts):
    """Equation 1, for a list of each word's concept."""
    return sum(1 / meanings.count(c) for c in range(n_concepts) if c in meanings) / n_concepts


def partial_copies(own, offer):
    """Every lexicon that taking one contiguous run of words from the offer can give."""
    ends = range(len(own) + 1)
    return [own[:i] + offer[i:j] + own[j:] for i in ends for j in ends if i < j]


def first_crossing(history, threshold, hold, limit):
    """The hold rule, on a list of (leading convention, adoption) for times 0, 1, 2..."""
    for time in range(min(limit + 1, len(history) - hold)):
        span = history[time : time + hold + 1]
        one_leader = len({convention for convention, _ in span}) == 1
        at_both_ends = span[0][1] >= threshold and span[-1][1] >= threshold
        held = [Fraction(str(adoption)) for _, adoption in span[1:]]
        if one_leader and at_both_ends and sum(held) >= hold * Fraction(str(threshold)):
            return time
    return None
