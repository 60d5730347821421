"""The `refine` alias: compiled local search on one individual."""

import copy
import random
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._checks import check_integer, check_number
from .._random import draw_seed, seeded_globals
from ..hypothesis import Region
from ..hypothesis._region import check_regions
from ._alias import unwrap
from ._objective import Objective, set_fitness
from ._operators import random_region

if TYPE_CHECKING:
    from ._annealer import Annealer

_BASE_MOVES, _MOVES_PER_LABEL = 10_000, 200
_MOST_ROW_VISITS = 4_000_000_000  # a move visits every row, so this bounds the time of a call
_N_SPARES, _N_SPARES_WITHOUT_TURNS = 128, 2048
_MOST_SPARE_BYTES = 50_000_000
_N_TRIALS, _TRIAL_REPAIR_MOVES = 150, 320


def refine(
    individual: Any,
    seed: int | None = None,
    max_moves: int | None = None,
    *,
    objective: Objective,
    evaluate: Callable[[Any], tuple[float, ...]],
    new_region: Callable[[], Region],
    effort: float = 1.0,
    explore: bool = True,
    turn: bool | None = None,
) -> tuple[Any]:
    """Return an improved copy of the individual, with no fitness yet.

    Its attributes `n_moves` and `n_evals` give the moves made, and the calls of a user's `evaluate`.

    Args:
        seed: decides the result; drawn from `random` if None.
        max_moves: a budget for both together, which shortens the schedule.
        effort: scales the number of moves.
        explore: False only repairs, changing as little as it takes to get on target.
        turn: whether regions may be rotated. By default they are unless `region` was swapped, since a rotation could
            leave the user's family of regions.
    """
    from ._annealer import Annealer

    seed = draw_seed() if seed is None else check_integer("seed", seed, 0)
    usual = min(_BASE_MOVES + _MOVES_PER_LABEL * len(individual), _MOST_ROW_VISITS // objective.inputs.rows.shape[1])
    usual = round(usual * check_number("effort", effort, 0))
    trial_moves = _N_TRIALS * (_TRIAL_REPAIR_MOVES + 2)
    budget = 3 * usual + trial_moves if max_moves is None else check_integer("max_moves", max_moves, 0)
    may_turn = unwrap(new_region) is random_region if turn is None else bool(turn)
    user_decides = unwrap(evaluate) is not objective or bool(objective.added_penalties)
    with seeded_globals(seed):
        spares = [new_region()]
        check_regions(spares)
        n_spares = min(
            _N_SPARES if may_turn else _N_SPARES_WITHOUT_TURNS, _MOST_SPARE_BYTES // spares[0].normals.nbytes
        )
        spares += [new_region() for _ in range(n_spares - 1)]
        annealer = Annealer(individual, spares, objective, draw_seed(), may_turn)
        if explore and not (user_decides and annealer.on_target):
            _explore(annealer, usual, budget)
        else:
            annealer.repair(min(usual, budget))
        refined, n_evals = _with_regions(individual, annealer.best_regions()), 0
        if user_decides and budget - annealer.n_moves > 2:
            refined, n_evals = _climb([individual, refined], annealer, evaluate, budget)
    del refined.fitness.values
    refined.n_moves, refined.n_evals = annealer.n_moves, n_evals
    return (refined,)


def no_refine(individual: Any, seed: int | None = None, max_moves: int | None = None) -> tuple[Any]:
    """Return the individual as it is. `evolve` skips this `refine`."""
    return (individual,)


def _explore(annealer: "Annealer", usual: int, budget: int) -> None:
    # Where the targets need uneven labels, the first pass can settle on even ones that no repair gets out of.
    for targets_first in (False, True):
        annealer.explore(min(usual, (budget - annealer.n_moves) * 3 // 4), targets_first=targets_first)
        annealer.repair(min(usual // 2, budget - annealer.n_moves))
        if annealer.on_target:
            return


def _climb(starts: list[Any], annealer: "Annealer", evaluate: Callable[[Any], Any], budget: int) -> tuple[Any, int]:
    """Climb the user's function, which the kernel cannot see: kick one label, mend the targets, and ask."""

    def judged(regions: list[Region]) -> Any:
        candidate = _with_regions(starts[0], regions)
        set_fitness(candidate, evaluate(candidate))
        return candidate

    best, n_evals = max(map(judged, starts), key=lambda candidate: candidate.fitness), len(starts)
    for _ in range(_N_TRIALS):
        if budget - annealer.n_moves - n_evals < 2:
            break
        n_evals += 1
        label = random.randrange(len(best))
        annealer.restart(best)
        annealer.kick(label)
        if random.random() < 0.7:  # not always, for the user's function may not care about the targets
            annealer.repair(min(_TRIAL_REPAIR_MOVES, budget - annealer.n_moves - n_evals), keep=label)
        candidate = judged(annealer.best_regions())
        if candidate.fitness >= best.fitness:
            best = candidate
    return best, n_evals


def _with_regions(individual: Any, regions: list[Region]) -> Any:
    clone = copy.deepcopy(individual)
    clone[:] = regions
    return clone
