"""Sixteen float32 values that kernels handle as one, with + − * / and a few functions.

numba's own vectoriser keeps sums in memory and gives up on loops this short. LLVM maps this type
to whatever vector registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
Lanes: TypeAlias = Any
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("SparsitronLanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, array, *arguments), align=1)
        return values if array.dtype == types.float32 else builder.sitofp(values, _VECTOR)

    if array.layout == "C" and array.dtype in (types.float32, types.int8):
        return _lanes(array, types.intp), generate
    return None


def _store(_: Any, array: Any, index: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)

    if array.layout == "C" and array.dtype == types.float32:
        return types.void(array, types.intp, _lanes), generate
    return None


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two vectors, in which a number stands for sixteen copies of itself."""

    def typed(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            a = _as_vector(context, builder, arguments[0], left)
            return emit(builder, a, _as_vector(context, builder, arguments[1], right))

        return _lanes(left, right), generate

    return intrinsic(typed)


def _define(symbol: Any, instruction: str) -> None:
    function = _lanewise(lambda b, x, y: getattr(b, instruction)(x, y, flags=["contract"]))

    def choose(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return function(left, right)

        return apply if _lanes in (left, right) else None

    overload(symbol)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

load = intrinsic(_load)
"""load(array, index): the sixteen values from a flat index on. Bounds are not checked."""
store = intrinsic(_store)
minimum = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
maximum = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
