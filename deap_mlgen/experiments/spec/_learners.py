"""The `[evaluate]` table. It imports scikit-learn only to check more than a name: no worker starts meanwhile."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..._common.learners import NAMED_LEARNERS
from ._grid import (
    REQUIRED,
    Choice,
    Setting,
    changed,
    check_keys,
    check_known,
    expand,
    normal,
    spell,
    with_number_keys,
    within,
)
from ._operators import label_call
from ._references import check_reference, resolve
from ._scores import build_scores, read_scores

NAMES = tuple(NAMED_LEARNERS)
# A test holds these to the signature of `holdout`.
OPTIONS = {
    "beta": Setting(1),
    "undefined": Setting("zero"),
    "preprocess": Setting(True),
    "tune_by": Setting("micro_f1"),
    "threshold": Setting(optional=True),
}
DEFINING_THE_SCORE = ("beta", "undefined")
# Only a spec that names one of these has its column, so a stored table keeps the columns that it has.
_ON_REQUEST = ("tune_by", "threshold")


def read_evaluate(table: Mapping[str, Any]) -> Iterator[Choice]:
    known = OPTIONS | {"learners": Setting(REQUIRED)}
    check_keys(table, [*known, "scores"])
    with within("scores"):
        scores = read_scores(table.get("scores", []))
    shown = {name: setting.default for name, setting in OPTIONS.items() if name not in _ON_REQUEST}
    for given in expand({name: table[name] for name in known if name in table}, known):
        with within("learners"):
            definition, label = _read_learner(given.pop("learners"))
        settings = {"learner": definition, **changed(given, OPTIONS), **({"scores": scores} if scores else {})}
        references = (*references_in(definition), *filter(None, scores.values()))
        if (given or scores) and not any(scores.values()):  # a user's scores are checked where they can be imported
            _check_options(given | {"scores": scores})
        yield Choice(settings, {"learner": label, **shown, **given}, references)


def _check_options(settings: Mapping[str, Any]) -> None:
    from ...evaluation import check_protocol

    defaults = {name: setting.default for name, setting in OPTIONS.items()}
    check_protocol("mlknn", None, 0, **defaults | build_options(settings))


def build_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of `holdout` and `cross_validate`."""
    options = {name: settings[name] for name in OPTIONS if name in settings}
    return options | {"scores": build_scores(settings.get("scores", {}))}


def _read_learner(entry: Any) -> tuple[dict[str, Any], str]:
    if entry in NAMES:
        return {"factory": entry, "params": {}, "grid": {}}, entry
    from ...evaluation import expand_grid

    table = entry if isinstance(entry, dict) else {"name": entry}
    check_keys(table, ("name", "factory", "params", "grid"))
    factory: Any = table.get("factory", table.get("name"))
    name, params, grid = table.get("name", factory), table.get("params", {}), table.get("grid", {})
    if not (name and isinstance(name, str) and isinstance(params, dict)):
        raise ValueError(f"expected a name, module:function, or a table with name, factory and params, got {entry!r}")
    expand_grid(grid)
    if isinstance(factory, str) and ":" in factory:
        return {"factory": check_reference(factory), "params": params, "grid": grid}, name
    check_known(factory, NAMES, "learner", ", or module:function")
    return {"factory": factory, "params": {}, "grid": _grid_of_named(factory, params, grid)}, name


def _grid_of_named(name: str, params: dict[str, Any], grid: Any) -> Any:
    """Return the grid with the fixed parameters in it, or none if that is what the learner tries anyway."""
    from ...evaluation import make_learner

    grids = []
    for each in grid if isinstance(grid, list) and grid else [grid or {}]:
        if both := each.keys() & params.keys():
            raise ValueError(f"{min(both)} is in both params and grid; leave it in one")
        merged = each | {key: [value] for key, value in params.items()}
        grids.append({key: normal(values) if key in ("C", "gamma") else values for key, values in merged.items()})
    if (
        not any(references_in(grids))
        and make_learner(name, build_value(grids)).candidates == make_learner(name).candidates
    ):
        return {}
    return grids[0] if len(grids) == 1 else grids


def references_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if "factory" in value and ":" in str(value["factory"]):
            yield check_reference(value["factory"])
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from references_in(item)


def label_learners(learners: list[Choice]) -> None:
    """See that a name stands for one learner. Variants of one of ours are told apart by their settings."""
    n_meanings = Counter(
        name for name, _ in {(each.columns["learner"], spell(each.settings["learner"])) for each in learners}
    )
    meanings: dict[str, Any] = {}
    asked = [name for name in _ON_REQUEST if any(name in each.columns for each in learners)]
    for learner in learners:
        learner.columns.update({name: learner.columns.get(name, OPTIONS[name].default) for name in asked})
        name, definition = learner.columns["learner"], learner.settings["learner"]
        if n_meanings[name] > 1 and name == definition["factory"] and isinstance(definition["grid"], dict):
            grid = {key: values[0] if len(values) == 1 else values for key, values in definition["grid"].items()}
            learner.columns["learner"] = name = label_call(name, grid | definition["params"])
        if spell(meanings.setdefault(name, definition)) != spell(definition):
            raise ValueError(f"two different learners are both called {name!r}; give each its own name")
    rows = {spell(each.columns): each.settings for each in learners}
    if twice := [each for each in learners if spell(rows[spell(each.columns)]) != spell(each.settings)]:
        raise ValueError(
            f"{twice[0].columns['learner']} is in two [[evaluate]] tables that differ only in scores; join them"
        )


def tunes(definition: Mapping[str, Any]) -> bool:
    """Return whether the learner needs validation rows."""
    from ...evaluation import expand_grid, make_learner

    if any(references_in(dict(definition))):
        return len(expand_grid(definition["grid"])) > 1
    return len(make_learner(*build_learner(definition)).candidates) > 1


def check_evaluation(settings: Mapping[str, Any]) -> None:
    """Make the learner and the scores, and try the grid. Nothing is fitted."""
    from ...evaluation import make_learner

    make_learner(*build_learner(settings["learner"]))
    _check_options(settings)


def build_learner(definition: Mapping[str, Any]) -> tuple[Any, Any]:
    """Return the learner and its `param_grid`."""
    named = ":" not in definition["factory"]
    return definition["factory"] if named else _call_factory(definition), build_value(definition["grid"]) or None


def _call_factory(table: Mapping[str, Any]) -> Any:
    factory, params = resolve(check_reference(table["factory"])), build_value(table.get("params", {}))
    try:
        if isinstance(factory, type) or not hasattr(factory, "fit"):
            return factory(**params)
        from sklearn.base import clone

        return clone(factory).set_params(**params)
    except Exception as error:
        raise ValueError(f"{table['factory']} fails with its params: {type(error).__name__}: {error}") from error


def build_value(value: Any) -> Any:
    """Return a parameter's value, in which "None" is None, and a table with a factory is what that makes."""
    if isinstance(value, dict) and "factory" in value:
        check_keys(value, ("factory", "params"))
        return _call_factory(value)
    if isinstance(value, dict):
        return {name: build_value(item) for name, item in zip(with_number_keys(value), value.values(), strict=True)}
    if isinstance(value, list):
        return [build_value(item) for item in value]
    return None if value == "None" else value
