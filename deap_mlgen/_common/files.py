"""Files that are written whole or not at all."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]


def check_path(name: str, path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ValueError(f"{name} must be a path, got {path!r}")
    return Path(path)


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise ValueError(f"{path} cannot be written: it is a folder")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} cannot be written: it is not a regular file")
    nearest = next(parent for parent in path.absolute().parents if parent.exists())
    if not nearest.is_dir():
        raise ValueError(f"{path} cannot be written: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ValueError(f"{path} cannot be written: the folder {nearest} is read-only")


@contextmanager
def replacing(*paths: PathLike, stale: Collection[Path] = ()) -> Iterator[list[Path]]:
    """Yield a temporary path for each of `paths`. They take their places only when the block has written them all.

    The `stale` files go at the same moment.
    """
    targets = [Path(os.path.realpath(path)) for path in paths]
    for target in targets:
        check_writable(target)
        target.parent.mkdir(parents=True, exist_ok=True)
    drafts = [_beside(target) for target in targets]
    # SIGTERM's default would end the process at once, and leave the drafts behind.
    with handling([signal.SIGTERM], lambda number, _: sys.exit(128 + number)):
        try:
            yield drafts
            for draft in drafts:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            _replace_all(drafts, targets, stale)
        except OSError as error:
            if error.errno is not None:  # a full disk names no file, or names a draft
                names = {str(draft): str(target) for draft, target in zip(drafts, targets, strict=True)}
                error.filename = names.get(str(error.filename), error.filename) or os.path.commonpath(targets)
            raise
        finally:
            for draft in drafts:
                draft.unlink(missing_ok=True)


@contextmanager
def handling(signals: list[signal.Signals], handler: Callable[[int, Any], object]) -> Iterator[None]:
    """Handle those of the signals that have no handler. One that is ignored, as under nohup, stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in signals if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")


def _replace_all(drafts: list[Path], targets: list[Path], stale: Collection[Path]) -> None:
    """Rename every draft; if that is interrupted, put the old files back, so that old and new never mix."""
    if len(drafts) == 1 and not stale:
        drafts[0].replace(targets[0])
        return
    with ExitStack() as backups, ExitStack() as undo:
        for target in (*targets, *stale):
            if target.exists():
                backup = _beside(target)
                backups.callback(backup.unlink, missing_ok=True)
                try:
                    backup.hardlink_to(target)
                except OSError:  # a file system without links
                    shutil.copy2(target, backup)
                undo.callback(backup.replace, target)
            else:
                undo.callback(target.unlink, missing_ok=True)
        for path in stale:
            path.unlink(missing_ok=True)
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
        undo.pop_all()
