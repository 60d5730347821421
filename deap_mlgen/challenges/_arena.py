"""The toolbox of a duel or a `Difficulty`, which searches among styles and meets the label targets only roughly."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from deap import base
from numpy.typing import NDArray

from .._common.random import draw_seed, seeded_globals
from ..evolution import Alias, Objective, build_toolbox, compiled_refine, counting, unlabeled_rows, unwrap
from ..generator import (
    SEARCHING,
    LearnerTarget,
    Search,
    Settings,
    draw_splits,
    penalties_of,
    sample_objective,
    shown_problem,
    solve_jitter,
)
from ..hypothesis import Hypothesis, Shape, jitter_of
from ._operators import init_styled, mut_style, new_shape, spare_shapes
from ._scoring import Drawn, Judge
from ._search import register_fitness
from ._styles import Styles

_ROWS = 2_000
_ROWS_PER_LABEL = 30
_ROUGH_TOLERANCE = (0.015, 0.01)  # a share of the cardinality, and the dependency
_REPAIR_EFFORT = 0.3
_EXPLORING_EFFORTS = (0, 0.03, 0.1)  # exploring covers the rows, but it wears a style down
_OFF_TARGET_WEIGHT = 0.1
_UNLABELED_SLACK = 0.02
_UNLABELED_WEIGHT = 5
_KEPT_SHARE = 0.2  # of a first population that starts from given shapes
_TOURNAMENT_SIZE = 16


def check_challenge(request: Settings) -> None:
    if request.X is not None:
        raise ValueError("learners are scored on new rows, and your own X has no others; see difficulty_twin")
    if request.conditional:
        raise ValueError("conditional=True cannot be combined with a duel or a Difficulty; conditional_dependency can")
    if not request.n_test:
        raise ValueError("learners are scored on the test rows, so n_test must be at least 1")


class Arena:
    """The problems that a search may choose among, and how each is judged. `start` gives shapes to stay near."""

    def __init__(
        self, judge: Judge, asked: Settings, search: Search, seed: int, start: Sequence[Shape] | None = None
    ) -> None:
        self.judge = judge
        self._start = start
        # A variant has jitter only if its base has.
        may_blur = jitter_of(start) if start else not asked.given & {"n_hidden", "uncertainty"}
        self.chooses_jitter = bool(may_blur) and asked.uncertainty is None
        label_targets = tuple(target for target in asked.targets if not isinstance(target, LearnerTarget))
        self._has_difficulty = label_targets != tuple(asked.targets)
        self.request = replace(asked.seeded(seed), targets=label_targets)
        cardinality = max(asked.cardinality or 1, 0.1)
        rough = Search(penalties=search.penalties, tolerance=(_ROUGH_TOLERANCE[0] * cardinality, _ROUGH_TOLERANCE[1]))
        n_rows = max(_ROWS, round(_ROWS_PER_LABEL * asked.n_labels / cardinality))
        self.objective = sample_objective(self.request, rough, seed, n_rows)
        self.styles = Styles(self.request, self.objective)
        self.most_unlabeled = 1.0
        # A gap must not be bought with more unlabelled rows than `generate` leaves, but a `Difficulty` comes first.
        if penalties_of(search).get(unlabeled_rows) and not self._has_difficulty:
            with SEARCHING, seeded_globals(seed, "unlabeled"), counting(None):
                usual = self._with_asked_jitter(build_toolbox(self.objective, asked.style, refine=False).individual())
                (usual,) = build_toolbox(self._objective_of(usual), asked.style, refine=True).refine(usual)
            self.most_unlabeled = unlabeled_rows(self.labels(usual)) + _UNLABELED_SLACK

    def toolbox(self, refine: bool) -> base.Toolbox:
        toolbox = build_toolbox(self.objective, self.request.style, refine=False)
        region = Alias(toolbox, "region")
        for alias in ("encode", "decode", "bounds"):  # a vector has one fixed style
            toolbox.unregister(alias)
        toolbox.register("region", new_shape, styles=self.styles)
        if self._start is None:
            # A high score needs a few large labels, while a gap is mostly wider on even ones.
            allowed = self.chooses_jitter, self._has_difficulty
            toolbox.register("individual", init_styled, region, self.request.n_labels, self.styles, *allowed)
        else:
            toolbox.register("individual", _near, self._start, Alias(toolbox, "mutate"))
        freedoms = {"keeps_forms": bool(self._start), "blurs": self.chooses_jitter}
        toolbox.register("mutate", mut_style, new_region=region, styles=self.styles, **freedoms)
        toolbox.register("labels", self.labels)
        if refine:
            toolbox.register("refine", self.restore_targets, new_region=region)
        register_fitness(toolbox, self.judge, self._draw, self._penalty, _TOURNAMENT_SIZE)
        toolbox.functions = self.request.shape, self.request.noise, self.request.distribution  # for a checkpoint
        return toolbox

    def restore_targets(
        self, individual: Hypothesis, seed: int | None = None, *, new_region: Callable[..., Shape]
    ) -> tuple[Hypothesis]:
        """The `refine` alias: meet the label targets, and cover the rows, with as little change as will do."""
        with seeded_globals(draw_seed() if seed is None else seed), counting(None):
            spare = spare_shapes(individual, new_region, self.styles)
            options: dict[str, Any] = {"new_region": spare, "turn": unwrap(new_region) is new_shape}
            for effort in _EXPLORING_EFFORTS:
                individual = self._with_asked_jitter(individual)
                if not self._penalty(individual):
                    break
                objective = self._objective_of(individual)
                anneal: Any = partial(compiled_refine, objective=objective, evaluate=objective, **options)
                (individual,) = anneal(individual, effort=effort)
                (individual,) = anneal(individual, effort=_REPAIR_EFFORT, explore=False)
        return (individual,)

    def labels(self, shapes: Sequence[Shape], split: int = 0) -> NDArray[np.int32]:
        """The `labels` alias, under the individual's own jitter."""
        return self._objective_of(shapes).labels(shapes, split)

    def unlabeled_cost(self, Y: Any) -> float:
        return _UNLABELED_WEIGHT * max(unlabeled_rows(Y) - self.most_unlabeled, 0)

    def _with_asked_jitter(self, individual: Hypothesis) -> Hypothesis:
        """Where the caller gave an uncertainty, return a copy with the jitter that these shapes need for it."""
        asked = self.request
        if not asked.uncertainty:
            return individual
        problem = shown_problem(Hypothesis(individual, stages=asked.stages, jitter=individual.jitter), asked)
        rng = np.random.default_rng(0)
        individual = individual.copy()
        individual.jitter = solve_jitter(problem, asked.uncertainty, asked.conditional_dependency, rng, n_rows=_ROWS)
        return individual

    def _objective_of(self, shapes: Sequence[Shape]) -> Objective:
        return self.objective.with_jitter(jitter_of(shapes))

    def _penalty(self, shapes: Sequence[Shape]) -> float:
        objective = self._objective_of(shapes)
        off_target = 0 if objective.on_target(shapes) else _OFF_TARGET_WEIGHT * objective(shapes)[0]
        return off_target + self.unlabeled_cost(objective.labels(shapes))

    def _draw(self, shapes: Sequence[Shape], seed: int) -> Drawn:
        return on_new_rows(self.judge, self.request, shapes, seed)


def on_new_rows(judge: Judge, request: Settings, shapes: Sequence[Shape], seed: int) -> Drawn:
    """Return every score on one new draw of all three splits."""
    return judge.scores(draw_splits(shapes, request, seed), seed)


def _near(start: Hypothesis, mutate: Callable[..., Any]) -> Hypothesis:
    individual = Hypothesis(start, jitter=start.jitter, rules=start.rules)
    return individual if random.random() < _KEPT_SHARE else mutate(individual)[0]
