"""Small arrays in compiled code, where Numba's own `target[:] = source` is many times slower."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from conv_envs.jit.compiler import inner, intrinsic, kernel


@intrinsic
def _copy_bytes(typing: Any, source: Any, target: Any, count: Any) -> Any:
    """Copy so many entries as one block, if the arrays' types allow it. Returns whether it did."""
    are_alike = source.dtype == target.dtype and source.layout == target.layout == "C"

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if are_alike:
            old = context.make_array(source)(context, builder, arguments[0])
            new = context.make_array(target)(context, builder, arguments[1])
            cgutils.raw_memmove(builder, new.data, old.data, arguments[2], old.itemsize)
        return cgutils.bool_t(are_alike)

    return types.boolean(source, target, types.intp), generate


@inner
def copy_into(source: np.ndarray, target: np.ndarray) -> None:
    """Copy as many entries as both arrays have."""
    count = min(source.size, target.size)
    if not _copy_bytes(source, target, count):
        entries, copies = source.flat, target.flat
        for place in range(count):
            copies[place] = entries[place]


@kernel(checked=False, allocates=False)
def copy_if_within(source: np.ndarray, low: int, high: int, target: np.ndarray) -> bool:
    """Copy an array as long as `target`, and say whether all of it is from `low` to `high - 1`."""
    lowest = highest = source[0]
    for place in range(len(target)):
        target[place] = source[place]
        lowest, highest = min(lowest, source[place]), max(highest, source[place])
    return low <= lowest and highest < high


@intrinsic
def two_like(typing: Any, array: Any) -> Any:
    """Return room for two entries of a flat array's type, which can stay in registers. None stays.

    It lasts until the calling function returns.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if array == types.none:
            return arguments[0]
        entry = context.get_data_type(array.dtype)
        size, room = context.get_abi_sizeof(entry), context.make_array(array)(context, builder)
        shape, strides = ([cgutils.intp_t(number)] for number in (2, size))
        data = cgutils.alloca_once(builder, entry, size=2)
        context.populate_array(
            room, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return room._getvalue()

    return array(array), generate
