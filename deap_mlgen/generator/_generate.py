"""`generate`: draw the inputs, search, label, add noise and report."""

import threading
import warnings
from typing import Any

import numpy as np

from .._checks import check_flag
from .._random import Stream, resolve_seed, stream
from .._version import __version__
from ..datasets import Dataset
from ..datasets._npz import SPLITS
from ..evolution._checkpoint import Checkpoint
from ..hypothesis import Hypothesis
from ._benchmark import Benchmark
from ._job import Job
from ._report import REPORT_VERSION, find_misses, measure
from ._request import FRESH_ROWS, Request, check_request
from ._rows import flip_labels, redraw_unlabeled
from ._search import Search, guards_of, settings_of, tolerance_of

# A search borrows the global `random`, so two threads that searched at once would draw each other's numbers.
_SEARCHING = threading.RLock()


class TargetMissedWarning(UserWarning):
    """The benchmark is the best that the search found, but is not on target."""


def generate(
    n_labels: int,
    *,
    cardinality: float,
    dependency: float,
    n_features: int = 10,
    n_faces: int = 5,
    n_train: int = 400,
    n_validation: int = 400,
    n_test: int = 600,
    conditional: bool = False,
    noise: float = 0.0,
    allow_unlabeled: bool = True,
    signed: bool = False,
    search: Search | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    progress: bool = False,
) -> Benchmark:
    """Return training, validation and test sets with the given cardinality and dependency.

    Args:
        cardinality: the mean number of labels on a row (eq. 6).
        dependency: the mean correlation of label pairs, weighted by their common rows (eq. 8).
        n_features: the number of inputs, each uniform in [0, 1].
        n_faces: the faces of each label's region; 1 makes every label linear.
        conditional: the second half of the labels reads the first half as further inputs (section 4.2).
        noise: the chance that a training or validation label is flipped after the search (section 5.2).
        allow_unlabeled: False gives every row a label, by redrawing the rows that have none.
        signed: `dependency` refers to signed correlations, and not to their sizes.
        search: the recipe, its settings and its operators.
        random_state: the seed. With None one is drawn, or taken from the checkpoint; the report has it.
        progress: show a progress bar on standard error.

    Raises:
        ValueError: for an argument outside its range, or a checkpoint that is damaged or has other settings.

    Warns:
        TargetMissedWarning: if the result, which then has `converged=False`, is not on target.
    """
    if search is None:
        search = Search()
    elif not isinstance(search, Search):
        raise ValueError(f"search must be a Search or None, got {search!r}")
    request = check_request(
        search,
        n_labels=n_labels,
        cardinality=cardinality,
        dependency=dependency,
        n_features=n_features,
        n_faces=n_faces,
        n_train=n_train,
        n_validation=n_validation,
        n_test=n_test,
        conditional=conditional,
        noise=noise,
        allow_unlabeled=allow_unlabeled,
        signed=signed,
    )
    progress = check_flag("progress", progress)
    seed, checkpoint = _open_checkpoint(request, search, random_state)
    streams = (Stream.TRAIN, Stream.VALIDATION, Stream.TEST)
    inputs = [
        stream(seed, key).random((size, request.n_features)) for key, size in zip(streams, request.sizes, strict=True)
    ]
    job = Job(request, search, inputs, seed, checkpoint, progress)
    with _SEARCHING:
        hypothesis = job.run()
    datasets, entries = {}, {}
    for key, split, X in zip(streams, SPLITS, inputs, strict=True):
        datasets[split], entries[split] = _label_split(hypothesis, X, request, seed, key)
    misses = find_misses({split: entry.get("clean", entry) for split, entry in entries.items()}, request, search)
    report = {
        "format_version": REPORT_VERSION,
        "version": __version__,
        "seed": seed,
        "converged": not misses,
        "misses": misses,
        "target": {"cardinality": request.cardinality, "dependency": request.dependency},
        "tolerance": dict(zip(("cardinality", "dependency"), tolerance_of(search), strict=True)),
        "guards": [guard.__name__ for guard in guards_of(search)],
        "settings": {**request.settings, "search": {**settings_of(search), "swapped": job.operators}},
        "effort": {
            "generations": sum(record["gen"] > 0 for record in job.logbook),
            "evaluations": sum(job.logbook.select("nevals")),
            "moves": sum(job.logbook.select("nmoves")),
            "redrawn_rows": job.n_redrawn,
        },
        "splits": entries,
        "fresh": _measure_fresh_sample(hypothesis, request, seed),
    }
    if misses:
        aside = " (the paper recipe searches on the training rows alone)" if search.recipe == "paper" else ""
        warnings.warn(f"the search missed its target: {'; '.join(misses)}{aside}", TargetMissedWarning, stacklevel=2)
    return Benchmark(**datasets, hypothesis=hypothesis, report=report, logbook=job.logbook)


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


def _label_split(
    hypothesis: Hypothesis, X: np.ndarray, request: Request, seed: int, key: Stream
) -> tuple[Dataset, dict[str, Any]]:
    Y = hypothesis.predict(X)
    entry = measure(Y, request.signed, stream(seed, Stream.CHANCE, key))
    if request.noise and key != Stream.TEST:
        n_flipped = flip_labels(
            Y, request.noise, stream(seed, Stream.NOISE, key), allow_unlabeled=request.allow_unlabeled
        )
        entry = {**measure(Y, request.signed, stream(seed, Stream.CHANCE, key)), "flipped": n_flipped, "clean": entry}
    return Dataset(X, Y), entry


def _measure_fresh_sample(hypothesis: Hypothesis, request: Request, seed: int) -> dict[str, Any]:
    source = stream(seed, Stream.FRESH)
    X = source.random((FRESH_ROWS, request.n_features))
    if not request.allow_unlabeled:
        redraw_unlabeled(hypothesis, X, source)
    return measure(hypothesis.predict(X), request.signed, stream(seed, Stream.CHANCE, Stream.FRESH))
