"""Progress on standard error."""

import sys
from collections import Counter
from collections.abc import Iterable

from tqdm import tqdm

from ..spec._plan import EVALUATE, Task

_LOG_SECONDS = 30
_FORMAT = "{desc}: {n_fmt}/{total_fmt} |{bar:20}| {elapsed} so far, {remaining} remaining"


def _phase(task: Task) -> str:
    return "learners" if task.kind == EVALUATE else "datasets"


class Progress:
    """Each phase has its own bar, since the time that datasets take says nothing of the learners'."""

    def __init__(self, tasks: Iterable[Task], shown: bool) -> None:
        self._totals, self._done, self._shown = Counter(map(_phase, tasks)), Counter[str](), shown
        self._bar: tqdm | None = None
        self._phase = ""

    def start(self, task: Task) -> None:
        if (phase := _phase(task)) != self._phase:
            self.close()
            seconds = 0.1 if sys.stderr.isatty() else _LOG_SECONDS
            options = {"bar_format": _FORMAT, "mininterval": seconds, "smoothing": 0, "disable": not self._shown}
            self._phase = phase
            self._bar = tqdm(desc=phase, total=self._totals[phase], initial=self._done[phase], miniters=1, **options)

    def finish(self, task: Task) -> None:
        self._done[_phase(task)] += 1
        if self._bar is not None and _phase(task) == self._phase:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar, self._phase = None, ""
