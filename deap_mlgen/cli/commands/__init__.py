"""A file for each command. Its `add_command` adds the flags, and sets `run` to the function that does the work."""

from . import (
    _compare,
    _describe,
    _duel,
    _evaluate,
    _experiment,
    _generate,
    _plot,
    _reproduce,
    _sample,
    _scoop,
    _split,
    _stream,
    _twin,
)

COMMANDS = (
    _generate,
    _twin,
    _duel,
    _sample,
    _stream,
    _describe,
    _split,
    _evaluate,
    _experiment,
    _compare,
    _reproduce,
    _scoop,
    _plot,
)
