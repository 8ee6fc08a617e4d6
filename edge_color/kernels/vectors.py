"""Explicit vectors for numba intrinsics, in LLVM's portable types, which x86 and Arm share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Integer = ir.IntType


def _operator(name: str) -> Any:
    def apply(self: "Vector", other: "Vector | int") -> "Vector":
        return self.wrap(getattr(self.builder, name)(self.value, self.like(other).value))

    return apply


@dataclass(frozen=True)
class Vector:
    """Emits one instruction for each operation on it."""

    builder: Any
    value: Any

    __add__, __sub__, __mul__ = _operator("add"), _operator("sub"), _operator("mul")
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("ashr")

    @classmethod
    def load(cls, builder: Any, address: Any, count: int, offset: int = 0) -> "Vector":
        pointer = _pointer(builder, address, offset, ir.VectorType(Integer(8), count))
        return cls(builder, builder.load(pointer, align=1))

    @classmethod
    def splat(cls, builder: Any, scalar: Any, count: int) -> "Vector":
        empty = ir.Constant(ir.VectorType(scalar.type, 1), None)
        return cls(builder, builder.insert_element(empty, scalar, Integer(32)(0))).pick([0] * count)

    @classmethod
    def of_bits(cls, builder: Any, word: Any) -> "Vector":
        """A byte of all ones or all zeros for each bit of an integer.

        Casting the integer to a vector of bits is shorter, but on Arm moves one lane at a time.
        """
        lanes = range(word.type.width)
        spread = cls.splat(builder, word, 8).view(8).pick(at // 8 for at in lanes)
        own_bit = ir.Constant(spread.value.type, [1 << at % 8 for at in lanes])
        return (spread & spread.wrap(own_bit)).compare("!=", 0).resize(8)

    @staticmethod
    def interleave(a: "Vector", b: "Vector", c: "Vector") -> "Vector":
        """In the form that LLVM recognises, and makes into Arm's `st3`."""
        both = range(2 * a.count)
        order = (at // 3 + at % 3 * a.count for at in range(3 * a.count))
        return a.pick(both, b).pick(order, c.pick(both))

    @property
    def count(self) -> int:
        return self.value.type.count

    @property
    def bits(self) -> int:
        return self.value.type.element.width

    def wrap(self, value: Any) -> "Vector":
        return Vector(self.builder, value)

    def like(self, other: "Vector | int") -> "Vector":
        if isinstance(other, Vector):
            return other
        return self.wrap(ir.Constant(self.value.type, [other] * self.count))

    def store(self, address: Any, offset: int = 0) -> None:
        pointer = _pointer(self.builder, address, offset, self.value.type)
        self.builder.store(self.value, pointer, align=1)

    def spill(self) -> Any:
        """A pointer to its lanes in memory. The empty assembly makes LLVM keep them there."""
        lanes = cgutils.alloca_once(self.builder, self.value.type)
        self.builder.store(self.value, lanes)
        barrier = ir.FunctionType(ir.VoidType(), [lanes.type])
        self.builder.asm(barrier, "", "r,~{memory}", [lanes], side_effect=True)
        return self.builder.bitcast(lanes, self.value.type.element.as_pointer())

    def pick(self, indices: Iterable[int], other: "Vector | int" = 0) -> "Vector":
        """Shuffle. Indices from `count` on take from `other`."""
        chosen = list(indices)
        order = ir.Constant(ir.VectorType(Integer(32), len(chosen)), chosen)
        return self.wrap(self.builder.shuffle_vector(self.value, self.like(other).value, order))

    def view(self, bits: int) -> "Vector":
        shape = ir.VectorType(Integer(bits), self.count * self.bits // bits)
        return self.wrap(self.builder.bitcast(self.value, shape))

    def resize(self, bits: int) -> "Vector":
        """Narrow or widen each lane. A comparison widens to all ones or all zeros."""
        name = "trunc" if bits < self.bits else "sext" if self.bits == 1 else "zext"
        shape = ir.VectorType(Integer(bits), self.count)
        return self.wrap(getattr(self.builder, name)(self.value, shape))

    def to_bytes(self) -> "Vector":
        """Narrow signed lanes, clamping them to the range of a byte."""
        return self.call("smax", 0).call("smin", 255).resize(8)

    def compare(self, relation: str, other: "Vector | int") -> "Vector":
        return self.wrap(self.builder.icmp_unsigned(relation, self.value, self.like(other).value))

    def call(self, name: str, other: "Vector | int") -> "Vector":
        """A two-operand LLVM intrinsic, such as `smax` or `usub.sat`."""
        return self.wrap(self._intrinsic(name, self.value.type, self.like(other).value))

    def reduce(self, name: str) -> Any:
        """One scalar from all lanes, by an operation such as `umin`."""
        return self._intrinsic(f"vector.reduce.{name}", self.value.type.element)

    def _intrinsic(self, name: str, returns: Any, *others: Any) -> Any:
        operands = [self.value, *others]
        function = cgutils.get_or_insert_function(
            self.builder.module,
            ir.FunctionType(returns, [each.type for each in operands]),
            f"llvm.{name}.v{self.count}i{self.bits}",
        )
        return self.builder.call(function, operands)

    def bitmask(self) -> Any:
        return self.builder.bitcast(self.value, Integer(self.count))


def prefetch(builder: Any, address: Any, offset: int) -> None:
    """Ask for a cache line ahead of reading it. Any address is allowed."""
    pointer, flag = _pointer(builder, address, offset, Integer(8)), Integer(32)
    shape = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], shape)
    builder.call(function, [pointer, flag(0), flag(3), flag(1)])  # To read, to keep, and as data.


def _pointer(builder: Any, address: Any, offset: int, pointee: Any) -> Any:
    start = builder.inttoptr(address, Integer(8).as_pointer())
    return builder.bitcast(builder.gep(start, [Integer(64)(offset)]), pointee.as_pointer())


@intrinsic
def byte_pointer(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _pointer(builder, arguments[0], 0, Integer(8))

    return types.CPointer(types.uint8)(types.int64), emit


@intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    """`memcpy` between two addresses."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = (_pointer(builder, address, 0, Integer(8)) for address in arguments[:2])
        cgutils.raw_memcpy(builder, *pointers, arguments[2], 1)

    return types.void(types.int64, types.int64, types.int64), emit


@intrinsic
def fetch_add(typing: Any, address: Any, amount: Any) -> Any:
    """Atomically add to the int64 at an address; return what was there."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(builder, arguments[0], 0, Integer(64))
        return builder.atomic_rmw("add", pointer, arguments[1], "seq_cst")

    return types.int64(types.int64, types.int64), emit
