"""Twelve numbers at a time, for adding up neighbours' rows.

A row is too short for Numba to vectorise a loop over it, and masks are slow on many processors.
The twelve are kept as an eight and a four, because LLVM takes a vector of any width but a power of
two apart into single numbers at each turn of a loop.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from conv_envs.jit.compiler import intrinsic

WIDTH = 12

_INT32 = ir.IntType(32)
_PIECES = {0: ir.VectorType(ir.FloatType(), 8), 8: ir.VectorType(ir.FloatType(), 4)}  # by offset
_FLOATS = ir.LiteralStructType(_PIECES.values())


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
        first = _address(context, builder, numbers, start)
        for k, (offset, piece) in enumerate(_PIECES.items()):
            address = builder.bitcast(builder.gep(first, [_INT32(offset)]), piece.as_pointer())
            scaled = builder.fmul(builder.load(address, align=4), _repeated(builder, factor, piece))
            added = builder.fadd(builder.extract_value(total, k), scaled)
            total = builder.insert_value(total, added, k)
        return total

    return _VECTOR(_VECTOR, _ROW, types.int64, types.float32), generate


@intrinsic
def store_divided(typing: Any, total: Any, divisor: Any, row: Any, start: Any, count: Any) -> Any:
    """row[start:start + count] = (total / divisor)[:count]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total, divisor, row, start, count = arguments
        for k, piece in enumerate(_PIECES.values()):
            divisors = _repeated(builder, divisor, piece)
            quotient = builder.fdiv(builder.extract_value(total, k), divisors)
            total = builder.insert_value(total, quotient, k)
        target = _address(context, builder, row, start)
        cgutils.raw_memcpy(builder, target, cgutils.alloca_once_value(builder, total), count, 4)

    return types.void(_VECTOR, types.float32, _ROW, types.int64, types.int64), generate


def _address(context: Any, builder: Any, row: Any, start: Any) -> Any:
    return builder.gep(context.make_array(_ROW)(context, builder, row).data, [start])


def _repeated(builder: Any, number: Any, piece: ir.VectorType) -> Any:
    first = builder.insert_element(piece(None), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, piece.count)(None))
