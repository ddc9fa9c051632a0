"""Asks for memory before a loop needs it.

Each agent's round touches one short row of a large table, in no pattern that a processor can
foresee. A prefetch changes no result and can't fault, wherever it points.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from conv_envs.jit import helper, index, intrinsic

AHEAD = 16  # agents
LINE = 64  # bytes


@intrinsic
def _prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Fetch the cache line `offset` bytes into the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [arguments[1]])
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, to keep, data

    return types.void(array, types.int64), generate


@helper
def fetch(array: np.ndarray, i: int, j: int) -> None:
    """Fetch `array[i, j]`: a number or a row."""
    offset, size = i * array.strides[0] + j * array.strides[1], array.strides[1]
    _prefetch(array, offset)
    if array.ndim > 2:
        _prefetch(array, offset + size - 1)
    if size > LINE:
        for inside in range(LINE, size, LINE):
            _prefetch(array, offset + inside)


@helper
def fetch_ahead(table: np.ndarray, concept: np.ndarray, i: int) -> None:
    """In a loop at agent i, fetch a later agent's row for its concept."""
    if i + AHEAD < len(concept):
        fetch(table, i + AHEAD, concept[index(i + AHEAD)])
