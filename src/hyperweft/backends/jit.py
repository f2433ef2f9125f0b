"""How kernels are compiled. Importing this module imports Numba, so small jobs never do."""

import os
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, register_jitable

OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any], **options: bool) -> Callable[..., Any]:
    """Compile a serial function that releases the GIL; spread it over threads with `in_parallel`.

    Indices are not checked. Sums may be reordered so that they vectorise, but NaN and infinity
    keep their meaning.
    """
    try:
        return numba.njit(cache=True, **OPTIONS, **options)(function)
    except RuntimeError:  # No cache folder is writable.
        return numba.njit(**OPTIONS, **options)(function)


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that makes no array. It counts no references, and so compiles and runs faster."""
    return kernel(function, _nrt=False)


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of kernels that makes no array. Python runs it uncompiled."""
    return register_jitable(_nrt=False, forceinline=True, **OPTIONS)(function)


def row_pointer(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    """In an intrinsic: the address of `array[row]`, for a C-contiguous array."""
    fields = context.make_array(array_type)(context, builder, array)
    for length in cgutils.unpack_tuple(builder, fields.shape)[1:]:
        row = builder.mul(row, length)
    return builder.gep(fields.data, [row])


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """In a kernel: start loading `array[row]` into the cache. Any row number is harmless."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = row_pointer(context, builder, array, *args)
        int32 = ir.IntType(32)
        llvm_prefetch = builder.module.declare_intrinsic(
            "llvm.prefetch",
            [cgutils.voidptr_t],
            ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32]),
        )
        read, keep, data = int32(0), int32(3), int32(1)
        builder.call(llvm_prefetch, [builder.bitcast(pointer, cgutils.voidptr_t), read, keep, data])

    return types.void(array, types.intp), build


if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for that thread for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
