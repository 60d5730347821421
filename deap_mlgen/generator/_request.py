"""What the user asked `generate` for, checked before any memory is taken."""

from dataclasses import MISSING, dataclass, fields
from typing import Any

from .._checks import check_flag, check_integer, check_number
from ..evolution._toolbox import check_targets
from ._original import Original
from ._search import Search

MAX_FEATURES = 5_000
MAX_BYTES = 4 * 10**9
FRESH_ROWS = 20_000
MAX_SCALED = 128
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
        return (self.n_features if self.own_inputs is None else min(self.n_features, MAX_SCALED)) + self.n_hidden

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


def check_request(search: Search, **given: Any) -> Request:
    n_labels, cardinality, dependency = check_targets(
        given["n_labels"], given["cardinality"], given["dependency"], given["signed"]
    )
    n_features = check_integer("n_features", given["n_features"], 1, MAX_FEATURES)
    request = Request(
        n_labels=n_labels,
        cardinality=cardinality,
        dependency=dependency,
        n_features=n_features,
        n_faces=check_integer("n_faces", given["n_faces"], 1, n_features, high_name="n_features"),
        n_train=check_integer("n_train", given["n_train"], 1),
        n_validation=check_integer("n_validation", given["n_validation"], 0),
        n_test=check_integer("n_test", given["n_test"], 0),
        noise=check_number("noise", given["noise"], 0, 1),
        **{name: check_flag(name, given[name]) for name in ("conditional", "allow_unlabeled", "signed")},
    )
    if not request.allow_unlabeled and cardinality < 1:
        raise ValueError(
            f"with allow_unlabeled=False, cardinality must be between 1 and n_labels ({n_labels}), got {cardinality}"
        )
    if search.max_evals is not None:
        check_integer("max_evals", search.max_evals, search.population_size * len(request.stage_sizes))
    _check_memory(request, search)
    return request


def _check_memory(request: Request, search: Search) -> None:
    n_rows = sum(request.sizes)
    # The second conditional stage reads the first one's labels as further inputs.
    n_inputs = request.n_features + sum(request.stage_sizes[:-1])
    if (needed := n_rows * (8 * n_inputs + 4 * request.n_labels)) > MAX_BYTES:
        raise ValueError(
            f"n_train + n_validation + n_test = {n_rows:,} rows, with n_features={request.n_features} and "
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
