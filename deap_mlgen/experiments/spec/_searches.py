"""The `[search]` table. Its keys are the declared settings of `Search`, and the operators."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from ..._common.checks import check_number
from ...evolution import BUILT_IN, RECIPES
from ...generator import SEARCH_SETTINGS, Search
from ._challenges import OWN_SEARCH_SETTINGS
from ._grid import Choice, Setting, check_known, expand, normal, settings_of, spell, within
from ._operators import NAMED, configure_toolbox, expand_operators, load_operator, read_operator
from ._references import check_reference, resolve, resolve_function

_PENALTIES = {function.__name__: function for function in BUILT_IN}
# Only a spec that names one of these has its column, so a stored table keeps the columns that it has.
_ON_REQUEST = ("algorithm", "stats")


def read_search(table: Mapping[str, Any], fits_population: bool, challenge: str | None = None) -> Iterator[Choice]:
    known = settings_of(SEARCH_SETTINGS, "map", "checkpoint", *NAMED.keys() - {"refine"})
    known["penalties"] = Setting(optional=True)
    plain = [name for name in known if name != "penalties"]
    known |= {alias: Setting(optional=True) for alias in NAMED}
    table = dict(table)
    for alias in table.keys() & NAMED.keys():
        with within(alias):
            table[alias] = expand_operators(alias, table[alias])
    aliases = [alias for alias in NAMED if alias != "refine" and (alias in table or alias not in _ON_REQUEST)]
    for given in expand(table, known):
        swapped = {alias: given.pop(alias, None) for alias in aliases}
        if isinstance(given.get("refine"), str | dict):
            swapped["refine"], given["refine"] = given["refine"], True
        penalties = given.pop("penalties", None)
        search = Search(**given)
        if challenge:
            from ...challenges import with_defaults

            search = with_defaults(search, challenge)
        columns, usual = (
            {name: normal(getattr(each, name)) for name in plain} for each in (search, Search(search.recipe))
        )
        settings = {name: value for name, value in columns.items() if value != usual[name] or name == "recipe"}
        settings |= {name: columns[name] for name in OWN_SEARCH_SETTINGS if challenge}
        if (fits_population or challenge) and "tolerance" in given:  # that fit has another default
            settings["tolerance"] = columns["tolerance"]
        with within("penalties"):
            weights = _read_penalties(penalties, search.recipe, challenge)
        columns["penalties"] = weights
        if weights is not None:
            settings["penalties"] = weights
        references = [name for name in weights or () if ":" in name]
        for alias, entry in swapped.items():
            with within(alias):
                definition, own = read_operator(alias, entry, search.recipe, challenge)
            columns |= own
            if definition is not None:
                settings.setdefault("operators", {})[alias] = definition
                references += [definition["function"]] * (":" in definition["function"])
        yield Choice(settings, columns, tuple(references))


def _read_penalties(table: Any, recipe: str, challenge: str | None) -> dict[str, Any] | None:
    """Return the weights by name, or None if they are the recipe's own. A challenge's defaults are no recipe's."""
    if table is None:
        return None
    if not isinstance(table, dict):
        raise ValueError(f"expected a table of weights, as in {{ unlabeled_rows = 1 }}, got {table!r}")
    weights = {}
    for name, weight in table.items():
        if ":" not in name:
            check_known(name, _PENALTIES, "penalty", ", or module:function")
        elif check_reference(name).startswith("deap_mlgen.") and (function := resolve_function(name)) in BUILT_IN:
            name = function.__name__
        if check_number(f"the weight of {name}", weight, 0):
            weights[name] = normal(weight)
    usual = {function.__name__: weight for function, weight in RECIPES[recipe].penalties.items()}
    return None if weights == usual and not challenge else weights


def label_searches(searches: list[Choice], tables: list[dict[str, Any]]) -> None:
    """Give each search the column `search`: the settings in which the spec's searches differ."""
    given = {name for table in tables for name in table}
    for name in given.intersection(_ON_REQUEST):
        for search in searches:
            search.columns.setdefault(name, None)
    names = [name for name in searches[0].columns if name in given]
    varied = [name for name in names if len({spell(search.columns[name]) for search in searches}) > 1] or ["recipe"]
    labels = set()
    for search in searches:
        values = {name: search.columns[name] for name in varied}
        words = {name: value if isinstance(value, str) else spell(value) for name, value in values.items()}
        words |= {name: "none" for name, value in values.items() if value is None}
        label = words[varied[0]] if isinstance(values[varied[0]], str) and len(varied) == 1 else None
        search.columns["search"] = label = label or " ".join(f"{name}={word}" for name, word in words.items())
        if label in labels:
            raise ValueError(f"two different searches are both called {label!r}; give each operator its own name")
        labels.add(label)


def plain_search(settings: Mapping[str, Any]) -> Search:
    """Return the search without the parts that would import a user's code."""
    return Search(**{name: value for name, value in settings.items() if name not in ("operators", "penalties")})


def build_search(settings: Mapping[str, Any]) -> Search:
    operators, parts = dict(settings.get("operators", {})), dict[str, Any]()
    for name in operators.keys() & {"callback", *_ON_REQUEST}:  # these are settings of the search, and no aliases
        parts[name] = load_operator(name, operators.pop(name))
    if operators:
        parts["configure"] = partial(configure_toolbox, operators)
    if "penalties" in settings:
        # In a fixed order, since a sum of floats depends on it.
        parts["penalties"] = {_penalty(name): weight for name, weight in sorted(settings["penalties"].items())}
    return plain_search(settings).replace(**parts)


def _penalty(name: str) -> Callable[..., float]:
    return _PENALTIES.get(name) or resolve(name)
