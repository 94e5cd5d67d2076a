"""What Numba kernels need to treat bytes as machine words, and to fill Arrow's buffers.

Loads and stores may be unaligned. They are checked when Numba's bounds checks are on.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from .caching import cache_on_disk, common_stem

Vector = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_WORD = ir.IntType(64)
SIGN_BIT = -(1 << 63)
_JIT_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache on disk. It cannot allocate, and counts no references."""
    dispatcher = numba.njit(nogil=True, **_JIT_OPTIONS)(function)
    cache_on_disk(dispatcher, function)
    return cast(_Function, dispatcher)


def inlined(function: _Function) -> _Function:
    """A part of kernels. It is compiled once, and constant arguments fold where it is used."""
    common_stem(function)
    return cast(_Function, register_jitable(forceinline=True, **_JIT_OPTIONS)(function))


def _intrinsic(typed: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typed))


def _operation(result: Any, build: Callable[..., Any]) -> Callable[..., int]:
    """An instruction or two on one or two int64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build(builder, *arguments)

    if build.__code__.co_argcount == 2:
        return _intrinsic(lambda _, a: (result(numba.int64), generate))
    return _intrinsic(lambda _, a, b: (result(numba.int64, numba.int64), generate))


def _address(
    context: Any, builder: Any, type: Any, value: Any, at: Any, bits: int
) -> Any:
    array = context.make_array(type)(context, builder, value)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, _WORD(bits // 8 - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    address = builder.gep(array.data, [at], inbounds=True)
    return builder.bitcast(address, ir.IntType(bits).as_pointer())


def _loader(bits: int) -> Callable[[Vector, int], int]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(
            _address(
                context, builder, signature.args[0], arguments[0], arguments[1], bits
            ),
            align=1,
        )
        return builder.zext(value, _WORD)

    return _intrinsic(lambda _, data, at: (numba.int64(data, numba.int64), generate))


def _storer(bits: int) -> Callable[[Vector, int, int], None]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = builder.trunc(arguments[2], ir.IntType(bits))
        builder.store(
            value,
            _address(
                context, builder, signature.args[0], arguments[0], arguments[1], bits
            ),
            align=1,
        )

    def typed(_: Any, data: Any, at: Any, value: Any) -> Any:
        return numba.void(data, numba.int64, numba.int64), generate

    return _intrinsic(typed)


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), _WORD)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(">", a, b), a, b)


def _low_float(builder: Any, bits: Any) -> Any:
    single = builder.bitcast(builder.trunc(bits, ir.IntType(32)), ir.FloatType())
    return builder.fpext(single, ir.DoubleType())


# Words are int64, with the first byte lowest: Numba runs on little-endian machines only.
load_byte = _loader(8)
load_int16 = _loader(16)
load_int32 = _loader(32)
load_word = _loader(64)
store_byte = _storer(8)
store_int16 = _storer(16)
store_int32 = _storer(32)
store_word = _storer(64)
swap_word = _operation(numba.int64, lambda builder, word: builder.bswap(word))
trailing_zeros = _operation(
    numba.int64, lambda builder, word: builder.cttz(word, cgutils.false_bit)
)
leading_zeros = _operation(
    numba.int64, lambda builder, word: builder.ctlz(word, cgutils.false_bit)
)
shift_right = _operation(
    numba.int64, lambda builder, word, count: builder.lshr(word, count)
)
wrapping_sum = _operation(numba.int64, lambda builder, a, b: builder.add(a, b))
wrapping_product = _operation(numba.int64, lambda builder, a, b: builder.mul(a, b))
high_product = _operation(numba.int64, _high_product)  # of unsigned words
# For what every first read compiles: Numba makes whole functions for `min` and `max`.
lesser, greater = _operation(numba.int64, _lesser), _operation(numba.int64, _greater)
as_float32: Callable[[int], float] = _operation(numba.float64, _low_float)
as_float64: Callable[[int], float] = _operation(
    numba.float64, lambda builder, bits: builder.bitcast(bits, ir.DoubleType())
)


@_intrinsic
def prefetch(_: Any, data: Any, at: Any) -> Any:
    """Ask for a byte to be brought into the cache. It may lie outside the data."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address, flag = builder.gep(array.data, [arguments[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(call, [address, flag(0), flag(3), flag(1)])  # to read, keep, data

    return numba.void(data, numba.int64), generate


@_intrinsic
def spanning(_: Any, one: Any, other: Any) -> Any:
    """A view from the lower of two byte vectors to the end of the higher, and where each starts in it."""
    result = numba.types.Tuple([one, numba.int64, numba.int64])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view, second = (
            context.make_array(one)(context, builder, it) for it in arguments
        )
        starts = [builder.ptrtoint(it.data, _WORD) for it in (view, second)]
        ends = [*map(builder.add, starts, (view.nitems, second.nitems))]
        low = builder.select(builder.icmp_unsigned("<", *starts), *starts)
        high = builder.select(builder.icmp_unsigned(">", *ends), *ends)
        view.data = builder.inttoptr(low, view.data.type)
        view.nitems = builder.sub(high, low)
        places = [builder.sub(it, low) for it in starts]
        return context.make_tuple(builder, result, [view._getvalue(), *places])

    return result(one, other), generate


def _vector(count: int, bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _first_set(builder: Any, flags: Any) -> Any:
    # Half of each byte fits a word: Arm has no instruction that takes one bit of each.
    halves = builder.lshr(
        builder.bitcast(flags, _vector(8, 16)), _vector(8, 16)([4] * 8)
    )
    word = builder.bitcast(builder.trunc(halves, _vector(8, 8)), _WORD)
    return builder.lshr(builder.cttz(word, cgutils.false_bit), _WORD(2))


@_intrinsic
def copy_sixteen(_: Any, data: Any, at: Any, out: Any, to: Any) -> Any:
    """Copy 16 bytes, and give the index of the first that is zero, or 16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = _address(
            context, builder, signature.args[0], arguments[0], arguments[1], 128
        )
        target = _address(
            context, builder, signature.args[2], arguments[2], arguments[3], 128
        )
        block = builder.load(
            builder.bitcast(source, _vector(16, 8).as_pointer()), align=1
        )
        builder.store(block, builder.bitcast(target, block.type.as_pointer()), align=1)
        zeros = builder.sext(
            builder.icmp_unsigned("==", block, block.type(None)), block.type
        )
        return _first_set(builder, zeros)

    return numba.int64(data, numba.int64, out, numba.int64), generate


def _sixteen_of(builder: Any, byte: Any) -> Any:
    first = builder.insert_element(_vector(16, 8)(None), byte, _WORD(0))
    return builder.shuffle_vector(first, first, _vector(16, 32)(None))


@_intrinsic
def copy_padded(
    _: Any, data: Any, at: Any, size: Any, pad: Any, out: Any, to: Any
) -> Any:
    """Copy 1 to 239 bytes, 16 at a time and with no branch on what they hold.

    Gives their size without `pad` at the end, or 255 if one of them is zero.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, at, size, pad, out, to = arguments
        kind, byte, compare = _vector(16, 8), ir.IntType(8), builder.icmp_unsigned
        sizes, pads = (
            _sixteen_of(builder, builder.trunc(it, byte)) for it in (size, pad)
        )
        most = cgutils.alloca_once_value(builder, kind(None))
        ends = cgutils.alloca_once_value(builder, kind(list(range(1, 17))))

        def block_at(index: int, array: Any, start: Any) -> Any:
            address = _address(
                context, builder, signature.args[index], array, start, 128
            )
            return builder.bitcast(address, kind.as_pointer())

        with cgutils.for_range_slice(builder, _WORD(0), size, _WORD(16)) as (done, _):
            block = builder.load(block_at(0, data, builder.add(at, done)), align=1)
            builder.store(block, block_at(4, out, builder.add(to, done)), align=1)
            end, before = builder.load(ends), builder.load(most)
            mark = builder.select(compare("==", block, pads), kind(None), end)
            mark = builder.or_(
                mark, builder.sext(compare("==", block, kind(None)), kind)
            )
            mark = builder.select(compare("<=", end, sizes), mark, kind(None))
            builder.store(
                builder.select(compare(">", mark, before), mark, before), most
            )
            builder.store(builder.add(end, kind([16] * 16)), ends)
        greatest = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(byte, [kind]),
            "llvm.vector.reduce.umax.v16i8",
        )
        return builder.zext(builder.call(greatest, [builder.load(most)]), _WORD)

    word = numba.int64
    return word(data, word, word, word, out, word), generate


@_intrinsic
def first_of_two(_: Any, data: Any, at: Any, one: Any, other: Any) -> Any:
    """The index of the first of 16 bytes that is `one` or `other`, or 16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = _vector(16, 8)
        source = _address(
            context, builder, signature.args[0], arguments[0], arguments[1], 128
        )
        block = builder.load(builder.bitcast(source, kind.as_pointer()), align=1)
        hits = [
            builder.icmp_unsigned("==", block, _sixteen_of(builder, it))
            for it in arguments[2:]
        ]
        return _first_set(builder, builder.sext(builder.or_(*hits), kind))

    return numba.int64(data, numba.int64, numba.uint8, numba.uint8), generate


@_intrinsic
def narrow_sixteen(_: Any, data: Any, at: Any, big: Any, out: Any, to: Any) -> Any:
    """Copy 16 units of 16 bits as bytes. Gives the index of the first that is zero or not ASCII, or 16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, at, big, out, to = arguments
        source = _address(context, builder, signature.args[0], data, at, 256)
        target = _address(context, builder, signature.args[3], out, to, 128)
        pairs = builder.load(
            builder.bitcast(source, _vector(32, 8).as_pointer()), align=1
        )
        even, odd = (
            builder.shuffle_vector(
                pairs, pairs, _vector(16, 32)([*range(first, 32, 2)])
            )
            for first in (0, 1)
        )
        low, high = builder.select(big, odd, even), builder.select(big, even, odd)
        builder.store(low, builder.bitcast(target, low.type.as_pointer()), align=1)
        stops = builder.or_(
            builder.icmp_signed("<=", low, low.type(None)),
            builder.icmp_unsigned("!=", high, low.type(None)),
        )
        return _first_set(builder, builder.sext(stops, low.type))

    return numba.int64(data, numba.int64, numba.boolean, out, numba.int64), generate


@inlined
def first_bytes(word: int, count: int) -> int:
    """The word with only its first `count` bytes; any count will do."""
    half = 4 * lesser(greater(count, 0), 8)
    return word & ~(-1 << half << half)


def allocate(count: int, dtype: Any) -> Vector:
    """From Arrow's pool, which reuses pages. Fresh ones would cost more than the kernels do."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)


def byte_table(table: bytes) -> Vector:
    return np.frombuffer(table, np.uint8)
