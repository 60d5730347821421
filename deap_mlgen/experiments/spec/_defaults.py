"""The defaults that have changed between releases.

A folder keeps the defaults that it was begun with, so its spec keeps its meaning. Whatever those are, a task's id holds
each resolved setting that differs from the first release's default, so no result is ever taken for another's.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Defaults:
    """What a spec gets for the settings that it leaves out."""

    fit: str | None = None  # None leaves it to the recipe
    undefined: str = "auto"
    keeps_guards: bool = True  # whether the recipe's penalties stay beside those that a search lists
    first_duels: bool = False  # whether duels and difficulties search with the sizes and penalties of release 0.1
    binary_chains: bool = False  # whether the learners ecc and eccg pass on 0 or 1, and not probabilities
    flat_twins: bool = False  # whether twins may have unlabelled rows and no hierarchy, whatever their originals have


FIRST_RELEASE = Defaults(
    fit="splits", undefined="zero", keeps_guards=False, first_duels=True, binary_chains=True, flat_twins=True
)
