"""The compile decorators. This is the one module that uses private parts of numba, so pyproject.toml caps its version.

Kernels release the GIL, allocate nothing and check no bounds: callers own and validate every buffer.
"""

import logging
import pickle
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.typeconv import Conversion
from numba.extending import NativeValue, lower_cast, models, register_model, typeof_impl, unbox

from tdgammon.cache import fetch, store
from tdgammon.sources import note_source

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _announce_compiling() -> None:
    logging.getLogger("tdgammon").info("Compiling for this machine. Later runs start at once.")


class _Cache:
    """One entry per source, signature and processor. numba's own cache misses edits to imports, and trusts damage."""

    cache_path = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        note_source(function.__module__)

    @staticmethod
    def _variant(signature: Any, codegen: Any) -> str:
        toolchain = sys.version, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK
        return f"{tuple(signature)}{toolchain}{codegen.magic_tuple()}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        if stored := fetch(self.function, self._variant(signature, context.codegen())):
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *pickle.loads(stored))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        store(self.function, dumps(result._reduce()), self._variant(signature, result.codegen))


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Left alone, numba compiles a function again for each constant that it is called with.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _LinkOnlyLibrary(JITCodeLibrary):
    """Code that is only ever copied into kernels, which optimise it. numba would also do so at each level of calls."""

    _final_module: Any

    def _optimize_final_module(self) -> None:
        module = self._shared_module = self._final_module
        for function in module.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = binding.Linkage.linkonce_odr
        # numba still writes to these variables, so they alone become machine code.
        kept = [str(each) for each in module.global_variables if "NumbaEnv" in each.name]
        self._final_module = binding.parse_assembly("\n".join(kept))


class _LinkOnlyCompiler(Compiler):
    def __init__(self, typing_context: Any, context: Any, _: None, *rest: Any) -> None:
        library = _LinkOnlyLibrary(context.codegen(), "helper")
        library.enable_object_caching()
        super().__init__(typing_context, context, library, *rest)


def _compile(function: Function, compiler: type, **options: bool) -> Function:
    # Infinities and NaNs keep their meaning, so that a diverging run can be caught.
    fastmath = {"contract", "reassoc", "arcp", "nsz"}
    common = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy", "fastmath": fastmath}
    dispatcher = _Kernel(function, locals={}, targetoptions=common | options, pipeline_class=compiler)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that Python or other kernels call."""
    return _compile(function, Compiler, nogil=True)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It may take and return vectors."""
    return _compile(function, _LinkOnlyCompiler, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """Like `helper`, for a function small or hot enough to copy into each caller."""
    return _compile(function, _LinkOnlyCompiler, no_cpython_wrapper=True, forceinline=True)


class _PackedType(types.NamedTuple):
    """A named tuple that comes from Python as one block of memory. Inside a kernel it is like any other."""

    def __init__(self, plain: Any) -> None:
        super().__init__(plain.types, plain.instance_class)
        self.plain, self.name = plain, f"packed {plain}"

    def __unliteral__(self) -> Any:
        return self.plain

    def can_convert_to(self, _: Any, other: Any) -> Any:
        return Conversion.safe if other == self.plain else None


register_model(_PackedType)(models.TupleModel)
lower_cast(_PackedType, types.BaseNamedTuple)(lambda context, builder, packed, plain, value: value)


@unbox(_PackedType)
def _unbox_packed(kind: _PackedType, address: Any, unboxing: Any) -> NativeValue:
    pointer = unboxing.pyapi.long_as_voidptr(address)
    layout = unboxing.context.get_value_type(kind)
    return NativeValue(unboxing.builder.load(unboxing.builder.bitcast(pointer, layout.as_pointer())))


def _words(value: Any) -> list[int]:
    """A value as numba lays it out. An array starts with its two owners, which kernels do without."""
    if isinstance(value, np.ndarray):
        return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]
    if isinstance(value, tuple):
        return [word for each in value for word in _words(each)]
    assert numba.typeof(value) == types.int64
    return [value]


class Packed(int):
    """A named tuple of arrays, ints and such tuples, as one address. Each array would cost a call of a kernel 40 ns."""

    value: tuple[Any, ...]
    _block: Any

    def __new__(cls, value: tuple[Any, ...]) -> "Packed":
        block = np.array(_words(value), np.int64)
        packed = super().__new__(cls, block.ctypes.data)
        packed.value, packed._block = value, block
        return packed

    def __reduce__(self) -> tuple[Any, ...]:
        return Packed, (self.value,)  # A copy must point at its own arrays.


typeof_impl.register(Packed, lambda packed, _: _PackedType(numba.typeof(packed.value)))


def bound(function: Callable[..., Any], first: tuple[Any, ...], *examples: object) -> Callable[..., Any]:
    """A kernel with its first argument fixed and `Packed`. Later calls must match the examples' types, unchecked.

    Working out the types of a tuple of many arrays takes longer than most small kernels do.
    """
    packed = Packed(first)
    return partial(cast(_Kernel, function).compile(tuple(map(numba.typeof, (packed, *examples)))), packed)
