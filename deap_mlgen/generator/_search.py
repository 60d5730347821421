"""The settings of the search."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from deap import base

from .._checks import check_choice, check_flag, check_integer, check_number, check_optional_function
from .._files import PathLike, check_path
from ..evolution._description import describe
from ..evolution._fitness import GAMMA, Penalty, check_penalties
from ..evolution._goal import DEFAULT_TOLERANCE
from ..evolution._loop import Callback, check_rates
from ..evolution._toolbox import check_tolerance

_RECIPES: dict[str, dict[str, Any]] = {
    "tuned": {"population_size": 10, "ngen": 10, "cxpb": 0.9, "mutpb": 0.7, "n_elites": 1, "refine": True},
    "paper": {"population_size": 100, "ngen": 100, "cxpb": 0.8, "mutpb": 0.8, "n_elites": 2, "refine": False},
}
_BY_RECIPE: Any = None


@dataclass(frozen=True)
class Search:
    """How `generate` searches. A setting left as None takes the recipe's value.

    Args:
        recipe: "tuned" meets the targets on all three splits; "paper" is the search of Luaces et al.
        population_size, ngen, cxpb, mutpb, n_elites: as in `evolve`.
        refine: whether the compiled local search runs. It can reach the targets alone, and so hide other operators.
        max_evals: a budget for the whole job, for evaluations and the moves of `refine` together.
        tolerance: the errors in cardinality and dependency that count as on target. None never stops early, and
            judges the result by the default.
        configure: `configure(toolbox)` runs before each search: the place to swap operators.
        penalties: `{function(Y): weight}`, in place of the recipe's own.
        map: an ordered map for evaluations and `refine`, such as a process pool's.
        checkpoint: a file written after each generation, from which a rerun resumes.
        gamma: the weight of the dependency in eq. 17, for the paper recipe.
        callback: as in `evolve`.

    Raises:
        ValueError: for a setting outside its range.
    """

    recipe: str = "tuned"
    _: KW_ONLY
    population_size: int = _BY_RECIPE
    ngen: int = _BY_RECIPE
    cxpb: float = _BY_RECIPE
    mutpb: float = _BY_RECIPE
    n_elites: int = _BY_RECIPE
    refine: bool = _BY_RECIPE
    max_evals: int | None = None
    tolerance: tuple[float, float] | None = DEFAULT_TOLERANCE
    configure: Callable[[base.Toolbox], object] | None = None
    penalties: Mapping[Penalty, float] | None = None
    map: Callable[..., Iterable[Any]] | None = None
    checkpoint: PathLike | None = None
    gamma: float = GAMMA
    callback: Callback | None = None

    def __post_init__(self) -> None:
        defaults = _RECIPES[check_choice("recipe", self.recipe, _RECIPES)]
        given = {
            name: default if getattr(self, name) is None else getattr(self, name) for name, default in defaults.items()
        }
        size = check_integer("population_size", given["population_size"], 1)
        n_elites = min(defaults["n_elites"], size - 1) if self.n_elites is None else self.n_elites
        cxpb, mutpb, n_elites = check_rates(size, given["cxpb"], given["mutpb"], n_elites)
        checked = {
            "population_size": size,
            "ngen": check_integer("ngen", given["ngen"], 0),
            "cxpb": cxpb,
            "mutpb": mutpb,
            "n_elites": n_elites,
            "refine": check_flag("refine", given["refine"]),
            "max_evals": None if self.max_evals is None else check_integer("max_evals", self.max_evals, size),
            "tolerance": None if self.tolerance is None else check_tolerance(self.tolerance),
            "penalties": None if self.penalties is None else check_penalties(self.penalties, self.recipe),
            "gamma": check_number("gamma", self.gamma, 0, 1),
        }
        for name in ("configure", "map", "callback"):
            check_optional_function(name, getattr(self, name))
        if self.checkpoint is not None:
            check_path("checkpoint", self.checkpoint)
        for name, value in checked.items():
            object.__setattr__(self, name, value)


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
