"""The clauses of the contract. Each takes a `Bench`, and raises `Breach` with what to mend."""

import sys
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import cloudpickle
import numpy as np
from pettingzoo.utils import BaseParallelWrapper

from conv_agents.contract import probability_checks, turnover_checks
from conv_agents.contract.bench import PLAYS, Bench, SteppedRun
from conv_agents.mixed import Mixed
from conv_agents.protocol import answers
from conv_agents.protocol.learner import has_no_policy
from conv_agents.protocol.lifecycle import with_parts
from conv_agents.protocol.probabilities import NoProbabilities
from conv_agents.protocol.rule import rule_of
from conv_agents.protocol.state_guard import StateGuard
from conv_agents.teacher_student import TeacherStudent
from conv_envs.checks.contract import Breach, require, require_own_generator, same
from conv_envs.engine.observation import acting
from conv_envs.validation import InputError

DEVIATIONS = 5
CHECKS: dict[str, Callable[[Bench], None]] = {}


def _check(function: Callable[[Bench], None]) -> Callable[[Bench], None]:
    CHECKS[function.__name__] = function
    return function


@_check
def playing(bench: Bench) -> None:
    """It plays with only the blocks that it declares, and gives arrays of the right shapes."""
    try:
        _play_and_look(SteppedRun(bench))
    except InputError as error:
        raise Breach(str(error)) from None
    except Breach:
        raise
    except Exception as error:
        if isinstance(error, AttributeError) and error.name in (
            "rng",
            "seed_in_use",
            "stream",
            "network",
        ):
            raise Breach("call super().reset(network) first in reset()") from None
        for block in sorted({*bench.game.blocks} - {*bench.needs}):
            if _plays_with(bench, block):
                raise Breach(f"it reads the {block!r} block: add that to `needs`") from None
        raise


def _play_and_look(run: SteppedRun) -> None:
    learner = run.learner
    require(hasattr(learner, "rng"), "call super().reset(network) first in reset()")
    for _ in run.rounds():
        if learner.publishes:
            _require_finite("table", answers.checked_table(learner, scan=False))
        run.play_round()
    run.policy()
    answers.checked_meanings(learner)
    if (values := answers.checked_values(learner, scan=False)) is not None:
        _require_finite("action_values", values)


def _require_finite(method: str, table: np.ndarray) -> None:
    require(
        np.isfinite(table).all(),
        f"{method}() holds NaN or infinity: mind that an agent may have no neighbours",
    )


def _plays_with(bench: Bench, block: str) -> bool:
    try:
        bench.trained(env=bench.env(observe=(*bench.needs, block)))
    except Exception:
        return False
    return True


@_check
def refusals(bench: Bench) -> None:
    """An environment without a block that it needs gets an InputError."""
    for block in bench.needs:
        try:
            bench.build(bench.env(observe=[other for other in bench.needs if other != block]))
        except InputError:
            continue
        raise Breach(f"it accepts a game without the {block!r} block: leave require_fit() alone")


@_check
def global_generators(bench: Bench) -> None:
    require_own_generator(bench.trained)
    torch: Any = sys.modules.get("torch")  # whoever draws from it has imported it
    if torch is None:
        return
    with torch.random.fork_rng(devices=[]):
        # Else a learner that seeds it would leave it just as its last run did.
        before = torch.default_generator.manual_seed(2**40 + 1).get_state()
        bench.trained()
        untouched = before.equal(torch.default_generator.get_state())
    require(
        untouched,
        "it uses torch's global generator, as torch.manual_seed, sample() and new layers do: draw "
        "from self.rng or from a torch.Generator seeded by it, and build layers inside "
        "`with torch.random.fork_rng(devices=[]):`, after a torch.manual_seed from self.rng",
    )


@_check
def replay(bench: Bench) -> None:
    require(
        same(bench.trained(), bench.trained()),
        "one seed gave two different runs: draw only from self.rng, or in a compiled rule from "
        "its bits, and keep no state on the class",
    )
    require(
        not same(
            SteppedRun(bench, 0, learner_seed=0).actions(),
            SteppedRun(bench, 0, learner_seed=1).actions(),
        ),
        "two seeds gave the same run: draw from self.rng, not from a generator with a fixed seed",
    )


@_check
def forgetting(bench: Bench) -> None:
    used = bench.build(bench.env())
    bench.trained(1, used)
    require(
        same(bench.trained(0, used), bench.trained(0)) or not _replays(bench),
        "a second run remembers the first: make every table and counter in reset(), not __init__",
    )


@_check
def newcomers(bench: Bench) -> None:
    """Under turnover it is refused, or else it forgets those who leave, and nobody else."""
    env = bench.env(turnover=0.2)
    try:
        (learner := bench.build(env)).require_fit(env)
    except InputError:
        return
    bench.trained(learner=learner, env=env)
    if any(each.shares_a_policy for each in with_parts(learner)) or not _replays(bench):
        return
    one, other = (turnover_checks.after_everybody_has_left(bench, seed) for seed in (0, 1))
    require(
        same(one, other),
        "a newcomer plays by what was learned before it came: in forget(), begin those agents' "
        "rows of every table as reset() does",
    )
    require(
        same(*turnover_checks.around_one_leaving(bench)),
        "forget() changes agents who stay: wipe only the rows of the agents that it is given",
    )


@_check
def pickling(bench: Bench) -> None:
    run = SteppedRun(bench)
    run.actions(PLAYS // 2 + 1)
    try:
        copy = cloudpickle.loads(cloudpickle.dumps(run))
    except Exception as error:
        raise Breach(f"it can't be pickled ({error}): keep arrays and plain values only") from None
    require(
        same(copy.actions(), run.actions()) or not _replays(bench),
        "a copy pickled in mid-run goes on differently: keep all state on self, "
        "and don't keep a view of one array in another attribute",
    )


@_check
def routes(bench: Bench) -> None:
    require(
        same(bench.trained(), bench.trained(env=BaseParallelWrapper(bench.env())))
        or not _replays(bench),
        "the run changes when the environment is wrapped: read only the observations, "
        "and publish only through table()",
    )


@_check
def measuring(bench: Bench) -> None:
    """Asking for the policies changes nothing, but for a memory that `train` puts back."""
    watched, actions = SteppedRun(bench), []
    guard = StateGuard(watched.learner)
    for _ in watched.rounds():
        guard.choices(watched.observation)
        actions.append(watched.play_round())
    require(
        same(actions, SteppedRun(bench).actions()) or not _replays(bench),
        "calling policy() changes the run: it should change no table, and draw from "
        "self.policy_rng, which act() and learn() should leave alone",
    )


@_check
def masks(bench: Bench) -> None:
    run = SteppedRun(bench)
    if not run.learner.obeys_masks or not run.env.settings.bars_actions:
        return
    for _ in run.rounds(5 * PLAYS):  # long enough to see exploration at a rate of 1%
        mask, counts = run.observation.mask.copy(), acting(run.observation)
        require(
            mask[np.arange(len(mask)), run.play_round()][counts].all(),
            "act() chose a barred word: choose where observation.mask is 1, also when exploring, "
            "or declare obeys_masks = False",
        )


@_check
def following(bench: Bench) -> None:
    """Agents play by their policies more often than chance would have it."""
    run = SteppedRun(bench)
    if any(map(has_no_policy, with_parts(run.learner))):
        return
    run.actions()
    excess = variance = 0.0
    for _ in run.rounds(5 * PLAYS):
        seen, agents = run.observation, np.arange(run.world.n_agents)
        claimed, actions = run.policy()[agents, seen.concept], np.asarray(run.act())
        follows = (actions == claimed) | (actions == run.policy()[agents, seen.concept])
        counts = acting(seen) & (claimed >= 0) & (seen.mask[agents, claimed] != 0)
        mask = seen.mask if run.learner.obeys_masks else np.ones_like(seen.mask)
        chance = 1 / mask[counts].sum(axis=1)
        excess += follows[counts].sum() - chance.sum()
        variance += (chance * (1 - chance)).sum()
        if excess > DEVIATIONS * np.sqrt(variance):
            return
        run.play_round()
    require(
        not variance,
        "act() follows policy() no more often than chance would, so a convention that policy() "
        "shows would be none: let it give what an agent plays when it doesn't explore, or leave "
        "it out",
    )


@_check
def probabilities(bench: Bench) -> None:
    """If it states probabilities, `act` chooses by them, and asking for them changes nothing."""
    try:
        chances, choices, actions = probability_checks.stated_and_chosen(
            SteppedRun(bench), 2 * PLAYS
        )
    except NoProbabilities:
        return
    require(
        same(actions, SteppedRun(bench).actions(2 * PLAYS)) or not _replays(bench),
        "calling probabilities() changes the run: it should change no table, and draw nothing",
    )
    probability_checks.require_as_stated(chances, choices)


@_check
def own_rows(bench: Bench) -> None:
    """A rule gives the same run whichever agent comes first, unless it is `in_order`."""
    forwards, backwards = SteppedRun(bench), SteppedRun(bench)
    rules = [rule_of(x, name) for x in with_parts(backwards.learner) for name in ("act", "learn")]
    loops = [rule.loop for rule in rules if rule is not None and not rule.in_order]
    try:
        for loop in loops:
            loop.spread = _from_the_last
        reversed_actions = backwards.actions() if loops else []
    finally:
        for loop in loops:
            loop.spread = None
    require(
        not loops or same(forwards.actions(), reversed_actions) or not _replays(bench),
        "a rule reads or writes another agent's rows, so the run depends on the agents' numbers: "
        "read what others did from the observation, as in step.next.partner_action",
    )


def _from_the_last(loop: Callable[..., None], n_agents: int, *arguments: Any) -> None:
    for i in reversed(range(n_agents)):
        loop(i, i + 1, *arguments)


@_check
def ties(bench: Bench) -> None:
    """Before any reward, no action is favoured, and agents don't agree."""
    runs = [SteppedRun(bench, seed) for seed in range(20)]
    choices = {
        "policy": np.array([run.policy()[:, 0] for run in runs]),
        "act": np.array([np.where(acting(run.observation), run.play_round(), -1) for run in runs]),
    }
    n_actions = runs[0].learner.n_actions
    for method, chosen in choices.items():
        counts = np.array([np.bincount(row[row >= 0], minlength=n_actions) for row in chosen])
        if not (total := counts.sum()):  # nobody holds a convention
            continue
        overall = counts.sum(axis=0) / total
        require(
            overall.max() < 1 / n_actions + 0.2,
            f"before any reward, {method}() gives action {overall.argmax()} to {overall.max():.0%} "
            "of agents, a false convention: break ties at random (argmax takes the first)",
        )
        require(
            counts.max(axis=1).sum() / total < 0.9
            or total < 5 * len(runs),  # a few agree by chance
            f"before any reward, {method}() gives all agents one action, a false convention: "
            "draw for each agent separately",
        )


@_check
def observations(bench: Bench) -> None:
    """It changes nothing that it is handed."""
    run = SteppedRun(bench)
    for _ in run.rounds():
        before = deepcopy(run.observation)._replace(offsets=run.observation.offsets)
        actions = run.learner.act(before)
        require(same(before, run.observation), "act() changes its observation: work on a copy")
        upcoming, rewards = run.env.core.step(actions)
        after = deepcopy(upcoming)._replace(offsets=upcoming.offsets)
        outcome = np.array(actions), rewards.copy()
        run.learner.learn(before, *outcome, after)
        require(
            same((*before, *outcome, *after), (*run.observation, actions, rewards, *upcoming)),
            "learn() changes its observations, actions or rewards: work on a copy",
        )
        run.observation = upcoming


@_check
def idle_agents(bench: Bench) -> None:
    """What an agent is paid in a round that it sat out makes no difference."""
    one, other = SteppedRun(bench), SteppedRun(bench)
    one.idle_reward, other.idle_reward = -5.0, 5.0
    require(
        same(one.actions(), other.actions()) or not _replays(bench),
        "an agent learns from a round in which it didn't play: "
        "update only where next_observation.played is true",
    )


@_check
def changed_rows(bench: Bench) -> None:
    run = SteppedRun(bench)
    learner = run.learner
    for _ in run.rounds(PLAYS if learner.publishes else 0):
        before, table = run.observation, np.array(learner.table())
        run.play_round()
        if all(each.changes_one_row for each in with_parts(learner) if each.publishes):
            changed = (table != learner.table()).reshape(learner.shape).any(axis=2)
            changed[np.arange(len(changed)), before.concept] = False
            require(
                not changed.any(),
                "a round changed another row of table() than the one promised, so neighbours "
                "would see stale values: drop changes_one_row",
            )


@_check
def mixing(bench: Bench) -> None:
    """It plays beside a second learner of its own kind."""
    env = bench.env()
    one, other = bench.build(env), bench.build(env)
    if not isinstance(one, Mixed) and one.agents is None:
        bench.trained(learner=Mixed(env, [(one, 0.5), (other, 0.5)]), env=env)


@_check
def advice(bench: Bench) -> None:
    """If it has action values, it plays under teacher-student advice."""
    run = SteppedRun(bench)
    if run.learner.action_values() is not None:
        bench.trained(learner=TeacherStudent(run.learner, run.env), env=run.env)


def _replays(bench: Bench) -> bool:
    """Where chance comes from elsewhere, two checks say so, and a difference proves no more."""
    try:
        global_generators(bench)
    except Breach:
        return False
    return same(bench.trained(), bench.trained())
