"""A task as an environment to train in, which can never play a held-out run."""

from typing import Any

from conv_envs.engine.batch import Batch
from conv_envs.engine.network_source import NetworkSource
from conv_envs.engine.observation import Observation
from conv_envs.engine.world import World
from conv_envs.env.parallel_env import GameEnv
from conv_envs.network import Network
from conv_envs.rendering import Renderer
from conv_envs.rng import Seed, check_seed
from conv_experiments.benchmark.task import find_task

FIRST_TRAINING_SEED = 2**53  # the seeds of a study's runs all lie below it


def make(task: str, n_worlds: int | None = None, **settings: Any) -> GameEnv | Batch:
    """Return a task's game, to train in.

    Every reset draws a new network. Whatever seed it is given, that is never the network or the
    seed of a held-out run. A task's partners are left out, since only the test may meet them.

    Args:
        task: one of `tasks()`.
        n_worlds: for a batch of so many worlds, in place of one PettingZoo environment.
        settings: replace the task's, for training alone: such as a smaller `n_agents`, or a
            `max_cycles` that is shorter than the task's limit.

    Returns:
        A PettingZoo parallel environment, or a `Batch`.
    """
    found = find_task(task)
    rounds = found.limit * found.settings.rounds_per_unit
    for_training = {"redraw_network": True, "max_cycles": rounds}
    env = TrainingEnv(found.game, **found.keywords | for_training | settings)
    return env if n_worlds is None else env.batched(n_worlds)


class TrainingEnv(GameEnv):
    """A game that plays seed s as seed `FIRST_TRAINING_SEED` + s, as its batches do."""

    def __init__(self, game: str, /, **settings: Any) -> None:
        super().__init__(game, **settings)
        self.core = _TrainingWorld(self.game, self.settings)
        self.core.source = _TrainingNetworks(self.settings)
        self._renderer = Renderer(self.core)


class _TrainingWorld(World):
    def reset(self, seed: Seed = None, network: Any = None, tables: bool = True) -> Observation:
        return super().reset(_for_training(seed), network, tables)


class _TrainingNetworks(NetworkSource):
    """A batch draws its networks itself, before it resets its worlds."""

    def draw(self, seed: Seed, redraws: int = 0) -> Network:
        return super().draw(_for_training(seed), redraws)


def _for_training(seed: Seed) -> int | None:
    return None if (seed := check_seed(seed)) is None else FIRST_TRAINING_SEED + seed
