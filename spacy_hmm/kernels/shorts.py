"""Short vectors of 16-bit integers that kernels hold in registers, and add or multiply whole.

A loop over so few numbers would spend longer on choosing vector instructions than on running them.
Arithmetic is lane by lane and wraps around. Nothing checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .instructions import element_address

LARGEST_SHORT = 32767

_SHORT, _INT = ir.IntType(16), ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector({lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(_SHORT, kind.lanes))


def _pointer(context: Any, builder: Any, kind: Any, arguments: Any, lanes: int) -> Any:
    """To so many lanes at `array.flat[at]`, which are the first two arguments."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    first = element_address(context, builder, kind, arguments[0], arguments[1])
    return builder.bitcast(first, vector.as_pointer())


def _define(operation: Any, instruction: str) -> None:
    """Let the operator take a vector, and another of its length."""

    @type_callable(operation)  # type: ignore[untyped-decorator]
    def result(_: Any) -> Any:
        def typer(first: Any, second: Any) -> Any:
            return first if isinstance(first, Vector) and second == first else None

        return typer

    @lower_builtin(operation, Vector, Vector)  # type: ignore[untyped-decorator]
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


for _operation in operator.add, operator.sub, operator.mul:
    _define(_operation, _operation.__name__)
_define(operator.rshift, "ashr")


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def full(_: Any, lanes: Any, value: Any) -> Any:
    """The same number in every lane."""
    count = lanes.literal_value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.insert_element(ir.VectorType(_SHORT, count)(None), arguments[1], _INT(0))
        return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, count)(None))

    return Vector(count)(lanes, types.int16), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array.flat[at : at + lanes]`, from int8 or int16."""
    count = lanes.literal_value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = builder.load(_pointer(context, builder, array, arguments, count), align=1)
        return builder.sext(numbers, ir.VectorType(_SHORT, count))

    return Vector(count)(array, types.intp, lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write the vector to `array.flat[at:]`, of int16, or of int8 if it fits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, array, arguments, vector.lanes)
        builder.store(builder.trunc(arguments[2], pointer.type.pointee), pointer, align=1)

    return types.void(array, types.intp, vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def clip(_: Any, vector: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, *limits = arguments
        for order, limit in zip("><", limits, strict=True):
            values = builder.select(builder.icmp_signed(order, values, limit), values, limit)
        return values

    return vector(vector, vector, vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def high_product(_: Any, first: Any, second: Any) -> Any:
    """`first * second >> 16`, without wrapping around."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(_INT, first.lanes)
        product = builder.mul(*(builder.sext(x, wide) for x in arguments))
        return builder.trunc(builder.lshr(product, ir.Constant(wide, 16)), arguments[0].type)

    return first(first, second), generate


@intrinsic  # type: ignore[untyped-decorator]
def dot(_: Any, first: Any, second: Any) -> Any:
    """The sum of the products, in 32 bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(_INT, first.lanes)
        name, kind = f"llvm.vector.reduce.add.v{first.lanes}i32", ir.FunctionType(_INT, [wide])
        total = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(total, [builder.mul(*(builder.sext(x, wide) for x in arguments))])

    return types.int32(first, second), generate
