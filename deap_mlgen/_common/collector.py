"""Fewer runs of the garbage collector, where it would search the whole heap and find nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    usual, *older = gc.get_threshold()
    gc.set_threshold(usual and max(usual, _OBJECTS_BETWEEN_COLLECTIONS))  # 0 means never
    try:
        yield
    finally:
        gc.set_threshold(usual, *older)
