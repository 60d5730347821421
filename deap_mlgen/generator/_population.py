"""`fit="population"`: search on rows that are never delivered, and confirm on others.

The search explores on a small sample, where moves are cheap, and repairs on larger ones. What then differs on new rows
is mostly the sampling error of the search's rows, which stays as the hypothesis moves a little. So after a miss the
search aims off by that difference, and confirms on rows that are new again.
"""

from typing import Any

import numpy as np

from .._common.checks import row_chunks
from .._common.random import Stream, seeded_globals, stream
from ..evolution import Cardinality, Frequencies, Objective, Target
from ..hypothesis import Hypothesis
from ._job import TWIN_TRAINING_ROWS, Job
from ._problem import Problem, compact
from ._request import Request

_FIRST_ROWS, _FIRST_ROWS_PER_LABEL = 3_000, 30
_GROWTH = 6
_SEARCH_ROWS, _MOST_SEARCH_CELLS = 100_000, 20_000_000
CONFIRMING_ROWS, _MOST_CONFIRMING_CELLS = (200_000, 1_500_000), 1_500_000_000
_STANDARD_ERRORS = 2.5  # of the cardinality on the confirming rows, that fit in its tolerance
_MOST_ROUNDS = 5


class PopulationJob(Job):
    _measured_rows: int = 8_000  # a user's measure runs after each move

    def fit_population(self) -> tuple[Hypothesis, Any]:
        """Return the hypothesis, and the labels of the rows that confirmed it, or last failed to."""
        rows = self._search_rows()
        self.targets = on_new_rows(self.targets, self._request, self.seed)
        for target in self.targets:
            if target._block_rows > len(rows):
                raise ValueError(
                    f"the target {target.name} depends on the number of rows, so n_train can be {len(rows):,} at most "
                    'under fit="population", which searches on that many'
                )
            self._measured_rows = max(self._measured_rows, target._block_rows)
        n_rows = len(rows) if not self._repairs else min(self._first_rows(), len(rows))
        on_target = self._search_stages([rows[:n_rows]], self._while_redrawing(self.targets))
        biases: list[Any] = [0.0] * len(self.targets)
        while n_rows < len(rows) and on_target:
            n_rows = len(rows) if n_rows * _GROWTH * 2 > len(rows) else n_rows * _GROWTH
            on_target, _ = self._repair([rows[:n_rows]], self._while_redrawing(self._aimed(biases)), 0)
        n_confirming = self._confirming_rows(rows[:_FIRST_ROWS])
        for place, target in enumerate(self.targets):
            if isinstance(target, Frequencies):  # whose tolerance is the sampling error on that many
                (self.targets[place],) = on_new_rows([target], self._request, self.seed, n_confirming)
        for attempt in range(1, _MOST_ROUNDS + 1):
            problem = self._problem()
            Y = problem.many_labels(stream(self.seed, Stream.CONFIRMATION, attempt), n_confirming)
            with seeded_globals(self.seed, Stream.CONFIRMATION):
                reached = [target._reached(Y) for target in self.targets]
                is_met = all(target._is_met(each) for target, each in zip(self.targets, reached, strict=True))
                if is_met or attempt == _MOST_ROUNDS or not (self._repairs and on_target):
                    break
                differences = self._differences(problem, rows, reached)
            biases = [bias + (new - bias) / attempt for bias, new in zip(biases, differences, strict=True)]
            on_target, _ = self._repair([rows], self._aimed(biases), 0)
        return problem.hypothesis, Y

    def sample_objective(self, n_rows: int) -> Objective:
        """Return the loss on the first of the search's rows, for a search that needs the targets only roughly."""
        rows = self._request.inputs.draw(stream(self.seed, Stream.POPULATION_SEARCH), n_rows)
        targets = on_new_rows(self.targets, self._request, self.seed, n_rows)
        return self._objective(0, [rows], self._while_redrawing(targets))

    def _search_rows(self) -> np.ndarray:
        n_rows = max(_SEARCH_ROWS, self._first_rows()) if self._repairs else self._request.sample_rows(self.search)
        n_rows = min(n_rows, _MOST_SEARCH_CELLS // (self._request.n_inputs + sum(self._request.stage_sizes[:-1])))
        return self._request.inputs.draw(stream(self.seed, Stream.POPULATION_SEARCH), n_rows)

    def _first_rows(self) -> int:
        if any(target._open_ended for target in self.targets):
            return TWIN_TRAINING_ROWS
        cardinality = max(self._request.cardinality or 1, 0.1)
        return max(_FIRST_ROWS, round(_FIRST_ROWS_PER_LABEL * self._request.n_labels / cardinality))

    def _confirming_rows(self, sample: np.ndarray) -> int:
        """Return how many it takes to tell a miss in the cardinality from chance, as far as time and memory allow."""
        deviation = self._hypothesis()._by_label(sample).sum(axis=0).std()
        tolerance = min((each.tolerance for each in self.targets if isinstance(each, Cardinality)), default=np.inf)
        needed = np.clip((_STANDARD_ERRORS * deviation / max(tolerance, 1e-9)) ** 2, *CONFIRMING_ROWS)
        return int(
            min(round(needed, -4), _MOST_CONFIRMING_CELLS // (self._request.n_labels + 10 * self._request.n_inputs))
        )

    def _aimed(self, biases: list[Any]) -> list[Target]:
        aimed = [target._aimed(bias) for target, bias in zip(self.targets, biases, strict=True)]
        if any(isinstance(target, Frequencies) for target in aimed):  # which fix the cardinality, as near as they can
            for place, target in enumerate(self.targets):
                if isinstance(target, Cardinality):
                    aimed[place] = aimed[place]._with(tolerance=target.tolerance)
        return aimed

    def _differences(self, problem: Problem, rows: np.ndarray, reached: list[Any]) -> list[Any]:
        """Return how much more each measure is on the new rows than as the search sees it."""
        parts = (problem.label(rows[part]) for part in row_chunks(len(rows), len(problem.hypothesis)))
        Y, differences = compact(parts, len(rows)), []
        for target, new in zip(self.targets, reached, strict=True):
            seen = Y if target._terms(len(rows)) is not None else Y[: self._measured_rows]
            if isinstance(target, Cardinality) and self._request.redraws and self._recipe.targets_first:
                seen = Y[np.flatnonzero(Y.sum(axis=1))]
            old = target._reached(seen) if seen.shape[0] else None
            differences.append(0.0 if old is None or new is None else np.subtract(new, old))
        return differences


def on_new_rows(targets: list[Target], request: Request, seed: int, n_rows: int = CONFIRMING_ROWS[0]) -> list[Target]:
    """Return the targets as they are judged on `n_rows` new rows. A user's measure is tried, and may draw numbers."""
    with seeded_globals(seed, Stream.CONFIRMATION):
        return [target._on_new_rows(request.n_labels, request.n_train, n_rows) for target in targets]
