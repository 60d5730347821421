"""What `[generate]` and `[twin]` cannot hold as plain values: a function for a setting, and further targets.

A function is `module:function`, or a table with `function` and `params`. A target is a table of `Target`'s arguments,
the `module:name` of one, or a table with the `factory` that makes it and its `params`.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ...evolution import Target
from ...generator import SETTINGS
from ._challenges import is_difficulty, read_difficulty
from ._grid import check_keys, normal, with_number_keys
from ._learners import build_value, references_in
from ._references import check_reference, resolve, resolve_function

TARGETS = "targets"
WITH_FUNCTIONS = {TARGETS, *(name for name, each in SETTINGS.items() if each.takes_function)}


def read_targets(entries: Any) -> list[Any]:
    """Return the targets in their one spelling."""
    targets = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, str):
            check_reference(entry)
        elif isinstance(entry, dict) and "learner" in entry:
            entry = read_difficulty(entry)
        elif not isinstance(entry, dict) or "factory" not in entry:
            check_keys(entry, ("measure", "value", "tolerance", "name"))
            if absent := [key for key in ("measure", "value", "tolerance") if key not in entry]:
                raise ValueError(f"a target needs its {' and '.join(absent)}, got {entry!r}")
            entry = {key: normal(value) for key, value in entry.items()}
        targets.append(entry)
    return targets


def target_columns(targets: list[Any]) -> dict[str, Any]:
    """Return the value that each target in a table asks for."""
    tables = [_load_target(entry, _stand_in) for entry in targets if _is_plain_target(entry)]
    values = {target.name: target.value for target in tables}
    for params in (entry.get("params", {}) for entry in filter(is_difficulty, targets)):
        values[params.get("name", "difficulty")] = params.get("value")
    return {f"target_{name}": normal(value) for name, value in values.items()}


def references_of(given: Mapping[str, Any]) -> tuple[str, ...]:
    found = []

    def note(reference: str) -> Any:
        found.append(reference)
        return _stand_in(reference)

    _load(given, note)
    for entry in given.get(TARGETS, ()):
        found += [entry] if isinstance(entry, str) else references_in(entry)
    return (*found, *references_in([given.get("winner"), given.get("loser")]))


def with_stand_ins(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings as far as they can be checked without importing the user's code."""
    return _load(given, _stand_in)


def with_functions(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings as `generate` and `twin` take them."""
    loaded = _load(given, resolve_function)
    if TARGETS in given:
        loaded[TARGETS] = [_load_target(entry, resolve_function) for entry in given[TARGETS]]
    return loaded


def _load(given: Mapping[str, Any], load: Callable[[str], Any]) -> dict[str, Any]:
    loaded = {
        name: _load_value(value, load) if name in WITH_FUNCTIONS - {TARGETS} else value for name, value in given.items()
    }
    if TARGETS in given:
        loaded[TARGETS] = [_load_target(entry, load) for entry in given[TARGETS] if _is_plain_target(entry)]
    return loaded


def _load_value(value: Any, load: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [_load_value(item, load) for item in value]
    if isinstance(value, dict):
        check_keys(value, ("function", "params"))
        if not isinstance(params := value.get("params", {}), dict):
            raise ValueError(f"params must be a table, got {params!r}")
        return partial(load(check_reference(value.get("function"))), **with_number_keys(params))
    return load(check_reference(value)) if isinstance(value, str) and ":" in value else value


def _is_plain_target(entry: Any) -> bool:
    return isinstance(entry, dict) and "factory" not in entry


def _load_target(entry: Any, load: Callable[[str], Any]) -> Any:
    if not _is_plain_target(entry):
        target = resolve(entry) if isinstance(entry, str) else build_value(entry)
        if getattr(target, "_build", None) and not is_difficulty(entry):  # its row would show another search's defaults
            raise ValueError('write a Difficulty as a table, such as { learner = "mlknn", value = 0.7 }')
        return target
    measure = entry["measure"]
    reference = measure.get("function") if isinstance(measure, dict) else measure
    name = entry.get("name", str(reference).rpartition(":")[2])
    return Target(_load_value(measure, load), entry["value"], entry["tolerance"], name=name)


def _stand_in(reference: str) -> Callable[..., Any]:
    def unloaded(*_: Any, **__: Any) -> Any:
        raise RuntimeError(f"{reference} was called while the spec was being checked")

    return unloaded
