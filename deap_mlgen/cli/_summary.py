"""The table and the sentences that `generate` and `twin` print."""

from collections import Counter
from pathlib import Path
from typing import Any

from ..generator import Benchmark
from ._generate_files import PROBABILITIES, REPORT
from ._output import format_table

_COLUMNS = {
    "n_rows": ("rows", ","),
    "cardinality": ("cardinality", ".3f"),
    "dependency": ("dependency", ".4f"),
    "chance_dependency": ("by chance", ".4f"),
    "unlabeled_share": ("unlabelled", ".1%"),
    "mean_ir": ("MeanIR", ".2f"),
}
_TWIN_COLUMNS = {
    **{key: column for key, column in _COLUMNS.items() if key != "chance_dependency"},
    "n_labelsets": ("labelsets", ","),
    "correlation_error": ("correlation error", ".4f"),
    "independent_error": ("if independent", ".4f"),
}


_IN_TABLE = ("cardinality", "dependency", "mean_ir", "frequencies", "correlations")


def summarise(benchmark: Benchmark, folder: Path) -> str:
    report = benchmark.report
    lines = [f"{note}." for note in report["notes"]]
    fresh_name = "new rows" if benchmark.source_rows is None else "all rows"
    for name, outcome in report["targets"].items():
        if name not in _IN_TABLE:
            reached = ", ".join(
                f"{_number(outcome['reached'][split])} on {fresh_name if split == 'fresh' else split}"
                for split in outcome["judged_on"]
            )
            wanted = "at most {value:g}" if name == "max_correlation" else "{value:g} within {tolerance:g}"
            lines.append(f"{name} should be {wanted.format(**outcome)}, and is {reached}.")
    if report["settings"]["fit"] == "population":
        lines.append(f"The verdict is on {fresh_name}. A split is a sample, and 95% fall in the expected range.")
    if benchmark.source_rows is not None:
        n_rows = sum(map(len, benchmark.source_rows.values()))
        lines.append(f"All {n_rows:,} rows of the inputs are used, in the proportions of the three sizes.")
    if "inputs" in report:
        roles = ", ".join(f"{count} {role}" for role, count in Counter(benchmark.feature_roles).most_common())
        lines.append(f"Columns: {roles}; {REPORT} says which.")
    bounds = report.get("bounds")
    if bounds:
        lines.append(
            "The best that a learner can expect on the test set: Hamming loss {hamming_loss[best]:.4f}, subset "
            "accuracy {subset_accuracy[best]:.4f}.".format_map(bounds)
        )
    if benchmark.probabilities is not None:
        error = bounds and bounds["probability_error"]
        accuracy = f", each with a standard error of at most {error:.3f}" if error else ""
        lines.append(f"{PROBABILITIES} has the true probabilities{accuracy}.")
    verdict = "On target" if benchmark.converged else "NOT on target"
    return "\n".join([_table(report, fresh_name), "", *lines, f"{verdict}. Seed {report['seed']}. Written to {folder}"])


def _table(report: dict[str, Any], fresh_name: str) -> str:
    """The rows on which the verdict rests come first."""
    columns = _COLUMNS
    entries = {"target": {name: each["value"] for name, each in report["targets"].items()}}
    if "original" in report:
        columns = _TWIN_COLUMNS
        entries = {"original": report["original"] | {"correlation_error": None, "independent_error": None}}
    fresh = {fresh_name: report["fresh"]} if report["fresh"]["n_rows"] else {}
    entries |= fresh if report["settings"]["fit"] == "population" else {}
    for split, entry in report["splits"].items():
        expected = {name: each["expected"][split] for name, each in report["targets"].items() if "expected" in each}
        expected["correlation_error"] = expected.get("correlations")
        entries[f"{split}, clean" if "clean" in entry else split] = entry.get("clean", entry)
        if any(map(expected.get, columns)):
            entries[f"{split}, expected"] = expected
        if "clean" in entry:
            entries[f"{split}, noisy"] = entry
    entries |= fresh
    rows = [["", *(title for title, _ in columns.values())]]
    for name, entry in entries.items():
        cells = (_cell(entry.get(key), style) for key, (_, style) in columns.items())
        rows.append([name, *cells])
    return format_table(rows)


def _cell(value: Any, style: str) -> str:
    ends = value if isinstance(value, list) else [] if value is None else [value]
    return " to ".join(format(end, style) for end in ends)


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4g}"
