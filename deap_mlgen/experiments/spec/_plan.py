"""From a spec to the rows of results.csv, and the tasks that fill them."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from ...evolution import DEFAULT_TOLERANCE
from ._data_files import TEN_FOLDS, is_benchmark
from ._grid import Choice, Values, digest, spell
from ._problems import SIZES, Generation
from ._sources import Source
from ._spec import Spec

GENERATE, DESCRIBE, SPLIT, EVALUATE = "generate", "describe", "split", "evaluate"
_KEY_LENGTH = 16
_STAMP_PREFIX = {"deap-mlgen": "0.1.0"}  # a part of every stored id, which does not follow our version
# These come after the search, and leave the seed alone, so that a study of them is of one problem.
_AFTER_THE_SEARCH = ("vary", "n_irrelevant", "n_redundant")
_AFTER_THE_POPULATION_FIT = (*_AFTER_THE_SEARCH, *SIZES, "noise")
_USUAL_SPLIT = Choice(TEN_FOLDS, TEN_FOLDS, {"splitter": "balanced", **TEN_FOLDS, "n_repeats": 1, "test_size": None})


class Task(NamedTuple):
    """`id` is a key, made from the settings and the seed, and a stamp, made from the sources."""

    id: str
    kind: str
    seed: int
    data: Values  # the arguments of `generate` or `twin`, with files for matrices, or of `read_dataset`
    method: Values | None  # the search, or the splitter
    evaluation: Values | None
    sources: tuple[Source, ...]
    needs: str | None = None  # the task that generates its dataset


class PlannedRow(NamedTuple):
    tasks: tuple[Task, ...]
    parts: tuple[Values, ...]  # its columns, in dicts that rows share


class Plan(NamedTuple):
    rows: list[PlannedRow]
    tasks: dict[str, Task]
    digest: str  # equal for two plans whose rows have the same tasks


def key_of(task_id: str) -> str:
    return task_id[:_KEY_LENGTH]


def make_plan(spec: Spec) -> Plan:
    rows = [row for generation in spec.generations for row in _generated_rows(spec, generation)]
    rows += [row for file in spec.files for row in _file_rows(spec, file)]
    rows += _suite_rows(spec)
    tasks = {task.id: task for row in rows for task in row.tasks}
    return Plan(rows, tasks, digest_of_tasks(tasks))


def digest_of_tasks(task_ids: Iterable[str]) -> str:
    return digest("".join(sorted(set(task_ids))), _KEY_LENGTH)


def _seed(spec: Spec, data: str, repeat: int) -> int:
    return int(digest(f"{spec.seed} {data} {repeat}", 12), 16)  # at most 15 digits, which a spreadsheet keeps


def _task(
    spec: Spec, name: str, kind: str, seed: int, data: Choice, *others: Choice | None, needs: str | None = None
) -> Task:
    """Return the task that is known by `name`. The `others` are its method and its learner."""
    code = {source for choice in (data, *others) if choice for each in choice.references for source in spec.code[each]}
    sources = (*data.sources, *sorted(code))
    method, evaluation = (choice.arguments if choice else None for choice in others)
    return Task(
        f"{digest(name, _KEY_LENGTH)}-{_stamp(sources)}", kind, seed, data.arguments, method, evaluation, sources, needs
    )


@cache
def _stamp(sources: tuple[Source, ...]) -> str:
    return digest(spell([_STAMP_PREFIX, sorted(source.digest + source.name for source in sources)]), 8)


def _generated_rows(spec: Spec, generation: Generation) -> Iterator[PlannedRow]:
    data = generation.data
    search = generation.search
    later = _AFTER_THE_POPULATION_FIT if data.identity.get("fit") == "population" else _AFTER_THE_SEARCH
    seeding = spell({name: value for name, value in data.identity.items() if name not in later})
    problem = spell(data.identity)
    searching = dict(search.identity)
    if data.columns["fit"] == "splits" and searching.get("tolerance") == list(DEFAULT_TOLERANCE):
        del searching["tolerance"]
    settings = f"{problem} {spell(searching)}"
    contents = "".join(source.digest for source in data.sources)  # tells apart files of one name
    suffix = contents and "-" + digest(contents, 8)
    files = {
        role if name == "file" else f"{role}_{name}": file.columns[name]
        for role, file in generation.files.items()
        for name in file.identity
    }
    for repeat in range(spec.repeats):
        seed = _seed(spec, seeding, repeat)
        made = _task(spec, f"{GENERATE} {settings} {seed} {repeat}", GENERATE, seed, data, search, None)
        # The letters keep a spreadsheet from reading an id as a number.
        ids = {
            "dataset_id": f"d{key_of(made.id)}{suffix}",
            "problem_id": f"p{_seed(spec, problem, repeat):012x}{suffix}",
        }
        parts = (ids | {"repeat": repeat, "seed": seed}, data.columns, files, search.columns, generation.derived)
        if not spec.learners:
            yield PlannedRow((made,), parts)
        for learner in spec.learners:
            name = f"{EVALUATE} {key_of(made.id)} {spell(learner.identity)}"
            evaluated = _task(spec, name, EVALUATE, seed, data, search, learner, needs=made.id)
            yield PlannedRow((made, evaluated), (*parts, learner.columns))


def _file_rows(spec: Spec, file: Choice) -> Iterator[PlannedRow]:
    def task(kind: str, seed: int, split: Choice | None = None, learner: Choice | None = None) -> Task:
        name = spell([kind, file.identity, split and split.identity, learner and learner.identity, seed])
        return _task(spec, name, kind, seed, file, split, learner)

    measured = task(DESCRIBE, 0)
    if not spec.learners and not spec.splits:
        yield PlannedRow((measured,), (file.columns, {"repeat": 0}))
        return
    usual = None if is_benchmark(file.arguments) else _USUAL_SPLIT  # a saved benchmark brings its own three sets
    splits: Sequence[Choice | None] = spec.splits or (usual,)
    for split, repeat in product(splits, range(spec.repeats)):
        seed = _seed(spec, file.identity["file"], repeat)
        tasks = (measured, task(SPLIT, seed, split)) if split else (measured,)
        parts = (file.columns, {"repeat": repeat, "seed": seed}, split.columns if split else {})
        if not spec.learners:
            yield PlannedRow(tasks, parts)
        for learner in spec.learners:
            yield PlannedRow((*tasks, task(EVALUATE, seed, split, learner)), (*parts, learner.columns))


def _suite_rows(spec: Spec) -> Iterator[PlannedRow]:
    for problem, repeat, learner in product(spec.suite, range(spec.repeats), spec.learners):
        seed = _seed(spec, problem.columns["origin"], repeat)  # so that only the factor differs from the base problem
        name = spell([EVALUATE, problem.identity, learner.identity, seed])
        evaluated = _task(spec, name, EVALUATE, seed, problem, None, learner)
        yield PlannedRow((evaluated,), (problem.columns, {"repeat": repeat, "seed": seed}, learner.columns))


def check_shard(shard: Any) -> tuple[int, int]:
    if shard is None:
        return 1, 1
    text = "/".join(map(str, shard)) if isinstance(shard, tuple | list) else str(shard)
    with contextlib.suppress(ValueError):
        index, count = map(int, text.split("/"))
        if 1 <= index <= count:
            return index, count
    raise ValueError(f"shard must be I/N with I from 1 to N, such as 1/4 to 4/4, got {text}")


def tasks_of_shard(plan: Plan, shard: tuple[int, int]) -> list[Task]:
    """Deal the tasks out like cards, a generated dataset together with its learners.

    They go in the order of their keys, which is as good as random. So shards are alike in cost, and the tasks that are
    done tell how long the others will take.
    """
    leaders = sorted((task.kind, task.id) for task in plan.tasks.values() if task.needs is None)
    own = {task_id for _, task_id in leaders[shard[0] - 1 :: shard[1]]}
    return sorted((task for task in plan.tasks.values() if _leader(task) in own), key=_leader)


def _leader(task: Task) -> str:
    return task.needs or task.id
