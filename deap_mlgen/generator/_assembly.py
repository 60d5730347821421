"""From a hypothesis and its rows to a benchmark: label, add noise, and report."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import tools

from .._common.random import Stream, seeded_globals, stream
from .._version import __version__
from ..datasets import SPLITS, Dataset
from ..evolution import FRESH, GUARDS, MaxCorrelation, Target, penalties_in_force
from ._benchmark import Benchmark
from ._job import Job
from ._request import Request
from ._rows import STREAMS, Rows, with_noise
from ._search import Search, penalties_of, recipe_of, settings_of
from .inputs._columns import describe_columns
from .inputs._own_rows import deal_rows
from .report._bounds import draw_freely, find_bounds, is_beaten
from .report._notes import describe_labels
from .report._ranges import expected_ranges
from .report._report import REPORT_VERSION, judge_targets, measure, measure_penalties, rule_misses, state_targets

NO_SEARCH = Search(penalties={})  # for a hypothesis that is given, of which only what is asked for is judged
_NEAR_CAP = 0.1


class TargetMissedWarning(UserWarning):
    """The benchmark is the best that the search found, but is not on target."""


def assemble(
    rows: Rows, fresh: Any, request: Request, targets: list[Target], job: Job | None, original: Dataset | None = None
) -> Benchmark:
    """Return the benchmark of these rows. `fresh` has the labels of others, which the search never saw."""
    search, seed, logbook = (job.search, job.seed, job.runs.logbook) if job else (NO_SEARCH, rows.seed, tools.Logbook())
    label_names = None if original is None else original.label_names
    columns = describe_columns(request, request.X, label_names, rows.roles["shuffled"])
    is_fitted = job is not None and not request.fits_population
    probabilities, bounds = _bound_test(rows, is_fitted) if rows.hidden else (None, None)
    matrices = (clean := rows.labels()) | {FRESH: fresh}
    entries = {split: measure(Y, request, rows.seed, STREAMS[split]) for split, Y in matrices.items()}
    penalties = penalties_in_force(penalties_of(search), targets)
    guards = [guard for guard in GUARDS if guard in penalties]
    with seeded_globals(seed, Stream.FRESH):  # a user's function may draw random numbers
        outcomes, misses = judge_targets(targets, matrices, entries)
        if request.fits_population:
            sampled = [target for target in targets if not isinstance(target, MaxCorrelation)]
            for name, ranges in expected_ranges(sampled, fresh, request.sizes).items():
                outcomes[name]["expected"] = ranges
        paid = measure_penalties(penalties, clean, SPLITS if recipe_of(search).all_splits else SPLITS[:1])
        misses += rule_misses(entries, guards, request)
    labels = noisy_labels(clean, entries, request, rows.seed)
    misses += _likely_causes(targets, outcomes, bounds) if misses else []
    report = {
        "format_version": REPORT_VERSION,
        "version": __version__,
        "seed": seed,
        **({} if rows.seed == seed else {"rows_seed": rows.seed}),
        "converged": not misses,
        "misses": misses,
        **state_targets(targets, request),
        "targets": outcomes,
        "penalties": paid,
        "guards": [guard.__name__ for guard in guards],
        "settings": {**request.settings, "search": job and {**settings_of(search), "swapped": job.runs.operators}},
        "effort": {
            "generations": sum(record["gen"] > 0 for record in logbook),
            "evaluations": sum(logbook.select("nevals")),
            "moves": sum(logbook.select("nmoves")),
            "redrawn_rows": 0 if job is None else job.n_redrawn,
        },
        "splits": {split: entries[split] for split in SPLITS},
        FRESH: entries[FRESH],
        **describe_labels(request, columns["label_names"], entries["train"]),
    }
    if original is not None:
        report["original"] = measure(original.Y, request, seed, Stream.ORIGINAL)
    if request.X is not None or request.n_redundant or request.n_irrelevant or rows.roles["irrelevant"]:
        report["inputs"] = rows.roles
    if rows.hidden:
        report["bounds"] = bounds
    if misses:
        on_train = is_fitted and not recipe_of(search).all_splits
        aside = " (the paper recipe searches on the training rows alone)" if on_train else ""
        what = "the hypothesis" if job is None else "the search"
        warnings.warn(f"{what} missed its target: {'; '.join(misses)}{aside}", TargetMissedWarning, stacklevel=4)
    benchmark = Benchmark(
        **{split: Dataset(X, labels[split], **columns) for split, X in rows.shown.items()},
        hypothesis=rows.hypothesis,
        report=report,
        logbook=logbook,
        hidden=rows.hidden or None,
        probabilities=probabilities,
        source_rows=None if request.X is None else deal_rows(request.sizes, rows.seed),
        original_correlations=None if request.original is None else request.original.correlations,
    )
    vars(benchmark)["_code"] = request.code
    return benchmark


def noisy_labels(clean: dict[str, Any], entries: dict[str, Any], request: Request, seed: int) -> dict[str, Any]:
    """Return each split's labels as they are delivered. The entry of a noisy one is replaced in `entries`."""
    labels = dict(clean)
    for split in SPLITS[:2] if request.noise else ():
        with seeded_globals(seed, Stream.NOISE, STREAMS[split]):  # a user's function may draw random numbers
            labels[split] = Y = with_noise(clean[split], split, request, seed)
        noisy = {"flipped": int(np.count_nonzero(clean[split] != Y)), "clean": entries[split]}
        entries[split] = measure(Y, request, seed, STREAMS[split]) | noisy
    return labels


def _likely_causes(targets: Sequence[Target], outcomes: dict[str, Any], bounds: dict[str, Any] | None) -> list[str]:
    causes = []
    for cap in (target for target in targets if isinstance(target, MaxCorrelation)):
        largest = max(outcomes[cap.name]["reached"][split] for split in outcomes[cap.name]["judged_on"])
        if outcomes[cap.name]["met"] and largest > cap.value - _NEAR_CAP:
            causes.append(f"the likely cause is max_correlation={cap.value:g}, which 1 lifts")
    if bounds and bounds["drawn_again"]:
        causes.append(
            "the test rows' hidden inputs were drawn again, since those that the search fitted beat the bounds"
        )
    return causes


def _bound_test(rows: Rows, is_fitted: bool) -> tuple[np.ndarray, dict[str, Any] | None]:
    """Return the probabilities and the bounds. Their truth comes before the targets, so `rows.hidden` may change."""
    hypothesis, X, hidden, seed = rows.hypothesis, rows.shown["test"], rows.hidden, rows.seed

    def bound() -> tuple[np.ndarray, dict[str, Any] | None]:
        return find_bounds(hypothesis, X, hypothesis.predict(X, hidden["test"]), stream(seed, Stream.DRAWS))

    probabilities, entry = bound()
    if drawn_again := is_fitted and is_beaten(entry):
        hidden["test"] = draw_freely(hypothesis, X, hidden["test"], stream(seed, Stream.FREE_HIDDEN))
        probabilities, entry = bound()
    return probabilities, entry and entry | {"drawn_again": drawn_again}
