"""Writing datasets, whole or not at all."""

import codecs
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .._common.checks import check_choice
from .._common.files import PathLike, check_path, replacing
from .._common.matrices import Integers
from ._dataset import Dataset, rebuilt
from ._formats import ARFF_FORMATS, COMPRESSIONS, LIBSVM_FORMATS, SUFFIXES, WRITE_FORMATS, Layout, format_by_name
from ._libsvm import libsvm_lines
from ._mulan_xml import read_xml, xml_beside, xml_text
from ._notes import notes_beside, notes_text
from ._spelling import table_lines
from .arff import OWN_LABELS, arff_lines


def write_dataset(dataset: Dataset, path: PathLike, *, format: str | None = None, force: bool = False) -> None:
    """Write a dataset, compressed if the name ends in `.gz`, `.bz2`, `.xz` or `.zst`. Its `groups` are not written.

    Old files are replaced only by whole ones.

    Args:
        format: "mulan" (ARFF, with an XML file of the same name beside it), "meka", "csv", "tsv", "libsvm" or "xmc".
            By default the suffix decides, and `.arff` is MULAN's.
        force: replace an XML file that names other labels, although other ARFF files may rely on it.

    Raises:
        ValueError: if the format cannot hold the dataset, or such an XML file is in the way. There is a warning where
            the format's own tool is known to refuse the file.
    """
    target = check_path("path", path)
    if not isinstance(dataset, Dataset):
        raise ValueError(f"dataset must be a Dataset, got a {type(dataset).__name__}")
    layout = _as_layout(format_to_write(target) if format is None else format)
    layout.has_notes = bool(dataset.categories or dataset.label_parents)
    files = files_to_write([target], layout)
    if layout.format == "mulan" and files[-1].is_file() and not force:
        _check_xml(files.pop(), dataset)  # one that fits stays as it is
    with replacing(*files) as drafts:
        write_drafts([dataset], [target], layout, dict(zip(files, drafts, strict=True)))


def _check_xml(path: Path, dataset: Dataset) -> None:
    with suppress(ValueError):  # it may be some other XML file of the user's
        names, parents = read_xml(path, path)
        listed = set(names), rebuilt(dataset, label_parents=parents).label_parents
        if listed == (set(dataset.label_names), dataset.label_parents):
            return
    raise ValueError(
        f"{path} does not describe these labels, and other files may rely on it; choose another name, or pass "
        "force=True (--force)"
    )


def format_to_write(path: Path) -> str:
    format = format_by_name(path)
    if format not in ("arff", *WRITE_FORMATS):
        raise ValueError(f"the name {path} gives no format; pass format= (--format): {', '.join(WRITE_FORMATS)}")
    return "mulan" if format == "arff" else str(format)


def suffix_of(format: str | Layout) -> str:
    return SUFFIXES.get(_as_layout(format).format, ".arff")


def files_to_write(paths: Sequence[Path], format: str | Layout) -> list[Path]:
    """Return `paths`, followed by the files that the format puts beside them."""
    layout = _as_layout(format)
    if layout.format in ("csv", "tsv"):  # old notes are replaced, so that none is left to describe other data
        return [*paths, *(notes for notes in map(notes_beside, paths) if layout.has_notes or notes.is_file())]
    if layout.format != "mulan":
        return list(paths)
    for path in paths:
        if xml_beside(path) == path:
            raise ValueError(f"{path} is the name of MULAN's file of labels; give the data a name that ends in .arff")
    return [*paths, *map(xml_beside, paths)]


def write_drafts(
    datasets: Iterable[Dataset], paths: Sequence[Path], format: str | Layout, drafts: Mapping[Path, Path]
) -> None:
    """Write a dataset for each of `paths`. `datasets` may be a generator, so that only one of them is in memory."""
    layout = _as_layout(format)
    writer = arff_lines if layout.format in ARFF_FORMATS else table_lines
    writer = libsvm_lines if layout.format in LIBSVM_FORMATS else writer
    for given, path in zip(datasets, paths, strict=True):
        if not given.n_labels:
            raise ValueError("dataset must have at least one label, got none")
        dataset = rebuilt(given)  # its attributes may have been changed since they were checked
        _save(writer(dataset, layout), dataset, path, layout, drafts, "utf-8")


def write_folds(
    dataset: Dataset, layout: Layout, folds: Mapping[Path, Integers], drafts: Mapping[Path, Path], verbatim: bool
) -> int:
    """Write each fold's rows as their file spells them. Return how many of its cells were escaped for spreadsheets."""
    n_escaped = 0
    if layout.as_table and not verbatim:
        (header, *rows), n_escaped = layout.as_table()
    elif layout.lines is not None:
        header, rows = _own_lines(layout, layout.lines, verbatim)
    else:
        write_drafts(map(layout.whole.take, folds.values()), list(folds), layout, drafts)
        return 0
    in_file = np.arange(len(rows))[layout.kept]
    for path, chosen in folds.items():
        part = dataset.take(chosen)
        own = map(rows.__getitem__, in_file[chosen].tolist())
        if layout.format == "xmc":
            header = re.sub(r"(?m)^(\s*)[0-9]+", rf"\g<1>{len(chosen)}", header, count=1)
        is_libsvm = layout.format in LIBSVM_FORMATS and not verbatim
        text = libsvm_lines(part, layout, own) if is_libsvm else chain([header], own)
        _save(text, part, path, layout, drafts, layout.file.encoding if verbatim else "utf-8")
    return n_escaped


def _own_lines(layout: Layout, first_lines: Integers, verbatim: bool) -> tuple[str, list[str]]:
    """Return the text of the file's header, and of each of its rows."""
    with layout.file.text(newline="" if verbatim else None) as file:
        lines = file.readlines()
    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    lines[-1] = lines[-1].rstrip("\r\n\x1a") + ending
    header = "".join(lines[: layout.n_header_lines])
    if layout.format == "meka" and not verbatim and OWN_LABELS not in header:
        header = f"{OWN_LABELS}\n{header}"
    spans = zip(first_lines, first_lines if layout.last_lines is None else layout.last_lines, strict=True)
    return header, ["".join(lines[first - 1 : last]) for first, last in spans]


def _as_layout(format: Any) -> Layout:
    if isinstance(format, Layout):
        return format
    return Layout(check_choice("format", format, WRITE_FORMATS), zero_based=format == "xmc")


def _save(
    lines: Iterable[str], dataset: Dataset, path: Path, layout: Layout, drafts: Mapping[Path, Path], encoding: str
) -> None:
    from xopen import xopen

    digest = hashlib.sha256()
    try:
        with (
            drafts[path].open("wb") as raw,
            xopen(raw, "wb", format=COMPRESSIONS.get(path.suffix.lower()), threads=0) as file,
        ):
            for content in codecs.iterencode(lines, encoding):
                digest.update(content)
                file.write(content)
        if layout.format == "mulan" and xml_beside(path) in drafts:
            drafts[xml_beside(path)].write_text(xml_text(dataset, layout), "utf-8")
        elif notes_beside(path) in drafts:
            drafts[notes_beside(path)].write_text(notes_text(dataset, layout, digest.hexdigest()))
    except ValueError as error:
        raise ValueError(f"{path} cannot be written: {error}") from None
