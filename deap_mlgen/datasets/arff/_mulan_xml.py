"""MULAN's XML file, which names the labels."""

import re
from pathlib import Path
from typing import Any, TextIO

from .._dataset import Dataset
from .._layout import without_compression
from .._limits import MAX_XML_BYTES
from .._source import Source

# One XML file serves all the parts of a dataset: birds-train, eurlex-fold1-test, emotions-5x2x1-1tra.
_PART = re.compile(
    r"[-_. ](train(ing)?|test(ing)?|val(id(ation)?)?|dev|sparse|dense|(fold|split|repeat)?[0-9x]*(tra|tst)?)$",
    re.IGNORECASE,
)
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {c: f"&#{ord(c)};" for c in "\t\n\r"}
)


def xml_beside(path: Path) -> Path:
    plain = without_compression(path)
    # fold.1 and fold.2 must not share one file.
    return plain.with_suffix(".xml") if plain.suffix[1:].isalpha() else plain.with_name(f"{plain.name}.xml")


def find_xml(path: Path) -> Path | None:
    stem = xml_beside(path).stem
    while stem:
        for suffix in (".xml", ".XML", ".xml.gz", ".xml.bz2"):
            if (candidate := path.with_name(stem + suffix)).is_file():
                return candidate
        stem = stem[: part.start()] if (part := _PART.search(stem)) else ""
    return None


def read_xml(path: Path, data_path: Path) -> tuple[list[str], dict[str, str]]:
    """Return every label's name, and the parent of each nested one. `path` may be relative to the data's folder."""
    nearby = data_path.parent / path
    source = Source(nearby if not path.exists() and nearby.exists() else path)
    names, parents = [], {}
    pending: list[tuple[Any, str | None]] = [(element, None) for element in reversed(_parse(source))]
    while pending:
        element, parent = pending.pop()
        tag, name = element.tag.rpartition("}")[2], element.get("name")
        if tag != "label" or name is None:
            raise source.error(f'expected <label name="...">, found <{tag}>{" with no name" * (name is None)}')
        names.append(name)
        if parent is not None:
            parents[name] = parent
        pending += [(child, name) for child in reversed(element)]
    if not names:
        raise source.error('expected <label name="..."> elements, found none')
    return names, parents


def _parse(source: Source) -> Any:
    from defusedxml import DefusedXmlException, ElementTree

    content = bytearray()
    for chunk in source.chunks():
        content += chunk
        if len(content) > MAX_XML_BYTES:
            raise source.error(f"it is larger than the limit of {MAX_XML_BYTES >> 20} MiB for a file of labels")
    try:
        try:
            return ElementTree.fromstring(bytes(content))
        except DefusedXmlException:
            raise
        except (ElementTree.ParseError, LookupError, ValueError):  # an editor may not keep to the declared encoding
            with source.text() as file:
                text = file.read()
            # The declaration is blanked, so that it may follow empty lines.
            return ElementTree.fromstring(re.sub(r"\A(\s*)<\?xml[^>\n]*>", r"\1", text))
    except DefusedXmlException:
        raise source.error("it declares XML entities, and the limit for those is none; write the names out") from None
    except ElementTree.ParseError as error:
        raise source.error(f"expected well-formed XML, found: {error}", error.position[0]) from None


def write_xml(dataset: Dataset, file: TextIO) -> None:
    children: dict[str | None, list[str]] = {}
    for name in dataset.label_names:
        if _NOT_XML.search(name):
            raise ValueError(f"XML cannot hold the control character in the label {name!r}; rename it, or write 'meka'")
        children.setdefault(dataset.label_parents.get(name), []).append(name)
    file.write('<?xml version="1.0" encoding="utf-8"?>\n<labels xmlns="http://mulan.sourceforge.net/labels">\n')
    pending: list[str | None] = list(reversed(children[None]))
    while pending:
        label = pending.pop()
        if label is None:
            file.write("</label>\n")
        elif label in children:
            file.write(f'<label name="{label.translate(_ESCAPES)}">\n')
            pending += [None, *reversed(children[label])]
        else:
            file.write(f'<label name="{label.translate(_ESCAPES)}"></label>\n')
    file.write("</labels>\n")
