"""The default lexicon game with multiple-Q or multiple-R, as one Numba function.

It is what a researcher would write in an afternoon for one experiment: plain loops, Numba's own
random numbers, no index checks, and only the one neighbourhood sum that the learner reads. It
measures efficacy and adoption after each episode, as `train` does.
"""

# ruff: noqa: NPY002 (inside Numba, these draw from its own generator)
import numba
import numpy as np

CONCEPTS = WORDS = 10
ROUNDS, NOISE, ALPHA, GAMMA, EPSILON = 20, 0.5, 0.1, 0.3, 0.01


@numba.njit(inline="always")
def best_word(q, i, s, given_to, obey_mask):
    """Ties go at random, by reservoir sampling."""
    best, top, ties = -1, -np.inf, 0
    for word in range(WORDS):
        if obey_mask and given_to[i, word] != -1 and given_to[i, word] != s:
            continue
        if q[i, s, word] > top:
            best, top, ties = word, q[i, s, word], 1
        elif q[i, s, word] == top:
            ties += 1
            if np.random.random() * ties < 1:
                best = word
    return best


@numba.njit
def play(offsets, neighbours, multiple_r, episodes, seed):
    """Returns each episode's efficacy and adoption."""
    np.random.seed(seed)
    n = len(offsets) - 1
    degree = (offsets[1:] - offsets[:-1]).astype(np.float32)
    total = degree.copy()
    for i in range(n):
        for edge in range(offsets[i], offsets[i + 1]):
            total[i] += degree[neighbours[edge]]
    q = np.zeros((n, CONCEPTS, WORDS), np.float32)
    r, published = np.zeros_like(q), np.zeros_like(q)
    visits = np.zeros(q.shape, np.int32)
    answers = np.random.randint(0, WORDS, (n, CONCEPTS))
    spoken, given_to = answers.copy(), np.empty((n, WORDS), np.int64)
    order = np.empty((n, CONCEPTS), np.int64)
    for i in range(n):
        order[i] = np.random.permutation(CONCEPTS)
    concept, played, words = order[:, 0].copy(), np.empty(n, np.int64), np.empty(n, np.int64)
    efficacy, adoption, lexicons = np.zeros(episodes), np.zeros(episodes), np.empty(n, np.int64)

    for episode in range(episodes):
        given_to[:] = -1
        for round_number in range(ROUNDS):
            place = (round_number + 1) % CONCEPTS
            for i in range(n):
                s = concept[i]
                a = best_word(q, i, s, given_to, True)
                if a < 0 or np.random.random() < EPSILON:
                    last_resort, a = a < 0, np.random.randint(WORDS)
                    while not last_resort and given_to[i, a] != -1 and given_to[i, a] != s:
                        a = np.random.randint(WORDS)
                given_to[i, a], spoken[i, s] = s, a
                listener = neighbours[offsets[i] + int(np.random.random() * degree[i])]
                match = answers[listener, s] == a
                efficacy[episode] += match
                reward = (1.0 if match else -1.0) + NOISE * np.random.standard_normal()

                pick = place + int(np.random.random() * (CONCEPTS - place))
                order[i, place], order[i, pick] = order[i, pick], order[i, place]
                s_next = order[i, place]
                if multiple_r:
                    visits[i, s, a] += 1
                    r[i, s, a] += (reward - r[i, s, a]) / visits[i, s, a]
                    row, word, own = s, a, r[i, s, a]
                else:
                    row, word = s_next, best_word(q, i, s_next, given_to, False)
                    own = q[i, row, word]
                weighted = degree[i] * own
                for edge in range(offsets[i], offsets[i + 1]):
                    j = neighbours[edge]
                    weighted += degree[j] * published[j, row, word]
                mean = weighted / total[i]
                target = mean if multiple_r else reward + GAMMA * mean
                q[i, s, a] += ALPHA * (target - q[i, s, a])
                played[i], words[i], concept[i] = s, a, s_next
            for i in range(n):
                s, a = played[i], words[i]
                published[i, s, a] = r[i, s, a] if multiple_r else q[i, s, a]
        answers[:] = spoken
        for i in range(n):
            lexicons[i] = 0
            for s in range(CONCEPTS):
                lexicons[i] = WORDS * lexicons[i] + best_word(q, i, s, given_to, False)
        lexicons.sort()
        run = longest = 1
        for i in range(1, n):
            run = run + 1 if lexicons[i] == lexicons[i - 1] else 1
            longest = max(longest, run)
        adoption[episode] = longest / n
    return efficacy / (ROUNDS * n), adoption
