"""The file beside a table that lists its categories and tags.

A table shows only the values that occur in it, in no order. Without the list, two folds would get different codes.
"""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from .._dataset import Dataset
from .._layout import Layout, without_compression
from .._source import Source, warn

_FORMAT, _VERSION = "deap-mlgen columns", 1


class Notes(NamedTuple):
    categories: dict[str, list[str]]
    strings: list[str]  # those of the inputs in `categories` that are not nominal
    labels: list[str]
    settled: dict[str, Any]  # how to read it, where that may not show


def notes_beside(path: Path) -> Path:
    return path.with_name(f"{without_compression(path).name}-columns.json")


def notes_text(dataset: Dataset, layout: Layout, table_digest: str) -> str:
    strings = [
        name for name, kind in zip(dataset.feature_names, dataset.feature_kinds, strict=True) if kind == "string"
    ]
    notes = {"categories": dataset.categories, "strings": strings, "labels": dataset.label_names}
    settled = {name: value for name, value in layout.settled.items() if name != "nominal" and value is not True}
    return (
        json.dumps({"format": _FORMAT, "format_version": _VERSION, "sha256": table_digest, **notes, **settled}) + "\n"
    )


def read_notes(table: Source) -> Notes:
    """Return empty notes if there are none, or if they were written for other content."""
    path, none = notes_beside(table.path), Notes({}, [], [], {})
    if not path.is_file():
        return none
    source = Source(path)
    with source.text() as file:
        try:
            content = json.load(file)
            found, version, digest = content["format"], content["format_version"], content["sha256"]
            notes = Notes(*map(content.get, Notes._fields[:3]), {"quoting": content.get("quoting") is not False})  # type: ignore[call-arg]
            notes.settled.update({"decimal": content["decimal"]} if content.get("decimal") in (".", ",") else {})
        except (ValueError, TypeError, KeyError, RecursionError):
            found = None
    if found == _FORMAT and version != _VERSION:
        raise source.error(
            f"it has format version {version}, and this release reads up to {_VERSION}: upgrade deap-mlgen"
        )
    if found != _FORMAT or not _is_sound(notes):
        raise source.error(f"expected a list of the columns of {table.path.name}, found something else; delete it")
    actual = hashlib.sha256()
    for chunk in table.chunks():
        actual.update(chunk)
    if actual.hexdigest() != digest:
        warn(f"{table.path} has changed since {path.name} was written, so its categories and tags are those that occur")
        return none
    return notes


def _is_sound(notes: Any) -> bool:
    return isinstance(notes.categories, dict) and all(
        isinstance(texts, list) and all(isinstance(text, str) for text in texts)
        for texts in (*notes.categories.values(), notes.strings, notes.labels)
    )
