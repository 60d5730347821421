"""The rules during a visit to a label: the rows that they leave it, and the other labels that change with it."""

import math
from typing import NamedTuple

import numpy as np

from ..._common.bits_kernel import popcount
from ..._common.compile import helper
from ..._common.reference_kernel import by_reference
from ...hypothesis._rules_kernel import Conditions, restrict
from ..targets._tally_kernel import Tally, contribution, insert, withdraw
from ._shape_kernel import SearchState, copy_values


@by_reference
class RuleState(NamedTuple):
    """Its labels are those of all stages so far. The tally lacks the first `n_apart`."""

    n_apart: int
    dependents: np.ndarray  # a row for each label, True for those that can change with it
    has_dependents: np.ndarray
    insides: np.ndarray  # each label's bitset before the rules
    columns: np.ndarray  # and after them
    old: np.ndarray  # scratch: a bitset
    part: np.ndarray  # scratch: totals


@helper
def find_room(state: SearchState, conditions: Conditions, rules: RuleState, tally: Tally, label: int) -> bool:
    """Note the rows that the rules leave the label. Return whether they can take any away."""
    allowed, barrier, number = state.allowed, state.barrier, rules.n_apart + label
    copy_values(state.real_rows, allowed)
    restrict(conditions, number, rules.columns, allowed)
    is_confined = conditions.starts[number] < conditions.starts[number + 1]
    state.room[0] = state.room[1] = 0
    for word in range(len(allowed)):
        state.room[0] += popcount(allowed[word]) * (word < tally.bounds[1])
        state.room[1] += popcount(allowed[word])
        for bit in range(64 if is_confined else 0):
            barrier[64 * word + bit] = 0.0 if (allowed[word] >> np.uint64(bit)) & np.uint64(1) else -math.inf
    return is_confined


@helper
def follow(conditions: Conditions, rules: RuleState, tally: Tally, label: int, column: np.ndarray) -> bool:
    """Bring the tally's other labels in line with this column of a withdrawn label. Return whether any has changed.

    Nothing undoes that after a move that is turned down: the next call starts from wherever they are.
    """
    columns, number, has_changed = rules.columns, rules.n_apart + label, False
    copy_values(column, columns[number])
    for other in conditions.order[: len(columns) if rules.has_dependents[number] else 0]:
        if rules.dependents[number, other]:
            new, place, differences = columns[other], other - rules.n_apart, np.uint64(0)
            copy_values(rules.insides[other], new)
            restrict(conditions, other, columns, new)
            for word in range(len(new)):
                differences |= new[word] ^ tally.bits[word, place]
            if differences:
                withdraw(tally, place, rules.old, rules.part)
                contribution(tally, place, tally.bits.shape[1], new, rules.part)
                insert(tally, place, new, rules.part)
                has_changed = True
    return has_changed
