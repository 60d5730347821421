"""The one list of targets, from the arguments that ask for them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

from ... import measures
from ..._common.checks import function_name, within
from .._penalties import Penalty
from ._cardinality import Cardinality
from ._correlations import Correlations, KeptLabels
from ._dependency import Dependency
from ._frequencies import Frequencies
from ._labelsets import Complexity, Labelsets
from ._max_correlation import MaxCorrelation
from ._mean_ir import MeanIR
from ._original import Original
from ._scumble import Scumble
from ._target import Part, Target, is_named_measure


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
        stated: dict[str, Any] = {"cardinality": cardinality, "dependency": dependency}
        stated |= {"cardinality_tolerance": tolerance[0], "dependency_tolerance": tolerance[1]}
        listed += [Frequencies(original.frequencies.tolist(), n_rows), Correlations(original, n_rows, stated)]
        kept = {"constant": original.constant, "repeated": original.repeats}
        listed += [KeptLabels(original, kind) for kind, labels in kept.items() if len(labels)]
    else:
        listed += [] if cardinality is None else [Cardinality(cardinality, tolerance[0], n_labels)]
        listed += [] if dependency is None else [Dependency(dependency, tolerance[1], signed)]
    if mean_ir is not None and frequencies is not None:
        raise ValueError(f"mean_ir={mean_ir:g} and frequencies were both given, but frequencies fix MeanIR; give one")
    if frequencies is not None:
        if len(frequencies) != n_labels:
            raise ValueError(f"frequencies must have one value for each of n_labels={n_labels}, got {len(frequencies)}")
        # The other half of the tolerance is left for rounding to whole rows.
        if cardinality is not None and not within((total := sum(frequencies)) - cardinality, tolerance[0] / 2):
            raise ValueError(f"frequencies must sum to the cardinality ({cardinality:g}), but sum to {total:g}")
        listed += [Frequencies(frequencies, n_rows)] if original is None else []
    if mean_ir is not None:
        listed.append(imbalance := MeanIR(mean_ir, stage_sizes, cardinality, n_rows))
        imbalance.check_reach(tolerance[0])
    if max_correlation is not None and max_correlation < 1:
        if dependency is not None and original is None and max_correlation < abs(dependency):
            raise ValueError(
                f"max_correlation={max_correlation:g} contradicts dependency={dependency:g}, which is a mean of the "
                "pairs' correlations"
            )
        listed.append(MaxCorrelation(max_correlation))
    # The measures that have a compiled term. Each term serves one target, and the search calls any other's measure.
    compiled: dict[Any, Callable[[float, float], Target]] = {
        measures.cardinality: partial(Cardinality, n_labels=n_labels),
        measures.dependency: partial(Dependency, signed=False),
        measures.mean_ir: lambda value, slack: MeanIR(value, stage_sizes, cardinality, n_rows, slack / max(value, 1)),
        measures.n_labelsets: partial(Labelsets, "n_labelsets"),
        measures.tcs: partial(Complexity, n_features=n_features, n_labels=n_labels),
        measures.scumble: partial(Scumble, "scumble"),
    }
    if signed or original is not None:
        del compiled[measures.dependency]
    if original is not None:
        del compiled[measures.cardinality]
    for asked in targets:
        make = compiled.get(asked.measure) if type(asked) is Target and is_named_measure(asked.measure) else None
        listed.append(asked if make is None else make(asked.value, asked.tolerance)._with(name=asked.name))
    if targets or (max_correlation is not None and original is not None):
        _refuse_contradictions(listed)
    return listed


def _refuse_contradictions(targets: Sequence[Target]) -> None:
    def between(low: float, high: float) -> str:
        return f"at {low:.4g}" if low == high else f"between {low:.4g} and {high:.4g}"

    for (first, ranges), (second, others) in combinations([(each, each._ranges()) for each in targets], 2):
        for measure in [each for each in ranges if each in others]:
            (low, high), (other_low, other_high) = ranges[measure], others[measure]
            if not within(max(max(low, other_low) - min(high, other_high), 0), 0):
                raise ValueError(
                    f"the targets {first.name} and {second.name} contradict each other: one needs "
                    f"{function_name(measure) if callable(measure) else measure} {between(low, high)}, "
                    f"and the other {between(other_low, other_high)}"
                )
        if first.name == second.name:
            raise ValueError(f"two targets are called {first.name!r}; give one only, or another name=")


def penalties_in_force(penalties: Mapping[Penalty, float], targets: Sequence[Target]) -> dict[Penalty, float]:
    dropped = {penalty for target in targets for penalty in target._dropped_penalties()}
    return {penalty: weight for penalty, weight in penalties.items() if penalty not in dropped}


def stage_targets(targets: Sequence[Target], sizes: list[int], stage: int, *, joint: bool) -> list[Target]:
    """Return what a stage aims at: its own part (section 4.2), or if the stages are `joint`, all labels so far."""
    is_last = stage == len(sizes) - 1
    if is_last and (joint or not stage):
        return list(targets)
    planned = next((target._planned for target in targets if target._planned is not None), None)

    def share(whole: float) -> float:
        if planned is not None:
            first = float(planned[: sizes[0]].sum())
            return whole - first if stage else first
        if joint:
            return whole * sizes[0] / sum(sizes)
        second = min(whole / 2, sizes[1])
        return second if stage else whole - second

    part = Part(slice(sizes[0], None) if stage else slice(sizes[0]), share)
    parts = [(target, target._of_part(part)) for target in targets]
    # One that has no part is left to the last stage, which sees the earlier labels too.
    return [own or whole._with(_is_compiled=False) for whole, own in parts if own or is_last]
