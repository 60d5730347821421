"""One run of an experiment: the checks, the work, and the table."""

import contextlib
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._common.checks import check_number
from ..._common.files import PathLike, check_path
from ...workers import Workers
from ..spec._data_files import check_file
from ..spec._grid import spell, within
from ..spec._plan import SPLIT, Task, check_shard, make_plan, tasks_of_shard
from ..spec._sources import package_versions
from ..spec._spec import read_spec
from ..spec._user_code import inspect_user_code
from ..store._folder import Store
from ..store._journal import Journal, read_details
from ..store._staleness import notices
from ..store._table import write_outputs
from ._schedule import TaskRunner, find_missing
from ._worker import Context

_REWRITE_SECONDS, _MOST_SECONDS = 60, 10**8
_SHARED_DISK_SECONDS = 90  # NFS may show another host's new file a minute late


class Experiment:
    """Making one checks and plans, and writes nothing. `tasks` are this shard's, and `missing` those still to do."""

    def __init__(self, spec: PathLike | Mapping[str, Any], output: PathLike | None, shard: Any) -> None:
        self.shard = check_shard(shard)
        self.spec = read_spec(spec)
        code = inspect_user_code(self.spec)
        self.plan = make_plan(self.spec, code)
        self.tasks = self.missing = tasks_of_shard(self.plan, self.shard)
        self.rows: Counter[str] = Counter()
        self.failed: set[str] = set()
        self.n_done = 0
        self.notices: list[str] = []
        if output is not None:
            self.store = Store(check_path("output", output))
            self.store.check()
            self.journal = Journal(self.store.journals)
            self._context = Context(self.store.folder.absolute(), str(self.spec.root), code.packages)
            self._versions = package_versions(*code.packages)
            self.missing = find_missing(self.tasks, self.journal, self.store)
            self.notices += notices(self.plan, self.missing, self.journal, self._versions)
        with within(self.spec.name):
            _check_files(self.missing)

    def run(self, workers: Workers, progress: bool, task_timeout: float | None = None) -> None:
        if task_timeout is not None:
            task_timeout = check_number("task_timeout", task_timeout, 0.001, _MOST_SECONDS)
        with self.store.claim(self.shard, self.plan.digest) as scratch:
            self.journal.refresh()  # another run may have ended since the plan was made
            self.missing = find_missing(self.tasks, self.journal, self.store)
            self._next_rewrite = time.monotonic() + _REWRITE_SECONDS
            if self.missing:
                self._work(workers, scratch, progress, task_timeout)
            self._write()

    def _work(self, workers: Workers, scratch: Path, progress: bool, timeout: float | None) -> None:
        own = {task.id for task in self.missing}
        for name in self.store.dataset_files():
            if name.endswith(".tmp") and name.split(".")[1] in own:  # a killed worker's draft
                (self.store.datasets / name).unlink(missing_ok=True)
        # Even if this run is killed, the table then is this spec's, and says what it lacks.
        if (self.store.read_manifest() or {}).get("plan") != self.plan.digest:
            self._write()
        runner = TaskRunner(self.missing, self._context, self.journal, self._keep_table_fresh)
        try:
            with workers.start(scratch, timeout) as executor:
                runner.run(executor, progress)
        except BaseException:
            with contextlib.suppress(OSError):
                self._write()
            raise
        self.failed, self.n_done = runner.failed, len(runner.done)
        deadline = time.monotonic() + _SHARED_DISK_SECONDS
        while True:
            self.journal.refresh()
            if runner.done <= self.journal.done.keys() and runner.failed <= self.journal.failed.keys():
                return
            if time.monotonic() > deadline:
                raise OSError(f"results that workers stored are not in {self.store.journals}; is that folder shared?")
            time.sleep(1)

    def _keep_table_fresh(self) -> None:
        # Hundreds of shards would spend their time waiting for each other.
        if self.shard[1] == 1 and (start := time.monotonic()) > self._next_rewrite:
            self._next_rewrite = float("inf")
            self._write()
            self._next_rewrite = start + max(_REWRITE_SECONDS, 100 * (time.monotonic() - start))

    def _write(self) -> None:
        self.rows = write_outputs(self.store, self.spec, self.plan, self.journal, self._versions)

    def score_warnings(self) -> list[str]:
        """Return what the learners' stored results say of scores that they could not give."""
        names = {
            record: row.parts[-1]["learner"]
            for row in self.plan.rows
            if (row.tasks[-1].evaluation or {}).keys() & {"scores", "tune_by"}
            and (record := self.journal.done.get(row.tasks[-1].id))
        }
        found = {
            (names[record], text) for record, details in read_details(names) for text in details.get("warnings", ())
        }
        return [text if name in text.split() else f"the learner {name}: {text}" for name, text in sorted(found)]

    def failure_message(self) -> str:
        return (
            f"{len(self.failed)} {'task' if len(self.failed) == 1 else 'tasks'} failed, one of them with "
            f"{self.journal.error_of(min(self.failed))}. See {self.store.failures}; a rerun tries again"
        )


def _check_files(tasks: list[Task]) -> None:
    """Read each data file that there is work for."""
    files: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}
    for task in tasks:
        if "path" in task.data:
            splits = files.setdefault(spell(task.data), (task.data, {}))[1]
            if task.kind == SPLIT:
                splits[spell(task.method)] = task.method
    for arguments, splits in files.values():
        check_file(arguments, list(splits.values()))
