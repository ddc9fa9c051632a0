"""Refuses `start=` for a learner that takes a start, but doesn't act on it.

A policy that differs from the start proves nothing, since the agent may have explored. So copies
of the learner then begin from this start and from another, on the same random numbers. If that
never makes a difference, the start is ignored.
"""

from dataclasses import replace

import numpy as np

from conv_agents.measurement.policies import PolicyReader
from conv_agents.mixed import Mixed, mix_in
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.lifecycle import answers_unprompted, begin_run, with_parts
from conv_agents.saving.copying import deep_copy
from conv_agents.training.drivers import Driver
from conv_envs.engine.observation import acting
from conv_envs.validation import InputError

# A start that counts in one choice of 100 is missed in so many with a chance of 2e-9.
CHOICES_TRIED = 2000
MOST_TRIES = 500


def require_started(driver: Driver, start: np.ndarray) -> None:
    """Raise if a learner's policy doesn't follow from `start`, which is in the game's numbering.

    The learner has acted once, unless the game shows the start before that.
    """
    world, learner = driver.world, driver.learner
    replies_to_the_start = world.rules.shows_start and not answers_unprompted(learner)
    if driver.policies.rests_on_play or replies_to_the_start:
        return
    held = world.labels.choices_for_game(driver.policies.choices())
    is_free = (world.network.degree > 0) & ~world.committed
    differs = (held != start) & is_free[:, None]
    if not differs.any():
        return
    groups = _groups(driver)
    suspects = _never_following(driver, start, np.where(is_free[:, None], groups, -1), differs)
    if len(bad := np.flatnonzero((differs & np.isin(groups, suspects)).any(axis=1))):
        i = bad[0]
        raise InputError(
            f"{type(_learner_of(learner, i)).__name__} didn't keep its start: "
            f"{world.network.describe_agent(i)} should begin with {start[i].tolist()}, and its "
            f"policy is {held[i].tolist()}. It needs a start_from() that lasts through its first "
            "act()"
        )


def _groups(driver: Driver) -> np.ndarray:
    """Number the (agents, concepts) that share a learner and a concept, and are acted on or not."""
    seen, concepts = driver.observation, np.arange(driver.world.n_concepts)
    is_acted_on = (seen.concept[:, None] == concepts) & acting(seen)[:, None]
    mix = mix_in(driver.learner)
    owner = 0 if mix is None else mix.owner[:, None]
    return 2 * (owner * len(concepts) + concepts) + is_acted_on


def _never_following(
    driver: Driver, start: np.ndarray, groups: np.ndarray, differs: np.ndarray
) -> np.ndarray:
    """Return the groups in which some choice differs, and none is ever seen to follow the start."""
    suspects, network = np.unique(groups[differs]), driver.world.network
    other = (start + 1) % driver.world.n_actions
    smallest = np.bincount(groups[groups >= 0])[suspects].min()
    try:
        copy = deep_copy(driver.learner, {id(network): network})
    except (TypeError, RuntimeError):  # what can't be copied isn't shown to ignore its start
        return suspects[:0]
    for seed in range(min(CHOICES_TRIED // smallest + 1, MOST_TRIES)):
        kept, kept_anyway = (_policy_from(x, copy, seed, driver) == start for x in (start, other))
        if not len(suspects := np.setdiff1d(suspects, groups[kept & ~kept_anyway])):
            break
    return suspects


def _policy_from(start: np.ndarray, copy: Learner, seed: int, driver: Driver) -> np.ndarray:
    """Begin the run again with a copy of its learner, and return the policy that is checked."""
    world = driver.world
    for each in with_parts(copy):  # a mix has to deal out its agents as it did
        each.seed = each.seed_in_use if isinstance(each, Mixed) else seed
    begin_run(copy, world.network, replace(copy.run_context, logbook=None))
    copy.start_from(world.labels.choices_for_agents(start.copy()))
    policies = PolicyReader(copy, world, driver.observation)
    if not world.rules.shows_start:
        policies.after_acting(copy.act(driver.observation))
    return world.labels.choices_for_game(policies.choices())


def _learner_of(learner: Learner, agent: int) -> Learner:
    mix = mix_in(learner)
    return learner if mix is None else mix.parts[mix.owner[agent]]
