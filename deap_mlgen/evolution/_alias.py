"""Late binding of toolbox aliases."""

from collections.abc import Callable
from functools import partial
from typing import Any

from deap import base


class Alias:
    """Calls whatever the toolbox has under `name` now. `Toolbox.register` would freeze what it had then."""

    def __init__(self, toolbox: base.Toolbox, name: str) -> None:
        self.toolbox, self.name = toolbox, name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.toolbox, self.name)(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker gets the one function that it needs, and never the toolbox.
        return partial, (getattr(self.toolbox, self.name),)


def unwrap(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function behind any aliases and registrations."""
    while isinstance(function, Alias | partial):
        function = getattr(function.toolbox, function.name) if isinstance(function, Alias) else function.func
    return function
