"""Rules, which have the last word on a row's labels.

Each becomes conditions on a label: others that it needs, and others that bar it. In one pass over the labels, each is
cut down to the rows that its conditions allow. That takes only bits, so a search never needs another label's depths.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._common.checks import check_integer
from .._common.hierarchy import (
    Hierarchy,
    ancestors,
    check_exclusive,
    check_hierarchy,
    default_names,
    label_finder,
    some_names,
)

if TYPE_CHECKING:
    from ._rules_kernel import Conditions

_FAR = 2.0**40  # past any jitter, and yet a sum with another depth keeps that one's first digits


class Rules:
    """A label holds where its shape does, all of its parents hold, and no earlier label of its groups holds.

    A label counts as no earlier than its ancestors. Rules never change, and compare by value.

    Args:
        labels: their number, or their names.
        hierarchy: `{child: parent or [parents]}`, by index or by name.
        exclusive: groups of labels, of each of which a row has at most one.
        repeats: `{label: another}`, for a label that is on the very rows of another, whatever its own shape.
        always, never: the labels that are on every row, and on none, whatever their shapes.

    Attributes:
        order: the labels, each after those that it depends on.
        sources: for each label, those that it needs, and then those that bar it.
        links_labels: whether any label has sources.

    Raises:
        ValueError: for an unknown label, a cycle, or a label that its own ancestors rule out.
    """

    def __init__(
        self,
        labels: int | Sequence[str],
        hierarchy: Mapping[Any, Any] | None = None,
        exclusive: Iterable[Iterable[int | str]] = (),
        *,
        repeats: Mapping[Any, Any] | None = None,
        always: Iterable[int | str] = (),
        never: Iterable[int | str] = (),
    ) -> None:
        names = list(labels) if isinstance(labels, Iterable) else default_names(check_integer("labels", labels, 1))
        self.names = names
        self.n_labels = len(names)
        self.hierarchy = check_hierarchy("hierarchy", hierarchy, names)
        self.exclusive = check_exclusive("exclusive", exclusive, names)
        find = label_finder("always or never", names)
        self.always = find(always)
        self.never = find(never)
        self.repeats = {label: others[0] for label, others in check_hierarchy("repeats", repeats, names).items()}
        self.free = sorted(set(range(self.n_labels)).difference(self.repeats, self.always, self.never))

        self.needs = self._find_needs()
        lineages = ancestors(self.needs, len(names))
        # This order decides who wins in a group, so stored hypotheses depend on it.
        self.order = sorted(range(len(names)), key=lambda label: (max(lineages[label]), len(lineages[label])))
        self._refuse_impossible()
        self._bars: list[list[int]] = [[] for _ in names]
        for group in self.exclusive:
            members = sorted((self.repeats.get(label, label) for label in group), key=self.order.index)
            for place, label in enumerate(members):
                self._bars[label] += members[:place]
        self.sources = [[*self.needs.get(label, ()), *bars] for label, bars in enumerate(self._bars)]
        self.links_labels = any(self.sources)

    def _find_needs(self) -> Hierarchy:
        """A repeat needs only the label that it repeats, which takes on its parents."""
        needs = {label: {leader} for label, leader in self.repeats.items()}
        for child, parents in self.hierarchy.items():
            leader = self.repeats.get(child, child)
            needs.setdefault(leader, set()).update({self.repeats.get(each, each) for each in parents} - {leader})
        return check_hierarchy("the hierarchy, with its repeated labels,", needs, self.names)

    def _refuse_impossible(self) -> None:
        lineages = ancestors(self.hierarchy, self.n_labels)
        for group in map(set, self.exclusive):
            for label in (child for child in self.hierarchy if len(lineages[child] & group) > 1):
                cause = "excludes its own ancestor" if label in group else "has ancestors that exclude each other"
                raise ValueError(
                    f"the label {self.names[label]!r} {cause}, so no row could have it: "
                    f"{some_names(sorted(lineages[label] & group), self.names)} are in one exclusive group"
                )

    def check_stages(self, sizes: Sequence[int]) -> None:
        """Raise a `ValueError` unless the labels can be decided in runs of these sizes, one after the other."""
        if sum(sizes) != self.n_labels:
            raise ValueError(f"the rules are for {self.n_labels} labels, but there are {sum(sizes)}")
        stages = np.repeat(range(len(sizes)), sizes)
        for label, needed in self.needs.items():
            if stages[max(needed)] > stages[label]:
                raise ValueError(
                    f"the label {self.names[label]!r} is in an earlier conditional stage than its parent "
                    f"{self.names[max(needed)]!r}; number the parents before their children"
                )

    def allows(self, label: int, held: NDArray[np.bool_]) -> NDArray[np.bool_] | np.bool_:
        """Return the rows that may have the label, given a line for each label with the rows that have it."""
        return held[list(self.needs.get(label, ()))].all(axis=0) & ~held[self._bars[label]].any(axis=0)

    def override(self, columns: NDArray[np.uint64], real_rows: NDArray[np.uint64]) -> None:
        """Replace, in the first labels' bitsets, the shapes that play no part."""
        columns[[label for label in (*self.always, *self.repeats) if label < len(columns)]] = real_rows
        columns[[label for label in self.never if label < len(columns)]] = 0

    def apply(self, columns: NDArray[np.uint64], real_rows: NDArray[np.uint64]) -> None:
        """Turn the bitsets of the first labels' shapes into those of the labels. Doing it twice changes nothing."""
        self.override(columns, real_rows)
        if self.links_labels:
            from ._rules_kernel import apply_conditions

            apply_conditions(self.conditions, columns)

    def tie_depths(self, depths: NDArray[np.float64]) -> None:
        """Give the labels whose shapes play no part the depths of what takes their place."""
        depths[list(self.repeats)] = depths[list(self.repeats.values())]
        depths[self.always, :] = _FAR
        depths[self.never, :] = -_FAR

    @cached_property
    def conditions(self) -> "Conditions":
        from ._rules_kernel import Conditions

        starts = np.cumsum([0, *map(len, self.sources)])
        sources = np.fromiter(chain(*self.sources), np.int64)
        return Conditions(np.array(self.order), starts, starts[1:] - list(map(len, self._bars)), sources)

    def dependents(self) -> NDArray[np.bool_]:
        """Return a matrix with a row for each label, which is True for the others that can change with it."""
        depends_on = np.zeros((self.n_labels, self.n_labels), bool)
        for label in self.order:
            sources = self.sources[label]
            depends_on[label] = depends_on[sources].any(axis=0)
            depends_on[label, sources] = True
        return depends_on.T.copy()

    def as_json(self) -> dict[str, Any]:
        """Return the arguments that make the same rules, by index."""
        return {
            "labels": self.n_labels,
            "hierarchy": {str(child): sorted(self.hierarchy[child]) for child in sorted(self.hierarchy)},
            "exclusive": self.exclusive,
            "repeats": {str(label): other for label, other in sorted(self.repeats.items())},
            "always": self.always,
            "never": self.never,
        }

    def __bool__(self) -> bool:
        return self.links_labels or len(self.free) < self.n_labels

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Rules) and self.as_json() == other.as_json())

    def __repr__(self) -> str:
        return f"Rules(**{self.as_json()})"
