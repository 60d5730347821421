"""The part of `refine` that climbs a user's function, which the kernel cannot see."""

import copy
import random
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._common.random import draw_seed, seeded_globals
from ...hypothesis import Shape, shape_key
from .._objective import set_fitness
from ..parallel._batches import Batches, Map
from ._kicks import Kick, Kicks

if TYPE_CHECKING:
    from ._workspace import Workspace

# Workers share the chains of a round. These numbers decide the result, so they must not follow the workers'.
_N_TRIALS, _N_CHAINS, _CHAIN_LENGTH = 150, 4, 4
_REPAIR_MOVES = 320


class _Attempt(NamedTuple):
    """Kick one label, or else start from `regions`; mend the targets; and ask."""

    kick: Kick | None = None
    regions: Sequence[Shape] = ()
    repair_moves: int = 0


class _Chain(NamedTuple):
    """Trials in a row from `regions`, each of which is kept unless it is worse."""

    regions: Sequence[Shape]
    values: tuple[float, ...]  # their fitness, if it is known
    trials: list[_Attempt]
    seed: int


class _ChainEnd(NamedTuple):
    changes: dict[int, Shape]  # the other regions remember their columns, which a pickle would drop
    values: tuple[float, ...]
    gains: list[tuple[Kick, float]]
    n_moves: int


class Climb:
    """Rounds of chains, whose evaluations and moves together stay within `budget`.

    Chains side by side gain less than one long chain. Two things make up for it: the changes of a round's runners-up
    are tried on its winner in the next round, and the kinds of kick that have gained are made more often.
    """

    def __init__(
        self, template: Any, workspace: "Workspace", evaluate: Callable[[Any], Any], budget: int, ordered_map: Map
    ) -> None:
        self.n_evals = self.n_moves = 0
        self._template = template
        self._budget = budget
        self._send = Batches(ordered_map, partial(_run_chain, workspace, template, evaluate), "evaluate")
        self._random = random.Random(draw_seed())  # a map may disturb the global one
        self._kicks = Kicks(len(template), self._random)

    def run(self, starts: list[Any]) -> Any:
        """Return the best individual that is found from the best of `starts`."""
        distinct = {tuple(map(shape_key, start)): tuple(start) for start in starts}.values()
        best = self._ranked([_Chain(start, (), [_Attempt()], self._seed()) for start in distinct])[0]
        last = self.n_evals + _N_TRIALS
        merges: list[list[Shape]] = []
        while True:
            chains = self._plan(best, merges, last - self.n_evals)
            if not chains:
                return best
            ranked = self._ranked(chains)
            best, merges = ranked[0], _merges(best, [found for found in ranked if found.fitness > best.fitness])

    def _plan(self, best: Any, merges: list[list[Shape]], n_trials: int) -> list[_Chain]:
        chains = [_Chain(list(best), best.fitness.values, [], self._seed()) for _ in range(_N_CHAINS)]
        left = self._budget - self.n_evals - self.n_moves
        for index in range(min(n_trials, _N_CHAINS * _CHAIN_LENGTH)):
            if left < 2:
                break
            kick, regions = (None, merges[index]) if index < len(merges) else (self._kicks.draw(), [])
            repair_moves = min(_REPAIR_MOVES * (kick.mend if kick else self._kicks.mending_pays()), left - 2)
            chains[index % _N_CHAINS].trials.append(_Attempt(kick, regions, repair_moves))
            left -= 2 + repair_moves
        return [chain for chain in chains if chain.trials]

    def _ranked(self, chains: list[_Chain]) -> list[Any]:
        """Run the chains, and return where they end, best first."""
        ends = []
        outcomes = self._send(chains)
        for chain, outcome in zip(chains, outcomes, strict=True):
            regions = [outcome.changes.get(label, region) for label, region in enumerate(chain.regions)]
            ends.append(with_regions(self._template, regions))
            ends[-1].fitness.values = outcome.values
            self.n_evals += len(chain.trials)
            self.n_moves += outcome.n_moves
        self._kicks.learn([pair for outcome in outcomes for pair in outcome.gains])
        return sorted(ends, key=attrgetter("fitness"), reverse=True)

    def _seed(self) -> int:
        return self._random.getrandbits(63)


def _merges(old: Any, winners: list[Any]) -> list[list[Shape]]:
    """Return the first winner with the changes of the second added, then with those of the third too, and so on."""
    merged = list(winners[0] if winners else old)
    merges = []
    for winner in winners[1:]:
        more = [new if _same(now, was) else now for was, now, new in zip(old, merged, winner, strict=True)]
        if not all(map(_same, more, merged)):
            merged = more
            merges.append(more)
    return merges


def _same(first: Shape, second: Shape) -> bool:
    return first is second or shape_key(first) == shape_key(second)


def _run_chain(workspace: "Workspace", template: Any, evaluate: Callable[[Any], Any], chain: _Chain) -> _ChainEnd:
    from ._annealer import Annealer

    best = with_regions(template, chain.regions)
    gains = []
    del best.fitness.values
    if chain.values:
        best.fitness.values = chain.values
    with seeded_globals(chain.seed):
        annealer = Annealer(workspace, best, chain.seed)
        for kick, regions, repair_moves in chain.trials:
            annealer.restart(regions or best)
            if kick:
                annealer.kick(kick.label)
            annealer.mend(repair_moves, keep=kick.label if kick else None)
            found = with_regions(template, annealer.best_shapes())
            set_fitness(found, evaluate(found))
            if kick:
                gains.append((kick, found.fitness.wvalues[0] - best.fitness.wvalues[0]))
            if not best.fitness.valid or found.fitness >= best.fitness:
                best = found
    changes = {label: region for label, region in enumerate(best) if region is not chain.regions[label]}
    return _ChainEnd(changes, best.fitness.values, gains, annealer.n_moves)


def with_regions(individual: Any, regions: Sequence[Shape]) -> Any:
    clone = copy.deepcopy(individual)
    clone[:] = regions
    return clone
