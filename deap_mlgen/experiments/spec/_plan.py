"""From a spec to the rows of results.csv, and the tasks that fill them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from ._data_files import DataFile, read_split
from ._grid import Choice, digest, spell
from ._sources import Source, fingerprint
from ._spec import Spec
from ._user_code import UserCode

GENERATE, DESCRIBE, SPLIT, EVALUATE = "generate", "describe", "split", "evaluate"
_KEY_LENGTH = 16


class Task(NamedTuple):
    """`id` is a key, made from the settings and the seed, and a stamp, made from the sources and our version."""

    id: str
    kind: str
    seed: int
    data: dict[str, Any]  # the arguments of `generate` or `twin`, with files for matrices, or of `read_dataset`
    method: dict[str, Any] | None  # the search, or the splitter
    evaluation: dict[str, Any] | None
    sources: tuple[Source, ...]
    needs: str | None = None  # the task that generates its dataset


class Row(NamedTuple):
    tasks: tuple[Task, ...]
    parts: tuple[dict[str, Any], ...]  # its columns, in dicts that rows share


class Plan(NamedTuple):
    rows: list[Row]
    tasks: dict[str, Task]
    digest: str  # equal for two plans whose rows have the same tasks


class _Part(NamedTuple):
    """A search or a learner, with what is computed once for all its rows."""

    choice: Choice
    text: str
    sources: tuple[Source, ...]


def key_of(task_id: str) -> str:
    return task_id[:_KEY_LENGTH]


def make_plan(spec: Spec, code: UserCode) -> Plan:
    def part(choice: Choice) -> _Part:
        return _Part(choice, spell(choice.settings), _code_sources(spec, code, choice.references))

    learners = [part(choice) for choice in spec.learners]
    searches = {kind: list(map(part, each)) for kind, each in [(None, spec.searches), *spec.challenge_searches.items()]}
    rows = list(_generated_rows(spec, code, searches, learners))
    rows += [row for file in spec.files for row in _file_rows(spec, file, learners)]
    tasks = {task.id: task for row in rows for task in row.tasks}
    return Plan(rows, tasks, digest_of_tasks(tasks))


def digest_of_tasks(task_ids: Iterable[str]) -> str:
    return digest("".join(sorted(set(task_ids))), _KEY_LENGTH)


def _code_sources(spec: Spec, code: UserCode, references: tuple[str, ...]) -> tuple[Source, ...]:
    return tuple(sorted({source for reference in references for source in (*code.sources[reference], *spec.depends)}))


def _seed(spec: Spec, data: str, repeat: int) -> int:
    return int(digest(f"{spec.seed} {data} {repeat}", 12), 16)  # at most 15 digits, which a spreadsheet keeps


def _stamp(sources: Sequence[Source]) -> str:
    return digest(spell([fingerprint(()), sorted(source.digest + source.name for source in sources)]), 8)


def _generated_rows(
    spec: Spec, code: UserCode, searches: dict[Any, list[_Part]], learners: list[_Part]
) -> Iterator[Row]:
    @cache
    def stamped(files: tuple[Source, ...], challenge: str | None) -> list[Any]:
        def part(*parts: _Part) -> tuple[_Part, tuple[Source, ...], str]:
            sources = tuple(sorted({*files, *(source for each in parts for source in each.sources)}))
            return parts[-1], sources, _stamp(sources)

        return [(*part(search), [part(search, learner) for learner in learners]) for search in searches[challenge]]

    for problem in spec.generated:
        text, data, contents = spell(problem.settings), problem.arguments, problem.contents
        seeding = text if len(problem.seeding) == len(problem.settings) else spell(problem.seeding)
        seeds = [_seed(spec, seeding, repeat) for repeat in range(spec.repeats)]
        for (search, sources, stamp, evaluations), (repeat, seed) in product(
            stamped(problem.sources + _code_sources(spec, code, problem.references), problem.challenge),
            enumerate(seeds),
        ):
            key = digest(f"{GENERATE} {text} {search.text} {seed} {repeat}", _KEY_LENGTH)
            method = search.choice.settings
            made = Task(f"{key}-{stamp}", GENERATE, seed, data, method, None, sources)
            # The letters keep a spreadsheet from reading an id as a number.
            number = seed if seeding == text else _seed(spec, text, repeat)
            ids = {"dataset_id": f"d{key}", "problem_id": f"p{number:012x}"}
            if contents:
                ids = {name: f"{value}-{digest(contents, 8)}" for name, value in ids.items()}
            searching = search.choice.columns
            if problem.tolerance and "tolerance" not in method:
                searching = searching | {"tolerance": problem.tolerance}
            parts = (ids | {"repeat": repeat, "seed": seed}, problem.columns, problem.derived, searching)
            if not learners:
                yield Row((made,), parts)
            for learner, used, learner_stamp in evaluations:
                task_id = f"{digest(f'{EVALUATE} {key} {learner.text}', _KEY_LENGTH)}-{learner_stamp}"
                task = Task(task_id, EVALUATE, seed, data, method, learner.choice.settings, used, made.id)
                yield Row((made, task), (*parts, learner.choice.columns))


def _file_rows(spec: Spec, file: DataFile, learners: list[_Part]) -> Iterator[Row]:
    def task(kind: str, seed: int, split: Choice | None = None, learner: _Part | None = None) -> Task:
        method, evaluation = split and split.settings, learner and learner.choice.settings
        sources = file.sources + (learner.sources if learner else ())
        key = digest(spell([kind, file.settings, method, evaluation, seed]), _KEY_LENGTH)
        return Task(f"{key}-{_stamp(sources)}", kind, seed, data, method, evaluation, sources)

    data = {"path": file.path, **file.options}
    measured = task(DESCRIBE, 0)
    if not learners and not spec.splits:
        yield Row((measured,), (file.columns, {"repeat": 0}))
        return
    # A saved benchmark brings its own three sets.
    splits: list[Choice | None] = [*spec.splits] or ([None] if file.is_benchmark else [*read_split({})])
    for split, repeat in product(splits, range(spec.repeats)):
        seed = _seed(spec, file.settings["file"], repeat)
        tasks = (measured, task(SPLIT, seed, split)) if split else (measured,)
        parts = (file.columns, {"repeat": repeat, "seed": seed}, split.columns if split else {})
        if not learners:
            yield Row(tasks, parts)
        for learner in learners:
            yield Row((*tasks, task(EVALUATE, seed, split, learner)), (*parts, learner.choice.columns))


def check_shard(shard: Any) -> tuple[int, int]:
    if shard is None:
        return 1, 1
    text = "{}/{}".format(*shard) if isinstance(shard, tuple | list) and len(shard) == 2 else str(shard)
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"shard must be I/N with I from 1 to N, such as 1/4 to 4/4, got {text}")
    return int(match[1]), int(match[2])


def tasks_of_shard(plan: Plan, shard: tuple[int, int]) -> list[Task]:
    """Deal the tasks out like cards, a generated dataset together with its learners.

    They go in the order of their keys, which is as good as random. So shards are alike in cost, and the tasks that are
    done tell how long the others will take.
    """
    leaders = sorted((task.kind, task.id) for task in plan.tasks.values() if task.needs is None)
    place = {task_id: index for index, (_, task_id) in enumerate(leaders[shard[0] - 1 :: shard[1]])}
    own = [task for task in plan.tasks.values() if (task.needs or task.id) in place]
    return sorted(own, key=lambda task: place[task.needs or task.id])


def describe_task(task: Task) -> str:
    """Return the task in words, for a message."""
    data = {name: value for name, value in task.data.items() if name != "path"}
    subject = [task.sources[0].name] if "path" in task.data else []
    words = [f"{name}={spell(value)}" for name, value in (data | (task.method or {})).items()]
    learner = [task.evaluation["learner"]["factory"], "on"] if task.evaluation else []
    return " ".join([task.kind, *learner, *subject, *words, *[f"seed={task.seed}"] * (task.kind != DESCRIBE)])
