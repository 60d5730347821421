"""The runs of `evolve` that one request takes: one for each stage, then any repairs."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from deap import base, tools

from .._random import Stream, seeded_globals, stream
from ..evolution import (
    Callback,
    Checkpoint,
    Frequencies,
    Objective,
    build_toolbox,
    describe,
    evolve,
    is_finished,
    is_true,
    refines,
    spent_evaluations,
    stage_targets,
    unlabeled_rows,
    unwrap,
)
from ..hypothesis import Hypothesis, Region, Stage, stage_inputs
from ._progress import progress_bar
from ._request import Request
from ._search import Search, penalties_of, recipe_of
from .inputs._rows import redraw_unlabeled

_MOST_REPAIRS = 12
_TWIN_TRAINING_ROWS, _TWIN_HELD_OUT_ROWS = 20_000, 2_500


class Job:
    """Finds the hypothesis for `splits`, whose unlabelled rows it redraws in place where those are not allowed."""

    def __init__(
        self,
        request: Request,
        search: Search,
        splits: list[np.ndarray],
        seed: int,
        checkpoint: Checkpoint | None,
        progress: bool,
    ) -> None:
        self.logbook = tools.Logbook()
        self.operators: dict[str, str] = {}
        self.n_redrawn = 0
        self._request, self._search, self._seed = request, search, seed
        self._recipe, self._targets = recipe_of(search), request.all_targets(search)
        self._checkpoint, self._progress = checkpoint, progress
        self._splits = [split for split in splits if len(split)]
        self._judged = self._splits if self._recipe.all_splits else self._splits[:1]
        self._redraws = stream(seed, Stream.REDRAW)
        features, first = tuple(range(request.n_inputs)), request.stage_sizes[0]
        self._stages = [
            Stage(first, features),
            *(Stage(n, features, tuple(range(first))) for n in request.stage_sizes[1:]),
        ]
        self._redrawing = request.may_redraw and not request.allow_unlabeled
        self._found: list[list[Region]] = []  # each stage's regions
        self._n_runs = 0
        self._ended = False  # by the callback

    def run(self) -> Hypothesis:
        sample = self._sample()
        # Redrawing changes every count, so counts wait for the repair.
        counts_wait = self._redrawing and self._search.refine and self._request.frequencies is not None
        for stage in range(len(self._stages)):
            objective = self._objective(stage, sample, counts_wait=counts_wait)
            try:
                self._found.append(self._evolve(stage, objective))
            except IndexError as error:
                if stage < len(self._stages) - 1:
                    error.add_note(f"The first conditional stage has only the first {objective.n_labels} labels.")
                raise
        self._redraw()
        rows_changed = self.n_redrawn or sum(map(len, sample)) < sum(map(len, self._judged))
        if self._search.refine and (
            objective.open_ended or ((rows_changed or counts_wait) and objective.on_target(self._found[-1]))
        ):
            self._repair()
        return self._hypothesis(len(self._stages))

    def _sample(self) -> list[np.ndarray]:
        """Return the rows that the search starts on."""
        n_rows = self._request.sample_rows(self._search)
        if self._request.original is not None and self._search.refine:
            # A twin is judged on its training rows. Some of the others keep it from fitting those alone.
            self._judged = [self._judged[0], *(split[:_TWIN_HELD_OUT_ROWS] for split in self._judged[1:])]
            n_rows = max(n_rows, _TWIN_TRAINING_ROWS)
        return [split[:n_rows] for split in self._judged]

    def _repair(self) -> None:
        """Bring the last stage back on target on rows that it was not searched on."""
        last = len(self._stages) - 1
        for attempt in range(_MOST_REPAIRS):
            # Each row that a repair uncovers is redrawn, which moves the measures again; so uncovering gets dearer.
            more_for_unlabeled = 2.0**attempt if self._redrawing else 0
            first_moved = last > 0 and self._request.frequencies is not None and self._repair_first_counts()
            objective = self._objective(last, self._judged, more_for_unlabeled)
            if self._may_go_on(last) and not objective.on_target(self._found[last]):
                self._found[last] = self._evolve(last, objective, start=self._found[last])
            elif not first_moved:
                return
            del objective  # it holds a copy of every row
            self._redraw()

    def _repair_first_counts(self) -> bool:
        """Return whether the first stage had to move: the last can make up for its measures, but not its counts."""
        objective = self._objective(0, self._judged)
        if moves := self._may_go_on(0) and not objective.has_counts(self._found[0]):
            self._found[0] = self._evolve(0, objective, start=self._found[0])
        return moves

    def _may_go_on(self, stage: int) -> bool:
        return not self._ended and self._budget(stage) >= self._search.population_size

    def _redraw(self) -> None:
        if self._redrawing:
            hypothesis = self._hypothesis(len(self._stages))
            self.n_redrawn += sum(redraw_unlabeled(hypothesis, split, self._redraws) for split in self._splits)

    def _hypothesis(self, n_stages: int) -> Hypothesis:
        regions = [region for found in self._found[:n_stages] for region in found]
        return Hypothesis(regions, stages=self._stages[:n_stages] if len(self._stages) > 1 else None)

    def _objective(
        self, stage: int, splits: list[np.ndarray], more_for_unlabeled: float = 0, *, counts_wait: bool = False
    ) -> Objective:
        request, search, penalties = self._request, self._search, penalties_of(self._search)
        if self._redrawing and request.n_hidden and search.penalties is None:
            # Regions stretched over these very rows would make their labels differ from the stated probabilities.
            penalties.pop(unlabeled_rows, None)
        if more_for_unlabeled:
            penalties[unlabeled_rows] = penalties.get(unlabeled_rows, 0) + more_for_unlabeled
        all_labeled = self._recipe.targets_first and not request.allow_unlabeled and stage == len(self._stages) - 1
        earlier = None
        if stage:
            earlier = [self._hypothesis(stage).predict(split) for split in splits]
            splits = [stage_inputs(self._stages[stage], X, Y) for X, Y in zip(splits, earlier, strict=True)]
        targets = stage_targets(self._targets, request.stage_sizes, stage, joint=self._recipe.joint_stages)
        return Objective(
            splits,
            self._stages[stage].n_labels,
            [each._with(_exact=False) if counts_wait and isinstance(each, Frequencies) else each for each in targets],
            penalties=penalties,
            recipe=self._recipe,
            gamma=search.gamma,
            signed=request.signed,
            earlier=earlier,
            tied=True,
            labeled_rows_only=all_labeled and request.may_redraw,
            label_every_row=all_labeled and not request.may_redraw,
        )

    def _budget(self, stage: int) -> float:
        """Return the stage's even share of the evaluations that are left."""
        if self._search.max_evals is None:
            return math.inf
        return (self._search.max_evals - spent_evaluations(self.logbook)) // (len(self._stages) - stage)

    def _generations(self, stage: int, objective: Objective, repairing: bool, own_loss: bool) -> int:
        search = self._search
        if self._ended:
            return 0
        plain = (
            search.refine and search.tolerance and own_loss and not (objective.added_penalties or objective.measured)
        )
        if self._checkpoint is not None and self._checkpoint.next_run_generation() > 1:
            plain = False  # a stored run that went further goes on as it began
        # The tuned recipe's last stage makes up for an earlier one's miss, which may be unavoidable. A twin's error
        # seldom reaches the tolerance, and one long pass of `refine` does more for it than several.
        if repairing or (
            plain and self._recipe.joint_stages and (objective.open_ended or stage < len(self._stages) - 1)
        ):
            return min(search.ngen, 1)
        return search.ngen

    def _evolve(self, stage: int, objective: Objective, start: list[Region] | None = None) -> list[Region]:
        """Run one search. With `start` it is a repair: one generation, with `refine` as its only operator."""
        search, repairing, best = self._search, start is not None, tools.HallOfFame(1)
        with seeded_globals(self._seed, Stream.SEARCH, self._n_runs), ExitStack() as stack:
            toolbox = self._toolbox(objective, repairing)
            # Other swaps leave the schedule alone, or a comparison of operators would measure the schedule.
            own_loss = unwrap(toolbox.evaluate) is objective and unwrap(toolbox.stop) is is_finished
            ngen = self._generations(stage, objective, repairing, own_loss and refines(toolbox))
            watch = stack.enter_context(self._watching(stage, ngen, repairing))
            population = list(toolbox.population(n=search.population_size))
            for individual in population if start is not None else ():
                individual[:] = start
            _, logbook = evolve(
                population,
                toolbox,
                ngen=ngen,
                cxpb=0 if repairing else search.cxpb,
                mutpb=0 if repairing else search.mutpb,
                n_elites=search.n_elites,
                stats=_loss_statistics(),
                halloffame=best,
                max_evals=None if search.max_evals is None else int(self._budget(stage)),
                callback=watch,
                checkpoint=self._checkpoint,
                stop=None if search.tolerance is None else toolbox.stop,
            )
        self.logbook.header = ["run", "stage", *logbook.header]
        for record in logbook:
            self.logbook.record(run=self._n_runs, stage=stage, **record)
        self._n_runs += 1
        return objective.ties.apply(best[0])

    def _toolbox(self, objective: Objective, repairing: bool) -> base.Toolbox:
        toolbox = build_toolbox(objective, self._request.n_faces, refine=self._search.refine)
        if repairing:
            toolbox.register("refine", toolbox.refine, explore=False)
        if self._search.map is not None:
            toolbox.register("map", self._search.map)
        own = dict(vars(toolbox))
        if self._search.configure is not None:
            returned = self._search.configure(toolbox)
            if isinstance(returned, base.Toolbox) and returned is not toolbox:
                raise ValueError("configure must change the toolbox that it is given, and not return another")
        if not self._n_runs:
            swapped = {alias: now for alias, now in vars(toolbox).items() if now is not own.get(alias)}
            self.operators = {alias: describe(function) for alias, function in swapped.items() if alias != "map"}
        return toolbox

    @contextmanager
    def _watching(self, stage: int, ngen: int, repairing: bool) -> Iterator[Callback]:
        """Yield the callback for one run: the user's, behind a progress bar if one was asked for."""
        title = "repairing" if repairing else "searching"
        title += f" stage {stage + 1} of {len(self._stages)}" if len(self._stages) > 1 else ""
        with progress_bar(title, ngen, shown=self._progress) as advance:

            def watch(generation: int, population: list[Any], logbook: tools.Logbook) -> bool:
                advance(generation, logbook[-1]["min"])
                if self._search.callback is not None:
                    self._ended |= is_true(self._search.callback(generation, population, logbook))
                return self._ended

            yield watch


def _loss_statistics() -> tools.Statistics:
    statistics = tools.Statistics(lambda individual: individual.fitness.values[0])
    statistics.register("min", min)
    statistics.register("avg", lambda losses: sum(losses) / len(losses))
    statistics.register("max", max)
    return statistics
