"""Writing datasets, whole or not at all."""

import bz2
import gzip
import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .._checks import check_choice
from .._files import PathLike, check_path, replacing
from ._dataset import Dataset
from ._layout import SUFFIXES, WRITE_FORMATS, Layout, format_by_name
from .arff import write_arff, write_xml, xml_beside
from .libsvm import write_libsvm
from .table import notes_beside, write_notes, write_table

_WRITERS = {
    "mulan": write_arff,
    "meka": write_arff,
    "csv": write_table,
    "tsv": write_table,
    "libsvm": write_libsvm,
    "xmc": write_libsvm,
}


def write_dataset(dataset: Dataset, path: PathLike, *, format: str | None = None) -> None:
    """Write a dataset, compressed if the name ends in `.gz` or `.bz2`. Old files are replaced only by whole ones.

    Args:
        format: "mulan" (ARFF, with an XML file of the same name beside it), "meka", "csv", "tsv", "libsvm" or "xmc".
            By default the suffix decides, and `.arff` is MULAN's.

    Raises:
        ValueError: if the format cannot hold the dataset. Where it loses only some meaning, there is a warning.
    """
    target = check_path("path", path)
    if format is None:
        format = format_by_name(target)
        if format in (None, "benchmark"):
            raise ValueError(f"the name {target} gives no format to write; pass format= ({', '.join(WRITE_FORMATS)})")
        format = "mulan" if format == "arff" else format
    layout = _as_layout(format)._replace(has_notes=isinstance(dataset, Dataset) and bool(dataset.categories))
    files = files_to_write([target], layout)
    with replacing(*files) as drafts:
        write_drafts([dataset], [target], layout, dict(zip(files, drafts, strict=True)))


def suffix_of(format: str | Layout) -> str:
    return SUFFIXES[_as_layout(format).format]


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
    """Write a dataset for each of `paths`. `drafts` says where each of `files_to_write(paths, format)` goes for now.

    `datasets` may be a generator, so that only one of them is in memory.
    """
    layout = _as_layout(format)
    for given, path in zip(datasets, paths, strict=True):
        dataset = _checked(given)
        try:
            with _open(drafts[path], path.suffix.lower()) as file:
                _WRITERS[layout.format](dataset, file, layout)
            if layout.format == "mulan":
                with _open(drafts[xml_beside(path)], ".xml") as file:
                    write_xml(dataset, file)
            elif notes_beside(path) in drafts:
                with _open(drafts[notes_beside(path)], ".json") as notes:
                    write_notes(dataset, file.digest.hexdigest(), notes)
        except ValueError as error:
            raise ValueError(f"{path} cannot be written: {error}") from None


def _as_layout(format: Any) -> Layout:
    return format if isinstance(format, Layout) else Layout(check_choice("format", format, WRITE_FORMATS))


def _checked(dataset: Dataset) -> Dataset:
    """Build the dataset again, since its attributes may have been changed since it was checked."""
    if not isinstance(dataset, Dataset):
        raise ValueError(f"dataset must be a Dataset, got a {type(dataset).__name__}")
    if not dataset.n_labels:
        raise ValueError("dataset must have at least one label, got none")
    details = ("feature_names", "label_names", "categories", "feature_kinds", "date_formats", "label_parents")
    return Dataset(dataset.X, dataset.Y, relation=dataset.relation, **{key: getattr(dataset, key) for key in details})


class _Text(io.TextIOWrapper):
    """UTF-8 text that keeps a digest of what is written."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, encoding="utf-8", newline="")
        self.digest = hashlib.sha256()

    def write(self, text: str) -> int:
        self.digest.update(text.encode())
        return super().write(text)


@contextmanager
def _open(draft: Path, suffix: str) -> Iterator[_Text]:
    with ExitStack() as stack:
        file: Any = stack.enter_context(draft.open("wb"))
        if suffix == ".gz":  # with no name and no time in it, so that equal data makes equal files
            file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))
        elif suffix == ".bz2":
            file = stack.enter_context(bz2.BZ2File(file, "wb"))
        yield stack.enter_context(_Text(file))
