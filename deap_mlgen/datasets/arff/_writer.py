"""ARFF for MULAN (labels last, and named by an XML file) and for MEKA (labels first, and counted by -C)."""

import json
from collections.abc import Iterator

from ..._common.matrices import is_sparse
from .._columns import DEFAULT_DATE_FORMAT, Input
from .._dataset import Dataset, check_distinct, described
from .._formats import Layout
from .._spelling import Speller, code_speller, dense_lines, sparse_rows, spell_number
from ._dates import DatePattern
from ._header import OWN_LABELS, PARENTS, plain_relation
from ._syntax import quote


def arff_lines(dataset: Dataset, layout: Layout) -> Iterator[str]:
    """Yield sparse rows if `X` is sparse."""
    check_distinct(dataset)
    is_meka = layout.format == "meka"
    relation = plain_relation(dataset.relation or "") or "dataset"
    if is_meka:
        yield f"{OWN_LABELS}\n"
        relation = f"{relation.replace(':', '_')}: -C {dataset.n_labels}"  # MEKA takes all after a colon for options
    if is_meka and dataset.label_parents:
        yield f"{PARENTS}{json.dumps(dataset.label_parents)}\n"
    declared = {each.name: _declare(each) for each in described(dataset)}
    inputs = [f"@attribute {quote(name)} {kind}\n" for name, (kind, _) in declared.items()]
    labels = [f"@attribute {quote(name)} {{0,1}}\n" for name in dataset.label_names]
    yield from (f"@relation {quote(relation)}\n\n", *(labels + inputs if is_meka else inputs + labels), "\n@data\n")
    spellers = [speller for _, speller in declared.values()]
    if is_sparse(dataset.X):
        yield from _sparse(dataset, spellers, is_meka)
    else:
        yield from dense_lines(dataset, spellers, "?", ",", is_meka)


def _declare(column: Input) -> tuple[str, Speller]:
    if column.kind == "date":
        pattern = DatePattern(column.date_format or DEFAULT_DATE_FORMAT)
        return f"date {quote(pattern.pattern)}", lambda value: quote(pattern.spell(value))
    if column.categories is None:
        return "numeric", spell_number
    texts = list(map(quote, column.categories))
    return "string" if column.kind == "string" else f"{{{','.join(texts)}}}", code_speller(texts)


def _sparse(dataset: Dataset, spellers: list[Speller], labels_first: bool) -> Iterator[str]:
    first_input, first_label = (dataset.n_labels, 0) if labels_first else (0, dataset.n_features)
    # Weka loses a string that a sparse row leaves out.
    strings = {column: 0.0 for column, kind in enumerate(dataset.feature_kinds) if kind == "string"}
    for columns, values, labels in sparse_rows(dataset):
        inputs = strings | dict(zip(columns, values, strict=True))
        cells = [(first_input + at, spellers[at](value) if value == value else "?") for at, value in inputs.items()]
        cells += [(first_label + label, "1") for label in labels]
        yield f"{{{','.join(f'{index} {text}' for index, text in sorted(cells))}}}\n"
