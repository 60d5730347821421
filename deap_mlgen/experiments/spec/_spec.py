"""Reading a spec, from a TOML file or a dict, and finding every mistake that needs no work."""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..._common.archive import plain_json
from ..._common.checks import check_integer
from ..._common.files import PathLike, check_path
from ._data_files import DataFile, find_files, label_files, read_datasets, read_split
from ._grid import MAX_ROWS, Choice, check_keys, check_size, distinct, normal, spell, within
from ._learners import label_learners, read_evaluate, tunes
from ._problems import Problem, label_problems, read_duel, read_generate, read_twin
from ._references import reference_to
from ._scores import check_score_names
from ._searches import label_searches, plain_search, read_search
from ._sources import Source, source_at
from ._vary import read_vary

_KEYS = ("seed", "repeats", "depends", "generate", "vary", "duel", "twin", "search", "datasets", "split", "evaluate")


@dataclass(frozen=True)
class Spec:
    name: str  # for messages
    content: dict[str, Any]
    text: str | None
    root: Path  # relative paths, and the user's modules, start here
    seed: int
    repeats: int
    depends: tuple[Source, ...]
    generated: list[Problem]
    searches: list[Choice]
    challenge_searches: dict[str, list[Choice]]  # the same, with the defaults of each kind that trains learners
    files: list[DataFile]
    splits: list[Choice]
    learners: list[Choice]

    def axes(self) -> dict[str, list[Any]]:
        """Return the values of each setting that has several."""
        values: dict[str, dict[str, Any]] = {}
        choices: list[Any] = [*self.generated, *self.searches, *self.files, *self.splits, *self.learners]
        for choice in choices:
            for name, value in choice.columns.items():
                values.setdefault(name, {}).setdefault(repr(value), value)
        values["repeat"] = {str(repeat): repeat for repeat in range(self.repeats)}
        derived = ("dataset_id", "dataset", "search")
        return {name: list(each.values()) for name, each in values.items() if len(each) > 1 and name not in derived}


def read_spec(spec: PathLike | Mapping[str, Any]) -> Spec:
    if isinstance(spec, Mapping):
        with within("the spec"):
            return _parse("the spec", _as_json(spec), None, Path.cwd())
    if not isinstance(spec, str | os.PathLike):
        raise ValueError(f"spec must be the path of a TOML file, or a dict, got {spec!r}")
    path = check_path("spec", spec)
    with within(str(path)):
        try:
            text = path.read_text(encoding="utf-8-sig")
            content = tomllib.loads(text)
        except OSError as error:
            raise ValueError(f"the spec cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise ValueError("the spec is not UTF-8 text; save it as that") from None
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"this is not valid TOML: {error}") from None
        return _parse(str(path), _as_json(content), text, path.absolute().parent)


def _as_json(value: Any) -> Any:
    return plain_json(value, _as_text, key=_as_key, strict=False)  # a learner's parameter may be inf


def _as_key(key: Any) -> str:
    if type(plain := _as_json(key)) not in (str, int):
        raise ValueError(f"the keys of a table must be text or whole numbers, got {plain!r}")
    return str(plain)


def _as_text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if callable(value):
        return reference_to(value)
    hint = "; give an estimator as {'name': ..., 'factory': its class, 'params': {...}}" * hasattr(value, "fit")
    raise ValueError(f"{value!r:.80} is not a number, text, list, table or function{hint}")


def _parse(name: str, content: dict[str, Any], text: str | None, root: Path) -> Spec:
    check_keys(content, _KEYS)
    if not content.keys() & {"generate", "duel", "twin", "datasets"}:
        raise ValueError("there is nothing to run; add a [generate] table, or a [twin] or [datasets] table with files")
    for table, needed in (("search", ("generate", "twin", "duel")), ("split", ("datasets",)), ("vary", ("generate",))):
        if table in content and not content.keys() & needed:
            others = " or ".join(f"[{each}]" for each in needed)
            raise ValueError(f"[{table}] applies only to {others}, which is absent; add that, or remove [{table}]")
    seed = check_integer("seed", normal(content.get("seed", 0)), 0)
    repeats = check_integer("repeats", normal(content.get("repeats", 1)), 1, MAX_ROWS)
    with within("depends"):
        entries = content.get("depends", [])
        paths = [
            path for each in (entries if isinstance(entries, list) else [entries]) for path in find_files(each, root)
        ]
        depends = tuple(source_at(os.path.relpath(path, root), path) for path in paths)

    fits = [table.get("fit") for name in ("generate", "twin") for table in _tables(content, name)]
    read = partial(read_search, fits_population="population" in spell(fits))
    searches = distinct(_read_tables({"search": {}} | content, "search", read))
    label_searches(searches, _tables({"search": {}} | content, "search"))
    plain = list({repr(search): search for search in (plain_search(each.settings) for each in searches)}.values())
    variations = _read_tables(content, "vary", read_vary)
    generated = label_problems(
        _read_tables(content, "generate", lambda table: read_generate(table, plain, root, variations))
        + _read_tables(content, "duel", lambda table: read_duel(table, plain, root))
        + _read_tables(content, "twin", lambda table: read_twin(table, plain, root))
    )
    trained: dict[str, list[Choice]] = {}
    for kind in filter(None, {problem.challenge for problem in generated}):
        trained[kind] = distinct(_read_tables({"search": {}} | content, "search", partial(read, challenge=kind)))
        label_searches(trained[kind], _tables({"search": {}} | content, "search"))
    files = _read_tables(content, "datasets", lambda table: read_datasets(table, root))
    files = list({file.columns["dataset_id"]: file for file in files}.values())
    label_files(files)
    learners = _read_tables(content, "evaluate", read_evaluate)
    label_learners(learners)
    learners = distinct(learners, "learner")
    splits = distinct(_read_tables(content, "split", read_split))
    check_size((len(generated) * len(searches) + len(files) * max(len(splits), 1)) * max(len(learners), 1) * repeats)
    _check_rows_for_learners(generated, learners)
    own = {name for each in learners for name, reference in each.settings.get("scores", {}).items() if reference}
    choices: list[Any] = [*generated, *searches, *files, *splits, *learners] if own else []
    check_score_names(own, {name for each in choices for name in each.columns})
    return Spec(
        name, content, text, root, seed, repeats, depends, generated, searches, trained, files, splits, learners
    )


def _tables(content: dict[str, Any], name: str) -> list[dict[str, Any]]:
    if name not in content:
        return []
    tables = content[name] if isinstance(content[name], list) else [content[name]]
    if not tables or not all(isinstance(table, dict) for table in tables):
        raise ValueError(f"{name} must be a table, [{name}], or several, [[{name}]], got {spell(content[name])}")
    return tables


def _read_tables(content: dict[str, Any], name: str, read: Callable[[dict[str, Any]], Iterable[Any]]) -> list[Any]:
    """Return the union of the grids of a table that may be repeated."""
    tables, choices = _tables(content, name), list[Any]()
    for number, table in enumerate(tables, 1):
        with within(f"[{name}]" if len(tables) == 1 else f"[[{name}]] number {number}"):
            if misplaced := table.keys() & {"seed", "repeats", "depends"}:
                raise ValueError(f"{min(misplaced)} belongs at the top of the spec, above the first table")
            choices += read(table)
    return choices


def _check_rows_for_learners(generated: list[Problem], learners: list[Choice]) -> None:
    if learners and any(problem.sizes[2] == 0 for problem in generated):
        raise ValueError("n_test = 0 leaves no rows to score the learners on")
    if any(problem.sizes[1] == 0 for problem in generated):
        for learner in learners:
            if tunes(learner.settings["learner"]):
                raise ValueError(
                    f"n_validation = 0 leaves no rows to tune {learner.columns['learner']} on; "
                    "raise it, or give that learner one value for each setting"
                )
