"""One command at a time writes a folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Refuse other commands the folder while the block runs. The system ends the claim of a process that is killed."""
    from filelock import FileLock, Timeout

    path = folder / ".deap-mlgen.lock"
    with ExitStack() as stack:
        for made in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
            stack.callback(_tidy, made)
        try:
            # Without flock, the mere file would be the claim, and a killed command would leave it in the way.
            stack.enter_context(FileLock(path, blocking=False, fallback_to_soft=False))
        except Timeout:
            raise ValueError(f"another command is writing {folder}; wait for it, or choose another output") from None
        except OSError:  # the command will say why it cannot write there, or there are no locks
            pass
        stack.callback(_tidy, path)
        yield


def _tidy(path: Path) -> None:
    """Remove a file, or a folder if it is empty."""
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
