"""What the compiled loop does as a unit of time ends: the counterpart of `read_unit`."""

from typing import Any, NamedTuple

import numpy as np

from conv_agents.compiled.edge import Edge, renumbered, reorder
from conv_agents.compiled.population import Functions
from conv_agents.measurement.counting import fill_shares
from conv_agents.measurement.plays import COUNT, REWARD
from conv_agents.protocol.rule_loops import as_place
from conv_envs.game.metrics import commonest_row
from conv_envs.jit import index
from conv_envs.jit.compiler import inner
from conv_envs.validation import InputError

# What a call has done, and whether the block is over.
ROUNDS, PLAYS, UNITS, IS_OVER = range(4)


class UnitRecords(NamedTuple):
    """Room for the units of a block. With room for none, the loop returns after each unit."""

    adoption: np.ndarray
    efficacy: np.ndarray
    conventions: np.ndarray  # (units, concepts)
    policies: np.ndarray  # (units, agents, concepts): for all units, the last two in turn, or none
    used: np.ndarray  # what the agents were seen to use, for all units or none
    shares: np.ndarray  # (units, actions), with no actions if they aren't kept
    reward: np.ndarray
    looks: np.ndarray  # the policies after every so many units
    look_stride: int
    since_look: int  # units, as the block began
    measures_policies: bool
    measured: np.ndarray
    goals: np.ndarray  # a row for each: its adoption, and then its convention or -1s for any
    room: np.ndarray  # for `commonest_row`
    gist: np.ndarray  # room for what a policy observes
    progress: np.ndarray  # the counts that are named above
    plays: tuple  # the fields of `PlayRecords`


def compiled_measuring(agents: Functions, fill_gist: Any, can_ask: bool, observes: bool) -> Any:
    """Return `end_unit(game, population, edge, records, used, efficacy) -> whether to return`."""
    choose, tell_agents = agents.choose, agents.end_unit

    @inner
    def ask(
        game: Any, population: tuple, edge: Edge, records: UnitRecords, is_look: int, number: int
    ) -> None:
        policies = records.looks[number] if is_look else records.policies[_place(records, number)]
        (n_agents, n_concepts), highest = policies.shape, np.int32(0)
        for s in range(n_concepts):
            if observes:
                fill_gist(game, edge.every_concept[s], records.gist)
            for i in range(index(n_agents)):
                gist = records.gist[i if observes else 0]
                if observes:
                    reorder(edge.game_action, i, gist, edge.row)
                choice = choose(population, i, as_place(s), gist, n_concepts, is_look, number)
                highest = max(highest, np.int32(choice))  # `whole` leaves none below -1
                policies[i, s] = renumbered(edge.game_action, i, choice)
        if highest >= edge.n_actions:  # only now, so that the loop can be vectorised
            raise InputError("policy() should give whole numbers from 0 to n_actions - 1")

    def end_unit(
        game: Any,
        population: tuple,
        edge: Edge,
        records: UnitRecords,
        used: np.ndarray,
        efficacy: float,
    ) -> bool:
        unit = records.progress[UNITS]
        tell_agents(population, unit)
        if not len(records.adoption):
            return True
        if can_ask:  # a constant, so that the compiler drops the rest
            look, since_look = divmod(records.since_look + unit + 1, records.look_stride)
            is_due = len(records.policies) > 0, len(records.looks) > 0 and since_look == 0
            for is_look in range(2):  # in a loop, so that the policy is compiled once
                if is_due[is_look]:
                    ask(game, population, edge, records, is_look, look - 1 if is_look else unit)
        return _record(records, used, efficacy)

    return inner(end_unit)


@inner
def _place(records: UnitRecords, unit: int) -> int:
    """Return where a unit's policies are kept."""
    return unit if len(records.policies) > 2 else unit & 1


@inner
def _record(records: UnitRecords, used: np.ndarray, efficacy: float) -> bool:
    unit = records.progress[UNITS]
    if len(records.used):
        for i in range(len(used)):
            for s in range(used.shape[1]):
                records.used[unit, i, s] = used[i, s]
    rows = records.policies[_place(records, unit)] if records.measures_policies else used
    holder, adoption = commonest_row(rows, records.measured, records.room)
    records.adoption[unit], records.efficacy[unit] = adoption, efficacy
    in_unit = records.plays[0]
    records.reward[unit] = in_unit[REWARD] / in_unit[COUNT]
    in_unit[REWARD] = in_unit[COUNT] = 0
    if records.shares.shape[1]:
        fill_shares(rows, records.measured, records.shares[unit])
    convention, is_over = records.conventions[unit], unit + 1 == len(records.adoption)
    for s in range(len(convention)):
        convention[s] = rows[holder, s] if adoption else -1
    for goal in records.goals:
        is_met = adoption >= goal[0]
        for s in range(len(convention)):
            is_met &= (goal[1 + s] < 0) | (goal[1 + s] == convention[s])
        is_over |= is_met
    records.progress[UNITS], records.progress[IS_OVER] = unit + 1, is_over
    return is_over
