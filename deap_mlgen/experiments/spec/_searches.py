"""The `[search]` table."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from ..._common.checks import check_number
from ..._common.labels import label_rows
from ...evolution import BUILT_IN, RECIPES, Penalty
from ...generator import Search
from ._defaults import Defaults
from ._grid import Choice, Values, check_known, normal, spell
from ._operators import NAMED, check_operator, configure_toolbox, load_operator
from ._references import is_reference, recording, resolve_function

_PENALTIES = {function.__name__: function for function in BUILT_IN}
# A search against learners has defaults of its own for these, so its identity always holds them.
_OWN_SETTINGS = ("population_size", "ngen", "cxpb", "mutpb", "n_elites")
# No algorithm can read these. The sizes only decide its budget where it has none.
_RATES = {"cxpb", "mutpb", "n_elites"}
_SIZES = {"population_size", "ngen"}
_NEVER_CALLED = {"random": {"select", "mate", "mutate", "refine"}, "one_plus_one": {"select", "mate", "refine"}}


class UnlabelledSearch(NamedTuple):
    choice: Choice
    name: str | None
    unused: set[str]  # the keys that make no difference to its algorithm


def read_penalties(table: Any) -> Iterator[Values]:
    """Yield the weights, with ours under their names."""
    if not isinstance(table, dict):
        raise ValueError(f"expected a table of weights, as in {{ unlabeled_rows = 1 }}, got {table!r}")
    weights = {}
    for name, weight in table.items():
        if name.startswith("deap_mlgen."):
            name = name.rpartition(":")[2]
        if not is_reference(name):
            check_known(name, _PENALTIES, "penalty", ", or module:function")
        weights[name] = normal(check_number(f"the weight of {name}", weight, 0))
    yield weights


def read_name(name: Any) -> Iterator[str]:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"expected some text, got {name!r}")
    yield name


def choose_search(
    defaults: Defaults, challenge: str | None, given: Values, usual: Values
) -> Iterator[UnlabelledSearch]:
    """`challenge` is the kind of search against learners that it is for, if any."""
    plain = [name for name in usual if name == "refine" or name not in (*NAMED, "penalties", "name")]
    # A `refine` of the user's own is an operator, and turns the setting on.
    arguments: Values = {name: isinstance(given[name], Choice) or given[name] for name in plain if name in given}
    search = Search(**arguments)
    if challenge:
        from ...challenges import with_defaults, with_first_defaults

        if challenge == "styles" and defaults.first_duels:
            search = with_first_defaults(search)
            arguments["penalties"] = _by_name(search.penalties or {})
        search = with_defaults(search, challenge)

    # The population fit has another tolerance by default, so one that is given always counts.
    always = ["recipe", *given.keys() & {"tolerance"}, *(_OWN_SETTINGS if challenge else ())]
    columns = {name: normal(getattr(search, name)) for name in plain}
    of_recipe = Search(search.recipe)
    identity = {
        name: value for name, value in columns.items() if name in always or value != normal(getattr(of_recipe, name))
    }
    arguments |= identity

    if given.get("penalties") is not None:
        guards = _by_name(RECIPES[search.recipe].penalties)
        weights = given["penalties"] if defaults.keeps_guards else dict.fromkeys(_PENALTIES, 0) | given["penalties"]
        in_force = {name: normal(weight) for name, weight in (guards | weights).items() if weight}
        arguments["penalties"] = weights
        if challenge or in_force != guards:
            identity["penalties"] = in_force
    columns["penalties"] = identity.get("penalties")

    swapped = {}
    for alias in NAMED:
        own = None if challenge or alias == "algorithm" else _own_operator(alias, search.recipe)
        operator = given.get(alias)
        columns.setdefault(alias, own)
        if isinstance(operator, Choice):
            columns |= operator.columns
            if operator.arguments != {"function": own, "params": {}}:
                swapped[alias] = operator.arguments
    if swapped:
        arguments["operators"] = identity["operators"] = swapped

    with recording() as references:
        load_search(arguments)
        for alias in swapped.keys() - {"stats"}:
            check_operator(alias, swapped[alias])

    unused = set()
    if "algorithm" in swapped:
        unused = _RATES | _NEVER_CALLED.get(swapped["algorithm"]["function"], set()) | NAMED.keys() - given.keys()
        if search.max_evals:
            unused |= _SIZES
        if challenge:  # its fitness refines each individual
            unused.discard("refine")
    yield UnlabelledSearch(Choice(arguments, identity, columns, references), given.get("name"), unused)


def _by_name(penalties: Mapping[Penalty, float]) -> Values:
    return {function.__name__: weight for function, weight in penalties.items()}


def _own_operator(alias: str, recipe: str) -> str | None:
    names = (name for name, each in NAMED[alias].items() if alias != "select" or each is RECIPES[recipe].select)
    return next(names, None)


def load_search(arguments: Values) -> Search:
    settings = dict(arguments)
    operators = dict(settings.pop("operators", {}))
    for name in operators.keys() & {"callback", "algorithm", "stats"}:  # settings of the search, and no aliases
        settings[name] = load_operator(name, operators.pop(name))
    if operators:
        settings["configure"] = partial(configure_toolbox, operators)
    if "penalties" in settings:
        weights = sorted(settings["penalties"].items())  # a sum of floats depends on its order
        settings["penalties"] = {_PENALTIES.get(name) or resolve_function(name): weight for name, weight in weights}
    return Search(**settings)


def label_searches(searches: list[UnlabelledSearch], named: set[str]) -> list[Choice]:
    """Return the distinct searches, each with the column `search`: any name, and the `named` keys that differ."""
    distinct: dict[str, UnlabelledSearch] = {}
    for search in searches:
        settings = dict(search.choice.identity)
        settings |= settings.pop("operators", {})
        used = {key: value for key, value in settings.items() if key not in search.unused}
        first = distinct.setdefault(spell(used), search)
        if first.name != search.name:
            raise ValueError(f"the search {first.name or search.name!r} is there twice, under two names; keep one")

    labels = set()
    for name in {search.name for search in searches}:
        peers = [search for search in distinct.values() if name in (None, search.name)]
        for search, words in zip(peers, _differences(peers, named), strict=True):
            if search.name != name:
                continue
            columns = search.choice.columns
            label = f"{name or ''} {words}".strip() or columns["algorithm"] or columns["recipe"]
            if label in labels:
                raise ValueError(f"two different searches are both called {label!r}; give each a name")
            labels.add(label)
            columns["search"] = label
    return [search.choice for search in distinct.values()]


def _differences(searches: list[UnlabelledSearch], named: set[str]) -> list[str]:
    """Return what tells each search from the others. An algorithm, or a lone operator or recipe, needs no key."""
    every_penalty = [name for search in searches for name in search.choice.columns["penalties"] or ()]
    rows = []
    for choice, _, unused in searches:
        row = {"algorithm": None} | {key: value for key, value in choice.columns.items() if key in named - unused}
        if "penalties" in row:
            del row["penalties"]
            weights = choice.identity.get("penalties", _by_name(RECIPES[choice.columns["recipe"]].penalties))
            row |= dict.fromkeys([*every_penalty, *_PENALTIES], 0) | weights
        rows.append({key: _as_word(value) for key, value in row.items()})
    labels = label_rows(rows)
    for key in ("recipe", *NAMED):
        if labels == label_rows([{key: row.get(key)} for row in rows]):
            labels = [re.sub(f"^{key}=(?!(none|true|false)$)", "", label) for label in labels]
    return [label.removeprefix("algorithm=none").removeprefix("algorithm=").lstrip() for label in labels]


def _as_word(value: Any) -> str:
    if value is None:
        return "none"
    return value if isinstance(value, str) else spell(normal(value))
