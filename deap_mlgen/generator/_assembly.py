"""From a hypothesis and its rows to a benchmark: label, add noise, and report."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import tools

from .._random import Stream, seeded_globals, stream
from .._version import __version__
from ..datasets import SPLITS, Dataset
from ..evolution import FRESH, GUARDS, MaxCorrelation, Target, penalties_in_force
from ..hypothesis import Hypothesis
from ._benchmark import Benchmark
from ._job import Job
from ._noise import add_noise
from ._request import Request
from ._search import Search, penalties_of, recipe_of, settings_of
from .inputs._columns import describe_shuffled
from .report._bounds import draw_freely, find_bounds, is_beaten
from .report._notes import describe_labels
from .report._ranges import expected_ranges
from .report._report import REPORT_VERSION, judge_targets, measure, measure_penalties, rule_misses, state_targets

STREAMS = (Stream.TRAIN, Stream.VALIDATION, Stream.TEST)
_NEAR_CAP = 0.1


class TargetMissedWarning(UserWarning):
    """The benchmark is the best that the search found, but is not on target."""


@dataclass(frozen=True)
class Rows:
    hypothesis: Hypothesis  # over the columns that are shown
    shown: list[Any]
    hidden: dict[str, np.ndarray]
    roles: dict[str, Any]
    fresh: Any  # the labels of rows that the search never saw
    source_rows: dict[str, np.ndarray] | None = None


def assemble(
    rows: Rows,
    request: Request,
    search: Search,
    targets: Sequence[Target],
    columns: dict[str, Any],
    seed: int,
    rows_seed: int,
    job: Job | None = None,
    original: Dataset | None = None,
) -> Benchmark:
    hypothesis, hidden, logbook = rows.hypothesis, rows.hidden, tools.Logbook() if job is None else job.runs.logbook
    describe_shuffled(columns, rows.roles)
    is_fitted = job is not None and not request.fits_population
    probabilities, bounds = _bound_test(rows, rows_seed, is_fitted) if hidden else (None, None)
    clean = {split: hypothesis.predict(X, hidden.get(split)) for split, X in zip(SPLITS, rows.shown, strict=True)}
    matrices, keys = clean | {FRESH: rows.fresh}, dict(zip((*SPLITS, FRESH), (*STREAMS, Stream.FRESH), strict=True))
    entries = {split: measure(Y, request, rows_seed, keys[split]) for split, Y in matrices.items()}
    penalties = penalties_in_force(penalties_of(search), targets)
    guards = [guard for guard in GUARDS if guard in penalties]
    with seeded_globals(seed, Stream.FRESH):  # a user's function may draw random numbers
        outcomes, misses = judge_targets(targets, matrices, entries)
        if request.fits_population:
            sampled = [target for target in targets if not isinstance(target, MaxCorrelation)]
            for name, ranges in expected_ranges(sampled, rows.fresh, request.sizes).items():
                outcomes[name]["expected"] = ranges
        paid = measure_penalties(penalties, clean, SPLITS if recipe_of(search).all_splits else SPLITS[:1])
        misses += rule_misses(entries, guards, request)
    labels = noisy_labels(clean, entries, request, rows_seed)
    misses += _likely_causes(targets, outcomes, bounds) if misses else []
    swapped = {} if job is None else job.runs.operators
    report = {
        "format_version": REPORT_VERSION,
        "version": __version__,
        "seed": seed,
        **({} if rows_seed == seed else {"rows_seed": rows_seed}),
        "converged": not misses,
        "misses": misses,
        **state_targets(targets, request),
        "targets": outcomes,
        "penalties": paid,
        "guards": [guard.__name__ for guard in guards],
        "settings": {**request.settings, "search": job and {**settings_of(search), "swapped": swapped}},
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
    if hidden:
        report["bounds"] = bounds
    if misses:
        on_train = is_fitted and not recipe_of(search).all_splits
        aside = " (the paper recipe searches on the training rows alone)" if on_train else ""
        what = "the hypothesis" if job is None else "the search"
        warnings.warn(f"{what} missed its target: {'; '.join(misses)}{aside}", TargetMissedWarning, stacklevel=4)
    benchmark = Benchmark(
        **{split: Dataset(X, labels[split], **columns) for split, X in zip(SPLITS, rows.shown, strict=True)},
        hypothesis=hypothesis,
        report=report,
        logbook=logbook,
        hidden=hidden or None,
        probabilities=probabilities,
        source_rows=rows.source_rows,
        original_correlations=None if request.original is None else request.original.correlations,
    )
    vars(benchmark)["_code"] = request.code
    return benchmark


def noisy_labels(clean: dict[str, Any], entries: dict[str, Any], request: Request, seed: int) -> dict[str, Any]:
    """Return each split's labels as they are delivered. The entry of a noisy one is replaced in `entries`."""
    labels = dict(clean)
    for split, key in zip(SPLITS[:2], STREAMS, strict=False) if request.noise else ():
        if len(Y := clean[split]):
            with seeded_globals(seed, Stream.NOISE, key):
                source = stream(seed, Stream.NOISE, key)
                labels[split] = add_noise(Y, request.noise, source, allow_unlabeled=request.allow_unlabeled)
        noisy = {"flipped": int(np.count_nonzero(labels[split] != Y)), "clean": entries[split]}
        entries[split] = measure(labels[split], request, seed, key) | noisy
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


def _bound_test(rows: Rows, seed: int, is_fitted: bool) -> tuple[np.ndarray, dict[str, Any] | None]:
    """Return the probabilities and the bounds. Their truth comes before the targets, so `rows.hidden` may change."""
    hypothesis, X, hidden = rows.hypothesis, rows.shown[-1], rows.hidden

    def bound() -> tuple[np.ndarray, dict[str, Any] | None]:
        return find_bounds(hypothesis, X, hypothesis.predict(X, hidden["test"]), stream(seed, Stream.DRAWS))

    probabilities, entry = bound()
    if drawn_again := is_fitted and is_beaten(entry):
        hidden["test"] = draw_freely(hypothesis, X, hidden["test"], stream(seed, Stream.FREE_HIDDEN))
        probabilities, entry = bound()
    return probabilities, entry and entry | {"drawn_again": drawn_again}
