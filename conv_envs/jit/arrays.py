"""Copying within compiled code, where Numba's own `target[:] = source` is many times slower."""

import numpy as np

from conv_envs.jit.compiler import kernel


@kernel(checked=False)
def copy_into(source: np.ndarray, target: np.ndarray) -> None:
    """As many entries as both have."""
    for place in range(min(len(source), len(target))):
        target[place] = source[place]
