"""A vector of 32-bit integers for kernels, which LLVM splits into the registers of the CPU at hand.

Lanes take `+ - & ^` with lanes. Nothing here checks bounds, and arrays must be contiguous.
Numba's cache watches only a kernel's own file: after a change here, delete `__pycache__`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from .support import intrinsic

LANES = 64
WORD_BITS = 32

_WORD = ir.IntType(WORD_BITS)
_BYTE = ir.IntType(8)
_VECTOR = ir.VectorType(_WORD, LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("gibbs_lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, target: Any) -> Any:
    """The first two arguments, an array and a flat index, as a pointer to `target`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), target.as_pointer())


def _repeat(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, count)(None), value, _WORD(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_WORD, count)(None))


@intrinsic
def spread(typing_context: Any, word: Any) -> Any:
    """The word in every lane."""
    return _lanes(types.int32), lambda context, builder, signature, arguments: _repeat(builder, arguments[0], LANES)


@intrinsic
def load(typing_context: Any, words: Any, start: Any) -> Any:
    """`LANES` words of an int32 array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, _VECTOR), align=WORD_BITS // 8)

    return _lanes(words, types.intp), build


@intrinsic
def popcounts(typing_context: Any, words: Any) -> Any:
    """The ones in each lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.ctpop.v{LANES}i{WORD_BITS}"
        count = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), name)
        return builder.call(count, arguments)

    return _lanes(_lanes), build


@intrinsic
def store_negative(typing_context: Any, flags: Any, start: Any, words: Any) -> Any:
    """Write whether each lane is below zero to `LANES` places of a bool array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        negative = builder.zext(builder.icmp_signed("<", arguments[2], _VECTOR(None)), ir.VectorType(_BYTE, LANES))
        builder.store(negative, _pointer(context, builder, signature, arguments, negative.type), align=1)

    return types.void(flags, types.intp, _lanes), build


@intrinsic
def plane_word(typing_context: Any, codes: Any, start: Any, plane: Any) -> Any:
    """One bit from each of `WORD_BITS` codes of a uint8 array, the first code's lowest."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_BYTE, WORD_BITS)
        loaded = builder.load(_pointer(context, builder, signature, arguments, vector), align=1)
        mask = _repeat(builder, builder.shl(_BYTE(1), arguments[2]), WORD_BITS)
        return builder.bitcast(builder.icmp_unsigned("!=", builder.and_(loaded, mask), vector(None)), _WORD)

    return types.int32(codes, types.intp, types.uint8), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, _, arguments: getattr(builder, instruction)(*arguments)

    overload(operation)(
        lambda left, right: (lambda left, right: apply(left, right)) if left == right == _lanes else None
    )


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.and_, "and_")
_define(operator.xor, "xor")
