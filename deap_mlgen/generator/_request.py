"""What the user asked `generate` for, checked before any memory is taken."""

import warnings
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any

import numpy as np

from .._checks import check_flag, check_integer, check_number
from ..evolution import check_imbalance, check_targets
from ..hypothesis import MAX_SCALED
from ._original import Original
from ._search import Search, tolerance_of
from .inputs._own_rows import check_own_rows, share_rows

MAX_FEATURES = 5_000
MAX_BYTES = 4 * 10**9
FRESH_ROWS = 20_000
_DEFAULT_FEATURES, _DEFAULT_FACES = 10, 5
_REFINE_COPIES = 8  # about how many individuals' worth of memory `refine` works in
_SAMPLE_ROWS = 5_000
_SAMPLE_ROWS_PER_LABEL = 20


@dataclass(frozen=True)
class Request:
    n_labels: int
    cardinality: float
    dependency: float
    n_features: int
    n_faces: int
    n_train: int
    n_validation: int
    n_test: int
    conditional: bool
    noise: float
    allow_unlabeled: bool
    signed: bool
    mean_ir: float | None = None
    frequencies: tuple[float, ...] | None = None
    n_hidden: int = 0
    n_irrelevant: int = 0
    n_redundant: int = 0
    own_inputs: str | None = None  # a digest of the user's `X`
    n_scaled: int | None = None  # the number of inputs that its columns are scaled to
    original: Original | None = None  # of a twin, whose cardinality and dependency are then measured, and no targets

    @property
    def settings(self) -> dict[str, Any]:
        """The request as JSON. An optional part that is not used is left out, as in stored checkpoints."""
        given = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        settings = {name: value for name, (value, default) in given.items() if default is MISSING or value != default}
        if self.frequencies is not None:
            settings["frequencies"] = list(self.frequencies)
        if self.original is not None:
            settings["original"] = self.original.digest
        return settings

    @property
    def n_inputs(self) -> int:
        """The number of columns that the regions read, hidden ones included."""
        return (self.n_scaled or self.n_features) + self.n_hidden

    @property
    def wanted_frequencies(self) -> tuple[float, ...] | None:
        return self.frequencies if self.original is None else tuple(self.original.frequencies.tolist())

    @property
    def may_redraw(self) -> bool:
        """Whether a row may be replaced by another, which the user's own may not."""
        return self.own_inputs is None

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.n_train, self.n_validation, self.n_test

    @property
    def stage_sizes(self) -> list[int]:
        """The number of labels in each stage; with an odd count the first has the extra one."""
        second = self.n_labels // 2 if self.conditional else 0
        return [self.n_labels - second, second] if second else [self.n_labels]

    def sample_rows(self, search: Search) -> int:
        """Return how many rows of a split the search starts on: enough for the mean label to have a few."""
        if not search.refine:  # nothing could repair the result on the other rows
            return max(self.sizes)
        return max(_SAMPLE_ROWS, round(_SAMPLE_ROWS_PER_LABEL * self.n_labels / max(self.cardinality, 0.1)))


def check_search(search: Any) -> Search:
    if search is not None and not isinstance(search, Search):
        raise ValueError(f"search must be a Search or None, got {search!r}")
    return search or Search()


def check_request(search: Search, **given: Any) -> Request:
    n_labels, cardinality, dependency = check_targets(
        given["n_labels"], given["cardinality"], given["dependency"], given["signed"]
    )
    request = Request(
        n_labels=n_labels,
        cardinality=cardinality,
        dependency=dependency,
        **_check_inputs(given),
        noise=check_number("noise", given["noise"], 0, 1),
        conditional=check_flag("conditional", given["conditional"]),
        allow_unlabeled=check_flag("allow_unlabeled", given["allow_unlabeled"]),
        signed=bool(given["signed"]),
    )
    mean_ir, frequencies = check_imbalance(
        given.get("mean_ir"), given.get("frequencies"), n_labels, cardinality, tolerance_of(search)[0], request.n_train
    )
    if mean_ir or frequencies:
        request = replace(request, mean_ir=mean_ir, frequencies=frequencies)
    if not request.allow_unlabeled and cardinality < 1:
        raise ValueError(
            f"with allow_unlabeled=False, cardinality must be between 1 and n_labels ({n_labels}), got {cardinality}"
        )
    if search.max_evals is not None:
        check_integer("max_evals", search.max_evals, search.population_size * len(request.stage_sizes))
    _check_memory(request, search)
    return request


def _check_inputs(given: dict[str, Any]) -> dict[str, Any]:
    """Return the fields on rows and columns, which the user's `X` decides if there is one."""
    own = check_own_rows(given.get("X"))
    n_features = check_integer("n_features", given["n_features"], 1, MAX_FEATURES if own is None else None)
    lowest = {"n_train": 1, "n_validation": 0, "n_test": 0}
    sizes = {name: check_integer(name, given[name], low) for name, low in lowest.items()}
    found: dict[str, Any] = {
        name: check_integer(name, given.get(name, 0), 0, MAX_FEATURES)
        for name in ("n_hidden", "n_irrelevant", "n_redundant")
    }
    n_visible, visible = n_features, "n_features"
    if own is not None:
        if n_features not in (_DEFAULT_FEATURES, width := own.inputs.n_features):
            raise ValueError(f"n_features={n_features} contradicts X, which has {width} columns; leave it out")
        n_features, n_visible = width, min(int(np.count_nonzero(own.ranges)), MAX_SCALED)
        visible = "the number of inputs that X gives"
        sizes = dict(zip(sizes, share_rows(own.inputs.n_samples, tuple(sizes.values())), strict=True))
        found |= {"own_inputs": own.digest, "n_scaled": n_visible}
    most_name = f"{visible} + n_hidden" if found["n_hidden"] else visible
    n_faces, most = given["n_faces"], n_visible + found["n_hidden"]
    if own is not None and isinstance(n_faces, int) and most < n_faces == _DEFAULT_FACES:
        warnings.warn(f"n_faces is lowered from {n_faces} to {most}, which is {most_name}", stacklevel=4)
        n_faces = most
    n_faces = check_integer("n_faces", n_faces, 1, most, high_name=most_name)
    return {"n_features": n_features, "n_faces": n_faces, **sizes, **found}


def _check_memory(request: Request, search: Search) -> None:
    n_rows = sum(request.sizes)
    # The second conditional stage reads the first one's labels as further inputs.
    n_inputs = request.n_inputs + sum(request.stage_sizes[:-1])
    n_added = request.n_irrelevant + request.n_redundant
    if (needed := n_rows * (8 * (n_inputs + n_added) + 4 * request.n_labels)) > MAX_BYTES:
        more = f", {more_columns:,} hidden or added columns" if (more_columns := request.n_hidden + n_added) else ""
        raise ValueError(
            f"n_train + n_validation + n_test = {n_rows:,} rows, with n_features={request.n_features}{more} and "
            f"n_labels={request.n_labels}, need {needed // 10**6:,} MB; the limit is {MAX_BYTES // 10**6:,} MB"
        )
    searched_rows = sum(min(size, request.sample_rows(search)) for size in request.sizes)
    n_copies = search.population_size + _REFINE_COPIES * search.refine
    region_bytes = 8 * (request.n_faces + 1) * n_inputs + searched_rows // 8 + 200
    if (needed := n_copies * max(request.stage_sizes) * region_bytes) > MAX_BYTES:
        raise ValueError(
            f"population_size={search.population_size:,}, with n_labels={request.n_labels}, n_faces={request.n_faces} "
            f"and {n_inputs} inputs, needs {needed // 10**6:,} MB; the limit is {MAX_BYTES // 10**6:,} MB"
        )
