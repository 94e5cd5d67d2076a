"""What the kernels need of the machine and Numba lacks: addresses, and wide products."""

# mypy: allow-untyped-defs, allow-untyped-decorators

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BYTE_POINTER = ir.IntType(8).as_pointer()


@intrinsic
def pointer(typing, address, item):
    """An address as a pointer to numbers of the type `item`, such as `np.uint8`."""
    result = types.CPointer(item.dtype)

    def build(context, builder, signature, arguments):
        return builder.inttoptr(arguments[0], context.get_value_type(result))

    return result(types.int64, item), build


@intrinsic
def copy(typing, target, source, size):
    def build(context, builder, signature, arguments):
        to, start = (builder.inttoptr(it, _BYTE_POINTER) for it in arguments[:2])
        cgutils.raw_memcpy(builder, to, start, arguments[2], 1)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64), build


@intrinsic
def high_product(typing, left, right):
    """The upper 64 bits of the product."""

    def build(context, builder, signature, arguments):
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(it, wide) for it in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), build
