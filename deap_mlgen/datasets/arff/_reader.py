"""ARFF, with the labels named by a MULAN XML file, MEKA's -C option or the caller."""

from pathlib import Path
from typing import Any

import numpy as np

from .._dataset import Dataset
from .._labels import label_code, label_columns
from .._layout import Layout
from .._numbers import too_long
from .._options import Options, option
from .._source import Source, show, warn
from ._clus import with_hierarchy
from ._header import MEKA_OPTION, Attribute, Header, plain_relation, read_header
from ._mulan_xml import find_xml, read_xml, xml_beside
from ._rows import RowReader
from ._values import StringDecoder


def read_arff(source: Source, options: Options) -> tuple[Dataset, Layout]:
    with source.text() as file:
        header = read_header(source, file)
        with source.naming():
            format, columns, parents = _find_labels(source.path, header, options)
        for column in columns:
            with source.naming(header.attributes[column].line):
                _check_binary(header.attributes[column])
        reader = RowReader(source, header, columns, options.missing_labels is not None)
        X, Y = reader.read(file)
    if reader.omits_strings:
        warn(f"{source.path}: a sparse row leaves out a string attribute, which is read as empty text")
    if reader.rounded:
        line, name, text = reader.rounded
        warn(f"{source.path}, line {line}: {too_long(text)}; declare {name!r} as a string to keep it")
    input_columns = sorted(set(range(len(header.attributes))).difference(columns))
    inputs = [header.attributes[column] for column in input_columns]
    categories = {}
    for place, (column, attribute) in enumerate(zip(input_columns, inputs, strict=True)):
        decoder = reader.decoders[column]
        if isinstance(decoder, StringDecoder):
            categories[attribute.name] = list(decoder.codes)[_drop_unused_zero(X, place) :]
        elif attribute.kind == "nominal":
            categories[attribute.name] = list(attribute.values)
    with source.naming():
        dataset = Dataset(
            X,
            Y,
            feature_names=[attribute.name for attribute in inputs],
            label_names=[header.attributes[column].name for column in columns],
            sparse_labels=options.sparse_labels,
            categories=categories,
            feature_kinds=["string" if each.kind == "hierarchical" else each.kind for each in inputs],
            date_formats={each.name: each.date_pattern.pattern for each in inputs if each.date_pattern},
            label_parents=parents,
            relation=plain_relation(header.relation),
        )
    lines = np.array(reader.lines, dtype=np.int64)
    for attribute in [each for each in inputs if each.kind == "hierarchical" and format == "arff"][:1]:
        with source.naming(lines):
            dataset, reader.incomplete = with_hierarchy(dataset, attribute, options)
    settled = {"has_odd_labels": any(sorted(header.attributes[at].values) != ["0", "1"] for at in columns)}
    layout = Layout(format, settled=settled, n_header_lines=header.data_line, lines=np.column_stack([lines, lines]))
    return dataset, layout._replace(incomplete=reader.incomplete)


def _find_labels(path: Path, header: Header, options: Options) -> tuple[str, tuple[int, ...], dict[str, str]]:
    names = [attribute.name for attribute in header.attributes]
    labels, meka = options.labels, MEKA_OPTION.search(header.relation)
    if not options.finds_labels:
        return "mulan", (), {}
    if labels is None and (header.outputs or any(each.kind == "hierarchical" for each in header.attributes)):
        return "arff", label_columns(names, header.outputs, "KEEL's @outputs"), {}
    if labels is None and options.format != "meka":
        labels = find_xml(path)
        if meka and header.ignores_xml and options.format != "mulan":
            if labels is not None:
                warn(
                    f"{path} says that -C gives its labels, so {labels.name} is not read; to use it, pass it as labels"
                )
            labels = None
        elif labels is None and not meka and path.with_name("labels.xml").is_file():
            labels = path.with_name("labels.xml")
    if isinstance(labels, Path):
        listed, parents = read_xml(labels, path)
        return "mulan", label_columns(names, listed, labels.name), parents
    if labels is not None:
        is_meka = isinstance(labels, int) and meka and int(meka[1]) == labels
        return "meka" if is_meka else "mulan", label_columns(names, labels), {}
    if meka and options.format != "mulan":
        return "meka", label_columns(names, int(meka[1]), f"the relation's -C {meka[1]}"), {}
    if not options.needs_labels and options.format == "arff":
        return "mulan", (), {}
    lacking = {"mulan": f"no {xml_beside(path).name} beside it", "meka": "no -C option in its relation"}
    reason = lacking.get(options.format or "") or " and ".join(lacking.values())
    raise ValueError(
        f"cannot tell which attributes are labels: there is {reason}; "
        f"pass {option('labels')} as n (the first n), -n (the last n), their names or the path of an XML file"
    )


def _check_binary(attribute: Attribute) -> None:
    meanings = [None if (code := label_code(value)) != code else code and max(code, 0) for value in attribute.values]
    if attribute.kind == "date" or None in meanings or len(set(meanings)) < len(meanings):
        found = f"the {len(meanings)} values {show(', '.join(attribute.values))}" if meanings else "a date"
        raise ValueError(
            f"label {attribute.name!r} is not binary: expected the values 0 and 1, found {found}; "
            f"if it is not a label, pass the right ones as {option('labels')}"
        )


def _drop_unused_zero(X: Any, column: int) -> int:
    """Lower a string input's codes by one if no row has code 0, and return by how much they were lowered."""
    array, cells = (X, np.s_[:, column]) if isinstance(X, np.ndarray) else (X.data, X.indices == column)
    if np.count_nonzero(array[cells]) < X.shape[0]:
        return 0
    array[cells] -= 1
    return 1
