"""The script that starts one of SCOOP's workers. It takes the arguments of `python -m scoop.bootstrap`."""

import importlib.util
import sys
from types import ModuleType
from typing import Any


def _load_module(name: str, path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if __name__ == "__main__":
    import scoop

    # Status reports would make the broker forget a running task, and they share a socket between two threads.
    scoop.TIME_BETWEEN_STATUS_REPORTS = 10**9
    bootstrap: Any = importlib.import_module("scoop.bootstrap.__main__")
    bootstrap.importFunction = _load_module  # SCOOP's calls `load_module`, which Python 3.15 has removed
    bootstrap.Bootstrap().main()
