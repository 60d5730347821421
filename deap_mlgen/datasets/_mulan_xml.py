"""MULAN's XML file, which names the labels."""

import json
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from .._common.hierarchy import check_hierarchy
from ..measures import violations
from ._dataset import Dataset, Parents
from ._file import MAX_LINE_BYTES, InputFile
from ._formats import COMPRESSIONS, Layout, without_compression
from ._messages import reading, refusal, warn

# One XML file serves all the parts of a dataset: birds-train, eurlex-fold1-test, emotions-5x2x1-1tra.
_PART = r"(?i)[-_. ](train(ing)?|test(ing)?|val(id(ation)?)?|dev|sparse|dense|(fold|split|repeat)?[0-9x]*(tra|tst)?)$"
# A label nests under its first parent. This instruction, which MULAN passes over, lists the labels that have several.
_GRAPH = re.compile(r"<\?label_parents (\{.*\})\?>")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def xml_beside(path: Path) -> Path:
    plain = without_compression(path)
    # fold.1 and fold.2 must not share one file.
    return plain.with_suffix(".xml") if plain.suffix[1:].isalpha() else plain.with_name(f"{plain.name}.xml")


def find_xml(path: Path) -> Path | None:
    stem = xml_beside(path).stem
    has_part = 1
    while stem and has_part:
        for suffix in (".xml", ".XML", *(f".xml{each}" for each in COMPRESSIONS)):
            candidate = path.with_name(stem + suffix)
            if candidate.is_file():
                return candidate
        stem, has_part = re.subn(_PART, "", stem)
    return None


def read_xml(path: Path, data_path: Path) -> tuple[list[str], Parents]:
    """Return every label's name, and their hierarchy. `path` may be relative to the data's folder."""
    from defusedxml import ElementTree

    nearby = data_path.parent / path
    file = InputFile(nearby if nearby.exists() and not path.exists() else path)
    with reading(file.path):
        content = file.read()
        if len(content) > MAX_LINE_BYTES:
            raise refusal("it is larger than the limit of 64 MiB for a file of labels")
        text = content.decode(file.encoding, "replace")
        graph = _GRAPH.search(text)
        try:
            # An editor may save UTF-8 and leave the declaration, which counts only otherwise.
            _, *labels = ElementTree.fromstring((content if "\ufffd" in text else text).lstrip()).iter()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise refusal(f"expected well-formed XML that declares no entities, found: {error}") from None
        if not labels or not all(label.tag.endswith("label") and "name" in label.attrib for label in labels):
            raise refusal('expected one or more <label name="..."> elements, and no others')
        parents = {child.get("name"): label.get("name") for label in labels for child in label}
        return [label.get("name") for label in labels], parents | json.loads(graph[1] if graph else "{}")


def xml_text(dataset: Dataset, layout: Layout) -> str:
    _warn_of_refusal(dataset, layout)
    root = Element("labels", xmlns="http://mulan.sourceforge.net/labels")
    elements = {name: Element("label", name=name) for name in dataset.label_names}
    graph = {}
    for name, element in elements.items():
        if _NOT_XML.search(name):
            raise ValueError(f"XML cannot hold the control character in the label {name!r}; rename it, or write 'meka'")
        parent: Any = dataset.label_parents.get(name)
        if isinstance(parent, tuple):
            graph[name] = parent
            parent = parent[0]
        elements.get(parent, root).append(element)
    indent(root)
    instruction = "<?label_parents {}?>\n".format(json.dumps(graph).replace(">", r"\u003e")) if graph else ""
    tree = tostring(root, "unicode", short_empty_elements=False)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{instruction}{tree}\n'


def _warn_of_refusal(dataset: Dataset, layout: Layout) -> None:
    """These are the checks of MULAN's class MultiLabelInstances."""
    if dataset.n_labels < 2:
        warn("MULAN will refuse a file with fewer than two labels; MEKA reads one")
    if layout.has_odd_labels:
        warn("MULAN will refuse labels that are not declared as {0,1}; read_dataset and write_dataset convert them")
    if dataset.n_samples and violations(dataset.Y, check_hierarchy("", dataset.label_parents, dataset.label_names)):
        warn("MULAN will refuse a row that has a label and not its parent")
