"""Parses the command line, and turns errors into one message and an exit status."""

import argparse
import signal
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NoReturn

from .._common.claim import claiming
from .._common.errors import is_refusal
from .._common.files import handling
from .._common.text import escape_terminal
from .._version import __version__
from ._output import escaped_output, tell, warn
from .commands import COMMANDS

_FAILED = 1
_BAD_INPUT = 2
# An experiment's store has locks of its own.
_WRITE_FOLDERS = ("generate", "twin", "duel", "split", "compare", "export")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag shares its start.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(_BAD_INPUT, f"deap-mlgen: error: {escape_terminal(message)} (see {self.prog} --help)\n")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="deap-mlgen", description="Multilabel benchmark data with the measures that you ask for.")
    parser.add_argument("--version", action="version", version=f"deap-mlgen {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)
    for name, command in COMMANDS.items():
        sentence = f"{command.SUMMARY[0].upper()}{command.SUMMARY[1:]}."
        command.add_flags(commands.add_parser(name, help=command.SUMMARY, description=sentence))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status: 0 done, 2 bad input, 1 anything else."""
    arguments = make_parser().parse_args(argv)
    # A scheduler's time limit, or a closed terminal, ends a command as Ctrl-C does. Windows has no SIGHUP.
    endings = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    try:
        with warnings.catch_warnings(), escaped_output(), handling(endings, signal.default_int_handler):
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            writes = arguments.command in _WRITE_FOLDERS and arguments.output is not None
            with claiming(Path(arguments.output)) if writes else nullcontext():
                return COMMANDS[arguments.command].run(arguments)
    except ValueError as error:
        if not is_refusal(error):
            raise
        return _fail(str(error), _BAD_INPUT)
    except OSError as error:
        return _fail(str(error), _FAILED)
    except MemoryError:
        return _fail("out of memory", _FAILED)
    except KeyboardInterrupt as error:
        return _fail(str(error) or "interrupted", _FAILED)


def _fail(message: str, status: int) -> int:
    tell(f"error: {message}")
    return status
