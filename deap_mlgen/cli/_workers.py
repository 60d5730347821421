"""What the commands that run on workers share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def add_worker_flags(parser: argparse.ArgumentParser) -> Any:
    """Add the flags, and return their group."""
    workers = parser.add_argument_group("workers", "They do not change the results.")
    workers.add_argument(
        "--n-jobs",
        type=int,
        metavar="N",
        help="workers on this machine; -1 is every core (default: 1; -1 with --scoop)",
    )
    workers.add_argument("--scoop", action="store_true", help="use SCOOP's workers; for trusted networks only")
    workers.add_argument(
        "--hostfile", metavar="FILE", help="use SCOOP's workers on these hosts: 'node1 8' on each line"
    )
    return workers


@contextmanager
def resumable(output: str) -> Iterator[None]:
    """Say how to resume after an interruption or a fault."""
    resume = f"The finished tasks are stored in {output}; to resume, run the same command again"
    try:
        yield
    except KeyboardInterrupt:
        raise OSError(f"interrupted. {resume}") from None
    except OSError as error:
        raise OSError(f"{error}. {resume}") from None
