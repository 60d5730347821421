"""The rules that some settings ask for, and the targets that they forbid."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ..._common.checks import check_integer
from ..._common.hierarchy import Hierarchy, ancestors, check_exclusive, some_names
from ...hypothesis import Rules
from ._target import Target
from ._twin import Original

_ROUNDING = 1e-9
_BRANCHING = (0.7, 1.4)  # the range of a factor on each level's share of the labels


def is_depth(hierarchy: object) -> TypeGuard[int]:
    return isinstance(hierarchy, Integral)


def check_depth(depth: Any, n_labels: int) -> None:
    check_integer("hierarchy, as a depth,", depth, 1, n_labels, high_name="n_labels")


def random_tree(
    depth: int, names: Sequence[str], exclusive: Any, frequencies: Sequence[float], rng: np.random.Generator
) -> Hierarchy:
    """Return trees with this many levels, each larger than the last by about one factor. Common labels come first.

    A label is placed under none that it excludes. Every label of a level has a child before any has a second.
    """
    n_labels = len(names)
    groups = check_exclusive("exclusive", exclusive, names)
    check_depth(depth, n_labels)
    weights = max(n_labels ** (1 / depth) - 1, 1.2) ** np.arange(1.0 - depth, 1) * rng.uniform(*_BRANCHING, depth)
    least = min(n_labels // depth, 2)  # a lone root would be on every row that has a label
    ends = least * np.arange(1, depth) + (n_labels - least * depth) * weights.cumsum()[:-1] / weights.sum()
    labels = np.argsort(np.negative(frequencies or [0] * n_labels), kind="stable")
    levels = [level.tolist() for level in np.split(labels, ends.astype(int))]
    tree: Hierarchy = {}
    paths = {label: {label} for label in levels[0]}
    for above, level in pairwise(levels):
        for place, label in enumerate(level):
            rivals = {other for group in groups if label in group for other in group}
            tried = [*above[place : place + 1], *rng.permutation(above).tolist()]
            parent = next((each for each in tried if rivals.isdisjoint(paths[each])), None)
            if parent is None:
                raise ValueError(
                    f"the exclusive groups leave {names[label]!r} no parent in a random tree of depth {depth}; give "
                    "the hierarchy as {child: parent}"
                )
            tree[label] = (parent,)
            paths[label] = paths[parent] | {label}
    return tree


def make_rules(
    names: Sequence[str], hierarchy: Any, exclusive: Any, frequencies: Sequence[float], original: Original | None
) -> Rules:
    """Return these rules, with the labels that the frequencies make constant, and those that a twin repeats."""
    shares = np.array(frequencies[: len(names)])
    repeats: Any = original and {label: original.same_as[label] for label in original.repeats}
    always = np.flatnonzero(shares == 1)
    return Rules(names, hierarchy, exclusive, repeats=repeats, always=always, never=np.flatnonzero(shares == 0))


def _limits(rules: Rules) -> Iterator[tuple[list[int], list[int]]]:
    """Yield labels whose frequencies sum to no more than that of one other, or with none, to no more than 1."""
    for child, parents in rules.hierarchy.items():
        yield from (([child], [parent]) for parent in parents)
    lineages = ancestors(rules.hierarchy, rules.n_labels)
    for group in rules.exclusive:
        yield list(group), []
        yield from ((list(group), [above]) for above in set.intersection(*(lineages[label] for label in group)))


def forced_correlation(rules: Rules, frequencies: Sequence[float]) -> tuple[float, list[int]]:
    """Return the largest size of a correlation that the rules and the frequencies decide, and its pair of labels."""
    odds = {label: share / (1 - share) for label, share in enumerate(frequencies) if 0 < share < 1}
    forced: list[tuple[float, list[int]]] = [(0, [])]
    for labels, above in _limits(rules):
        pair = sorted(odds.keys() & labels, key=odds.__getitem__)[-2:] + [each for each in above if each in odds]
        if len(pair) > 1:
            first, second = pair[:2]
            forced.append((odds[first] / odds[second] if second in above else odds[first] * odds[second], pair[:2]))
    square, pair = max(forced)
    return min(math.sqrt(square), 1), pair


def _refuse_frequencies(rules: Rules, shares: NDArray[np.float64]) -> None:
    for labels, above in _limits(rules):
        total = shares[labels].sum()
        most = shares[above].min(initial=1)
        # Only a twin has repeats. Elsewhere a guard forbids them.
        is_repeat = len(labels) == 1 and 0 < total == most < 1 and not rules.repeats
        if total > most + _ROUNDING or is_repeat:
            raise ValueError(
                f"the rules forbid these frequencies: {some_names(labels, rules.names)} would be on {total:g} of the "
                f"rows, and must stay under the {most:g} of {some_names(above, rules.names) or 'all rows'}"
            )


def refuse_forbidden(rules: Rules, targets: Sequence[Target], frequencies: Sequence[float]) -> None:
    """Raise a `ValueError` for a target that no labels under these rules can meet."""
    if frequencies:
        _refuse_frequencies(rules, np.array(frequencies))
    most = _most_labels(rules) if rules.exclusive else math.inf
    groups = some_names(sorted(set().union(*rules.exclusive)), rules.names)
    correlation, pair = forced_correlation(rules, frequencies)
    for target in targets:
        if target.name == "cardinality" and target.value - target.tolerance > most:
            cause = f"the exclusive labels {groups} leave a row at most {most}"
        elif target.name == "dependency" and abs(target.value) > target.tolerance and most <= 1:
            cause = f"the exclusive labels {groups} leave a row only one, so the dependency is 0"
        elif target.name == "max_correlation" and target.value < correlation:
            cause = f"with these frequencies, the rules correlate {some_names(pair, rules.names)} by {correlation:.3f}"
        elif target.name == "mean_ir" and target.value == 1 and rules.hierarchy:
            cause = f"{rules.names[min(rules.hierarchy)]!r} is rarer than its parent, or else repeats it"
        else:
            continue
        raise ValueError(f"{target.name}={target.value:g} cannot be met: {cause}")


def _most_labels(rules: Rules) -> int:
    """Return a bound on a row's number of labels: the largest sum of frequencies within the limits."""
    from scipy import optimize, sparse

    limits = list(_limits(rules))
    matrix = sparse.lil_array((len(limits), rules.n_labels))
    for row, (labels, above) in enumerate(limits):
        matrix[row, labels + above] = [1] * len(labels) + [-1] * len(above)
    best = optimize.linprog(-np.ones(rules.n_labels), matrix, [not above for _, above in limits], bounds=(0, 1))
    return math.floor(1e-6 - best.fun)
