"""The recipes: each is a loss, and the settings of the loop that go with it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._common.checks import check_choice, check_number
from ._operators import sel_rank_roulette, sel_roulette
from ._penalties import GAMMA, PAPER_PENALTIES, TUNED_PENALTIES, Penalty


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    defaults: Mapping[str, Any]  # of `Search`
    penalties: Mapping[Penalty, float]
    select: Callable[..., list[Any]] = sel_roulette
    targets_first: bool  # the loss that is under 1 on target, and not eq. 17
    all_splits: bool  # are searched on, and not just the training rows
    joint_stages: bool  # the second conditional stage measures all labels, and not just its own
    central_apexes: bool  # so that every face of a pyramid cuts through the rows, and the label stays nonlinear

    def __reduce__(self) -> tuple[Any, ...]:
        return find_recipe, (self.name,)


_TUNED = Recipe(
    name="tuned",
    defaults={"population_size": 10, "ngen": 10, "cxpb": 0.9, "mutpb": 0.7, "n_elites": 1, "refine": True},
    penalties=TUNED_PENALTIES,
    targets_first=True,
    all_splits=True,
    joint_stages=True,
    central_apexes=True,
)
# The paper gives the operators and the loss, and none of these numbers.
_PAPER = Recipe(
    name="paper",
    defaults={"population_size": 100, "ngen": 100, "cxpb": 0.8, "mutpb": 0.8, "n_elites": 2, "refine": False},
    penalties=PAPER_PENALTIES,
    targets_first=False,
    all_splits=False,
    joint_stages=False,
    central_apexes=False,
)
_PAPER_LONG = replace(
    _PAPER,
    name="paper-long",
    defaults={"population_size": 200, "ngen": 1_000, "cxpb": 0.8, "mutpb": 0.2, "n_elites": 10, "refine": False},
    select=sel_rank_roulette,
)
RECIPES = {recipe.name: recipe for recipe in (_TUNED, _PAPER, _PAPER_LONG)}


def find_recipe(name: Any) -> Recipe:
    return RECIPES[check_choice("recipe", name, RECIPES)]


def check_gamma(gamma: Any, recipe: Recipe) -> float:
    gamma = check_number("gamma", gamma, 0, 1)
    if recipe.targets_first and gamma != GAMMA:
        raise ValueError(
            f"gamma must be left at {GAMMA} outside the paper recipe, which alone uses eq. 17, got {gamma}"
        )
    return gamma
