"""Reading an experiment's folder. It needs neither the spec's modules nor its data files."""

import warnings
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..._common.files import PathLike, check_path
from ...generator import Benchmark
from ..spec._learners import OPTIONS
from ..spec._plan import digest_of_tasks
from ..spec._sources import source_at
from ._details import CURVE, earlier_target_error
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
    for notice in results._notices():
        warnings.warn(notice, ExperimentWarning, stacklevel=2)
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
        manifest = store.read_manifest()
        if manifest is None or not store.table.is_file():
            raise ValueError(
                f"{store.folder} holds no experiment's {store.table.name}; run `deap-mlgen experiment` first"
            )
        self._store, self._manifest = store, manifest
        self.table = _read_table(store, manifest)
        self.complete = bool((self.table["status"] == DONE).all())
        self.spec: dict[str, Any] = manifest["spec"]
        self.versions: dict[str, str] = manifest["versions"]

    @cached_property
    def higher_is_better(self) -> dict[str, bool]:
        """The direction of each score of your own that was given as an `evaluation.Score` with one."""
        done = self.table.reindex(columns=["learner", "status", "tasks"]).dropna().query(f"status == '{DONE}'")
        ids = [tasks.split()[-1] for tasks in done.drop_duplicates("learner")["tasks"]]
        stored = read_details(filter(None, map(self._journal.done.get, ids)))
        return {name: way for _, details in stored for name, way in details.get("higher_is_better", {}).items()}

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
        return self._gather(ids, lambda details: _numbered(details.get("folds", ())))

    def fold_reports(self) -> "pd.DataFrame":
        """Return what `splitters.fold_report` says of each `fold` of each data file, such as its `problem_cases`."""
        return self._gather((*_IDS, *SPLITTER), lambda details: _numbered(details.get("fold_report", ())))

    def benchmark(self, dataset_id: str) -> Benchmark:
        """Return a generated dataset, with its hypothesis, report and logbook."""
        for tasks in self.table.loc[self.table["dataset_id"] == dataset_id, "tasks"]:
            if (path := self._store.dataset(tasks.split()[0])).is_file():
                return Benchmark.load(path)
        raise ValueError(f"{self._store.folder} holds no generated dataset with the dataset_id {dataset_id!r}")

    def __repr__(self) -> str:
        rows = ", ".join(f"{count} {status}" for status, count in self.table["status"].value_counts().items())
        return f"<Results in {self._store.folder}: {rows}>"

    @cached_property
    def _journal(self) -> Journal:
        return Journal(self._store.journals)

    def _gather(self, ids: Iterable[str], entries: Callable[[dict[str, Any]], Iterable[Any]]) -> "pd.DataFrame":
        """Return the entries in the stored details, each with the ids of the row that it belongs to."""
        import pandas as pd

        names, done = [name for name in ids if name in self.table], self._journal.done
        rows = self.table[[*names, "status"]].assign(task=self.table["tasks"].str.split()).explode("task")
        if lost := set(rows.loc[rows["status"] == DONE, "task"]) - done.keys():
            raise ValueError(f"{len(lost)} results have gone from {self._store.journals}; run the experiment again")
        rows = rows.drop_duplicates([*names, "task"])
        records = [done.get(task) for task in rows["task"]]
        found = {record: list(entries(details)) for record, details in read_details(set(filter(None, records)))}
        pairs = [(place, entry) for place, record in enumerate(records) if record for entry in found[record]]
        keys = rows[names].iloc[[place for place, _ in pairs]].reset_index(drop=True)
        keys = keys.dropna(axis="columns", how="all") if pairs else keys
        return pd.concat([keys, pd.DataFrame([entry for _, entry in pairs])], axis="columns")

    def _notices(self) -> Iterable[str]:
        if not self.complete:
            yield f"the experiment is incomplete: {self!r}; the column status says which rows"
        for name, digest in self._manifest["sources"].items():
            path = self._store.folder / name
            if path.is_file() and source_at(name, path).digest != digest:
                yield f"{path.resolve()} has changed since these results were made; run the experiment again"


def target_errors(results: Results) -> dict[str, float]:
    """Return the worst error of each generated dataset's targets, in tolerances."""
    rows = results.table.dropna(subset="best_loss").drop_duplicates("dataset_id")
    rows = rows.reindex(columns=["dataset_id", "tasks", "cardinality", "dependency", "mean_ir"]).to_dict("records")
    settings = {results._journal.done[row["tasks"].split()[0]]: row for row in rows}
    return {
        settings[record]["dataset_id"]: details["target_error"]
        if "target_error" in details
        else earlier_target_error(settings[record], details["measures"])
        for record, details in read_details(settings)
    }


def _curve_point(values: list[Any]) -> dict[str, Any]:
    point = dict(zip(CURVE, values, strict=True))
    return {**point, "spent": point["evaluations"] + point["moves"]}


def _numbered(folds: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"fold": number, **fold} for number, fold in enumerate(folds)]


def _read_table(store: Store, manifest: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    texts, n_rows = manifest["text_columns"], sum(manifest["rows"].values())
    # Only an empty cell is missing: a learner may be called "NA", or "1".
    options: dict[str, Any] = {"keep_default_na": False, "na_values": [""], "low_memory": False}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # later ones read every digit by default
        options["float_precision"] = "round_trip"
    remedy = "run the experiment again, which rebuilds it from the stored results"
    try:
        table = pd.read_csv(store.table, dtype=dict.fromkeys(texts, str), **options)
        tasks = table["tasks"].fillna("")  # the last column, so a row that is cut anywhere loses a part of it
    except (ValueError, KeyError):
        raise ValueError(f"{store.table} is cut short, or is no longer the table that was written; {remedy}") from None
    if len(tasks) != n_rows:
        raise ValueError(f"{store.table} is cut short or edited: it has {len(tasks):,} rows of {n_rows:,}; {remedy}")
    if digest_of_tasks(" ".join(tasks).split()) != manifest["plan"]:
        raise ValueError(f"{store.table} is cut short or edited: its column tasks lacks some results; {remedy}")
    for name in table.columns.intersection(texts):
        table[name] = table[name].str.removeprefix("'")
    return table
