"""The `[search]` table."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ..._common.checks import check_number
from ...evolution import BUILT_IN, RECIPES, Penalty
from ...generator import Search
from ._defaults import Defaults
from ._grid import Choice, Values, check_known, normal, spell
from ._operators import NAMED, check_operator, configure_toolbox, load_operator
from ._references import is_reference, recording, resolve_function

_PENALTIES = {function.__name__: function for function in BUILT_IN}
# A search against learners has defaults of its own for these, so its identity always holds them.
_OWN_SETTINGS = ("population_size", "ngen", "cxpb", "mutpb", "n_elites")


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


def choose_search(defaults: Defaults, challenge: str | None, given: Values, usual: Values) -> Iterator[Choice]:
    """`challenge` is the kind of search against learners that it is for, if any."""
    plain = [name for name in usual if name == "refine" or name not in (*NAMED, "penalties")]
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
        own, operator = None if challenge else _own_operator(alias, search.recipe), given.get(alias)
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
    yield Choice(arguments, identity, columns, references)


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


def label_searches(searches: list[Choice], named: set[str]) -> list[Choice]:
    """Return the distinct searches, each with the column `search`: those of the `named` keys in which they differ."""
    searches = list({spell(search.identity): search for search in searches}.values())
    names = [name for name in searches[0].columns if name in named]
    varied = [name for name in names if len({spell(each.columns[name]) for each in searches}) > 1] or ["recipe"]
    labels = set()
    for search in searches:
        values = [search.columns[name] for name in varied]
        label = " ".join(f"{name}={_as_word(value)}" for name, value in zip(varied, values, strict=True))
        if len(values) == 1 and isinstance(values[0], str):
            label = values[0]
        if label in labels:
            raise ValueError(f"two different searches are both called {label!r}; give each operator its own name")
        labels.add(label)
        search.columns["search"] = label
    return searches


def _as_word(value: Any) -> str:
    if value is None:
        return "none"
    return value if isinstance(value, str) else spell(value)
