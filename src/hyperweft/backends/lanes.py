"""Rows of a block as SIMD values, for kernels that treat all columns at once.

A kernel takes `lanes = (0,) * width`. The length of a tuple is part of its type, so Numba
compiles and caches one version for each width, with a row held in registers. Rows are always
double precision there, so long sums over a float32 block stay accurate. A block of `BFLOAT16`
holds the upper halves of float32 numbers; only `load` and `store` take one.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from hyperweft.backends.jit import row_pointer

CACHE_LINE = 64
INT32 = ir.IntType(32)
BFLOAT16 = np.dtype(np.uint16)


def lanes_for(columns: int, dtype: np.dtype) -> tuple[int, ...]:
    """The narrowest power of two that holds `columns`, up to one cache line."""
    return (0,) * min(1 << (columns - 1).bit_length(), CACHE_LINE // dtype.itemsize)


def panels(block: np.ndarray, widest: int = CACHE_LINE) -> Iterator[tuple[int, tuple[int, ...]]]:
    """The first column and the lanes of each panel. A pin costs one cache miss a panel."""
    first = 0
    while first < block.shape[1]:
        lanes = lanes_for(min(block.shape[1] - first, widest), block.dtype)
        yield first, lanes
        first += len(lanes)


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no row straddles two."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class Row(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Row({width})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.VectorType(ir.DoubleType(), row.width))


@intrinsic
def zero(_: Any, lanes: Any) -> Any:
    """A row of zeros."""
    row = Row(lanes.count)
    return row(lanes), lambda context, *_: context.get_value_type(row)(None)


@intrinsic
def load(_: Any, block: Any, index: Any, lanes: Any) -> Any:
    """`block[index]`, for a C-contiguous block as wide as `lanes`."""
    row = Row(lanes.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored, pointer = _stored_row(context, builder, block, args, row)
        value = builder.load(pointer, align=1, typ=stored)
        if block.dtype == types.uint16:
            bits, singles = (ir.VectorType(each, row.width) for each in (INT32, ir.FloatType()))
            value = builder.shl(builder.zext(value, bits), bits([16] * row.width))
            value = builder.bitcast(value, singles)
        return builder.fpext(value, context.get_value_type(row))

    return row(block, types.intp, lanes), build


@intrinsic
def store(_: Any, block: Any, index: Any, row: Any) -> Any:
    """`block[index] = row`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        stored, pointer = _stored_row(context, builder, block, args, row)
        if block.dtype == types.uint16:
            bits, singles = (ir.VectorType(each, row.width) for each in (INT32, ir.FloatType()))
            value = builder.bitcast(builder.fptrunc(args[2], singles), bits)
            rounded = builder.add(value, bits([2**15] * row.width))
            value = builder.trunc(builder.lshr(rounded, bits([16] * row.width)), stored)
        else:
            value = builder.fptrunc(args[2], stored)
        builder.store(value, pointer, align=1)

    return types.void(block, types.intp, row), build


@intrinsic
def load_part(_: Any, block: Any, index: Any, column: Any, lanes: Any) -> Any:
    """`block[index, column:]`, cut or padded with zeros to the width of `lanes`."""
    row = Row(lanes.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored, pointer, mask = _stored_part(context, builder, block, args, row)
        value = _masked(builder, "load", stored, stored, [pointer, INT32(1), mask, stored(None)])
        return builder.fpext(value, context.get_value_type(row))

    return row(block, types.intp, types.intp, lanes), build


@intrinsic
def store_part(_: Any, block: Any, index: Any, column: Any, row: Any) -> Any:
    """`block[index, column:] = row`, for as many lanes as fit."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        stored, pointer, mask = _stored_part(context, builder, block, args, row)
        value = builder.fptrunc(args[3], stored)
        _masked(builder, "store", stored, ir.VoidType(), [value, pointer, INT32(1), mask])

    return (types.void(block, types.intp, types.intp, row), build) if block.is_c_contig else None


def _stored_part(context: Any, builder: Any, block: Any, args: Any, row: Row) -> tuple[Any, ...]:
    """As `_stored_row`, from a column on, with a mask of the lanes that lie inside the block."""
    stored = ir.VectorType(context.get_value_type(block.dtype), row.width)
    pointer = builder.gep(row_pointer(context, builder, block, args[0], args[1]), [args[2]])
    columns = builder.extract_value(context.make_array(block)(context, builder, args[0]).shape, 1)
    room = _as_row(context, builder, builder.sub(columns, args[2]), types.intp, row)
    mask = builder.fcmp_ordered("<", room.type([float(i) for i in range(row.width)]), room)
    return stored, builder.bitcast(pointer, stored.as_pointer()), mask


def _masked(builder: Any, action: str, stored: Any, result: Any, args: list[Any]) -> Any:
    name = f"llvm.masked.{action}.v{stored.count}{stored.element.intrinsic_name}.p0"
    signature = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _stored_row(context: Any, builder: Any, block: Any, args: Any, row: Row) -> tuple[Any, Any]:
    """The type and the address of a row as the block stores it."""
    stored = ir.VectorType(context.get_value_type(block.dtype), row.width)
    pointer = row_pointer(context, builder, block, args[0], args[1])
    return stored, builder.bitcast(pointer, stored.as_pointer())


def _as_row(context: Any, builder: Any, value: Any, kind: Any, row: Row) -> Any:
    """Repeat a number across the lanes; leave a row as it is."""
    if isinstance(kind, Row):
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(context.get_value_type(row)(None), number, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, row.width)(None))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Let a row be the left operand of `operation`, with a row or a number on the right."""

    @intrinsic
    def combine(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            other = _as_row(context, builder, args[1], right, left)
            return getattr(builder, instruction)(args[0], other, flags=("contract",))

        return left(left, right), build

    @overload(operation)
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba compares annotations.
        return (lambda left, right: combine(left, right)) if isinstance(left, Row) else None


for _operation, _instruction in (
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
):
    _define(_operation, _instruction)
