"""Twelve numbers at a time, for adding up neighbours' rows.

A row is too short for Numba to vectorise a loop over it, and masks are slow on many processors.
The twelve are kept as an eight and a four, because LLVM takes a vector of any width but a power of
two apart into single numbers at each turn of a loop.
"""

from typing import Any

from llvmlite import ir
from numba import types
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
_ROW, _TABLES = types.float32[::1], types.float32[:, :, ::1]


@intrinsic
def zeros(typing: Any) -> Any:
    return _VECTOR(), lambda *_: _FLOATS(None)


@intrinsic
def add_scaled(typing: Any, total: Any, tables: Any, start: Any, factor: Any) -> Any:
    """total + factor * tables.flat[start:start + WIDTH]. All of those must exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, tables, start, factor = arguments
        first = _address(context, builder, _TABLES, tables, start)
        for k, (offset, piece) in enumerate(_PIECES.items()):
            address = builder.bitcast(builder.gep(first, [_INT32(offset)]), piece.as_pointer())
            scaled = builder.fmul(builder.load(address, align=4), _repeated(builder, factor, piece))
            added = builder.fadd(builder.extract_value(total, k), scaled)
            total = builder.insert_value(total, added, k)
        return total

    return _VECTOR(_VECTOR, _TABLES, types.int64, types.float32), generate


@intrinsic
def store_divided(typing: Any, total: Any, divisor: Any, row: Any, start: Any, count: Any) -> Any:
    """row[start:start + count] = (total / divisor)[:count]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total, divisor, row, start, count = arguments
        first = _address(context, builder, _ROW, row, start)
        for k, (offset, piece) in enumerate(_PIECES.items()):
            divisors = _repeated(builder, divisor, piece)
            quotient = builder.fdiv(builder.extract_value(total, k), divisors)
            target = builder.gep(first, [_INT32(offset)])
            _store_some(builder, quotient, target, builder.sub(count, count.type(offset)))

    return types.void(_VECTOR, types.float32, _ROW, types.int64, types.int64), generate


def _store_some(builder: Any, vector: Any, target: Any, count: Any) -> None:
    """Store the first `count` numbers, or all if there are no more."""
    width = vector.type.count
    with builder.if_else(builder.icmp_signed(">=", count, count.type(width))) as (whole, in_part):
        with whole:
            builder.store(vector, builder.bitcast(target, vector.type.as_pointer()), align=4)
        with in_part:
            for lane in range(width - 1):
                with builder.if_then(builder.icmp_signed(">", count, count.type(lane))):
                    number = builder.extract_element(vector, _INT32(lane))
                    builder.store(number, builder.gep(target, [_INT32(lane)]))


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [start])


def _repeated(builder: Any, number: Any, piece: ir.VectorType) -> Any:
    first = builder.insert_element(piece(None), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, piece.count)(None))
