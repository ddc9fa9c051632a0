"""Sixteen numbers at a time, for kernels.

A table's rows are too short for Numba to vectorise loops over them, so these few operations say
it outright, in portable LLVM vectors. Loads and stores never reach past the end of their row.
Lanes are float32. Those of a float64 row stay float64, and can be compared but not added up.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from conv_envs.jit import helper, intrinsic

WIDTH = 16

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    def __init__(self, number: Any) -> None:
        super().__init__(f"Lanes({number})")
        self.number = number


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        vector = ir.VectorType(manager.lookup(kind.number).get_value_type(), WIDTH)
        super().__init__(manager, kind, vector)


LANES = _Lanes(types.float32)


def _repeat(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INT32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, WIDTH)(None))


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _window(context: Any, builder: Any, kind: Any, row: Any, start: Any) -> tuple[Any, ...]:
    """The address of row[start], which lanes lie inside the row, and the row's vector type."""
    array = context.make_array(kind)(context, builder, row)
    left = builder.sub(builder.extract_value(array.shape, 0), start)
    left = builder.trunc(_call(builder, "llvm.smin.i64", _INT64, left, _INT64(WIDTH)), _INT32)
    numbers = ir.VectorType(_INT32, WIDTH)(list(range(WIDTH)))
    inside = builder.icmp_signed("<", numbers, _repeat(builder, left))
    vector = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
    name = f"v{WIDTH}{'f' if kind.dtype in types.real_domain else 'i'}{kind.dtype.bitwidth}.p0"
    address = builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())
    return address, inside, vector, name


def _is_row(kind: Any) -> bool:
    numbers = (types.float32, types.float64, types.int32, types.int8)
    return kind.ndim == 1 and kind.layout == "C" and kind.dtype in numbers


@intrinsic
def load(typing: Any, row: Any, start: Any, fill: Any) -> Any:
    """row[start:start + 16], with `fill` past the row's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, inside, vector, name = _window(context, builder, row, *arguments[:2])
        lanes = _call(
            builder, f"llvm.masked.load.{name}", vector, address, _INT32(1), inside, vector(None)
        )
        lanes = lanes if row.dtype in types.real_domain else builder.sitofp(lanes, _FLOATS)
        return builder.select(inside, lanes, _repeat(builder, arguments[2]))

    kind = _Lanes(row.dtype) if row.dtype == types.float64 else LANES
    return (kind(row, types.int64, kind.number), generate) if _is_row(row) else None


@intrinsic
def store(typing: Any, row: Any, start: Any, lanes: Any) -> Any:
    """row[start:start + 16] = lanes, as far as the row goes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, inside, vector, name = _window(context, builder, row, *arguments[:2])
        convert = builder.fpext if row.dtype in types.real_domain else builder.fptosi
        value = convert(arguments[2], vector)
        name = f"llvm.masked.store.{name}"
        _call(builder, name, ir.VoidType(), value, address, _INT32(1), inside)

    return (types.void(row, types.int64, LANES), generate) if _is_row(row) else None


def _operation(build: Callable[..., Any], signature: Callable[..., Any]) -> Any:
    """An intrinsic of one or two arguments. `signature` is given their types."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build(builder, *arguments)

    if signature.__code__.co_argcount == 1:
        return intrinsic(lambda typing, a: (signature(a), generate))
    return intrinsic(lambda typing, a, b: (signature(a, b), generate))


def _equal(builder: Any, lanes: Any, value: Any) -> Any:
    return builder.fcmp_ordered("==", lanes, _repeat(builder, value))


def _where(builder: Any, flags: Any, lanes: Any) -> Any:
    nothing = _repeat(builder, lanes.type.element(np.nan))
    return builder.select(builder.fcmp_ordered("!=", flags, _FLOATS(None)), lanes, nothing)


def _largest(builder: Any, lanes: Any) -> Any:
    """Folds the vector in half, since LLVM's own reduction goes lane by lane."""
    other, width = _repeat(builder, lanes.type.element(-np.inf)), WIDTH
    while width:
        lanes = builder.select(builder.fcmp_ordered(">", lanes, other), lanes, other)
        width //= 2
        partners = ir.VectorType(_INT32, WIDTH)([lane ^ width for lane in range(WIDTH)])
        other = builder.shuffle_vector(lanes, lanes, partners)
    return builder.extract_element(lanes, _INT32(0))


def _positions(builder: Any, lanes: Any, value: Any) -> Any:
    return builder.zext(builder.bitcast(_equal(builder, lanes, value), ir.IntType(WIDTH)), _INT64)


def _with_number(lanes: Any, number: Any) -> Any:
    return LANES(LANES, types.float32)


def _on_bits(bits: Any) -> Any:
    return types.int64(types.int64)


repeat = _operation(_repeat, lambda number: LANES(types.float32))
add = _operation(ir.IRBuilder.fadd, lambda one, other: LANES(LANES, LANES))
scale = _operation(lambda b, lanes, by: b.fmul(lanes, _repeat(b, by)), _with_number)
divide = _operation(lambda b, lanes, by: b.fdiv(lanes, _repeat(b, by)), _with_number)
# 1 where a lane has the value, else 0.
equals = _operation(lambda b, lanes, to: b.uitofp(_equal(b, lanes, to), _FLOATS), _with_number)
# The lanes whose flag isn't 0. The others become NaN, which `largest` and `positions` pass over.
where = _operation(_where, lambda flags, lanes: lanes(LANES, lanes))
largest = _operation(_largest, lambda lanes: lanes.number(lanes))
# An integer with bit k set where lane k has the value.
positions = _operation(_positions, lambda lanes, value: types.int64(lanes, lanes.number))
count_bits = _operation(ir.IRBuilder.ctpop, _on_bits)
lowest_bit = _operation(lambda b, bits: b.cttz(bits, ir.IntType(1)(0)), _on_bits)


@helper
def copy_row(source: np.ndarray, target: np.ndarray) -> None:
    store(target, 0, load(source, 0, 0))
    for start in range(WIDTH, len(target), WIDTH):
        store(target, start, load(source, start, 0))


@helper
def add_row(source: np.ndarray, factor: float, target: np.ndarray) -> None:
    """target += factor * source."""
    for start in range(0, len(target), WIDTH):
        store(target, start, add(load(target, start, 0), scale(load(source, start, 0), factor)))


@helper
def row_max(row: np.ndarray) -> float:
    best = largest(load(row, 0, -np.inf))
    for start in range(WIDTH, len(row), WIDTH):
        best = max(best, largest(load(row, start, -np.inf)))
    return best
