"""Twelve numbers at a time, for adding up neighbours' rows.

A row is too short for Numba to vectorise a loop over it. Twelve float32s fill three of the 128-bit
registers that every 64-bit processor has, and nothing here needs masks, which many do slowly.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from conv_envs.jit.compiler import intrinsic

WIDTH = 12

_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _Vector("Vector")
_ROW = types.float32[::1]


@intrinsic
def zeros(typing: Any) -> Any:
    return _VECTOR(), lambda *_: _FLOATS(None)


@intrinsic
def add_scaled(typing: Any, total: Any, numbers: Any, start: Any, factor: Any) -> Any:
    """total + factor * numbers[start:start + WIDTH]. All of those must exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, numbers, start, factor = arguments
        address = _address(context, builder, numbers, start)
        loaded = builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)
        return builder.fadd(total, builder.fmul(loaded, _repeated(builder, factor)))

    return _VECTOR(_VECTOR, _ROW, types.int64, types.float32), generate


@intrinsic
def store_divided(typing: Any, total: Any, divisor: Any, row: Any, start: Any, count: Any) -> Any:
    """row[start:start + count] = (total / divisor)[:count]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total, divisor, row, start, count = arguments
        quotient = builder.fdiv(total, _repeated(builder, divisor))
        target = _address(context, builder, row, start)
        cgutils.raw_memcpy(builder, target, cgutils.alloca_once_value(builder, quotient), count, 4)

    return types.void(_VECTOR, types.float32, _ROW, types.int64, types.int64), generate


def _address(context: Any, builder: Any, row: Any, start: Any) -> Any:
    return builder.gep(context.make_array(_ROW)(context, builder, row).data, [start])


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))
