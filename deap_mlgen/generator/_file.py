"""A benchmark's file. docs/stored-formats.md describes each version."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from deap import tools
from numpy.typing import NDArray

from .._common.archive import plain_json, read_archive, write_archive
from .._common.checks import check_optional_function
from .._common.files import PathLike, check_path
from .._common.matrices import is_sparse, stack_rows
from .._common.settings import check_settings
from ..datasets import (
    BENCHMARK_FORMAT,
    COLUMN_DETAILS,
    SPARSE_PARTS,
    SPLITS,
    Dataset,
    rebuilt,
    unpack_splits,
    with_dense_labels,
    with_inputs,
)
from ..evolution import DEFAULT_TOLERANCE, Original, describe, pack_logbook, unpack_logbook
from ..hypothesis import SCALING_ARRAYS, Hypothesis, Jitter, Rules, Scaling, Shape, Stage, pack_shapes, unpack_shapes
from ._code import MissingCode, code_from_names
from ._problem import Problem
from ._settings import SETTINGS, Settings, fill_settings
from .inputs._columns import Mixture

if TYPE_CHECKING:
    from ._benchmark import Benchmark

_MATRICES = ("probabilities", "original_correlations")
_BY_SPLIT = {"hidden": "hidden", "source_rows": "source_rows", "before_noise": "clean"}  # and their arrays' prefixes
_RESOLVED = ("tolerance", "seed", "rows_seed", "own_shapes")

Header = dict[str, Any]  # JSON


def write_benchmark(path: PathLike, benchmark: "Benchmark") -> None:
    header, arrays = _pack_splits({split: getattr(benchmark, split) for split in SPLITS})
    hypothesis = benchmark.hypothesis
    settings = benchmark.settings
    arrays["region_sizes"], arrays["region_values"], own_shapes = pack_shapes(hypothesis)
    header["hypothesis"] = {
        "n_features": hypothesis.n_features,
        "stages": [stage._asdict() for stage in hypothesis.stages],
        "n_hidden": hypothesis.n_hidden,
        "labeled_only": hypothesis.labeled_only,
        "jitter": hypothesis.jitter and asdict(hypothesis.jitter),
        "own_shapes": own_shapes,
        "rules": hypothesis.rules and hypothesis.rules.as_json(),
    }
    header |= {"report": plain_json(benchmark.report, _refuse), "logbook": pack_logbook(benchmark.logbook)}
    header["settings"] = None
    if settings is not None and benchmark.problem is not None:
        header["settings"] = settings.as_json() | {name: getattr(settings, name) for name in _RESOLVED}
        header["settings"]["original_frequencies"] = settings.original and settings.wanted_frequencies
        header["mixtures"] = [asdict(mixture) for mixture in benchmark.problem.mixtures]
    optional = {name: getattr(benchmark, name) for name in _MATRICES if getattr(benchmark, name) is not None}
    for name, prefix in _BY_SPLIT.items():
        optional |= {f"{prefix}_{split}": array for split, array in (getattr(benchmark, name) or {}).items()}
    if hypothesis.input_scaling is not None:
        optional |= {f"scaling_{name}": getattr(hypothesis.input_scaling, name) for name in SCALING_ARRAYS}
    header["optional"] = list(optional)
    write_archive(check_path("path", path), BENCHMARK_FORMAT, header, arrays | optional)


def _pack_splits(splits: Mapping[str, Dataset]) -> tuple[Header, dict[str, NDArray]]:
    """Return the entries for the header, and the arrays."""
    names = {}
    columns = {}
    arrays: dict[str, np.ndarray] = {}
    for split, dataset in splits.items():
        names[split] = {"features": dataset.feature_names, "labels": dataset.label_names}
        columns[split] = {name: getattr(dataset, name) for name in COLUMN_DETAILS} | {"sparse": is_sparse(dataset.X)}
        if is_sparse(dataset.X):
            arrays |= {f"X_{split}_{part}": getattr(dataset.X, part) for part in SPARSE_PARTS}
        else:
            arrays[f"X_{split}"] = dataset.X
        arrays[f"Y_{split}"] = with_dense_labels(dataset).Y
    return {"names": names, "columns": columns}, arrays


def read_benchmark(
    path: PathLike, shapes: Iterable[type[Shape]], distribution: Callable[..., Any] | None
) -> dict[str, Any]:
    """Return the fields of a `Benchmark`."""
    classes: list[Any] = [shapes] if isinstance(shapes, type) else list(shapes)
    if not all(isinstance(each, type) and issubclass(each, Shape) for each in classes):
        raise ValueError(f"shapes must be a list of subclasses of Shape, got {shapes!r}")
    check_optional_function("distribution", distribution)
    with read_archive(check_path("path", path), BENCHMARK_FORMAT) as (header, arrays):
        fields = unpack_benchmark(header, arrays, classes)
    if distribution is None or "settings" not in fields:
        return fields
    settings = _with_distribution(fields["settings"], distribution, path)
    problem = Problem.of(fields["hypothesis"], settings, fields["problem"].mixtures)
    return fields | {"settings": settings, "problem": problem}


def unpack_benchmark(header: Header, arrays: Mapping[str, NDArray], classes: list[type[Shape]]) -> dict[str, Any]:
    """Return the fields of a `Benchmark`, from what its file holds."""
    splits = unpack_splits(header, arrays)
    optional = {name: arrays[name] for name in header.get("optional", ())}
    hypothesis = _read_hypothesis(header["hypothesis"], arrays, classes, splits["train"].feature_names)
    _check_sizes(splits, hypothesis, optional)
    if not isinstance(header["report"].get("converged", False), bool):
        raise ValueError("the report's `converged` is neither true nor false")
    fields: dict[str, Any] = splits | {name: optional.get(name) for name in _MATRICES}
    for name, prefix in _BY_SPLIT.items():
        stored = {split: optional[f"{prefix}_{split}"] for split in SPLITS if f"{prefix}_{split}" in optional}
        fields |= {name: stored} if stored else {}
    fields |= {"hypothesis": hypothesis, "report": header["report"]}
    fields["logbook"] = unpack_logbook(header["logbook"], tools.Logbook())
    if header["format_version"] < 4:
        _migrate(header, fields)
    if header["settings"] is None:
        return fields
    settings = _read_settings(fill_settings(header["settings"]), fields)
    mixtures = [Mixture(**mixture) for mixture in header["mixtures"]]
    return fields | {"settings": settings, "problem": Problem.of(hypothesis, settings, mixtures)}


def _read_hypothesis(
    entry: Header, arrays: Mapping[str, NDArray], classes: list[type[Shape]], names: list[str]
) -> Hypothesis:
    scaling = {name: arrays[f"scaling_{name}"] for name in SCALING_ARRAYS if f"scaling_{name}" in arrays}
    return Hypothesis(
        unpack_shapes(arrays["region_sizes"], arrays["region_values"], entry.get("own_shapes", ()), classes),
        stages=[Stage(**stage) for stage in entry["stages"]],
        n_features=entry["n_features"],
        input_scaling=Scaling(**scaling, names=tuple(names)) if scaling else None,
        n_hidden=entry.get("n_hidden", 0),
        labeled_only=entry.get("labeled_only", False),
        jitter=Jitter(**entry["jitter"]) if entry.get("jitter") else None,
        rules=Rules(**entry["rules"]) if entry.get("rules") else None,
    )


def _read_settings(stored: Header, fields: dict[str, Any]) -> Settings:
    values = {name: stored[name] for name in SETTINGS if name != "X"} | code_from_names(stored)
    if "source_rows" in fields:
        values["X"] = _own_inputs(fields, stored["n_features"])
    settings = Settings(**check_settings(SETTINGS, values), **{name: stored[name] for name in _RESOLVED})
    if stored["original_frequencies"] is not None:
        original = Original.given(stored["original_frequencies"], fields["original_correlations"])
        settings = replace(settings, original=original, label_names=tuple(fields["train"].label_names))
    return replace(settings, tolerance=settings.tolerance and tuple(stored["tolerance"]))


def _own_inputs(fields: dict[str, Any], width: int) -> Dataset:
    """Return the user's `X`, in its own order and without the columns that were added."""
    order = np.argsort(np.concatenate([fields["source_rows"][split] for split in SPLITS]))
    X = stack_rows([fields[split].X for split in SPLITS])[order]
    whole = rebuilt(fields["train"], X=X, Y=np.empty((len(order), 0)), label_names=None, label_parents=None)
    return with_inputs(whole, range(width))


def _migrate(header: Header, fields: dict[str, Any]) -> None:
    """Versions 1 to 3 have their settings only in the report, and the labels before noise only with a user's shapes."""
    report = header["report"]
    hypothesis = fields["hypothesis"]
    noisy = [split for split, entry in report.get("splits", {}).items() if "clean" in entry]
    if "before_noise" not in fields:
        hidden = fields.get("hidden", {})
        fields["before_noise"] = {split: hypothesis.predict(fields[split].X, hidden.get(split)) for split in noisy}
    header["settings"] = None
    header["mixtures"] = report.get("inputs", {}).get("mixtures", ())
    if "settings" in report:
        search = report["settings"]["search"] or {"tolerance": None, "swapped": ["region"]}
        header["settings"] = report["settings"] | {
            "tolerance": None if search["tolerance"] == list(DEFAULT_TOLERANCE) else search["tolerance"],
            "seed": report["seed"],
            "rows_seed": report.get("rows_seed", report["seed"]),
            "own_shapes": "chosen" in report or bool({"region", "individual"}.intersection(search.get("swapped", ()))),
            "original_frequencies": report["original"]["label_frequencies"] if "original" in report else None,
        }


def _with_distribution(settings: Settings, distribution: Callable[..., Any], path: PathLike) -> Settings:
    stored = settings.distribution
    given = describe(distribution)
    if not isinstance(stored, MissingCode):
        raise ValueError(f"{path} was not drawn by a function of yours, so leave out the distribution {given}")
    if given != stored.name.rpartition(":")[2]:  # it may only have been renamed
        warnings.warn(f"{path} was drawn from {stored.name}, and is given the distribution {given}", stacklevel=4)
    return replace(settings, distribution=distribution)


def _check_sizes(splits: Mapping[str, Dataset], hypothesis: Hypothesis, optional: Mapping[str, NDArray]) -> None:
    expected = {"probabilities": splits["test"].Y.shape, "original_correlations": (len(hypothesis),) * 2}
    for split, dataset in splits.items():
        if (dataset.n_features, dataset.n_labels) != (hypothesis.n_features, len(hypothesis)):
            raise ValueError(f"the {split} set does not have the inputs and labels of the hypothesis")
        expected[f"hidden_{split}"] = dataset.n_samples, hypothesis.n_unseen
        expected[f"source_rows_{split}"] = (dataset.n_samples,)
        expected[f"clean_{split}"] = dataset.Y.shape
    for name in expected.keys() & optional.keys():
        if optional[name].shape != expected[name]:
            raise ValueError(f"{name} has the shape {optional[name].shape}, and not {expected[name]}")


def _refuse(value: object) -> None:
    raise ValueError(f"a report holds numbers, text, lists and dicts, got a {type(value).__name__}")
