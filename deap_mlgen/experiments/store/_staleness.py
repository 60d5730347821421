"""What the user must be told about the stored results before a run builds on them."""

from collections import Counter
from collections.abc import Iterator

from ..spec._plan import Plan, Task, key_of
from ._journal import Journal, read_details


def notices(plan: Plan, missing: list[Task], journal: Journal, versions: dict[str, str]) -> Iterator[str]:
    for path, count in journal.n_damaged.items():
        if count:
            yield f"{path} is damaged: {count} of its lines cannot be read, and their results count as missing"
    n_gone = sum(task.id in journal.done for task in missing)
    if n_gone:
        yield f"the files of {n_gone} stored datasets have gone, and a learner needs them; they are made again"
    yield from _out_of_date(plan, missing, journal)
    writers = [journal.done[task_id].path for task_id in plan.tasks.keys() & journal.done.keys()]
    used = Counter(item for path in writers for item in journal.versions.get(path, {}).items())
    for (package, version), count in sorted(used.items()):
        if versions.get(package, version) != version:
            yield (
                f"{count} stored results were made with {package} {version}, and this is {versions[package]}; "
                "they are kept, so use a new output folder to redo them"
            )


def _out_of_date(plan: Plan, missing: list[Task], journal: Journal) -> Iterator[str]:
    earlier = {key_of(task_id): journal.done[task_id] for task_id in journal.done.keys() - plan.tasks.keys()}
    new = {key_of(task.id): task for task in missing if task.id not in journal.done}
    n_stale = len(earlier.keys() & new)
    causes = {
        source.name
        for key, details in read_details(earlier, new)
        for source in new[key].sources
        if details["sources"].get(source.name) != source.digest
    }
    if n_stale:
        names = ", ".join(sorted(causes)) or "a file"
        yield f"{n_stale} stored results are out of date and are done again, since {names} changed"
