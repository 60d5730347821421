"""Write api.md from the signatures and docstrings of every public name: python docs/make_api.py"""

import importlib
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path
from typing import Any

MODULES = {
    "deap_mlgen": "getting-started.md",
    "deap_mlgen.hypothesis": "operators.md",
    "deap_mlgen.operators": "operators.md",
    "deap_mlgen.fitness": "operators.md#penalties",
    "deap_mlgen.noise": "uncertain-labels.md#noise",
    "deap_mlgen.streams": "streams.md",
    "deap_mlgen.datasets": "formats.md",
    "deap_mlgen.measures": "measures.md",
    "deap_mlgen.splitters": "splitting.md",
    "deap_mlgen.classifiers": "evaluation.md",
    "deap_mlgen.evaluation": "evaluation.md",
    "deap_mlgen.challenges": "challenges.md",
    "deap_mlgen.plots": "pictures.md",
    "deap_mlgen.experiments": "experiments.md",
    "deap_mlgen.suites": "suites.md",
}
_INTRODUCTION = """\
# API reference

Every public name, once, under the shortest path that has it. A name that starts with `_`, or is not in a module's
`__all__`, may change. `deap-mlgen COMMAND --help` lists the flags. `python docs/make_api.py` writes this page."""


def render() -> str:
    seen, contents, sections = [], [], []
    for name, page in MODULES.items():
        module = importlib.import_module(name)
        members = {each: getattr(module, each) for each in module.__all__ if not each.startswith("_")}
        members = {each: value for each, value in members.items() if not inspect.ismodule(value)}
        members = {each: value for each, value in members.items() if not any(value is other for other in seen)}
        seen += members.values()
        links = ", ".join(f"[`{each}`](#{each.lower()})" for each in members)
        contents.append(f"| [`{name}`](#{name.replace('.', '')}) | {links} |")
        sections += [f"## {name}", f"{_text(module)} See [the guide]({page})."]
        sections += [_entry(each, value) for each, value in members.items()]
    return "\n\n".join([_INTRODUCTION, "\n".join(["| Module | Names |", "|---|---|", *contents]), *sections]) + "\n"


def _entry(name: str, value: Any) -> str:
    if not callable(value):
        return f"### {name}\n\n`{_spell(value)}`"
    parts = [f"### {name}"]
    if not (inspect.isclass(value) and issubclass(value, Warning)):
        call = textwrap.fill(name + _signature(value), 110, subsequent_indent="    ", break_on_hyphens=False)
        parts.append(f"```\n{call}\n```")
    parts.append(_text(value))
    if inspect.isclass(value) and (rows := _members(value)):
        parts.append("\n".join(["| Member | |", "|---|---|", *rows]))
    return "\n\n".join(parts)


def _members(cls: type) -> list[str]:
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("deap_mlgen")]
    rows = []
    for name, member in {name: member for base in ours for name, member in vars(base).items()}.items():
        is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        if (
            name.startswith("_")
            or not (is_method or isinstance(member, property | cached_property))
            or _is_sklearns(member)
        ):
            continue
        described = member.__func__ if isinstance(member, classmethod | staticmethod) else member
        summary = " ".join(inspect.cleandoc(described.__doc__ or "").split("\n\n")[0].split())
        rows.append(f"| `{name}{_signature(getattr(cls, name)) if is_method else ''}` | {summary} |")
    return rows


def _is_sklearns(member: Any) -> bool:
    return getattr(member, "__module__", "").startswith("sklearn")


def _signature(function: Any) -> str:
    words, starred = [], False
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not starred:
            words.append("*")
        starred |= parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL)
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        default = "" if parameter.default is parameter.empty else f"={_spell(parameter.default)}"
        if parameter.name != "self" and not parameter.name.startswith("_"):
            words.append(stars + parameter.name + default)
    return f"({', '.join(words)})"


def _spell(value: Any) -> str:
    if hasattr(value, "items"):
        return "{" + ", ".join(f"{_spell(key)}: {_spell(item)}" for key, item in value.items()) + "}"
    return value.__name__ if hasattr(value, "__name__") else repr(value)


def _text(value: Any) -> str:
    """Turn a docstring's `Args:` and like sections into lists."""
    text = inspect.cleandoc(value.__doc__ or "")
    text = re.sub(r"^(Args|Attributes|Raises|Warns|Returns|Yields):$", r"**\1**\n", text, flags=re.MULTILINE)
    text = re.sub(r"^    ([\w*]+(?:, \w+)*): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^ {4,}", "  ", text, flags=re.MULTILINE)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(render(), encoding="utf-8")
