"""Memory by address, so that one kernel can read any number of Arrow's buffers."""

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
