"""Stable-Baselines3's PPO in the coordination game.

All agents share one policy, which has a convention by construction.
"""

from stable_baselines3 import PPO

from conv_agents import Recorder, evaluate
from conv_envs import NetworkCoordinationEnv
from conv_envs.adapters.sb3 import AgentsVecEnv

env = NetworkCoordinationEnv(n_agents=20, mean_degree=4, n_actions=3, max_cycles=20)
recorder = Recorder(env)
model = PPO("MlpPolicy", AgentsVecEnv(recorder), n_steps=40, batch_size=200, gamma=0.5, seed=0)
model.learn(20 * 1200)  # agents x rounds

training = recorder.result()
trained = evaluate(env, lambda seen: model.predict(seen, deterministic=True)[0], seed=1)
print(f"90% adoption after {training.t90} steps of training")
print(f"without exploration: adoption {trained.adoption:.2f}, efficacy {trained.efficacy:.2f}")
