"""REINFORCE in JAX in both games, with one policy for all. Run it with run.sh beside this file.

The games are not written in JAX, so a compiled update reaches them through `io_callback`. That
rules out `vmap` over seeds: for more data, give the batch more worlds.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.experimental import io_callback

from conv_agents import evaluate
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv


def for_jax(batch, seed):
    """Returns `reset() -> seen` and `step(actions) -> (seen, rewards)`, which `jit` can trace."""

    def arrays(seen):
        return batch.flatten(seen), seen.mask != 0, seen.played

    def play(actions):
        seen, rewards = batch.step(np.asarray(actions))
        return arrays(seen), rewards

    # Only the shapes and types of these are used. The seed also decides all later resets.
    seen = arrays(batch.reset(seed))
    rewards = np.zeros((batch.n_worlds, batch.n_agents), np.float32)
    return (
        lambda: io_callback(lambda: arrays(batch.reset()), seen, ordered=True),
        lambda actions: io_callback(play, (seen, rewards), actions, ordered=True),
    )


def logits(weights, observations, masks):
    return jnp.where(masks, observations @ weights, -1e9)


def train(env, updates, n_worlds=16, seed=0):
    """Returns fresh runs of the untrained and the trained policy, without exploration."""
    batch, optimiser = env.batched(n_worlds), optax.adam(0.3)
    reset, step = for_jax(batch, seed)

    def loss(weights, observations, masks, actions, rewards, played):
        chosen = jnp.take_along_axis(
            jax.nn.log_softmax(logits(weights, observations, masks)), actions[..., None], -1
        )
        return -jnp.mean((rewards - rewards.mean(where=played)) * chosen[..., 0], where=played)

    @jax.jit
    def update(weights, state, key):
        def play_round(seen, key):
            observations, masks, _ = seen
            actions = jax.random.categorical(key, logits(weights, observations, masks))
            seen, rewards = step(actions)
            return seen, (observations, masks, actions, rewards, seen[2])

        _, rounds = jax.lax.scan(play_round, reset(), jax.random.split(key, env.max_cycles))
        change, state = optimiser.update(jax.grad(loss)(weights, *rounds), state)
        return optax.apply_updates(weights, change), state

    def greedy(observations, masks):
        return np.argmax(jax.jit(logits)(weights, observations, masks), axis=1)

    weights = jnp.zeros((batch.layout.size, batch.n_actions))
    state, untrained = optimiser.init(weights), evaluate(env, greedy, seed + 1)
    for key in jax.random.split(jax.random.key(seed), updates):
        weights, state = update(weights, state, key)
    return untrained, evaluate(env, greedy, seed + 1)


if __name__ == "__main__":
    # Under common labels, one policy for all would agree with itself untrained.
    small = {"n_agents": 50, "mean_degree": 10, "labels": "private", "observe": ("gist",)}
    for env in (
        NetworkCoordinationEnv(**small, n_actions=3, max_cycles=10),
        LexiconGameEnv(**small, n_concepts=3, n_words=3, rounds_per_episode=3, max_cycles=30),
    ):
        untrained, trained = train(env, updates=60)
        print(
            f"{trained.game}: efficacy {untrained.efficacy:.2f} untrained, "
            f"{trained.efficacy:.2f} trained"
        )
        assert untrained.efficacy < 0.5 < 0.8 < trained.efficacy, "chance is 1/3"
