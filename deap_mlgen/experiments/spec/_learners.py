"""The `[evaluate]` table."""

from collections.abc import Iterator
from typing import Any

from ..._common.learners import NAMED_LEARNERS
from ._defaults import FIRST_RELEASE, Defaults
from ._grid import Choice, Key, Values, as_list, changed, check_keys, check_known, label_call, normal, spell
from ._references import is_reference, load, load_params, recording, resolve_function

# Those of `holdout`, which is not imported for them: no worker starts while scikit-learn loads.
OPTIONS = {
    "beta": Key(1),
    "undefined": Key(FIRST_RELEASE.undefined),
    "preprocess": Key(True),
    "tune_by": Key("micro_f1"),
    "threshold": Key(optional=True),
}


def read_learner(entry: Any) -> Iterator[tuple[str, Values]]:
    """Yield the learner's name, and its definition. A named learner's fixed parameters go into its grid."""
    table = entry if isinstance(entry, dict) else {"name": entry}
    check_keys(table, ("name", "factory", "params", "grid"))
    factory = table.get("factory", table.get("name"))
    name, params, grid = table.get("name", factory), table.get("params", {}), table.get("grid", {})
    parts = as_list(grid or {})
    if not (name and isinstance(name, str) and all(isinstance(each, dict) for each in (params, *parts))):
        raise ValueError(f"expected a name, module:function, or a table with name, factory and params, got {entry!r}")
    if not is_reference(factory):
        check_known(factory, NAMED_LEARNERS, "learner", ", or module:function")
        grids = [_with_params(each, params) for each in parts]
        params = {}
        grid = grids[0] if len(grids) == 1 else grids
    yield name, {"factory": factory, "params": params, "grid": grid}


def _with_params(grid: Values, params: Values) -> Values:
    for name in grid.keys() & params.keys():
        raise ValueError(f"{name} is in both params and grid; leave it in one")
    merged = grid | {name: [value] for name, value in params.items()}
    return {name: normal(values) if name in ("C", "gamma") else values for name, values in merged.items()}


def read_scores(entries: Any) -> Iterator[Values]:
    """Yield each further score's reference by its name. Ours have none."""
    scores: Values = {}
    for entry in as_list(entries):
        if not isinstance(entry, str | dict):
            raise ValueError(f"expected a name, module:function, or a table of those by name, got {entry!r}")
        if isinstance(entry, str):
            entry = {entry.rpartition(":")[2]: entry if is_reference(entry) else None}
        for name, reference in entry.items():
            if scores.setdefault(name, reference) != reference:
                raise ValueError(f"two different scores are both called {name!r}; write {{ name = 'module:function' }}")
    yield scores


def choose_learner(defaults: Defaults, given: Values, usual: Values) -> Iterator[Choice]:
    name, learner = given.pop("learners")
    options = {option: usual[option] for option in OPTIONS} | {"undefined": defaults.undefined} | given
    arguments = options | {"learner": learner}
    with recording() as references:
        if given or learner["grid"] or is_reference(learner["factory"]):
            from ...evaluation import check_protocol

            check_protocol(**load_evaluation(arguments), random_state=0)
    identity = changed(options, usual) | {"learner": learner}
    if learner["factory"] in ("ecc", "eccg"):
        if defaults.binary_chains:
            arguments["learner"] = learner | {"factory": learner["factory"] + "-binary"}
        else:
            identity["chain_method"] = "predict_proba"
    options.pop("scores", None)
    yield Choice(arguments, identity, {"learner": name} | options, references)


def load_evaluation(arguments: Values) -> Values:
    """Return the keywords of `holdout` and `cross_validate`."""
    definition = dict(arguments["learner"])
    grid = load_params(definition.pop("grid"))
    learner = load(definition) if is_reference(definition["factory"]) else definition["factory"]
    scores = [
        name if reference is None else {name: resolve_function(reference)}
        for name, reference in arguments.get("scores", {}).items()
    ]
    return arguments | {"learner": learner, "param_grid": grid or None, "scores": scores}


def label_learners(learners: list[Choice]) -> list[Choice]:
    """Return the distinct learners. Variants of one of ours are told apart by their settings."""
    meanings: dict[str, set[str]] = {}
    for learner in learners:
        meanings.setdefault(learner.columns["learner"], set()).add(spell(learner.arguments["learner"]))
    definitions: Values = {}
    distinct: dict[str, Choice] = {}
    for learner in learners:
        name = learner.columns["learner"]
        definition = learner.identity["learner"]
        if len(meanings[name]) > 1 and name == definition["factory"] and isinstance(definition["grid"], dict):
            grid = {key: values[0] if len(values) == 1 else values for key, values in definition["grid"].items()}
            learner.columns["learner"] = name = label_call(name, grid | definition["params"])
        if definitions.setdefault(name, spell(definition)) != spell(definition):
            raise ValueError(f"two different learners are both called {name!r}; give each its own name")
        if distinct.setdefault(spell(learner.columns), learner).identity != learner.identity:
            raise ValueError(f"{name} is in two [[evaluate]] tables that differ only in scores; join them")
    return list(distinct.values())


def check_needs_no_tuning(learner: Choice) -> None:
    from ...evaluation import make_learner

    keywords = load_evaluation(learner.arguments)
    if len(make_learner(keywords["learner"], keywords["param_grid"]).candidates) > 1:
        raise ValueError(
            f"n_validation = 0 leaves no rows to tune {learner.columns['learner']} on; "
            "raise it, or give that learner one value for each setting"
        )
