"""A setting is declared once, as a field of a dataclass. Signatures, flags and the axes of a spec derive from that."""

import dataclasses
import functools
import inspect
import textwrap
from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple, TypeVar, cast

REQUIRED: Any = inspect.Parameter.empty
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Setting(NamedTuple):
    default: Any
    kind: Callable[[str], Any] | None  # reads one word of its flag; None if it has no flag
    help: str
    check: Callable[..., Any] | None = None  # check(name, value, *limits); None where the range depends on others
    limits: tuple[Any, ...] = ()
    is_list: bool = False  # a flat list is one value, so in a spec only a list of lists is an axis
    several: bool = False  # its flag takes several words
    optional: bool = False  # None is a value, which flags and specs spell "none"
    takes_function: bool = False  # which flags and specs spell module:function
    in_twin: bool = True
    annotation: Any = REQUIRED


def setting(default: Any, kind: Any, help: str, check: Any = None, *limits: Any, **traits: bool) -> Any:
    """Return the field of a dataclass that declares a setting."""
    declared = Setting(default, kind, help, check, limits, **{"optional": default is None} | traits)
    return dataclasses.field(default=default, metadata={"setting": declared})


def declared_settings(owner: Any) -> dict[str, Setting]:
    fields = [field for field in dataclasses.fields(owner) if "setting" in field.metadata]
    return {field.name: field.metadata["setting"]._replace(annotation=field.type) for field in fields}


def check_settings(declared: Mapping[str, Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return `given`, with each value checked against its own range."""
    checked = dict(given)
    for name, value in given.items():
        each = declared[name]
        if each.check is not None and value is not each.default and not (value is None and each.optional):
            checked[name] = each.check(name, value, *each.limits)
    return checked


def takes_settings(declared: Mapping[str, Setting]) -> Callable[[_Function], _Function]:
    """Spell out a function's `**settings` in its signature and in the `Args:` of its docstring."""

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        keyword = inspect.Parameter.KEYWORD_ONLY
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        added = [
            inspect.Parameter(name, keyword, default=each.default, annotation=each.annotation)
            for name, each in declared.items()
            if name not in signature.parameters
        ]
        first = [each for each in own if each.kind is not keyword or each.default is REQUIRED]
        cast(Any, function).__signature__ = signature.replace(parameters=[*first, *added, *own[len(first) :]])
        function.__doc__ = with_help(function.__doc__, declared)
        return function

    return decorate


def with_help(docstring: str | None, declared: Mapping[str, Setting]) -> str:
    """Return the docstring with a line for each setting at the start of its `Args:`."""
    wrap = functools.partial(textwrap.fill, width=116, initial_indent=" " * 4, subsequent_indent=" " * 8)
    lines = "".join(wrap(f"{name}: {each.help}.") + "\n" for name, each in declared.items())
    return inspect.cleandoc(docstring or "").replace("Args:\n", f"Args:\n{lines}", 1)


def refuse_unknown(caller: str, given: Mapping[str, Any], declared: Container[str]) -> None:
    for name in given:
        if name not in declared:
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}")


def number_or_name(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word
