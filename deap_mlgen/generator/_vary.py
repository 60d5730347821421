"""The settings of a variant: some targets change, and all else is held."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.random import stream
from .._common.settings import check_settings, refuse_unknown
from ..evolution import SHAPES
from ..hypothesis import Hypothesis, Shape, changed
from ..measures import label_counts
from ._code import MissingCode
from ._fit import CONFIRMING_ROWS, Fit, take_with_splits
from ._problem import Problem
from ._search import Search
from ._settings import SETTINGS, Settings, resolve_settings
from ._splits import SplitInputs
from ._unexplained import solve_jitter, with_jitter

VARIED = (
    "cardinality",
    "dependency",
    "mean_ir",
    "frequencies",
    "max_correlation",
    "targets",
    "noise",
    "uncertainty",
    "conditional_dependency",
)
# The measures that follow from the labels' frequencies, or nearly so.
_ON_FREQUENCIES = {"density", "frequencies", "mean_ir", "max_ir", "cvir", "scumble", "scumble_cv"}
_SIGMA = 0.3  # of a far replica


def check_variant(
    problem: Problem, base: Settings, clean: Mapping[str, NDArray[np.int32]], search: Search, changes: dict[str, Any]
) -> Settings:
    refuse_unknown("vary", changes, VARIED)
    if not changes:
        raise ValueError(f"vary needs a target to change: one of {', '.join(VARIED)}")
    _refuse_twin(base)
    if not _reads_as_generated(problem.hypothesis, base):
        raise ValueError("vary needs a hypothesis that reads its inputs as those of generate do, and this one does not")
    changes = check_settings(SETTINGS, changes)
    targets = {target.name: target for target in (*base.targets, *changes.get("targets", ()))}
    for target in targets.values():
        if isinstance(target.measure, MissingCode):
            target.measure()
    values = {name: getattr(base, name) for name in SETTINGS} | style_of(problem.hypothesis, base)
    has_jitter = problem.hypothesis.jitter is not None and bool(changes.get("uncertainty", True))
    values |= {} if has_jitter else {"conditional_dependency": None}
    values |= _held_frequencies(problem, base, clean, changes) | changes | {"targets": list(targets.values())}
    return replace(resolve_settings(search, has_jitter=has_jitter, **values), own_shapes=base.own_shapes)


def moves_only_correlation(changes: Collection[str]) -> bool:
    return set(changes) - {"noise"} == {"conditional_dependency"}


def without_implied(changes: dict[str, Any], base: Settings) -> dict[str, Any]:
    """Leave out what a change of the conditional dependency does anyway, so that naming it starts no search."""
    implied = {"cardinality": base.cardinality, "uncertainty": base.uncertainty, "dependency": None}
    rest = {name: value for name, value in changes.items() if name not in implied or value != implied[name]}
    return rest if moves_only_correlation(rest) else changes


def check_correlation_is_free(settings: Settings, *, has_stages: bool = False) -> None:
    """Refuse to vary the conditional dependency where the labels' probabilities would move with it."""
    causes = {
        "conditional=True": settings.conditional or has_stages,
        "allow_unlabeled=False": not settings.allow_unlabeled,
        "a hierarchy": settings.hierarchy,
        "exclusive labels": settings.exclusive,
    }
    for cause in filter(causes.get, causes):
        raise ValueError(
            f"vary(conditional_dependency=) keeps every label's probability, which with {cause} would move too; "
            "generate a benchmark for each value"
        )


def refit_correlation(
    problem: Problem, base: Settings, splits: SplitInputs, met: Collection[str], changes: dict[str, Any]
) -> tuple[Fit, Settings]:
    """Return the same shapes, scale and rows, with the correlation of the jitter that gives the new dependency.

    The targets on pairs or sets of labels follow it. Those on single labels that were `met` on the population still
    are, since no probability moves; on given rows, they held for a draw of the labels that is now another.
    """
    _refuse_twin(base)
    check_correlation_is_free(base, has_stages=any(stage.labels for stage in problem.hypothesis.stages))
    settings = replace(base, **check_settings(SETTINGS, changes), dependency=None, max_correlation=1, targets=())
    jitter = problem.hypothesis.jitter
    if jitter is None:
        raise ValueError("conditional_dependency needs jitter, and this benchmark has none; give an uncertainty too")
    problem = with_jitter(problem, replace(jitter, correlation=0))
    if settings.conditional_dependency:
        rng = stream(base.rows_seed, "jitter")
        pool = splits.pool(problem)
        problem = with_jitter(problem, solve_jitter(problem, None, settings.conditional_dependency, rng, pool))
    fit = take_with_splits(problem, splits, settings)
    targets = [each.replace(judged_on=()) if each.name in met else each for each in fit.targets]
    return replace(fit, targets=targets if settings.fits_new_rows else []), settings


def _refuse_twin(base: Settings) -> None:
    if base.original is not None:
        raise ValueError(
            "a twin's correlations fix its other measures; pass its frequencies to generate, and vary that"
        )


def unchanged_settings(base: Settings, variant: Settings) -> set[str]:
    """Two functions may have one name, so further targets always count as changed."""
    return {name for name in VARIED if name != "targets" and getattr(base, name) == getattr(variant, name)}


def style_of(hypothesis: Hypothesis, settings: Settings) -> dict[str, Any]:
    """Return the settings for new shapes like these, whose own may have come from a user's code."""
    if settings.own_shapes or not all(source in SHAPES for source in settings.style.shapes):
        return {"shape": ShapesLike(hypothesis), "inputs_per_label": None}
    return {"shape": settings.shape, "inputs_per_label": settings.inputs_per_label}


class ShapesLike:
    """Draws far replicas of a hypothesis's shapes."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._by_width: dict[int, list[Shape]] = {}
        widths = [len(stage.features + stage.labels) for stage in hypothesis.stages for _ in range(stage.n_labels)]
        for shape, width in zip(hypothesis, widths, strict=True):
            self._by_width.setdefault(width, []).append(shape)

    def __call__(self, n_features: int, rng: np.random.Generator) -> Shape:
        shapes = self._by_width[n_features]
        return changed(shapes[rng.integers(len(shapes))], "perturbed", _SIGMA, rng)


def _reads_as_generated(hypothesis: Hypothesis, settings: Settings) -> bool:
    if settings.X is not None and hypothesis.input_scaling is None:
        return False
    own = [(stage.n_labels, len(stage.features), stage.labels) for stage in hypothesis.stages]
    return own == [(stage.n_labels, len(stage.features), stage.labels) for stage in settings.stages]


def _held_frequencies(
    problem: Problem, base: Settings, clean: Mapping[str, NDArray[np.int32]], changes: dict[str, Any]
) -> dict[str, Any]:
    """Return the settings that hold each label's frequency, or that let go of it where the change concerns that."""
    if changes.get("frequencies") is not None:
        return {"mean_ir": None, "cardinality": base.cardinality and sum(changes["frequencies"])}
    named = {*changes, *(getattr(target.measure, "__name__", None) for target in changes.get("targets", ()))}
    if named & _ON_FREQUENCIES or ("cardinality" in named and base.frequencies is None):
        return {"frequencies": None}
    held = np.array(base.frequencies or _measured_frequencies(problem, base, clean))
    shares = held.copy()
    cardinality: Any = changes.get("cardinality", base.cardinality)
    for _ in shares if isinstance(cardinality, int | float) else ():  # a share that reaches 1 can take no more
        can_grow = shares < 1
        if abs(shares.sum() - cardinality) < 1e-12 or not shares[can_grow].any():
            break
        factor = (cardinality - np.count_nonzero(~can_grow)) / shares[can_grow].sum()
        shares[can_grow] = np.clip(shares[can_grow] * factor, 0, 1)
    if "cardinality" not in named and any(shares[list(group)].sum() > 1 for group in base.rules.exclusive):
        # A full group has no room for what the cardinality lacks within its tolerance.
        return {"mean_ir": None, "frequencies": held.tolist(), "cardinality": cardinality and held.sum()}
    return {"mean_ir": None, "frequencies": shares.tolist()}


def _measured_frequencies(problem: Problem, base: Settings, clean: Mapping[str, NDArray[np.int32]]) -> NDArray:
    if base.fits_new_rows:
        return label_counts(problem.many_labels(stream(base.rows_seed, "held"), CONFIRMING_ROWS)) / CONFIRMING_ROWS
    return np.vstack(list(clean.values()) if base.fits_population else [clean["train"]]).mean(axis=0)
