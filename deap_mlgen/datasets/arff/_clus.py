"""Clus's hierarchical attribute, which holds all of a row's labels."""

from typing import Any

from .._dataset import Dataset, without_inputs
from .._labels import wrong_label
from .._matrices import column_of, ones_at
from .._messages import refusal, show
from .._options import Options
from ._header import Attribute


def with_hierarchy(dataset: Dataset, attribute: Attribute, lines: Any, options: Options) -> tuple[Dataset, list[int]]:
    """Turn the attribute from an input into labels. Also return the rows in which it is missing.

    An `@` parts a row's classes, and a class implies its ancestors. A tree is declared by paths, such as 01/02. A
    graph is declared by pairs of parent and child that start from `root`, and its rows name the children alone.
    """
    column, texts = dataset.feature_names.index(attribute.name), dataset.categories[attribute.name]
    paths = [value.split("/") for value in attribute.classes or "@".join(texts).split("@") if value]
    is_graph = all(len(path) == 2 for path in paths) and any(path[0] == "root" for path in paths)
    parents: dict[str, set[str]] = {}
    for path in paths:
        steps = path if is_graph else ["/".join(path[:depth]) for depth in range(1, len(path) + 1)]
        for parent, child in zip(["root", *steps], steps, strict=False):
            if child != "root":
                parents.setdefault(child, set()).update({parent} - {"root"})
    place, labels, incomplete = {name: label for label, name in enumerate(parents)}, [], []
    for row, code in enumerate(column_of(dataset.X, column).tolist()):
        if code != code and not options.missing_labels:
            raise refusal(wrong_label(attribute.name, "?"), lines[row])
        incomplete += [row] * (code != code)
        found, pending = set[str](), set() if code != code else set(texts[int(code)].split("@")) - {"", "root"}
        if unknown := pending - place.keys():
            raise refusal(f"expected a class that {attribute.name!r} declares, found {show(min(unknown))}", lines[row])
        while pending:
            found |= pending
            pending = set().union(*map(parents.__getitem__, pending)) - found
        labels += [(row, place[name]) for name in found]
    Y = ones_at([row for row, _ in labels], [label for _, label in labels], (dataset.n_samples, len(place)))
    tree = {} if is_graph else {child: min(above) for child, above in parents.items() if above}
    details = {"label_names": list(place), "label_parents": tree, "sparse_labels": options.sparse_labels}
    return without_inputs(dataset, [column], Y, **details), incomplete
