"""The `[vary]` table: what `Benchmark.vary` changes on each problem of `[generate]`."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...generator import SETTINGS, VARIED
from ._functions import TARGETS, read_targets, target_columns
from ._grid import check_keys, expand, settings_of

VARY = "vary"
_AXES = [name for name in VARIED if name != TARGETS]


def read_vary(table: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    check_keys(table, [*_AXES, TARGETS])
    further = {TARGETS: targets} if (targets := read_targets(table.get(TARGETS, []))) else {}
    if not (axes := {name: table[name] for name in _AXES if name in table}) and not further:
        raise ValueError("name a target and its values, as in dependency = [0.1, 0.2, 0.3]")
    return (changes | further for changes in expand(axes, settings_of({name: SETTINGS[name] for name in axes})))


def released(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the base problem's settings that give way to the changes."""
    if changes.get("frequencies") is not None:
        return {"mean_ir": None, "cardinality": None}
    return {"frequencies": None} if changes.keys() & {"cardinality", "mean_ir"} else {}


def vary_columns(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns that differ from those of the base problem."""
    changed = {name: changes[name] for name in _AXES if name in changes} | target_columns(changes.get(TARGETS, []))
    columns = {name: None for name in released(changes) if name in base} | dict(changes) | changed
    return columns | {VARY: " ".join(changed) or TARGETS} | {f"base_{name}": base.get(name) for name in changed}
