"""The decorators that compile kernels. Only files named `*_kernel.py` import them, since they load numba.

A new user waits for this, so a helper is compiled only once, and optimised only as a part of each kernel.
"""

import hashlib
import logging
import pickle
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core import caching, codegen, compiler, registry, serialize

from .collector import collecting_rarely

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _fingerprint(path: str) -> str:
    """Return a hash of the processor, of a kernel's file, and of each file of ours that it imports, directly or not."""
    sources = {}
    waiting = {Path(path)}
    while waiting:
        file = waiting.pop()
        sources[file] = file.read_text(encoding="utf-8")
        for dots, module in re.findall(r"^from (\.+)([\w.]*) import", sources[file], re.MULTILINE):
            stem = file.parents[len(dots) - 1].joinpath(*module.split("."))
            waiting |= {stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")} - sources.keys()
    # Unlike nodes that share a home folder would otherwise write files of the same name.
    processor = numba.config.CPU_NAME or llvm.get_host_cpu_name(), codegen.get_host_cpu_features()
    described = repr((processor, numba.config.CPU_FEATURES, sorted(sources.values())))
    return hashlib.sha256(described.encode()).hexdigest()[:10]


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process, or worse, run."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        code = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(code), code

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        return super().rebuild(context, pickle.loads(stored[1])) if zlib.crc32(stored[1]) == stored[0] else None


class _Cache(caching.FunctionCache):
    """A cache whose faults cost only the time to compile."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()  # or a damaged index would refuse every later save
            return None
        return found if found is not None and found.signature.args == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


class _Linked(codegen.JITCodeLibrary):
    """Code that is optimised as a whole, and not also function by function."""

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = True
        tuning.loop_unrolling = tuning.loop_interleaving = False  # they double the code, and gain nothing here
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _Unfinished(_Linked):
    """A helper's code. Numba would link it, optimise it, and make machine code of it, again at each level of calls."""

    called: tuple[codegen.CodeLibrary, ...] = ()  # directly or not, each after one of its callers

    def add_linking_library(self, library: codegen.CodeLibrary) -> None:
        if library not in self.called:
            self.called += (library,)

    def _optimize_final_module(self) -> None:
        """That is left to the kernel that it is linked into."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _explain_the_pause() -> None:
    logging.getLogger("deap_mlgen").warning("deap-mlgen: compiling for this machine; later runs start from the cache")


class _KernelCompiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> compiler.CompileResult:
        _explain_the_pause()
        if not self.state.flags.nrt:  # with no references to count, numba's own passes have nothing to prune
            self.state.library = _Linked(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
        with collecting_rarely():
            return super().compile_extra(function)


class _HelperCompiler(compiler.Compiler):
    def define_pipelines(self) -> list[compiler.PassManager]:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "helper")
        self.state.flags.no_compile = True
        (pipeline,) = super().define_pipelines()
        # These look for array expressions and closures, which a helper cannot have.
        needless = compiler.NopythonRewrites, compiler.InlineClosureLikes
        pipeline.passes = [step for step in pipeline.passes if step[0] not in needless]
        pipeline.finalize()
        return [pipeline]


class _Helper(registry.CPUDispatcher):
    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Compile once for all integers, and not for each that is written out in a call."""
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)

    def add_overload(self, compiled: compiler.CompileResult) -> None:
        key = object()  # in place of the machine code, by which numba finds what to link
        self.overloads[compiled.signature.args] = compiled._replace(entry_point=key)
        self.targetctx.insert_user_function(key, compiled.fndesc, [compiled.library, *compiled.library.called])


def kernel(function: _Function, **options: bool) -> _Function:
    """Compile on first use, and keep the machine code on disk where any cache folder can be written.

    Fast-math stays off: it reorders sums, and one seed must give the same bytes everywhere.
    """
    # Numba sees only a kernel's own file change. With this name it also recompiles when an imported one has.
    function.__qualname__ += f"_{_fingerprint(function.__code__.co_filename)}"
    compiled = numba.njit(function, pipeline_class=_KernelCompiler, **_OPTIONS, **options)
    with suppress(RuntimeError):  # a read-only install, and no home folder to write to
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)


def threaded_kernel(function: _Function) -> _Function:
    """Compile a bare kernel that lets other threads run meanwhile. It must write to no array that they share."""
    return kernel(function, nogil=True, _nrt=False)


def bare_kernel(function: _Function) -> _Function:
    """Compile a kernel that allocates nothing and returns no array. It is quicker both to compile and to call."""
    return kernel(function, _nrt=False)


def entry_point(compiled: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """Return a kernel's code for arguments of these very types, which take longer to look up than a short call."""
    return compiled.compile(tuple(map(numba.typeof, arguments)))


def helper(function: _Function) -> _Function:
    """Compile as a part of the kernels that call it. It cannot allocate. Called from Python, it runs as Python."""
    options = _OPTIONS | {"nopython": True, "_nrt": False, "no_cpython_wrapper": True}
    return cast(_Function, _Helper(function, targetoptions=options, pipeline_class=_HelperCompiler))
