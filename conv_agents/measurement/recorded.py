"""How did the user's own quantities develop?"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Moment, Moments
from conv_agents.measurement.tracker import BlockTracker
from conv_envs.validation import InputError

# Among the means over time. Games and learners may have a setting that is called `reward`.
REWARD_COLUMN = "reward_per_play"

Quantities = Mapping[str, Callable[[Moment], float]]
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


def checked_quantities(record: Any) -> Quantities:
    """Return a user's `record` as a dict of functions by name."""
    if record is None:
        return {}
    if not isinstance(record, Mapping):
        raise InputError(
            f"record should give a function for each name, as in {{'m': f}} (got {record!r:.60})"
        )
    for name, function in record.items():
        if not isinstance(name, str) or not name.isidentifier():
            raise InputError(
                f"a name in record should be one word, such as 'm' or 'm_2' (got {name!r:.60})"
            )
        if re.fullmatch(rf"share_\d+|{REWARD_COLUMN}", name):
            raise InputError(f"the recorded {name!r} needs another name: every run has that mean")
        if not callable(function):
            raise InputError(
                f"the recorded {name!r} should be a function of a Moment (got {function!r:.60})"
            )
    return dict(record)


class RecordTracker(BlockTracker):
    """Keeps what each function gives for every unit of time, and its mean after `burn_in`."""

    reads_choices = True

    def __init__(self, quantities: Quantities, burn_in: int) -> None:
        self._quantities, self._burn_in = quantities, burn_in

    def begin(self, measurement: Measurement) -> None:
        super().begin(measurement)
        self._series = {name: bytearray() for name in self._quantities}

    def update_many(self, moments: Moments) -> None:
        values: dict[str, list[float]] = {name: [] for name in self._quantities}
        for moment in moments.each():
            for name, function in self._quantities.items():
                if not isinstance(value := function(moment), _NUMBERS):
                    raise InputError(
                        f"the recorded {name!r} should be one number "
                        f"(got {' '.join(repr(value).split()):.60} at time {moment.time})"
                    )
                values[name].append(value)
        for name, series in self._series.items():
            series += np.array(values[name], float).tobytes()

    def result(self) -> dict[str, Any]:
        series = {name: np.frombuffer(content).copy() for name, content in self._series.items()}
        means = {name: mean_of_known(values[self._burn_in :]) for name, values in series.items()}
        return {"recorded": means, "history": {"recorded": series}}


def mean_of_known(values: np.ndarray) -> float:
    """Return the mean of the values that aren't NaN, or NaN if there is none."""
    known = values[values == values]
    return known.sum().item() / len(known) if len(known) else np.nan
