"""The file beside a table that lists its categories and tags.

A table shows only the values that occur in it, in no order. Without the list, two folds would get different codes.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from .._dataset import Dataset, described
from .._layout import Layout, without_compression
from .._messages import reading, refusal, warn
from .._source import Source

_FORMAT, _VERSION = "deap-mlgen columns", 1


def notes_beside(path: Path) -> Path:
    return path.with_name(f"{without_compression(path).name}-columns.json")


def notes_text(dataset: Dataset, layout: Layout, table_digest: str) -> str:
    notes = {"format": _FORMAT, "format_version": _VERSION, "sha256": table_digest, "categories": dataset.categories}
    notes |= {"strings": [each.name for each in described(dataset) if each.kind == "string"]}
    settled = {name: value for name, value in layout.settled.items() if name != "nominal" and value is not True}
    return json.dumps(notes | {"labels": dataset.label_names} | settled) + "\n"


def read_notes(table: Source) -> dict[str, Any]:
    """Return empty notes if there are none, or if they were written for other content."""
    none: dict[str, Any] = {"categories": {}, "strings": [], "labels": []}
    if not (path := notes_beside(table.path)).is_file():
        return none
    with reading(path), Source(path).text() as file:
        try:
            notes = json.load(file)
            if notes["format"] == _FORMAT and (version := notes["format_version"]) != _VERSION:
                raise refusal(f"it has format version {version}, and we read up to {_VERSION}: upgrade deap-mlgen")
            lists = (*notes["categories"].values(), notes["strings"], notes["labels"], [notes["sha256"]])
            is_sound = all(isinstance(texts, list) and set(map(type, texts)) <= {str} for texts in lists)
        except (json.JSONDecodeError, TypeError, KeyError, AttributeError, RecursionError):
            is_sound = False
        if not is_sound or notes["format"] != _FORMAT or notes.get("decimal", ".") not in (".", ","):
            raise refusal(f"expected a list of the columns of {table.path.name}, found something else; delete it")
    digest = hashlib.sha256()
    for chunk in table.chunks():
        digest.update(chunk)
    if digest.hexdigest() != notes["sha256"]:
        warn(f"it has changed since {path.name} was written, so its categories and tags are those that occur")
        return none
    return {"quoting": True} | notes
