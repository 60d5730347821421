"""The file beside a table that lists its categories, its labels and their hierarchy.

A table shows only the values that occur in it, in no order. Without the list, two folds would get different codes.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ._dataset import Dataset, Parents, described
from ._file import InputFile
from ._formats import Layout, without_compression
from ._messages import reading, refusal, warn

_FORMAT, _VERSION = "deap-mlgen columns", 2


@dataclass
class Notes:
    format: str = _FORMAT
    format_version: int = _VERSION
    sha256: str = ""
    categories: dict[str, list[str]] = field(default_factory=dict)
    strings: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    label_parents: Parents = field(default_factory=dict)  # since version 2
    decimal: str | None = None
    quoting: bool = True


def notes_beside(path: Path) -> Path:
    return path.with_name(f"{without_compression(path).name}-columns.json")


def notes_text(dataset: Dataset, layout: Layout, digest: str) -> str:
    strings = [each.name for each in described(dataset) if each.kind == "string"]
    columns = dataset.categories, strings, dataset.label_names, dataset.label_parents
    return json.dumps(asdict(Notes(_FORMAT, _VERSION, digest, *columns, layout.decimal, layout.quoting))) + "\n"


def read_notes(table: InputFile) -> Notes:
    """Return empty notes if there are none, or if they were written for other content."""
    path = notes_beside(table.path)
    if not path.is_file():
        return Notes()
    with reading(path), InputFile(path).binary("list of a table's columns") as file:
        stored = json.load(file)
        if stored["format_version"] > _VERSION:
            raise refusal(f"it is newer than format version {_VERSION}, the last that we read: upgrade deap-mlgen")
        notes = Notes(**stored)
        texts = [text for each in (*notes.categories.values(), notes.strings, notes.labels) for text in each]
        if notes.format != _FORMAT or set(map(type, texts)) - {str} or notes.decimal not in (None, ".", ","):
            raise refusal(f"expected a list of the columns of {table.path.name}, found something else; delete it")
    with table.opened() as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == notes.sha256:
            return notes
    warn(f"it has changed since {path.name} was written, so its categories and tags are those that occur")
    return Notes()
