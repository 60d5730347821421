"""From a checked request to a benchmark: get the inputs, search, label, add noise and report."""

import threading
import warnings
from typing import Any

import numpy as np

from .._checks import check_flag
from .._random import Stream, resolve_seed, seeded_globals, stream
from .._version import __version__
from ..datasets import SPLITS, Dataset
from ..evolution import GUARDS, Checkpoint, penalties_in_force
from ..hypothesis import Hypothesis, Scaling, fit_scaling, with_unread_columns
from ._benchmark import Benchmark
from ._job import Job
from ._request import FRESH_ROWS, Request
from ._search import Search, penalties_of, recipe_of, settings_of
from .inputs._columns import add_columns, describe_columns, describe_shuffled
from .inputs._own_rows import deal_rows, warn_of_outliers
from .inputs._rows import flip_labels, redraw_unlabeled
from .report._bounds import draw_freely, find_bounds, is_beaten
from .report._notes import describe_labels
from .report._report import REPORT_VERSION, judge_targets, measure, measure_penalties, rule_misses, state_targets

# A search borrows the global `random`, so two threads that searched at once would draw each other's numbers.
_SEARCHING = threading.RLock()
_STREAMS = (Stream.TRAIN, Stream.VALIDATION, Stream.TEST)


class TargetMissedWarning(UserWarning):
    """The benchmark is the best that the search found, but is not on target."""


def build(
    request: Request,
    search: Search,
    random_state: Any,
    progress: Any,
    original: Dataset | None = None,
) -> Benchmark:
    progress, own = check_flag("progress", progress), request.X
    columns = describe_columns(request, own, None if original is None else original.label_names)
    seed, checkpoint = _open_checkpoint(request, search, random_state)
    if own is not None:
        warn_of_outliers(own)
    rows = None if own is None else deal_rows(request.sizes, stream(seed, Stream.OWN_ROWS))
    scaling = None if own is None else fit_scaling(own.inputs.X, own.ranges, stream(seed, Stream.SCALING))
    shown = [] if own is None or rows is None else [own.inputs.X[part] for part in rows]
    inputs = _searched_inputs(request, seed, [scaling.transform(X) for X in shown] if scaling else None)
    job = Job(request, search, inputs, seed, checkpoint, progress)
    with _SEARCHING:
        found = job.run()

    n_visible = request.n_visible
    hypothesis = _over_shown_columns(found, request, scaling, columns["feature_names"])
    shown = shown or [np.ascontiguousarray(X[:, :n_visible]) for X in inputs]
    shown, roles = add_columns(shown, hypothesis, request, seed, None if own is None else own.ranges)
    describe_shuffled(columns, roles)
    hidden = {split: X[:, n_visible:].copy() for split, X in zip(SPLITS, inputs, strict=True) if request.n_hidden}
    probabilities, bounds = _bound_test(hypothesis, shown[-1], hidden, seed) if request.n_hidden else (None, None)
    clean = {split: hypothesis.predict(X, hidden.get(split)) for split, X in zip(SPLITS, shown, strict=True)}
    entries = {split: measure(clean[split], request, seed, key) for split, key in zip(SPLITS, _STREAMS, strict=True)}
    targets, fresh_labels = request.all_targets(search), _fresh_labels(found, request, seed)
    fresh, penalties = (
        measure(fresh_labels, request, seed, Stream.FRESH),
        penalties_in_force(penalties_of(search), targets),
    )
    guards = [guard for guard in GUARDS if guard in penalties]
    with _SEARCHING, seeded_globals(seed, Stream.FRESH):  # a user's function may draw random numbers
        outcomes, misses = judge_targets(targets, clean | {"fresh": fresh_labels}, entries | {"fresh": fresh})
        paid = measure_penalties(penalties, clean, SPLITS if recipe_of(search).all_splits else SPLITS[:1])
    misses += rule_misses(entries, guards, request)
    if bounds and bounds["drawn_again"] and misses:
        misses.append(
            "the test rows' hidden inputs were drawn again, since those that the search fitted beat the bounds"
        )
    datasets = {}
    for key, split, X in zip(_STREAMS, SPLITS, shown, strict=True):
        if request.noise and key != Stream.TEST:
            entries[split] = _add_noise(clean[split], entries[split], request, seed, key)
        datasets[split] = Dataset(X, clean[split], **columns)

    report = {
        "format_version": REPORT_VERSION,
        "version": __version__,
        "seed": seed,
        "converged": not misses,
        "misses": misses,
        **state_targets(targets, request),
        "targets": outcomes,
        "penalties": paid,
        "guards": [guard.__name__ for guard in guards],
        "settings": {**request.settings, "search": {**settings_of(search), "swapped": job.operators}},
        "effort": _effort(job),
        "splits": entries,
        "fresh": fresh,
        **describe_labels(request, columns["label_names"]),
    }
    if original is not None:
        report["original"] = measure(original.Y, request, seed, Stream.ORIGINAL)
    if own is not None or request.n_redundant or request.n_irrelevant:
        report["inputs"] = roles
    if request.n_hidden:
        report["bounds"] = bounds
    if misses:
        aside = "" if recipe_of(search).all_splits else " (the paper recipe searches on the training rows alone)"
        warnings.warn(f"the search missed its target: {'; '.join(misses)}{aside}", TargetMissedWarning, stacklevel=3)
    return Benchmark(
        **datasets,
        hypothesis=hypothesis,
        report=report,
        logbook=job.logbook,
        hidden=hidden or None,
        probabilities=probabilities,
        source_rows=None if rows is None else dict(zip(SPLITS, rows, strict=True)),
        original_correlations=None if request.original is None else request.original.correlations,
    )


def _open_checkpoint(request: Request, search: Search, random_state: Any) -> tuple[int, Checkpoint | None]:
    """Return the seed, which an existing checkpoint supplies if the user did not, and the checkpoint."""
    if search.checkpoint is None:
        return resolve_seed(random_state), None
    checkpoint = Checkpoint(search.checkpoint)
    seed = resolve_seed(checkpoint.job.get("seed") if random_state is None else random_state)
    # A longer run passes through the same generations, and each run compares the operators that `configure` leaves.
    binding = {name: value for name, value in settings_of(search).items() if name not in ("ngen", "configure")}
    checkpoint.claim({**request.settings, **binding, "seed": seed})
    return seed, checkpoint


def _searched_inputs(request: Request, seed: int, scaled: list[np.ndarray] | None) -> list[np.ndarray]:
    """Return each split as the regions read it: the user's scaled inputs or uniform ones, then the hidden ones."""
    splits = list(zip(_STREAMS, request.sizes, strict=True))
    visible = scaled or [stream(seed, key).random((size, request.n_features)) for key, size in splits]
    if not request.n_hidden:
        return visible
    hidden = (stream(seed, Stream.HIDDEN, key).random((size, request.n_hidden)) for key, size in splits)
    return [np.hstack(parts) for parts in zip(visible, hidden, strict=True)]


def _over_shown_columns(found: Hypothesis, request: Request, scaling: Scaling | None, names: list[str]) -> Hypothesis:
    """Return the hypothesis that takes the benchmark's columns, from the one that takes the search's."""
    n_added = request.n_redundant + request.n_irrelevant
    if scaling is None and not n_added and not request.n_hidden:
        return found
    n_visible, gap = request.n_visible, n_added if scaling is None else 0
    return Hypothesis(
        found,
        stages=[
            stage._replace(features=tuple(each + gap * (each >= n_visible) for each in stage.features))
            for stage in found.stages
        ],
        n_features=request.n_features + n_added,
        input_scaling=None if scaling is None else with_unread_columns(scaling, names),
        n_hidden=request.n_hidden,
        labeled_only=request.may_redraw and not request.allow_unlabeled,
    )


def _bound_test(
    hypothesis: Hypothesis, X: Any, hidden: dict[str, np.ndarray], seed: int
) -> tuple[np.ndarray, dict[str, Any] | None]:
    """Return the probabilities and the bounds. Their truth comes before the targets, so `hidden` may change."""

    def bound() -> tuple[np.ndarray, dict[str, Any] | None]:
        return find_bounds(hypothesis, X, hypothesis.predict(X, hidden["test"]), stream(seed, Stream.DRAWS))

    probabilities, entry = bound()
    if drawn_again := is_beaten(entry):
        hidden["test"] = draw_freely(hypothesis, X, hidden["test"], stream(seed, Stream.FREE_HIDDEN))
        probabilities, entry = bound()
    return probabilities, entry and entry | {"drawn_again": drawn_again}


def _add_noise(Y: np.ndarray, clean: dict[str, Any], request: Request, seed: int, key: Stream) -> dict[str, Any]:
    """Flip labels in place, and return the split's entry."""
    n_flipped = flip_labels(Y, request.noise, stream(seed, Stream.NOISE, key), allow_unlabeled=request.allow_unlabeled)
    return {**measure(Y, request, seed, key), "flipped": n_flipped, "clean": clean}


def _fresh_labels(found: Hypothesis, request: Request, seed: int) -> np.ndarray:
    """Return the labels of rows that the search never saw. There are no such rows of the user's own."""
    source = stream(seed, Stream.FRESH)
    X = source.random((FRESH_ROWS if request.may_redraw else 0, request.n_inputs))
    if not request.allow_unlabeled:
        redraw_unlabeled(found, X, source)
    return found.predict(X)


def _effort(job: Job) -> dict[str, int]:
    return {
        "generations": sum(record["gen"] > 0 for record in job.logbook),
        "evaluations": sum(job.logbook.select("nevals")),
        "moves": sum(job.logbook.select("nmoves")),
        "redrawn_rows": job.n_redrawn,
    }
