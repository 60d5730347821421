"""Reading an experiment's folder. It needs neither the spec's modules nor its data files."""

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ..._common.files import PathLike, check_path
from ...evolution import DEFAULT_TOLERANCE, MEAN_IR_TOLERANCE
from ...generator import Benchmark
from ..spec._grid import Values
from ..spec._learners import OPTIONS
from ..spec._plan import digest_of_tasks
from ..spec._sources import source_at
from ._details import CURVE, in_tolerances
from ._folder import Store
from ._journal import DONE, Journal, read_details

if TYPE_CHECKING:
    import pandas as pd

_IDS = ("dataset_id", "problem_id", "dataset", "search", "repeat")
SPLITTER = ("splitter", "n_splits", "n_repeats", "test_size")


class ExperimentWarning(UserWarning):
    """An experiment's results are incomplete, or were made with other files or versions than the present ones."""


def load_results(output: PathLike) -> "Results":
    """Return what the last run left in the folder `output`.

    Raises:
        ValueError: if no experiment wrote the folder, a later release did, or its results.csv is cut short.

    Warns:
        ExperimentWarning: if rows are pending or failed, or a module or a data file has changed since.
    """
    results = Results(Store(check_path("output", output)))
    for notice in results._changes():
        warnings.warn(notice, ExperimentWarning, stacklevel=2)
    results._warn_if_incomplete()
    return results


def current_results(source: "Results | PathLike") -> "Results":
    """Return the results to draw conclusions from, which must be those of the files as they are now."""
    results = source
    if not isinstance(results, Results):
        results = Results(Store(check_path("the folder", source)))
        results._warn_if_incomplete()
    for change in results._changes():
        raise ValueError(change)
    return results


class Results:
    """An experiment's results, from `load_results`. Each method returns a tidy table that joins to `table`.

    Attributes:
        table: results.csv, with a row for each dataset and learner.
        complete: whether every row is done.
        spec: the spec, as a dict.
        versions: those of Python and the packages, at the last run.
    """

    def __init__(self, store: Store) -> None:
        if store.folder.is_file():
            raise ValueError(f"{store.folder} is a file; give the experiment's folder, which holds results.csv")
        manifest = store.read_manifest()
        if manifest is None or not store.table.is_file():
            raise ValueError(
                f"{store.folder} holds no experiment's {store.table.name}; run `deap-mlgen experiment` first"
            )
        self._store = store
        self._manifest = manifest
        self.table = _read_table(store, manifest)
        self.complete = bool((self.table["status"] == DONE).all())
        self.spec: dict[str, Any] = manifest["spec"]
        self.versions: dict[str, str] = manifest["versions"]

    @cached_property
    def higher_is_better(self) -> dict[str, bool]:
        """The direction of each score of your own that was given as an `evaluation.Score` with one."""
        done = self.table.reindex(columns=["learner", "tasks"])[self.table["status"] == DONE].drop_duplicates("learner")
        stored = read_details(self._journal.done, done["tasks"].str.split().str[-1])
        return {name: way for _, details in stored for name, way in (details.get("higher_is_better") or {}).items()}

    def curves(self) -> "pd.DataFrame":
        """Return each search's `best_loss` so far, at the start, at each improvement and at the end.

        `spent` is `evaluations` plus `moves`, which is what `max_evals` limits. The loss starts afresh with each `run`:
        a conditional search has one for each `stage`, and repairs add more.
        """
        return self._gather(_IDS, lambda details: map(_curve_point, details.get("curve", ())))

    def measures(self) -> "pd.DataFrame":
        """Return every measure of each generated `split`, and of a fresh sample. A `noisy` one also comes clean."""
        return self._gather(_IDS, lambda details: details.get("measures", ()))

    def folds(self) -> "pd.DataFrame":
        """Return each learner's scores, chosen `params` and times in each `fold`, counted from 0."""
        ids = (*_IDS, *SPLITTER, "learner", *OPTIONS)
        return self._gather(ids, partial(_numbered, "folds"))

    def fold_reports(self) -> "pd.DataFrame":
        """Return what `splitters.fold_report` says of each `fold` of each data file, such as its `problem_cases`."""
        return self._gather((*_IDS, *SPLITTER), partial(_numbered, "fold_report"))

    def benchmark(self, dataset_id: str) -> Benchmark:
        """Return a generated dataset, with its hypothesis, report and logbook."""
        for tasks in self.table.loc[self.table["dataset_id"] == dataset_id, "tasks"]:
            path = self._store.dataset(tasks.split()[0])
            if path.is_file():
                return Benchmark.load(path)
        raise ValueError(f"{self._store.folder} holds no generated dataset with the dataset_id {dataset_id!r}")

    def __repr__(self) -> str:
        rows = ", ".join(f"{count} {status}" for status, count in self.table["status"].value_counts().items())
        return f"<Results in {self._store.folder}: {rows}>"

    @cached_property
    def _journal(self) -> Journal:
        return Journal(self._store.journals)

    def _gather(self, ids: Iterable[str], entries: Callable[[Values], Iterable[Values]]) -> "pd.DataFrame":
        """Return the entries in the stored details, each with the ids of the row that it belongs to."""
        import pandas as pd

        done = self._journal.done
        rows = (
            self.table.assign(tasks=self.table["tasks"].str.split()).filter([*ids, "status", "tasks"]).explode("tasks")
        )
        if not done.keys() >= set(rows["tasks"][rows.pop("status") == DONE]):
            raise ValueError(f"results have gone from {self._store.journals}; run the experiment again")
        stored = read_details(done, rows["tasks"])
        found = [{"tasks": task} | entry for task, details in stored for entry in entries(details)]
        if not found:
            return rows.iloc[:0, :-1]
        rows = rows[rows["tasks"].isin([entry["tasks"] for entry in found])].dropna(axis="columns", how="all")
        return rows.drop_duplicates().merge(pd.DataFrame(found), on="tasks").drop(columns="tasks")

    def _warn_if_incomplete(self) -> None:
        if not self.complete:
            message = f"the experiment is incomplete: {self!r}; the column status says which rows"
            warnings.warn(message, ExperimentWarning, stacklevel=3)

    def _changes(self) -> Iterator[str]:
        for name, digest in self._manifest["sources"].items():
            path = self._store.folder / name
            if path.is_file() and source_at(name, path).digest != digest:
                yield (
                    f"{path.resolve()} has changed since these results were made; run the experiment again, or undo "
                    "the change"
                )


def target_errors(results: Results) -> dict[str, float]:
    """Return the worst error of each generated dataset's targets, in tolerances."""
    settings = results.table.drop_duplicates("dataset_id").set_index("dataset_id")
    stored = results._gather(["dataset_id"], lambda details: [{"details": details}] if "curve" in details else [])
    return {
        dataset_id: details["target_error"]
        if "target_error" in details
        else _error_from_measures(settings.loc[dataset_id], details["measures"])
        for dataset_id, details in stored.to_numpy()
    }


def _error_from_measures(settings: "pd.Series", measures: list[Values]) -> float:
    """The earliest results hold only the measures of their splits."""
    clean = [entry for entry in measures if not entry["noisy"] and entry["n_rows"] and entry["split"] != "fresh"]
    (train,) = (entry for entry in clean if entry["split"] == "train")
    errors = [train.get("count_error", 0)]
    if settings.get("mean_ir", 0) >= 1:
        errors.append(abs(train["mean_ir"] / settings["mean_ir"] - 1) / MEAN_IR_TOLERANCE)
    if "correlation_error" not in train:  # no twin
        for name, tolerance in zip(("cardinality", "dependency"), DEFAULT_TOLERANCE, strict=True):
            errors += [in_tolerances(abs(entry[name] - settings[name]), tolerance) for entry in clean]
    return max(errors)


def _curve_point(values: list[Any]) -> Values:
    point = dict(zip(CURVE, values, strict=True))
    return point | {"spent": point["evaluations"] + point["moves"]}


def _numbered(name: str, details: Values) -> list[Values]:
    return [{"fold": number, **fold} for number, fold in enumerate(details.get(name, ()))]


def _read_table(store: Store, manifest: Values) -> "pd.DataFrame":
    import pandas as pd

    texts = manifest["text_columns"]
    # Only an empty cell is missing: a learner may be called "NA", or "1".
    options: Values = {"keep_default_na": False, "na_values": [""], "low_memory": False}
    if pd.__version__.startswith(("2.", "3.0.")):  # later ones read every digit by default
        options["float_precision"] = "round_trip"
    with contextlib.suppress(ValueError, KeyError):
        table = pd.read_csv(store.table, dtype=dict.fromkeys(texts, str), **options)
        tasks = table["tasks"].fillna("")  # the last column, so a row that is cut anywhere loses a part of it
        if (
            len(table) == sum(manifest["rows"].values())
            and digest_of_tasks(" ".join(tasks).split()) == manifest["plan"]
        ):
            for name in table.columns.intersection(texts):
                table[name] = table[name].str.removeprefix("'")
            return table.rename(columns=lambda name: name.removeprefix("'")).copy()  # pandas warns of many blocks
    raise ValueError(
        f"{store.table} is cut short or edited; run the experiment again, which rebuilds it from the stored results"
    )
