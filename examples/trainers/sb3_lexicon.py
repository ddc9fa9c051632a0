"""sb3-contrib's MaskablePPO in the lexicon game.

All agents share one policy, which has a convention by construction: what it has to learn is a
different word for each concept.
"""

from sb3_contrib import MaskablePPO

from conv_agents import Recorder, evaluate
from conv_envs import LexiconGameEnv
from conv_envs.adapters.sb3 import AgentsVecEnv


def greedy(observations, masks):
    return model.predict(observations, action_masks=masks, deterministic=True)[0]


env = LexiconGameEnv(
    n_agents=20,
    mean_degree=4,
    n_concepts=3,
    n_words=3,
    observe=(),
    rounds_per_episode=6,
    max_cycles=120,
)
recorder = Recorder(env, greedy)
model = MaskablePPO(
    "MlpPolicy", AgentsVecEnv(recorder), n_steps=60, batch_size=300, gamma=0.3, seed=0
)
model.learn(20 * 1440)  # agents x rounds

training = recorder.result()
trained = evaluate(env, greedy, seed=1)
print(f"efficacy {training.efficacy:.2f} at the end of training, {trained.efficacy:.2f} greedily")
print(f"lexicon {trained.convention}, specificity {trained.specificity:.2f}")
