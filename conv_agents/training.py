"""The one training loop."""

from collections.abc import Callable

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.learner import Learner, game_of
from conv_agents.measurement import Measurement, Moment
from conv_agents.result import Result
from conv_agents.routes import route_for
from conv_agents.stopwatch import Stopwatch
from conv_envs.chance import Seed, check_seed
from conv_envs.lexicon import LexiconGameEnv
from conv_envs.shell import GameEnv
from conv_envs.validation import Checked, Count, Index, InputError, check


class Duration(Checked):
    limit: Count
    hold: Index
    play_on: bool


def train(
    env: ParallelEnv,
    learner: Learner,
    seed: Seed = None,
    *,
    limit: int | None = None,
    hold: int = 50,
    play_on: bool = False,
    watch: Callable[[Moment], object] | None = None,
) -> Result:
    """Reset `env` and `learner`, and play until a convention has held for `hold` or to the limit.

    Times are in the game's unit: steps, or the lexicon paper's episodes. `limit` defaults to the
    environment's `max_cycles`, and a late crossing may finish its hold past it. `play_on` goes on
    to the limit in any case. `watch` is called after each unit of time.
    """
    game = game_of(env)
    _require_whole_population(learner)
    learner.require_fit(env)
    rounds, max_cycles = game.settings.rounds_per_unit, game.max_cycles
    if limit is None and (limit := max_cycles // rounds) < 1:
        raise InputError(f"max_cycles should allow one {game.settings.time_unit}: {rounds} rounds")
    duration = check(Duration, {"limit": limit, "hold": hold, "play_on": play_on})
    game.max_cycles = (duration.limit + duration.hold) * rounds
    try:
        return _run(env, game, learner, check_seed(seed), duration, watch)
    finally:
        game.max_cycles = max_cycles


def _run(
    env: ParallelEnv,
    game: GameEnv,
    learner: Learner,
    seed: int | None,
    duration: Duration,
    watch: Callable[[Moment], object] | None,
) -> Result:
    route, rounds = route_for(env), game.settings.rounds_per_unit
    observation = route.reset(seed)
    learner.seed_run(seed)
    learner.reset(game.network)
    if learner.publishes:
        route.publish(learner.table())
    measurement = Measurement(game.core, duration.limit, duration.hold)
    with Stopwatch() as stopwatch:
        while not (route.ended or measurement.is_over(duration.play_on)):
            for _ in range(rounds):
                actions = learner.act(observation)
                next_observation, rewards = route.step(actions)
                learner.learn(observation, actions, rewards, next_observation)
                if learner.publishes:
                    route.publish(learner.table(), learner.changed_rows(observation))
                observation = next_observation
                if route.ended:
                    break
            if isinstance(game, LexiconGameEnv):
                moment = _measure_lexicons(measurement, learner)
                goes_on = not (route.ended or measurement.is_over(duration.play_on))
                if goes_on and (edges := learner.rewiring()):
                    game.rewire(*edges)
                    learner.rewired(game.network)
            else:
                moment = measurement.record()
            if watch is not None:
                stopwatch.pause()
                watch(moment)
                stopwatch.resume()
    # Among the actions played, every explorer would count as a local convention of its own.
    is_lexicon = isinstance(game, LexiconGameEnv)
    policy = None if is_lexicon else checked_policy(learner.policy(), learner.shape)
    return measurement.result(stopwatch.seconds, learner.findings(), policy)


def _measure_lexicons(measurement: Measurement, learner: Learner) -> Moment:
    if (meanings := learner.meanings()) is not None:
        return measurement.record(np.array(meanings, np.int32), are_meanings=True)
    return measurement.record(checked_policy(learner.policy(), learner.shape))


def checked_policy(policy: np.ndarray, shape: tuple[int, int, int]) -> np.ndarray:
    """A copy of `policy`, if it gives each of (agents, concepts, actions) an action."""
    policy = np.asarray(policy)
    whole = policy.shape == shape[:2] and policy.dtype.kind in "iu"
    if not whole or not 0 <= policy.min() <= policy.max() < shape[2]:
        raise InputError(
            f"policy() should give whole numbers from 0 to {shape[2] - 1} of shape {shape[:2]}: "
            f"agents, concepts (got {policy.dtype} of shape {policy.shape})"
        )
    return policy.astype(np.int32, order="C")


def _require_whole_population(learner: Learner) -> None:
    if not isinstance(learner, Learner):
        raise InputError(
            "learner should be an instance of conv_agents.Learner, such as MultipleQ(env) "
            f"or as_learner(MyAgent)(env) (got {learner!r:.60})"
        )
    if learner.agents is not None and len(learner.agents) < learner.n_agents:
        raise InputError("a learner with agents= plays only those: combine learners with Mixed")
