"""The environments by name."""

from conv_envs.coordination import NetworkCoordinationEnv
from conv_envs.lexicon import LexiconGameEnv
from conv_envs.shell import GameEnv

ENVIRONMENTS: dict[str, type[GameEnv]] = {
    "coordination": NetworkCoordinationEnv,
    "lexicon": LexiconGameEnv,
}
