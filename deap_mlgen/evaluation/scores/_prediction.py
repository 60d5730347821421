"""What a score is computed from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ._counts import Counts, count

UNDEFINED_RULES = ("zero", "skip", "mulan")


@dataclass(frozen=True)
class Prediction:
    """The true labels, what a learner says of them, and the rules of scoring. What scores share is worked out once."""

    true: Any
    labels: Any = None
    beta: float = 1.0
    undefined: str = "zero"

    @cached_property
    def counts(self) -> dict[str, Counts]:
        return count(self.true, self.labels)
