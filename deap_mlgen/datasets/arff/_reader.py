"""ARFF, with the labels named by a MULAN XML file, MEKA's -C option, KEEL's or Clus's header, or the caller."""

from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from ..._common.matrices import Floats, Integers, Matrix, column_of, ones_at
from .._cells import label_code
from .._columns import input_arguments, label_columns
from .._dataset import Dataset, Parents
from .._file import InputFile
from .._formats import Layout
from .._labels import binary_labels
from .._messages import refusal, show, warn
from .._mulan_xml import find_xml, read_xml, xml_beside
from .._options import Options
from ._header import MEKA_OPTION, Attribute, Header, plain_relation, read_header
from ._rows import read_rows


def read_arff(file: InputFile, options: Options) -> tuple[Dataset, Layout]:
    with file.text() as text:
        header = read_header(text)
        attributes = list(header.attributes.values())
        format, columns, parents = _find_labels(file.path, header, options)
        labels = [attributes[column] for column in columns]
        is_clus = format == "arff" and not header.outputs
        for attribute in () if is_clus else labels:
            _make_label(attribute)
        matrix, lines = read_rows(text, attributes, header.n_lines)
    if is_clus:
        parents = _class_graph(labels[0])
        names = list(parents)
        codes = column_of(matrix, columns[0])
        Y, incomplete = _with_ancestors(codes, labels[0], parents, lines, options.missing_labels)
    else:
        names = [each.name for each in labels]
        Y, incomplete = binary_labels(matrix[:, columns], names, lines, options.missing_labels)
    if header.parents and options.labels is None:
        parents = header.parents
    others = np.delete(np.arange(len(attributes)), columns)
    inputs = input_arguments([attributes[column].as_input() for column in others])
    dataset = Dataset(
        matrix[:, others],
        Y,
        **inputs,
        label_names=names,
        label_parents=parents,
        relation=plain_relation(header.relation),
        sparse_labels=options.sparse_labels,
    )
    layout = Layout(format, n_header_lines=header.n_lines, lines=lines, incomplete=incomplete, lists_labels=is_clus)
    layout.has_odd_labels = any(sorted(each.codes) != ["0", "1"] for each in labels)
    return dataset, layout


def _find_labels(path: Path, header: Header, options: Options) -> tuple[str, list[int], Parents]:
    """Return the format for the file's folds, the labels' columns, and their parents."""
    names = list(header.attributes)
    labels = options.labels
    meka = MEKA_OPTION.search(header.relation)
    count = int(meka[1]) if meka and options.format != "mulan" else None
    if labels is None:
        hierarchical = [name for name in names if header.attributes[name].classes is not None]
        if header.outputs or hierarchical:
            return "arff", label_columns(names, header.outputs or hierarchical[:1], "KEEL's @outputs"), {}
        labels = _find_declared(path, header, count, options)
    if not isinstance(labels, Path):
        return "meka" if labels == count else "mulan", label_columns(names, labels, "labels or -C"), {}
    listed, parents = read_xml(labels, path)
    if count and options.labels is None and abs(count) != len(listed):
        raise refusal(
            f"{labels.name} names {len(listed)} labels, and the relation says -C {count}; pass format= as 'mulan' to "
            "go by the XML file, or as 'meka' to go by -C"
        )
    return "mulan", label_columns(names, listed, labels.name), parents


def _find_declared(path: Path, header: Header, count: int | None, options: Options) -> Path | int:
    xml = find_xml(path)
    shared = path.with_name("labels.xml")
    if count and (not xml or options.format == "meka"):
        return count
    if count and xml and header.ignores_xml:
        warn(f"it says that -C gives its labels, so {xml.name} is not read; to use it, pass it as labels")
        return count
    if options.format != "meka" and (xml or shared.is_file()):
        return xml or shared
    if not options.needs_labels and options.format == "arff":
        return 0
    raise refusal(
        f"cannot tell which attributes are labels from {xml_beside(path).name} or from -C in the relation; pass "
        "labels= as n (the first n), -n (the last n), their names or the path of an XML file"
    )


def _make_label(attribute: Attribute) -> None:
    values = attribute.classes or list(attribute.codes)
    codes = set(map(label_code, values))
    if attribute.kind == "date" or len(codes) < len(values) or not (codes <= {0, 1} or codes <= {-1, 1}):
        raise refusal(
            f"label {attribute.name!r} is not binary: expected the values 0 and 1, found {values[:5] or 'a date'}; "
            "if it is not a label, pass the right ones as labels=",
            attribute.line,
        )
    attribute.kind = "label"


def _class_graph(attribute: Attribute) -> dict[str, list[str]]:
    """Return the parents of each class of Clus's hierarchical attribute.

    A tree is declared by paths, such as 01/02. A graph is declared by pairs of parent and child that start from `root`.
    """
    paths = attribute.classes or "@".join(attribute.codes).split("@")
    if any(path.startswith("root/") for path in paths):
        edges = [path.rpartition("/")[::2] for path in paths]
    else:
        edges = [edge for path in paths for edge in pairwise(["root", *accumulate(path.split("/"), "{}/{}".format)])]
    graph: dict[str, list[str]] = {}
    for parent, child in dict.fromkeys(edges):
        if child not in ("", "root"):
            graph.setdefault(child, []).extend({parent} - {"", "root"})
    return graph


def _with_ancestors(
    codes: Floats, attribute: Attribute, graph: Parents, lines: Integers, missing: str | None
) -> tuple[Matrix, Integers]:
    """Return the labels, and the rows in which they are missing. An `@` parts a row's classes."""
    _, incomplete = binary_labels(0 * codes[:, None], [attribute.name], lines, missing)
    texts, place, rows = [*attribute.codes, ""], {name: label for label, name in enumerate(graph)}, []
    for line, code in zip(lines, np.nan_to_num(codes, nan=-1).astype(int), strict=True):
        found = list(set(texts[code].split("@")) - {"", "root"})
        for name in found:  # which grows by the ancestors
            if name not in graph:
                raise refusal(f"expected a class that {attribute.name!r} declares, found {show(name)}", line)
            found += set(graph[name]).difference(found)
        rows.append([place[name] for name in found])
    return ones_at(rows, len(graph)), incomplete
