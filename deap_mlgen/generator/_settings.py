"""The settings of `generate` and `twin`, checked and resolved before any memory is taken."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._common.archive import plain_json
from .._common.checks import MAX_LABELS, check_choice, check_flag, check_integer, check_number, distinct
from .._common.hierarchy import default_names, named_parents
from .._common.random import stream
from .._common.settings import REQUIRED, check_settings, declared_settings, number_or_name, setting
from ..evolution import (
    DEFAULT_FACES,
    DEFAULT_TOLERANCE,
    FRESH,
    Original,
    ShapeSource,
    Style,
    Target,
    check_depth,
    check_frequencies,
    check_further_targets,
    check_measures,
    check_shape,
    check_style,
    forced_correlation,
    is_depth,
    list_targets,
    make_rules,
    random_tree,
    refuse_forbidden,
)
from ..hypothesis import MAX_SCALED, Rules, Stage
from ._code import name_code
from ._names import names_in_rules
from ._noise import Noise, check_noise
from ._search import Search, is_given, recipe_of
from .inputs._distributions import Distribution, DrawRows, check_distribution
from .inputs._own_rows import OwnRows, check_own_rows, share_rows

MAX_FEATURES = 5_000
MAX_BYTES = 4 * 10**9
PLANNED_ROWS = 20_000  # what checks and plans assume of a population, in which no split's size plays a part
_USUAL_CAP = 0.7
_CAP_BESIDE_TARGETS = 0.9  # further targets often need labels that nest
_CARDINALITY_SHARE = 0.005  # the population fit's tolerance
_REFINE_COPIES = 8  # about how many individuals' worth of memory `refine` works in
_SAMPLE_ROWS = 5_000
_SAMPLE_ROWS_PER_LABEL = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """What a benchmark was asked to be. The fields' order is that of a spec's axes, so new ones go at the end."""

    n_labels: int = setting(REQUIRED, int, "the number of labels", check_integer, 1, MAX_LABELS, in_twin=False)
    cardinality: float | None = setting(
        REQUIRED,
        float,
        "the mean number of labels on a row (eq. 6); none leaves it free",
        optional=True,
        in_twin=False,
    )
    dependency: float | None = setting(
        REQUIRED,
        float,
        "the mean correlation of label pairs, weighted by their common rows (eq. 8); none leaves it free",
        optional=True,
        in_twin=False,
    )
    n_features: int = setting(10, int, "the number of inputs", check_integer, 1)
    n_faces: int = setting(
        DEFAULT_FACES, int, "the faces of a pyramid, at most one for each input; 1 makes the labels linear"
    )
    n_train: int = setting(400, int, "training rows", check_integer, 1)
    n_validation: int = setting(400, int, "validation rows", check_integer, 0)
    n_test: int = setting(600, int, "test rows", check_integer, 0)
    conditional: bool = setting(
        False,
        bool,
        "the second half of the labels reads the first half as further inputs",
        check_flag,
        in_twin=False,
    )
    noise: Noise = setting(
        0.0,
        number_or_name,
        "the chance that a training or validation label is flipped; a pair of chances, from 1 to 0 and from 0 to 1; "
        "single_positive or by_propensity; or a function `(Y, rng) -> Y`",
        check_noise,
        several=True,
        takes_function=True,
    )
    allow_unlabeled: bool = setting(
        True, bool, "whether a row may have no label; if not, such rows are drawn again", check_flag, in_twin=False
    )
    signed: bool = setting(False, bool, "count correlations with their signs", check_flag, in_twin=False)
    mean_ir: float | None = setting(
        None, float, "the imbalance of the labels, met within 5%; 1 makes them even", check_number, 1, in_twin=False
    )
    frequencies: Iterable[float] | None = setting(
        None,
        float,
        "in place of a MeanIR, each label's share of the rows; they sum to the cardinality",
        check_frequencies,
        is_list=True,
        several=True,
        in_twin=False,
    )
    n_hidden: int = setting(
        0, int, "further inputs that the labels depend on, and the data does not show", check_integer, 0, MAX_FEATURES
    )
    X: OwnRows | None = setting(
        None,
        None,
        "inputs of your own: an array, a sparse matrix, a frame or a `Dataset`. Its rows are the population. They are "
        "split in the proportions of the three sizes, and come back unchanged",
        lambda name, X: check_own_rows(X),
    )
    n_irrelevant: int = setting(
        0, int, "columns to add that are independent of the labels", check_integer, 0, MAX_FEATURES
    )
    n_redundant: int = setting(
        0, int, "columns to add that are weighted sums of relevant ones", check_integer, 0, MAX_FEATURES
    )
    targets: Iterable[Target] = setting((), None, "further `Target`s", check_further_targets, is_list=True)
    shape: ShapeSource | Sequence[ShapeSource] = setting(
        "pyramid",
        str,
        "the form of a label: pyramid, ball, box, a function `(n_features, rng) -> Shape`, or a list of those to mix",
        check_shape,
        several=True,
        takes_function=True,
    )
    inputs_per_label: int | None = setting(None, int, "each label reads only this many of the inputs", check_integer, 1)
    distribution: str | DrawRows = setting(
        "uniform",
        str,
        "of the inputs: uniform, normal, clusters, or a function `(rng, n_rows, n_features) -> array`",
        check_distribution,
        takes_function=True,
    )
    max_correlation: float | None = setting(
        None,
        float,
        "a cap on the size of every pair's correlation; 1 is no cap. The population fit has one by default",
        check_number,
        0,
        1,
    )
    fit: str | None = setting(
        None,
        str,
        "population meets the targets on new rows of the problem, and splits on the rows that are delivered. The "
        "default is population, but splits under the paper's recipes",
        check_choice,
        ("splits", "population"),
    )
    uncertainty: float | None = setting(
        None,
        float,
        "the share of the labels' variance that the inputs leave unexplained, which jitter supplies",
        check_number,
        0,
        0.99,
        in_twin=False,
    )
    conditional_dependency: float | None = setting(
        None,
        float,
        "the dependency (eq. 8) of what the inputs leave unexplained; by default the labels' jitter is independent",
        check_number,
        0,
        1,
        in_twin=False,
    )
    hierarchy: Mapping[Any, Any] | int | None = setting(
        None,
        None,
        "`{child: parent or [parents]}`, by index or by name; or the number of levels of a random tree. No row has a "
        "child without its parents",
    )
    exclusive: Iterable[Iterable[int | str]] = setting(
        (), None, "groups of labels, of each of which a row has at most one", is_list=True
    )
    label_names: Sequence[str] = setting(
        (),
        str,
        "the labels' names. By default they are y0, y1 and so on, or those in the rules if these name every label",
        distinct,
        is_list=True,
        several=True,
        in_twin=False,
    )

    original: Original | None = None  # of a twin, whose cardinality and dependency are then measured, and no targets
    tolerance: tuple[float, float] | None = None  # the search's, if the caller gave one
    given: frozenset[str] = frozenset()  # the settings that the caller gave; a search may choose some of the others
    seed: int = 0
    rows_seed: int = 0  # decides the inputs, which a variant shares with its base
    own_shapes: bool = False  # whether the shapes came from code that `shape` does not describe

    def as_json(self) -> dict[str, Any]:
        """Return every setting. A function appears as its name, and the user's data as a digest."""
        values = {name: getattr(self, name) for name in SETTINGS if name != "X"}
        if self.X is not None:
            values |= {"own_inputs": self.X.digest, "n_scaled": self.n_visible}
        if self.original is not None:
            values |= {"original": self.original.digest, "label_names": ()}  # which are those of the original
        return plain_json(values, name_code)

    def seeded(self, seed: int, rows_seed: int | None = None) -> "Settings":
        """Return the settings with their seeds, and with the tree that those give in the place of a depth."""
        settings = replace(self, seed=seed, rows_seed=seed if rows_seed is None else rows_seed)
        if not is_depth(self.hierarchy):
            return settings
        tree = random_tree(self.hierarchy, self.names, self.exclusive, self.wanted_frequencies, stream(seed, "tree"))
        return _with_checked_rules(replace(settings, hierarchy=tree))

    @property
    def names(self) -> Sequence[str]:
        """The labels, as the rules name them."""
        return self.label_names or default_names(self.n_labels)

    @cached_property
    def rules(self) -> Rules:
        """All that the hypothesis must obey. A random tree is among them once the settings are `seeded`."""
        hierarchy = None if is_depth(self.hierarchy) else self.hierarchy
        return make_rules(self.names, hierarchy, self.exclusive, self.wanted_frequencies, self.original)

    def all_targets(self) -> list[Target]:
        """Return the one list that drives the loss, the stop, `converged` and the report."""
        n_rows, tolerance, cap = self.n_train, DEFAULT_TOLERANCE, self.max_correlation
        if self.fits_population:
            n_rows = PLANNED_ROWS if self.X is None else sum(self.sizes)
            if self.cardinality:
                one_row = 0 if self.X is None else 1 / n_rows
                tolerance = max(_CARDINALITY_SHARE * self.cardinality, one_row), tolerance[1]
            if cap is None and self.original is None:
                needed = max(abs(self.dependency or 0), forced_correlation(self.rules, self.wanted_frequencies)[0])
                cap = max(_CAP_BESIDE_TARGETS if self.targets else _USUAL_CAP, (1 + needed) / 2)
        names = ("cardinality", "dependency", "signed", "mean_ir", "frequencies", "original", "targets")
        asked = {name: getattr(self, name) for name in names}
        targets = list_targets(
            self.stage_sizes, n_rows, self.n_columns, self.tolerance or tolerance, **asked, max_correlation=cap
        )
        return [target.replace(judged_on=(FRESH,)) for target in targets] if self.fits_population else targets

    @property
    def fits_population(self) -> bool:
        return self.fit == "population"

    @property
    def fits_new_rows(self) -> bool:
        """Whether the search sees none of the rows that are delivered."""
        return self.fits_population and self.X is None

    @property
    def inputs(self) -> Distribution:
        return Distribution(self.distribution, self.n_features, self.n_hidden)

    @property
    def style(self) -> Style:
        name = "n_features" if self.X is None else "the number of inputs that X gives"
        return check_style(self.shape, self.n_faces, self.inputs_per_label, self.n_visible, self.n_hidden, name)

    @property
    def n_columns(self) -> int:
        """The number of columns that the data shows."""
        return self.n_features + self.n_redundant + self.n_irrelevant

    @property
    def n_visible(self) -> int:
        """The number of inputs that the shapes read and the data shows."""
        return self.n_features if self.X is None else min(int(np.count_nonzero(self.X.ranges)), MAX_SCALED)

    @property
    def n_inputs(self) -> int:
        """The number of columns that the shapes read, hidden ones included."""
        return self.n_visible + self.n_hidden

    @property
    def wanted_frequencies(self) -> Sequence[float]:
        return tuple(self.frequencies or ()) if self.original is None else self.original.frequencies.tolist()

    @property
    def redraws(self) -> bool:
        """Whether a row with no label is drawn again, which one of the user's own never is."""
        return self.X is None and not self.allow_unlabeled

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.n_train, self.n_validation, self.n_test

    @property
    def stage_sizes(self) -> list[int]:
        """The number of labels in each stage; with an odd count the first has the extra one."""
        second = self.n_labels // 2 if self.conditional else 0
        return [self.n_labels - second, second] if second else [self.n_labels]

    @property
    def stages(self) -> list[Stage]:
        features = tuple(range(self.n_inputs))
        (first, *others) = self.stage_sizes
        return [Stage(first, features), *(Stage(size, features, tuple(range(first))) for size in others)]

    def sample_rows(self, search: Search) -> int:
        """Return how many rows of a split the search starts on: enough for the mean label to have a few."""
        if not search.refine or search.algorithm is not None:  # nothing could repair the result on the other rows
            return PLANNED_ROWS if self.fits_new_rows else sum(self.sizes)
        cardinality = 1 if self.cardinality is None else max(self.cardinality, 0.1)
        return max(_SAMPLE_ROWS, round(_SAMPLE_ROWS_PER_LABEL * self.n_labels / cardinality))


SETTINGS = declared_settings(Settings)
SETTINGS["X"] = SETTINGS["X"]._replace(annotation=Any)  # callers give it unchecked


def fill_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return stored settings with those that are left out, as release 0.1 left out any that had its default."""
    defaults = {name: each.default for name, each in SETTINGS.items() if name != "X" and each.default is not REQUIRED}
    return plain_json(defaults) | {"fit": "splits"} | dict(stored)


def resolve_settings(
    search: Search, original: Original | None = None, *, has_jitter: bool = False, **given: Any
) -> Settings:
    """Return these arguments, checked. Those that are left out take their defaults.

    With `has_jitter`, a hypothesis brings its own, so a conditional dependency needs no `uncertainty`.
    """
    values = check_settings(SETTINGS, given)
    values["cardinality"], values["dependency"] = check_measures(
        values["n_labels"], values["cardinality"], values["dependency"], values.get("signed", False)
    )
    values["fit"] = values.get("fit") or ("population" if recipe_of(search).targets_first else "splits")
    tolerance = search.tolerance if is_given(search, "tolerance") else None
    settings = Settings(**values, original=original, tolerance=tolerance, given=frozenset(given))
    if settings.X is None:
        check_integer("n_features", settings.n_features, 1, MAX_FEATURES)
    else:
        settings = _with_own_rows(settings, settings.X)
    settings = replace(settings, n_faces=settings.style.n_faces)
    if not settings.allow_unlabeled and settings.cardinality is not None and settings.cardinality < 1:
        raise ValueError(
            f"with allow_unlabeled=False, cardinality must be between 1 and n_labels ({settings.n_labels}), "
            f"got {settings.cardinality}"
        )
    if settings.conditional_dependency and not (settings.uncertainty or has_jitter):
        raise ValueError(
            f"conditional_dependency={settings.conditional_dependency:g} needs an uncertainty over 0, such as 0.4: "
            "it is the dependency of what the inputs leave unexplained"
        )
    if search.max_evals is not None and search.algorithm is None:
        check_integer("max_evals", search.max_evals, search.population_size * len(settings.stage_sizes))
    _check_memory(settings, search)
    names = settings.label_names or names_in_rules(settings.hierarchy, settings.exclusive, settings.n_labels)
    if len(names) not in (0, settings.n_labels):
        raise ValueError(f"label_names must have one name for each of n_labels={settings.n_labels}, got {len(names)}")
    settings = _with_checked_rules(replace(settings, label_names=names))
    if is_depth(settings.hierarchy):
        check_depth(settings.hierarchy, settings.n_labels)
    return settings


def _with_checked_rules(settings: Settings) -> Settings:
    """Return the settings with their rules by name. Refuse targets that contradict those, or each other."""
    rules = settings.rules
    names = settings.names
    parents = named_parents(rules.hierarchy, names)
    groups = [[names[label] for label in group] for group in rules.exclusive]
    hierarchy = settings.hierarchy if is_depth(settings.hierarchy) else parents or None
    settings = replace(settings, hierarchy=hierarchy, exclusive=groups or ())
    rules.check_stages(settings.stage_sizes)
    refuse_forbidden(rules, settings.all_targets(), settings.wanted_frequencies)
    if len(parents) == len(names) - 1 > 0 and not (settings.allow_unlabeled or rules.always):
        raise ValueError(
            f"every label is under {names[rules.order[0]]!r}, so allow_unlabeled=False would put it on every row; "
            "leave that label out, or give frequencies in which it has 1"
        )
    return settings


def _with_own_rows(settings: Settings, own: OwnRows) -> Settings:
    """Return the settings with the numbers of inputs and rows that the user's `X` decides."""
    width = own.inputs.n_features
    n_varying = np.count_nonzero(own.ranges)
    if settings.n_features not in (Settings.n_features, width):
        raise ValueError(f"n_features={settings.n_features} contradicts X, which has {width} columns; leave it out")
    if settings.distribution != "uniform":
        raise ValueError("X and distribution were both given, but your own rows are not drawn; give one")
    if settings.inputs_per_label is not None and n_varying > MAX_SCALED:
        raise ValueError(
            f"inputs_per_label needs an X with at most {MAX_SCALED} columns that vary, since more are summed in "
            f"groups; this one has {n_varying:,}"
        )
    if own.inputs.groups is not None and (settings.n_validation or settings.n_test):
        raise ValueError(
            "X has groups, which dealing its rows into splits would divide; label them all with n_validation=0 and "
            "n_test=0 and split those by the groups, or give X without its groups"
        )
    n_train, n_validation, n_test = share_rows(own.inputs.n_samples, settings.sizes)
    return replace(settings, n_features=width, n_train=n_train, n_validation=n_validation, n_test=n_test)


def _check_memory(settings: Settings, search: Search) -> None:
    n_rows = sum(settings.sizes)
    limit = f"the limit is {MAX_BYTES // 10**6:,} MB"
    # The second conditional stage reads the first one's labels as further inputs.
    n_inputs = settings.n_inputs + sum(settings.stage_sizes[:-1])
    n_added = settings.n_irrelevant + settings.n_redundant
    needed = n_rows * (8 * (n_inputs + n_added) + 4 * settings.n_labels)
    if needed > MAX_BYTES:
        n_more = settings.n_hidden + n_added
        more = f", {n_more:,} hidden or added columns" if n_more else ""
        raise ValueError(
            f"n_train + n_validation + n_test = {n_rows:,} rows, with n_features={settings.n_features}{more} and "
            f"n_labels={settings.n_labels}, need {needed // 10**6:,} MB; {limit}"
        )
    searched_rows = sum(min(size, settings.sample_rows(search)) for size in settings.sizes)
    n_copies = search.population_size + _REFINE_COPIES * search.refine
    shape_bytes = 8 * (settings.n_faces + 1) * n_inputs + searched_rows // 8 + 200
    needed = n_copies * max(settings.stage_sizes) * shape_bytes
    if needed > MAX_BYTES:
        raise ValueError(
            f"population_size={search.population_size:,}, with n_labels={settings.n_labels}, "
            f"n_faces={settings.n_faces} and {n_inputs} inputs, needs {needed // 10**6:,} MB; {limit}"
        )
