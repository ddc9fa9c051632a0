from .environment import NetworkCoordinationEnv as NetworkCoordinationEnv
from .environment import env as env
from .environment import parallel_env as parallel_env
