"""ARFF for MULAN (labels last, and named by an XML file) and for MEKA (labels first, and counted by -C)."""

from collections.abc import Iterator

from .._blocks import Speller, code_speller, dense_blocks, sparse_rows, spell_inputs
from .._dataset import Dataset
from .._dates import DEFAULT_PATTERN, DatePattern
from .._labels import check_distinct
from .._layout import Layout
from .._numbers import spell_number
from ._header import OWN_LABELS, plain_relation
from ._syntax import quote


def arff_lines(dataset: Dataset, layout: Layout) -> Iterator[str]:
    """Yield sparse rows if `X` is sparse."""
    check_distinct(dataset.feature_names, dataset.label_names)
    is_meka, relation = layout.format == "meka", plain_relation(dataset.relation or "") or "dataset"
    if is_meka:
        yield f"{OWN_LABELS}\n"
        relation = f"{relation.replace(':', '_')}: -C {dataset.n_labels}"  # MEKA takes all after a colon for options
    declared = [_declare(dataset, *pair) for pair in zip(dataset.feature_names, dataset.feature_kinds, strict=True)]
    inputs = [(name, kind) for name, (kind, _) in zip(dataset.feature_names, declared, strict=True)]
    labels = [(name, "{0,1}") for name in dataset.label_names]
    yield f"@relation {quote(relation)}\n\n"
    yield from (
        f"@attribute {quote(name)} {kind}\n" for name, kind in (labels + inputs if is_meka else inputs + labels)
    )
    yield "\n@data\n"
    rows = _sparse if hasattr(dataset.X, "tocsr") else _dense
    yield from rows(dataset, [speller for _, speller in declared], is_meka)


def _declare(dataset: Dataset, name: str, kind: str) -> tuple[str, Speller]:
    if kind == "numeric":
        return kind, spell_number
    if kind == "date":
        pattern = DatePattern(dataset.date_formats.get(name, DEFAULT_PATTERN))
        return f"date {quote(pattern.pattern)}", lambda value: quote(pattern.spell(value))
    texts = [quote(text) for text in dataset.categories[name]]
    return kind if kind == "string" else f"{{{','.join(texts)}}}", code_speller(texts)


def _dense(dataset: Dataset, spellers: list[Speller], labels_first: bool) -> Iterator[str]:
    for X, Y in dense_blocks(dataset):
        for cells, row in zip(spell_inputs(X, spellers, "?"), Y.tolist(), strict=True):
            labels = list(map("01".__getitem__, row))
            yield ",".join(labels + cells if labels_first else cells + labels) + "\n"


def _sparse(dataset: Dataset, spellers: list[Speller], labels_first: bool) -> Iterator[str]:
    first_input, first_label = (dataset.n_labels, 0) if labels_first else (0, dataset.n_features)
    # Weka loses a string that a sparse row leaves out.
    strings = {column: 0.0 for column, kind in enumerate(dataset.feature_kinds) if kind == "string"}
    for columns, values, labels in sparse_rows(dataset):
        inputs = strings | dict(zip(columns, values, strict=True))
        cells = [(first_input + at, spellers[at](value) if value == value else "?") for at, value in inputs.items()]
        cells += [(first_label + label, "1") for label in labels]
        yield f"{{{','.join(f'{index} {text}' for index, text in sorted(cells))}}}\n"
