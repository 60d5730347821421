"""From a checked request to a benchmark: get the inputs, search, and draw or label the rows."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import check_flag
from .._random import Stream, resolve_seed, stream
from ..datasets import SPLITS, Dataset
from ..evolution import Checkpoint
from ..hypothesis import Hypothesis, Scaling, Shape, fit_scaling, with_unread_columns
from ._assembly import STREAMS, Rows, assemble
from ._benchmark import Benchmark
from ._job import Job, stages_of
from ._noise import add_noise
from ._population import PopulationJob
from ._problem import Problem
from ._request import FRESH_ROWS, Request
from ._search import Search, settings_of
from .inputs._columns import add_columns, column_roles, describe_columns
from .inputs._own_rows import deal_rows, warn_of_outliers
from .inputs._rows import redraw_unlabeled

# A search borrows the global `random`, so two threads that searched at once would draw each other's numbers.
SEARCHING = threading.RLock()


def build(
    request: Request,
    search: Search,
    random_state: Any,
    progress: Any,
    original: Dataset | None = None,
    *,
    start: Sequence[Shape] | None = None,
    rows_seed: int | None = None,
) -> Benchmark:
    """Return the benchmark. Given `start`, the search begins there; given `rows_seed`, that decides the rows."""
    for target in request.targets:
        if target._build is not None:
            return target._build(request, search, random_state, progress, original, start=start, rows_seed=rows_seed)
    progress, own = check_flag("progress", progress), request.X
    request.inputs.check()
    columns = describe_columns(request, own, None if original is None else original.label_names)
    seed, checkpoint = open_checkpoint(request, search, random_state)
    rows_seed = seed if rows_seed is None else rows_seed
    with SEARCHING:
        job: Job
        if request.fits_population:
            job = PopulationJob(request, search, seed, checkpoint, progress, start)
            found, fresh = job.fit_population()
            rows = population_rows(_over_shown_columns(found, request, None, []), fresh, request, rows_seed)
        else:
            job = Job(request, search, seed, checkpoint, progress, start)
            rows = _fit_splits(job, request, rows_seed, columns["feature_names"])
        return assemble(rows, request, search, job.targets, columns, seed, rows_seed, job, original)


def _fit_splits(job: Job, request: Request, seed: int, names: list[str]) -> Rows:
    shown, scaling, dealt = [], None, None
    if (own := request.X) is not None:
        warn_of_outliers(own)
        dealt = deal_rows(request.sizes, seed)
        scaling = fit_scaling(own.inputs.X, own.ranges, stream(seed, Stream.SCALING))
        shown = [own.inputs.X[part] for part in dealt.values()]
    inputs = split_inputs(request, seed, [scaling.transform(X) for X in shown] if scaling else None)
    found = job.fit(inputs)
    hypothesis = _over_shown_columns(found, request, scaling, names)
    rows = split_rows(hypothesis, inputs, shown, fresh_labels(found, request, seed), request, seed)
    return replace(rows, source_rows=dealt)


def label_own_rows(
    hypothesis: Hypothesis, hidden: np.ndarray, request: Request, original: Dataset, seed: int
) -> Benchmark:
    """Return the twin that a finished hypothesis makes of the request's own rows. No target is judged."""
    dealt = deal_rows(request.sizes, seed)
    shown, roles = [original.X[part] for part in dealt.values()], column_roles(hypothesis, request, seed)
    by_split = {split: hidden[part] for split, part in dealt.items()}
    rows = Rows(hypothesis, shown, by_split, roles, fresh_labels(hypothesis, request, seed), dealt)
    columns = describe_columns(request, request.X, original.label_names)
    with SEARCHING:
        return assemble(rows, request, Search(penalties={}), [], columns, seed, seed, original=original)


def split_inputs(request: Request, seed: int, scaled: list[np.ndarray] | None) -> list[np.ndarray]:
    """Return each split as the shapes read it: the user's scaled inputs or drawn ones, then the hidden ones."""
    splits = list(zip(STREAMS, request.sizes, strict=True))
    visible = scaled or [request.inputs.visible(stream(seed, key), size) for key, size in splits]
    if not request.n_hidden:
        return visible
    hidden = (stream(seed, Stream.HIDDEN, key).random((size, request.n_hidden)) for key, size in splits)
    return [np.hstack(parts) for parts in zip(visible, hidden, strict=True)]


def split_rows(
    hypothesis: Hypothesis, inputs: list[np.ndarray], shown: list[Any], fresh: np.ndarray, request: Request, seed: int
) -> Rows:
    """Return the rows of a fit to the splits. `shown` has the user's own, as they were given."""
    n_visible, roles = inputs[0].shape[1] - request.n_hidden, column_roles(hypothesis, request, seed)
    shown = add_columns(shown or [np.ascontiguousarray(X[:, :n_visible]) for X in inputs], roles, request, seed)
    hidden = {split: X[:, n_visible:].copy() for split, X in zip(SPLITS, inputs, strict=True) if request.n_hidden}
    return Rows(hypothesis, shown, hidden, roles, fresh)


def population_rows(hypothesis: Hypothesis, fresh: Any, request: Request, seed: int) -> Rows:
    roles = column_roles(hypothesis, request, seed)
    problem = Problem(hypothesis, request.inputs, not request.allow_unlabeled, roles["mixtures"])
    keys = zip(STREAMS, request.sizes, strict=True)
    shown, hidden = zip(
        *(problem.rows(seed, (Stream.POPULATION_SPLITS, key), 0, size)[:2] for key, size in keys), strict=True
    )
    return Rows(
        hypothesis, list(shown), dict(zip(SPLITS, hidden, strict=True)) if request.n_hidden else {}, roles, fresh
    )


def draw_splits(shapes: Sequence[Shape], request: Request, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return `(X, Y)` for new splits of the problem with these shapes, as a learner would be given them."""
    hypothesis = _over_shown_columns(Hypothesis(shapes, stages=stages_of(request)), request, None, [])
    rows, splits = population_rows(hypothesis, None, request, seed), []
    for split, key, X in zip(SPLITS, STREAMS, rows.shown, strict=True):
        Y = hypothesis.predict(X, rows.hidden.get(split))
        if request.noise and split != "test" and len(Y):
            Y = add_noise(Y, request.noise, stream(seed, Stream.NOISE, key), allow_unlabeled=request.allow_unlabeled)
        splits.append((X, Y))
    return splits


def fresh_labels(found: Hypothesis, request: Request, seed: int) -> np.ndarray:
    """Return the labels of rows that the search never saw. There are no such rows of the user's own."""
    if not request.may_redraw:
        return np.empty((0, len(found)), np.int32)
    X = request.inputs.draw(source := stream(seed, Stream.FRESH), FRESH_ROWS)
    if not request.allow_unlabeled:
        redraw_unlabeled(found, X, request.inputs, source)
    return found._label(X)


def open_checkpoint(request: Request, search: Search, random_state: Any, **more: Any) -> tuple[int, Checkpoint | None]:
    """Return the seed, which an existing checkpoint supplies if the user did not, and the checkpoint."""
    if search.checkpoint is None:
        return resolve_seed(random_state), None
    checkpoint = Checkpoint(search.checkpoint)
    seed = resolve_seed(checkpoint.job.get("seed") if random_state is None else random_state)
    # A longer run passes through the same generations, and each run compares the operators that `configure` leaves.
    binding = {name: value for name, value in settings_of(search).items() if name not in ("ngen", "configure")}
    checkpoint.claim({**request.settings, **binding, **more, "seed": seed})
    return seed, checkpoint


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
        labeled_only=request.redraws,
    )
