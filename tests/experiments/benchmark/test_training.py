"""Tasks as environments to train in."""

import pickle

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from reference.support import refused

from conv_envs import GameEnv
from conv_experiments import benchmark, run_seed
from conv_experiments.benchmark.task import find_task

TASK = "private-labels-v1"


def first_draws(world):
    return world.network.neighbours.tobytes(), world.labels.game_action.tobytes()


@pytest.mark.parametrize("seed", [0, run_seed(0, 1)])
def test_a_held_out_seed_gives_another_network_and_other_labels(seed):
    held_out, env = GameEnv("coordination", **find_task(TASK).keywords), benchmark.make(TASK)
    again = pickle.loads(pickle.dumps(env))
    for each in held_out, env, again:
        each.core.reset(seed)
    assert first_draws(env.core) == first_draws(again.core)
    assert set(first_draws(env.core)).isdisjoint(first_draws(held_out.core))
    env.core.reset()
    assert set(first_draws(env.core)).isdisjoint(first_draws(again.core))


def test_a_batch_that_draws_a_held_out_seed_plays_another_run():
    class HeldOutSeeds:
        def integers(self, most, size):
            return np.zeros(size, int)

    held_out = GameEnv("coordination", **find_task(TASK).keywords)
    held_out.core.reset(0)
    plain, batch = held_out.batched(1), benchmark.make(TASK, n_worlds=1)
    for each in plain, batch:
        each._rng = HeldOutSeeds()
        each.reset()
    assert first_draws(plain.cores[0]) == first_draws(held_out.core)
    assert set(first_draws(batch.cores[0])).isdisjoint(first_draws(held_out.core))


@pytest.mark.parametrize("task", benchmark.tasks())
def test_every_task_is_an_environment_and_a_batch(task):
    parallel_api_test(benchmark.make(task, n_agents=40, max_cycles=3), 5)
    batch = benchmark.make(task, n_worlds=2, n_agents=40)
    batch.reset(0)
    assert batch.step(np.zeros((2, 40), int))[1].shape == (2, 40)
    assert batch.max_cycles == find_task(task).limit * batch.settings.rounds_per_unit


def test_unknown_names_are_refused():
    with refused("private-labels-v1"):
        benchmark.make("private-labels")
    with refused("labels should be"):
        benchmark.tasks("own")
    assert TASK in benchmark.tasks("private")
    assert TASK not in benchmark.tasks("common")
