"""Independent PPO learners in the lexicon game: no parameter is shared."""

from torchrl_ppo import PPO

from conv_agents import Recorder, evaluate
from conv_envs import LexiconGameEnv

env = LexiconGameEnv(
    network="complete",
    n_agents=6,
    n_concepts=3,
    n_words=3,
    observe=(),
    rounds_per_episode=3,
    max_cycles=60,
)
model = PPO(env, shared=False)
recorder = Recorder(env, model.greedy)
model.learn(recorder, episodes=40)

training = recorder.result()
trained = evaluate(env, model.greedy, seed=1)
print(f"90% adoption after {training.t90} episodes of training")
print(f"lexicon {trained.convention}, adoption {trained.adoption:.2f}")
print(f"efficacy {trained.efficacy:.2f}, specificity {trained.specificity:.2f}")
