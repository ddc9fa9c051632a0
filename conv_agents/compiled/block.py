"""Room for the units of time that the compiled loop plays between two updates of the trackers."""

from collections.abc import Iterator, Sequence

import numpy as np

from conv_agents.compiled.measuring import IS_OVER, UNITS, UnitRecords
from conv_agents.compiled.program import Parts
from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Goal, Moments
from conv_agents.protocol import rule_logs
from conv_envs.game.metrics import room_to_count
from conv_envs.rng import Stream


class Block:
    """Holds what the loop measures, and says which random numbers the policies draw meanwhile.

    Args:
        parts: of the loop.
        measurement: says what is wanted, and is told what was found.
        units: how many there is room for. With none, the loop returns after each.
        goals: end the block early.
        apart: the stream of policies that are read only for the agents' histories.

    Attributes:
        ticks: for each learner, its policy's first tick and stride in the units and in the looks.
        logs: for each learner, room for what its rules log, if they do.
    """

    def __init__(
        self,
        parts: Parts,
        measurement: Measurement,
        units: int,
        goals: list[Goal],
        apart: Stream | None,
    ) -> None:
        self._parts, self._measurement = parts, measurement
        self.records = _records(measurement, units, goals, parts.observes)
        self.logs = [rule_logs.room_for(units) if kind.logs else None for kind in parts.kinds]
        self._own = [learner.policy_stream for learner in parts.learners]
        is_apart = apart is not None and not measurement.measures_policies
        self._streams = [apart if apart and is_apart else own for own in self._own]
        by_unit, by_look = (_ticks_from(x, parts.policy_ticks) for x in (self._streams, self._own))
        self.ticks = [*zip(by_unit, by_look, strict=True)]

    @property
    def units(self) -> int:
        """How many units have been played."""
        return self.records.progress.item(UNITS)

    @property
    def is_over(self) -> bool:
        """Whether it is full, or a goal has been met."""
        return bool(self.records.progress[IS_OVER])

    def moments(self) -> Moments:
        """Hand what has been played to the measurement, and return it."""
        units, records = self.units, self.records
        self._take_ticks(self._streams, units if len(records.policies) else 0)
        for learner, logs in zip(self._parts.learners, self.logs, strict=True):
            if logs is not None:
                rule_logs.enter(learner, self._measurement.units, logs[:units])
        # Even an empty generator would keep this whole block in memory.
        looks = self._looks() if len(records.looks) else iter(())
        if len(records.policies) < units and units % 2:  # so that the last one stands last
            records = records._replace(policies=records.policies[::-1])
        return self._measurement.add_block(looks, *(x[:units] for x in records[:7]))

    def _looks(self) -> Iterator[np.ndarray]:
        """A look takes its ticks only if it is used, since on arrays no other is taken."""
        for policies in self.records.looks:
            self._take_ticks(self._own, 1)
            yield policies

    def _take_ticks(self, streams: Sequence[Stream], times: int) -> None:
        for stream, ticks in zip(streams, self._parts.policy_ticks, strict=True):
            stream.tick(times * ticks)


def _ticks_from(streams: Sequence[Stream], ticks: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each learner's first tick and stride. If they share a stream, they take turns."""
    are_shared, before = streams[0] is streams[-1], 0
    for stream, own in zip(streams, ticks, strict=True):
        yield stream.tick(0) + before, sum(ticks) if are_shared else own
        before += own * are_shared


def _records(
    measurement: Measurement, units: int, goals: list[Goal], observes: bool
) -> UnitRecords:
    world, measures_policies = measurement.world, measurement.measures_policies
    n_agents, n_concepts, stride = world.n_agents, world.n_concepts, measurement.look_stride
    asks = measures_policies or measurement.ask_held is not None
    wants_used = measurement.keeps_choices or (measurement.keeps_held and not asks)
    keeps_used = wants_used and not measures_policies
    keeps_all = measurement.keeps_held or (measurement.keeps_choices and measures_policies)
    kept = asks * (units if keeps_all else min(units, 2))
    since_look = measurement.units % stride if stride else 0
    looks = (since_look + units) // stride if stride else 0
    rows = [(goal.adoption, *(goal.convention or [-1] * n_concepts)) for goal in goals]
    return UnitRecords(
        adoption=np.empty(units),
        efficacy=np.empty(units),
        conventions=np.empty((units, n_concepts), np.int32),
        policies=np.empty((kept, n_agents, n_concepts), np.int32),
        used=np.empty((units * keeps_used, n_agents, n_concepts), np.int32),
        shares=np.empty((units, measurement.n_shares)),
        reward=np.empty(units),
        looks=np.empty((looks, n_agents, n_concepts), np.int32),
        look_stride=stride or 1,
        since_look=since_look,
        measures_policies=measures_policies,
        measured=world.measured,
        goals=np.array(rows, float).reshape(-1, 1 + n_concepts),
        room=room_to_count(n_agents if units else 0),
        gist=np.empty((n_agents, world.n_actions) if observes and units else (1, 0), np.float32),
        progress=np.zeros(4, np.int64),
        plays=tuple(measurement.plays.records),
    )
