"""The compile decorators, and a compile cache that notices edits to a kernel's imports.

Kernels release the GIL, allocate nothing and check no bounds: callers own and validate every buffer.
"""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import caching
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

from tdgammon.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (tdgammon[\w.]*) import", re.MULTILINE)


@cache
def _fingerprint(module: str) -> str:
    """Hash a module's source together with that of every module of ours that it imports from."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = "".join(_fingerprint(name.decode()) for name in _IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()


@cache
def _announce_compiling() -> None:
    logging.getLogger("tdgammon").info("Compiling for this machine. Later runs start at once.")


class _Cache(caching.NullCache):
    """One entry per source, signature and processor, so that processes compiling at once cannot mix entries up."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def _entry(self, signature: Any, codegen: Any) -> caching.IndexDataCacheFile:
        toolchain = (sys.version, numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        key = f"{_fingerprint(self.function.__module__)}{tuple(signature)}{toolchain}"
        name = f"{self.function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"
        return caching.IndexDataCacheFile(str(cache_folder()), name, source_stamp=None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # An entry that a power cut left short is compiled and written again.
        with suppress(OSError, EOFError, UnpicklingError):
            if stored := self._entry(signature, context.codegen()).load("code"):
                rtsys.initialize(context)
                return numba.core.compiler.CompileResult._rebuild(context, *stored)
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # A read-only home or a full disk costs only the time to compile again.
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True)
            entry = self._entry(signature, result.codegen)
            entry.flush()
            entry.save("code", result._reduce())


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Left alone, numba compiles a function again for each constant that it is called with.
        return super().get_call_template(tuple(map(unliteral, args)), kws)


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


def bound(function: Callable[..., Any], first: object, *examples: object) -> Callable[..., Any]:
    """A kernel with its first argument fixed. Later calls must match the examples' types, because none is checked.

    Working out the types of a tuple of many arrays takes longer than most small kernels do.
    """
    signature = tuple(map(numba.typeof, (first, *examples)))
    return partial(cast(_Kernel, function).compile(signature), first)
