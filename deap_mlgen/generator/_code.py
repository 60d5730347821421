"""A user's functions among the settings. A file holds only their names, and never runs what it names."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from .. import noise
from ..evolution import MEASURES, SHAPES, Target, describe, is_named_measure
from .inputs._distributions import DISTRIBUTIONS

# The settings that may hold a function: the names of our own, and how a user gives theirs again.
_TAKE_CODE = {
    "distribution": (DISTRIBUTIONS, "Benchmark.load(path, distribution=...) or --distribution"),
    "noise": (noise.__all__, "vary(noise=...)"),
    "shape": (SHAPES, "generate(shape=...)"),
}


@dataclass(frozen=True)
class MissingCode:
    """Stands for a function of which only the name is known, and refuses whatever needs it."""

    name: str
    what: str
    cure: str

    def __call__(self, *arguments: object) -> NoReturn:
        raise ValueError(f"this needs {self.what}, whose code a file does not hold; give it with {self.cure}")


def name_code(value: Any) -> Any:
    """Return a target or a function as JSON."""
    if isinstance(value, Target):
        measure = value.measure.__name__ if is_named_measure(value.measure) else name_code(value.measure)
        return {"measure": measure, "value": value.value, "tolerance": value.tolerance, "name": value.name}
    if isinstance(value, MissingCode):
        return value.name
    name = describe(value)
    # A user's function must not be taken for ours of the same name, when the file is opened again.
    is_taken = name in MEASURES or any(name in ours for ours, _ in _TAKE_CODE.values())
    return f"{value.__module__}:{name}" if is_taken else name


def code_from_names(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the stored settings that may hold functions."""
    found = {setting: _from_name(setting, stored[setting]) for setting in _TAKE_CODE}
    found["targets"] = []
    for target in stored["targets"]:
        missing = MissingCode(target["measure"], f"the measure of the target {target['name']!r}", "vary(targets=...)")
        found["targets"].append(Target(**target if missing.name in MEASURES else target | {"measure": missing}))
    return found


def unpicklable(settings: Mapping[str, Any]) -> list[str]:
    """Return the names of the settings that hold a function which does not pickle, such as a lambda."""
    names = []
    for name in (*_TAKE_CODE, "targets"):
        try:
            pickle.dumps(settings[name])
        except Exception:
            names.append(name)
    return names


def _from_name(setting: str, value: Any) -> Any:
    ours, cure = _TAKE_CODE[setting]
    if isinstance(value, list):
        return tuple(_from_name(setting, each) for each in value)
    return MissingCode(value, f"the {setting} {value}", cure) if isinstance(value, str) and value not in ours else value
