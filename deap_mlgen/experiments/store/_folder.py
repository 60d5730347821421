"""The output folder, and its locks. The kernel holds those, so a killed run leaves none in the way."""

import errno
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from ..._common.files import check_writable
from ..spec._defaults import FIRST_RELEASE, Defaults

FORMAT, FORMAT_VERSION = "deap-mlgen experiment", 2
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.table, self.manifest = folder / "results.csv", folder / "experiment.json"
        self.failures, self.spec = folder / "failures.txt", folder / "store" / "spec.toml"
        self.journals, self.datasets = folder / "store" / "results", folder / "store" / "datasets"
        self._runs = folder / "store" / "runs"

    def dataset(self, task_id: str) -> Path:
        return self.datasets / f"{task_id}.npz"

    def dataset_files(self) -> set[str]:
        return set(os.listdir(self.datasets)) if self.datasets.is_dir() else set()

    def read_manifest(self) -> dict[str, Any] | None:
        """Return what the last run wrote of itself, or None if there is no such file."""
        try:
            manifest = json.loads(self.manifest.read_bytes())
            kind, version = manifest["format"], manifest["format_version"]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, TypeError, KeyError):
            kind = version = None
        if kind != FORMAT:
            raise ValueError(f"{self.manifest} is damaged, or is not ours; move it away, or choose another folder")
        if version not in range(1, FORMAT_VERSION + 1):
            raise ValueError(
                f"{self.folder} has format version {version}, and this release reads up to {FORMAT_VERSION}: "
                "upgrade deap-mlgen"
            )
        return manifest

    def defaults(self) -> Defaults:
        """Return the defaults that the folder was begun with. Version 1 does not record them."""
        manifest = self.read_manifest()
        if manifest is None:
            return Defaults()
        return replace(FIRST_RELEASE, **manifest.get("defaults", {}))

    def check(self) -> None:
        """Refuse a folder that cannot be written, or in which a file that is not ours would be replaced."""
        for path in (self.table, self.manifest, self.failures, self.spec):
            check_writable(path)
        if self.read_manifest() is None:
            for path in (self.table, self.failures, self.spec):
                if path.exists() and not self.journals.is_dir():
                    raise ValueError(f"{path} exists, and no experiment wrote it; choose another output folder")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Let one run at a time start, or write the table."""
        with (self._runs / "turn").open("a") as file:
            _lock(file, wait=True)
            yield

    @contextmanager
    def claim(self, shard: tuple[int, int], plan: str) -> Iterator[Path]:
        """Hold the shard, and yield an empty folder for its temporary files."""
        for folder in (self.journals, self.datasets, self._runs):
            folder.mkdir(parents=True, exist_ok=True)
        scratch = self._runs / "{}-of-{}".format(*shard)
        with scratch.with_suffix(".lock").open("a+") as own:
            with self.turn():
                locked = _lock(own)
                if locked is None:
                    cause = "its file system has no locks"
                    print(f"deap-mlgen: a second run in {self.folder} cannot be refused: {cause}", file=sys.stderr)
                elif not locked:
                    what = "another run" if shard[1] == 1 else "another run of shard {}/{}".format(*shard)
                    raise ValueError(f"{self.folder} is in use by {what}; let it end, or choose another output folder")
                else:
                    self._check_neighbours(Path(own.name), shard[1], plan)
                own.truncate(0)
                own.write(plan)
                own.flush()
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(exist_ok=True)
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _check_neighbours(self, own: Path, n_shards: int, plan: str) -> None:
        """Only shards of one division of one plan are sure not to do each other's tasks."""
        for path in self._runs.glob("*.lock"):
            if path == own:
                continue
            with path.open("r+") as file:
                if _lock(file):
                    continue
                if not path.stem.endswith(f"-of-{n_shards}"):
                    other = f"a run with other shards ({path.stem.replace('-of-', '/')})"
                elif file.read() != plan:
                    other = "a run of another spec, or with other versions of its files"
                else:
                    continue
            raise ValueError(f"{self.folder} is in use by {other}; let it end, or choose another output folder")


def _lock(file: IO[str], wait: bool = False) -> bool | None:
    """Return whether the lock was taken, or None if the file system has none."""
    import fcntl  # absent on Windows, where stored results can still be read

    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError as error:
        if error.errno in _NO_LOCKS:
            return None
        if error.errno not in (errno.EAGAIN, errno.EACCES):
            raise
        return False
    return True
