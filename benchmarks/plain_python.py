"""The default lexicon game with multiple-Q or multiple-R, as one would first write it: an object
for each agent, lists, and the `random` module. It is the yardstick of speed.py.

With `whole_rows` it does the library's job, in which an agent is shown its neighbours' weighted
value for every word. Without, it sums only the one entry that these two learners go on to read.
"""

import random

CONCEPTS = WORDS = 10
ROUNDS, NOISE, ALPHA, GAMMA, EPSILON = 20, 0.5, 0.1, 0.3, 0.01


def best(row, allowed):
    top = max(row[word] for word in allowed)
    return random.choice([word for word in allowed if row[word] == top])


class Agent:
    def __init__(self):
        self.q, self.r, self.n = ([[0.0] * WORDS for _ in range(CONCEPTS)] for _ in range(3))
        self.published = [[0.0] * WORDS for _ in range(CONCEPTS)]
        self.spoken = [random.randrange(WORDS) for _ in range(CONCEPTS)]
        self.answers, self.given_to, self.coming = self.spoken.copy(), {}, []
        self.concept, self.values = self.next_concept(), [0.0] * WORDS

    def meet(self, neighbours, degree):
        total = degree[self] + sum(degree[other] for other in neighbours)
        self.neighbours, self.own_weight = neighbours, degree[self] / total
        self.weights = [(other, degree[other] / total) for other in neighbours]

    def next_concept(self):
        if not self.coming:
            self.coming = random.sample(range(CONCEPTS), CONCEPTS)
        return self.coming.pop()

    def speak(self):
        s = self.concept
        allowed = [w for w in range(WORDS) if self.given_to.get(w, s) == s] or range(WORDS)
        word = random.choice(allowed) if random.random() < EPSILON else best(self.q[s], allowed)
        self.given_to[word], self.spoken[s] = s, word
        match = random.choice(self.neighbours).answers[s] == word
        self.play = s, word, (1 if match else -1) + random.gauss(0, NOISE)
        self.concept = self.next_concept()
        return match

    def heard(self, concept, word):
        return sum(weight * other.published[concept][word] for other, weight in self.weights)

    def learn(self, rule, whole_rows):
        (s, a, reward), s_next, before = self.play, self.concept, self.values
        if whole_rows:
            self.values = [self.heard(s_next, word) for word in range(WORDS)]
        if rule == "multiple-q":
            a_star = best(self.q[s_next], range(WORDS))
            others = self.values[a_star] if whole_rows else self.heard(s_next, a_star)
            target = reward + GAMMA * (others + self.own_weight * self.q[s_next][a_star])
        else:
            self.n[s][a] += 1
            self.r[s][a] += (reward - self.r[s][a]) / self.n[s][a]
            others = before[a] if whole_rows else self.heard(s, a)
            target = others + self.own_weight * self.r[s][a]
        self.q[s][a] += ALPHA * (target - self.q[s][a])

    def publish(self, rule):
        s, a, _ = self.play
        self.published[s][a] = (self.q if rule == "multiple-q" else self.r)[s][a]


def populate(network):
    agents = [Agent() for _ in range(network.n_agents)]
    degree = dict(zip(agents, network.degree.tolist(), strict=True))
    for i, agent in enumerate(agents):
        agent.meet([agents[j] for j in network.neighbours_of(i)], degree)
    return agents


def play_episode(agents, rule, whole_rows=True):
    """Returns the episode's efficacy."""
    matches = 0
    for _ in range(ROUNDS):
        matches += sum(agent.speak() for agent in agents)
        for agent in agents:
            agent.learn(rule, whole_rows)
        for agent in agents:
            agent.publish(rule)
    for agent in agents:
        agent.answers, agent.given_to = agent.spoken.copy(), {}
    return matches / (ROUNDS * len(agents))
