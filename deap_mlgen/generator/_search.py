"""The settings of the search."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from deap import base

from .._checks import check_choice, check_flag, check_integer, check_optional_function
from .._files import PathLike, check_path
from ..evolution import (
    DEFAULT_TOLERANCE,
    GAMMA,
    Callback,
    Penalty,
    check_gamma,
    check_penalties,
    check_rates,
    check_tolerance,
    describe,
)

_RECIPES: dict[str, dict[str, Any]] = {
    "tuned": {"population_size": 10, "ngen": 10, "cxpb": 0.9, "mutpb": 0.7, "n_elites": 1, "refine": True},
    "paper": {"population_size": 100, "ngen": 100, "cxpb": 0.8, "mutpb": 0.8, "n_elites": 2, "refine": False},
}


class Search:
    """How `generate` searches. A setting left as None takes the recipe's value. It is immutable: see `replace`.

    Args:
        recipe: "tuned" meets the targets on all three splits; "paper" is the search of Luaces et al.
        population_size, ngen, cxpb, mutpb, n_elites: as in `evolve`.
        refine: whether the compiled local search runs. It can reach the targets alone, and so hide other operators.
        max_evals: a budget for the whole job, for evaluations and the moves of `refine` together.
        tolerance: the errors in cardinality and dependency that count as on target. None never stops early, and
            judges the result by the default. A twin takes one generation of `refine`, unless it is None.
        configure: `configure(toolbox)` runs before each search: the place to swap operators.
        penalties: `{function(Y): weight}`, in place of the recipe's own.
        map: an ordered map for evaluations and `refine`, such as SCOOP's or a process pool's. It is given batches.
        checkpoint: a file written after each generation, from which a rerun resumes.
        gamma: the weight of the dependency in eq. 17, for the paper recipe.
        callback: as in `evolve`.

    Raises:
        ValueError: for a setting outside its range.
    """

    def __init__(
        self,
        recipe: str = "tuned",
        *,
        population_size: int | None = None,
        ngen: int | None = None,
        cxpb: float | None = None,
        mutpb: float | None = None,
        n_elites: int | None = None,
        refine: bool | None = None,
        max_evals: int | None = None,
        tolerance: tuple[float, float] | None = DEFAULT_TOLERANCE,
        configure: Callable[[base.Toolbox], object] | None = None,
        penalties: Mapping[Penalty, float] | None = None,
        map: Callable[..., Iterable[Any]] | None = None,
        checkpoint: PathLike | None = None,
        gamma: float = GAMMA,
        callback: Callback | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name != "self"}
        self.recipe = check_choice("recipe", recipe, _RECIPES)
        chosen = _RECIPES[recipe] | {name: value for name, value in given.items() if value is not None}
        self.population_size = size = check_integer("population_size", chosen["population_size"], 1)
        self.ngen = check_integer("ngen", chosen["ngen"], 0)
        n_elites = min(chosen["n_elites"], size - 1) if n_elites is None else n_elites
        self.cxpb, self.mutpb, self.n_elites = check_rates(size, chosen["cxpb"], chosen["mutpb"], n_elites)
        self.refine = check_flag("refine", chosen["refine"])
        self.max_evals = None if max_evals is None else check_integer("max_evals", max_evals, size)
        self.tolerance = None if tolerance is None else check_tolerance(tolerance)
        self.penalties = None if penalties is None else check_penalties(penalties, recipe)
        self.gamma = check_gamma(gamma, recipe)
        self.checkpoint = None if checkpoint is None else check_path("checkpoint", checkpoint)
        for name in ("configure", "map", "callback"):
            check_optional_function(name, given[name])
        self.configure, self.map, self.callback = configure, map, callback
        self._given: dict[str, Any] = given | {"penalties": self.penalties}

    def replace(self, **changes: Any) -> "Search":
        """Return a search with these changes. Settings that were left to the recipe follow a new recipe."""
        return Search(**self._given | changes)

    def __setattr__(self, name: str, value: Any) -> None:
        if "_given" in vars(self):
            raise AttributeError(f"a Search cannot be changed: use search.replace({name}=...)")
        object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        settings = (f"{name}={getattr(self, name)!r}" for name in self._given)
        return f"Search({', '.join(settings)})"


def penalties_of(search: Search) -> dict[Penalty, float]:
    return check_penalties(search.penalties, search.recipe)


def tolerance_of(search: Search) -> tuple[float, float]:
    return search.tolerance or DEFAULT_TOLERANCE


def settings_of(search: Search) -> dict[str, Any]:
    """Return the settings as JSON, less `map`, `checkpoint` and `callback`, so that those leave no mark."""
    return {
        **{name: getattr(search, name) for name in ("recipe", *_RECIPES[search.recipe], "max_evals", "gamma")},
        "tolerance": None if search.tolerance is None else list(search.tolerance),
        "penalties": [[describe(function), weight] for function, weight in penalties_of(search).items()],
        "configure": None if search.configure is None else describe(search.configure),
    }
