"""The gist paper's game: bilateral or multilateral coordination on a network."""

from typing import Any

from pettingzoo import AECEnv
from pettingzoo.utils import parallel_to_aec

from conv_envs.coordination.game import CoordinationGame
from conv_envs.settings import CoordinationSettings
from conv_envs.shell import GameEnv, metadata


class NetworkCoordinationEnv(GameEnv):
    """Agents earn by choosing the same action as their neighbours.

    The keywords are the fields of `conv_envs.settings.CoordinationSettings`.
    """

    metadata = metadata("coordination_v0")
    settings_type = CoordinationSettings
    core_type = CoordinationGame


parallel_env = NetworkCoordinationEnv


def env(**settings: Any) -> AECEnv:
    """The game on PettingZoo's AEC API."""
    return parallel_to_aec(parallel_env(**settings))
