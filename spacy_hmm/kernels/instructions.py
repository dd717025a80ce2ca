"""Processor instructions that kernels need and Numba has no word for. LLVM makes them portable."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# The length of the vectors of `add_lanes`.
LANES = 16
CACHE_LINE = 64  # bytes


def element_address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            element_address(context, builder, array, *arguments), cgutils.voidptr_t
        )
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, into every cache, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, *flags],
        )

    return types.void(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_lanes(_: Any, totals: Any, at: Any, source: Any, start: Any) -> Any:
    """`totals.flat[at : at + LANES] += source.flat[start : start + LANES]`, without any check.

    Both hold floats of one size, or signed integers that are no wider in `source`. A loop this
    short would spend longer on choosing vector instructions than on running them.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        into, origin = (
            builder.bitcast(
                element_address(context, builder, kind, array, index),
                ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer(),
            )
            for kind, array, index in [(totals, *arguments[:2]), (source, *arguments[2:])]
        )
        sums, terms = builder.load(into, align=1), builder.load(origin, align=1)
        if isinstance(totals.dtype, types.Float):
            sums = builder.fadd(sums, terms)
        else:
            sums = builder.add(sums, builder.sext(terms, sums.type))
        builder.store(sums, into, align=1)

    return types.void(totals, types.intp, source, types.intp), generate


def _choice(order: str, kind: Any) -> Any:
    """The signature and the code that pick the first of two numbers if `first order second`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(kind, types.Float):
            flags = ["nnan", "nsz"]
            wins = builder.fcmp_ordered(order, *arguments, flags=flags)
            return builder.select(wins, *arguments, flags=flags)
        compare = builder.icmp_signed if kind.signed else builder.icmp_unsigned
        return builder.select(compare(order, *arguments), *arguments)

    return kind(kind, kind), generate


# Numba compiles `min` and `max` anew for each pair of types, which slows the first run, and its
# care for NaN keeps loops over them from using vectors.
@intrinsic  # type: ignore[untyped-decorator]
def lesser(typing: Any, first: Any, second: Any) -> Any:
    """`min` of two numbers that are not NaN."""
    return _choice("<", typing.unify_types(types.unliteral(first), types.unliteral(second)))


@intrinsic  # type: ignore[untyped-decorator]
def greater(typing: Any, first: Any, second: Any) -> Any:
    """`max` of two numbers that are not NaN."""
    return _choice(">", typing.unify_types(types.unliteral(first), types.unliteral(second)))
