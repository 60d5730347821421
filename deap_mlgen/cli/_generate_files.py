"""The folder that `deap-mlgen generate` and `twin` write."""

import filecmp
import json
import tempfile
from pathlib import Path

import numpy as np

from .._common.files import check_path, replacing
from .._common.text import csv_line, quote_cell
from ..datasets import SPLITS, WRITE_FORMATS, Layout, escape_name, files_to_write, suffix_of, write_drafts
from ..generator import Benchmark
from ._output import check_output, warn

BENCHMARK, REPORT, PROBABILITIES = "benchmark.npz", "report.json", "test-probabilities.csv"


def benchmark_file(name: str, given: str) -> Path:
    """Return the file that an argument names: itself, or the benchmark in it if it is a folder."""
    path = check_path(name, given)
    return path / BENCHMARK if path.is_dir() else path


def output_files(folder: Path, format: str | Layout, *, hidden: bool = False) -> list[Path]:
    return [*_split_files(folder, format), *[folder / PROBABILITIES] * hidden, folder / BENCHMARK, folder / REPORT]


def possible_files(folder: Path) -> set[Path]:
    """Return what any run may have written there, whatever its format."""
    return {path for format in WRITE_FORMATS for path in output_files(folder, format, hidden=True)}


def write_output(benchmark: Benchmark, folder: Path, format: str, *, force: bool) -> None:
    """Write every file or none. The splits of an earlier run in another format go with the report that they had."""
    layout = Layout(format, has_notes=bool(benchmark.train.categories or benchmark.train.label_parents))
    files = output_files(folder, layout, hidden=benchmark.probabilities is not None)
    check_output(files, force=force)  # another run may have finished meanwhile
    others = {path for path in possible_files(folder).difference(files) if path.is_file()}
    earlier = _written_earlier(folder, others)
    with replacing(*files, stale=earlier) as drafts:
        _write_splits(benchmark, folder, format, dict(zip(files, drafts, strict=True)))
        if benchmark.probabilities is not None:
            _write_probabilities(benchmark, drafts[-3])
        benchmark.save(drafts[-2])
        drafts[-1].write_text(json.dumps(benchmark.report, indent=2) + "\n", encoding="utf-8")
    left = ", ".join(sorted(path.name for path in others - earlier))
    if left:
        warn(f"{folder} also holds {left}, which {REPORT} does not describe")


def _written_earlier(folder: Path, paths: set[Path]) -> set[Path]:
    """Return those of `paths` that hold just what the folder's benchmark would write, and so no work of the user's."""
    if not paths:
        return set()
    try:
        benchmark = Benchmark.load(folder / BENCHMARK)
    except (OSError, ValueError):
        return set()
    same = set()
    with tempfile.TemporaryDirectory() as scratch:
        copies = {path: Path(scratch, path.name) for path in possible_files(folder)}
        if benchmark.probabilities is not None:
            _write_probabilities(benchmark, copies[folder / PROBABILITIES])
        for format in WRITE_FORMATS:  # two may share a suffix, so each is compared in its turn
            if paths.intersection(_split_files(folder, format)):
                _write_splits(benchmark, folder, format, copies)
            same |= {path for path in paths if copies[path].exists() and filecmp.cmp(path, copies[path], shallow=False)}
    return same


def _write_probabilities(benchmark: Benchmark, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(quote_cell(escape_name(name)) for name in benchmark.test.label_names) + "\n")
        file.writelines(csv_line(row.tolist()) for row in np.asarray(benchmark.probabilities))


def _write_splits(benchmark: Benchmark, folder: Path, format: str, drafts: dict[Path, Path]) -> None:
    write_drafts((getattr(benchmark, split) for split in SPLITS), _data_files(folder, format), format, drafts)


def _split_files(folder: Path, format: str | Layout) -> list[Path]:
    return files_to_write(_data_files(folder, format), format)


def _data_files(folder: Path, format: str | Layout) -> list[Path]:
    return [folder / f"{split}{suffix_of(format)}" for split in SPLITS]
