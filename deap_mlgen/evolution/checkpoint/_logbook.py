"""A DEAP logbook as JSON."""

from typing import Any

from deap import tools

from ..._common.archive import from_json, to_json


def pack_logbook(logbook: tools.Logbook) -> dict[str, Any]:
    return {
        "records": to_json(list(logbook)),
        "header": to_json(logbook.header),
        "streamed": logbook.buffindex,
        "chapters": {name: pack_logbook(chapter) for name, chapter in logbook.chapters.items()},
    }


def unpack_logbook(data: dict[str, Any], logbook: tools.Logbook) -> tools.Logbook:
    """Fill an empty logbook, and return it."""
    logbook.extend(from_json(data["records"]))
    logbook.header = from_json(data["header"])
    logbook.buffindex = data["streamed"]
    for name, chapter in data["chapters"].items():
        unpack_logbook(chapter, logbook.chapters[name])
    return logbook
