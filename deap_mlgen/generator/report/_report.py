"""The report. Every figure is measured on finished labels by code of its own; none is taken from the search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import measures
from ..._common.archive import plain_json
from ..._common.checks import function_name
from ..._common.random import seeded_globals, stream
from ..._version import __version__
from ...datasets import SPLITS
from ...evolution import (
    DOMINANT_SHARE,
    FRESH,
    GUARDS,
    MaxCorrelation,
    Penalty,
    Target,
    constant_labels,
    correlation_error,
    count_unlabeled,
    dominant_labels,
    penalties_in_force,
    penalty_value,
    repeated_labels,
)
from .._fit import Fit
from .._fitter import Fitter
from .._search import penalties_of, recipe_of, settings_of
from .._settings import Settings
from ..inputs._columns import shuffled_columns
from ._notes import describe_labels
from ._ranges import expected_ranges

REPORT_VERSION = 2
_GUARD_WORDS: dict[Penalty, str] = {
    constant_labels: "constant",
    repeated_labels: "repeated",
    dominant_labels: f"on more than {DOMINANT_SHARE:.0%} of the rows",
}
_NEAR_CAP = 0.1

Report = dict[str, Any]  # JSON


def make_report(fit: Fit, clean: Mapping[str, NDArray[np.int32]], settings: Settings, fitter: Fitter | None) -> Report:
    """Return the report on labels with no noise. A hypothesis that was given has no `fitter`, and no guards."""
    fresh: Any = fit.fresh
    if fresh is None:  # the user's own rows are their own population
        fresh = np.vstack(list(clean.values())) if settings.fits_population else clean["train"][:0]
    matrices = {**clean, FRESH: fresh}
    entries = {split: measure(Y, settings, split) for split, Y in matrices.items()}
    penalties = {}
    searched = list(SPLITS)
    if fitter is not None:
        recipe = recipe_of(fitter.search)
        penalties = penalties_in_force(penalties_of(fitter.search), recipe.penalties, fit.targets)
        searched = searched if recipe.all_splits else searched[:1]
    guards = [guard for guard in GUARDS if guard in penalties]
    with seeded_globals(settings.seed, "measures"):  # a user's function may draw random numbers
        outcomes, misses = _judge_targets(fit.targets, matrices)
        if settings.fits_population:
            _add_expected_ranges(outcomes, fit.targets, fresh, settings)
        paid = _measure_penalties(penalties, clean, searched)
    misses += _rule_misses(entries, guards, settings)
    if misses and fitter is not None:
        misses += _likely_causes(outcomes, guards, settings)
    search = fitter and settings_of(fitter.search) | {"swapped": fitter.runs.operators}
    report = {
        "format_version": REPORT_VERSION,
        "version": __version__,
        "seed": settings.seed,
        "rows_seed": settings.rows_seed,
        "converged": not misses,
        "misses": misses,
        "targets": outcomes,
        "penalties": paid,
        "guards": [guard.__name__ for guard in guards],
        "settings": settings.as_json() | {"search": search},
        "effort": _effort(fitter),
        "splits": {split: entries[split] for split in SPLITS},
        FRESH: entries[FRESH],
        **describe_labels(settings, entries["train"]["label_frequencies"]),
    }
    roles = fit.problem.roles
    if settings.X is not None or set(roles) != {"relevant"}:
        report["inputs"] = {
            **{
                role: np.flatnonzero(np.equal(roles, role)).tolist() for role in ("relevant", "redundant", "irrelevant")
            },
            "mixtures": [asdict(mixture) for mixture in fit.problem.mixtures],
            "shuffled": [
                {"column": each, "source": source} for each, (source, _) in shuffled_columns(settings).items()
            ],
        }
    return report


def report_noise(
    report: Report, clean: Mapping[str, NDArray[np.int32]], noisy: Mapping[str, NDArray[np.int32]], settings: Settings
) -> None:
    """Make the report describe each split as it is delivered, with its clean labels' measures beside it."""
    report["settings"]["noise"] = settings.as_json()["noise"]
    for split, entry in report["splits"].items():
        report["splits"][split] = entry = entry.get("clean", entry)
        if split in noisy:
            n_flipped = int(np.count_nonzero(clean[split] != noisy[split]))
            report["splits"][split] = measure(noisy[split], settings, split) | {"flipped": n_flipped, "clean": entry}


def measure(Y: Any, settings: Settings, name: str) -> Report:
    """Return one matrix's entry. A measure that is undefined, as on no rows, is None."""
    n_rows, n_labels = Y.shape
    chance = stream(settings.rows_seed, "chance", name)
    n_unlabeled = count_unlabeled(Y)

    def defined(function: Callable[..., Any], **options: Any) -> Any:
        return plain_json(function(Y, **options)) if n_rows else None

    entry = {
        "n_rows": n_rows,
        "cardinality": defined(measures.cardinality),
        "density": defined(measures.density),
        "dependency": defined(measures.dependency, signed=settings.signed),
        "chance_dependency": defined(measures.chance_dependency, signed=settings.signed, random_state=chance),
        "mean_ir": defined(measures.mean_ir),
        "unlabeled_share": n_unlabeled / n_rows if n_rows else None,
        "unlabeled_rows": n_unlabeled,
        **{guard.__name__: round(guard(Y) * n_labels) if n_rows else None for guard in GUARDS},
        "label_frequencies": defined(lambda Y: measures.label_counts(Y) / n_rows),
    }
    rules = settings.rules
    if rules.hierarchy or rules.exclusive:
        entry["violations"] = defined(measures.violations, hierarchy=rules.hierarchy, exclusive=rules.exclusive)
    original = settings.original
    if original is not None:
        n_counted = original.n_rows if name == FRESH else None  # their number grows with the rows
        entry["n_labelsets"] = defined(lambda Y: measures.n_labelsets(Y[:n_counted]))
        entry |= {each.__name__: defined(each) for each in (measures.max_ir, measures.scumble)}
        entry["correlation_error"] = defined(
            lambda Y: correlation_error(measures.label_correlations(Y), original.correlations)
        )
        entry["independent_error"] = original.independent_error(n_rows) if n_rows else None
    return entry


def _judge_targets(targets: Sequence[Target], matrices: Mapping[str, Any]) -> tuple[Report, list[str]]:
    """Return the report's `targets`, and a sentence for each that is missed."""
    outcomes = {}
    misses = []
    for target in targets:
        reached = dict.fromkeys(matrices)
        for split, Y in matrices.items():
            if Y.shape[0]:  # only the new rows are taken a few at a time
                reached[split] = (target if split == FRESH else target.replace(block_rows=0)).reached(Y)
        judged = {split: reached[split] for split in target.judged_on if matrices[split].shape[0]}
        is_met = all(map(target.is_met, judged.values()))
        if not is_met:
            misses.append(target.miss(judged))
        outcome = {"value": target.value, "tolerance": target.tolerance, "met": is_met, "judged_on": list(judged)}
        outcomes[target.name] = plain_json(outcome | {"reached": reached})
    return outcomes, misses


def _add_expected_ranges(outcomes: Report, targets: Sequence[Target], fresh: Any, settings: Settings) -> None:
    sampled = [target for target in targets if not isinstance(target, MaxCorrelation)]
    ranges = {
        size: expected_ranges(sampled, fresh, size, is_pool=settings.X is not None) for size in set(settings.sizes)
    }
    for target in sampled:
        by_split = zip(SPLITS, settings.sizes, strict=True)
        outcomes[target.name]["expected"] = {split: ranges[size].get(target.name) for split, size in by_split}


def _measure_penalties(
    penalties: Mapping[Penalty, float], clean: Mapping[str, NDArray[np.int32]], searched: Sequence[str]
) -> Report:
    """Return each penalty's weight, its value on each split, and as `value` its mean over the rows searched on."""
    outcomes: Report = {}
    for penalty, weight in penalties.items():
        reached = {split: penalty_value(penalty, Y) if len(Y) else None for split, Y in clean.items()}
        rows = {split: len(clean[split]) for split in (searched[:1] if penalty in GUARDS else searched)}
        value = sum((reached[split] or 0) * count for split, count in rows.items()) / sum(rows.values())
        name = function_name(penalty)
        while name in outcomes:
            name += "_"
        outcomes[name] = {"weight": weight, "value": value, "reached": reached}
    return plain_json(outcomes)


def _rule_misses(entries: Report, guards: Sequence[Penalty], settings: Settings) -> list[str]:
    """Return a sentence for each guard that fails, and for rows that must have a label and have none."""
    split, labels = (FRESH, "labels") if settings.fits_population else ("train", "training labels")
    misses = []
    for guard in guards:
        count = entries[split][guard.__name__]
        if count:
            verb = "is" if count == 1 else "are"
            misses.append(f"{count} of the {settings.n_labels} {labels} {verb} {_GUARD_WORDS[guard]}")
    n_unlabeled = sum(entries[split]["unlabeled_rows"] for split in SPLITS)
    if n_unlabeled and not settings.allow_unlabeled:
        misses.append(f"no label could be found for {n_unlabeled} of the rows")
    return misses


def _likely_causes(outcomes: Report, guards: Sequence[Penalty], settings: Settings) -> list[str]:
    if dominant_labels in guards and (settings.cardinality or 0) >= DOMINANT_SHARE * settings.n_labels:
        return [
            f"the cause is the guard that keeps each label off more than {DOMINANT_SHARE:.0%} of the rows, which this "
            "cardinality needs; frequencies over that share lift it, as does the weight 0 for dominant_labels"
        ]
    cap = outcomes.get("max_correlation")
    if cap and cap["met"] and max(map(cap["reached"].get, cap["judged_on"])) > cap["value"] - _NEAR_CAP:
        return [f"a possible cause is max_correlation={cap['value']:g}, which 1 lifts"]
    return []


def _effort(fitter: Fitter | None) -> dict[str, int]:
    logbook = [] if fitter is None else fitter.runs.logbook
    return {
        "generations": sum(record["gen"] > 0 for record in logbook),
        "evaluations": sum(record["nevals"] for record in logbook),
        "moves": sum(record["nmoves"] for record in logbook),
        "redrawn_rows": 0 if fitter is None else fitter.n_redrawn,
    }
