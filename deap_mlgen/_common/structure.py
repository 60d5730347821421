"""A hierarchy and exclusive groups, as users give them: by the labels' indices or by their names."""

import graphlib
import heapq
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

Label = int | str
Hierarchy = Mapping[Any, Label | Iterable[Label]]
Groups = Iterable[Iterable[Label]]

_MOST_NAMES = 8


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def check_hierarchy(name: str, hierarchy: Any) -> dict[Label, tuple[Label, ...]]:
    """Return each child with a tuple of its parents. A root may be listed, with None or no parents."""
    if not isinstance(hierarchy, Mapping):
        raise ValueError(f"{name} must be a dict of {{child: parent or [parents]}}, got {hierarchy!r:.80}")
    listed = {child: () if above is None else above for child, above in hierarchy.items()}
    return {child: tuple(above) if is_list(above) else (above,) for child, above in listed.items()}


def check_groups(name: str, groups: Any) -> tuple[tuple[Label, ...], ...]:
    listed = tuple(groups) if is_list(groups) else (None,)
    if not all(map(is_list, listed)):
        raise ValueError(f"{name} must be a list of groups of labels, as in [[0, 1], [2, 3, 4]], got {groups!r:.80}")
    return tuple(map(tuple, listed))


class LabelIndex:
    """Finds labels by name or by index. Text of digits that is no name is an index, since flags and keys are text."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.places = {str(place): place for place in range(len(names))} | {name: i for i, name in enumerate(names)}

    def find(self, label: object, origin: str) -> int:
        if isinstance(label, str) and label in self.places:
            return self.places[label]
        if isinstance(label, Integral) and not isinstance(label, bool) and int(label) in range(len(self.names)):
            return int(label)
        raise ValueError(
            f"{origin} names the label {label!r}, which is not one of the {len(self.names):,} labels: give an index "
            f"from 0, or one of {some_names(range(len(self.names)), self.names)}"
        )


def index_hierarchy(hierarchy: Any, names: Sequence[str]) -> dict[int, tuple[int, ...]]:
    """Return the indices of each child's parents, by the child's."""
    index, parents = LabelIndex(names), dict[int, set[int]]()
    for child, above in check_hierarchy("hierarchy", {} if hierarchy is None else hierarchy).items():
        parents.setdefault(index.find(child, "hierarchy"), set()).update(
            index.find(each, "hierarchy") for each in above
        )
    return {child: tuple(sorted(parents[child])) for child in sorted(parents) if parents[child]}


def index_groups(exclusive: Any, names: Sequence[str]) -> tuple[tuple[int, ...], ...]:
    """Return the indices of each group's labels."""
    index = LabelIndex(names)
    groups = [sorted(index.find(each, "exclusive") for each in group) for group in check_groups("exclusive", exclusive)]
    for group in groups:
        if len(set(group)) < max(len(group), 2):
            raise ValueError(
                f"an exclusive group needs two or more labels, each once, got [{some_names(group, names)}]"
            )
    return tuple(map(tuple, groups))


def parents_first(parents: Mapping[int, Iterable[int]], names: Sequence[str]) -> list[int]:
    """Return all labels, each after its parents, and otherwise in their own order."""
    sorter = graphlib.TopologicalSorter({label: parents.get(label, ()) for label in range(len(names))})
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = " > ".join(repr(names[label]) for label in error.args[1])
        raise ValueError(f"hierarchy has a cycle, in which each label is a parent of the next: {cycle}") from None
    order, ready = [], list[int]()
    while sorter.is_active():
        for label in sorter.get_ready():
            heapq.heappush(ready, label)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order


def some_names(labels: Iterable[Any], names: Sequence[str]) -> str:
    listed = [repr(names[label]) for label in labels]
    return ", ".join(listed[:_MOST_NAMES]) + (
        f" and {len(listed) - _MOST_NAMES:,} more" if listed[_MOST_NAMES:] else ""
    )
