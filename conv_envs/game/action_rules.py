"""Rules for games in which every agent plays one action a step, and its neighbours see it."""

from typing import Any

import numpy as np

from conv_envs.game import metrics
from conv_envs.game.metrics import Leader
from conv_envs.game.rules import Rules
from conv_envs.jit import compilable, index, kernel, per_agent
from conv_envs.jit.compiler import inner
from conv_envs.jit.loops import can_be_compiled
from conv_envs.jit.threading import threads_for
from conv_envs.network import Network
from conv_envs.networks.gists import share_by_count, share_by_weight
from conv_envs.networks.rates import rates_of, weighted_agreement
from conv_envs.validation import InputError

HAS_BEGUN, AGREEING_EDGES = range(2)


class ActionRules(Rules):
    """Leaves only `payoffs`, or `pay`, to write. Efficacy is the share of edges whose ends agree.

    It keeps this step's `actions`, which are -1 before the first, and `neighbour_action_counts`,
    which says how many of each agent's neighbours chose each action.

    `rates` is None unless the game has `weight`. Then `rates.weights` has a weight for each entry
    of `neighbours`, relative to that agent's heaviest edge, and the gist and efficacy count edges
    by weight. `neighbour_action_counts` never does.
    """

    def __init__(self, settings: Any, network: Network, rng: np.random.Generator) -> None:
        super().__init__(settings, network, rng)
        if type(self).payoffs is ActionRules.payoffs and type(self).pay is ActionRules.pay:
            raise InputError(f"{type(self).__name__} needs the method payoffs(), or pay()")
        if type(self).payoffs is ActionRules.payoffs:
            _require_pay(type(self))
        self.actions = np.full(self.n_agents, -1, np.int32)  # this step's; -1 before the first
        self.neighbour_action_counts = np.zeros((self.n_agents, self.n_actions), np.int32)
        self.offsets, self.neighbours = network.offsets, network.neighbours
        self.rates = rates = rates_of(network)
        self._weights = None if rates is None else rates.felt
        self._weighing = None if rates is None else rates.for_agreement
        self._counters = np.zeros(2, np.int64)
        self._newcomers: np.ndarray | None = None  # who have come since the last step
        self._most_switches = self.n_agents // (8 * threads_for(self.n_agents))
        # In a smaller type, more of the actions stay in the cache for the neighbours to read.
        self._small_actions = np.empty(self.n_agents, np.min_scalar_type(self.n_actions - 1))
        self._agreeing = np.empty(self.n_agents, np.int32)

    @property
    def convention_array(self) -> np.ndarray:  # type: ignore[override]
        """`actions` as (agents, concepts)."""
        return self.actions.reshape(-1, 1)

    def payoffs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each agent's reward for `actions`, and whether it was in a game."""
        rewards, played = np.empty(self.n_agents, np.float32), np.empty(self.n_agents, bool)
        self.pay(self.stream.tick(), rewards, played)
        return rewards, played

    def pay(self, *arguments: Any) -> None:
        """Fill in what `payoffs` returns. Write it in place of that, to get the compiled loop.

        It is `@per_agent pay(self, i, tick, rewards, played)`, and sets `rewards[i]` and
        `played[i]`. `draw(tick, i)` gives its random bits.
        """
        raise NotImplementedError

    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._newcomers = None
        self._take(actions)
        if len(paid := self.payoffs()) != 2:
            raise InputError(f"{type(self).__name__}.payoffs() should return (rewards, played)")
        return paid

    def has_compiled_round(self) -> bool:
        is_plain = type(self).payoffs is ActionRules.payoffs and not self.overrides(ActionRules)
        return is_plain and can_be_compiled(type(self).pay)

    @compilable
    def play_round(
        self, tick: int, actions: np.ndarray, rewards: np.ndarray, played: np.ndarray
    ) -> None:
        """Do what `play` does, into these arrays."""
        self._take(actions)
        self.pay(tick, rewards, played)

    def conventions(self) -> np.ndarray:
        conventions = self.convention_array.copy()
        if self._newcomers is not None:
            conventions[self._newcomers] = -1
        return conventions

    def gist(self, concept: np.ndarray) -> np.ndarray:
        if self.rates is not None:
            return self.rates.gist(ActionRules.conventions(self), concept, self.n_actions)
        if not self._counters[HAS_BEGUN]:
            return np.full((self.n_agents, self.n_actions), 1 / self.n_actions, np.float32)
        gist = np.empty((self.n_agents, self.n_actions), np.float32)
        self._share_out(None, None, gist)
        if self._newcomers is not None:
            known = ActionRules.conventions(self)
            _count_around(self._newcomers, self.offsets, self.neighbours, known, gist)
        return gist

    @compilable
    def fill_gist(self, concept: np.ndarray, gist: np.ndarray) -> None:
        """Do what `gist` does after a step that brought no newcomer, into an array."""
        self._share_out(self._weights, self.convention_array, gist)

    def efficacy(self) -> float:
        if self.rates is not None:
            return float(self.efficacies().mean())
        return self._counters.item(AGREEING_EDGES) / self.network.n_edges

    @compilable
    def unit_efficacy(self) -> float:
        """Do what `efficacy` does, for one world."""
        edges = self.offsets, self.neighbours
        return _agreement(edges, self._counters[AGREEING_EDGES], self._weighing, self.actions)

    def efficacies(self) -> np.ndarray:
        if self.rates is not None:
            return self.rates.agreement(self.actions, self.network.n_worlds)
        agreeing = self.neighbour_action_counts[np.arange(self.n_agents), self.actions]
        by_world = np.reshape([agreeing, self.network.degree], (2, self.network.n_worlds, -1))
        return np.divide(*by_world.sum(axis=2))

    def leader(self, measured: np.ndarray) -> Leader:
        return metrics.leader(self.convention_array, measured)

    def own_blocks(self) -> dict[str, np.ndarray]:
        if self.edge_payoffs is None or self.edge_played is None:
            return {}
        payoffs, played = self.edge_payoffs.copy(), self.edge_played.copy()
        return {"neighbour_payoffs": payoffs, "neighbour_played": played}

    def forget(self, agents: np.ndarray) -> None:
        """Hide the newcomers' predecessors from the gist. `actions` stays as it was played."""
        self._newcomers = agents

    def rewired(self, network: Network) -> None:
        super().rewired(network)
        self.offsets, self.neighbours = network.offsets, network.neighbours
        if self._counters[HAS_BEGUN]:
            self._counters[HAS_BEGUN] = False  # so that everything is counted afresh
            self._take(self.actions)

    def _take(self, actions: np.ndarray) -> None:
        """Make these the actions, and bring the neighbours' counts up to date."""
        most = self._most_switches if self._counters[HAS_BEGUN] else -1
        counts, small = self.neighbour_action_counts, self._small_actions
        edges = self.offsets, self.neighbours
        if not _switch(edges, actions, self.actions, small, counts, self._counters, most):
            self._count(small, self._agreeing)
            self._counters[HAS_BEGUN] = True
            self._counters[AGREEING_EDGES] = self._agreeing.sum() // 2

    @per_agent(checked=False)
    def _count(self, i: int, actions: np.ndarray, agreeing: np.ndarray) -> None:
        counts = self.neighbour_action_counts[i]
        around = self.neighbours[self.offsets[i] : self.offsets[i + 1]]
        if len(counts) <= 4 and len(around) < 2**16:
            # Four counts in one register, since adding to memory waits for each random read.
            packed = 0
            for j in around:
                packed += 1 << 16 * index(actions[index(j)])
            for action in range(len(counts)):
                counts[action] = packed >> 16 * action & 0xFFFF
        else:
            for action in range(len(counts)):
                counts[action] = 0
            for j in around:
                counts[index(actions[index(j)])] += 1
        agreeing[i] = counts[index(actions[i])]

    def _share_out_for(
        self, i: int, weights: np.ndarray | None, used: Any, gist: np.ndarray
    ) -> None:
        if weights is not None:
            edges = slice(self.offsets[i], self.offsets[i + 1])
            share_by_weight(self.neighbours[edges], weights[edges], used, 0, gist[i])
            return
        degree, counts = (
            np.float32(self.offsets[i + 1] - self.offsets[i]),
            self.neighbour_action_counts,
        )
        if self.n_actions == 2 and degree:  # a loop over so few would cost more than the work
            gist[i, 0], gist[i, 1] = (
                np.float32(counts[i, 0]) / degree,
                np.float32(counts[i, 1]) / degree,
            )
            return
        for action in range(self.n_actions):
            count = np.float32(counts[i, action])
            gist[i, action] = count / degree if degree else np.float32(1 / self.n_actions)

    _share_out = per_agent(_share_out_for, checked=False)


def _require_pay(kind: type[ActionRules]) -> None:
    pay: Any = kind.pay
    is_for_one = hasattr(pay, "loop") and pay.loop.method.__code__.co_argcount == 5
    if not (is_for_one or getattr(pay, "is_compilable", False)):
        raise InputError(
            f"{kind.__name__}.pay should be @per_agent, and take (self, i, tick, rewards, played)"
        )


@inner
def _agreement(edges: tuple, agreeing: int, weighing: tuple | None, actions: np.ndarray) -> float:
    if weighing is None:
        return agreeing / (len(edges[1]) // 2)
    return weighted_agreement(weighing, actions, 0, len(actions))


@kernel(checked=False)
def _count_around(
    agents: np.ndarray,
    offsets: np.ndarray,
    neighbours: np.ndarray,
    known: np.ndarray,
    gist: np.ndarray,
) -> None:
    """Make the gist of each of these agents' neighbours anew, from the `known` actions."""
    is_done = np.zeros(len(gist), np.bool_)
    for agent in agents:
        for j in neighbours[offsets[agent] : offsets[agent + 1]]:
            if not is_done[j]:
                share_by_count(neighbours[offsets[j] : offsets[j + 1]], known, 0, gist[j])
                is_done[j] = True


@kernel(checked=False, allocates=False)
def _switch(
    edges: tuple[np.ndarray, np.ndarray],
    chosen: np.ndarray,
    actions: np.ndarray,
    small_actions: np.ndarray,
    counts: np.ndarray,
    counters: np.ndarray,
    most: int,
) -> bool:
    """Take the `chosen` actions, and tell the neighbours of each agent that switched.

    That can't be split among threads, as counting afresh can. So if more than `most` agents
    switched, it only copies the actions, and returns False.
    """
    switched = gained = 0
    for i in range(len(actions)):
        switched += actions[i] != chosen[i]
    if switched > most:
        for i in range(len(actions)):
            actions[i] = small_actions[i] = chosen[i]
        return False
    for i in range(len(actions)):
        gained += switch_one(edges, i, chosen[i], actions, counts)
    counters[AGREEING_EDGES] += gained
    return True


@inner
def switch_one(edges: tuple, i: int, action: int, actions: np.ndarray, counts: np.ndarray) -> int:
    """Let agent i take an action, and tell its neighbours. Returns how many more edges agree."""
    (offsets, neighbours), old, new = edges, index(actions[i]), index(action)
    if old == new:
        return 0
    actions[i] = new
    for neighbour in neighbours[offsets[i] : offsets[i + 1]]:
        seen = counts[index(neighbour)]
        seen[new] += 1
        seen[old] -= 1
    return counts[i, new] - counts[i, old]
