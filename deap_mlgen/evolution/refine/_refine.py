"""The `refine` alias: compiled local search on one individual."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ..._common.checks import check_integer, check_number
from ..._common.random import draw_seed, seeded_globals
from ...hypothesis import CompiledShape, Shape, check_shapes
from .._alias import unwrap
from .._budget import counting, current_budget
from .._new_shapes import random_shape
from .._objective import Objective
from .._operators import new_shapes, random_region
from ..parallel._batches import Map
from ._climb import Climb, with_regions

if TYPE_CHECKING:
    from ._annealer import Annealer

_BASE_MOVES = 10_000
_MOVES_PER_LABEL = 200
_SHORTEST_PASS = 250
_MOST_ROW_VISITS = 4_000_000_000  # a move visits every row, so this bounds the time of a call
_WIDE_INPUTS = 2_500  # past these a move waits for memory, and the shapes are so free that fewer moves will do
_TWIN_MOVES_PER_LABEL = 800
_TWIN_MOVES_PER_CELL = 10
_TWIN_WORK, _TWIN_WORK_PER_LABEL, _MOST_TWIN_WORK = 4e9, 9e6, 5e10  # a unit takes about a nanosecond
_N_SPARES, _N_VARIED_SPARES, _N_SPARES_WITHOUT_TURNS = 128, 512, 2048
_MOST_SPARE_BYTES = 50_000_000


def refine(
    individual: Any,
    seed: int | None = None,
    max_moves: int | None = None,
    *,
    objective: Objective,
    evaluate: Callable[[Any], tuple[float, ...]],
    new_region: Callable[[], Shape],
    effort: float = 1.0,
    explore: bool = True,
    turn: bool | None = None,
    map: Map = map,
) -> tuple[Any]:
    """Return an improved copy of the individual, with no fitness yet.

    Its attributes `n_moves` and `n_evals` give the moves made, and the calls of a user's `evaluate`.

    Args:
        seed: decides the result; drawn from `random` if None.
        max_moves: a budget for both together. Under one, the search stops as soon as it is on target.
        effort: scales the number of moves.
        explore: False only repairs, changing as little as it takes to get on target.
        turn: whether regions may be rotated. By default they are unless `region` was swapped, since a rotation could
            leave the user's family of regions.
        map: shares out the trials of a user's `evaluate` or penalty. It does not change the result.
    """
    from ._annealer import Annealer
    from ._stepwise import StepwiseWorkspace
    from ._workspace import Workspace

    seed = draw_seed() if seed is None else check_integer("seed", seed, 0)
    usual = round(_usual_moves(objective, explore) * check_number("effort", effort, 0))
    limit = math.inf if max_moves is None else check_integer("max_moves", max_moves, 0)
    account = current_budget()
    if account is not None:
        # A loop that calls nothing else must end too.
        account.spend(0, cost=2 if account.tracking and account.left < 2 else int(not account.moves_count))
        if account.moves_count:
            limit = min(limit, account.left - account.tracking)  # an algorithm has yet to evaluate the result
    budget = int(min(limit, sys.maxsize))
    may_turn = unwrap(new_region) in (random_region, random_shape) if turn is None else bool(turn)
    user_decides = _user_decides(objective, evaluate)
    with seeded_globals(seed), counting(None):
        spares = _draw_spares(new_region, may_turn)
        is_compiled = all(isinstance(shape, CompiledShape) for shape in individual) and not objective.measured
        if turn is None and not any(isinstance(shape, CompiledShape) for shape in individual):
            may_turn = True  # a user's shape stays in its own family, whatever `perturbed` does to it
        workspace = (Workspace if is_compiled else StepwiseWorkspace)(individual, spares, objective, may_turn)
        annealer = Annealer(workspace, individual, draw_seed(), budget)
        afresh = explore and not (user_decides and annealer.on_target)
        annealer.resize(usual)
        if objective.open_ended:
            # No tolerance ends a twin's search. One that has been searched already takes only the cool end.
            annealer.resemble(min(usual, (budget - annealer.n_moves) * 7 // 8), start=0 if afresh else 0.6)
            annealer.repair(0 if objective.rules.hierarchy else usual // 8)  # counts under a hierarchy can wait
        elif afresh:
            _explore(annealer, usual, is_counted=limit < math.inf)
        else:
            annealer.repair(usual // 8 if objective.terms.twin else usual)
        refined, n_evals, n_moves = with_regions(individual, annealer.best_shapes()), 0, annealer.n_moves
        left = budget - n_moves if account is None or account.moves_count else min(budget - n_moves, account.left - 1)
        if user_decides and left > 2:
            climb = Climb(individual, workspace, evaluate, int(left), map)
            refined = climb.run([individual, refined])
            n_evals = climb.n_evals
            n_moves += climb.n_moves
    if account is not None:
        account.spend(n_evals, n_moves, cost=n_evals + max(n_moves, account.tracking) * account.moves_count)
    del refined.fitness.values
    refined.n_moves = n_moves
    refined.n_evals = n_evals
    return (objective.with_rules(refined),)


def no_refine(individual: Any, seed: int | None = None, max_moves: int | None = None) -> tuple[Any]:
    """Return the individual as it is. `evolve` skips this `refine`."""
    return (individual,)


def makes_trials(function: Callable[..., Any]) -> bool:
    """Return whether a toolbox's `refine` is ours, and will spend its time in a user's function."""
    keywords: dict[str, Any] = {}
    while isinstance(function, partial):
        keywords = function.keywords | keywords
        function = function.func
    return function is refine and _user_decides(keywords["objective"], keywords["evaluate"])


def _draw_spares(new_region: Callable[[], Shape], may_turn: bool) -> list[Shape]:
    """A turn makes any region out of any other, so a few will do, unless they differ in their form or their inputs."""
    first = new_region()
    check_shapes([first])
    count = _N_SPARES if unwrap(new_region) is not random_shape else _N_VARIED_SPARES
    n_bytes = first.matrix[1:].nbytes if isinstance(first, CompiledShape) else 1
    count = min(count if may_turn else _N_SPARES_WITHOUT_TURNS, _MOST_SPARE_BYTES // n_bytes)
    return [first, *new_shapes(new_region, max(count - 1, 0))]


def _user_decides(objective: Objective, evaluate: Callable[[Any], Any]) -> bool:
    return unwrap(evaluate) is not objective or bool(objective.added_penalties)


def _usual_moves(objective: Objective, explore: bool) -> int:
    n_inputs, n_rows = objective.inputs.rows.shape
    n_labels = objective.n_labels
    if not objective.terms.twin:
        usual = min(_BASE_MOVES + _MOVES_PER_LABEL * n_labels, _MOST_ROW_VISITS // n_rows)
        return usual * _WIDE_INPUTS // max(n_inputs, _WIDE_INPUTS)
    per_label = min(_TWIN_MOVES_PER_LABEL, _TWIN_MOVES_PER_CELL * int(objective.inputs.n_rows[0]))
    move_work = n_rows * (n_inputs + n_labels / 64) + 15 * n_labels  # depths, common rows, correlations
    most_work = min(_TWIN_WORK + _TWIN_WORK_PER_LABEL * n_labels, _MOST_TWIN_WORK)
    if not explore:
        return min((_BASE_MOVES + per_label * n_labels) // 4, int(most_work / move_work))
    most_work *= 3 if len(objective.inputs.n_rows) > 1 else 0.5  # after a fit to one sample comes a longer one to more
    return min(_BASE_MOVES + per_label * n_labels, int(most_work / move_work))


def _explore(annealer: "Annealer", usual: int, *, is_counted: bool) -> None:
    """Anneal until a pass ends on target. Where moves are counted, short passes come first, and the first hit ends it.

    No pass is sized by the budget, so the moves that it takes to reach a target are the same under any that is enough.
    """
    passes = []
    n_moves = _SHORTEST_PASS
    while is_counted and n_moves < usual:
        passes.append((n_moves, False))
        n_moves *= 2
    # Where the targets need uneven labels, a usual pass can settle on even ones that no repair gets out of.
    for n_moves, targets_first in [*passes, (usual, False), (usual, True)]:
        annealer.explore(n_moves, targets_first=targets_first, stop_on_target=is_counted)
        annealer.repair(n_moves // 2)
        if annealer.on_target:
            return
