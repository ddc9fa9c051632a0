"""Independent PPO learners in the coordination game: no parameter is shared."""

from torchrl_ppo import PPO

from conv_agents import Recorder, evaluate
from conv_envs import NetworkCoordinationEnv

env = NetworkCoordinationEnv(
    network="complete", n_agents=6, n_actions=3, initiator_share=0.5, observe=(), max_cycles=40
)
model = PPO(env, shared=False)
recorder = Recorder(env)
model.learn(recorder, episodes=20)

training = recorder.result()
trained = evaluate(env, model.greedy, seed=1)
print(f"90% adoption after {training.t90} steps of training")
print(f"without exploration: adoption {trained.adoption:.2f}, efficacy {trained.efficacy:.2f}")
