"""results.csv, and the files that are written with it."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..._common.files import replacing
from ..._common.text import escape_cell, escape_terminal, quote_cell
from ..spec._grid import Values, spell
from ..spec._plan import EVALUATE, Plan, PlannedRow
from ..spec._spec import Spec
from ._folder import FORMAT, FORMAT_VERSION, Store
from ._journal import DONE, FAILED, Journal, read_details

PENDING = "pending"
_TEXT = (str, list, dict)
_FIRST = ("dataset_id", "problem_id", "dataset", "original", "inputs", "search", "learner", "repeat", "seed", "status")


def write_outputs(store: Store, spec: Spec, plan: Plan, journal: Journal, versions: dict[str, str]) -> Counter[str]:
    """Write a row for each of the plan's, from all that is stored by now. Return how many have each status."""
    with store.turn():  # so the last shard to write has seen every other's results
        journal.refresh()
        texts = {store.failures: "".join(_failures(plan, journal)), store.spec: spec.text}
        written = {path: text for path, text in texts.items() if text}
        with replacing(store.table, *written, store.manifest, stale=texts.keys() - written) as (table, *drafts):
            counts, text_columns = _write_table(table, plan.rows, journal)
            sources = sorted({source for task in plan.tasks.values() for source in task.sources})
            folder = store.folder.resolve()
            manifest = {
                "format": FORMAT,
                "format_version": FORMAT_VERSION,
                "complete": counts[DONE] == len(plan.rows),
                "rows": {status: counts[status] for status in (DONE, FAILED, PENDING)},
                "spec": spec.content,
                "defaults": asdict(spec.defaults),
                "versions": versions,
                "sources": {os.path.relpath(source.path, folder): source.digest for source in sources},
                "plan": plan.digest,
                "text_columns": text_columns,
            }
            for draft, text in zip(drafts, [*written.values(), json.dumps(manifest, indent=2) + "\n"], strict=True):
                draft.write_text(text, encoding="utf-8", errors="replace")
    return counts


def _failures(plan: Plan, journal: Journal) -> Iterator[str]:
    for task_id, details in read_details(journal.failed, plan.tasks.keys() - journal.done):
        task = plan.tasks[task_id]
        settings = spell([task.data, task.method, task.evaluation, {"seed": task.seed}])
        yield escape_terminal(f"Task {task.id}: {task.kind} {settings}\n{details['traceback']}\n", keep="\n\t")


def _write_table(path: Path, rows: list[PlannedRow], journal: Journal) -> tuple[Counter[str], list[str]]:
    """Return how many rows have each status, and the headers of the columns that hold text."""
    names = _column_names(rows, journal)
    texts: set[str] = set()
    counts: Counter[str] = Counter()
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(",".join(map(_cell, names)) + "\n")
        for cells in _cells(rows, journal):
            counts[cells["status"]] += 1
            texts.update([name for name, value in cells.items() if isinstance(value, _TEXT)])
            file.write(",".join(map(_cell, map(cells.get, names))) + "\n")
    return counts, [_escaped(name) for name in names if name in texts]


def _cell(value: Any) -> str:
    if isinstance(value, _TEXT):
        return quote_cell(_escaped(value if isinstance(value, str) else spell(value)))
    return "" if value is None or value != value else str(value)


def _escaped(text: str) -> str:
    """A reader takes off any first apostrophe, so a text that has one gets another."""
    return escape_cell(text, always=text.startswith("'"))


def _column_names(rows: list[PlannedRow], journal: Journal) -> list[str]:
    """Return the columns that the plan's rows and their stored results declare."""
    settings: Values = {"status": None}
    for row in rows:
        for part in row.parts:
            settings.update(part)
    kinds = {task.id: task.kind for row in rows for task in row.tasks if task.id in journal.done}
    declared = dict.fromkeys((kind, *json.loads(journal.done[each].columns)) for each, kind in kinds.items())
    # The scores come last. Of each kind the fullest comes first, since that one sets the order.
    ordered = sorted(declared, key=lambda names: (names[0] == EVALUATE, names[0], -len(names)))
    results = [name for _, *names in ordered for name in names]
    names = dict.fromkeys([*(name for name in _FIRST if name in settings), *settings, *results])
    return [*sorted(names, key=lambda name: name.endswith("_seconds")), "error", "tasks"]


def _cells(rows: list[PlannedRow], journal: Journal) -> Iterator[Values]:
    parse = lru_cache(maxsize=4)(json.loads)  # neighbouring rows share their dataset's results
    for row in rows:
        cells = {"status": DONE, "tasks": " ".join([task.id for task in row.tasks])}
        for part in row.parts:
            cells.update(part)
        for task in row.tasks:
            if task.id in journal.done:
                cells = parse(journal.done[task.id].columns) | cells  # a result never hides a setting of the same name
            elif cells["status"] != FAILED:
                failed = journal.failed.keys() & {task.id, task.needs}
                cells |= {"status": FAILED, "error": journal.error_of(min(failed))} if failed else {"status": PENDING}
        yield cells
