"""The compile decorators. They and `spaces.py` use private parts of numba, so pyproject.toml caps its version.

Kernels release the GIL, allocate nothing and check no bounds: callers own and validate every buffer.
"""

import logging
import pickle
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import takewhile
from typing import Any, cast

import llvmlite
import numba
from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from tdgammon.cache import fetch, store
from tdgammon.sources import note_source
from tdgammon.spaces import Space

_PARTS = {
    "game.moves": "the rules",
    "network": "the network",
    "encoding.features": "its inputs",
    "engine.choice": "the choice of plays",
    "engine.leaves": "the search",
    "engine.endings": "exact endings",
    "engine.cube": "the cube",
    "engine.stepping": "games in batches",
    "training": "the learning rule",
}
# The machine code that this process has, by the name of its function.
_in_memory: dict[str, Any] = {}


@cache
def _say_once(words: str) -> None:
    logging.getLogger("tdgammon").info(words)


def _announce(module: str) -> None:
    _say_once("Compiling for this machine. Later runs start at once.")
    if part := next((part for name, part in _PARTS.items() if f"{module}.".startswith(f"tdgammon.{name}.")), None):
        _say_once(f"  {part}")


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
        if not (stored := fetch(self.function, self._variant(signature, context.codegen()))):
            _announce(self.function.__module__)
            return None
        rtsys.initialize(context)
        name, callees, reduced = pickle.loads(stored)
        for callee, code in callees.items():
            if callee not in _in_memory:
                _in_memory[callee] = context.codegen().unserialize_library(code)
        return self._noted(CompileResult._rebuild(context, *reduced), name, callees, reduced[0])

    def save_overload(self, signature: Any, result: Any) -> None:
        """An entry holds the machine code of all that it calls, so it never depends on another."""
        called = (getattr(library, "needs", {}) for library in result.library._linking_libraries)
        callees, reduced = {name: code for needs in called for name, code in needs.items()}, result._reduce()
        name = result.fndesc.llvm_func_name if isinstance(result.library, _MachineLibrary) else None
        store(self.function, dumps((name, callees, reduced)), self._variant(signature, result.codegen))
        self._noted(result, name, callees, reduced[0])

    @staticmethod
    def _noted(result: Any, name: str | None, callees: dict[str, Any], code: Any) -> Any:
        """`name` is that of the function's own machine code, unless it is inlined."""
        result.library.needs = callees | {name: code} if name else callees
        if name:
            _in_memory[name] = result.library
        return result


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Left alone, numba compiles a function again for each constant that it is called with.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _MachineLibrary(JITCodeLibrary):
    """Code that is compiled once, and called by name. numba would optimise a copy of it again in every caller."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        options = binding.create_pipeline_tuning_options(speed_level=3)
        # Hot loops are short, and already work on whole vectors. Unrolling only makes them slower.
        options.loop_vectorization, options.loop_unrolling = True, False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)

    def _get_module_for_linking(self) -> Any:
        """Callers get nothing. numba also learns from this what Python can call, so that has a stand-in."""
        entries = (each.name for each in self._final_module.functions if each.name.startswith("_ZN7cpython"))
        return binding.parse_assembly("".join(f'define linkonce_odr void @"{name}"() {{ret void}}' for name in entries))


class _InlineLibrary(JITCodeLibrary):
    """Code that is only ever copied into its callers, which optimise it. numba would do so at each level of calls."""

    _final_module: Any

    def _optimize_final_module(self) -> None:
        module = self._shared_module = self._final_module
        for function in module.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = binding.Linkage.linkonce_odr
        # numba still writes to these variables, so they alone become machine code.
        kept = [str(each) for each in module.global_variables if "NumbaEnv" in each.name]
        self._final_module = binding.parse_assembly("\n".join(kept))


class _Compiler(Compiler):
    def __init__(self, typing_context: Any, context: Any, _: None, args: Any, result: Any, flags: Any, *rest: Any):
        library = (_InlineLibrary if flags.forceinline else _MachineLibrary)(context.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing_context, context, library, args, result, flags, *rest)


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    # Infinities and NaNs keep their meaning, so that a diverging run can be caught.
    fastmath = {"contract", "reassoc", "arcp", "nsz"}
    common = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy", "fastmath": fastmath}
    dispatcher = _Kernel(function, locals={}, targetoptions=common | options, pipeline_class=_Compiler)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python or other kernels call."""
    return _compile(function, nogil=True, forceinline=False)


def maker[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, for one that makes Python objects. Call it through `unchecked`."""
    return _compile(function, forceinline=False)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It may take and return vectors."""
    return _compile(function, no_cpython_wrapper=True, forceinline=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `helper`, for a function small or hot enough to copy into each caller."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def unchecked(function: Callable[..., Any], *examples: object) -> Callable[..., Any]:
    """A kernel that trusts its arguments to be of the examples' types. For a space, it also takes the address.

    Working out the types of the arguments takes longer than most small kernels do.
    """
    return cast(Callable[..., Any], cast(_Kernel, function).compile(tuple(map(numba.typeof, examples))))


def bound(function: Callable[..., Any], *examples: object) -> Callable[..., Any]:
    """`unchecked`, with the spaces that lead the examples fixed as its first arguments."""
    spaces: list[Any] = list(takewhile(lambda each: isinstance(each, Space), examples))
    call = partial(unchecked(function, *examples), *map(int, spaces))
    vars(call)["spaces"] = spaces  # Their addresses hold for only as long as they live.
    return call
