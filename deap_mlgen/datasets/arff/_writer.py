"""ARFF for MULAN (labels last, and named by an XML file) and for MEKA (labels first, and counted by -C)."""

from typing import TextIO

from .._blocks import Speller, code_speller, dense_blocks, sparse_rows, spell_inputs
from .._dataset import Dataset
from .._dates import DEFAULT_PATTERN, DatePattern
from .._labels import check_distinct
from .._layout import Layout, column_order
from .._numbers import spell_number
from ._header import OWN_LABELS, plain_relation
from ._syntax import quote


def write_arff(dataset: Dataset, file: TextIO, layout: Layout) -> None:
    """Write sparse rows if `X` is sparse."""
    check_distinct(dataset.feature_names, dataset.label_names)
    first = 0 if layout.format == "meka" else dataset.n_features
    label_columns = layout.label_columns or tuple(range(first, first + dataset.n_labels))
    order = column_order(dataset.n_features, label_columns)
    relation = plain_relation(dataset.relation or "") or "dataset"
    if layout.format == "meka":
        file.write(f"{OWN_LABELS}\n")
        count = dataset.n_labels if label_columns[0] == 0 else -dataset.n_labels
        relation = f"{relation.replace(':', '_')}: -C {count}"  # MEKA takes all after the first colon for options
    inputs = [_declare(dataset, *pair) for pair in zip(dataset.feature_names, dataset.feature_kinds, strict=True)]
    names = [*dataset.feature_names, *dataset.label_names]
    types = [declared for declared, _ in inputs] + ["{0,1}"] * dataset.n_labels
    file.write(f"@relation {quote(relation)}\n\n")
    file.writelines(f"@attribute {quote(names[column])} {types[column]}\n" for column in order)
    file.write("\n@data\n")
    write_rows = _write_sparse if hasattr(dataset.X, "tocsr") else _write_dense
    write_rows(dataset, file, [speller for _, speller in inputs], order)


def _declare(dataset: Dataset, name: str, kind: str) -> tuple[str, Speller]:
    if kind == "numeric":
        return kind, spell_number
    if kind == "date":
        pattern = DatePattern(dataset.date_formats.get(name, DEFAULT_PATTERN))
        return f"date {quote(pattern.pattern)}", lambda value: quote(pattern.spell(value))
    texts = [quote(text) for text in dataset.categories[name]]
    return kind if kind == "string" else f"{{{','.join(texts)}}}", code_speller(texts)


def _write_dense(dataset: Dataset, file: TextIO, spellers: list[Speller], order: list[int]) -> None:
    for X, Y in dense_blocks(dataset):
        for cells, labels in zip(spell_inputs(X, spellers, "?"), Y.tolist(), strict=True):
            cells += map("01".__getitem__, labels)
            file.write(",".join(map(cells.__getitem__, order)) + "\n")


def _write_sparse(dataset: Dataset, file: TextIO, spellers: list[Speller], order: list[int]) -> None:
    position = {column: index for index, column in enumerate(order)}
    # Weka loses a string that a sparse row leaves out.
    strings = {column: 0.0 for column, kind in enumerate(dataset.feature_kinds) if kind == "string"}
    for columns, values, labels in sparse_rows(dataset):
        inputs = strings | dict(zip(columns, values, strict=True))
        cells = [(position[at], spellers[at](value) if value == value else "?") for at, value in inputs.items()]
        cells += [(position[dataset.n_features + label], "1") for label in labels]
        file.write(f"{{{','.join(f'{index} {text}' for index, text in sorted(cells))}}}\n")
