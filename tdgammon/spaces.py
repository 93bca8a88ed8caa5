"""Working space that kernels get as one address, however many arrays it holds.

numba would pass a named tuple by value: nine words for each array, at every call, to run and to compile.
"""

import zlib
from dataclasses import fields
from functools import cached_property
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)


class Space:
    """The base of frozen dataclasses whose fields are C-contiguous arrays, ints, other spaces or None.

    A kernel is compiled apart for a field that is None, without the code that an `is None` test on it rules out. The
    test must be on an argument, so hand the field to an `@inline` function.
    """

    def _members(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @cached_property
    def _numba_type_(self) -> _SpaceType:
        return _SpaceType(type(self).__name__, {name: numba.typeof(each) for name, each in self._members().items()})

    @cached_property
    def _words(self) -> Any:
        return np.array([word for member in self._members().values() for word in _words_of(member)], np.int64)

    @cached_property
    def _address(self) -> int:
        return int(self._words.ctypes.data)

    def __int__(self) -> int:
        return self._address

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._members().values())  # A copy must point at its own arrays.


def _words_of(member: Any) -> list[int]:
    if isinstance(member, np.ndarray):
        assert member.flags.c_contiguous
        return [member.ctypes.data, *member.shape]
    return member._words.tolist() if isinstance(member, Space) else [member or 0]


def _length(kind: Any) -> int:
    """How many words `_words_of` gives for a member of this type."""
    if isinstance(kind, _SpaceType):
        return sum(map(_length, kind.members.values()))
    return 1 + getattr(kind, "ndim", 0)


class _SpaceType(types.Type):
    def __init__(self, name: str, members: dict[str, Any]) -> None:
        self.members = members
        # The name goes into that of every function that takes one, so it is short.
        super().__init__(f"{name}_{zlib.crc32(str(members).encode()):x}")


@register_model(_SpaceType)
class _SpaceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _SpaceType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@infer_getattr
class _SpaceAttributes(AttributeTemplate):
    key = _SpaceType

    def generic_resolve(self, kind: _SpaceType, name: str) -> Any:
        return kind.members.get(name)


@lower_getattr_generic(_SpaceType)
def _read_member(context: Any, builder: Any, kind: _SpaceType, words: Any, name: str) -> Any:
    member, before = kind.members[name], list(kind.members.values())[: list(kind.members).index(name)]
    words = builder.gep(words, [_WORD(sum(map(_length, before)))], inbounds=True)
    if isinstance(member, _SpaceType):
        return words
    if member == types.none:
        return context.get_dummy_value()
    first, *shape = loads = [builder.load(builder.gep(words, [_WORD(at)], True)) for at in range(_length(member))]
    for each in loads:
        each.set_metadata("invariant.load", builder.module.add_metadata([]))
    if not isinstance(member, types.Array):
        return first
    array = context.make_array(member)(context, builder)
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(member.dtype)))]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    populate_array(array, builder.inttoptr(first, array.data.type), shape, strides, strides[-1], None)
    return array._getvalue()


@unbox(_SpaceType)
def _unbox_space(_: _SpaceType, space: Any, unboxing: Any) -> NativeValue:
    """From a `Space`, or from its address."""
    address = unboxing.pyapi.number_long(space)
    with unboxing.builder.if_then(cgutils.is_null(unboxing.builder, address), likely=False):
        unboxing.builder.ret(address)  # Ctrl-C came just now.
    words = unboxing.builder.bitcast(unboxing.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    unboxing.pyapi.decref(address)
    return NativeValue(words)
