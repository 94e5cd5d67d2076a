"""What a scan kernel takes and gives: a parser's state as vectors, and a stop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from struct import pack, unpack
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from ..kernels import Vector, allocate

Vectors = tuple[Vector, ...]
Scanned = tuple[tuple[int, ...], int]  # the fields of a `Stop`, and the records found

_INT, _DATA = numba.int64, numba.typeof(np.frombuffer(b"", np.uint8))
_STOP = numba.types.UniTuple(_INT, 7)
_ITEMS = _INT, numba.uint8, _INT, _INT, numba.int32, numba.uint16, _INT
_VECTORS = numba.types.Tuple([item[::1] for item in _ITEMS])
SCAN_TYPE = numba.types.Tuple((_STOP, _INT))(
    _DATA, _INT, _INT, _INT, numba.boolean, _INT, _INT, _INT, _VECTORS
)
# Of what takes one record for a long scan.
PART_TYPE = SCAN_TYPE.return_type(_DATA, *[_INT] * 9, numba.boolean, _VECTORS)
SYNC_TYPE = _INT(_DATA, _INT, _INT, numba.boolean, _VECTORS[0], _VECTORS[1])
_NO_MARKS = np.zeros(0, np.int64)


@intrinsic  # type: ignore[untyped-decorator]
def stopped(
    _: Any,
    reason: int,
    pos: int,
    last: int,
    kind: int = 0,
    size: int = 0,
    fault: int = 0,
    rest: int = 0,
) -> Any:
    """A `Stop` for kernels. Numba knows no defaults of a named tuple, and is slow to return one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_tuple(builder, _STOP, arguments)

    return _STOP(*_STOP), generate


@cache
def compiled(scan: Any) -> Callable[..., Scanned]:
    """Its machine code. To look at the arguments' types would take most of a short call."""
    entry: Callable[..., Scanned] = scan.compile(SCAN_TYPE)
    return entry


@cache
def address_of_kernel(function: Any, signature: Any) -> int:
    function.compile(signature)
    code = function.overloads[signature.args]
    address: int = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
    return address


def caller(signature: Any) -> Any:
    """Calls a kernel by its address. By name, each caller would compile it all over again."""
    result, types = signature.return_type, signature.args

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rules = context.call_conv
        pointer = rules.get_function_type(result, types).as_pointer()
        callee = builder.inttoptr(values[0], pointer)
        arguments = [builder.extract_value(values[1], n) for n in range(len(types))]
        status, value = rules.call_function(builder, callee, result, types, arguments)
        with builder.if_then(status.is_error, likely=False):
            rules.return_status_propagate(builder, status)
        return value

    typed = result(numba.int64, numba.types.Tuple(types)), generate
    return intrinsic(lambda _, address, arguments: typed)


call_part = caller(PART_TYPE)


class StateShape(NamedTuple):
    smallest: int  # the size of the smallest record that is emitted
    most_submits: int
    # A letter for each cell: q and Q for integers, d for a float, ? for a boolean,
    # s for bytes, t for a table.
    cells: str
    literals: bytes  # the heap starts with these
    most_stores: int  # of bytes, by one record
    has_holes: bool  # whether absent values are read from the zeros after the data
    levels: Vector  # the number of marks in each level of the tape
    # Kernels for rare records, each compiled once it is needed. Their addresses follow the cells.
    parts: int = 0


class KernelState:
    """For a chunk at a time. Every cell is an int64; bytes are a span of the heap, which only grows."""

    def __init__(self, shape: StateShape, kinds: int, size: int) -> None:
        self._shape, self.size = shape, size  # that of the largest chunk
        self.tallies = np.zeros((2, kinds), np.int64)
        room = (size // shape.smallest + 1) * shape.most_submits
        self.starts, self.kinds = allocate(room, np.int32), allocate(room, np.uint16)
        self.cells = np.zeros(len(shape.cells) + shape.parts + 1, np.int64)
        self.heap = np.frombuffer(bytearray(shape.literals), np.uint8)
        self.tape = allocate(64 + (size // 8 if len(shape.levels) else 0), np.int64)
        self._held: list[Any] = []
        self._bundle()

    def _bundle(self) -> None:
        notes = self.starts, self.kinds, self.tape
        self.vectors: Vectors = self.cells, self.heap, *self.tallies, *notes

    def clear(self) -> None:
        self.tallies.fill(0)
        self.cells[-1] = len(self._shape.literals)
        self.tape[0] = 1  # where the next entry goes
        self._held = []

    def add_tallies(self, counts: list[int], sizes: list[int]) -> None:
        new_counts, new_sizes = self.tallies.tolist()
        for kind, count in enumerate(new_counts):
            if count:
                counts[kind] += count
                sizes[kind] += new_sizes[kind]

    def taped(self) -> Vector:
        return self.tape[1 : self.tape[0]] if len(self._shape.levels) else _NO_MARKS

    def __reduce__(self) -> tuple[Any, ...]:
        """Nothing in it outlasts a chunk, and copies of the views would not be views."""
        return KernelState, (self._shape, self.tallies.shape[1], 0)

    def grow_tape(self) -> None:
        self.tape = _grown(self.tape, int(self.tape[0]), 2 * len(self.tape))
        self._bundle()

    def for_trials(self) -> Vectors:
        """With cells and tallies of their own."""
        tallies = np.zeros_like(self.tallies)
        return (
            self.cells.copy(),
            self.heap,
            *tallies,
            self.starts,
            self.kinds,
            self.tape,
        )

    def load(self, values: list[Any], ahead: int) -> None:
        """Take the parser's cells, and make room for what the next `ahead` bytes may store."""
        held = self._held or [None] * len(values)
        for index, (letter, value) in enumerate(zip(self._shape.cells, values)):
            if value is held[index]:
                continue
            if letter == "t" and self._held:  # no record refers to its old entries
                self._bytes_of(self.cells[index])[:] = np.frombuffer(value, np.uint8)
            else:
                self.cells[index] = self._word(letter, value)
        self.expect(ahead)

    def expect(self, ahead: int) -> None:
        """Those bytes include the room for copies with omitted zeros, which are stored too."""
        if self._shape.most_stores:
            self._reserve(ahead * self._shape.most_stores)

    def words_of(self, values: Sequence[Any]) -> Vector:
        """What the first cells would hold for these."""
        return np.array(list(map(self._word, self._shape.cells, values)), np.int64)

    def _word(self, letter: str, value: Any) -> int:
        if letter in "st":
            top = self._reserve(len(value))
            self.heap[top : top + len(value)] = np.frombuffer(value, np.uint8)
            self.cells[-1] = top + len(value)
            return top << 32 | len(value)
        bits = pack("<d", value) if letter == "d" else pack("<Q", value % (1 << 64))
        return int.from_bytes(bits, "little", signed=True)

    def save(self, values: list[Any]) -> None:
        words: list[Any] = self.cells.tolist()
        for index, (letter, word) in enumerate(zip(self._shape.cells, words)):
            if letter in "st":
                word = self._bytes_of(word).tobytes()
            elif letter != "q":
                layout = "<?7x" if letter == "?" else f"<{letter}"
                word = unpack(layout, pack("<q", word))[0]
            values[index] = word
        self._held = list(values)

    def _bytes_of(self, span: int) -> Vector:
        return self.heap[span >> 32 :][: span & 0xFFFFFFFF]

    def _reserve(self, size: int) -> int:
        top = int(self.cells[-1])
        if top + size + 32 > len(self.heap):  # words are loaded past a value's end
            self.heap = _grown(self.heap, top, 2 * (top + size + 32))
            self._bundle()
        return top


def _grown(vector: Vector, used: int, size: int) -> Vector:
    larger = allocate(size, vector.dtype)
    larger[:used] = vector[:used]
    return larger
