"""A stored history, with no more entries than a curve can show."""

import numpy as np

from conv_agents.training.result import History
from conv_experiments.store.histories import latest_logged

MAX_ENTRIES = 1000
# Every entry up to 100, and then one in each 1%. All runs share these, so their curves line up.
_PLACES = np.unique(np.round(1.01 ** np.arange(2200)).astype(np.int64)) - 1


def for_curves(history: History) -> History:
    """Return a history as it is or, if `every` made it long, with ever fewer of its entries."""
    if (last := len(history.time) - 1) < MAX_ENTRIES:
        return history
    kept = np.append(_PLACES[last > _PLACES], last)
    return History(
        history.time[kept],
        history.adoption[kept],
        history.efficacy[kept],
        None if history.specificity is None else history.specificity[kept],
        {name: latest_logged(values, kept) for name, values in history.logs.items()},
        None if history.shares is None else history.shares[kept],
        {name: values[kept] for name, values in history.recorded.items()},
        None if history.reward is None else history.reward[kept],
    )
