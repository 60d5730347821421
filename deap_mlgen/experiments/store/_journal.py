"""The stored results: one file for each process, to which it appends a line for each task.

A few long files, since a shared file system takes minutes to open 100,000 short ones. A line is a checksum, a state,
the task's id, its columns as JSON and its details as JSON, with tabs between. A line that was cut short does not count.
"""

import json
import os
import secrets
import socket
import time
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ..._common.text import escape_terminal

DONE, FAILED, _WRITER = "done", "failed", "writer"


class Record(NamedTuple):
    path: Path
    offset: int
    columns: str  # parsed only when needed


class Writer:
    """Appends to a file of its own, which is created with the first result."""

    def __init__(self, folder: Path, versions: dict[str, str]) -> None:
        self._folder = folder
        self._versions = versions
        self._path: Path | None = None

    def add(self, state: str, task_id: str, columns: dict[str, Any], details: dict[str, Any]) -> None:
        line = _line(state, task_id, columns, details)
        path = self._path
        if path is None:
            started = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
            path = self._folder / f"{started}-{secrets.token_hex(8)}.log"
            line = _line(_WRITER, "", self._versions, {"host": socket.gethostname(), "pid": os.getpid()}) + line
        self._path = None  # nothing may follow a line that a full disk has cut short
        with path.open("ab") as file:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._path = path


def _line(state: str, task_id: str, columns: dict[str, Any], details: dict[str, Any]) -> bytes:
    parts = (json.dumps(part, separators=(",", ":")) for part in (columns, details))
    body = "\t".join([state, task_id, *parts]).encode() + b"\n"
    return b"%08x\t%s" % (zlib.crc32(body), body)


class Journal:
    """What all writers have stored, by task id."""

    def __init__(self, folder: Path) -> None:
        self.done: dict[str, Record] = {}
        self.failed: dict[str, Record] = {}
        self.versions: dict[Path, dict[str, str]] = {}
        self.n_damaged: dict[Path, int] = {}
        self._folder = folder
        self._read: dict[Path, int] = {}
        self.refresh()

    def refresh(self) -> None:
        """Read what has been added since."""
        for path in sorted(self._folder.glob("*.log")):
            damaged = []
            with path.open("rb") as file:
                offset = file.seek(self._read.get(path, 0))
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    if line[:9] == b"%08x\t" % zlib.crc32(line[9:]):
                        self._take(line, path, offset)
                    else:
                        damaged.append(offset)
                    offset += len(line)
            # A network file system can show zeros in the place of what is on its way, so damage is read again.
            self._read[path] = min([*damaged, offset])
            self.n_damaged[path] = len(damaged)

    def error_of(self, task_id: str) -> str:
        return escape_terminal(json.loads(self.failed[task_id].columns)["error"])

    def _take(self, line: bytes, path: Path, offset: int) -> None:
        _, state, task_id, columns, _ = line.decode().split("\t")
        record = Record(path, offset, columns)
        if state == DONE:
            self.done.setdefault(task_id, record)
        elif state == FAILED:
            self.failed[task_id] = record
        else:
            self.versions[path] = json.loads(columns)


def read_details(records: dict[str, Record], task_ids: Iterable[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each of the tasks that has a record, with its details. The files are opened once each, in their order."""
    stored = sorted(records.keys() & task_ids, key=records.__getitem__)
    for path, group in groupby(stored, lambda task_id: records[task_id].path):
        with path.open("rb") as file:
            for task_id in group:
                file.seek(records[task_id].offset)
                yield task_id, json.loads(file.readline().rpartition(b"\t")[2])
