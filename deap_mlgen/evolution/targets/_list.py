"""The one list of targets, from the arguments that ask for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from ... import measures
from ..._common.checks import check_number, function_name, within
from ..._common.hierarchy import ancestors
from ...hypothesis import Rules
from .._penalties import GUARDS, Penalty
from ._imbalance import Frequencies, MeanIR
from ._measures import Cardinality, Complexity, Dependency, LabelsetCount, MaxCorrelation, Scumble
from ._target import StageLabels, Target, is_named_measure
from ._twin import Correlations, Original

_CHILD_SHARE = 0.3  # about how many of its parent's rows a child has


def check_measures(n_labels: int, cardinality: Any, dependency: Any, signed: bool) -> tuple[float | None, float | None]:
    return (
        None if cardinality is None else check_number("cardinality", cardinality, 0, n_labels, high_name="n_labels"),
        None if dependency is None else check_number("dependency", dependency, -1 if signed else 0, 1),
    )


def check_further_targets(name: str, targets: Any) -> tuple[Target, ...]:
    listed = tuple(targets) if np.iterable(targets) and not isinstance(targets, str | Mapping) else (targets,)
    for each in listed:
        if not isinstance(each, Target):
            raise ValueError(f"{name} must be a list of Target(measure, value, tolerance), got {each!r:.80}")
    return listed


def check_tolerance(name: str, tolerance: Any) -> tuple[float, float]:
    try:
        cardinality, dependency = tolerance
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a pair of two numbers (cardinality, dependency), got {tolerance!r}") from None
    return (
        check_number("the cardinality's tolerance", cardinality, 0),
        check_number("the dependency's tolerance", dependency, 0),
    )


def list_targets(
    stage_sizes: list[int],
    n_rows: int,
    n_features: int,
    tolerance: tuple[float, float],
    *,
    cardinality: float | None,
    dependency: float | None,
    signed: bool,
    mean_ir: float | None = None,
    frequencies: Sequence[float] | None = None,
    original: Original | None = None,
    max_correlation: float | None = None,
    targets: Sequence[Target] = (),
) -> list[Target]:
    """Return the targets for labels in these stages, of which `n_rows` rows are judged. Each value is in its range.

    Raises:
        ValueError: for targets that plainly contradict each other.
    """
    listed: list[Target] = []
    n_labels = sum(stage_sizes)
    if original is not None:
        if any(each.measure in (measures.n_labelsets, measures.tcs) for each in targets):
            original = replace(original, labelset_counts=np.empty(0))
        stated: dict[str, Any] = {"cardinality": cardinality, "dependency": dependency}
        stated |= {"cardinality_tolerance": tolerance[0], "dependency_tolerance": tolerance[1]}
        listed += [Frequencies(original.frequencies.tolist(), n_rows), Correlations(original, n_rows, stated)]
    else:
        listed += [] if cardinality is None else [Cardinality(cardinality, tolerance[0], n_labels)]
        listed += [] if dependency is None else [Dependency(dependency, tolerance[1], signed)]
    if mean_ir is not None and frequencies is not None:
        raise ValueError(f"mean_ir={mean_ir:g} and frequencies were both given, but frequencies fix MeanIR; give one")
    if frequencies is not None:
        if len(frequencies) != n_labels:
            raise ValueError(f"frequencies must have one value for each of n_labels={n_labels}, got {len(frequencies)}")
        # The other half of the tolerance is left for rounding to whole rows.
        total = sum(frequencies)
        if cardinality is not None and not within(total - cardinality, tolerance[0] / 2):
            raise ValueError(f"frequencies must sum to the cardinality ({cardinality:g}), but sum to {total:g}")
        listed += [Frequencies(frequencies, n_rows)] if original is None else []
    if mean_ir is not None:
        imbalance = MeanIR(mean_ir, stage_sizes, cardinality, n_rows)
        imbalance.check_reach(tolerance[0])
        listed.append(imbalance)
    if max_correlation is not None and max_correlation < 1:
        listed.append(MaxCorrelation(max_correlation))
    # The measures that have a compiled term. Each term serves one target, and the search calls any other's measure.
    compiled: dict[Any, Callable[[float, float], Target]] = {
        measures.cardinality: partial(Cardinality, n_labels=n_labels),
        measures.dependency: partial(Dependency, signed=False),
        measures.mean_ir: lambda value, slack: MeanIR(value, stage_sizes, cardinality, n_rows, slack / max(value, 1)),
        measures.n_labelsets: partial(LabelsetCount, "n_labelsets"),
        measures.tcs: partial(Complexity, n_features=n_features, n_labels=n_labels),
        measures.scumble: partial(Scumble, "scumble"),
    }
    if signed or original is not None:
        del compiled[measures.dependency]
    if original is not None:
        del compiled[measures.cardinality]
    for asked in targets:
        make = compiled.get(asked.measure) if type(asked) is Target and is_named_measure(asked.measure) else None
        listed.append(asked if make is None else make(asked.value, asked.tolerance).replace(name=asked.name))
    _refuse_contradictions(listed)
    return listed


def _refuse_contradictions(targets: Sequence[Target]) -> None:
    for (first, ranges), (second, others) in combinations([(each, each._ranges()) for each in targets], 2):
        for measure in [each for each in ranges if each in others]:
            low, high = ranges[measure]
            other_low, other_high = others[measure]
            if not within(max(max(low, other_low) - min(high, other_high), 0), 0):
                raise ValueError(
                    f"the targets {first.name} and {second.name} contradict each other: one needs "
                    f"{function_name(measure) if callable(measure) else measure} from {low:.4g} to {high:.4g}, "
                    f"and the other from {other_low:.4g} to {other_high:.4g}"
                )
        if first.name == second.name:
            raise ValueError(f"two targets are called {first.name!r}; give one only, or another name=")


def penalties_in_force(
    penalties: Mapping[Penalty, float], usual: Mapping[Penalty, float], targets: Sequence[Target]
) -> dict[Penalty, float]:
    """Return these penalties and the guards among the `usual` ones, less those that weigh 0 or contradict a target."""
    weights = dict(penalties) | {guard: penalties.get(guard, usual[guard]) for guard in GUARDS if guard in usual}
    dropped = {penalty for target in targets for penalty in target._dropped_penalties()}
    return {penalty: weight for penalty, weight in weights.items() if weight and penalty not in dropped}


def stage_targets(
    targets: Sequence[Target], sizes: list[int], stage: int, rules: Rules, *, joint: bool
) -> list[Target]:
    """Return what a stage aims at: its own part (section 4.2), or if the stages are `joint`, all labels so far."""
    is_last = stage == len(sizes) - 1
    if is_last and (joint or not stage):
        return list(targets)
    planned = next((target.planned for target in targets if isinstance(target, Frequencies | MeanIR)), None)

    def share(whole: float) -> float:
        if planned is not None:
            first = float(planned[: sizes[0]].sum())
            return whole - first if stage else first
        if joint or rules.links_labels:
            weights = _CHILD_SHARE ** np.array([*map(len, ancestors(rules.hierarchy, sum(sizes)))])
            first = whole * weights[: sizes[0]].sum() / weights.sum()
            return whole - first if stage else first
        second = min(whole / 2, sizes[1])
        return second if stage else whole - second

    labels = StageLabels(slice(sizes[0], None) if stage else slice(sizes[0]), share)
    aims = []
    for target in targets:
        part = target._of_stage(labels)
        if part is not None:
            aims.append(part)
        elif is_last:  # whose compiled terms would not see the earlier labels
            is_compiled = isinstance(target, LabelsetCount | Scumble)
            aims.append(Target(target.reached, target.value, target.tolerance) if is_compiled else target)
    return aims
