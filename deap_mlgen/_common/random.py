"""Seed streams, and a loan of the global generators that DEAP's operators draw from."""

import random
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .checks import check_integer

RandomState = int | np.random.Generator | np.random.RandomState | None
# A checkpoint holds no rows, and a variant has the rows of its stored benchmark. So these numbers never change.
_INPUT_STREAMS = {
    "train": 0,
    "validation": 1,
    "test": 2,
    "hidden": 10,
    "own rows": 11,
    "scaling": 12,
    "redundant": 13,
    "irrelevant": 14,
    "search rows": 18,
    "splits": 20,
}


def resolve_seed(random_state: Any) -> int:
    """Return a whole number that can be reported, and that repeats the run when passed back."""
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4), "little")
    return check_integer("random_state (the seed)", random_state, 0)


def stream(seed: int, *key: int | str) -> np.random.Generator:
    """Return one of a seed's independent generators. Each use of randomness has its own key, such as `"noise", 3`."""
    numbers = [_INPUT_STREAMS.get(part, zlib.crc32(part.encode())) if isinstance(part, str) else part for part in key]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=numbers))


@contextmanager
def seeded_globals(seed: int, *key: int | str) -> Iterator[None]:
    """Seed `random` and `numpy.random` inside the block, and give the caller's states back after it."""
    python_state = random.getstate()
    numpy_state = np.random.get_state(legacy=False)
    source = stream(seed, *key)
    try:
        random.seed(source.bytes(16))
        np.random.seed(source.integers(2**32))
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def draw_seed() -> int:
    """Return a seed for a kernel or a task, from the generator that DEAP's own operators use."""
    return random.getrandbits(63)
