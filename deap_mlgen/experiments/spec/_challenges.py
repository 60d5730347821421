"""Problems whose search trains learners: `[duel]`, a learner's score among the targets, and a twin's `difficulty`."""

from collections.abc import Mapping
from typing import Any

from ..._common.learners import NAMED_LEARNERS
from ...generator import Request, Search, check_request
from ._grid import REQUIRED, Setting, check_keys, check_known, within
from ._references import check_reference

DIFFICULTY, DIFFICULTY_FACTORY = "difficulty", "deap_mlgen.challenges:Difficulty"
DUEL_SETTINGS = {
    "winner": Setting(REQUIRED, verbatim=True),
    "loser": Setting(REQUIRED, verbatim=True),
    "duel_score": Setting("micro_f1"),
}
# The defaults that such a search has of its own. It chooses those that are None.
OWN_DEFAULTS = {"shape": None, "n_faces": None, "n_hidden": None, "fit": "population"}
OWN_SEARCH_SETTINGS = ("population_size", "ngen", "cxpb", "mutpb", "n_elites")
OWN_OPERATORS = {
    "styles": {"select": "tournament(tournsize=4)", "mutate": "style", "region": "styled"},
    "twin": {"select": "tournament(tournsize=4)", "mutate": "blur"},
}


def is_challenge(given: Mapping[str, Any]) -> bool:
    """Return whether these settings, or changes to vary, ask for the search among styles."""
    return "winner" in given or any(map(is_difficulty, given.get("targets", ())))


def is_difficulty(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.get("factory") == DIFFICULTY_FACTORY


def read_difficulty(entry: dict[str, Any]) -> dict[str, Any]:
    """Return a target's table that names a learner, as the factory that makes it."""
    check_keys(entry, ("learner", "value", "score", "tolerance", "name"))
    if "value" not in entry:
        raise ValueError(f"a target needs its value, got {entry!r}")
    return {"factory": DIFFICULTY_FACTORY, "params": entry | {"learner": read_learner(entry["learner"])}}


def read_learner(entry: Any) -> Any:
    """Return a learner's name, or the table with the factory that makes it."""
    if isinstance(entry, dict):
        check_keys(entry, ("factory", "params"))
        return entry | {"factory": check_reference(entry.get("factory"))}
    if isinstance(entry, str) and ":" in entry:
        return {"factory": check_reference(entry)}
    check_known(entry, NAMED_LEARNERS, "learner", ", or module:function")
    return entry


def read_duellists(given: Mapping[str, Any]) -> dict[str, Any]:
    learners = {}
    for role in ("winner", "loser") if "winner" in given else ():
        with within(role):
            learners[role] = read_learner(given[role])
    return learners


def check_problem(search: Search, **settings: Any) -> Request:
    """Return the request of `[generate]` or `[duel]`. The learners themselves are tried with the user's code."""
    if "winner" not in settings:
        return check_request(search, **settings)
    from ...challenges import check_duel

    own = {name: value for name, value in settings.items() if name not in DUEL_SETTINGS}
    return check_duel(search, "lp", "lp", settings.get("duel_score", "micro_f1"), **own)[1]


def challenge_columns(report: Mapping[str, Any]) -> dict[str, Any]:
    columns = {"chosen": report["chosen"]["summary"]} if "chosen" in report else {}
    if duel := report.get("duel"):
        (low, high), confirmed = duel["interval"], duel["confirmed"]
        columns |= {"duel_gap": duel["gap"], "duel_low": low, "duel_high": high, "duel_confirmed": confirmed}
    if scores := report.get(DIFFICULTY):
        columns["difficulty_error"] = max(abs(a - b) for a, b in zip(scores["original"], scores["twin"], strict=True))
    return columns
