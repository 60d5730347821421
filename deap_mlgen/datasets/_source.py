"""A file as bytes or as text, whatever its compression and encoding."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from .._common.archive import NoFileError
from ._limits import MAX_LINE_BYTES, check_unpacked
from ._messages import FileError, option, reading, refusal, warn

_MARKS = {"utf-32": (b"\xff\xfe\0\0", b"\0\0\xfe\xff"), "utf-16": (b"\xff\xfe", b"\xfe\xff")}


class Source:
    """Call its methods inside `reading(path)`, so that their errors name the file."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.given_encoding = path, encoding
        if not path.exists():
            raise NoFileError(f"{path}: there is no such file")
        with reading(path):
            if not path.is_file():
                raise refusal(f"expected a file, found {'a folder' if path.is_dir() else 'a pipe or a device'}")
            self.first_bytes = next(self.chunks(), b"")
        self.is_archive = self.first_bytes.startswith(b"PK\x03\x04")

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        from xopen import xopen

        try:
            named = self.path.open("rb")
        except PermissionError:
            raise refusal("you have no permission to read it") from None
        # By its number alone, so that xopen goes by the content: browsers unpack a download and leave it its name.
        with named, open(named.fileno(), "rb", closefd=False) as raw, xopen(raw, "rb", threads=0) as file:
            self.is_compressed = file is not raw
            yield raw, file

    def chunks(self) -> Iterator[bytes]:
        with self._opened() as (raw, file):
            try:
                while chunk := file.read(1 << 20):
                    if self.is_compressed:
                        check_unpacked(file.tell(), raw.tell(), "if you trust it, decompress it first")
                    yield chunk
            except Exception as error:  # each decompressor has its own
                if isinstance(error, FileError) or getattr(error, "errno", None):  # the second is the disk's fault
                    raise
                raise refusal(f"the compressed data is truncated or damaged ({error})") from None

    @contextmanager
    def binary(self, kind: str) -> Iterator[Any]:
        """Yield a file to seek in. Whatever a library raises about it is reported as damage."""
        with io.BytesIO(b"".join(self.chunks())) if self.is_compressed else self.path.open("rb") as file:
            try:
                yield file
            except FileError:
                raise
            except Exception as error:
                raise refusal(f"expected a {kind}, found a truncated or damaged one ({error})") from None

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextIO]:
        encoding = self.encoding
        with self._opened() as (_, file), io.TextIOWrapper(file, encoding=encoding, newline=newline) as text:
            yield text

    @cached_property
    def start(self) -> str:
        """The first 64,000 characters or so, for telling formats and delimiters apart."""
        with self.text() as file:
            return file.read(1 << 16) + file.readline()

    # Not charset-normalizer: even when limited to these encodings, it takes some short UTF-8 tables for other ones.
    @cached_property
    def encoding(self) -> str:
        """Go through the whole file once in little memory, so that no reader meets a bomb or a bad byte."""
        first = self.first_bytes[:400]
        even, odd = first[::2].count(0), first[1::2].count(0)  # in UTF-16, each Latin letter has a zero byte
        is_wide = max(even, odd) > 4 * min(even, odd) + len(first) / 8
        known = self.given_encoding or (("utf-16-be" if even > odd else "utf-16-le") if is_wide else None)
        known = "utf-8" if known and codecs.lookup(known).name == "utf-8-sig" else known  # or folds would gain a mark
        known = "utf-8-sig" if first.startswith(codecs.BOM_UTF8) else known
        known = next((name for name, marks in _MARKS.items() if first.startswith(marks)), known)
        if (line := self._first_undecodable_line(known or "utf-8")) is None:
            return known or "utf-8"
        if known:
            found = f"expected {known.removesuffix('-sig')} text, found bytes that are not"
            raise refusal(f"{found}; pass the right {option('encoding')}", line)
        # Windows' code page is Latin-1 with printable signs in the place of all but five control codes.
        encoding = "latin-1" if self._first_undecodable_line("cp1252") else "cp1252"
        warn(f"not UTF-8, so read as Latin-1; pass {option('encoding')} to settle it", line)
        return encoding

    def _first_undecodable_line(self, encoding: str) -> int | None:
        line, unbroken = 1, 0
        try:
            for text in codecs.iterdecode(self.chunks(), encoding):
                if "\0" in text:
                    raise refusal("expected text, found a zero byte", line + text.count("\n", 0, text.index("\0")))
                unbroken = 0 if "\n" in text or "\r" in text else unbroken + len(text)
                if unbroken > MAX_LINE_BYTES:
                    raise refusal(f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB", line)
                line += text.count("\n")
        except UnicodeError as error:  # it has no place if UTF-16 was asked for, and there is no mark
            return line + (error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0)
        return None
