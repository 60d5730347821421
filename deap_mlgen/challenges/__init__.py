"""Searches whose fitness trains learners: a chosen difficulty, a duel, and a twin that is as hard as its original."""

from ._difficulty import Difficulty
from ._duel import check_duel, duel, make_duel_toolbox
from ._search import with_defaults, with_first_defaults
from ._twin import check_difficulty_twin, difficulty_twin

__all__ = ["Difficulty", "difficulty_twin", "duel", "make_duel_toolbox"]
