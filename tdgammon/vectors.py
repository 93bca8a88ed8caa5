"""Explicit vectors for kernels: immutable values of a fixed number of lanes, with the usual operators.

They are LLVM's generic vectors, so they compile for any processor.
A number beside a vector is converted to the vector's element type and copied to every lane.
Operations that name lanes (`lane`, `lane_numbers`, `swap`, `pick`, `bits`, `from_bits`)
 need a length that is a power of two.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from tdgammon.jit import inline

type Vector = Any
type Array = NDArray[Any]

LANES = 16
ALIGNMENT = 64

# numba has no float16 arrays, so a uint16 array stands for one: `load` and `store` convert.
# An x86 processor without F16C cannot convert, and keeps such arrays in float32.
_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
HALF = (
    np.uint16 if "+f16c" in _FEATURES or binding.get_process_triple().startswith(("arm64", "aarch64")) else np.float32
)

REGISTER_LANES = 16 if "+avx512bw" in _FEATURES else 8

_LOADS_AS = {types.uint16: types.float32, types.uint8: types.int8}
_INT16, _INT32, _INT64 = map(ir.IntType, (16, 32, 64))

# Four lanes of each eight, and then the other fours. That is the order in which x86 and ARM interleave registers.
WEAVING_ORDER = sorted(range(2 * REGISTER_LANES), key=lambda lane: lane & 4)
# LLVM does not find this instruction by itself.
_MULTIPLY_AND_ADD = {"+avx512bw": "llvm.x86.avx512.pmaddw.d.512", "+avx2": "llvm.x86.avx2.pmadd.wd"}


def padded(count: int) -> int:
    """Round up to whole vectors."""
    return -(-count // LANES) * LANES


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """Like `np.zeros`, starting on a cache line."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % ALIGNMENT
    return raw[start : start + size].view(dtype).reshape(shape)


class VectorType(types.Type):
    """LLVM falls back to scalars unless a length is a power of two, so any other vector is held as a row of pieces."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes, self.piece_lanes = dtype, lanes, lanes & -lanes
        self.pieces = lanes // self.piece_lanes
        super().__init__(f"vector_{dtype}_{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        piece = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.piece_lanes)
        super().__init__(manager, kind, piece if kind.pieces == 1 else ir.ArrayType(piece, kind.pieces))


def _piece_type(context: Any, kind: VectorType) -> Any:
    return ir.VectorType(context.get_value_type(kind.dtype), kind.piece_lanes)


def _split(builder: Any, vector: Any) -> list[Any]:
    return list(cgutils.unpack_tuple(builder, vector)) if isinstance(vector.type, ir.ArrayType) else [vector]


def _joined(builder: Any, pieces: list[Any]) -> Any:
    return pieces[0] if len(pieces) == 1 else cgutils.pack_array(builder, pieces)


def _piecewise(builder: Any, emit: Callable[..., Any], *vectors: Any) -> Any:
    return _joined(builder, list(map(emit, *(_split(builder, vector) for vector in vectors), strict=True)))


def _shuffle(builder: Any, vector: Any, order: list[int], following: Any = None) -> Any:
    return builder.shuffle_vector(vector, following or vector, ir.Constant(ir.VectorType(_INT32, len(order)), order))


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    blank = ir.Constant(_piece_type(context, wanted), None)
    first = builder.insert_element(blank, context.cast(builder, value, given, wanted.dtype), _INT32(0))
    return _joined(builder, [_shuffle(builder, first, [0] * wanted.piece_lanes)] * wanted.pieces)


def _common(left: Any, right: Any) -> VectorType | None:
    """The type of an operation on two like vectors, or on a vector and a number."""
    for vector, other in (left, right), (right, left):
        if isinstance(vector, VectorType) and (other == vector or isinstance(other, types.Number)):
            return vector
    return None


def _define(operators: list[Any], on_floats: str, on_integers: str, comparison: str = "") -> None:
    def result(left, right):  # type: ignore[no-untyped-def]
        kind = _common(left, right)
        return VectorType(types.boolean, kind.lanes) if kind and comparison else kind

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = _common(*signature.args)
        assert kind is not None
        values = [_spread(context, builder, *pair, kind) for pair in zip(args, signature.args, strict=True)]
        emit = getattr(builder, on_floats if kind.dtype == types.float32 else on_integers)
        return _piecewise(builder, partial(emit, comparison) if comparison else emit, *values)

    for each in operators:
        type_callable(each)(lambda context: result)
        for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
            lower_builtin(each, *operands)(lower)


_define([operator.add, operator.iadd], "fadd", "add")
_define([operator.sub, operator.isub], "fsub", "sub")
_define([operator.mul, operator.imul], "fmul", "mul")
_define([operator.truediv], "fdiv", "")
_define([operator.and_, operator.iand], "", "and_")
_define([operator.or_, operator.ior], "", "or_")
_define([operator.xor], "", "xor")
_define([operator.lshift], "", "shl")
_define([operator.rshift], "", "ashr")
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _define([getattr(operator, _name)], "fcmp_ordered", "icmp_signed", _symbol)


def _operation(typer: Callable[..., Any]) -> Any:
    """Make an intrinsic of a function from argument types to (result type, code generator)."""
    return intrinsic(prefer_literal=True)(typer)


def _addresses(context: Any, builder: Any, signature: Any, args: Any, vector: VectorType) -> list[Any]:
    """A pointer for each piece of a vector, into the array in args[0] at the index or indices in args[1]."""
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, args[0])
    if isinstance(index_kind, types.BaseTuple):
        given = list(zip(cgutils.unpack_tuple(builder, args[1]), index_kind, strict=True))
    else:
        given = [(args[1], index_kind)]
    indices = [context.cast(builder, value, each, types.intp) for value, each in given]
    if context.enable_boundscheck:
        last = [*indices[:-1], builder.add(indices[-1], _INT64(vector.lanes - 1))]
        cgutils.get_item_pointer(context, builder, kind, array, last, boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, indices, boundscheck=context.enable_boundscheck)
    element = ir.HalfType() if kind.dtype == types.uint16 else context.get_data_type(kind.dtype)
    pointer = builder.bitcast(pointer, ir.VectorType(element, vector.piece_lanes).as_pointer())
    return [builder.gep(pointer, [_INT32(piece)]) for piece in range(vector.pieces)]


def _lanes(width: Any) -> int | None:
    return width.lanes if isinstance(width, VectorType) else getattr(width, "literal_value", None)


def _call(builder: Any, name: str, result: Any, *args: Any, fastmath: tuple[str, ...] = ()) -> Any:
    declared = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, [a.type for a in args]), name)
    return builder.call(declared, args, fastmath=fastmath)


@_operation
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """Read consecutive elements. `width` is a constant, or a vector with the number of lanes wanted."""
    lanes = _lanes(width)
    if lanes is None:
        return None
    kind = VectorType(_LOADS_AS.get(array.dtype, array.dtype), lanes)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pieces = [builder.load(pointer, align=1) for pointer in _addresses(context, builder, signature, args, kind)]
        return _joined(builder, [builder.fpext(piece, _piece_type(context, kind)) for piece in pieces])

    return kind(array, index, width), lower


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector over consecutive elements."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = _addresses(context, builder, signature, args, vector)
        for pointer, piece in zip(pointers, _split(builder, args[2]), strict=True):
            builder.store(builder.fptrunc(piece, pointer.type.pointee), pointer, align=1)

    return types.none(array, index, vector), lower


@_operation
def zeros(_: Any, width: Any) -> Any:
    """A float32 vector of zeros. `width` is as in `load`."""
    lanes = _lanes(width)
    if lanes is None:
        return None
    kind = VectorType(types.float32, lanes)
    return kind(width), lambda context, *_: ir.Constant(context.get_value_type(kind), None)


@_operation
def length(_: Any, vector: Any) -> Any:
    """The number of lanes."""
    return types.int64(vector), lambda *_: _INT64(vector.lanes)


@_operation
def lane_numbers(_: Any, like: Any) -> Any:
    """0, 1, 2 and so on, in a vector of the same type as `like`."""
    return like(like), lambda context, *_: ir.Constant(context.get_value_type(like), list(range(like.lanes)))


@_operation
def lane(_: Any, vector: Any, index: Any) -> Any:
    """The number in one lane."""
    return vector.dtype(vector, types.intp), lambda _, builder, __, args: builder.extract_element(*args)


@_operation
def where(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """Lane by lane, `yes` where the condition holds and `no` elsewhere. One of the two may be a number."""
    kind = _common(yes, no)
    assert kind is not None

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        choices = _spread(context, builder, args[1], yes, kind), _spread(context, builder, args[2], no, kind)
        return _piecewise(builder, builder.select, args[0], *choices)

    return kind(condition, yes, no), lower


@_operation
def swap(_: Any, vector: Any, distance: Any) -> Any:
    """Exchange neighbouring groups of `distance` lanes, a constant power of two."""
    if not isinstance(distance, types.IntegerLiteral):
        return None
    order = [each ^ distance.literal_value for each in range(vector.lanes)]
    return vector(vector, distance), lambda _, builder, __, args: _shuffle(builder, args[0], order)


@_operation
def pick(_: Any, vector: Any, order: Any) -> Any:
    """The lanes of `vector` that the integer vector `order` names."""

    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        result = args[0]
        for each in map(_INT32, range(vector.lanes)):
            chosen = builder.extract_element(args[0], builder.extract_element(args[1], each))
            result = builder.insert_element(result, chosen, each)
        return result

    return vector(vector, order), lower


@_operation
def bits(_: Any, condition: Any) -> Any:
    """A comparison's lanes as the bits of an integer, lane 0 lowest."""

    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(condition.lanes)), _INT64)

    return types.int64(condition), lower


@_operation
def from_bits(_: Any, mask: Any, width: Any) -> Any:
    """The reverse of `bits`. `width` is as in `load`."""
    lanes = _lanes(width)
    if lanes is None:
        return None

    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.bitcast(builder.trunc(args[0], ir.IntType(lanes)), ir.VectorType(cgutils.bool_t, lanes))

    return VectorType(types.boolean, lanes)(types.int64, width), lower


@_operation
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, in the vector's element type."""

    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        folded = reduce(builder.fadd, _split(builder, args[0]))
        element, lanes = folded.type.element, vector.piece_lanes
        if vector.dtype != types.float32:
            return _call(builder, f"llvm.vector.reduce.add.v{lanes}{element}", element, folded)
        name = f"llvm.vector.reduce.fadd.v{lanes}f32"
        return _call(builder, name, element, element(-0.0), folded, fastmath=("reassoc",))

    return vector.dtype(vector), lower


@_operation
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total`s of four float vectors of one register, and then four zeros. They share their shuffles."""

    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        def neighbours_added(first: Any, second: Any) -> Any:
            evens = [at + step for at in range(0, a.lanes, 4) for step in (0, 2, a.lanes, a.lanes + 2)]
            return builder.fadd(*(_shuffle(builder, first, [each + odd for each in evens], second) for odd in (0, 1)))

        fours = neighbours_added(neighbours_added(*args[:2]), neighbours_added(*args[2:]))
        sums = reduce(builder.fadd, (_shuffle(builder, fours, list(range(at, at + 4))) for at in range(0, a.lanes, 4)))
        return _shuffle(builder, sums, list(range(8)), ir.Constant(sums.type, None))

    return VectorType(types.float32, 8)(a, b, c, d), lower


def _registers(builder: Any, vector: Any) -> list[Any]:
    """A vector of int16, cut into those that fill one register each."""
    size = len(WEAVING_ORDER)
    return [_shuffle(builder, vector, list(range(at, at + size))) for at in range(0, vector.type.count, size)]


def _concatenated(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    low, high = _concatenated(builder, parts[: len(parts) // 2]), _concatenated(builder, parts[len(parts) // 2 :])
    return _shuffle(builder, low, list(range(2 * low.type.count)), high)


@_operation
def woven(_: Any, first: Any, second: Any) -> Any:
    """The lanes of two int16 vectors in pairs, one from each. Within a register they come in `WEAVING_ORDER`."""
    starts = range(0, first.lanes, len(WEAVING_ORDER))
    order = [start + each + side for start in starts for each in WEAVING_ORDER for side in (0, first.lanes)]
    kind = VectorType(types.int16, 2 * first.lanes)
    return kind(first, second), lambda _, builder, __, args: _shuffle(builder, args[0], order, args[1])


@_operation
def pair_products(_: Any, pairs: Any, factors: Any) -> Any:
    """For each pair of int16 lanes, its dot product with the two int16 that the int32 `factors` holds."""
    instruction = next((name for feature, name in _MULTIPLY_AND_ADD.items() if feature in _FEATURES), None)

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        spread = _spread(context, builder, args[1], factors, VectorType(types.int32, REGISTER_LANES))
        size = len(WEAVING_ORDER)
        repeated = builder.bitcast(spread, ir.VectorType(_INT16, size))

        def multiply(part: Any) -> Any:
            if instruction:
                return _call(builder, instruction, spread.type, part, repeated)
            products = builder.mul(*(builder.sext(each, ir.VectorType(_INT32, size)) for each in (part, repeated)))
            return builder.add(*(_shuffle(builder, products, list(range(side, size, 2))) for side in (0, 1)))

        return _concatenated(builder, list(map(multiply, _registers(builder, args[0]))))

    return VectorType(types.int32, pairs.lanes // 2)(pairs, factors), lower


def _conversion(dtype: Any, instruction: str) -> Any:
    def convert(_: Any, vector: Any) -> Any:
        kind = VectorType(dtype, vector.lanes)

        def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return _piecewise(builder, partial(getattr(builder, instruction), typ=_piece_type(context, kind)), args[0])

        return kind(vector), lower

    return _operation(convert)


to_floats = _conversion(types.float32, "sitofp")
to_integers = _conversion(types.int32, "fptosi")
narrowed = _conversion(types.int16, "trunc")
widened = _conversion(types.int32, "sext")
bits_as_floats = _conversion(types.float32, "bitcast")
floats_as_bits = _conversion(types.int32, "bitcast")


def _bit_operation(emit: Callable[[Any, Any], Any]) -> Any:
    return _operation(lambda _, mask: (types.int64(types.int64), lambda _, builder, __, args: emit(builder, args[0])))


count_bits = _bit_operation(lambda builder, mask: builder.ctpop(mask))
reverse_bits = _bit_operation(lambda builder, mask: builder.bitreverse(mask))
# With no bit set, the lowest is 64 and the highest is -1.
lowest_bit = _bit_operation(lambda builder, mask: builder.cttz(mask, cgutils.false_bit))
highest_bit = _bit_operation(lambda builder, mask: builder.sub(_INT64(63), builder.ctlz(mask, cgutils.false_bit)))


@inline
def larger(first: Vector, second: Vector) -> Vector:
    return where(first > second, first, second)


@inline
def smaller(first: Vector, second: Vector) -> Vector:
    return where(first < second, first, second)
