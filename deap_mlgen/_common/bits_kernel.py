"""Counting the bits of a word, for kernels."""

import numpy as np

from .compile import helper


@helper
def popcount(word: np.uint64) -> int:
    # LLVM recognises this sequence, and emits the processor's own instruction.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@helper
def lowest_bit(word: np.uint64) -> int:
    return popcount(~word & (word - np.uint64(1)))
