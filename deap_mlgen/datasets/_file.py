"""A file as bytes or as text, whatever its compression and encoding."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO
from zipfile import ZipFile

from .._common.archive import NoFileError
from ._messages import FileError, check_counts, reading, refusal

MAX_LINE_BYTES = 64 << 20
# Real data packs 200 to 1 only while it is small, so past this size that ratio marks a bomb.
FREE_UNPACKED_BYTES = 256 << 20
MAX_RATIO = 200
_MARKS = {
    "utf-32": (b"\xff\xfe\0\0", b"\0\0\xfe\xff"),
    "utf-16": (b"\xff\xfe", b"\xfe\xff"),
    "utf-8-sig": b"\xef\xbb\xbf",
}


def unzipped_size(archive: ZipFile) -> int:
    return sum(entry.file_size for entry in archive.infolist())


class InputFile:
    """Call its methods inside `reading(path)`, so that their errors name the file."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        if not path.exists():
            raise NoFileError(f"{path}: there is no such file")
        with reading(path):
            if not path.is_file():
                raise refusal("expected a file, found a folder, a pipe or a device")
            with self.binary("compressed file") as file:
                self.first_bytes = file.read(4096)
                if self.is_compressed:
                    self._check_unpacked(file)
        self.is_benchmark = self.first_bytes.startswith(b"header.npy", 30)  # the name of a zip archive's first entry
        # Only a mark that the file has makes it "utf-8-sig", or its folds would gain one.
        given = codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")
        self.encoding = next((name for name, mark in _MARKS.items() if self.first_bytes.startswith(mark)), given)

    def _check_unpacked(self, file: Any) -> None:
        """Go through it once in little memory, so that no reader meets a bomb or reads a damaged file in part."""
        unbroken = 0
        for chunk in iter(lambda: file.read(1 << 20), b""):
            unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
            if unbroken > MAX_LINE_BYTES:
                raise refusal("a line is longer than the limit of 64 MiB; if you trust the file, decompress it first")
            self.check_size(file.tell())

    def check_size(self, n_bytes: int) -> None:
        check_counts(bytes=n_bytes)
        if n_bytes > max(FREE_UNPACKED_BYTES, MAX_RATIO * self.path.stat().st_size):
            raise refusal("it decompresses to more than the limit of 256 MiB and 200 times its size; save it unpacked")

    @contextmanager
    def opened(self) -> Iterator[Any]:
        from xopen import xopen

        # By its number alone, so that xopen goes by the content: browsers unpack a download and leave it its name.
        with (
            self.path.open("rb") as named,
            open(named.fileno(), "rb", closefd=False) as raw,
            xopen(raw, "rb", threads=0) as file,
        ):
            self.is_compressed = file is not raw
            yield file

    @contextmanager
    def binary(self, kind: str) -> Iterator[Any]:
        """Yield the unpacked bytes as a file. Whatever a library raises about them is reported as damage."""
        try:
            with self.opened() as file:
                yield file
        except (FileError, MemoryError):
            raise
        except PermissionError:
            raise refusal("you have no permission to read it") from None
        except Exception as error:
            raise refusal(f"expected a {kind}, found a truncated or damaged one ({error})") from None

    def read(self) -> bytes:
        with self.opened() as file:
            return file.read()

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextIO]:
        try:
            with self.opened() as file, io.TextIOWrapper(file, self.encoding, newline=newline) as text:
                yield text
        except UnicodeError:
            line = self.read().decode(self.encoding, "replace").partition("\ufffd")[0].count("\n") + 1
            problem = f"expected {self.encoding} text, found bytes that are not"
            raise refusal(f"{problem}; pass the right encoding=, such as 'cp1252'", line) from None

    def start(self) -> str:
        """Return the first 64,000 characters or so, for telling formats and delimiters apart."""
        with self.text() as file:
            start = file.read(1 << 16) + file.readline()
        if "\0" in start:
            raise refusal("expected text, found a zero byte; for UTF-16, pass encoding= as 'utf-16-le'")
        return start
