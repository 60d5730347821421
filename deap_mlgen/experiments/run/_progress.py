"""Progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Iterable

from tqdm import tqdm

from ..spec._plan import EVALUATE, Task

_LINE_SECONDS = 30
_FORMAT = "{desc}: {n_fmt}/{total_fmt} {bar} {elapsed} so far, {remaining} remaining"


def _phase(task: Task) -> str:
    return "learners" if task.kind == EVALUATE else "datasets"


class Progress:
    """Each phase has its own meter, since the time that datasets take says nothing of the learners'."""

    def __init__(self, tasks: Iterable[Task], shown: bool) -> None:
        phases = [_phase(task) for task in tasks] if shown else []
        self._totals = {phase: phases.count(phase) for phase in set(phases)}
        self._counts = dict.fromkeys(self._totals, 0)
        self._starts: dict[str, float] = {}
        self._shown_at, self._width = 0.0, 0

    def start(self, task: Task) -> None:
        if self._totals and _phase(task) not in self._starts:
            self._starts[_phase(task)] = time.monotonic()
            self._show(_phase(task), always=True)

    def finish(self, task: Task) -> None:
        if (phase := _phase(task)) in self._starts:
            self._counts[phase] += 1
            self._show(phase, always=self._counts[phase] in (1, self._totals[phase]))

    def end_line(self) -> None:
        if self._width:
            print(file=sys.stderr)
        self._width = 0

    def _show(self, phase: str, always: bool) -> None:
        now, terminal = time.monotonic(), sys.stderr.isatty()
        if not always and now - self._shown_at < (0.1 if terminal else _LINE_SECONDS):
            return
        self._shown_at, count, total = now, self._counts[phase], self._totals[phase]
        layout = _FORMAT.replace("{bar}", "|{bar:20}|") if terminal else _FORMAT.replace(" {bar}", ",")
        text = tqdm.format_meter(count, total, now - self._starts[phase], prefix=phase, bar_format=layout)
        if not terminal:
            print(text, file=sys.stderr, flush=True)
            return
        print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(text)
        if count == total:
            self.end_line()
