"""Functions that workers import. They note calls in the working directory, and misbehave on request."""

import ctypes
import os
import socket
import sys
import time
from pathlib import Path


def probe(toolbox):
    """As `configure`, it obeys the orders for the search's cardinality."""
    obey(f"{toolbox.targets()['cardinality']:g}")


def obey(name):
    """Note the call, and do what any file named `ORDER-NAME` says."""
    with open("calls", "a") as file:
        file.write(f"{name} {os.getpid()} {socket.gethostname()}\n")
    while Path(f"hold-{name}").exists():
        time.sleep(0.02)
    if Path(f"raise-{name}").exists():
        raise ArithmeticError(f"no luck with {name}")
    if Path(f"exit-{name}").exists():
        sys.exit(3)
    if Path(f"crash-{name}").exists():
        ctypes.string_at(0)
    return name


def blas_threads():
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_info

    return {pool["num_threads"] for pool in threadpool_info()}
