"""The search for one hypothesis: a run for each stage of its labels, and repairs on other rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._common.random import stream
from ..evolution import Checkpoint, Correlations, Frequencies, Objective, Target, stage_targets, unlabeled_rows
from ..hypothesis import Hypothesis, Shape, jitter_of, stage_inputs
from ._problem import Problem, Rows
from ._runs import Runs
from ._search import Search, penalties_of, recipe_of
from ._settings import Settings
from ._unexplained import (
    TOLERANCE,
    Unexplained,
    crowds_out_jitter,
    first_jitter,
    measure_unexplained,
    next_jitter,
    weakened,
)

MEASURED_ROWS = 8_000  # of a population's; a user's measure runs after each move
_TUNING_ROWS = 8_192
_MOST_TUNINGS = 15


class Fitter:
    """Finds shapes over the inputs that the labels read, from `start` if there is one.

    Each run has a fixed jitter, under which it meets the targets on the labels. The jitter is tuned between the runs.

    Attributes:
        pool: any rows of the user's, as the shapes read them, on which the jitter is tuned in the place of new ones.
    """

    def __init__(
        self,
        settings: Settings,
        search: Search,
        checkpoint: Checkpoint | None = None,
        progress: bool = False,
        start: Sequence[Shape] | None = None,
    ) -> None:
        self.settings, self.search, self._start = settings, search, start
        self.runs = Runs(search, settings.style, len(settings.stages), settings.seed, checkpoint, progress)
        self.can_repair = search.refine and search.algorithm is None
        self.jitter = jitter_of(start)
        if self.jitter and settings.uncertainty and settings.conditional_dependency is None:
            self.jitter = replace(self.jitter, correlation=0)
        self.has_jitter = bool(self.jitter or settings.uncertainty)
        self.wanted = Unexplained(settings.uncertainty, settings.conditional_dependency)
        self.pool: Rows | None = None
        self.n_redrawn = 0
        self._found: list[list[Shape]] = []  # each stage's shapes

    def explore(self, splits: list[Rows], targets: list[Target]) -> bool:
        """Search for shapes and their jitter. Return whether the shapes are on target."""
        if self.settings.uncertainty and self.jitter is None:
            visible = splits[0][:, : self.settings.n_visible]
            self.jitter = first_jitter(self.settings.uncertainty, self.settings.conditional_dependency, visible)
        on_target = self._explore_stages(splits, targets)
        may_start_anew = self.can_repair
        for _ in range(_MOST_TUNINGS if self.has_jitter else 0):
            if not (self._make_room() or self.tune(_TUNING_ROWS)):
                break
            on_target = self.repair(splits, targets)
            if not on_target and may_start_anew:  # the jitter may have moved further than a repair can follow
                on_target = self._explore_stages(splits, targets)
                may_start_anew = False
        return on_target

    def tune(self, n_rows: int) -> bool:
        """Move the jitter toward what is wanted, as measured on so many rows. Return whether a repair must follow."""
        if self.jitter is None or self.wanted == (None, None):
            return False
        return self.correct(self.measure(stream(self.settings.seed, "jitter", n_rows), n_rows), n_rows**-0.5)

    def measure(self, rng: np.random.Generator, n_rows: int) -> Unexplained:
        return measure_unexplained(self.problem(), rng, n_rows, self.pool)

    def correct(self, reached: Unexplained, slack: float) -> bool:
        """Do the same as `tune`, given the measures."""
        if not self.runs.may_go_on(0):
            return False
        nearer = next_jitter(self.problem(), self.wanted, reached, slack, self.pool)
        self.jitter = nearer or self.jitter
        # A repair would make up for a lower correlation by strengthening the other causes.
        is_over = self.wanted.less(reached).conditional_dependency < -max(slack, TOLERANCE)
        return (is_over and self._make_room()) or nearer is not None

    def _make_room(self) -> bool:
        """Weaken what crowds out the jitter. Return whether the shapes have changed."""
        if not (self.runs.may_go_on(0) and crowds_out_jitter(self.problem(), self.wanted, self.pool)):
            return False
        before = self._found
        sizes = (self.settings.n_visible, self.settings.n_hidden)
        self._found = [[weakened(shape, *sizes) for shape in shapes] for shapes in before]
        return self._found != before

    def _explore_stages(self, splits: list[Rows], targets: list[Target]) -> bool:
        sizes = self.settings.stage_sizes
        self._found = []
        for stage, size in enumerate(sizes):
            objective = self.objective(stage, splits, targets)
            first = sum(sizes[:stage])
            start = None if self._start is None else list(self._start[first : first + size])
            try:
                self._found.append(self._search_stage(stage, objective, start))
            except IndexError as error:
                if stage < len(sizes) - 1:
                    error.add_note(f"The first conditional stage has only the first {size} labels.")
                raise
        return objective.on_target(self._found[-1])

    def repair(self, splits: list[Rows], targets: list[Target], more_for_unlabeled: float = 0) -> bool:
        """Refit the shapes to rows that they were not searched on. Return whether they are on target."""
        last = len(self._found) - 1
        for stage, shapes in enumerate(self._found):
            objective = self.objective(stage, splits, targets, more_for_unlabeled if stage == last else 0)
            # The last stage can make up for the first one's measures, but not for its counts or its pairs.
            on_target = objective.on_target(shapes) if stage == last else objective.is_sound(shapes)
            if not on_target and self.runs.may_go_on(stage):
                self._found[stage] = self.runs.run(stage, objective, shapes, repairing=self.can_repair)
                on_target = objective.on_target(self._found[stage])
            del objective  # it holds a copy of every row
        return on_target

    def redraw(self, splits: list[Rows], rng: np.random.Generator) -> None:
        """Draw the unlabelled rows again, in place, where the settings ask for that."""
        for rows in splits:
            self.n_redrawn += self.problem().redraw(rows, rng)

    def problem(self, n_stages: int | None = None) -> Problem:
        """Return the problem so far, over the search's own columns."""
        shapes = [shape for found in self._found[:n_stages] for shape in found]
        settings = self.settings
        hypothesis = Hypothesis(
            shapes,
            stages=settings.stages[:n_stages] if len(settings.stages) > 1 else None,
            n_features=settings.n_visible,
            n_hidden=settings.n_hidden,
            labeled_only=settings.redraws,
        )
        hypothesis.jitter = self.jitter
        hypothesis.rules = settings.rules
        return Problem.of(hypothesis, settings)

    def before_redrawing(self, targets: list[Target]) -> list[Target]:
        """Redrawing changes every count. A twin plans for that, and other counts are only preferred until a repair."""
        settings = self.settings
        original = next((each.original for each in targets if isinstance(each, Correlations)), None)
        if not self.can_repair:
            return targets
        if original is None:
            loosened = [each.replace(exact=False) if isinstance(each, Frequencies) else each for each in targets]
            return loosened if settings.redraws else targets
        if settings.fits_new_rows:
            original = original.with_room(settings.rules.needs)
        if settings.redraws and not (settings.targets or settings.max_correlation):  # which would count the bare rows
            original = original.before_redrawing(settings.rules.needs)
        changes: dict[type, dict[str, object]] = {
            Frequencies: {"planned": original.frequencies},
            Correlations: {"original": original},
        }
        return [each.replace(**changes[type(each)]) if type(each) in changes else each for each in targets]

    def measured_rows(self, targets: list[Target]) -> int | None:
        """Return the most rows on which the search calls a measure that is not compiled."""
        if not self.settings.fits_new_rows:
            return None
        return max([MEASURED_ROWS, *(target.block_rows for target in targets)])

    def objective(
        self, stage: int, splits: list[Rows], targets: list[Target], more_for_unlabeled: float = 0
    ) -> Objective:
        """Return one stage's loss on these rows."""
        settings, recipe, penalties = self.settings, recipe_of(self.search), penalties_of(self.search)
        is_uncertain = settings.n_hidden or self.jitter
        if settings.redraws and is_uncertain and self.search.penalties is None and not settings.fits_population:
            # Shapes stretched over these very rows would make their labels differ from the stated probabilities.
            penalties.pop(unlabeled_rows, None)
        if more_for_unlabeled:
            penalties[unlabeled_rows] = penalties.get(unlabeled_rows, 0) + more_for_unlabeled
        all_labeled = recipe.targets_first and not settings.allow_unlabeled and stage == len(settings.stages) - 1
        earlier = [self.problem(stage).hypothesis.label(split) for split in splits] if stage else None
        keys = [split[:, -1].copy() for split in splits if split.shape[1] > settings.n_inputs]
        splits = [split[:, : settings.n_inputs] for split in splits]
        if earlier:
            splits = [stage_inputs(settings.stages[stage], X, Y) for X, Y in zip(splits, earlier, strict=True)]
        return Objective(
            splits,
            settings.stage_sizes[stage],
            stage_targets(targets, settings.stage_sizes, stage, settings.rules, joint=recipe.joint_stages),
            penalties=penalties,
            recipe=recipe,
            gamma=self.search.gamma,
            signed=settings.signed,
            earlier=earlier,
            rules=settings.rules,
            n_visible=settings.n_visible,
            measured_rows=self.measured_rows(targets),
            jitter=self.jitter,
            keys=keys,
            labeled_rows_only=all_labeled and settings.redraws,
            label_every_row=all_labeled and not settings.redraws,
        )

    def _search_stage(self, stage: int, objective: Objective, start: list[Shape] | None) -> list[Shape]:
        if start is not None and self.can_repair:  # first with as little change as will do
            start = self.runs.run(stage, objective, start, repairing=True)
            if objective.on_target(start) or not self.runs.may_go_on(stage):
                return start
        return self.runs.run(stage, objective, start)
