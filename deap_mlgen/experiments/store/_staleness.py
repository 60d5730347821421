"""What the user must be told about the stored results before a run builds on them."""

from collections import Counter
from collections.abc import Iterator

from ..spec._plan import Plan, Task, key_of
from ..spec._sources import fingerprint
from ._journal import Journal, Record, read_details


def notices(plan: Plan, missing: list[Task], journal: Journal, versions: dict[str, str]) -> Iterator[str]:
    for path, count in journal.n_damaged.items():
        if count:
            yield f"{path} is damaged: {count} of its lines cannot be read, and their results count as missing"
    if gone := sum(task.id in journal.done for task in missing):
        yield f"the files of {gone} stored datasets have gone, and a learner needs them; they are made again"
    yield from _out_of_date(plan, missing, journal)
    used = Counter(journal.done[task_id].path for task_id in plan.tasks.keys() & journal.done.keys())
    older = Counter[tuple[str, str]]()
    for path, count in used.items():
        for package, version in journal.versions.get(path, {}).items():
            if versions.get(package, version) != version:
                older[package, version] += count
    for (package, version), count in sorted(older.items()):
        yield (
            f"{count} stored results were made with {package} {version}, and this is {versions[package]}; "
            "they are kept, so use a new output folder to redo them"
        )


def _out_of_date(plan: Plan, missing: list[Task], journal: Journal) -> Iterator[str]:
    earlier = {key_of(task_id): task_id for task_id in journal.done if task_id not in plan.tasks}
    stale = [task for task in missing if task.id not in journal.done and key_of(task.id) in earlier]
    examples: dict[tuple[str, str], tuple[Record, Task]] = {}  # one for each pair of stamps
    for task in stale:
        old = earlier[key_of(task.id)]
        examples[old.partition("-")[2], task.id.partition("-")[2]] = journal.done[old], task
    task_of, causes = dict(examples.values()), set()
    for record, details in read_details(task_of):
        then, now = details["sources"], fingerprint(task_of[record].sources)
        causes |= {name for name in then.keys() | now.keys() if then.get(name) != now.get(name)}
    if stale:
        names = ", ".join("the version of deap-mlgen" if name == "deap-mlgen" else name for name in sorted(causes))
        yield f"{len(stale)} stored results are out of date and are done again, since {names or 'a file'} changed"
