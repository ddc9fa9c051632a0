import gc

import numba
import pytest
from numba.core.errors import TypingError
from numba.extending import overload

import conv_envs.jit.compiler  # noqa: F401


def test_the_collector_pauses_while_numba_compiles_and_goes_on_after_an_error():
    seen = []

    def step():
        pass

    overload(step)(lambda: seen.append(gc.isenabled()))  # which gives no implementation
    with pytest.raises(TypingError):
        numba.njit(lambda: step())()
    assert seen and not any(seen)
    assert gc.isenabled()
