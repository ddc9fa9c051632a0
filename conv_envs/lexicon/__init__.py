"""The lexicon paper's game: agents on a network come to name each concept alike."""

from typing import Any

from pettingzoo import AECEnv
from pettingzoo.utils import parallel_to_aec

from conv_envs.lexicon.game import LexiconGame
from conv_envs.settings import LexiconSettings
from conv_envs.shell import GameEnv, metadata


class LexiconGameEnv(GameEnv):
    """Each round, every agent says a word for its concept to a random neighbour.

    The keywords are the fields of `conv_envs.settings.LexiconSettings`.
    """

    metadata = metadata("lexicon_v0")
    settings_type = LexiconSettings
    core_type = LexiconGame
    core: LexiconGame


parallel_env = LexiconGameEnv


def env(**settings: Any) -> AECEnv:
    """The game on PettingZoo's AEC API."""
    return parallel_to_aec(parallel_env(**settings))
