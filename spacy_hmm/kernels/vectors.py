"""Vectors of floats in registers, so that one loop can be compiled for one value a step or many.

A kernel reads with `read(array, index, lanes)`. With one lane it gets a float, and with more a
vector, which adds, multiplies and divides lane by lane. A float beside a vector fills every lane.
"""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

VECTOR_LANES = 8


class _VectorType(types.Type):  # type: ignore[misc]
    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Number) else None


_VECTOR = _VectorType("spacy_hmm.vector")
_REGISTER = ir.VectorType(ir.DoubleType(), VECTOR_LANES)
register_model(_VectorType)(partial(models.PrimitiveModel, be_type=_REGISTER))


@lower_cast(types.Number, _VectorType)  # type: ignore[untyped-decorator]
def _fill_lanes(context: Any, builder: Any, kind: Any, _: Any, number: Any) -> Any:
    number = context.cast(builder, number, kind, types.float64)
    vector = builder.insert_element(_REGISTER(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(
        vector, vector, ir.VectorType(cgutils.int32_t, VECTOR_LANES)(None)
    )


def _define(operation: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed = zip(arguments, signature.args, strict=True)
        return getattr(builder, instruction)(*(context.cast(builder, *x, _VECTOR) for x in typed))

    type_callable(operation)(lambda _: lambda a, b: _VECTOR if _VECTOR in (a, b) else None)
    for pair in (_VECTOR, _VECTOR), (_VECTOR, types.Float), (types.Float, _VECTOR):
        lower_builtin(operation, *pair)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """To a value of this kind at `array[index]`, which are the first two arguments."""
    array, index = signature.args[:2]
    indices = cgutils.unpack_tuple(builder, arguments[1]) if array.ndim > 1 else [arguments[1]]
    kinds = index if array.ndim > 1 else [index]
    pointer = cgutils.get_item_pointer(
        context,
        builder,
        array,
        context.make_array(array)(context, builder, arguments[0]),
        [context.cast(builder, *x, types.intp) for x in zip(indices, kinds, strict=True)],
        boundscheck=context.enable_boundscheck,
    )
    if kind != _VECTOR:
        return pointer
    element = context.get_data_type(array.dtype)
    return builder.bitcast(pointer, ir.VectorType(element, VECTOR_LANES).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def lanes_of(_: Any, value: Any) -> Any:
    """A named tuple's static `lanes()`, as a constant that `read` takes."""
    lanes = types.literal(value.instance_class.lanes())
    return lanes(value), lambda context, *_: context.get_constant(types.intp, lanes.literal_value)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def read(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array[index]`, or a vector of it and the floats after it in memory."""
    kind = {1: array.dtype, VECTOR_LANES: _VECTOR}[lanes.literal_value]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, kind), align=1)

    return kind(array, index, lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def write(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Put a float or a vector where `read` finds it. An array of integers takes whole numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, written = _pointer(context, builder, signature, arguments, value), arguments[2]
        if isinstance(array.dtype, types.Integer):
            written = builder.fptosi(written, pointer.type.pointee)
        builder.store(written, pointer, align=1)

    return types.void(array, index, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def if_above(_: Any, value: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    """`then if value > bound else otherwise`, in each lane."""
    kinds = value, bound, then, otherwise
    kind = _VECTOR if _VECTOR in kinds else types.float64

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cast = [context.cast(builder, *x, kind) for x in zip(arguments, kinds, strict=True)]
        return builder.select(builder.fcmp_ordered(">", *cast[:2]), *cast[2:])

    return kind(*kinds), generate


@intrinsic  # type: ignore[untyped-decorator]
def any_above(_: Any, value: Any, bound: Any) -> Any:
    """Whether `value > bound` in any lane."""
    kind = _VECTOR if _VECTOR in (value, bound) else types.float64

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed = zip(arguments, signature.args, strict=True)
        above = builder.fcmp_ordered(">", *(context.cast(builder, *x, kind) for x in typed))
        bits = builder.bitcast(above, ir.IntType(VECTOR_LANES)) if kind == _VECTOR else above
        return cgutils.is_not_null(builder, bits)

    return types.boolean(value, bound), generate
