"""What lies between the agents and the rules: labels, committed agents and published tables.

These are the compiled counterparts of `World.step` and `World.observe`, an agent at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from conv_agents.protocol.rule_loops import as_place
from conv_envs.engine.published_tables import PublishedTables
from conv_envs.engine.world import World
from conv_envs.jit import index
from conv_envs.jit.compiler import inner
from conv_envs.jit.linking import Linked
from conv_envs.jit.methods import Methods
from conv_envs.validation import InputError


class Edge(NamedTuple):
    """The arrays of a world's edge. What is not in use is None."""

    game_action: np.ndarray | None  # as in `Labels`
    own_action: np.ndarray | None
    committed: np.ndarray
    committed_actions: np.ndarray  # as `World.committed_actions` gives them
    n_actions: int
    row: np.ndarray  # room to reorder one agent's row
    every_concept: np.ndarray  # (concepts, agents), in which row s holds s
    tables: Any  # the attributes of `PublishedTables` that its methods read
    edge_weights: np.ndarray | None
    times_played: np.ndarray | None  # while mean rewards stand in for published tables


class TableFunctions(NamedTuple):
    """Compiled functions of the published tables, each of which takes an `Edge` first."""

    show: Any  # (agents, concepts, ahead, values): fill in these agents' values
    note_reward: Any  # (i, concepts, actions, rewards, played)
    publish_row: Any  # (i, table, concepts)


def _table_methods(sums: Any) -> Methods:
    written = sums, PublishedTables.average_rewards, PublishedTables.publish_rows
    loops = (getattr(each, "loop", None) for each in written)
    linked = (Linked(x.method, checked=x.checked) if x else Linked(sums) for x in loops)
    return Methods(tuple(linked), checked=False)


# By whether the network is complete.
TABLE_METHODS = {
    False: _table_methods(PublishedTables.sum_neighbours),
    True: _table_methods(PublishedTables.sum_all_others),
}


def edge_of(world: World) -> tuple:
    """Return the fields of a world's `Edge`."""
    of_tables: tuple = None, None, None
    if (tables := world.published) is not None:
        attributes = TABLE_METHODS[world.network.is_complete].attributes_of(tables)
        times_played = None if tables.is_published else tables.times_played
        of_tables = attributes, tables.edge_weights, times_played
    labels = world.labels.game_action, world.labels.own_action
    row = np.empty(world.n_actions if labels[0] is not None else 0, np.float32)
    every_concept = np.zeros((world.n_concepts, world.n_agents), np.int32)
    for s in range(1, world.n_concepts):  # zeros that are never written take no memory
        every_concept[s] = s
    committed = world.committed, world.committed_actions()
    return *labels, *committed, world.n_actions, row, every_concept, *of_tables


def compiled_tables(world: World) -> TableFunctions:
    """Return the functions of a world's tables. Where it shows none, they do nothing."""
    if (tables := world.published) is None:
        return TableFunctions(_nothing, _nothing, _nothing)
    is_complete, shows_means = world.network.is_complete, not tables.is_published
    self_type, add_up, average, publish = TABLE_METHODS[is_complete].compiled(tables)

    def show(edge: Edge, agents: np.ndarray, concepts: np.ndarray, ahead: int, values: Any) -> None:
        self = self_type(*edge.tables)
        if is_complete:
            add_up(self, concepts, values)
        for k in range(len(agents)):
            i = index(agents[k])
            if not is_complete:
                add_up(self, i, concepts, edge.edge_weights, ahead, values)
            reorder(edge.game_action, i, values[i], edge.row)

    def note_reward(edge: Edge, i: int, *experience: Any) -> None:
        if shows_means:
            average(self_type(*edge.tables), i, *(*experience, edge.times_played))

    def publish_row(edge: Edge, i: int, table: np.ndarray, concepts: np.ndarray) -> None:
        publish(self_type(*edge.tables), i, table, concepts, edge.own_action)

    return TableFunctions(inner(show), inner(note_reward), inner(publish_row))


@inner
def _nothing(*arguments: Any) -> None:
    pass


@inner
def checked_action(edge: Edge, action: int) -> int:
    """Return an action that a rule gave, or raise if the game has no such action."""
    if not 0 <= action < edge.n_actions:
        raise InputError("an action should be from 0 to n_actions - 1")
    return as_place(action)


@inner
def played_for(edge: Edge, i: int, concept: int, action: int) -> int:
    """Return what the game plays for agent i, which chose this action."""
    if len(edge.committed_actions) and edge.committed[i]:
        return edge.committed_actions[i, index(concept)]
    return renumbered(edge.game_action, i, action)


@inner
def renumbered(numbers: np.ndarray | None, i: int, action: int) -> int:
    """Return agent i's action by a table of `Labels`, if there is one. That gives -1 for none."""
    if numbers is None:
        return action
    return numbers[i, index(action)] if index(action) < numbers.shape[1] else -1


@inner
def reorder(game_action: np.ndarray | None, i: int, row: np.ndarray, room: np.ndarray) -> None:
    """Put a row with an entry for each of the game's actions into agent i's own order."""
    if game_action is not None:
        for action in range(len(row)):
            room[action] = row[index(game_action[i, action])]
        for action in range(len(row)):
            row[action] = room[action]
