"""The tables that make benchmarks: `[generate]` with `[vary]`, `[duel]` and `[twin]`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._common.archive import plain_json
from ..._common.checks import check_flag
from ...datasets import SPLITS
from ...evolution import DEFAULT_TOLERANCE, Target
from ...generator import (
    SETTINGS,
    Benchmark,
    LearnerTarget,
    Search,
    Settings,
    check_correlation_is_free,
    check_twin,
    describe_columns,
    generate,
    moves_only_correlation,
    resolve_settings,
    twin,
)
from ._data_files import FiledHierarchy, read_file
from ._defaults import FIRST_RELEASE, Defaults
from ._grid import Choice, Values, as_list, changed, check_keys, normal, spell, within
from ._references import is_reference, load, recording

SIZES = ("n_train", "n_validation", "n_test")
_DECIDED_BY_FILES = ("n_labels", "cardinality", "dependency", "n_features", "n_faces")
_FLAT_TWIN: Values = {"allow_unlabeled": True, "hierarchy": None}
# The defaults that each kind of search against learners has of its own. It chooses those that are None.
_OWN_DEFAULTS: dict[str | None, Values] = {
    None: {"fit": FIRST_RELEASE.fit},
    "styles": {"shape": None, "n_faces": None, "n_hidden": None, "fit": "population"},
    "twin": {"n_hidden": None, "fit": "splits"},
}


@dataclass(frozen=True)
class Generation:
    """How to make a benchmark, but for its seed."""

    data: Choice
    search: Choice
    files: dict[str, Choice]  # by role: "original", "inputs"
    derived: Values  # more columns, which follow from the settings


def read_targets(entries: Any) -> Iterator[list[Any]]:
    """Yield the targets, each as a reference, a table with a factory, or a table of `Target`'s arguments."""
    yield [_read_target(entry) for entry in as_list(entries)]


def _read_target(entry: Any) -> Any:
    if not isinstance(entry, dict) or "factory" in entry:
        return entry
    if "learner" in entry:
        check_keys(entry, ("learner", "value", "score", "tolerance", "name"), ["value"])
        params = entry | {"learner": _as_learner(entry["learner"])}
        return {"factory": "deap_mlgen.challenges:Difficulty", "params": params}
    check_keys(entry, ("measure", "value", "tolerance", "name"), ["measure", "value", "tolerance"])
    return {name: normal(value) for name, value in entry.items()}


def _as_learner(entry: Any) -> Any:
    """Return a learner's name, or the table with the factory that makes it."""
    return {"factory": entry} if is_reference(entry) else entry


def choose_variation(given: Values, _usual: Values) -> Iterator[Values]:
    changes = {name: value for name, value in given.items() if value != []}
    if not changes:
        raise ValueError("name a target and its values, as in dependency = [0.1, 0.2, 0.3]")
    yield changes


def choose_generations(
    defaults: Defaults,
    searches_for: Callable[[str | None], list[tuple[Choice, Search]]],
    variations: list[Values],
    given: Values,
    usual: Values,
) -> Iterator[Generation]:
    """Yield one point of a table's grid under each variation and each search.

    Args:
        searches_for: gives the spec's searches with the defaults of one kind of challenge, or of none.
    """
    files = {role: given.pop(role) for role in ("original", "inputs") if given.get(role)}
    given = {name: value for name, value in given.items() if value is not None or name not in ("fit", "inputs")}
    learners = {role: _as_learner(given[role]) for role in ("winner", "loser") if role in given}
    paths = {role: file.arguments for role, file in files.items()}
    # A file goes with its role, since two of one name may change places.
    sources = [each._replace(name=f"{each.name} ({role})") for role in files for each in files[role].sources]
    for changes in variations or [{}]:
        with recording() as references:
            settings = _load_settings(given | learners | paths)
            varied = _load_settings(changes)
        challenge = _challenge(settings)
        if changes and (challenge or _challenge(varied)):
            raise ValueError("[vary] cannot be combined with a learner's score; give each value its own [[generate]]")
        kept = _FLAT_TWIN if defaults.flat_twins and "original" in files else {}
        own_defaults = usual | _OWN_DEFAULTS[challenge] | kept
        if defaults.fit and not challenge:
            settings.setdefault("fit", defaults.fit)
        searches = searches_for(challenge)
        requests = [_check(search, **kept | settings) for _, search in searches]
        if changes:
            with within(f"[vary] {spell(changes)}"):
                requests = [_check(search, **settings | _released(changes) | varied) for _, search in searches]
                if moves_only_correlation(changes):
                    check_correlation_is_free(requests[0])
        # Searches that compete on a budget must meet the same problems.
        share_splits = not all(each.fits_population for each in requests) and all(
            search.max_evals for _, search in searches
        )
        columns = _columns(own_defaults | given, settings, changes, varied)
        for (search, _), request in zip(searches, requests, strict=True):
            fit = "splits" if share_splits else request.fit
            identity = changed(given | {"fit": fit}, own_defaults) | learners
            if changes:
                identity["vary"] = changes
            arguments = kept | identity | paths | ({} if challenge else {"fit": fit})
            if request.original and not kept and (request.hierarchy or not request.allow_unlabeled):
                identity["follows_original"] = True  # as no twin of the first release did
            identity |= {role: file.identity for role, file in files.items()}
            data = Choice(arguments, identity, columns | {"fit": fit}, references, tuple(sources))
            yield Generation(data, search, files, _derived(request, fit, search, files))


def _challenge(settings: Values) -> str | None:
    """Return the kind of search against learners that these settings ask for, if any."""
    if "winner" in settings or any(isinstance(each, LearnerTarget) for each in settings.get("targets", ())):
        return "styles"
    return "twin" if check_flag("difficulty", settings.get("difficulty", False)) else None


def _released(changes: Values) -> Values:
    """Return the base problem's settings that give way to the changes."""
    if moves_only_correlation(changes):
        return {"dependency": None}
    released: Values = {} if changes.get("uncertainty", True) else {"conditional_dependency": None}
    if changes.get("frequencies") is not None:
        return released | {"mean_ir": None, "cardinality": None}
    return released | ({"frequencies": None} if changes.keys() & {"cardinality", "mean_ir"} else {})


def _columns(given: Values, settings: Values, changes: Values, varied: Values) -> Values:
    base = given | _target_columns(settings) | {"targets": given["targets"] or None}
    if isinstance(given["hierarchy"], FiledHierarchy):
        base["hierarchy"] = given["hierarchy"].file
    if not changes:
        return base
    values = {name: changes[name] for name in changes if name != "targets"} | _target_columns(varied)
    earlier = {f"base_{name}": base.get(name) for name in values}
    return base | _released(changes) | changes | values | {"vary": " ".join(values)} | earlier


def _target_columns(settings: Values) -> Values:
    return {f"target_{target.name}": normal(plain_json(target.value)) for target in settings.get("targets", ())}


def _derived(request: Settings, fit: str | None, search: Choice, files: dict[str, Choice]) -> Values:
    columns: Values = {f"{split}_rows": size for split, size in zip(SPLITS, request.sizes, strict=True)}
    if files:
        columns |= {name: getattr(request, name) for name in _DECIDED_BY_FILES}
    if fit == "population" and "tolerance" not in search.arguments:
        for target in request.all_targets():
            if target.name == "cardinality":
                columns["tolerance"] = [round(target.tolerance, 12), DEFAULT_TOLERANCE[1]]
    return columns


def _load_settings(arguments: Values) -> Values:
    """Return the settings with their functions imported, and their files read."""
    settings = dict(arguments)
    for name, value in arguments.items():
        if name == "targets":
            settings[name] = [_load_target(entry) for entry in value]
        elif name in ("winner", "loser") or (name in SETTINGS and SETTINGS[name].takes_function):
            settings[name] = load(value)
    if "original" in settings:
        settings["dataset"] = read_file(settings.pop("original"))
    if "inputs" in settings:
        settings["X"] = read_file(settings.pop("inputs"), only_inputs=True)
    if "duel_score" in settings:
        settings["score"] = settings.pop("duel_score")
    return settings


def _load_target(entry: Any) -> Any:
    if not isinstance(entry, dict) or "factory" in entry:
        return load(entry)
    measure = entry["measure"]
    reference = measure.get("function") if isinstance(measure, dict) else measure
    name = entry.get("name", str(reference).rpartition(":")[2])
    return Target(load(measure), entry["value"], entry["tolerance"], name=name)


def _check(search: Search, difficulty: bool = False, **settings: Any) -> Settings:
    if "winner" in settings:
        from ...challenges import check_duel

        return check_duel(search, **settings)[1]
    if difficulty:
        from ...challenges import check_difficulty_twin

        if settings.keys() - {"dataset", *_FLAT_TWIN} not in (set(), set(SIZES)):
            raise ValueError(
                "a twin's difficulty takes only n_train, n_validation and n_test, together, as proportions, "
                "hierarchy and allow_unlabeled"
            )
        return check_difficulty_twin(search=search, **settings)[0]
    if "dataset" not in settings:
        return resolve_settings(search, **settings)
    request = check_twin(search=search, **settings)
    describe_columns(request)  # refuses a label's name among the inputs
    return request


def load_maker(arguments: Values) -> Callable[..., Benchmark]:
    """Return the function that makes the benchmark, given a `search` and a `random_state`."""
    settings = _load_settings(arguments)
    if "winner" in settings:
        from ...challenges import duel

        return partial(duel, **settings)
    if settings.pop("difficulty", False):
        from ...challenges import difficulty_twin

        return partial(difficulty_twin, **settings)
    if "vary" in settings:
        changes = _load_settings(settings.pop("vary"))
        return lambda **run: generate(**settings, **run).vary(**changes, **run)
    return partial(twin if "dataset" in settings else generate, **settings)
