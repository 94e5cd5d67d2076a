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


@intrinsic
def window(typing, address):
    """The 32 bytes at an address as an array: room for any integer's text."""
    result = types.Array(types.uint8, 1, "C")

    def build(context, builder, signature, arguments):
        array = context.make_array(result)(context, builder)
        data = builder.inttoptr(arguments[0], _BYTE_POINTER)
        size, step = (context.get_constant(types.intp, n) for n in (32, 1))
        context.populate_array(
            array, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None
        )
        return array._getvalue()

    return result(types.int64), build
