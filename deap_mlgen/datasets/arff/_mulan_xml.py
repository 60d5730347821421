"""MULAN's XML file, which names the labels."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._dataset import Dataset
from .._layout import COMPRESSIONS, Layout, without_compression
from .._limits import MAX_XML_BYTES
from .._messages import reading, refusal, warn
from .._options import check_options
from .._source import Source

# One XML file serves all the parts of a dataset: birds-train, eurlex-fold1-test, emotions-5x2x1-1tra.
_PART = r"(?i)[-_. ](train(ing)?|test(ing)?|val(id(ation)?)?|dev|sparse|dense|(fold|split|repeat)?[0-9x]*(tra|tst)?)$"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", 34: "&quot;", 9: "&#9;", 10: "&#10;", 13: "&#13;"}


def xml_beside(path: Path) -> Path:
    plain = without_compression(path)
    # fold.1 and fold.2 must not share one file.
    return plain.with_suffix(".xml") if plain.suffix[1:].isalpha() else plain.with_name(f"{plain.name}.xml")


def find_xml(path: Path) -> Path | None:
    stem = xml_beside(path).stem
    while stem:
        for suffix in (".xml", ".XML", *(f".xml{each}" for each in COMPRESSIONS)):
            if (candidate := path.with_name(stem + suffix)).is_file():
                return candidate
        stem = stem[: part.start()] if (part := re.search(_PART, stem)) else ""
    return None


def read_xml(path: Path, data_path: Path) -> tuple[list[str], dict[str, str]]:
    """Return every label's name, and the parent of each nested one. `path` may be relative to the data's folder."""
    nearby = data_path.parent / path
    with reading(path := nearby if not path.exists() and nearby.exists() else path):
        _, *labels = _parse(Source(path)).iter()
        for label in labels:
            if (tag := label.tag.rpartition("}")[2]) != "label" or "name" not in label.attrib:
                raise refusal(f'expected <label name="...">, found <{tag}>{" with no name" * (tag == "label")}')
        if not labels:
            raise refusal('expected <label name="..."> elements, found none')
    parents = {child.get("name"): label.get("name") for label in labels for child in label}
    return [label.get("name") for label in labels], parents


def _parse(source: Source) -> Any:
    from defusedxml import DefusedXmlException, ElementTree

    # An editor may save UTF-8 and leave the declaration as it was, so that counts only for other bytes.
    declared = re.match(rb"\s*<\?xml[^>]*encoding=.((?i:iso-8859|windows|cp)-?[0-9]+)", source.first_bytes)
    if declared and "\ufffd" in source.first_bytes.decode(errors="replace")[:-1]:
        source = Source(source.path, check_options("read_xml", {"encoding": declared[1].decode()}).encoding)
    with source.text() as file:
        text = file.read(MAX_XML_BYTES + 1)
    if len(text) > MAX_XML_BYTES:
        raise refusal(f"it is larger than the limit of {MAX_XML_BYTES >> 20} MiB for a file of labels")
    try:
        # The declaration is blanked, so that it may follow empty lines.
        return ElementTree.fromstring(re.sub(r"\A(\s*)<\?xml[^>\n]*>", r"\1", text))
    except DefusedXmlException:
        raise refusal("it declares XML entities, and the limit for those is none; write the names out") from None
    except ElementTree.ParseError as error:
        raise refusal(f"expected well-formed XML, found: {error}", error.position[0]) from None


def xml_lines(dataset: Dataset, layout: Layout) -> Iterator[str]:
    _warn_of_refusal(dataset, layout)
    children: dict[str | None, list[str]] = {}
    for name in dataset.label_names:
        if _NOT_XML.search(name):
            raise ValueError(f"XML cannot hold the control character in the label {name!r}; rename it, or write 'meka'")
        children.setdefault(dataset.label_parents.get(name), []).append(name)
    yield '<?xml version="1.0" encoding="utf-8"?>\n<labels xmlns="http://mulan.sourceforge.net/labels">\n'
    pending: list[str | None] = list(reversed(children[None]))
    while pending:
        if (label := pending.pop()) is None:
            yield "</label>\n"
        else:
            yield f'<label name="{label.translate(_ESCAPES)}">' + "\n" * (label in children)
            pending += [None, *reversed(children.get(label, []))]
    yield "</labels>\n"


def _warn_of_refusal(dataset: Dataset, layout: Layout) -> None:
    """These are the checks of MULAN's class MultiLabelInstances."""
    if dataset.n_labels < 2:
        warn("MULAN will refuse a file with fewer than two labels; MEKA reads one")
    if layout.settled.get("has_odd_labels"):
        warn("MULAN will refuse labels that are not declared as {0,1}; read_dataset and write_dataset convert them")
    place = {name: label for label, name in enumerate(dataset.label_names)} if dataset.label_parents else {}
    children, parents = ([place[pair[side]] for pair in dataset.label_parents.items()] for side in (0, 1))
    if place and len(orphans := (dataset.Y[:, children] > dataset.Y[:, parents]).nonzero()[1]):
        name = dataset.label_names[children[orphans[0]]]
        warn(f"MULAN will refuse a row that has the label {name!r} and not its parent {dataset.label_parents[name]!r}")
