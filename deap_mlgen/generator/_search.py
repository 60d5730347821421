"""The settings of the search."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from deap import base, tools

from .._common.checks import check_flag, check_integer, check_optional_function
from .._common.files import PathLike, check_path
from .._common.settings import check_settings, declared_settings, refuse_unknown, setting, takes_settings, with_help
from ..evolution import (
    DEFAULT_TOLERANCE,
    GAMMA,
    RECIPES,
    Callback,
    Penalty,
    Recipe,
    check_algorithm,
    check_gamma,
    check_penalties,
    check_rates,
    check_tolerance,
    describe,
    find_recipe,
    penalties_in_force,
)


def _check_stats(name: str, value: Any) -> Any:
    if not isinstance(value, tools.Statistics | tools.MultiStatistics):
        raise ValueError(f"{name} must be DEAP's Statistics or MultiStatistics, or None, got {value!r}")
    return value


@dataclass(init=False, eq=False)
class Search:
    """How `generate` searches. A setting left as None takes the recipe's value. It is immutable: see `replace`.

    Args:

    Raises:
        ValueError: for a setting outside its range.
    """

    recipe: str = setting(
        "tuned", str, "tuned meets the targets exactly; paper and paper-long use only the operators of Luaces et al"
    )
    population_size: int = setting(None, int, "the number of individuals", check_integer, 1)
    ngen: int = setting(None, int, "the most generations", check_integer, 0)
    cxpb: float = setting(None, float, "the chance of crossover")
    mutpb: float = setting(None, float, "the chance of mutation")
    n_elites: int = setting(None, int, "individuals that pass unchanged into the next generation")
    refine: bool = setting(
        None,
        bool,
        "run the compiled local search, which can reach the targets alone and hide other operators",
        check_flag,
    )
    max_evals: int | None = setting(None, int, "a budget for all evaluations and the local search's moves together")
    tolerance: tuple[float, float] | None = setting(
        DEFAULT_TOLERANCE,
        float,
        "the errors in cardinality and dependency that count as on target; with none the search never stops early",
        check_tolerance,
        is_list=True,
        several=True,
        optional=True,
    )
    configure: Callable[[base.Toolbox], object] | None = setting(
        None, None, "`configure(toolbox)` runs before each search: the place to swap operators", check_optional_function
    )
    penalties: Mapping[Penalty, float] | None = setting(
        None,
        None,
        "`{function(Y): weight}`, in place of the recipe's own; a guard stays unless it weighs 0",
        check_penalties,
    )
    map: Callable[..., Iterable[Any]] | None = setting(
        None, None, "an ordered map, such as SCOOP's or a process pool's; it is given batches", check_optional_function
    )
    checkpoint: PathLike | None = setting(
        None, str, "a file written after each generation, from which a rerun resumes", check_path
    )
    gamma: float = setting(GAMMA, float, "the weight of the dependency in eq. 17, for the paper's recipes")
    callback: Callback | None = setting(None, None, "as in `evolve`", check_optional_function)
    algorithm: Callable[[base.Toolbox], object] | None = setting(
        None,
        str,
        "`algorithm(toolbox)` runs any loop in the place of `evolve`, until the target is met or the budget is spent; "
        "random and one_plus_one are names for random search and the (1+1) algorithm",
        check_algorithm,
        takes_function=True,
    )
    stats: tools.Statistics | tools.MultiStatistics | None = setting(
        None, None, "DEAP's statistics, to add to the logbook", _check_stats
    )

    def __init__(self, recipe: str = "tuned", **settings: Any) -> None:
        refuse_unknown("Search", settings, SEARCH_SETTINGS)
        chosen = find_recipe(recipe)
        given = check_settings(SEARCH_SETTINGS, settings)
        given["recipe"] = recipe
        values: dict[str, Any] = {name: each.default for name, each in SEARCH_SETTINGS.items()} | given
        values |= {name: value for name, value in chosen.defaults.items() if values[name] is None}
        size = values["population_size"]
        n_elites = min(values["n_elites"], size - 1) if given.get("n_elites") is None else given["n_elites"]
        values |= check_rates(size, values["cxpb"], values["mutpb"], n_elites)
        if values["max_evals"] is not None:
            values["max_evals"] = check_integer("max_evals", values["max_evals"], 1 if values["algorithm"] else size)
        if values["algorithm"] is not None and values["checkpoint"] is not None:
            raise ValueError("a checkpoint cannot hold the state of your own algorithm; give one or the other")
        vars(self).update(values, gamma=check_gamma(values["gamma"], chosen), _given=given)

    def replace(self, **changes: Any) -> "Search":
        """Return a search with these changes. Settings that were left to the recipe follow a new recipe."""
        return Search(**vars(self)["_given"] | changes)

    def __setattr__(self, name: str, value: Any) -> None:
        if "_given" in vars(self):
            raise AttributeError(f"a Search cannot be changed: use search.replace({name}=...)")
        object.__setattr__(self, name, value)


SEARCH_SETTINGS = declared_settings(Search)
takes_settings(SEARCH_SETTINGS)(Search.__init__)
Search.__doc__ = with_help(Search.__doc__, SEARCH_SETTINGS)


def check_search(search: Any) -> Search:
    if search is not None and not isinstance(search, Search):
        raise ValueError(f"search must be a Search or None, got {search!r}")
    return search or Search()


def is_given(search: Search, name: str) -> bool:
    return vars(search)["_given"].get(name) is not None


def recipe_of(search: Search) -> Recipe:
    return RECIPES[search.recipe]


def penalties_of(search: Search) -> dict[Penalty, float]:
    return dict(recipe_of(search).penalties if search.penalties is None else search.penalties)


def settings_of(search: Search) -> dict[str, Any]:
    """Return the settings as JSON, less `map`, `checkpoint` and `callback`, so that those leave no mark."""
    in_force = penalties_in_force(penalties_of(search), recipe_of(search).penalties, [])
    return {
        **{name: getattr(search, name) for name in ("recipe", *recipe_of(search).defaults, "max_evals", "gamma")},
        "tolerance": None if search.tolerance is None else list(search.tolerance),
        "penalties": [[describe(function), weight] for function, weight in in_force.items()],
        "configure": None if search.configure is None else describe(search.configure),
        **({} if search.algorithm is None else {"algorithm": describe(search.algorithm)}),
    }
