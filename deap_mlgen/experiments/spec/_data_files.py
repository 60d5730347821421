"""The `[datasets]` and `[split]` tables. Their keys come from the signatures of the reader and of the splitters."""

import glob
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...datasets import find_xml, format_by_name, notes_beside, read_dataset, without_compression
from ._grid import REQUIRED, Choice, Setting, changed, digest, expand, normal, settings_in, spell
from ._sources import Source, source_at

_N_SPLITS = 10


class DataFile(NamedTuple):
    path: str
    options: dict[str, Any]  # for the reader
    settings: dict[str, Any]  # the same with no folders in them, for the key
    sources: tuple[Source, ...]
    columns: dict[str, Any]

    @property
    def is_benchmark(self) -> bool:
        format = self.options.get("format") or format_by_name(Path(self.path))
        return format == "benchmark" and "split" not in self.options


def read_datasets(
    table: Mapping[str, Any], root: Path, reader: Callable[..., Any] = read_dataset
) -> Iterator[DataFile]:
    known, source = settings_in(reader, "path", "sparse_labels"), cache(lambda path: source_at(path.name, path))
    for given in expand(table, {"files": Setting(REQUIRED), **known}):
        for path in find_files(given.pop("files"), root):
            options = changed(given, known)
            settings, files = {"file": path.name, **options}, [path]
            if isinstance(labels := options.get("labels"), str):
                (xml,) = find_files(labels, root if (root / labels).exists() else path.parent, patterns=False)
                options["labels"], settings["labels"] = str(xml), xml.name
                files.append(xml)
            elif labels is None and format_by_name(path) not in ("csv", "tsv", "libsvm", "xmc", "benchmark"):
                files += [xml for xml in [find_xml(path) or path.with_name("labels.xml")] if xml.is_file()]
            sources, name = tuple(map(source, files)), without_compression(path).stem
            mark = digest(spell([settings, [each.digest for each in sources]]), 8)
            columns = {"dataset_id": f"{name}-{mark}", "dataset": name, **settings}
            if (notes := notes_beside(path)).is_file():  # after the mark, which stored tables have without it
                sources += (source(notes),)
            yield DataFile(str(path), options, settings, sources, columns)


def find_files(entry: Any, root: Path, *, patterns: bool = True) -> list[Path]:
    if not entry or not isinstance(entry, str):
        raise ValueError(f"expected the path of a file, got {entry!r}")
    path = root / os.path.expanduser(entry)
    if path.is_file():
        return [path]
    matches = glob.glob(os.path.expanduser(entry), root_dir=root, recursive=True) if patterns else []
    if not (files := [root / match for match in sorted(matches) if (root / match).is_file()]):
        cause = "is a folder; name its files, as in 'data/*.arff'" if path.is_dir() else "does not exist"
        raise ValueError(f"{path} {cause}")
    return files


def label_files(files: list[DataFile]) -> None:
    """Tell files of one name apart by as few of their folders as it takes."""
    for depth in range(2, max((len(Path(file.path).parts) for file in files), default=0)):
        counts = Counter(name for name, _ in {(file.columns["file"], file.path) for file in files})
        for file in files:
            if counts[file.columns["file"]] > 1:
                path = Path(*Path(file.path).parts[-depth:])
                file.columns.update(file=path.as_posix(), dataset=without_compression(path).with_suffix("").as_posix())


def read_split(table: Mapping[str, Any]) -> Iterator[Choice]:
    from ...splitters import make_splitter

    known = settings_in(make_splitter, "random_state")
    known["test_size"] = known["test_size"]._replace(verbatim=True)  # 1 is a row, and 1.0 would be all of them
    for given in expand(table, known):
        if given.get("test_size") != 1:
            given["test_size"] = normal(given.get("test_size"))
        make_splitter(**given)
        settings = changed(given, known)
        if "test_size" not in settings:
            settings.setdefault("n_splits", _N_SPLITS)
        columns = {name: setting.default for name, setting in known.items()} | settings
        yield Choice(settings, {"splitter": columns.pop("method"), **columns})


def check_file(arguments: Mapping[str, Any], splits: list[Mapping[str, Any]]) -> None:
    """Read the file, and see that it has rows enough for each way to split it."""
    dataset = read_dataset(**arguments)
    for split in splits:
        from ...splitters import make_splitter

        try:
            with warnings.catch_warnings(action="ignore"):  # random folds have the same limits, and take no time
                next(make_splitter(**{**split, "method": "random"}, random_state=0).split(dataset.X, dataset.Y))
        except ValueError as error:
            raise ValueError(f"{arguments['path']} cannot be split: {error}") from None
