"""A numba value that holds one float32 for each of 64 chains, in vector registers.

numba vectorises a loop over chains, but stores the running sums after every term. These
operations keep them in registers. LLVM splits them to fit whatever vectors the machine has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_typed_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(matrix.data, _VECTOR.as_pointer()), [arguments[1]])


@_typed_intrinsic
def load(typing: Any, matrix: Any, row: Any) -> Any:
    """A row of a C-ordered float32 matrix that has LANES columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), align=4)

    return _lanes(matrix, types.int64), emit


@_typed_intrinsic
def store(typing: Any, matrix: Any, row: Any, values: Any) -> Any:
    """Overwrite a row of such a matrix."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=4)

    return types.void(matrix, types.int64, _lanes), emit


@_typed_intrinsic
def splat(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _lanes(types.float32), emit


@_typed_intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return _lanes(_lanes, _lanes, _lanes), emit
