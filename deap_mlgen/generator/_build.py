"""From a checked request to a benchmark: get the inputs, search, and draw or label the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._common.checks import check_flag
from .._common.random import Stream, stream
from ..datasets import Dataset
from ..hypothesis import Hypothesis, Scaling, Shape, fit_scaling, with_unread_columns
from ._assembly import assemble
from ._benchmark import Benchmark
from ._job import Job
from ._population import PopulationJob
from ._request import Request
from ._rows import Rows, dealt, fresh_labels, population_rows, split_inputs, split_rows, with_noise
from ._runs import SEARCHING, open_checkpoint
from ._search import Search
from .inputs._columns import column_roles, describe_columns
from .inputs._own_rows import warn_of_outliers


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
    progress, scaling = check_flag("progress", progress), None
    request.inputs.check()
    names = describe_columns(request, request.X, None if original is None else original.label_names)["feature_names"]
    seed, checkpoint = open_checkpoint(request, search, random_state)
    rows_seed = seed if rows_seed is None else rows_seed
    if (own := request.X) is not None:
        warn_of_outliers(own)
        scaling = fit_scaling(own.inputs.X, own.ranges, stream(rows_seed, Stream.SCALING))
    with SEARCHING:
        job = (PopulationJob if request.fits_population else Job)(request, search, seed, checkpoint, progress, start)
        if isinstance(job, PopulationJob):
            found, fresh = job.fit_population()
            rows = population_rows(_over_shown_columns(found, request), request, rows_seed)
        else:
            inputs = split_inputs(request, rows_seed, scaling and scaling.transform)
            found = job.fit(inputs.values())
            hypothesis = _over_shown_columns(found, request, scaling and with_unread_columns(scaling, names))
            rows, fresh = split_rows(hypothesis, inputs, request, rows_seed), fresh_labels(found, request, rows_seed)
        return assemble(rows, fresh, request, job.targets, job, original)


def label_own_rows(
    hypothesis: Hypothesis, hidden: np.ndarray, request: Request, original: Dataset, seed: int
) -> Benchmark:
    """Return the twin that a finished hypothesis makes of the request's own rows. No target is judged."""
    roles = column_roles(hypothesis, request, seed)
    rows = Rows(hypothesis, seed, dealt(original.X, request, seed), dealt(hidden, request, seed), roles)
    with SEARCHING:
        return assemble(rows, fresh_labels(hypothesis, request, seed), request, [], None, original)


def draw_splits(shapes: Sequence[Shape], request: Request, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return `(X, Y)` for new splits of the problem with these shapes, as a learner would be given them."""
    rows = population_rows(_over_shown_columns(Hypothesis(shapes, stages=request.stages), request), request, seed)
    return [(rows.shown[split], with_noise(Y, split, request, seed)) for split, Y in rows.labels().items()]


def _over_shown_columns(found: Hypothesis, request: Request, scaling: Scaling | None = None) -> Hypothesis:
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
        input_scaling=scaling,
        n_hidden=request.n_hidden,
        labeled_only=request.redraws,
    )
