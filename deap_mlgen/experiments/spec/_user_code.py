"""Trying the user's functions before any work, in a fresh process: this one may hold an older version of them."""

from typing import Any, NamedTuple

from ..._common.settings import check_settings
from ...generator import SETTINGS
from ...workers import WorkerDiedError, choose_workers
from ._functions import WITH_FUNCTIONS, with_functions
from ._grid import spell, within
from ._imports import trace
from ._learners import build_value, check_evaluation
from ._operators import check_operator
from ._references import look_in, resolve_function
from ._sources import Source
from ._spec import Spec
from ._vary import VARY


class UserCode(NamedTuple):
    sources: dict[str, list[Source]]  # by reference
    packages: tuple[str, ...]  # the installed ones that it imports


def inspect_user_code(spec: Spec) -> UserCode:
    groups: list[list[Any]] = [spec.generated, spec.searches, spec.learners]
    problems, searches, learners = ([each for each in group if each.references] for group in groups)
    if not (references := sorted({name for each in problems + searches + learners for name in each.references})):
        return UserCode({}, ())
    asked = [given for each in problems for given in (each.given, each.given.get(VARY, {}))]
    loaded = [{name: given[name] for name in given if name in {*WITH_FUNCTIONS, "winner", "loser"}} for given in asked]
    functions = {spell(given): given for given in loaded}
    parts = [list(functions.values()), *([choice.settings for choice in group] for group in (searches, learners))]
    with within(spec.name), choose_workers().start() as executor:
        try:
            return executor.submit(_inspect, str(spec.root), references, *parts).result()
        except WorkerDiedError as error:
            raise ValueError(f"one of {', '.join(references)} does not import: {error}") from None


def _inspect(root: str, references: list[str], *parts: list[dict[str, Any]]) -> UserCode:
    problems, searches, learners = parts
    look_in(root)
    traces = {reference: trace(reference) for reference in references}
    for given in problems:
        for role in given.keys() & {"winner", "loser"}:
            from ...evaluation import make_learner

            make_learner(build_value(given.pop(role)))
        check_settings(SETTINGS, with_functions(given))
    operators = {spell(item): item for search in searches for item in search.get("operators", {}).items()}
    with within("[search]"):
        for alias, definition in operators.values():
            check_operator(alias, definition)
        for name in {name for search in searches for name in search.get("penalties", ()) if ":" in name}:
            resolve_function(name)
    for settings in learners:
        with within(f"[evaluate]: {settings['learner']['factory']}"):
            check_evaluation(settings)
    packages = {package for _, found in traces.values() for package in found}
    return UserCode({reference: sources for reference, (sources, _) in traces.items()}, tuple(sorted(packages)))
