"""The names that rules bring for the labels."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from .._common.hierarchy import default_names, some
from ..hypothesis import Rules


def names_in_rules(hierarchy: Any, exclusive: Any, n_labels: int) -> Sequence[str]:
    """Return the names of rules that have their own for every label, with parents first. Others bring none."""
    if isinstance(hierarchy, str):
        raise ValueError(
            f"hierarchy must be a dict or a depth, got {hierarchy!r}; datasets.read_hierarchy reads a file"
        )
    names = list(dict.fromkeys(_mentioned([hierarchy, exclusive])))
    is_index = all(name.isdecimal() and int(name) < n_labels for name in names)
    if is_index or not set(names).isdisjoint(default_names(n_labels)):
        return ()
    if len(names) != n_labels:
        raise ValueError(
            f"the rules name {len(names)} labels, and n_labels is {n_labels}. From the last, they are "
            f"{some(map(repr, reversed(names)))}: mend any that is misspelt, or give all the labels' names"
        )
    order = Rules(names, hierarchy if isinstance(hierarchy, Mapping) else None).order
    return [names[label] for label in order]


def _mentioned(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _mentioned([(parents, child) for child, parents in value.items()])
    elif isinstance(value, Collection):
        for each in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from _mentioned(each)
