"""After the search: meet the label targets in full for the best few, choose one, and score it on new draws."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..datasets import Dataset
from ..generator import Benchmark, Request, Search, TargetMissedWarning, build, is_given
from ..hypothesis import Shape
from ._geometry import hidden_pull, with_hidden_pull
from ._loop import Use, drawing
from ._operators import spare_shapes
from ._scoring import Failure, Judge, failure_of
from ._search import MOST_FINALISTS, score_draws, score_each
from ._styles import Styles, without_unread_hidden

_AT_ONCE = 2
# Draws for each finalist, and for the report. A score that must be hit needs more of them than a gap does.
_GAP_DRAWS, _TARGET_DRAWS = (3, 10), (12, 20)
_MOST_ADJUSTMENTS = 2  # after each pair of finalists
_ANGLES_PER_SCORE, _WIDEST_STEP, _STEEPEST = (2.0, 5.0), 0.4, 1.5  # in radians, from the visible inputs to the hidden


class Finalist(NamedTuple):
    benchmark: Benchmark
    request: Request
    draws: list[list[float]]
    n_failures: int


@dataclass(frozen=True)
class Finals:
    judge: Judge
    request: Request
    search: Search
    styles: Styles
    new_region: Callable[..., Shape]
    may_drop_hidden: bool
    original: Dataset | None
    seed: int
    rows_seed: int | None

    def __post_init__(self) -> None:
        """Keep of the search only what a short fit needs. The rest might not reach a worker."""
        search = self.search
        tolerance: Any = {"tolerance": search.tolerance} if is_given(search, "tolerance") else {}
        vars(self)["search"] = Search(population_size=2, ngen=2, penalties=search.penalties, **tolerance)

    def choose(self, ranked: list[Any], ordered_map: Any) -> Finalist:
        """The full fit moves the labels a little, so the best few are fitted and scored again, until one will do."""
        sound = [list(each) for each in ranked if not failure_of(each)][:MOST_FINALISTS] or [list(ranked[0])]
        finalists: list[Finalist] = []
        for first in range(0, len(sound), _AT_ONCE):
            candidates = sound[first : first + _AT_ONCE]
            for _ in range(1 + _MOST_ADJUSTMENTS):
                finalists += (latest := self._finalists(candidates, ordered_map))
                if self._will_do(best := min(finalists, key=self._rank)):
                    return best
                if not (candidates := next(filter(None, map(self._adjusted, sorted(latest, key=self._rank))), [])):
                    break
        return best

    def confirm(self, best: Finalist, ordered_map: Any) -> tuple[list[list[float]], list[Failure]]:
        """Return the scores on draws that played no part in any choice, and the failures on any others."""
        draw, shapes = partial(self.judge.on_new_rows, best.request), list(best.benchmark.hypothesis)
        return score_draws(draw, shapes, self.seed, Use.CONFIRMATION, self._n_draws[1], ordered_map)

    @property
    def _n_draws(self) -> tuple[int, int]:
        return _TARGET_DRAWS if any(hasattr(goal, "tolerance") for goal in self.judge.goals) else _GAP_DRAWS

    def _finalists(self, candidates: list[list[Shape]], ordered_map: Any) -> list[Finalist]:
        """All their draws go through one map, since two finalists would keep only two workers busy."""
        fits = list(ordered_map(self._fitted, candidates))
        problems = [(partial(self.judge.on_new_rows, request), list(found.hypothesis)) for found, request in fits]
        scored = score_each(problems, self.seed, Use.FINAL, self._n_draws[0], ordered_map)
        return [
            Finalist(found, request, draws, len(lost))
            for (found, request), (draws, lost) in zip(fits, scored, strict=True)
        ]

    def _fitted(self, shapes: list[Shape]) -> tuple[Benchmark, Request]:
        request = replace(self.request, shape="pyramid")  # the spare shapes decide the forms
        if self.may_drop_hidden:
            shapes, n_hidden = without_unread_hidden(shapes, self.styles)
            request = replace(request, n_hidden=n_hidden)
        with drawing(self.seed), warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
            spare = spare_shapes(shapes, self.new_region, self.styles, request.n_inputs)
            search = self.search.replace(configure=lambda toolbox: toolbox.register("region", spare))
            benchmark = build(request, search, self.seed, False, self.original, start=shapes, rows_seed=self.rows_seed)
        return benchmark, request

    def _rank(self, finalist: Finalist) -> tuple[bool, bool, float]:
        loss = self.judge.loss(finalist.draws) if finalist.draws else math.inf
        return not finalist.benchmark.converged, finalist.n_failures > 0, loss

    def _will_do(self, finalist: Finalist) -> bool:
        if not finalist.benchmark.converged or finalist.n_failures:
            return False
        return None in self.judge.surpluses(finalist.draws) or self.judge.is_near(finalist.draws)

    def _adjusted(self, finalist: Finalist) -> list[list[Shape]]:
        """Return variants with more hidden weight if the problem is too easy, and with less if it is too hard."""
        styles, surpluses = self.styles, self.judge.surpluses(finalist.draws) if finalist.draws else [None]
        if None in surpluses or not styles.n_hidden or not finalist.benchmark.converged:
            return []
        if (surplus := float(np.mean(np.array(surpluses)))) < 0 and not finalist.request.n_hidden:
            return []
        shapes = [styles.widened(shape, styles.width) for shape in finalist.benchmark.hypothesis]
        with drawing(self.seed):
            steps = np.clip(np.multiply(_ANGLES_PER_SCORE, surplus), -_WIDEST_STEP, _WIDEST_STEP)
            return [[self._turned(shape, step) for shape in shapes] for step in steps]

    def _turned(self, shape: Shape, step: float) -> Shape:
        styles = self.styles
        length = np.linalg.norm(pull := hidden_pull(shape, styles.visible, styles.n_hidden))
        way = pull / length if length else styles.direction(styles.n_hidden)
        pull = way * math.tan(np.clip(math.atan(length) + step, 0, _STEEPEST))
        return styles.sized(with_hidden_pull(shape, pull, styles.visible), styles.share_of(shape))
