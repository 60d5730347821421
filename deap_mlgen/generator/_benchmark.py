"""A benchmark, and the steps from settings to one: fit a problem, label its rows, and report."""

import copy
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from deap import tools
from numpy.typing import NDArray

from .._common.checks import check_flag, check_integer
from .._common.files import PathLike
from .._common.random import RandomState, resolve_seed
from ..datasets import SPLITS, Dataset, rebuilt
from ..evolution import Target
from ..hypothesis import Hypothesis, Shape, label_inputs
from ..measures import dependency
from ._code import code_from_names, unpicklable
from ._file import read_benchmark, write_benchmark
from ._fit import Fit, fit_population, fit_rows, take_as_given
from ._fitter import Fitter
from ._given import check_given
from ._noise import add_noise
from ._problem import Problem
from ._runs import SEARCHING, open_checkpoint
from ._search import Search, check_search, recipe_of
from ._settings import MAX_BYTES, Settings
from ._splits import SplitInputs, dealt
from ._vary import check_variant, moves_only_correlation, refit_correlation, unchanged_settings, without_implied
from .inputs._columns import column_names, describe_columns
from .inputs._own_rows import deal_rows
from .report._bounds import bound_test, bounds_and_regret, reported_bounds
from .report._report import Report, make_report, measure, report_noise
from .report._uncertainty import report_uncertainty

_DESCRIPTION = ("feature_names", "label_names", "label_parents")


class TargetMissedWarning(UserWarning):
    """The benchmark is the best that the search found, but is not on target."""


class LearnerTarget(Target):
    """A target on a learner's score. Only a search that trains learners can meet it, and the subclass brings that."""

    def build(self, settings: Settings, search: Search, *arguments: Any, **options: Any) -> "Benchmark":
        """Do what the function `build` does, given the same."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Benchmark:
    """Three datasets, the hypothesis that labelled them, the report on them, and the logbook of the search.

    Attributes:
        hidden: with uncertain labels, each split's hidden inputs and then the key to any jitter, by the split's name.
        probabilities: with uncertain labels, each label's probability on each test row, given the inputs shown.
        source_rows: with `X`, the rows of it that each split has, by the split's name.
        original_correlations: for a twin, the label correlations of its original.
        before_noise: the true labels of the splits that have noise, by the split's name.
        problem: the distribution of the inputs, together with the hypothesis.
        settings: the arguments of `generate` as attributes, with every default resolved.
    """

    train: Dataset
    validation: Dataset
    test: Dataset
    hypothesis: Hypothesis
    report: Report
    logbook: tools.Logbook
    hidden: dict[str, NDArray[np.float64]] | None = None
    probabilities: NDArray[np.float64] | None = None
    source_rows: dict[str, NDArray[np.intp]] | None = None
    original_correlations: NDArray[np.float64] | None = None
    before_noise: dict[str, NDArray[np.int32]] = field(default_factory=dict)
    problem: Problem | None = None
    settings: Settings | None = None

    @property
    def converged(self) -> bool:
        """Whether every target is met, before any noise. False if the report does not say."""
        return self.report.get("converged", False)

    @cached_property
    def bounds(self) -> dict[str, float] | None:
        """With uncertain labels, the best scores that a learner can expect on the test rows, by the score's name."""
        return bounds_and_regret(self.hypothesis, self.test.X)[0] | reported_bounds(self.report) or None

    @property
    def clean(self) -> dict[str, NDArray[np.int32]]:
        """Each split's label matrix before any noise, by the split's name."""
        return {split: getattr(self, split).Y for split in SPLITS} | self.before_noise

    @property
    def feature_roles(self) -> list[str]:
        """For each column, "relevant", "redundant" or "irrelevant"."""
        return ["relevant"] * self.train.n_features if self.problem is None else self.problem.roles

    @property
    def label_inputs(self) -> NDArray[np.bool_]:
        """A matrix of labels by columns, True where the label reads the column, itself or through another label."""
        if self.problem is None:
            return label_inputs(self.hypothesis, (), in_unit_cube=False)
        return self.problem.label_inputs

    def sample(self, n_rows: int, *, random_state: RandomState = None) -> Dataset:
        """Return new rows of the same problem, without noise. With one seed, more rows begin with the fewer.

        Raises:
            ValueError: if the inputs were your own `X`, or came from a function that was not given to `load`.
        """
        problem, _ = origin_of(self)
        X, _, Y = problem.rows(resolve_seed(random_state), ("sample",), 0, check_rows(self, "n_rows", n_rows))
        return like_splits(self, X, Y)

    def vary(
        self,
        *,
        random_state: RandomState = None,
        search: Search | None = None,
        progress: bool = False,
        **targets: Any,
    ) -> "Benchmark":
        """Return a benchmark in which these targets are changed, and the rest is held.

        The search starts from this hypothesis. The result has the same fit, the same inputs and, unless the change
        concerns those, each label's frequency.

        A change of `conditional_dependency` alone takes no search. Every label keeps its probability on every row, and
        `dependency` follows.

        Args:
            random_state: the seed of the search.
            search: by default the tuned recipe, with this benchmark's tolerance.
            targets: any of `cardinality`, `dependency`, `mean_ir`, `frequencies`, `max_correlation`, `targets`,
                `noise`, `uncertainty` and `conditional_dependency`, as in `generate`.

        Raises:
            ValueError: for a twin, for targets that contradict each other, or for a `conditional_dependency` that would
                move the probabilities, as with `conditional=True`, `allow_unlabeled=False` or rules.

        Warns:
            TargetMissedWarning: if the result is not on target.
        """
        problem, base = origin_of(self)
        search = Search(tolerance=base.tolerance) if search is None and base.tolerance else check_search(search)
        random_state = random_state and resolve_seed(random_state)
        targets = without_implied(targets, base)
        if moves_only_correlation(targets):
            variant = _with_other_correlation(self, targets)
        else:
            settings = check_variant(problem, base, self.clean, search, targets)
            felt = targets.keys() - unchanged_settings(base, settings)
            if not any(isinstance(target, LearnerTarget) for target in settings.targets):
                felt.discard("noise")
            start = self.hypothesis.copy()
            if not targets.get("uncertainty", True):
                start.jitter = None
            if felt or start != self.hypothesis:
                variant = build(settings, search, random_state, progress, start=start, rows_seed=base.rows_seed)
            else:  # a search would move the labels for nothing
                same = replace(self, hypothesis=start, report=_without_duel(self.report))
                variant = _with_noise(same, replace(base, noise=settings.noise))
        variant.report["varied"] = {"from_seed": base.seed, "changed": sorted(targets)}
        return variant

    @classmethod
    def from_hypothesis(
        cls,
        hypothesis: Hypothesis,
        *,
        n_train: int = 400,
        n_validation: int = 400,
        n_test: int = 600,
        random_state: RandomState = None,
        **targets: Any,
    ) -> "Benchmark":
        """Return a benchmark of new rows, labelled by a hypothesis that you found or wrote. There is no search.

        Args:
            targets: any targets of `generate`, by which the result is judged; and its `distribution`, `X`, `noise`,
                `allow_unlabeled`, `fit` and, for shapes of your own, `n_features`. The rows are uniform by default.

        Warns:
            TargetMissedWarning: if a target is missed.
        """
        sizes = {"n_train": n_train, "n_validation": n_validation, "n_test": n_test}
        hypothesis, settings = check_given(hypothesis, resolve_seed(random_state), sizes | targets)
        with SEARCHING:
            return _deliver(take_as_given(hypothesis, settings), settings)

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file, under exactly this name. A file already there is replaced only by a whole one."""
        write_benchmark(path, self)

    @classmethod
    def load(
        cls, path: PathLike, *, shapes: Iterable[type[Shape]] = (), distribution: Callable[..., Any] | None = None
    ) -> "Benchmark":
        """Read a file that `save` wrote, in this release or an earlier one. It never imports or runs what a file names.

        Args:
            shapes: the classes of any shapes of your own, without which the rows are there but `predict` is not.
            distribution: any function of your own that drew the inputs, which `sample` needs.

        Raises:
            ValueError: if the file is truncated, damaged, of another kind, or from a later release.
        """
        return cls(**read_benchmark(path, shapes, distribution))

    def __getstate__(self) -> dict[str, Any]:
        """Those of the user's functions that do not pickle stay behind, as they do in a file."""
        if self.problem is None or self.settings is None:
            return vars(self)
        names = code_from_names(self.settings.as_json())
        settings = replace(self.settings, **{name: names[name] for name in unpicklable(vars(self.settings))})
        return vars(self) | {
            "settings": settings,
            "problem": Problem.of(self.hypothesis, settings, self.problem.mixtures),
        }

    def __repr__(self) -> str:
        sizes = " + ".join(str(getattr(self, split).n_samples) for split in SPLITS)
        return f"<Benchmark of {len(self.hypothesis)} labels and {sizes} rows, converged={self.converged}>"


def build(
    settings: Settings,
    search: Search,
    random_state: RandomState,
    progress: bool,
    original: Dataset | None = None,
    *,
    start: Sequence[Shape] | None = None,
    rows_seed: int | None = None,
) -> Benchmark:
    """Return the benchmark. Given `start`, the search begins there; given `rows_seed`, that decides the rows."""
    for target in settings.targets:
        if isinstance(target, LearnerTarget):
            return target.build(settings, search, random_state, progress, original, start=start, rows_seed=rows_seed)
    check_flag("progress", progress)
    settings.inputs.check()
    column_names(settings)  # refuses a clash now, and not after the search
    seed, checkpoint = open_checkpoint(settings, search, random_state, start)
    settings = settings.seeded(seed, rows_seed)
    with SEARCHING:
        fitter = Fitter(settings, search, checkpoint, progress, start)
        fit = fit_population(fitter) if settings.fits_new_rows else fit_rows(fitter)
        if fitter.runs.operators.keys() & {"region", "individual"}:
            settings = replace(settings, own_shapes=True)
        return _deliver(fit, settings, fitter, original)


def label_own_rows(
    hypothesis: Hypothesis, hidden: NDArray[np.float64], settings: Settings, original: Dataset, seed: int
) -> Benchmark:
    """Return the twin that a finished hypothesis makes of the original's rows. No target is judged."""
    settings = settings.seeded(seed)
    splits = SplitInputs(dealt(original.X, settings), dealt(hidden, settings))
    with SEARCHING:
        return _deliver(Fit(Problem.of(hypothesis, settings), splits, [], None), settings, None, original)


def origin_of(benchmark: Benchmark) -> tuple[Problem, Settings]:
    """Return the problem and the settings, which a benchmark that was put together by hand lacks."""
    if benchmark.problem is None or benchmark.settings is None:
        raise ValueError("this needs the benchmark's problem and settings, and it has none; see from_hypothesis")
    return replace(benchmark.problem, hypothesis=benchmark.hypothesis), benchmark.settings


def like_splits(benchmark: Benchmark, X: NDArray[np.float64], Y: NDArray[np.int32]) -> Dataset:
    """Return new rows with the names and the hierarchy of the benchmark's own."""
    return Dataset(X, Y, **{name: getattr(benchmark.train, name) for name in _DESCRIPTION})


def check_rows(benchmark: Benchmark, name: str, n_rows: object) -> int:
    row_bytes = 8 * (benchmark.train.n_features + benchmark.hypothesis.n_unseen) + 4 * benchmark.train.n_labels
    return check_integer(name, n_rows, 0, MAX_BYTES // row_bytes, high_name=f"what fits in {MAX_BYTES // 10**9} GB")


def _deliver(fit: Fit, settings: Settings, fitter: Fitter | None = None, original: Dataset | None = None) -> Benchmark:
    """Label the splits, report on them, and warn of a miss."""
    hypothesis, shown, hidden = fit.problem.hypothesis, fit.splits.shown, fit.splits.hidden
    probabilities = bounds = None
    if hypothesis.is_uncertain:
        is_fitted = fitter is not None and not settings.fits_new_rows
        probabilities, bounds = bound_test(
            hypothesis, shown["test"], hidden["test"], settings.rows_seed, is_fitted=is_fitted
        )
    clean = fit.splits.labels(hypothesis)
    report = make_report(fit, clean, settings, fitter)
    if hypothesis.is_uncertain or (settings.uncertainty, settings.conditional_dependency) != (None, None):
        report_uncertainty(report, fit, clean, probabilities, settings)
    if original is not None:
        report["original"] = measure(original.Y, settings, "original")
    if hypothesis.is_uncertain:
        report["bounds"] = bounds
    if report["misses"]:
        if bounds and bounds["drawn_again"]:
            report["misses"].append(
                "the test rows' hidden inputs were drawn again, since those that the search fitted beat the bounds"
            )
        _warn_of_miss(report["misses"], settings, fitter)
    columns = describe_columns(settings)
    train, validation, test = (Dataset(shown[split], clean[split], **columns) for split in SPLITS)
    benchmark = Benchmark(
        train=train,
        validation=validation,
        test=test,
        hypothesis=hypothesis,
        report=report,
        logbook=tools.Logbook() if fitter is None else fitter.runs.logbook,
        hidden=hidden if hypothesis.is_uncertain else None,
        probabilities=probabilities,
        source_rows=None if settings.X is None else deal_rows(settings.sizes, settings.rows_seed),
        original_correlations=None if settings.original is None else settings.original.correlations,
        problem=fit.problem,
        settings=settings,
    )
    return _with_noise(benchmark, settings) if settings.noise else benchmark


def _warn_of_miss(misses: list[str], settings: Settings, fitter: Fitter | None) -> None:
    message = f"the {'hypothesis' if fitter is None else 'search'} missed its target: {'; '.join(misses)}"
    if fitter is not None and not (settings.fits_population or recipe_of(fitter.search).all_splits):
        message += " (the paper recipe searches on the training rows alone)"
    warnings.warn(message, TargetMissedWarning, stacklevel=5)


def _with_noise(benchmark: Benchmark, settings: Settings) -> Benchmark:
    """Return the same problem and the same rows, with these settings' noise in the place of any other."""
    clean = benchmark.clean
    with SEARCHING:
        noisy = add_noise(clean, settings.noise, settings.rows_seed, allow_unlabeled=settings.allow_unlabeled)
    report_noise(benchmark.report, clean, noisy, settings)
    splits: dict[str, Any] = {
        split: rebuilt(getattr(benchmark, split), Y=Y.copy()) for split, Y in (clean | noisy).items()
    }
    return replace(benchmark, **splits, before_noise={split: clean[split] for split in noisy}, settings=settings)


def _with_other_correlation(benchmark: Benchmark, changes: dict[str, Any]) -> Benchmark:
    """Return the same shapes on the same rows. What the report said of single labels and the search carries over."""
    shown = {split: getattr(benchmark, split).X.copy() for split in SPLITS}
    splits = SplitInputs(shown, copy.deepcopy(benchmark.hidden or {}))
    report = benchmark.report
    met = [name for name, outcome in report.get("targets", {}).items() if outcome["met"]]
    problem, base = origin_of(benchmark)
    with SEARCHING:
        fit, settings = refit_correlation(problem, base, splits, met, changes)
        variant = _deliver(fit, settings)
    variant.report["effort"] |= report.get("effort", {})
    variant.report["settings"]["search"] = report.get("settings", {}).get("search")
    # A later variant holds the dependency to which this one has moved, and the base's other targets.
    labels = np.vstack(list(variant.clean.values())) if fit.fresh is None or not base.fits_population else fit.fresh
    held = None if base.dependency is None else dependency(labels, signed=base.signed)
    settings = replace(settings, dependency=held, max_correlation=base.max_correlation, targets=base.targets)
    return replace(variant, logbook=benchmark.logbook, settings=settings)


def _without_duel(report: Report) -> Report:
    """Return a copy for a variant, of which a duel's gap is not true."""
    report = copy.deepcopy(report)
    duel = report.pop("duel", None)
    if duel:
        for texts in ("notes", "misses"):
            report[texts] = [text for text in report[texts] if f"lead of {duel['winner']} over" not in text]
        report["converged"] = not report["misses"]
    return report
