"""The progress bar of a search."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str, ngen: int | None, *, shown: bool) -> Iterator[Callable[[int, float], None]]:
    """Yield a function that takes the generation reached and its best loss."""
    if not shown:
        yield lambda generation, loss: None
        return
    from tqdm import tqdm

    with tqdm(total=ngen, desc=title, unit="generation", leave=False, file=sys.stderr) as bar:

        def advance(generation: int, loss: float) -> None:
            bar.set_postfix(loss=f"{loss:.4g}", refresh=False)
            bar.update(generation - bar.n)

        yield advance
