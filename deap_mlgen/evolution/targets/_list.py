"""The one list of targets, from the arguments that ask for them."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from ..._checks import within
from .._penalties import Penalty
from ._cardinality import Cardinality
from ._correlations import Correlations, KeptLabels
from ._dependency import Dependency
from ._frequencies import Frequencies
from ._mean_ir import MeanIR
from ._original import Original
from ._target import Part, Target


def list_targets(
    stage_sizes: list[int],
    n_rows: int,
    tolerance: tuple[float, float],
    *,
    cardinality: float | None,
    dependency: float | None,
    signed: bool,
    mean_ir: float | None = None,
    frequencies: Sequence[float] | None = None,
    original: Original | None = None,
    targets: Sequence[Target] = (),
) -> list[Target]:
    """Return the targets for labels in these stages, of which `n_rows` rows are judged. Each value is in its range.

    Raises:
        ValueError: for targets that plainly contradict each other.
    """
    listed: list[Target] = []
    if original is not None:
        stated: dict[str, Any] = {"cardinality": cardinality, "dependency": dependency}
        stated |= {"cardinality_tolerance": tolerance[0], "dependency_tolerance": tolerance[1]}
        listed += [Frequencies(original.frequencies.tolist(), n_rows), Correlations(original, n_rows, stated)]
        kept = {"constant": original.constant, "repeated": original.repeats}
        listed += [KeptLabels(original, kind) for kind, labels in kept.items() if len(labels)]
    else:
        listed += [] if cardinality is None else [Cardinality(cardinality, tolerance[0])]
        listed += [] if dependency is None else [Dependency(dependency, tolerance[1], signed)]
    if mean_ir is not None and frequencies is not None:
        raise ValueError(f"mean_ir={mean_ir:g} and frequencies were both given, but frequencies fix MeanIR; give one")
    if frequencies is not None:
        if len(frequencies) != (n_labels := sum(stage_sizes)):
            raise ValueError(f"frequencies must have one value for each of n_labels={n_labels}, got {len(frequencies)}")
        # The other half of the tolerance is left for rounding to whole rows.
        if cardinality is not None and not within((total := sum(frequencies)) - cardinality, tolerance[0] / 2):
            raise ValueError(f"frequencies must sum to the cardinality ({cardinality:g}), but sum to {total:g}")
        listed += [Frequencies(frequencies, n_rows)] if original is None else []
    if mean_ir is not None:
        listed.append(imbalance := MeanIR(mean_ir, stage_sizes, cardinality, n_rows))
        imbalance.check_reach(tolerance[0])
    if targets:
        _refuse_contradictions([*listed, *targets])
    return [*listed, *targets]


def _refuse_contradictions(targets: Sequence[Target]) -> None:
    for (first, ranges), (second, others) in combinations([(each, each._ranges()) for each in targets], 2):
        for measure in sorted(ranges.keys() & others.keys()):
            (low, high), (other_low, other_high) = ranges[measure], others[measure]
            if not within(max(max(low, other_low) - min(high, other_high), 0), 0):
                raise ValueError(
                    f"the targets {first.name} and {second.name} contradict each other: one needs {measure} between "
                    f"{low:.4g} and {high:.4g}, and the other between {other_low:.4g} and {other_high:.4g}"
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
    return [own or whole for whole, own in parts if own or is_last]
