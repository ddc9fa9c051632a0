"""What did each agent choose in each of its plays?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from conv_agents.measurement import plays
from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Moments
from conv_agents.measurement.tracker import BlockTracker
from conv_envs.validation import require_memory

if TYPE_CHECKING:
    import polars as pl

_BYTES_A_PLAY = 120  # in the log, and in the frame that is made of it


@dataclass(frozen=True, eq=False)
class ChoiceLog:
    """Holds the rows that `Plays` has logged, and makes a frame of them only when that is asked."""

    blocks: list[np.ndarray]
    labels: Sequence[Any]
    n_concepts: int

    def frame(self, group: str, action_names: Sequence[str] | None) -> "pl.DataFrame":
        """Return the table of `Result.choices()`."""
        import polars as pl

        rows = np.concatenate([np.empty((0, plays.COMMITTED + 1), np.int32), *self.blocks])
        step, agent, partner, concept, action, committed = pl.from_numpy(rows, orient="row").sort(
            pl.nth(plays.STEP, plays.AGENT)
        )
        labels = pl.Series([*map(str, self.labels)], dtype=pl.String)
        columns = {
            "group": pl.repeat(group, len(rows), dtype=pl.String, eager=True),
            "round": step.cast(pl.Int64),
            "agent": labels.gather(agent),
            "partner": labels.gather(partner.set((partner < 0) | (partner == agent), None)),
            "choice": pl.Series(action_names).gather(action) if action_names else action.cast(str),
            "committed": committed.cast(bool),
        }
        return pl.DataFrame(columns | ({"concept": concept} if self.n_concepts > 1 else {}))


class ChoiceTracker(BlockTracker):
    """Keeps every play, for `Result.choices()`."""

    def begin(self, measurement: Measurement) -> None:
        super().begin(measurement)
        measurement.plays.keep_log(measurement.world.n_agents)

    def update_many(self, moments: Moments) -> None:
        count = self.measurement.world.plays
        require_memory(count * _BYTES_A_PLAY, f"keep_choices=True, after {count:,} plays,")

    def result(self) -> dict[str, Any]:
        world, blocks = self.measurement.world, self.measurement.plays.log
        return {"choice_log": ChoiceLog([*blocks], world.network.labels, world.n_concepts)}
