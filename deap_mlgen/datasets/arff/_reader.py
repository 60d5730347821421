"""ARFF, with the labels named by a MULAN XML file, MEKA's -C option, KEEL's or Clus's header, or the caller."""

from pathlib import Path
from typing import Any

import numpy as np

from .._dataset import Dataset, Input, assemble, without_inputs
from .._labels import label_code, label_columns, wrong_label
from .._layout import Layout
from .._matrices import column_of, ones_at
from .._messages import option, refusal, show, warn
from .._options import Options
from .._source import Source
from ._header import MEKA_OPTION, Attribute, Header, plain_relation, read_header
from ._mulan_xml import find_xml, read_xml, xml_beside
from ._rows import RowReader


def read_arff(source: Source, options: Options) -> tuple[Dataset, Layout]:
    with source.text() as file:
        header = read_header(file)
        format, columns, parents = _find_labels(source.path, header, options)
        attributes = list(header.attributes)
        for column in columns:
            attributes[column] = _as_label(attributes[column])
        reader = RowReader(attributes, options.missing_labels is not None)
        X, Y = reader.read(file, header.data_line)
    inputs, labels = list[Input](), [attributes[column] for column in columns]
    for each, group in zip(attributes, reader.group, strict=True):
        if each.kind != "label":
            first = _drop_unused_zero(X, len(inputs)) if each.kind == "string" else 0
            texts = list(reader.decoders[group].codes)[first:] if each.kind in ("nominal", "string") else None
            inputs.append(Input(each.name, each.kind, texts, each.date_pattern.pattern if each.date_pattern else None))
    details = {"label_names": [each.name for each in labels], "label_parents": parents}
    relation, lines = plain_relation(header.relation), np.array(reader.lines, dtype=np.int64)
    dataset = assemble(X, inputs, Y, relation=relation, sparse_labels=options.sparse_labels, **details)
    incomplete: Any = np.searchsorted(lines, reader.incomplete)
    for attribute in [each for each in attributes if each.classes is not None and format == "arff"][:1]:
        dataset, incomplete = _with_hierarchy(dataset, attribute, lines, options)
    settled = {"has_odd_labels": any(sorted(each.values) != ["0", "1"] for each in labels)}
    return dataset, Layout(format, settled=settled, n_header_lines=header.data_line, lines=lines, incomplete=incomplete)


def _find_labels(path: Path, header: Header, options: Options) -> tuple[str, list[int], dict[str, str]]:
    names = [attribute.name for attribute in header.attributes]
    labels, meka = options.labels, MEKA_OPTION.search(header.relation)
    if not options.finds_labels:
        return "mulan", [], {}
    if labels is None and (header.outputs or any(each.classes is not None for each in header.attributes)):
        return "arff", label_columns(names, header.outputs, "KEEL's @outputs"), {}
    if labels is None and options.format != "meka":
        labels = find_xml(path)
        if labels and meka and header.ignores_xml and options.format != "mulan":
            warn(f"it says that -C gives its labels, so {labels.name} is not read; to use it, pass it as labels")
            labels = None
        elif labels is None and not meka and path.with_name("labels.xml").is_file():
            labels = path.with_name("labels.xml")
    if isinstance(labels, Path):
        listed, parents = read_xml(labels, path)
        return "mulan", label_columns(names, listed, labels.name), parents
    if labels is not None:
        return "meka" if meka and int(meka[1]) == labels else "mulan", label_columns(names, labels), {}
    if meka and options.format != "mulan":
        return "meka", label_columns(names, int(meka[1]), f"the relation's -C {meka[1]}"), {}
    if not options.needs_labels and options.format == "arff":
        return "mulan", [], {}
    lacking = {"mulan": f"no {xml_beside(path).name} beside it", "meka": "no -C option in its relation"}
    reason = lacking.get(options.format or "") or " and ".join(lacking.values())
    way_out = f"pass {option('labels')} as n (the first n), -n (the last n), their names or the path of an XML file"
    raise refusal(f"cannot tell which attributes are labels: there is {reason}; {way_out}")


def _with_hierarchy(dataset: Dataset, attribute: Attribute, lines: Any, options: Options) -> tuple[Dataset, list[int]]:
    """Turn Clus's hierarchical attribute from an input into labels. Also return the rows in which it is missing.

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


def _as_label(attribute: Attribute) -> Attribute:
    values = attribute.classes or attribute.values
    meanings = [code == 1 if (code := label_code(value)) in (-1, 0, 1) else None for value in values]
    if attribute.kind == "date" or None in meanings or len(set(meanings)) < len(meanings):
        found = f"the {len(meanings)} values {show(', '.join(values))}" if meanings else "a date"
        problem = f"label {attribute.name!r} is not binary: expected the values 0 and 1, found {found}"
        raise refusal(f"{problem}; if it is not a label, pass the right ones as {option('labels')}", attribute.line)
    return attribute._replace(kind="label")


def _drop_unused_zero(X: Any, column: int) -> int:
    """Lower a string input's codes by one if no row has code 0, and return by how much they were lowered."""
    array, cells = (X, np.s_[:, column]) if isinstance(X, np.ndarray) else (X.data, X.indices == column)
    is_unused = np.count_nonzero(array[cells]) == X.shape[0]
    array[cells] -= is_unused
    return int(is_unused)
