"""What a program can rely on: the public names, their arguments and the commands' flags.

Run by a release's Python, this prints that release's record: python tests/support/public_api.py > RECORD.json
"""

import argparse
import dataclasses
import importlib
import inspect
import json
import pkgutil
from collections.abc import Mapping
from unittest import mock

import deap_mlgen
from deap_mlgen.cli import main

REQUIRED = "(required)"
_SPECIAL_METHODS = ("__call__", "__len__", "__iter__", "__getitem__")


def record():
    """Return {a name, a member or a command: what is promised about it}."""
    entries = dict(_commands(_parser()))
    found = [each.name for each in pkgutil.iter_modules(deap_mlgen.__path__, "deap_mlgen.") if "._" not in each.name]
    for module in map(importlib.import_module, ["deap_mlgen", *found]):
        for name in getattr(module, "__all__", ()):
            entries.update(entries_of(f"{module.__name__}.{name}", getattr(module, name)))
    return entries


def entries_of(name, value):
    if not inspect.isclass(value):
        keys = {"keys": list(map(_spell, value))} if isinstance(value, Mapping | tuple) else {}
        yield name, _arguments(value) if callable(value) else keys
        return
    bases = [f"{base.__module__.split('.')[0]}.{base.__name__}" for base in value.__mro__[1:-1]]
    public = [base for base in bases if not base.startswith("deap_mlgen.") and "._" not in base]
    yield name, {"bases": public, **({} if issubclass(value, Exception) else _arguments(value))}
    ours = [base for base in value.__mro__ if base.__module__ == value.__module__ or "deap_mlgen" in base.__module__]
    members = {member for base in ours for member in vars(base)}
    members |= {field.name for field in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else set()
    for member in sorted(members):
        if member in _SPECIAL_METHODS or not (member.startswith("_") or member.endswith("_request")):
            method = getattr(value, member, None)
            yield (
                f"{name}.{member}",
                _arguments(method) if inspect.isfunction(method) or inspect.ismethod(method) else {},
            )


def _arguments(function):
    arguments = {}
    for place, each in enumerate(
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind)
        if stars:
            arguments[stars] = {"default": "()"}
        elif not each.name.startswith("_"):
            arguments[each.name] = {
                "default": REQUIRED if each.default is each.empty else _spell(each.default),
                **({} if each.kind is each.KEYWORD_ONLY else {"position": place}),
                **({} if each.kind is each.POSITIONAL_ONLY else {"keyword": True}),
            }
    return {"arguments": arguments}


def _spell(value):
    return getattr(value, "__name__", None) or repr(value)


def _parser():
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit) as parse:
        try:
            main([])
        except SystemExit:
            return parse.call_args.args[0]


def _commands(parser):
    flags, n_positional = {}, 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _commands(command)
            continue
        n_positional += not action.option_strings
        for flag in action.option_strings or [f"positional {n_positional}"]:
            flags[flag] = {
                "default": REQUIRED if action.required else _spell(action.default),
                "values": action.nargs or (0 if action.nargs == 0 else 1),
                **({"repeats": True} if isinstance(action, argparse._AppendAction) else {}),
                **({"choices": list(action.choices)} if action.choices else {}),
            }
    yield parser.prog, {"arguments": flags}


def breaks(old, new):
    """Return a sentence for each thing that a program written against `old` could trip over in `new`."""
    found = []
    for name, promised in old.items():
        if name not in new:
            found.append(f"{name} has gone")
            continue
        for kind in ("bases", "keys"):
            found += [
                f"{name} has lost {each}" for each in promised.get(kind, ()) if each not in new[name].get(kind, ())
            ]
        if "arguments" in promised:
            found += [f"{name}: {each}" for each in _changes(promised["arguments"], new[name].get("arguments", {}))]
    return found


def _changes(old, new):
    for name in new.keys() - old.keys():
        if new[name]["default"] == REQUIRED:
            yield f"{name} is new and required"
    for name, promised in old.items():
        if name not in new:
            yield f"{name} has gone"
            continue
        for aspect, then in promised.items():
            now = new[name].get(aspect)
            is_wider = (
                (aspect, then) == ("default", REQUIRED)
                or (aspect == "choices" and (now is None or set(then) <= set(now)))
                or (aspect == "values" and (then, now) in ((1, "+"), (1, "?"), (1, "*"), ("+", "*")))
            )
            if now != then and not is_wider:
                yield f"{name} had the {aspect} {then}, and has {now}"


if __name__ == "__main__":
    print("{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in record().items()) + "\n}")
