"""Runs a shipped study, and writes its report."""

import importlib
import json
import re
import sys
import tomllib
from collections.abc import Iterable
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from ..._common.checks import check_choice
from ..._common.claim import claiming
from ..._common.files import PathLike, check_path, replacing
from ...datasets import without_compression
from ..run._run import run_experiment
from ..store._results import Results, load_results

_SPECS = Path(__file__).parent / "specs"
_SIZES = ("quick", "sample", "full")
# For each study, the spec of each part at each size. A part keeps its folder, so a larger size reuses what is there.
_PARTS: dict[str, dict[str, tuple[str | None, ...]]] = {
    "luaces": {
        "table1": ("table1",) * 3,
        "table2": ("table2-quick", "table2-full", "table2-full"),
        "learners": ("learners-quick", "learners-sample", "learners-full"),
        "learners-paper": (None, "learners-paper-sample", None),
        "table2-long": (None, "table2-long", "table2-long"),
        "learners-long": (None, "learners-long", "learners-long"),
    },
    "charte": {
        "table1": ("table1",) * 3,
        "learners": ("learners-quick", "learners-sample", "learners-full"),
        "delicious": (None, "delicious-sample", None),
        "delicious-br": (None, "delicious-br-sample", None),
        "others": (None, "others", "others"),
    },
    "operators": {"searches": ("quick", "full", "full")},
}
_TITLES = {"luaces": "Luaces et al., rerun", "charte": "Charte et al., rerun", "operators": "An operator study"}
_FILES = re.compile(r"^files = \[.*?\]", re.MULTILINE | re.DOTALL)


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
    options = {"n_jobs": n_jobs, "scoop": scoop, "hostfile": hostfile, "executor": executor}
    with claiming(output := check_path("output", output)):  # a run of another size would replace the specs
        specs, found = write_specs(study, output, size, data)
        parts = {
            part: _run_part(spec, found, **options, progress=progress, task_timeout=task_timeout)
            for part, spec in specs.items()
        }
        return _report(study, size, parts, found).write(output / f"{study}-{size}-report")


def _run_part(spec: Path, datasets: Iterable[str], **options: Any) -> Results:
    if options["progress"]:
        print(f"deap-mlgen: {spec.name}", file=sys.stderr)
    run_experiment(spec, folder := spec.with_suffix(""), **options)
    if not (results := load_results(folder)).complete:
        raise OSError(f"there is no report, since tasks failed: see {folder / 'failures.txt'}")
    if "dataset" in results.table:  # a file's name may differ from the paper's in case
        spelling = {name.lower(): name for name in datasets}
        results.table["dataset"] = results.table["dataset"].str.lower().map(spelling)
    return results


def _report(study: str, size: str, parts: dict[str, Results], found: dict[str, Path | None]) -> Any:
    from ..analysis._report import Report

    report = Report(f"{_TITLES[study]}: {size}")
    if found:
        report.say("A figure in brackets is the paper's.")
        absent = [name for name, path in found.items() if path is None]
        report.say(f"Datasets that are absent: {', '.join(absent) or 'none'}.")
    importlib.import_module(f"{__package__}._{study}").add_to_report(report, parts)
    return report


def write_specs(
    study: str, output: PathLike, size: str, data: PathLike | None
) -> tuple[dict[str, Path], dict[str, Path | None]]:
    """Copy the study's specs, with the paths of the datasets. Return each part's spec, and each dataset's file."""
    index = _SIZES.index(check_choice("size", size, _SIZES))
    parts = _PARTS[check_choice("study", study, tuple(_PARTS))]
    names = {part: each[index] for part, each in parts.items() if each[index]}
    output, present = check_path("output", output), _arff_files(data)
    texts, found = {}, dict[str, Path | None]()
    for part, name in names.items():
        text = (_SPECS / f"{study}-{name}.toml").read_text(encoding="utf-8")
        if wanted := tomllib.loads(text).get("datasets", {}).get("files"):
            files = {Path(file).stem: present.get(file.lower()) for file in wanted}
            found |= files
            if not (paths := [str(path) for path in files.values() if path]):
                continue
            before, after = _FILES.split(text)
            text = f"{before}files = {json.dumps(paths, indent=4, ensure_ascii=False)}{after}"
        texts[part] = text
    if not texts:
        where = "name their folder with data (--data)" if data is None else f"{data} holds none of them"
        raise ValueError(f"the {study} study needs real datasets in ARFF, such as emotions.arff: {where}")
    specs = {part: output / f"{study}-{part}.toml" for part in texts}
    shipped = {_FILES.sub("", path.read_text(encoding="utf-8")) for path in _SPECS.glob(f"{study}-*.toml")}
    for path in specs.values():
        if path.is_file() and _FILES.sub("", path.read_text(encoding="utf-8", errors="replace")) not in shipped:
            raise ValueError(
                f"{path} is not the shipped spec; run it with `experiment`, and move it away to go on here"
            )
    with replacing(*specs.values()) as drafts:
        for draft, text in zip(drafts, texts.values(), strict=True):
            draft.write_text(text, encoding="utf-8")
    return specs, found


def _arff_files(data: PathLike | None) -> dict[str, Path]:
    """Return the files by their names in lower case. Of several with one name, an uncompressed one is taken."""
    if data is None:
        return {}
    if not (folder := check_path("data", data).absolute()).is_dir():
        raise ValueError(f"data must be a folder of datasets, and {data} is not a folder")
    paths = sorted(folder.rglob("*.[aA][rR][fF][fF]*"), key=lambda path: (path == without_compression(path), path))
    return {without_compression(path).name.lower(): path for path in paths if path.is_file()}
