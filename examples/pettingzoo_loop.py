"""Independent Q-learners in a plain PettingZoo loop. It needs nothing of ours but the game."""

import numpy as np

from conv_envs import lexicon

CONCEPTS, WORDS, ALPHA, EPSILON = 3, 3, 0.1, 0.01

env = lexicon.parallel_env(
    n_agents=30, mean_degree=6, n_concepts=CONCEPTS, n_words=WORDS, observe=(), max_cycles=1000
)
rng = np.random.default_rng(0)
q = {agent: np.zeros((CONCEPTS, WORDS)) for agent in env.possible_agents}


def choose(values: np.ndarray, mask: np.ndarray) -> int:
    """Epsilon-greedy among the allowed words. Ties go at random, or word 0 would win at once."""
    words = np.flatnonzero(mask)
    if rng.random() >= EPSILON:
        words = words[values[words] == values[words].max()]
    return words[rng.integers(len(words))]


observations, infos = env.reset(seed=0)
while env.agents:
    concepts = {agent: observations[agent].argmax() for agent in env.agents}  # one-hot
    words = {
        agent: choose(q[agent][concept], infos[agent]["action_mask"])
        for agent, concept in concepts.items()
    }
    observations, rewards, terminations, truncations, infos = env.step(words)
    for agent, concept in concepts.items():
        if infos[agent]["played"]:
            values, word = q[agent][concept], words[agent]
            values[word] += ALPHA * (rewards[agent] - values[word])

for score in ("spoken_adoption", "efficacy", "specificity"):
    print(f"{score}: {infos['agent_0'][score]:.2f}")
