"""The search for one request's hypothesis: a run for each stage, then any repairs."""

from collections.abc import Iterable, Sequence

import numpy as np

from .._common.random import Stream, stream
from ..evolution import Checkpoint, Frequencies, Objective, Target, stage_targets, unlabeled_rows
from ..hypothesis import Hypothesis, Shape, stage_inputs
from ._problem import Problem
from ._request import Request
from ._runs import Runs
from ._search import Search, penalties_of, recipe_of

_MOST_REPAIRS = 12
TWIN_TRAINING_ROWS, _TWIN_HELD_OUT_ROWS = 20_000, 2_500


class Job:
    """Finds a hypothesis over the inputs that the labels read, from `start` if there is one."""

    _measured_rows: int | None = None

    def __init__(
        self,
        request: Request,
        search: Search,
        seed: int,
        checkpoint: Checkpoint | None,
        progress: bool,
        start: Sequence[Shape] | None = None,
    ) -> None:
        self._request, self.search, self.seed, self._start = request, search, seed, start
        self._stages = request.stages
        self.runs = Runs(search, request.style, len(self._stages), seed, checkpoint, progress)
        self.targets, self.n_redrawn = request.all_targets(search), 0
        self._recipe, self._repairs = recipe_of(search), search.refine and search.algorithm is None
        self._found: list[list[Shape]] = []  # each stage's shapes

    def fit(self, splits: Iterable[np.ndarray]) -> Hypothesis:
        """Meet the targets on these splits, whose unlabelled rows are redrawn in place where those are not allowed."""
        splits, redraws = [split for split in splits if len(split)], stream(self.seed, Stream.REDRAW)
        judged = splits if self._recipe.all_splits else splits[:1]
        n_rows = self._request.sample_rows(self.search)
        if (open_ended := any(target._open_ended for target in self.targets)) and self.search.refine:
            # A twin is judged on its training rows. Some of the others keep it from fitting those alone.
            judged = [judged[0], *(split[:_TWIN_HELD_OUT_ROWS] for split in judged[1:])]
            n_rows = max(n_rows, TWIN_TRAINING_ROWS)
        first_targets = self._while_redrawing(self.targets)
        on_target = self._search_stages([split[:n_rows] for split in judged], first_targets)
        self.n_redrawn += self._problem().redraw(splits, redraws)
        changed = self.n_redrawn or max(map(len, judged)) > n_rows or first_targets != self.targets
        if self._repairs and (open_ended or (changed and on_target)):
            for attempt in range(_MOST_REPAIRS):
                # Each row that a repair uncovers is redrawn, which moves the measures again; so uncovering gets dearer.
                _, moved = self._repair(judged, self.targets, 2.0**attempt if self._request.redraws else 0)
                if not moved:
                    break
                self.n_redrawn += self._problem().redraw(splits, redraws)
        return self._hypothesis()

    def _while_redrawing(self, targets: list[Target]) -> list[Target]:
        """Redrawing changes every count, so counts are only preferred until a repair can meet them."""
        if not (self._request.redraws and self._repairs):
            return targets
        return [each._with(_exact=False) if isinstance(each, Frequencies) else each for each in targets]

    def _search_stages(self, splits: list[np.ndarray], targets: list[Target]) -> bool:
        """Search for each stage in turn. Return whether the last is on target."""
        for stage in range(len(self._stages)):
            objective, first = self._objective(stage, splits, targets), sum(self._request.stage_sizes[:stage])
            found = None if self._start is None else list(self._start[first : first + objective.n_labels])
            try:
                if found is not None and self._repairs:  # first with as little change as will do
                    found = self.runs.run(stage, objective, found, repairing=True)
                if not (found and self._repairs) or (not objective.on_target(found) and self.runs.may_go_on(stage)):
                    found = self.runs.run(stage, objective, found)
            except IndexError as error:
                if stage < len(self._stages) - 1:
                    error.add_note(f"The first conditional stage has only the first {objective.n_labels} labels.")
                raise
            self._found.append(found)
        return objective.on_target(self._found[-1])

    def _repair(self, splits: list[np.ndarray], targets: list[Target], more_for_unlabeled: float) -> tuple[bool, bool]:
        """Refit the hypothesis to rows that it was not searched on. Return whether it is on target, and if it moved."""
        last, moved = len(self._stages) - 1, False
        for stage in range(last + 1):
            objective = self._objective(stage, splits, targets, more_for_unlabeled * (stage == last))
            # The last stage can make up for the first one's measures, but not for its counts or its pairs.
            on_target = (objective.on_target if stage == last else objective.is_sound)(self._found[stage])
            if not on_target and self.runs.may_go_on(stage):
                self._found[stage], moved = self.runs.run(stage, objective, self._found[stage], repairing=True), True
                on_target = objective.on_target(self._found[stage])
            del objective  # it holds a copy of every row
        return on_target, moved

    def _problem(self) -> Problem:
        return Problem(self._hypothesis(), self._request.inputs, self._request.redraws)

    def _hypothesis(self, n_stages: int | None = None) -> Hypothesis:
        shapes = [shape for found in self._found[:n_stages] for shape in found]
        stages = self._stages[:n_stages] if len(self._stages) > 1 else None
        return Hypothesis(shapes, stages=stages, n_features=self._request.n_inputs)

    def _objective(
        self, stage: int, splits: list[np.ndarray], targets: list[Target], more_for_unlabeled: float = 0
    ) -> Objective:
        request, search, penalties = self._request, self.search, penalties_of(self.search)
        if request.redraws and request.n_hidden and search.penalties is None and not request.fits_population:
            # Regions stretched over these very rows would make their labels differ from the stated probabilities.
            penalties.pop(unlabeled_rows, None)
        if more_for_unlabeled:
            penalties[unlabeled_rows] = penalties.get(unlabeled_rows, 0) + more_for_unlabeled
        all_labeled = self._recipe.targets_first and not request.allow_unlabeled and stage == len(self._stages) - 1
        earlier = None
        if stage:
            earlier = [self._hypothesis(stage).predict(split) for split in splits]
            splits = [stage_inputs(self._stages[stage], X, Y) for X, Y in zip(splits, earlier, strict=True)]
        return Objective(
            splits,
            self._stages[stage].n_labels,
            stage_targets(targets, request.stage_sizes, stage, joint=self._recipe.joint_stages),
            penalties=penalties,
            recipe=self._recipe,
            gamma=search.gamma,
            signed=request.signed,
            earlier=earlier,
            tied=True,
            n_visible=request.n_visible,
            measured_rows=self._measured_rows,
            labeled_rows_only=all_labeled and request.redraws,
            label_every_row=all_labeled and not request.redraws,
        )
