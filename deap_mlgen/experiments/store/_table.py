"""results.csv, and the files that are written with it."""

import csv
import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._common.files import replacing
from ..._common.text import escape_cell
from ..spec._grid import spell
from ..spec._plan import EVALUATE, Plan, Row, describe_task
from ..spec._spec import Spec
from ._folder import FORMAT, FORMAT_VERSION, Store
from ._journal import DONE, FAILED, Journal, Record, read_details

PENDING = "pending"
_FIRST = ("dataset_id", "problem_id", "dataset", "original", "inputs", "search", "learner", "repeat", "seed", "status")
_TEXT_TYPES = frozenset({str, list, dict})
_LAST = ("error", "tasks")


def write_outputs(store: Store, spec: Spec, plan: Plan, journal: Journal, versions: dict[str, str]) -> Counter[str]:
    """Write a row for each of the plan's, from all that is stored by now. Return how many have each status."""
    with store.turn():  # so the last shard to write has seen every other's results
        journal.refresh()
        failures = {
            journal.failed[each]: each for each in journal.failed.keys() & plan.tasks.keys() - journal.done.keys()
        }
        extras = [store.failures] * bool(failures) + [store.spec] * (spec.text is not None)
        paths = [store.table, *extras, store.manifest]
        with replacing(*paths) as drafts:
            draft = dict(zip(paths, drafts, strict=True))
            counts, texts = _write_table(draft[store.table], plan.rows, journal)
            sources = {source.path: source.digest for task in plan.tasks.values() for source in task.sources}
            manifest = {
                "format": FORMAT,
                "format_version": FORMAT_VERSION,
                "complete": counts[DONE] == len(plan.rows),
                "rows": {status: counts[status] for status in (DONE, FAILED, PENDING)},
                "spec": spec.content,
                "versions": versions,
                "sources": {os.path.relpath(path, store.folder.resolve()): sources[path] for path in sorted(sources)},
                "plan": plan.digest,
                "text_columns": texts,
            }
            draft[store.manifest].write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
            if spec.text is not None:
                draft[store.spec].write_text(spec.text, encoding="utf-8")
            if failures:
                with draft[store.failures].open("w", encoding="utf-8", errors="replace") as file:
                    for record, details in read_details(failures):
                        task = plan.tasks[failures[record]]
                        file.write(f"Task {task.id}: {describe_task(task)}\n{details['traceback']}\n")
        for path in {store.failures, store.spec} - {*extras}:
            path.unlink(missing_ok=True)
    return counts


def _write_table(path: Path, rows: list[Row], journal: Journal) -> tuple[Counter[str], list[str]]:
    names, texts, counts = _column_names(rows, journal), set(), Counter[str]()
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(names)
        for cells in _cells(rows, journal):
            counts[cells["status"]] += 1
            for name in [name for name, value in cells.items() if type(value) in _TEXT_TYPES]:
                texts.add(name)
                text = cells[name].replace("\r", " ") if isinstance(cells[name], str) else spell(cells[name])
                cells[name] = escape_cell(text, always=text.startswith("'"))
            writer.writerow(map(cells.get, names))
    return counts, [name for name in names if name in texts]


def _column_names(rows: list[Row], journal: Journal) -> list[str]:
    """Return the columns that the plan's rows and their stored results declare."""
    settings: dict[str, Any] = {}
    for row in rows:
        for part in row.parts:
            settings.update(part)
    kinds = {task.id: task.kind for row in rows for task in row.tasks if task.id in journal.done}
    declared = dict.fromkeys((kind, *json.loads(journal.done[each].columns)) for each, kind in kinds.items())
    # Of each kind the fullest comes first, since that one sets the order.
    ordered = sorted(declared, key=lambda names: (names[0], -len(names)))
    scores = [name for kind, *names in ordered if kind == EVALUATE for name in names]
    others = [name for _, *names in ordered for name in names if name not in scores]  # a bound stands beside its score
    first = [name for name in _FIRST if name in settings or name == "status"]
    names = dict.fromkeys([*first, *settings, *others, *scores])
    return [*sorted(names, key=lambda name: name.endswith("_seconds")), *_LAST]


def _cells(rows: list[Row], journal: Journal) -> Iterator[dict[str, Any]]:
    latest: dict[str, tuple[Record, dict[str, Any]]] = {}  # neighbouring rows share their dataset's results
    for row in rows:
        cells = {"status": DONE, "tasks": " ".join([task.id for task in row.tasks])}
        for part in row.parts:
            cells.update(part)
        for task in row.tasks:
            if (record := journal.done.get(task.id)) is not None:
                if task.kind not in latest or latest[task.kind][0] is not record:
                    latest[task.kind] = record, json.loads(record.columns)
                cells = latest[task.kind][1] | cells  # a result never hides a setting of the same name
            elif cells["status"] != FAILED:
                failure = journal.failed.get(task.id) or journal.failed.get(task.needs or "")
                cells.update({"status": FAILED, **json.loads(failure.columns)} if failure else {"status": PENDING})
        yield cells
