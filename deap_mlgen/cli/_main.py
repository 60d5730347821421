"""Parses the command line, and turns errors into one message and an exit status."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from .._version import __version__
from .commands import COMMANDS

_FAILED, _BAD_INPUT = 1, 2


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag shares its start.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(_BAD_INPUT, f"deap-mlgen: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status: 0 done, 2 bad input, 1 anything else."""
    parser = _Parser(prog="deap-mlgen", description="Multilabel benchmark data with the measures that you ask for.")
    parser.add_argument("--version", action="version", version=f"deap-mlgen {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_command(commands)
    arguments = parser.parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return arguments.run(arguments)
    except ValueError as error:
        return _fail(str(error), _BAD_INPUT)
    except OSError as error:
        return _fail(str(error), _FAILED)
    except MemoryError:
        return _fail("out of memory", _FAILED)
    except KeyboardInterrupt:
        return _fail("interrupted", _FAILED)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"deap-mlgen: warning: {message}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    print(f"deap-mlgen: error: {message}", file=sys.stderr)
    return status
