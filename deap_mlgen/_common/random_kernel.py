"""SplitMix64 for kernels. Its state is one word in an array, so a kernel is a pure function of its seed."""

import math

import numpy as np

from .compile import helper

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@helper
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@helper
def uniform(state: np.ndarray) -> float:
    """Return a number in [0, 1)."""
    state[0] += GOLDEN
    return float(scramble(state[0]) >> np.uint64(11)) * 2.0**-53


@helper
def below(state: np.ndarray, stop: int) -> int:
    return int(uniform(state) * stop)


@helper
def log_uniform(state: np.ndarray, low: float, high: float) -> float:
    return low * (high / low) ** uniform(state)


@helper
def normal(state: np.ndarray) -> float:
    """Return a standard normal number, by the polar method."""
    while True:
        x = 2 * uniform(state) - 1
        y = 2 * uniform(state) - 1
        square = x * x + y * y
        if 0 < square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)
