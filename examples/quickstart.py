"""Watch a convention emerge in each game, with each paper's own learner."""

from conv_agents import GistQ, MultipleQ, TeacherStudent, train
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv

env = NetworkCoordinationEnv(n_agents=500, mode="multilateral")
result = train(env, GistQ(env), seed=0)
print(f"Coordination: 90% played action {result.convention[0]} after {result.t90} steps")

env = LexiconGameEnv(network="scale-free", n_agents=200, n_concepts=5, n_words=5)
result = train(env, TeacherStudent(MultipleQ(env), env), seed=0, limit=2000)
print(f"Lexicon: 90% shared the words {result.convention} after {result.t90} episodes")
print(f"Efficacy {result.efficacy:.2f}, specificity {result.specificity:.2f}")
