"""How many gist-Q agents does it take to hurry a population of plain Q-learners?"""

from baselines.q_learning import QLearning
from conv_agents import GistQ, Mixed, train
from conv_envs import NetworkCoordinationEnv

LIMIT = 1000

env = NetworkCoordinationEnv(n_agents=200, n_actions=4, mode="multilateral")
for share in (0, 0.25, 0.5, 1):
    population = Mixed(env, [(GistQ(env), share), (QLearning(env), 1 - share)])
    times = [train(env, population, seed=seed, limit=LIMIT).t90 for seed in range(3)]
    shown = ", ".join(f"over {LIMIT}" if time is None else str(time) for time in times)
    print(f"{share:4.0%} gist-Q: steps to 90% were {shown}")
