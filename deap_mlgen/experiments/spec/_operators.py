"""Operators in a spec: by name, as `module:function`, or as a table with `name`, `function`, `params` and `axes`."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from deap import base, tools

from ... import operators
from ..._common.checks import check_integer, check_number
from ...evolution import ALGORITHMS, Alias
from ._grid import Choice, Key, Values, changed, check_keys, check_known, expand, label_call, normal, verbatim
from ._references import is_reference, load_params, resolve, resolve_function

# The first of each is the recipes' own, except that a recipe chooses its selection, and has no algorithm.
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
    "algorithm": ALGORITHMS,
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


def read_operator(alias: str, entry: Any) -> Iterator[Choice | bool]:
    """Yield the operator at each combination of its `axes`.

    No parameter of a named operator is a list, so a list in its `params` is an axis too. A user's function gets a list
    in `params` as it is.
    """
    if alias == "refine" and isinstance(entry, bool):
        yield entry
        return
    table = entry if isinstance(entry, dict) else {"function": entry}
    check_keys(table, ("name", "function", "params", "axes"))
    params = table.get("params", {})
    axes = table.get("axes", {})
    if not (isinstance(params, dict) and isinstance(axes, dict) and isinstance(table.get("name", ""), str)):
        raise ValueError(f"name must be text, and params and axes tables, got {entry!r}")
    for name in params.keys() & axes.keys():
        raise ValueError(f"{name} is in both params and axes; leave it in one")
    function = _short_name(alias, table.get("function", table.get("name")))
    if function in NAMED[alias]:
        axes = axes | {name: value for name, value in params.items() if isinstance(value, list)}
    for point in expand(axes, dict.fromkeys(axes, Key(read=verbatim))):
        chosen = _check_named(alias, function, params | point) if function in NAMED[alias] else params | point
        has_own_name = "function" in table and "name" in table
        label = label_call(table["name"], point) if has_own_name else label_call(function, chosen | point)
        definition = {"function": function, "params": chosen}
        yield Choice(definition, definition, {alias: label} | {f"{alias}_{name}": point[name] for name in point})


def _short_name(alias: str, function: Any) -> str:
    """Return our name for the function, if it has one, and else its reference."""
    if not is_reference(function):
        check_known(function, NAMED[alias], "operator", ", or module:function")
        return function
    found = resolve(function) if function.startswith(("deap.", "deap_mlgen.")) else None
    return next((name for name, each in NAMED[alias].items() if getattr(each, "func", each) is found), function)


def _check_named(alias: str, function: str, params: Values) -> Values:
    """Return the parameters that are not at their defaults."""
    parameters = list(inspect.signature(NAMED[alias][function]).parameters.values())[_N_POSITIONAL.get(alias, 1) :]
    defaults = {each.name: each.default for each in parameters if each.name not in _OFFERED.get(alias, ())}
    check_keys(params, defaults)
    params = {name: normal(value) for name, value in params.items()}
    for name in params.keys() & _RANGES.keys():
        _RANGES[name](name, params[name])
    return changed(params, defaults)


def load_operator(alias: str, definition: Values) -> Any:
    if alias == "stats":
        return resolve(definition["function"])
    function = NAMED[alias].get(definition["function"]) or resolve_function(definition["function"])
    return partial(function, **load_params(definition["params"])) if definition["params"] else function


def check_operator(alias: str, definition: Values) -> None:
    """Import the operator, and see that the search could call it."""
    function = load_operator(alias, definition | {"params": {}})
    n_positional = _N_POSITIONAL.get(alias, 1)
    offered = [] if alias in ("configure", "callback", "algorithm") else ["toolbox", *_OFFERED.get(alias, ())]
    if alias == "refine":
        offered += ["seed", "max_moves"]
    keywords = dict.fromkeys(_wanted(function, offered)) | load_params(definition["params"])
    try:
        inspect.signature(function).bind(*range(n_positional), **keywords)
    except ValueError:  # compiled, so it has no signature
        pass
    except TypeError as error:
        raise ValueError(
            f"{definition['function']} cannot be called as {alias}, with {n_positional} positional argument(s) and its "
            f"params: {error}"
        ) from None


def configure_toolbox(definitions: dict[str, Values], toolbox: base.Toolbox) -> Any:
    """Register the operators, and then run the user's own `configure`."""
    offers = {"toolbox": toolbox, "new_region": Alias(toolbox, "region"), **toolbox.region.keywords}
    if "region" in definitions and "n_features" not in offers:  # its own draws shapes in another way
        offers["n_features"] = toolbox.inputs().shape[1]
    for alias in definitions.keys() - {"configure"}:
        function = load_operator(alias, definitions[alias])
        wanted = _wanted(function, ["toolbox", *_OFFERED.get(alias, ())])
        toolbox.register(alias, function, **{name: offers[name] for name in wanted if name in offers})
    return load_operator("configure", definitions["configure"])(toolbox) if "configure" in definitions else None


def _wanted(function: Callable[..., Any], offered: list[str]) -> set[str]:
    """Return those of the offered parameters that the function has, and that are not bound yet."""
    try:
        return set(offered).intersection(inspect.signature(function).parameters) - set(
            getattr(function, "keywords", ())
        )
    except ValueError:
        return set()
