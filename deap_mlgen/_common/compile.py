"""The decorator that compiles a kernel. Only files named `*_kernel.py` import it, since it loads numba."""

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
from numba.core import caching, codegen, event, serialize
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])


@cache
def _fingerprint(path: str) -> str:
    """Return a hash of the processor, of a kernel's file, and of each file of ours that it imports, directly or not."""
    sources, waiting = {}, {Path(path)}
    while waiting:
        file = waiting.pop()
        sources[file] = file.read_text(encoding="utf-8")
        for dots, module in re.findall(r"^from (\.+)([\w.]*) import", sources[file], re.MULTILINE):
            stem = file.parents[len(dots) - 1].joinpath(*module.split("."))
            waiting |= {stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")} - sources.keys()
    # Unlike nodes that share a home folder would otherwise write files of the same name.
    processor = numba.config.CPU_NAME or codegen.ll.get_host_cpu_name(), codegen.get_host_cpu_features()
    return hashlib.sha256(repr((processor, numba.config.CPU_FEATURES, sorted(sources.values()))).encode()).hexdigest()[
        :10
    ]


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


def kernel(function: _Function, **options: bool) -> _Function:
    """Compile on first use, and keep the machine code on disk where any cache folder can be written.

    Fast-math stays off: it reorders sums, and one seed must give the same bytes everywhere.
    """
    # Numba sees only a kernel's own file change. With this name it also recompiles when an imported one has.
    function.__qualname__ += f"_{_fingerprint(function.__code__.co_filename)}"
    compiled = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # a read-only install, and no home folder to write to
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)


def threaded_kernel(function: _Function) -> _Function:
    """Compile a kernel that lets other threads run meanwhile. It must write to no array that they share."""
    return kernel(function, nogil=True)


def bare_kernel(function: _Function) -> _Function:
    """Compile a kernel that allocates nothing and returns no array, so that no time goes on counting references."""
    return kernel(function, _nrt=False)


def entry_point(compiled: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """Return a kernel's code for arguments of these very types, which take longer to look up than a short call."""
    return compiled.compile(tuple(map(numba.typeof, arguments)))


def helper(function: _Function) -> _Function:
    """Compile as a part of the kernels that call it. It cannot allocate, so no time goes on counting references."""
    return cast(_Function, register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)(function))


def shared_helper(function: _Function) -> _Function:
    """Compile a large helper once. A plain one is compiled again for each kind of caller."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(function, error_model="numpy", **options))


class _CompilationNotice(event.Listener):
    """Explains the pause of a first run, once."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and str(started.data["dispatcher"].py_func.__module__).startswith("deap_mlgen."):
            self.given = True
            logging.getLogger("deap_mlgen").warning(
                "deap-mlgen: compiling for this machine; later runs start from the cache"
            )

    def on_end(self, ended: Any) -> None:
        """Numba requires both methods."""


event.register("numba:compile", _CompilationNotice())
