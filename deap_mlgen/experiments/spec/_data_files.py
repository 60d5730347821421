"""Data files in a spec, and the `[split]` table."""

import glob
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..._common.archive import read_archive
from ...datasets import (
    BENCHMARK_FORMAT,
    Dataset,
    InputFile,
    find_xml,
    format_by_name,
    notes_beside,
    read_dataset,
    read_hierarchy,
    read_inputs,
    without_compression,
)
from ._grid import Choice, Values, changed, digest, spell
from ._sources import source_at

TEN_FOLDS = {"n_splits": 10}


def find_files(root: Path, entry: Any) -> list[Path]:
    """Return the files that a path or a pattern names."""
    if not entry or not isinstance(entry, str):
        raise ValueError(f"expected the path of a file, got {entry!r}")
    pattern = os.path.expanduser(entry)
    path = root / pattern
    matches = [pattern] if path.is_file() else sorted(glob.glob(pattern, root_dir=root, recursive=True))
    files = [root / match for match in matches if (root / match).is_file()]
    if not files:
        cause = "is a folder; name its files, as in 'data/*.arff'" if path.is_dir() else "does not exist"
        raise ValueError(f"{path} {cause}")
    return files


class FiledHierarchy(dict[str, list[str]]):
    """A stored result knows it by its pairs, and results.csv by its file."""

    file: str


def read_hierarchies(root: Path, entry: Any) -> Iterator[Any]:
    """Yield a depth or a table as it is, or the pairs of each file that the entry names."""
    if not isinstance(entry, str):
        yield entry
        return
    for path in find_files(root, entry):
        hierarchy = FiledHierarchy(read_hierarchy(path))
        hierarchy.file = os.path.relpath(path, root)
        yield hierarchy


def choose_file(root: Path, given: Values, usual: Values) -> Iterator[Choice]:
    """Yield a file with the reader's options. Its sources include the files beside it that say what its labels are."""
    options = changed(given, usual)
    path = options.pop("files")
    identity, paths, labels = {"file": path.name, **options}, [path], options.get("labels")
    if isinstance(labels, str):
        xml = find_files(root if (root / labels).exists() else path.parent, labels)[0]
        options["labels"] = str(xml)
        identity["labels"] = xml.name
        paths.append(xml)
    elif labels is None and format_by_name(path) not in ("csv", "tsv", "libsvm", "xmc", "benchmark"):
        paths.append(find_xml(path) or path.with_name("labels.xml"))
    notes = notes_beside(path)
    sources = tuple(source_at(each.name, each) for each in (*paths, notes) if each.is_file())
    mark = digest(spell([identity, [each.digest for each in sources if each.name != notes.name]]), 8)
    name = without_compression(path).stem
    columns = {"dataset_id": f"{name}-{mark}", "dataset": name, **identity, "origin": f"f{sources[0].digest}"}
    columns |= _benchmark_columns(path)
    yield Choice({"path": str(path), **options}, identity, columns, sources=sources)


def _benchmark_columns(path: Path) -> Values:
    """Return what a saved benchmark says of its problem. The `origin` holds only what `vary` cannot change."""
    file = InputFile(path)
    if not file.is_benchmark:
        return {}
    with read_archive(path, BENCHMARK_FORMAT, file.read()) as (header, _):
        report = header["report"]
        if "settings" not in report:  # it was put together by hand
            return {}
        origin = "b{}-{n_labels}-{n_features}".format(report.get("rows_seed", report["seed"]), **report["settings"])
        columns = {"origin": origin, "converged": report["converged"]}
        if "original" in report:
            columns["original"] = "o" + digest(spell(report["original"]["label_frequencies"]), 8)
    return columns


def label_files(files: list[Choice]) -> None:
    """Tell files of one name apart by the folders in which they differ."""
    namesakes = defaultdict(set)
    for file in files:
        namesakes[file.identity["file"]].add(os.path.normpath(file.arguments["path"]))
    for file in files:
        paths = namesakes[file.identity["file"]]
        if len(paths) > 1:
            end = Path(os.path.relpath(file.arguments["path"], os.path.commonpath(list(paths))))
            file.columns.update(file=str(end), dataset=str(without_compression(end).with_suffix("")))


def is_benchmark(arguments: Values) -> bool:
    """Return whether this is the whole of a saved benchmark."""
    format = arguments.get("format") or format_by_name(Path(arguments["path"]))
    return format == "benchmark" and "split" not in arguments


def read_file(arguments: Values, *, only_inputs: bool = False) -> Dataset:
    return read_once(json.dumps(arguments), only_inputs)


@lru_cache(maxsize=2)  # a twin's original, and its inputs
def read_once(arguments: str, only_inputs: bool) -> Dataset:
    return (read_inputs if only_inputs else read_dataset)(**json.loads(arguments))


def choose_split(given: Values, usual: Values) -> Iterator[Choice]:
    from ...splitters import make_splitter

    make_splitter(**given)
    settings = changed(given, usual)
    if "test_size" not in settings:
        settings = TEN_FOLDS | settings
    columns = usual | settings
    yield Choice(settings, settings, {"splitter": columns.pop("method"), **columns})
