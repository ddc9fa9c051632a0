"""Asks for memory before a loop needs it.

Each agent's round touches one short row of a large table, in no pattern that a processor can
foresee. A prefetch changes no result and can't fault, wherever it points.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from conv_envs.jit.compiler import index, inner, intrinsic

AHEAD = 16  # agents


@intrinsic
def fetch(typing: Any, array: Any, i: Any, j: Any) -> Any:
    """Fetch `array[i, j]`: a number, or both ends of a row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _fetch(context, builder, array, *arguments)

    return types.void(array, types.int64, types.int64), generate


@intrinsic
def _fetch_rows(typing: Any, items: Any, i: Any, concept: Any) -> Any:
    """Fetch `table[i, concept]` of each (agents, concepts, actions) table in nested tuples."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for kind, table in _arrays_in(builder, items, arguments[0]):
            if kind.ndim == 3:
                _fetch(context, builder, kind, table, *arguments[1:])

    return types.void(items, types.int64, types.int64), generate


@inner
def fetch_ahead(items: tuple, i: int, concepts: np.ndarray) -> None:
    """Fetch the rows that the agent `AHEAD` after agent i has for its concept, in all tables."""
    later = index(min(i + AHEAD, len(concepts) - 1))
    _fetch_rows(items, later, concepts[later])


@intrinsic
def fetch_agent(typing: Any, items: Any, i: Any) -> Any:
    """Fetch the first of agent i's entries in each array in nested tuples."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for kind, value in _arrays_in(builder, items, arguments[0]):
            array = context.make_array(kind)(context, builder, value)
            stride = builder.extract_value(array.strides, 0)
            _prefetch(builder, array, builder.mul(arguments[1], stride))

    return types.void(items, types.int64), generate


def _arrays_in(builder: Any, kind: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    if getattr(kind, "ndim", 0):
        yield kind, value
    for place, item in enumerate(getattr(kind, "types", ())):
        yield from _arrays_in(builder, item, builder.extract_value(value, place))


def _fetch(context: Any, builder: Any, kind: Any, array: Any, i: Any, j: Any) -> None:
    array = context.make_array(kind)(context, builder, array)
    by_i, by_j = cgutils.unpack_tuple(builder, array.strides)[:2]
    offset = builder.add(builder.mul(i, by_i), builder.mul(j, by_j))
    last_byte = builder.add(offset, builder.sub(by_j, by_j.type(1)))
    for byte in (offset, last_byte)[: kind.ndim - 1]:
        _prefetch(builder, array, byte)


def _prefetch(builder: Any, array: Any, byte: Any) -> None:
    flag = cgutils.int32_t
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    prefetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [byte])
    builder.call(prefetch, [address, flag(0), flag(3), flag(1)])  # to read, to keep, data
