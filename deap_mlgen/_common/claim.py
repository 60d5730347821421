"""One command at a time writes a folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Refuse other commands the folder while the block runs. The system ends the claim of a process that is killed."""
    path = folder / ".deap-mlgen.lock"
    with ExitStack() as stack:
        for made in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
            stack.callback(_tidy, made)
        if lock(stack, path) is False:  # if it cannot write there, the command will say why
            raise ValueError(f"another command is writing {folder}; wait for it, or choose another output")
        stack.callback(_tidy, path)
        yield


def lock(stack: ExitStack, path: Path, *, wait: bool = False) -> bool | None:
    """Take a lock until the stack closes. Return whether it was free, or None if there can be none.

    A worker that is forked meanwhile does not keep it.
    """
    from filelock import FileLock, Timeout

    try:
        # Without flock, the mere file would be the lock, and a killed command would leave it in the way.
        stack.enter_context(FileLock(path, blocking=wait, fallback_to_soft=False))
    except Timeout:
        return False
    except OSError:
        return None
    return True


def _tidy(path: Path) -> None:
    """Remove a file, or a folder if it is empty."""
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
