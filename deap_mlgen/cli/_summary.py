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
    lines = [f"{note}." for note in report.get("notes", ())]
    for name, outcome in report["targets"].items():
        if name not in _IN_TABLE:
            reached = ", ".join(f"{_number(outcome['reached'][split])} on {split}" for split in outcome["judged_on"])
            wanted = "at most {value:g}" if name == "max_correlation" else "{value:g} within {tolerance:g}"
            lines.append(f"{name} should be {wanted.format(**outcome)}, and is {reached}.")
    if report["settings"].get("fit") == "population":
        lines.append("The targets are judged on the fresh sample. About 95% of splits fall in the expected ranges.")
    if benchmark.source_rows is not None:
        n_rows = sum(map(len, benchmark.source_rows.values()))
        lines.append(f"All {n_rows:,} rows of the inputs are used, in the proportions of the three sizes.")
    if "inputs" in report:
        roles = ", ".join(f"{count} {role}" for role, count in Counter(benchmark.feature_roles).most_common())
        lines.append(f"Columns: {roles}; {REPORT} says which.")
    if bounds := benchmark.bounds:
        lines.append(
            f"The best that a learner can expect on the test set: Hamming loss {bounds['hamming_loss']:.4f}, subset "
            f"accuracy {bounds['subset_accuracy']:.4f}."
        )
        error = report["bounds"]["probability_error"]
        lines.append(f"{PROBABILITIES} has the true probabilities, each with a standard error of at most {error:.3f}.")
    verdict = "On target" if benchmark.converged else "NOT on target"
    return "\n".join([_table(report), "", *lines, f"{verdict}. Seed {report['seed']}. Written to {folder}"])


def _table(report: dict[str, Any]) -> str:
    columns, entries = _COLUMNS, {"target": report["target"]}
    if "original" in report:
        columns = _TWIN_COLUMNS
        entries = {"original": report["original"] | {"correlation_error": None, "independent_error": None}}
    for split, entry in report["splits"].items():
        entries |= {f"{split}, clean": entry["clean"], f"{split}, noisy": entry} if "clean" in entry else {split: entry}
        expected = {name: each["expected"][split] for name, each in report["targets"].items() if "expected" in each}
        if entry["n_rows"] and expected.keys() & columns.keys():
            entries[f"{split}, expected"] = expected
    if report["fresh"]["n_rows"]:
        entries["fresh sample"] = report["fresh"]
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
