"""The report. Every figure is measured on a finished matrix by plain NumPy; none is taken from the search."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ... import measures
from ..._common.archive import plain_json
from ..._common.checks import function_name
from ..._common.random import Stream, stream
from ...datasets import SPLITS
from ...evolution import FRESH, GUARDS, Penalty, Target, correlation_error, count_unlabeled, penalty_value
from ...measures import label_correlations, label_counts
from .._request import Request

REPORT_VERSION = 1
_GUARD_WORDS: dict[Penalty, str] = dict(
    zip(GUARDS, ("constant", "repeated", "on more than 90% of the rows"), strict=True)
)
Entries = Mapping[str, Mapping[str, Any]]


def measure(Y: Any, request: Request, seed: int, key: Stream) -> dict[str, Any]:
    """Return one matrix's entry. A measure that is undefined, as on no rows, is None."""
    (n_rows, n_labels), signed, chance = Y.shape, request.signed, stream(seed, Stream.CHANCE, key)
    n_unlabeled = count_unlabeled(Y)

    def defined(function: Callable[..., Any], **options: Any) -> Any:
        return plain_json(function(Y, **options)) if n_rows else None

    entry = {
        "n_rows": n_rows,
        "cardinality": defined(measures.cardinality),
        "density": defined(measures.density),
        "dependency": defined(measures.dependency, signed=signed),
        "chance_dependency": defined(measures.chance_dependency, signed=signed, random_state=chance),
        "mean_ir": defined(measures.mean_ir),
        "unlabeled_share": n_unlabeled / n_rows if n_rows else None,
        "unlabeled_rows": n_unlabeled,
        **{guard.__name__: round(guard(Y) * n_labels) if n_rows else None for guard in GUARDS},
        "label_frequencies": defined(lambda Y: label_counts(Y) / n_rows),
    }
    if (original := request.original) is not None:
        entry |= {each.__name__: defined(each) for each in (measures.n_labelsets, measures.max_ir, measures.scumble)}
        entry["correlation_error"] = defined(lambda Y: correlation_error(label_correlations(Y), original.correlations))
        entry["independent_error"] = original.independent_error(n_rows) if n_rows else None
    return entry


def judge_targets(
    targets: Sequence[Target], matrices: Mapping[str, Any], entries: Entries
) -> tuple[dict[str, Any], list[str]]:
    """Return the report's `targets`, and a sentence for each that is missed. The matrices have no noise."""
    outcomes, misses = {}, []
    for target in targets:
        whole = target._with(_block_rows=0)  # only the new rows are taken a few at a time
        reached = dict.fromkeys(matrices)
        for split, Y in matrices.items():
            if target._entry:
                reached[split] = entries[split][target._entry]
            elif Y.shape[0]:
                reached[split] = (target if split == FRESH else whole)._reached(Y)
        judged = {split: reached[split] for split in target._splits if matrices[split].shape[0]}
        if not (met := all(map(target._is_met, judged.values()))):
            misses.append(target._miss(judged))
        outcome = {"value": target.value, "tolerance": target.tolerance, "met": met, "judged_on": list(judged)}
        outcomes[target.name] = plain_json(outcome | {"reached": reached})
    return outcomes, misses


def state_targets(targets: Sequence[Target], request: Request) -> dict[str, Any]:
    """Return the report's `target` and `tolerance`, by the keys of a split's entry. A twin's two are its original's."""
    stated = {target._entry: target for target in targets if target._entry and not target._open_ended}
    measured = {"cardinality": request.cardinality, "dependency": request.dependency}
    return {
        "target": measured | {key: plain_json(target.value) for key, target in stated.items()},
        "tolerance": dict.fromkeys(measured) | {key: plain_json(target.tolerance) for key, target in stated.items()},
    }


def measure_penalties(penalties: Mapping[Penalty, float], matrices: Mapping[str, Any], searched: Sequence[str]) -> Any:
    """Return each penalty's weight, its value on each split, and as `value` its mean over the rows searched on."""
    outcomes: dict[str, Any] = {}
    for penalty, weight in penalties.items():
        reached = {split: penalty_value(penalty, Y) if len(Y) else None for split, Y in matrices.items()}
        rows = {split: len(matrices[split]) for split in (searched[:1] if penalty in GUARDS else searched)}
        value = sum((reached[split] or 0) * count for split, count in rows.items()) / sum(rows.values())
        name = function_name(penalty)
        while name in outcomes:
            name += "_"
        outcomes[name] = {"weight": weight, "value": value, "reached": reached}
    return plain_json(outcomes)


def rule_misses(entries: Entries, guards: Sequence[Penalty], request: Request) -> list[str]:
    """Return a sentence for each guard that fails, and for rows that must have a label and have none."""
    split, labels = (FRESH, "labels of new rows") if request.fits_population else ("train", "training labels")
    misses = []
    for guard in guards:
        if count := entries[split][guard.__name__]:
            word = _GUARD_WORDS[guard]
            misses.append(f"{count} of the {request.n_labels} {labels} {'is' if count == 1 else 'are'} {word}")
    if not request.allow_unlabeled and (count := sum(entries[split]["unlabeled_rows"] for split in SPLITS)):
        misses.append(f"no label could be found for {count} of the rows")
    return misses
