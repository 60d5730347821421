"""A learner's profile."""

import re
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._common.checks import check_choice
from .._common.learners import NAMED_LEARNERS
from ..experiments import (
    SUITE_FOLDER,
    LearnerComparison,
    Results,
    find_problems,
    pickled_entry,
    read_learner,
    read_suite,
    report_profile,
)
from ._problems import citation

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..experiments import Report

SUITE = "learners-1"
# How the baselines were scored, which a later default must not change. It gives every score of ours.
_PROTOCOL = {
    "scores": ["ranking", "hierarchical_f1", "violations"],
    "tune_by": "micro_f1",
    "undefined": "auto",
    "preprocess": True,
}
DECIMALS = 6  # of a stored score

Run = Callable[..., Results]


def suite_spec(learners: dict[str, Any] | list[str], problems: str) -> dict[str, Any]:
    return {"seed": 0, "suite": {"name": SUITE, "problems": problems}, "evaluate": {"learners": learners} | _PROTOCOL}


def read_baselines(suite: str = SUITE) -> "DataFrame":
    """Return the baselines' stored results, with the versions that made them."""
    import pandas as pd

    return pd.read_csv(SUITE_FOLDER / f"{suite}.csv.gz")


def data_card(suite: str, problems: str) -> dict[str, str]:
    """Return the text of each file that describes an export, by its name."""
    import pandas as pd

    chosen = pd.DataFrame(find_problems(suite, problems).values())
    card = SUITE_FOLDER / f"{suite}.md"
    return {
        "README.md": f"{card.read_text(encoding='utf-8')}\n{citation(suite)}\n",
        "problems.csv": chosen.to_csv(index=False),
        "baselines.csv": chosen[["dataset"]].merge(read_baselines()).to_csv(index=False),
    }


def profile_learner(
    learner: Any, name: str | None, control: str, score: str, problems: str, run: Run
) -> tuple[LearnerComparison, "Report"]:
    import pandas as pd

    stored = read_baselines()
    chosen = pd.DataFrame(find_problems(SUITE, problems).values())
    scores = stored.select_dtypes("number").columns.tolist()
    check_choice("control", control, stored["learner"].unique().tolist())
    check_choice("score", score, scores)
    entry = _entry(learner, name)
    opening = [f"{entry['name']} on {len(chosen)} of the {stored['dataset'].nunique()} problems of {SUITE}."]
    if not entry["grid"] and entry["factory"] not in NAMED_LEARNERS:
        opening.append("It ran with its own settings, while the SVM baselines chose theirs on the validation rows.")
    if _learns_one_label(entry, chosen["dataset"][0], run):
        entry = _wrapped(entry)
        opening.append(f"{entry['name']} learns one label at a time, so it is wrapped in binary relevance.")
        print(f"deap-mlgen: {opening[-1]}", file=sys.stderr)
    own = run(suite_spec(entry, problems)).table
    if "done" not in own["status"].array:
        raise ValueError(f"{entry['name']} fails on every problem, as with {own['error'][0]}")
    if own[score].isna().all():
        raise ValueError(f"{entry['name']} gives no {score} here; choose another score, which takes no new run")
    # Rounded alike, so that a learner ties with a baseline that predicts the same.
    own = own.filter(["status", "error", *stored]).round(DECIMALS)
    table = chosen.merge(pd.concat([own, stored.assign(status="done")]))
    table = table[table["dataset"].isin(stored.dropna(subset=score)["dataset"])]  # flat labels have no scores of rules
    opening.append(
        "Each factor is varied alone, from base problems with 6 labels and 200 training rows. "
        f"The control is {control}: {NAMED_LEARNERS[control].summary}. "
        f"The baselines were made with {stored['versions'][0]}."
    )
    titles = read_suite(SUITE)[0]["factors"]
    return report_profile(table, titles, entry["name"], control, score=score, opening=opening, citation=citation(SUITE))


def _entry(learner: Any, name: str | None) -> dict[str, Any]:
    if not isinstance(learner, str | dict):
        learner = pickled_entry(learner)
    ((label, entry),) = read_learner(learner)
    name = name or re.sub(r".*:(?=[A-Z])", "", label)  # a class's name says enough without its module
    return entry | {"name": f"{name} (yours)" if name in NAMED_LEARNERS else name}


def _wrapped(entry: dict[str, Any]) -> dict[str, Any]:
    inner = {"factory": entry["factory"], "params": entry["params"]}
    grids = entry["grid"] if isinstance(entry["grid"], list) else [entry["grid"]]
    return entry | {
        "factory": "deap_mlgen.classifiers:BinaryRelevance",
        "params": {"estimator": inner},
        "grid": [{f"estimator__{name}": values for name, values in grid.items()} for grid in grids],
    }


def _learns_one_label(entry: dict[str, Any], problem: str, run: Run) -> bool:
    """Try it on one problem, whose result is kept. Its tags would not tell: most estimators leave them as they are."""

    def error(each: dict[str, Any]) -> str:
        with warnings.catch_warnings(action="ignore"):  # the whole run gives them again
            return run(suite_spec(each, problem), progress=False).table["error"].fillna("")[0]

    refusal = "" if entry["factory"] in NAMED_LEARNERS else error(entry)
    return bool(refusal) and ("one label at a time" in refusal or not error(_wrapped(entry)))
