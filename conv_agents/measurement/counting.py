"""Counts the agents on each action, in the compiled loop and outside it."""

import numpy as np

from conv_envs.jit import kernel


@kernel(checked=False, allocates=False)
def fill_shares(rows: np.ndarray, measured: np.ndarray, shares: np.ndarray) -> None:
    """Fill in each action's share of the measured agents' `rows`, which have one or two roles.

    A pass for each action is vectorised, and so is quicker than one pass that tallies them all.
    """
    (n_agents, n_roles), total = rows.shape, np.int32(0)
    actions = rows.flat
    for i in range(n_agents):
        total = np.int32(total + measured[i])
    for action in range(len(shares)):
        wanted, count = np.int32(action), np.int32(0)
        if n_roles == 1:
            for i in range(n_agents):
                count = np.int32(count + ((actions[i] == wanted) & measured[i]))
        else:
            for i in range(n_agents):
                count = np.int32(count + ((actions[2 * i] == wanted) & measured[i]))
                count = np.int32(count + ((actions[2 * i + 1] == wanted) & measured[i]))
        shares[action] = count / (total * n_roles)
