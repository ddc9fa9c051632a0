"""A game on arrays: `env.core`. It owns the network, the rules and whatever changes them."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.arrays import constant
from conv_envs.engine.checkpoint import Checkpoint, checksum
from conv_envs.engine.given_network import loaded
from conv_envs.engine.labels import Labels, PrivateLabels
from conv_envs.engine.network_source import NetworkSource
from conv_envs.engine.observation import Layout, Observation, PlayedRound, all_allowed, one_hot
from conv_envs.engine.published_tables import PublishedTables, checked_tables
from conv_envs.engine.requirements import (
    require_choices,
    require_playable,
    require_room,
    shows_tables,
)
from conv_envs.game import metrics
from conv_envs.game.metrics import Leader
from conv_envs.game.settings import GameSettings
from conv_envs.game.spec import GameSpec
from conv_envs.network import Network
from conv_envs.processes.changes import (
    Change,
    Commit,
    NewPayoffs,
    Process,
    Release,
    Replace,
    Rewire,
)
from conv_envs.processes.commitment import Commitment
from conv_envs.processes.events import Events
from conv_envs.processes.relinking import NO_STRANGERS, Relinking
from conv_envs.processes.turnover import Turnover
from conv_envs.rng import Purpose, Seed, generator
from conv_envs.validation import InputError, require_memory


class World:
    """Plays one game on arrays, for as long as it is stepped. The agent is every first axis."""

    # A generated network exists from the first reset. The two differ once the world is rewired.
    network: Network
    starting_network: Network
    observation: Observation  # the latest that it has handed out
    last_round: PlayedRound  # until the next step, or until a driver has read it
    published: PublishedTables | None  # if this run fills the value blocks
    arrived: np.ndarray | None = None  # under turnover: when each agent came, or 0 for a founder

    def __init__(
        self,
        game: GameSpec,
        settings: GameSettings,
        source: NetworkSource | None = None,
        n_worlds: int = 1,
    ) -> None:
        """A batch gives its `source`. With `n_worlds`, each reset needs the `Union` of so many."""
        require_playable(game, settings)
        self.game, self.settings = game, settings
        self.source, self._is_in_batch = source or NetworkSource(settings), source is not None
        self.n_agents = n_worlds * self.source.n_agents
        self.n_concepts, self.n_actions = settings.shape
        most = self.source.n_agents - 1 if settings.relink else self.source.most_neighbours
        self.max_neighbours = settings.max_neighbours or most
        self.plays_per_unit = self.n_agents * settings.rounds_per_unit  # until the rules say
        self.round = self.plays = self.time = 0
        self._rules_type = game.rules_type.for_settings(settings)
        self.unit_is_one_round = settings.rounds_per_unit == 1 and not self._rules_type.rounds_vary
        self._rng: np.random.Generator | None = None
        self._given: Network | None = None  # for one run
        self._drawn: Network | None = None
        self.continue_run()
        self.is_reset = False
        self._shows_tables = shows_tables(settings)
        require_room(settings, self.source, n_worlds)
        self.source.require_labels(settings.committed_agents)
        if self.source.given is not None:
            self._require_fit(self.source.given)
            self.network = self.starting_network = self.source.given

    @cached_property
    def layout(self) -> Layout:
        """Where each block lies in an agent's flat observation."""
        return Layout(self.settings, self.max_neighbours)

    def reset(self, seed: Seed = None, network: Any = None, tables: bool = True) -> Observation:
        """Begin a run. A seed redraws a generated network; None keeps it and draws on.

        A `network` serves for this run only. `tables=False` spares the work of the value blocks.
        """
        settings = self.settings
        self._given = None if network is None else self._fitting(loaded(network, settings))
        if seed is not None or self._rng is None:
            self._rng, self._seed, self._resets = generator(seed, Purpose.GAME), seed, 0
        else:
            self._resets += 1
        if self._resets == 0 or settings.redraw_network:
            self._drawn = None
        self.is_reset = False
        resume_count, labels, checkpoint = self._continuation
        self.continue_run()
        self.starting_network = self._given or self._own_network()
        self.labels = labels or self._first_labels()
        self._begin_rules(resume_count, checkpoint.on(self.starting_network))
        shown = self._shows_tables and tables
        self.published = (
            PublishedTables(self.network, settings.shape, self.labels) if shown else None
        )
        self.round = self.plays = self.time = self.plays_in_unit = 0
        self.changes = 0  # that have been applied in this run
        self.plays_per_unit, self.between_units = self.rules.plays_per_unit(), True
        self._actions, self.concept = np.zeros((2, self.n_agents), np.int32)
        self._commits: list[Commit] = []
        self._leader: Leader | None = None
        self._before_newcomers: np.ndarray | None = None
        self.committed, self.measured = constant(np.zeros(self.n_agents, bool)), self._counted
        self.events = Events(settings, checkpoint.event_clock)
        self._processes: list[Process] = [*self.events.processes, self.commitment]
        self._add_asked_processes(branch=self._resets + resume_count)
        self.is_reset = True
        self._run_processes()
        self._read_concepts()
        return self.observe(np.zeros(self.n_agents, bool))

    def continue_run(
        self,
        resume_count: int = 0,
        labels: Labels | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        """Make the next reset go on from an earlier run.

        Args:
            resume_count: how often the run has been resumed. Each count draws other meetings, and
                keeps the seed's network, labels and committed agents.
            labels: the private labels that the agents bring.
            checkpoint: where the world was, from `checkpoint()`.
        """
        labels = labels if self.settings.labels == "private" else None
        self._continuation = resume_count, labels, checkpoint or Checkpoint()

    def checkpoint(self) -> Checkpoint:
        """Return what a later run needs in order to go on from here."""
        minority, schedule = self.commitment.minority(self.time), self.rules.position()
        kept = Checkpoint(minority, schedule=schedule, event_clock=self.events.clock(self.time))
        if self.network is not self.starting_network:
            start, edges = checksum(self.starting_network), self.network.edges()
            return kept._replace(network_checksum=start, edges=edges, counted=self._counted)
        return kept._replace(network_checksum=checksum(self.network)) if schedule else kept

    def step(self, actions: ArrayLike) -> tuple[Observation, np.ndarray]:
        """Play one round with an action for each agent. Returns (observation, rewards)."""
        self.require_run("step")
        require_choices("action", actions, self.n_actions, self._actions)
        actions = self.labels.choices_for_game(self._actions)
        for agents, choice in self._commits:
            actions[agents] = np.take(choice, self.concept[agents])
        rewards, played = self.rules.play(actions)
        rewards, played = np.asarray(rewards, np.float32), np.array(played, bool)
        before = self.observation.concept, self.observation.meets, self.committed
        self.last_round = PlayedRound(*before, actions, rewards, played)
        if self.published is not None:
            self.published.note_rewards(self.concept, actions, rewards, played)
        self.advance(1, self.rules.last_plays())
        return self.observe(played), rewards

    def advance(self, rounds: int, plays: int) -> None:
        """Let the time pass of rounds that the rules have just played, with so many plays."""
        self.round, self.plays = self.round + rounds, self.plays + plays
        units, self.plays_in_unit = divmod(self.plays_in_unit + plays, self.plays_per_unit)
        self.between_units = units > 0
        if self.between_units or self.rules.rounds_vary:
            self._leader = self._before_newcomers = None
        if self.between_units:
            self.time += units
            self._run_processes()
        self._read_concepts()

    def quiet_units(self) -> float:
        """Return how many more units of time can end without any process being asked."""
        due = (process.due(self.time) for process in self._processes if process.waiting)
        return min(due, default=math.inf) - self.time - 1

    def committed_actions(self) -> np.ndarray:
        """Return what the game plays for each (agent, concept), or -1. It is empty if nothing."""
        actions = np.full((self.n_agents if self._commits else 0, self.n_concepts), -1, np.int32)
        for agents, choice in self._commits:
            actions[agents] = choice
        return actions

    def observe(self, played: np.ndarray) -> Observation:
        """What the agents see now, after a round in which these played."""
        mask = self.rules.mask()
        hidden = mask is None or self.settings.masks == "off"
        mask = all_allowed(self.n_agents, self.n_actions) if hidden else np.asarray(mask, np.int8)
        seen = self._view(self.concept.copy(), mask, played)
        # A newcomer's predecessor played that round, and there is nothing to learn from it.
        self.observation = seen if seen.new is None else seen._replace(played=played & ~seen.new)
        return self.observation

    def begin_with(self, choices: np.ndarray) -> None:
        """What the agents hold before any play: (agents, concepts), with -1 for nothing."""
        self.rules.begin_with(np.where(self.committed[:, None], -1, choices))
        leader = self.judged(metrics.leader(choices, self.measured))
        if commit := self.commitment.against_the_start(leader):
            self.apply(commit)

    def publish(self, tables: ArrayLike, changed: np.ndarray | None = None) -> None:
        """Show a copy of every agent's Q or R table from the next observation on.

        `tables` is (agents, concepts, actions); with one concept, (agents, actions) will do.
        `changed` is a promise that only row `changed[i]` of agent i's table is new.
        """
        self.require_run("publish")
        tables = checked_tables(tables, (self.n_agents, *self.settings.shape), changed is None)
        if self.published is not None:
            self.published.publish(tables, changed)

    def apply(self, change: Change) -> None:
        """Change the world for the rest of the run. That is allowed between units of time."""
        call = type(change).__name__.lower()
        self.require_run(call)
        if not self.between_units:
            raise InputError(f"{call}() is allowed only between {self.time_unit}s")
        self.changes += 1
        match change:
            case Commit():
                self._commit(change)
            case Rewire():
                self._rewire(change)
            case Replace():
                self._replace(change)
            case NewPayoffs():
                self.rules.new_payoffs(change.settings)
                self._leader = None  # the rules may now bar it
            case Release():
                self._release()

    def probe(self, concept: int) -> Observation:
        """What every agent would see now if this were its concept and no action were barred."""
        self.require_run("probe")
        if not 0 <= concept < self.n_concepts:
            raise InputError(f"concept should be from 0 to {self.n_concepts - 1} (got {concept})")
        concepts = np.full(self.n_agents, concept, np.int32)
        return self._view(
            concepts, all_allowed(self.n_agents, self.n_actions), self.network.degree > 0
        )

    def conventions(self) -> np.ndarray:
        """What each agent has been seen to use for each concept: (agents, concepts)."""
        return self.rules.conventions()

    def counted_conventions(self) -> np.ndarray:
        """`conventions()` as the last unit of time ended, before any newcomer came."""
        return self.conventions() if self._before_newcomers is None else self._before_newcomers

    def efficacy(self) -> float:
        """Efficacy in the last whole unit of time."""
        return self.rules.efficacy()

    def leader(self) -> Leader:
        """The commonest of `counted_conventions()` among the measured agents."""
        if self._leader is None:
            self._leader = self.judged(self.rules.leader(self.measured))
        return self._leader

    def judged(self, leader: Leader) -> Leader:
        """`leader`, marked as barred if the rules don't let it be a convention."""
        return leader._replace(barred=True) if self.rules.bars(leader.convention) else leader

    def scores(self) -> dict[str, float]:
        """The figures that infos carry."""
        return self.scores_of(self.leader(), self.rules.efficacy())

    def scores_of(self, leader: Leader, efficacy: float) -> dict[str, float]:
        """Return `scores()` for this leader and efficacy."""
        # Where a run's adoption is never that of the choices seen, theirs gets another name.
        adoption = "adoption" if "actions" in self.game.measures else "spoken_adoption"
        own = self.rules.metrics(leader.convention)
        return {adoption: leader.adoption, **own, "efficacy": efficacy}

    def state(self) -> np.ndarray:
        """Each agent's concept, if agents see it, and its conventions: one-hot, flat, float32."""
        self.require_run("state")
        require_memory(10 * self.state_size, f"the state of n_agents={self.n_agents}")
        parts = [one_hot(self.rules.conventions(), self.n_actions).reshape(self.n_agents, -1)]
        if self.settings.shows_concept:
            parts.insert(0, one_hot(self.rules.concept, self.n_concepts))
        return np.hstack(parts).ravel()

    @property
    def time_unit(self) -> str:
        """The word for its unit of time."""
        return self.game.time_unit_for(dict(self.settings))

    @property
    def state_size(self) -> int:
        """The length of `state()`."""
        return self.n_agents * self.n_concepts * (self.settings.shows_concept + self.n_actions)

    def described_settings(self) -> dict[str, Any]:
        """Return the settings by name, with a given network as it was loaded and joined."""
        given = None if self._is_in_batch else self._given  # a batch hands in what it has drawn
        network = given or self.source.given or self.settings.network
        return vars(self.settings) | {"network": network, "nodes": None}

    def require_run(self, call: str) -> None:
        """Raise an error that names `call`, unless the world has been reset."""
        if not self.is_reset:
            raise InputError(f"{call}() needs a run in progress: call reset() first")

    def _begin_rules(self, resume_count: int, checkpoint: Checkpoint) -> None:
        """Make the run's network, its rules and its committed agents."""
        settings, start, rng = self.settings, self.starting_network, self._rng
        assert rng is not None
        self.network = checkpoint.rewired(start)
        self._require_fit(self.network)
        counted = checkpoint.counted
        self._counted = metrics.measured_in(start, settings.measure) if counted is None else counted
        self.rules = self._rules_type(settings, start, rng)
        self.commitment = Commitment(settings, start, self._counted, self.rules.bars, rng)
        if resume_count:  # only now, so that the committed agents are the same
            self._rng = generator(self._seed, Purpose.GAME, 1 + resume_count)
            self.rules = self._rules_type(settings, self.network, self._rng)
        if checkpoint.schedule:
            self.rules.go_on_from(checkpoint.schedule)
        if checkpoint.minority is not None:
            self.commitment.go_on_from(checkpoint.minority)

    def _first_labels(self) -> Labels:
        if self.settings.labels == "common":
            return Labels()
        rng = generator(self._seed, Purpose.LABELS, self._resets)
        return PrivateLabels(self.n_agents, self.n_actions, rng)

    def _add_asked_processes(self, branch: int) -> None:
        """Newcomers come last, so that what their predecessors did still counts."""
        settings, commitment = self.settings, self.commitment
        if settings.relink:
            rng = generator(self._seed, Purpose.RELINKING, branch)
            self._processes.append(Relinking(settings.relink, self.rules, commitment, rng))
        if settings.turnover:
            rng = generator(self._seed, Purpose.TURNOVER, branch)
            self._processes.append(Turnover(settings.turnover, self.network, commitment, rng))
            self._newcomers_rng = generator(self._seed, Purpose.NEWCOMERS, branch)
            self.arrived = constant(np.zeros(self.n_agents, np.int64))

    def _run_processes(self) -> None:
        time, network = self.time, self.network
        for process in self._processes:
            if process.waiting:
                change = process.after(time, self.leader() if time else None)
                if change is not None:
                    self.apply(change)
        if self.network is not network:
            self.rules.redraw()

    def _commit(self, commit: Commit) -> None:
        committed = self.committed.copy()
        committed[commit.agents] = True
        self.committed, self.measured = constant(committed), self._counted & ~committed
        self._commits.append(commit)
        self._leader = None
        self.rules.committed(*commit)
        if self.published is not None:
            self.published.silence(commit.agents)

    def _release(self) -> None:
        agents = np.flatnonzero(self.committed)
        self.commitment.release()
        self.committed, self.measured = constant(np.zeros(self.n_agents, bool)), self._counted
        self._commits, self._leader = [], None
        self.rules.released(agents)
        if self.published is not None:
            self.published.unsilence(agents)

    def _rewire(self, rewire: Rewire) -> None:
        network = self.network.rewired(*rewire)
        if network.n_edges == 0:
            raise InputError("rewire() should leave at least one edge")
        self._require_fit(network)
        self.network = network
        self.rules.rewired(network)
        self.plays_per_unit = self.rules.plays_per_unit()
        self.plays_in_unit = min(self.plays_in_unit, self.plays_per_unit - 1)
        if self.published is not None:
            self.published.rewired(network)
        if self.settings.relink and not (self.measured | self.committed).all():
            # Whoever is linked in begins to count, and whoever splits off goes on counting.
            self._counted = np.isin(network.components, network.components[self.measured])
            self.measured, self._leader = self._counted & ~self.committed, None

    def _replace(self, replace: Replace) -> None:
        agents = replace.agents
        if self.arrived is None:
            raise InputError("replace() needs a game with turnover")
        self.leader()  # which it keeps
        self._before_newcomers = self.counted_conventions()
        arrived = self.arrived.copy()
        arrived[agents] = self.time
        self.arrived = constant(arrived)
        self.labels = self.labels.renewed(agents, self._newcomers_rng)
        self.rules.forget(agents)
        if self.published is not None:
            self.published.forget(agents, self.labels)

    def _read_concepts(self) -> None:
        if self.n_concepts > 1:
            require_choices("concept", self.rules.concept, self.n_concepts, self.concept)

    def _view(self, concept: np.ndarray, mask: np.ndarray, played: np.ndarray) -> Observation:
        observe, blocks = self.settings.observe, self.rules.own_blocks()
        if "gist" in observe:
            blocks = blocks | {"gist": np.asarray(self.rules.gist(concept), np.float32)}
        if self.published is not None:
            blocks = blocks | self.published.blocks(observe, concept)
        if self.arrived is not None:
            just_now = self.between_units and self.time > 0
            blocks = blocks | {"new": self.arrived == (self.time if just_now else -1)}
        seen = Observation(concept, mask, played, self.committed, self.network.offsets, **blocks)
        return self.labels.observation_for_agents(seen)

    def _own_network(self) -> Network:
        if self._drawn is None:
            self._drawn = self.source.draw(self._seed, self._resets * self.settings.redraw_network)
        return self._drawn

    def _fitting(self, network: Network) -> Network:
        if network.n_agents != self.n_agents:
            raise InputError(
                f"network should have this environment's {self.n_agents} agents "
                f"(got {network.n_agents}): make another environment for it"
            )
        self._require_fit(network)
        return network

    def _require_fit(self, network: Network) -> None:
        if self.settings.relink and network.is_complete:
            raise InputError(NO_STRANGERS)
        padded = not {"neighbour_values", "neighbour_payoffs"}.isdisjoint(self.settings.observe)
        if padded and (most := network.degree.max()) > self.max_neighbours:
            raise InputError(
                f"max_neighbours should be at least the largest degree, {most} "
                f"(got {self.max_neighbours})"
            )
