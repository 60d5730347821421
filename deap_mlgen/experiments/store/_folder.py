"""The output folder, and its locks. The kernel holds those, so a killed run leaves none in the way."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._common.claim import lock
from ..._common.files import check_writable
from ..spec._defaults import FIRST_RELEASE, Defaults

FORMAT = "deap-mlgen experiment"
FORMAT_VERSION = 2


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.table = folder / "results.csv"
        self.manifest = folder / "experiment.json"
        self.failures = folder / "failures.txt"
        self.spec = folder / "store/spec.toml"
        self.journals = folder / "store/results"
        self.datasets = folder / "store/datasets"
        self._runs = folder / "store/runs"

    def dataset(self, task_id: str) -> Path:
        return self.datasets / f"{task_id}.npz"

    def read_manifest(self) -> dict[str, Any] | None:
        """Return what the last run wrote of itself, or None if there is no such file."""
        if not self.manifest.is_file():
            return None
        try:
            manifest = json.loads(self.manifest.read_bytes())
            is_ours = manifest["format"] == FORMAT
            version = manifest["format_version"]
        except (ValueError, TypeError, KeyError):
            is_ours = False
        if not is_ours:
            raise ValueError(f"{self.manifest} is damaged, or is not ours; move it away, or choose another folder")
        if version not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"{self.folder} has format version {version}, which is too new: upgrade deap-mlgen")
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
        if self.read_manifest() is None and not self.journals.is_dir():
            for path in filter(Path.exists, (self.table, self.failures, self.spec)):
                raise ValueError(f"{path} exists, and no experiment wrote it; choose another output folder")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Let one run at a time start, or write the table."""
        with ExitStack() as stack:
            lock(stack, self._runs / "turn", wait=True)
            yield

    @contextmanager
    def claim(self, shard: tuple[int, int], plan: str) -> Iterator[Path]:
        """Hold the shard, and yield an empty folder for its temporary files."""
        for folder in (self.journals, self.datasets, self._runs):
            folder.mkdir(parents=True, exist_ok=True)
        scratch = self._runs / "{}-of-{}".format(*shard)
        own = scratch.with_suffix(f".{plan}.lock")
        with ExitStack() as stack:
            with self.turn():
                self._check_neighbours(own)
                if lock(stack, own) is None:
                    cause = "its file system has no locks"
                    print(f"deap-mlgen: a second run in {self.folder} cannot be refused: {cause}", file=sys.stderr)
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(exist_ok=True)
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _check_neighbours(self, own: Path) -> None:
        """Only the other shards of one division of one plan are sure not to do this run's tasks."""
        for path in self._runs.glob("*.lock"):
            is_other_shard = path != own and path.name.partition("-")[2] == own.name.partition("-")[2]
            with ExitStack() as stack:
                if not is_other_shard and lock(stack, path) is False:
                    raise ValueError(
                        f"{self.folder} is in use by another run; let it end, or choose another output folder. Only "
                        "the different shards of one spec, with the same files, can share it"
                    )
