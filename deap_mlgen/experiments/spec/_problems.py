"""The `[generate]`, `[duel]` and `[twin]` tables. Their keys are the declared settings of `generate` and `twin`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..._common.checks import check_flag
from ...datasets import SPLITS, Dataset, read_dataset, read_inputs
from ...evolution import DEFAULT_TOLERANCE
from ...generator import (
    CARDINALITY_SHARE,
    SETTINGS,
    TWIN_SETTINGS,
    Request,
    Search,
    check_own_rows,
    check_twin,
    describe_columns,
)
from ._challenges import DIFFICULTY, DUEL_SETTINGS, OWN_DEFAULTS, check_problem, is_challenge, read_duellists
from ._data_files import DataFile, label_files, read_datasets
from ._functions import TARGETS, read_targets, references_of, target_columns, with_stand_ins
from ._grid import REQUIRED, Setting, changed, check_keys, expand, normal, settings_in, settings_of, spell, within
from ._sources import Source
from ._vary import VARY, released, vary_columns

ORIGINAL, INPUTS = "original", "inputs"
READERS: dict[str, Callable[..., Dataset]] = {ORIGINAL: read_dataset, INPUTS: read_inputs}
_DECIDED_BY = {ORIGINAL: ("n_labels", "cardinality", "dependency"), INPUTS: ("n_features", "n_faces")}
_ADDED_COLUMNS = ("n_irrelevant", "n_redundant")
# Under the population fit the search does not see these, so they do not change the problem.
_DRAWN_AFTERWARDS = ("n_train", "n_validation", "n_test", "noise")
# Only a spec that names one of these has its column, so a stored table keeps the columns that it has.
_ON_REQUEST = {name: normal(each.default) for name, each in SETTINGS.items() if not each.always_stored} | {
    **dict.fromkeys((TARGETS, *DUEL_SETTINGS)),
    DIFFICULTY: False,
}


class Problem(NamedTuple):
    """What one benchmark is asked to be, whatever the search and the seed."""

    given: dict[str, Any]  # less the defaults: a setting that a later release adds then changes no key
    files: dict[str, DataFile]  # by role: ORIGINAL, INPUTS
    columns: dict[str, Any]  # for results.csv
    derived: dict[str, Any]  # more columns, which the files decide
    sizes: tuple[int, int, int]
    references: tuple[str, ...]  # the user's functions, as module:function
    tolerance: list[float] | None  # of a search that is given none, if the fit changes that

    @property
    def challenge(self) -> str | None:
        """The kind of search against learners that it needs, if any. Each kind has defaults of its own."""
        return "styles" if is_challenge(self.given) else "twin" if self.given.get(DIFFICULTY) else None

    @property
    def settings(self) -> dict[str, Any]:
        """For the key, which knows a file by its name alone."""
        return self.given | {role: file.settings for role, file in self.files.items()}

    @property
    def seeding(self) -> dict[str, Any]:
        """For the seed. What comes after the search leaves it alone, so that a study of that is of one problem."""
        later = (VARY, *_ADDED_COLUMNS) + _DRAWN_AFTERWARDS * (self.given.get("fit") == "population")
        return {name: value for name, value in self.settings.items() if name not in later}

    @property
    def arguments(self) -> dict[str, Any]:
        return self.given | {role: {"path": file.path, **file.options} for role, file in self.files.items()}

    @property
    def sources(self) -> tuple[Source, ...]:
        # With its role, since two files of one name may change places.
        return tuple(
            source._replace(name=f"{source.name} ({role})")
            for role, file in self.files.items()
            for source in file.sources
        )

    @property
    def contents(self) -> str:
        """Tells problems apart whose files have one name."""
        return "".join([source.digest for file in self.files.values() for source in file.sources])


def read_generate(
    table: Mapping[str, Any], searches: list[Search], root: Path, variations: list[dict[str, Any]]
) -> Iterator[Problem]:
    known = settings_of(SETTINGS, "X")
    _check_keys(table, [*known, INPUTS])
    return _read_grid(table, known, {}, check_problem, searches, root, variations)


def read_duel(table: Mapping[str, Any], searches: list[Search], root: Path) -> Iterator[Problem]:
    check_keys(table, known := DUEL_SETTINGS | settings_of(SETTINGS, "X"))
    return _read_grid(table, known, {}, check_problem, searches, root, [])


def read_twin(table: Mapping[str, Any], searches: list[Search], root: Path) -> Iterator[Problem]:
    known, reading = settings_of(TWIN_SETTINGS, "X"), {"files": Setting(REQUIRED)} | settings_in(read_dataset, "path")
    known[DIFFICULTY] = Setting(False)
    _check_keys(table, [*reading, *known, INPUTS])
    for file in read_datasets({name: table[name] for name in reading if name in table}, root):
        check = partial(_check_twin, read_dataset(file.path, **file.options))
        yield from _read_grid(table, known, {ORIGINAL: file}, check, searches, root, [])


def _check_twin(dataset: Dataset, search: Search, **given: Any) -> Request:
    if check_flag(DIFFICULTY, given.pop(DIFFICULTY, False)):
        from ...challenges import check_difficulty_twin

        if given and given.keys() != {"n_train", "n_validation", "n_test"}:
            raise ValueError(
                "a twin's difficulty takes only n_train, n_validation and n_test, together, as proportions"
            )
        return check_difficulty_twin(dataset, search, **given)[0]
    request = check_twin(dataset, search, **given)
    if "X" in given:
        describe_columns(request, request.X, dataset.label_names)  # refuses a label's name among the inputs
    return request


def _check_keys(table: Mapping[str, Any], known: list[str]) -> None:
    if "X" in table:
        raise ValueError(f"a spec cannot hold X itself; save it, and name the file, as in {INPUTS} = 'X.npy'")
    check_keys(table, known)


def _read_grid(
    table: Mapping[str, Any],
    known: dict[str, Setting],
    original: dict[str, DataFile],
    check: Callable[..., Request],
    searches: list[Search],
    root: Path,
    variations: list[dict[str, Any]],
) -> Iterator[Problem]:
    own = {name: table[name] for name in known if name in table and name != TARGETS}
    shown = {name: each.default for name, each in known.items() if name in own or name not in _ON_REQUEST}
    with within(TARGETS):
        further = {TARGETS: targets} if (targets := read_targets(table.get(TARGETS, []))) else {}
        further_columns = further | target_columns(targets)
    if is_challenge(own | further):  # a setting that is given is then fixed, even at the default of `generate`
        known = known | {name: known[name]._replace(default=usual) for name, usual in OWN_DEFAULTS.items()}
        shown |= OWN_DEFAULTS | {name: each.default for name, each in DUEL_SETTINGS.items() if name in known}
    if any(map(is_challenge, variations)) or (variations and is_challenge(further)):
        raise ValueError("[vary] cannot be combined with a learner's score; give each value its own [[generate]]")
    for file in _find_inputs(table, root):
        files, matrix = original, {}
        if file is not None:
            with within(INPUTS):
                inputs = read_inputs(file.path, **file.options)
                with within(file.path):
                    files, matrix = original | {INPUTS: file}, {"X": check_own_rows(inputs)}
        for given in expand(own, known):
            try:
                settings = with_stand_ins(given | further)
                request, *_ = [check(search, **settings, **matrix) for search in searches]
            except ValueError as error:
                place = [f"{role}={each.path}" for role, each in files.items()]
                place += [f"{name}={value}" for name, value in given.items() if isinstance(table[name], list)]
                raise ValueError(f"{error} (at {', '.join(place)})" if place else error) from None
            chosen, columns = changed(given, known) | further | read_duellists(given), shown | given | further_columns
            if given.get(DIFFICULTY):
                columns |= {"n_features": request.n_features, "n_faces": 1, "n_hidden": None}
            derived, references = _derive(request, files), references_of(chosen)
            base = Problem(
                chosen, files, columns, derived, request.sizes, references, _usual_tolerance(request, chosen)
            )
            for changes in variations:
                with within(f"[vary] {spell(changes)}"):
                    varied = check(searches[0], **settings | released(changes) | with_stand_ins(changes), **matrix)
                yield base._replace(
                    given=chosen | {VARY: changes},
                    columns=columns | vary_columns(columns, changes),
                    references=references + references_of(changes),
                    tolerance=_usual_tolerance(varied, chosen),
                )
            if not variations:
                yield base


def _find_inputs(table: Mapping[str, Any], root: Path) -> Iterator[DataFile | None]:
    entries = [given[INPUTS] for given in expand({INPUTS: table.get(INPUTS)}, {INPUTS: Setting(optional=True)})]
    for entry in entries:
        if entry is None:
            yield None
            continue
        with within(INPUTS):
            files = list(read_datasets(entry if isinstance(entry, dict) else {"files": entry}, root, read_inputs))
        yield from files


def _derive(request: Request, files: Mapping[str, DataFile]) -> dict[str, Any]:
    return {name: getattr(request, name) for role in files for name in _DECIDED_BY[role]}


def _usual_tolerance(request: Request, given: Mapping[str, Any]) -> list[float] | None:
    if not ((request.fits_population or (is_challenge(given) and "fit" not in given)) and request.cardinality):
        return None
    return [round(CARDINALITY_SHARE * request.cardinality, 12), DEFAULT_TOLERANCE[1]]


def label_problems(problems: Iterable[Problem]) -> list[Problem]:
    """Return the distinct problems, each with its files' columns, and with those that only another table asked for."""
    first: dict[tuple[str, str], Problem] = {}
    asked: set[str] = set()
    for problem in problems:
        first.setdefault((spell(problem.settings), problem.contents), problem)
        asked.update(problem.columns, problem.files)
    distinct, roles = list(first.values()), [role for role in READERS if role in asked]
    for role in roles:
        label_files([each.files[role] for each in distinct if role in each.files])
    defaults = {name: usual for name, usual in _ON_REQUEST.items() if name in asked} | dict.fromkeys(roles)
    for problem in distinct if defaults else ():
        absent = {name: value for name, value in defaults.items() if name not in problem.columns}
        problem.columns.update(absent | _columns_of(problem.files))
        if roles:
            problem.derived.update({f"{split}_rows": size for split, size in zip(SPLITS, problem.sizes, strict=True)})
    return distinct


def _columns_of(files: Mapping[str, DataFile]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for role, file in files.items():
        columns |= {role if name == "file" else f"{role}_{name}": file.columns[name] for name in file.settings}
    return columns
