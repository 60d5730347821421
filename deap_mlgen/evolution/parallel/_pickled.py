"""A value on its way to another process, whose failure to get there cannot break the map that carries it."""

import copyreg
import io
import pickle
from typing import Any, Generic, TypeVar

import cloudpickle
from deap import base

_Value = TypeVar("_Value")


class Pickled(Generic[_Value]):
    """Pickles as bytes, made once and only if it travels. What went wrong on the way is raised by `open`.

    SCOOP and `multiprocessing.Pool` hang, or end the run in silence, on a task or a result that does not unpickle.
    """

    def __init__(self, value: _Value, name: str) -> None:
        self._held, self._name = [value], name
        self._bytes: bytes | None = None
        self._fault = ""

    def open(self) -> _Value:
        if not self._held and self._bytes is not None:
            try:
                self._held = [pickle.loads(self._bytes)]
            except Exception as error:
                self._fault = f"cannot be loaded in another process ({type(error).__name__}: {error})"
        if not self._held:
            raise ValueError(
                f"{self._name} {self._fault}. What goes through map must pickle, and every worker must be able to "
                "import its modules: open files, locks and connections inside the function, or search without map"
            )
        return self._held[0]

    def __getstate__(self) -> dict[str, Any]:
        if self._bytes is None and not self._fault:
            try:
                self._bytes = _dumps(self._held[0])
            except Exception as error:
                self._fault = f"cannot be pickled ({type(error).__name__}: {error})"
        return {**vars(self), "_held": []}


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A user's function may call `toolbox.labels`, which takes the toolbox along. A pool cannot follow it.
        if isinstance(value, base.Toolbox):
            serial = getattr(getattr(getattr(value, "map", None), "func", None), "serial", lambda: map)()
            return copyreg.__newobj__, (type(value),), {**vars(value), "map": serial}  # type: ignore[attr-defined]
        return super().reducer_override(value)


def _dumps(value: Any) -> bytes:
    """Send a script's functions by value, so that a worker sees their globals as they are here, and not at import."""
    file = io.BytesIO()
    try:
        _Pickler(file).dump(value)
    except Exception as error:
        try:
            return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)  # by name, for a function that uses an open file, say
        except Exception:
            raise error from None
    return file.getvalue()
