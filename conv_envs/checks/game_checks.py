"""The contract that every bundled game passes, for anybody's game."""

import contextlib
import io
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from conv_envs.checks.contract import (
    N_AGENTS,
    Breach,
    ContractError,
    advice_for,
    awkward_network,
    require,
    require_own_generator,
    same,
)
from conv_envs.engine.observation import Observation
from conv_envs.env.parallel_env import GameEnv
from conv_envs.game.registry import as_game
from conv_envs.game.spec import GameSpec
from conv_envs.validation import InputError, unknown

UNITS = 10
Make = Callable[..., GameEnv]
CHECKS: dict[str, Callable[[Make], None]] = {}


def check_game(
    game: GameSpec | str, settings: Mapping[str, Any] | None = None, *, skip: Collection[str] = ()
) -> list[str]:
    """Try a game at a tiny size, and raise a `ContractError` that lists what to mend.

    These are the checks:

    - `playing`: rewards, observations and conventions have the right shapes and ranges.
    - `isolation`: an agent without neighbours plays no game, even if a rewiring cut it off.
    - `metrics`: `metrics()` gives the listed names and finite numbers, from the reset on.
    - `global_generators`: the game leaves the generators of `numpy.random` and `random` alone.
    - `replay`: the same seed gives the same run.
    - `observations`: the game never changes an array that it has handed out.
    - `pickling`: a copy that is pickled in the middle of a run goes on like the original.
    - `commitment`: committed agents are seen to use their choice.
    - `newcomers`: turnover is refused, or else nothing shows what those who left had played.
    - `relinking`: `relink` is refused, or else every failed game was between neighbours.
    - `batches`: what is played in one world of a batch makes no difference in another.
    - `pettingzoo`: the game passes PettingZoo's own test of the parallel API.

    Args:
        game: its `GameSpec`, or the name of an installed game.
        settings: are put over the game's `test_settings`.
        skip: the names of checks to leave out, if the game breaks them on purpose.

    Returns:
        The names of the checks that it passed.
    """
    game = as_game(game)
    for check in {*skip} - CHECKS.keys():
        raise unknown("check", check, CHECKS)
    tiny = {"network": awkward_network(), "observe": game.blocks, **game.test_settings}
    make = partial(GameEnv, game, **tiny | dict(settings or {}))
    make()  # bad settings are no breach
    chosen, failures, cause = [check for check in CHECKS if check not in skip], {}, None
    for check in chosen:
        try:
            CHECKS[check](make)
        except Exception as error:
            failures[game.name, check], cause = advice_for(error), cause or error
            if check == "playing":  # every other check would say the same
                break
    if failures:
        raise ContractError(game.name, failures, "game") from cause
    return chosen


class _Run:
    """Random play within the masks."""

    def __init__(self, env: GameEnv, seed: int = 0) -> None:
        self.core, self._rng = env.core, np.random.default_rng(0)
        self.seen = self.core.reset(seed)

    def step(self) -> np.ndarray:
        actions = (self.seen.mask * self._rng.uniform(1, 2, self.seen.mask.shape)).argmax(axis=1)
        self.seen, rewards = self.core.step(actions)
        return rewards

    def play(self, units: int = UNITS) -> list[Any]:
        """Every array that the game hands out."""
        parts, end = [], self.core.time + units
        while self.core.time < end:
            parts += [self.step(), *self.seen, self.core.conventions()]
        return parts


def _check(function: Callable[[Make], None]) -> Callable[[Make], None]:
    CHECKS[function.__name__] = function
    return function


@_check
def playing(make: Make) -> None:
    """Rewards, observations and conventions have the right shapes and ranges."""
    run = _Run(make())
    core, agents = run.core, (run.core.n_agents,)
    _require_sound(run.seen, core.n_agents, core.n_actions)
    outcome = _Run(make()).core.rules.play(run.seen.mask.argmax(axis=1).astype(np.int32))
    require(isinstance(outcome, tuple), "play() should return the rewards, and who played")
    for _ in range(UNITS * core.settings.rounds_per_unit):
        _require_sound(run.seen, core.n_agents, core.n_actions)
        require(
            core.settings.bars_actions or run.seen.mask.all(),
            "the mask bars an action, so the settings' bars_actions should be True",
        )
        rewards = run.step()
        require(
            rewards.shape == run.seen.played.shape == agents and np.isfinite(rewards).all(),
            "a round should give each agent a finite reward and say whether it played: "
            "mind that an agent may have no neighbours",
        )
        require(not rewards[~run.seen.played].any(), "an agent that didn't play should get 0")
    conventions = core.conventions()
    require(
        conventions.shape == (core.n_agents, core.n_concepts)
        and conventions.dtype == np.int32
        and np.isin(conventions, range(-1, core.n_actions)).all(),
        "conventions() should give an int32 action, or -1, for each of (agents, concepts)",
    )


def _require_sound(seen: Observation, n_agents: int, n_actions: int) -> None:
    require(seen.mask.shape == (n_agents, n_actions), "mask() should be (agents, actions)")
    require(seen.mask.any(axis=1).all(), "mask() should allow each agent at least one action")
    require(
        seen.gist is None
        or (seen.gist.shape == seen.mask.shape and np.allclose(seen.gist.sum(1), 1)),
        "gist() should give (agents, actions) shares that add up to 1, also without neighbours",
    )


@_check
def isolation(make: Make) -> None:
    """An agent without neighbours plays no game, also after a rewiring has cut it off."""
    env = make(network=awkward_network())
    run, cut_off = _Run(env), 1
    run.play(1)
    env.rewire([(cut_off, j) for j in env.network.neighbours_of(cut_off)], [])
    for _ in range(UNITS * env.settings.rounds_per_unit):
        run.step()
        require(not run.seen.played[N_AGENTS - 1], "an agent without neighbours played")
        require(
            not run.seen.played[cut_off],
            "an agent played along edges that were dropped: read self.network in each round, "
            "or renew in rewired() what was derived from it",
        )


@_check
def metrics(make: Make) -> None:
    run = _Run(make())
    for _ in range(2):  # infos carry them from the reset on
        own, listed = run.core.rules.metrics(run.core.leader().convention), run.core.game.metrics
        require(
            {*own} == {*listed}, f"metrics() gives {[*own]}, and the GameSpec lists {[*listed]}"
        )
        require(np.isfinite([*own.values()]).all(), "metrics() should give finite numbers")
        for name in own.keys() & {"adoption", "efficacy", "played", *dict(run.core.settings)}:
            raise Breach(f"the metric {name!r} needs another name: a setting or an info has that")
        require(0 <= run.core.efficacy() <= 1, "efficacy() should be a share")
        run.play()


@_check
def global_generators(make: Make) -> None:
    require_own_generator(_Run(make()).play)


@_check
def replay(make: Make) -> None:
    env = make()
    first = deepcopy(_Run(env).play())
    _Run(env, seed=1).play()
    require(
        same(first, deepcopy(_Run(env).play())),
        "one seed gave two different runs: draw only from self.rng, and keep no state on the class",
    )


@_check
def observations(make: Make) -> None:
    """It never changes an array that it has handed out."""
    run, handed_out, copies = _Run(make()), [], []
    for _ in range(UNITS * run.core.settings.rounds_per_unit):
        handed_out += (parts := [run.step(), *run.seen, run.core.conventions()])
        copies += deepcopy(parts)
    require(same(handed_out, copies), "it reuses an array that it handed out: make a new one")


@_check
def pickling(make: Make) -> None:
    import cloudpickle

    run = _Run(make())
    run.play(2)
    copy = cloudpickle.loads(cloudpickle.dumps(run))
    require(
        same(copy.play(), run.play()),
        "a copy pickled in mid-run goes on differently: keep all state on self, "
        "and don't keep a view of one array in another attribute",
    )


@_check
def commitment(make: Make) -> None:
    run = _Run(make(committed_share=0.25, committed_from=1))
    run.play()
    require(
        (run.core.conventions()[run.seen.committed] == run.core.commitment.choice).all(),
        "conventions() should show the committed agents' choice",
    )


@_check
def newcomers(make: Make) -> None:
    """Under turnover it is refused, or else it keeps nothing of what the old agents played."""
    shown = []
    for parity in (0, 1):
        try:
            core = make(turnover=1).core
        except InputError:
            return
        seen = core.reset(0)
        while core.time < 1:
            order = np.roll(np.arange(1, core.n_actions + 1), parity)
            seen, _ = core.step((seen.mask * order).argmax(axis=1))
        shown.append([*seen, core.conventions()])
    require(
        same(*shown),
        "once everybody is new, conventions() or an observation still shows what their "
        "predecessors played: wipe that in forget()",
    )


@_check
def relinking(make: Make) -> None:
    """With `relink` it is refused, or else every failed game was between neighbours."""
    try:
        run = _Run(make(relink=1))
    except InputError:
        return
    try:
        run.play()
    except InputError as error:
        raise Breach(f"failures() should give pairs of neighbours ({error})") from None


@_check
def batches(make: Make) -> None:
    """What is played in one world of a batch makes no difference in another."""
    env, outcomes = make(), []
    for other_action in (0, 1):
        batch, rng = env.batched(2), np.random.default_rng(0)
        batch.reset(0)
        for _ in range(UNITS * env.settings.rounds_per_unit):
            actions = rng.integers(batch.n_actions, size=(2, batch.n_agents))
            actions[0, other_action::2] = other_action
            seen, rewards = batch.step(actions)
        efficacies = np.concatenate([core.rules.efficacies() for core in batch.cores])
        require(len(efficacies) == 2, "with plays_unions, write efficacies()")
        outcomes.append([rewards[1], batch.flatten(seen)[1], efficacies[1]])
    require(same(*outcomes), "the worlds of a batch affect each other: leave out plays_unions")


@_check
def pettingzoo(make: Make) -> None:
    from pettingzoo.test import parallel_api_test

    env = make()
    env.max_cycles = 3 * env.settings.rounds_per_unit
    with contextlib.redirect_stdout(io.StringIO()):
        parallel_api_test(env, num_cycles=2 * env.max_cycles)
    seen, _ = env.reset(seed=0)
    require(
        all(env.observation_space(agent).contains(row) for agent, row in seen.items())
        and env.state_space.contains(env.state()),
        "an observation or the state lies outside its space",
    )
