"""`deap-mlgen stream`."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from ..._common.checks import check_integer
from ..._common.files import check_path, replacing
from ..._common.text import csv_line
from ...streams import Change, Stream
from .._output import check_output, tell
from .._stored_benchmark import add_benchmark_flags, load_benchmark

_CHUNK_CELLS = 1 << 19

SUMMARY = "write the rows of a benchmark's problem as CSV, with drift at chosen points"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--change",
        nargs="+",
        action="append",
        default=[],
        metavar="WORD",
        help="AT TO [WIDTH [incremental]], where TO is 'boundary' or another benchmark; it may be repeated",
    )
    parser.add_argument("--start", type=int, default=0, metavar="ROW", help="the first row to write (default: 0)")
    parser.add_argument("--n-rows", type=int, metavar="N", help="by default the rows never end")
    parser.add_argument("--output", metavar="FILE", help="a file to write in place of standard output")
    add_benchmark_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    start = check_integer("--start", arguments.start, 0)
    stop = None if arguments.n_rows is None else start + check_integer("--n-rows", arguments.n_rows, 0)
    if arguments.output is not None:
        if stop is None:
            raise ValueError("--output needs --n-rows, or the file would grow until the disk is full")
        check_output([check_path("--output", arguments.output)], force=arguments.force)
    changes = [_change(words, arguments) for words in arguments.change]
    stream = Stream(load_benchmark(arguments.benchmark, arguments), changes, random_state=arguments.seed)
    stream.rows(start, start + 1)  # whatever is lacking is said before anything is written
    if arguments.seed is None:
        tell(f"the seed is {stream.seed}")
    if arguments.output is not None:
        with replacing(arguments.output) as (draft,), draft.open("w", encoding="utf-8", newline="") as file:
            _write(stream, start, stop, file.write)
        return 0
    try:
        _write(stream, start, stop, sys.stdout.write)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough; what is still buffered must not raise again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _change(words: list[str], arguments: argparse.Namespace) -> Change:
    at, to, width, kind, *more = [*words, *("", "", "0", "gradual")[len(words) :]]
    if more or not (at.isdecimal() and to and width.isdecimal()) or kind not in ("gradual", "incremental"):
        raise ValueError(f"--change takes AT TO [WIDTH [incremental]], as in 5000 boundary 1000; got {' '.join(words)}")
    target = to if to == "boundary" else load_benchmark(to, arguments)
    return Change(int(at), target, width=int(width), incremental=kind == "incremental")


def _write(stream: Stream, start: int, stop: int | None, write: Callable[[str], Any]) -> None:
    train = stream.benchmark.train
    write(csv_line([*train.feature_names, *train.label_names]))
    step = max(_CHUNK_CELLS // (train.n_features + train.n_labels), 256)
    while stop is None or start < stop:
        rows = stream.rows(start, start := start + step if stop is None else min(start + step, stop))
        write("".join(f"{','.join(map(repr, x + y))}\n" for x, y in zip(rows.X.tolist(), rows.Y.tolist(), strict=True)))
