from .environment import LexiconGameEnv as LexiconGameEnv
from .environment import env as env
from .environment import parallel_env as parallel_env
