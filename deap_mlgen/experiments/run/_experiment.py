"""One run of an experiment: the checks, the work, and the table."""

import contextlib
import json
import time
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..._common.checks import check_number
from ..._common.files import PathLike, check_path
from ...datasets import read_dataset
from ...workers import Workers
from ..spec._defaults import FIRST_RELEASE, Defaults
from ..spec._grid import Values, spell, within
from ..spec._plan import SPLIT, check_shard, make_plan, tasks_of_shard
from ..spec._reading import read_spec
from ..spec._sources import package_versions
from ..store._folder import Store
from ..store._journal import DONE, Journal, read_details
from ..store._staleness import notices
from ..store._table import write_outputs
from ._schedule import find_missing, run_tasks
from ._worker import Context

_REWRITE_SECONDS = 60
_MOST_SECONDS = 10**8
_SHARED_DISK_SECONDS = 90  # NFS may show another host's new file a minute late


class Experiment:
    """Making one checks and plans, and writes nothing. `tasks` are this shard's, and `missing` those still to do."""

    def __init__(self, spec: PathLike | Mapping[str, Any], output: PathLike | None, shard: Any) -> None:
        self.shard = check_shard(shard)
        defaults = Defaults()
        if output is not None:
            self.store = Store(check_path("output", output))
            self.store.check()
            defaults = self.store.defaults()
        self.spec = read_spec(spec, defaults)
        self.plan = make_plan(self.spec)
        self.tasks = self.missing = tasks_of_shard(self.plan, self.shard)
        self.done: set[str] = set()  # in this run, by id
        self.failed: set[str] = set()
        self.notices: list[str] = []
        if defaults == FIRST_RELEASE:
            self.notices.append(
                f"{output} was begun by release 0.1, and keeps its defaults, such as fit = 'splits' and "
                "undefined = 'zero'; use a new output folder for the present ones"
            )
        if output is not None:
            self.journal = Journal(self.store.journals)
            self._versions = package_versions(*self.spec.packages)
            self.missing = find_missing(self.tasks, self.journal, self.store)
            self.notices += notices(self.plan, self.missing, self.journal, self._versions)
        for file in self.spec.files:
            self._check_file(file.arguments)

    def _check_file(self, arguments: Values) -> None:
        """Read a data file if there is work for it, and see that it can be split in each way."""
        tasks = [task for task in self.missing if task.data is arguments]
        if not tasks:
            return
        dataset = read_dataset(**arguments)
        splits = {spell(task.method): task.method for task in tasks if task.kind == SPLIT and task.method}
        for split in splits.values():
            from ...splitters import make_splitter

            if dataset.groups is None:
                split = split | {"method": "random"}  # those folds have the same limits, and take no time
            with within(f"{arguments['path']} cannot be split"), warnings.catch_warnings(action="ignore"):
                next(make_splitter(**split, random_state=0).split(dataset.X, dataset.Y, dataset.groups))
        if not self.spec.learners:
            return
        from ...evaluation import unlearnable_inputs

        for name, kind in unlearnable_inputs(dataset).items():
            message = f"the column {name!r} of {arguments['path']} holds {kind}, so learners are not given it"
            if self.spec.defaults == FIRST_RELEASE:
                raise ValueError(f"{message}, but those of release 0.1 were; use a new output folder")
            self.notices.append(message)

    def run(self, workers: Workers, progress: bool, task_timeout: float | None = None) -> None:
        if task_timeout is not None:
            task_timeout = check_number("task_timeout", task_timeout, 0.001, _MOST_SECONDS)
        with self.store.claim(self.shard, self.plan.digest) as scratch:
            self.journal.refresh()  # another run may have ended since the plan was made
            self.missing = find_missing(self.tasks, self.journal, self.store)
            if self.missing:
                self._work(workers, scratch, progress, task_timeout)
            self._write()

    def _work(self, workers: Workers, scratch: Path, progress: bool, timeout: float | None) -> None:
        own = {task.id for task in self.missing}
        for draft in self.store.datasets.glob(".*.tmp"):  # a killed worker's
            if draft.name.split(".")[1] in own:
                draft.unlink(missing_ok=True)
        # Even if this run is killed, the table then is this spec's, and says what it lacks.
        if (self.store.read_manifest() or {}).get("plan") != self.plan.digest:
            self._write()
        context = Context(self.store.folder.absolute(), str(self.spec.root), tuple(self.spec.packages))
        next_rewrite = time.monotonic() + _REWRITE_SECONDS
        try:
            with workers.start(scratch, timeout) as executor:
                for task_id, state in run_tasks(executor, context, self.missing, self.journal, progress):
                    (self.done if state == DONE else self.failed).add(task_id)
                    now = time.monotonic()
                    if self.shard[1] == 1 and now > next_rewrite:  # hundreds of shards would wait for each other
                        self._write()
                        next_rewrite = now + max(_REWRITE_SECONDS, 100 * (time.monotonic() - now))
        except (KeyboardInterrupt, OSError) as error:
            with contextlib.suppress(OSError):
                self._write()
            if not self.journal.done:
                raise
            raise type(error)(
                f"{str(error) or 'interrupted'}. The finished tasks are stored in {self.store.folder}; to resume, run "
                "the same command again"
            ) from None
        for _ in range(_SHARED_DISK_SECONDS):
            self.journal.refresh()
            if self.done <= self.journal.done.keys() and self.failed <= self.journal.failed.keys():
                return
            time.sleep(1)
        raise OSError(f"results that workers stored are not in {self.store.journals}; is that folder shared?")

    def _write(self) -> None:
        self.rows = write_outputs(self.store, self.spec, self.plan, self.journal, self._versions)

    def count_misses(self) -> int:
        """Return how many of the generated datasets and saved benchmarks missed their targets."""
        stored = self.plan.tasks.keys() & self.journal.done.keys()
        results = [json.loads(self.journal.done[task_id].columns) for task_id in stored]
        return sum(each.get("converged") is False for each in results + [file.columns for file in self.spec.files])

    def closing_notices(self) -> Iterator[str]:
        """Yield the count of misses, and what the learners' results say of scores that they could not give."""
        n_missed = self.count_misses()
        if n_missed:
            n_datasets = len(self.spec.generations) * self.spec.repeats + len(self.spec.files)
            yield f"{n_missed} of the {n_datasets} datasets missed their targets; the column converged says which"
        names = {row.tasks[-1].id: row.parts[-1]["learner"] for row in self.plan.rows if row.tasks[-1].evaluation}
        found = {
            f"the learner {names[task_id]}: {text}"
            for task_id, details in read_details(self.journal.done, names)
            for text in details.get("warnings", ())
        }
        yield from sorted(found)

    def failure_message(self) -> str:
        return (
            f"{len(self.failed)} {'task' if len(self.failed) == 1 else 'tasks'} failed, one of them with "
            f"{self.journal.error_of(min(self.failed))}. See {self.store.failures}; a rerun tries again"
        )
