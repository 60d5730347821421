"""The rules that some settings ask for, and the targets that they forbid."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import measures
from ..._common.checks import check_integer, within
from ..._common.hierarchy import Hierarchy, ancestors, check_exclusive, some_names
from ...hypothesis import Rules
from .._penalties import Penalty, repeated_labels
from ._target import SPLITS, Labels, StageLabels, Target
from ._twin import Original

_CHILD_SHARE = 0.3  # of its parent's rows
_BRANCHING = (0.7, 1.4)  # the range of a factor on each level's share of the labels


def is_depth(hierarchy: object) -> bool:
    return isinstance(hierarchy, Integral)


def check_depth(depth: Any, n_labels: int) -> None:
    check_integer("hierarchy, as a depth,", depth, 1, n_labels, high_name="n_labels")


def random_tree(
    depth: int, names: Sequence[str], exclusive: Any, frequencies: Sequence[float], rng: np.random.Generator
) -> Hierarchy:
    """Return trees with this many levels, each larger than the last by about one factor. Common labels come first.

    A label is placed under none that it excludes. Every label of a level has a child before any has a second.
    """
    n_labels, groups = len(names), check_exclusive("exclusive", exclusive, names)
    check_depth(depth, n_labels)
    weights = max(n_labels ** (1 / depth) - 1, 1.2) ** np.arange(1.0 - depth, 1) * rng.uniform(*_BRANCHING, depth)
    least = min(n_labels // depth, 2)  # a lone root would be on every row that has a label
    ends = least * np.arange(1, depth) + (n_labels - least * depth) * weights.cumsum()[:-1] / weights.sum()
    labels = np.argsort(np.negative(frequencies or [0] * n_labels), kind="stable")
    levels = [level.tolist() for level in np.split(labels, ends.astype(int))]
    tree, paths = {}, {label: {label} for label in levels[0]}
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
            tree[label], paths[label] = (parent,), paths[parent] | {label}
    return tree


def make_rules(
    names: Sequence[str], hierarchy: Any, exclusive: Any, frequencies: Sequence[float], original: Original | None
) -> Rules:
    """Return these rules, with those that follow from the frequencies, and from a twin's repeated labels."""
    asked = Rules(names, hierarchy, exclusive)
    if len(frequencies) != len(names):  # there are none, or the targets refuse them
        return asked
    shares = np.array(frequencies)
    for labels, above in _limits(asked):
        total, most = shares[labels].sum(), shares[above].min(initial=1)
        if not within(max(total - most, 0), 0):
            room = f"that of {some_names(above, names)}, {most:g}" if above else "1"
            raise ValueError(
                f"the rules forbid these frequencies: that of {some_names(labels, names)} can be at most {room}, and "
                f"is {total:g}" + " together" * (len(labels) > 1)
            )
    if original is None:  # a child that is as common as its parent is on the same rows
        pairs = [(child, parent) for child, parents in asked.hierarchy.items() for parent in parents]
        repeats = {child: parent for child, parent in pairs if 0 < shares[child] == shares[parent] < 1}
    else:
        repeats = {label: original.same_as[label] for label in original.repeats}
    always, never = np.flatnonzero(shares == 1), np.flatnonzero(shares == 0)
    return Rules(names, asked.hierarchy, asked.exclusive, repeats=repeats, always=always, never=never)


def usual_sizes(rules: Rules) -> NDArray[np.float64]:
    """Return about how common the rules leave each label, beside one that they do not touch."""
    sizes = np.ones(rules.n_labels)
    for label in rules.order:
        for source in rules.needs.get(label, ()):
            sizes[label] *= _CHILD_SHARE * sizes[source]
    return sizes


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
    for child, parents in rules.hierarchy.items():
        forced += [(odds[child] / odds[each], [child, each]) for each in parents if child in odds and each in odds]
    for group in rules.exclusive:
        pair = sorted(odds.keys() & group, key=odds.__getitem__)[-2:]
        forced += [(odds[pair[0]] * odds[pair[1]], pair)] if len(pair) == 2 else []
    square, pair = max(forced)
    return min(math.sqrt(square), 1), pair


def refuse_forbidden(rules: Rules, targets: Sequence[Target], frequencies: Sequence[float]) -> None:
    """Raise a `ValueError` for a target that no labels under these rules can meet."""
    most = _most_labels(rules) if rules.exclusive else math.inf
    groups = some_names(dict.fromkeys(label for group in rules.exclusive for label in group), rules.names)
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


class Violations(Target):
    """The share of the rows that break a rule. The search has nothing to do for it, but the report checks it."""

    judged_on = SPLITS

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.measure, self.name, self.value, self.tolerance = None, "violations", 0, 0

    def terms(self, n_rows: int) -> dict[str, Any]:
        return {}

    def _measure(self, Y: Labels) -> float:
        return measures.violations(Y, hierarchy=self._rules.hierarchy, exclusive=self._rules.exclusive)

    def _dropped_penalties(self) -> Collection[Penalty]:
        return [repeated_labels] if self._rules.repeats else []

    def _of_stage(self, stage: StageLabels) -> Target:
        return self
