"""Runs a shipped study, and writes its report."""

import importlib
import json
import re
import sys
import tomllib
import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from ..._common.checks import check_choice
from ..._common.claim import claiming
from ..._common.files import PathLike, check_path, replacing
from ...datasets import without_compression
from ..run._run import run_experiment
from ..store._results import Results, load_results

_SPECS = Path(__file__).parent / "specs"
# The specs of each study at each size. A part is named without its size and keeps its folder, so a larger size reuses
# what is there.
_STUDIES = {
    "luaces": {
        "quick": ["table1", "table2-quick", "learners-quick"],
        "sample": ["table1", "table2-full", "learners-sample", "learners-paper-sample", "table2-long", "learners-long"],
        "full": ["table1", "table2-full", "learners-full", "table2-long", "learners-long"],
    },
    "charte": {
        "quick": ["table1", "learners-quick"],
        "sample": ["table1", "learners-sample", "delicious-sample", "delicious-br-sample", "others"],
        "full": ["table1", "learners-full", "others"],
    },
    "operators": {"quick": ["searches-quick"], "sample": ["searches-full"], "full": ["searches-full"]},
}
_TITLES = {"luaces": "Luaces et al., rerun", "charte": "Charte et al., rerun", "operators": "An operator study"}
_FILES = re.compile(r"^files = \[[^]]*\]", re.MULTILINE)
# What a spec in the output folder may differ in from a shipped one: its paths, and a line that release 0.1 implied.
_INCIDENTAL = re.compile(r'^files = \[.*?\]$|^fit = "splits"[^\n]*\n', re.MULTILINE | re.DOTALL)


def reproduce(
    study: str,
    output: PathLike,
    *,
    size: str = "quick",
    data: PathLike | None = None,
    n_jobs: int = 1,
    scoop: bool = False,
    hostfile: PathLike | None = None,
    progress: bool = False,
    executor: Executor | None = None,
    task_timeout: float | None = None,
) -> Path:
    """Run what the folder `output` lacks of a shipped study, and return the path of its report.

    Args:
        study: "luaces", "charte" or "operators".
        size: "quick" (a minute or two), "sample" (the figures in the manual) or "full".
        data: the folder of real datasets, whose subfolders are searched too. The report lists those that are absent.
        n_jobs, scoop, hostfile, progress, executor, task_timeout: as in `run_experiment`.

    Raises:
        ValueError: for a bad argument, a folder that is in use, or a study of real datasets that finds none.
        OSError: if a task failed. The others are stored.
    """
    from ..analysis._report import Report

    run = partial(
        run_experiment,
        n_jobs=n_jobs,
        scoop=scoop,
        hostfile=hostfile,
        progress=progress,
        executor=executor,
        task_timeout=task_timeout,
    )
    folder = check_path("output", output)
    with claiming(folder):  # a run of another size would replace the specs
        specs, found = write_specs(study, folder, size, data)
        parts = {}
        for part, spec in specs.items():
            if progress:
                print(f"deap-mlgen: {spec.name}", file=sys.stderr)
            with warnings.catch_warnings():  # the papers take their datasets as they come
                warnings.filterwarnings("ignore", ".* missed their targets")
                run(spec, spec.with_suffix(""))
            parts[part] = _load_part(spec.with_suffix(""), found)
        report = Report(f"{_TITLES[study]}: {size}")
        if found:
            absent = ", ".join(name for name, path in found.items() if path is None)
            report.say("A figure in brackets is the paper's.", f"Datasets that are absent: {absent or 'none'}.")
        importlib.import_module(f"{__package__}._{study}").add_to_report(report, parts)
        return report.write(folder / f"{study}-{size}-report")


def _load_part(folder: Path, datasets: Iterable[str]) -> Results:
    results = load_results(folder)
    if not results.complete:
        raise OSError(f"there is no report, since tasks failed: see {folder / 'failures.txt'}")
    if "dataset" in results.table:  # a file's name may differ from the paper's in case
        spelling = {name.lower(): name for name in datasets}
        results.table["dataset"] = results.table["dataset"].str.lower().map(spelling)
    return results


def write_specs(
    study: str, output: PathLike, size: str, data: PathLike | None
) -> tuple[dict[str, Path], dict[str, Path | None]]:
    """Copy the study's specs, with the paths of the datasets. Return each part's spec, and each dataset's file."""
    sizes = _STUDIES[check_choice("study", study, _STUDIES)]
    present = _arff_files(data)
    specs: dict[str, Path] = {}
    found: dict[str, Path | None] = {}
    texts = []
    for name in sizes[check_choice("size", size, sizes)]:
        part = re.sub("-(quick|sample|full)$", "", name)
        text = (_SPECS / f"{study}-{name}.toml").read_text(encoding="utf-8")
        wanted = tomllib.loads(text).get("datasets", {}).get("files", [])
        files = {Path(file).stem: present.get(file.lower()) for file in wanted}
        found |= files
        paths = [str(path) for path in files.values() if path]
        if paths or not wanted:
            specs[part] = Path(output, f"{study}-{part}.toml")
            texts.append(f"files = {json.dumps(paths, indent=4, ensure_ascii=False)}".join(_FILES.split(text)))
    if not specs:
        where = "name their folder with data (--data)" if data is None else f"{data} holds none of them"
        raise ValueError(f"the {study} study needs real datasets in ARFF, such as emotions.arff: {where}")
    shipped = set(map(_essence, _SPECS.glob("*.toml")))
    for path in specs.values():
        if path.is_file() and _essence(path) not in shipped:
            raise ValueError(
                f"{path} is not the shipped spec; run it with `experiment`, and move it away to go on here"
            )
    with replacing(*specs.values()) as drafts:
        for draft, text in zip(drafts, texts, strict=True):
            draft.write_text(text, encoding="utf-8")
    return specs, found


def _essence(spec: Path) -> str:
    return _INCIDENTAL.sub("", spec.read_text(encoding="utf-8", errors="replace"))


def _arff_files(data: PathLike | None) -> dict[str, Path]:
    """Return the files by their names in lower case. Of several with one name, an uncompressed one is taken."""
    if data is None:
        return {}
    folder = check_path("data", data).absolute()
    if not folder.is_dir():
        raise ValueError(f"data must be a folder of datasets, and {data} is not a folder")
    paths = sorted(folder.rglob("*.[aA][rR][fF][fF]*"), key=lambda path: (path == without_compression(path), path))
    return {without_compression(path).name.lower(): path for path in paths if path.is_file()}
