"""The operators that `make_toolbox` registers, as plain functions in DEAP's calling convention."""

from .evolution import (
    cx_one_point,
    init_hypothesis,
    mut_mixed,
    mut_near_replica,
    mut_replace,
    random_region,
    sel_rank_roulette,
    sel_roulette,
)

__all__ = [
    "cx_one_point",
    "init_hypothesis",
    "mut_mixed",
    "mut_near_replica",
    "mut_replace",
    "random_region",
    "sel_rank_roulette",
    "sel_roulette",
]
