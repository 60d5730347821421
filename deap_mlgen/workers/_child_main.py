"""What runs in a child process: one call after another, each against the clock."""

import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from .._common.clock import end_process_after
from .._common.remote import attempt


def serve() -> None:
    pipe, stacks = map(int, sys.argv[1:])
    os.set_inheritable(pipe, False)
    # Standard input closes when the parent ends, however that is. A thread could not act while a call holds the GIL.
    watcher = subprocess.Popen(["/bin/sh", "-c", "read _; kill -s KILL 0"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.dont_write_bytecode = True  # as in any worker
    with Connection(pipe) as connection, suppress(EOFError, ConnectionError):
        while True:
            function, arguments, timeout = connection.recv()
            end_process_after(timeout, stacks)
            outcome = attempt(function, *arguments)
            end_process_after(None, stacks)
            connection.send(outcome)
    watcher.wait()
