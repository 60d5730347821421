"""The folder that `deap-mlgen split` writes. It holds one split, and never a mix of two."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._output import check_output

RECORD, FORMAT, FORMAT_VERSION = "split.json", "deap-mlgen split", 1
PARTS = ("train", "test")
_FOLD_FILE = re.compile(r"(repeat[0-9]+-)?(fold[0-9]+|holdout)-(train|test)(\.\w+)?(-columns\.json)?")


def name_splits(n_folds: int | None, n_repeats: int, suffix: str) -> list[dict[str, Any]]:
    """Return each split's numbers and file names, which sort in the order of the splits. A hold-out has no folds."""
    splits = []
    for repeat in range(1, n_repeats + 1):
        for fold in range(1, (n_folds or 1) + 1):
            stem = f"fold{fold:0{len(str(n_folds))}}" if n_folds else "holdout"
            if n_repeats > 1:
                stem = f"repeat{repeat:0{len(str(n_repeats))}}-{stem}"
            splits.append(
                {"repeat": repeat, "fold": fold} | {f"{part}_file": f"{stem}-{part}{suffix}" for part in PARTS}
            )
    return splits


def check_folder(folder: Path, files: Sequence[Path], source: Path, *, force: bool) -> list[Path]:
    """Refuse a folder that `files` should not go in. Return the files of an earlier split that must make way."""
    others = set(folder.glob("*")).difference(files)
    stale = sorted(path for path in others if _FOLD_FILE.fullmatch(path.name))
    if any(path.exists() and path.samefile(source) for path in (*files, *stale)):
        raise ValueError(f"{source} would be lost among its own folds; choose another --output")
    check_output([*files, *stale], force=force)
    unknown = {path.name for path in stale} - _recorded_files(folder / RECORD)
    if unknown:
        raise ValueError(
            f"{folder / min(unknown)} would pass for one of the new folds, and no {RECORD} there says that this "
            "command wrote it; remove it, or choose another --output"
        )
    return stale


def format_record(record: dict[str, Any]) -> str:
    """Return JSON with a line for each key, since a line for each row number would bury the rest."""
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in record.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def _recorded_files(path: Path) -> set[str]:
    try:
        record = json.loads(path.read_bytes())
        return set(record["files"]) if record["format"] == FORMAT else set()
    except (OSError, ValueError, KeyError, TypeError):  # a missing or damaged record vouches for nothing
        return set()
