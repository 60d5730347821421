"""Late binding of toolbox aliases."""

from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any


class Alias:
    """Calls whatever the toolbox has under `name` now. `Toolbox.register` would freeze what it had then."""

    def __init__(self, toolbox: Any, name: str) -> None:
        self.toolbox = toolbox
        self.name = name

    @property
    def current(self) -> Callable[..., Any]:
        return getattr(self.toolbox, self.name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.current(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker gets the one function that it needs, and never the toolbox. A copy of the toolbox binds it again.
        return Alias, (SimpleNamespace(**{self.name: self.current}), self.name)


def rebound(value: Any, aliases: Mapping[str, Any], toolbox: Any) -> Any:
    """Return a registration in which each `Alias` that leads to one of `aliases` looks in `toolbox`."""
    if isinstance(value, Alias) and getattr(value.toolbox, value.name, None) is aliases.get(value.name):
        return Alias(toolbox, value.name)
    if not isinstance(value, partial):
        return value
    inner = partial(rebound, aliases=aliases, toolbox=toolbox)
    keywords = {name: inner(item) for name, item in value.keywords.items()}
    bound = type(value)(inner(value.func), *map(inner, value.args), **keywords)
    vars(bound).update(vars(value))
    return bound


def unwrap(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function behind any aliases and registrations."""
    while isinstance(function, Alias | partial):
        function = function.current if isinstance(function, Alias) else function.func
    return function
