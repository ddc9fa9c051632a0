"""What did a play earn?"""

from typing import Any

import numpy as np

from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Moments
from conv_agents.measurement.recorded import mean_of_known
from conv_agents.measurement.tracker import NO_LIMIT, BlockTracker


class RewardTracker(BlockTracker):
    """Keeps the mean reward of a play in each unit of time, and its mean after `burn_in`."""

    def __init__(self, burn_in: int) -> None:
        self._burn_in = burn_in

    def begin(self, measurement: Measurement) -> None:
        super().begin(measurement)
        self._series = bytearray()

    def update_many(self, moments: Moments) -> None:
        self._series += moments.reward.tobytes()
        if self.measurement.units <= self._burn_in:  # which the agents' own means leave out too
            self.measurement.plays.records.by_agent[:] = 0

    def units_to_play(self) -> int:
        left = self._burn_in - self.measurement.units
        return left if left > 0 else NO_LIMIT

    def result(self) -> dict[str, Any]:
        series = np.frombuffer(self._series).copy()
        return {"reward": mean_of_known(series[self._burn_in :]), "history": {"reward": series}}
