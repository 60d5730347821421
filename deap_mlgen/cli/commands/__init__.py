"""A file for each command, with its `SUMMARY`, its `add_flags`, and the function `run` that does the work."""

from . import (
    _compare,
    _describe,
    _duel,
    _evaluate,
    _experiment,
    _export,
    _generate,
    _plot,
    _profile,
    _reproduce,
    _sample,
    _scoop,
    _split,
    _stream,
    _twin,
)

COMMANDS = {
    "generate": _generate,
    "twin": _twin,
    "duel": _duel,
    "sample": _sample,
    "stream": _stream,
    "describe": _describe,
    "split": _split,
    "evaluate": _evaluate,
    "profile": _profile,
    "export": _export,
    "experiment": _experiment,
    "compare": _compare,
    "reproduce": _reproduce,
    "scoop": _scoop,
    "plot": _plot,
}
