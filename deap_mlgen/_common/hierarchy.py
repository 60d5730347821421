"""Hierarchies and exclusive groups of labels, as users give them: by index or by name."""

import graphlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import Any, TypeAlias

Hierarchy: TypeAlias = dict[int, tuple[int, ...]]  # the parents of each label that has any; a child comes after them
Groups: TypeAlias = tuple[tuple[int, ...], ...]

_MOST_NAMES = 8


def check_hierarchy(argument: str, given: Any, names: Sequence[Hashable]) -> Hierarchy:
    """Resolve None, or `{child: parent or [parents]}`. Refuse an unknown label and a cycle."""
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{argument} must be a dict of {{child: parent or [parents]}}, got {given!r:.80}")
    find = label_finder(argument, names)
    graph: Hierarchy = {}
    for child, above in (given or {}).items():
        (index,) = find([child])
        above = sorted(above, key=str) if isinstance(above, Set) else above  # whose order differs between processes
        graph[index] = find([*graph.get(index, ()), *(above if _is_list(above) else [above])])
    try:
        order = list(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError as error:
        cycle = " > ".join(repr(names[label]) for label in error.args[1])
        raise ValueError(f"{argument} must have no loop, got the cycle {cycle}") from None
    return {label: graph[label] for label in order if graph.get(label)}


def check_exclusive(argument: str, given: Any, names: Sequence[Hashable]) -> Groups:
    """Resolve None, or a list of groups. Refuse an unknown label and a group of fewer than two."""
    given = () if given is None else given
    groups = list(given) if _is_list(given) else [given]
    if not all(map(_is_list, groups)):
        raise ValueError(f"{argument} must be a list of groups of labels, such as [[0, 1, 2]], got {given!r:.80}")
    find = label_finder(argument, names)
    resolved = tuple(tuple(sorted(find(group))) for group in groups)
    for group, labels in zip(groups, resolved, strict=True):
        if len(labels) < 2:
            raise ValueError(f"each group in {argument} must have two or more different labels, got {group!r}")
    return resolved


def ancestors(hierarchy: Hierarchy, n_labels: int) -> list[set[int]]:
    """Return each label with all the labels above it."""
    found = [{label} for label in range(n_labels)]
    for child, parents in hierarchy.items():
        found[child].update(*(found[parent] for parent in parents))
    return found


def hierarchy_depth(hierarchy: Hierarchy) -> int:
    """Return the number of labels on the longest path from a root, which is 1 for flat labels."""
    depths: dict[int, int] = {}
    for child, parents in hierarchy.items():
        depths[child] = 1 + max(depths.get(parent, 1) for parent in parents)
    return max(depths.values(), default=1)


def named_parents(hierarchy: Hierarchy, names: Sequence[str]) -> dict[str, str | tuple[str, ...]]:
    """Return the hierarchy as a dataset's `label_parents` holds it."""
    listed = {names[child]: tuple(names[parent] for parent in hierarchy[child]) for child in sorted(hierarchy)}
    return {child: above if len(above) > 1 else above[0] for child, above in listed.items()}


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def label_finder(argument: str, names: Sequence[Hashable]) -> Callable[[Iterable[Any]], tuple[int, ...]]:
    """Return a function that gives the indices of some labels, each once."""
    indices = range(len(names))
    # A file or a flag spells an index as text. Where labels are named by numbers, the names win.
    spelled = () if any(str(name).isdecimal() for name in names) else map(str, indices)
    place: dict[Any, int] = {label: index for labels in (indices, spelled, names) for index, label in enumerate(labels)}

    def find(label: Any) -> int:
        if isinstance(label, bool) or not isinstance(label, str | Integral) or label not in place:
            raise ValueError(
                f"{argument} names {label!r}, which is not one of the labels; give a name, such as {list(names[:3])}, "
                f"or an index below {len(names)}"
            )
        return place[label]

    return lambda labels: tuple(dict.fromkeys(map(find, labels)))


def default_names(n_labels: int) -> list[str]:
    return [f"y{label}" for label in range(n_labels)]


def some_names(labels: Iterable[Any], names: Sequence[str]) -> str:
    return some(repr(names[label]) for label in labels)


def some(texts: Iterable[str]) -> str:
    """Return the first few, and how many more there are."""
    listed = list(texts)
    return ", ".join(listed[:_MOST_NAMES]) + (f" and {len(listed) - _MOST_NAMES} more" if listed[_MOST_NAMES:] else "")
