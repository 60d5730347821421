"""What a twin keeps of a real dataset's labels."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..measures import label_correlations, label_counts


@dataclass(frozen=True, eq=False)
class Original:
    n_rows: int
    frequencies: np.ndarray
    correlations: np.ndarray  # as `label_correlations` gives them: 0 for a constant label
    same_as: np.ndarray  # for each label, the first one with the same column: itself, unless it is a repeat
    unlabeled_share: float

    @classmethod
    def of(cls, Y: np.ndarray) -> "Original":
        firsts: dict[bytes, int] = {}
        columns = np.packbits(Y.T, axis=1)
        same_as = [firsts.setdefault(column.tobytes(), label) for label, column in enumerate(columns)]
        unlabeled_share = float(np.mean(~Y.any(axis=1)))
        return cls(len(Y), label_counts(Y) / len(Y), label_correlations(Y), np.array(same_as), unlabeled_share)

    @property
    def digest(self) -> str:
        """Names everything that the search is told."""
        digest = hashlib.sha256(f"{self.n_rows} {self.unlabeled_share!r} {self.same_as.tolist()}".encode())
        digest.update(self.frequencies.tobytes() + self.correlations.tobytes())
        return digest.hexdigest()[:32]
