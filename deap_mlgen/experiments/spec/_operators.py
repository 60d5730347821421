"""Operators in a spec: by name, as `module:function`, or as a table with `name`, `function` and `params`."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from deap import base, tools

from ... import operators
from ..._common.checks import check_integer, check_number
from ..._common.settings import check_settings
from ...evolution import RECIPES, Alias
from ...generator import SEARCH_SETTINGS
from ._challenges import OWN_OPERATORS
from ._grid import Setting, check_keys, check_known, expand, normal, spell, with_number_keys
from ._references import check_reference, resolve, resolve_function

# The first of each is the recipes' own, except that a recipe chooses its selection.
NAMED: dict[str, dict[str, Any]] = {
    "select": {
        "roulette": operators.sel_roulette,
        "rank_roulette": operators.sel_rank_roulette,
        "tournament": partial(tools.selTournament, tournsize=3),
        "best": tools.selBest,
        "random": tools.selRandom,
    },
    "mate": {
        "one_point": operators.cx_one_point,
        "two_point": tools.cxTwoPoint,
        "uniform": partial(tools.cxUniform, indpb=0.5),
    },
    "mutate": {
        "mixed": operators.mut_mixed,
        "replace": operators.mut_replace,
        "near_replica": operators.mut_near_replica,
    },
    "region": {"random": operators.random_region},
    "evaluate": {},
    "refine": {},
    "stop": {},
    "configure": {},
    "callback": {},
    "algorithm": {},
    "stats": {},
}
_N_POSITIONAL = {"select": 2, "mate": 2, "region": 0, "callback": 3}
# What an operator is handed if it has a parameter of that name, besides `toolbox`.
_OFFERED = {"mutate": ("new_region",), "refine": ("new_region",), "region": ("n_features", "n_faces", "apex_range")}
_SHARE = partial(check_number, low=0, high=1)
_RANGES: dict[str, Callable[..., Any]] = {
    "tournsize": partial(check_integer, low=1),
    "sigma": partial(check_number, low=0),
    **dict.fromkeys(("indpb", "replica_share", "max_share"), _SHARE),
}


def expand_operators(alias: str, entries: Any) -> Any:
    """Return the entries with a table for each combination of an operator's `axes`, which then hold one value each.

    No parameter of a named operator is a list, so a list in its `params` is an axis too. A user's function gets a list
    in `params` as it is.
    """
    expanded = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if not isinstance(entry, dict):
            expanded.append(entry)
            continue
        check_keys(entry, ("name", "function", "params", "axes"))
        params, axes = entry.get("params", {}), entry.get("axes", {})
        if not (isinstance(params, dict) and isinstance(axes, dict) and isinstance(entry.get("name", ""), str)):
            raise ValueError(f"name must be text, and params and axes tables, got {entry!r}")
        if both := params.keys() & axes.keys():
            raise ValueError(f"{min(both)} is in both params and axes; leave it in one")
        if _canonical(alias, entry.get("function", entry.get("name"))) in NAMED[alias]:
            axes = axes | {name: value for name, value in params.items() if isinstance(value, list)}
        points = expand(axes, dict.fromkeys(axes, Setting(verbatim=True)))
        expanded += [entry | {"params": params | point, "axes": point} for point in points]
    return expanded


def read_operator(
    alias: str, entry: Any, recipe: str, challenge: str | None
) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """Return the operator's definition, which is None for the search's own, and its columns: its label and its axes."""
    names = [name for name, each in NAMED[alias].items() if alias != "select" or each is RECIPES[recipe].select]
    usual = OWN_OPERATORS.get(challenge or "", {}).get(alias, next(iter(names), None))
    if entry is None:
        return None, {alias: usual}
    table = entry if isinstance(entry, dict) else {"function": entry}
    function, axes = _canonical(alias, table.get("function", table.get("name"))), table.get("axes", {})
    params = table.get("params", {})
    definition: dict[str, Any] = {"function": function, "params": params}
    if function in NAMED[alias]:
        definition["params"] = params = _check_named(alias, definition)
    has_own_name = "function" in table and "name" in table
    label = label_call(table["name"], axes) if has_own_name else label_call(function, params | axes)
    columns = {alias: label, **{f"{alias}_{name}": value for name, value in axes.items()}}
    return None if function == usual and not params else definition, columns


def label_call(name: str, params: Mapping[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={spell(params[key])}' for key in sorted(params))})" if params else name


def _canonical(alias: str, function: Any) -> str:
    """Return our short name for the function, if it has one in any spelling, and else its reference."""
    named = {name: getattr(each, "func", each) for name, each in NAMED[alias].items()}
    if not named or (isinstance(function, str) and ":" in function):
        ours = check_reference(function).partition(":")[0].partition(".")[0] in ("deap", "deap_mlgen")
        found = resolve(function) if ours else None
        return next((name for name, each in named.items() if each is found), function)
    name = next((name for name, each in named.items() if each.__name__ == function), function)
    check_known(name, named, "operator", ", or module:function")
    return name


def _check_named(alias: str, definition: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters that are not at their defaults."""
    parameters = inspect.signature(NAMED[alias][definition["function"]]).parameters
    free = [name for name in list(parameters)[_N_POSITIONAL.get(alias, 1) :] if name not in _OFFERED.get(alias, ())]
    params = {name: normal(value) for name, value in definition["params"].items()}
    if params and not free:
        raise ValueError(f"{definition['function']} takes no params, got {params}")
    check_keys(params, free, "parameter")
    for name in params.keys() & _RANGES.keys():
        _RANGES[name](name, params[name])
    return {name: value for name, value in params.items() if value != normal(parameters[name].default)}


def load_operator(alias: str, definition: Mapping[str, Any]) -> Any:
    if alias == "stats":
        return resolve(definition["function"])
    function = NAMED[alias].get(definition["function"]) or resolve_function(definition["function"])
    return partial(function, **with_number_keys(definition["params"])) if definition["params"] else function


def check_operator(alias: str, definition: Mapping[str, Any]) -> None:
    """Import the operator, and see that the search could call it."""
    if alias == "stats":
        check_settings(SEARCH_SETTINGS, {alias: load_operator(alias, definition)})
        return
    function, n_positional = load_operator(alias, {**definition, "params": {}}), _N_POSITIONAL.get(alias, 1)
    offered: tuple[str, ...] = ("seed", "max_moves") if alias == "refine" else ()
    offered += () if alias in ("configure", "callback", "algorithm") else ("toolbox", *_OFFERED.get(alias, ()))
    try:
        signature = inspect.signature(function)
    except ValueError:  # compiled
        return
    try:
        signature.bind(*range(n_positional), **_wanted(function, dict.fromkeys(offered)) | definition["params"])
    except TypeError as error:
        raise ValueError(
            f"{definition['function']} cannot be called as {alias}, with {n_positional} positional "
            f"argument{'s' * (n_positional != 1)} and its params: {error}"
        ) from None


def configure_toolbox(definitions: Mapping[str, Mapping[str, Any]], toolbox: base.Toolbox) -> Any:
    """Register the operators, and then run the user's own `configure`."""
    offers = {"toolbox": toolbox, "new_region": Alias(toolbox, "region"), **toolbox.region.keywords}
    if "region" in definitions and "n_features" not in offers:  # its own draws shapes in another way
        offers["n_features"] = toolbox.inputs().shape[1]
    for alias in definitions.keys() - {"configure"}:
        function = load_operator(alias, definitions[alias])
        offered = {name: offers[name] for name in ("toolbox", *_OFFERED.get(alias, ())) if name in offers}
        toolbox.register(alias, function, **_wanted(function, offered))
    return load_operator("configure", definitions["configure"])(toolbox) if "configure" in definitions else None


def _wanted(function: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    try:
        names = inspect.signature(function).parameters
    except ValueError:
        return {}
    return {name: offered[name] for name in offered if name in names and name not in getattr(function, "keywords", ())}
