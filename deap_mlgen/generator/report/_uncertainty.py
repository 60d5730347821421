"""The report's figures on what the inputs leave unexplained."""

from typing import Any

from ... import measures
from ..._common.archive import plain_json
from ..._common.random import stream
from ...evolution import FRESH, Target
from ...hypothesis import MAX_JITTER_CORRELATION, Hypothesis
from .._fit import Fit
from .._problem import Rows
from .._settings import Settings
from .._unexplained import TOLERANCE, Unexplained, measure_unexplained

_MOST_CELLS = 10_000_000


def report_uncertainty(
    report: dict[str, Any], fit: Fit, clean: dict[str, Any], probabilities: Rows | None, settings: Settings
) -> None:
    """Add the two measures, and judge them. Under either fit that is on new labels: a split's are too few."""
    hypothesis = fit.problem.hypothesis
    shown = fit.splits.shown
    pool = fit.splits.pool(fit.problem)
    unexplained = fit.unexplained or measure_unexplained(
        fit.problem, stream(settings.rows_seed, "unexplained"), pool=pool
    )
    known = {"test": probabilities}
    if hypothesis.has_plain_jitter and clean["train"].size < _MOST_CELLS:  # or else they would take long
        known |= {split: hypothesis.predict_proba(shown[split]) for split in ("train", "validation")}
    for name, fresh in unexplained._asdict().items():
        measure = getattr(measures, name)
        reached = {}
        for split, Y in clean.items():
            P = known.get(split)
            reached[split] = plain_json(measure(Y, P)) if P is not None and len(Y) else None
            report["splits"][split][name] = reached[split]
        report[FRESH][name] = reached[FRESH] = fresh
        if getattr(settings, name) is not None:
            target = Target(measure, getattr(settings, name), TOLERANCE)
            outcome = {"value": target.value, "tolerance": TOLERANCE, "met": target.is_met(fresh), "judged_on": [FRESH]}
            report["targets"][name] = outcome | {"reached": reached}
            if not outcome["met"]:
                report["misses"].append(target.miss({FRESH: fresh}) + _cause(target, unexplained, hypothesis))
    report["converged"] = not report["misses"]


def _cause(target: Target, reached: Unexplained, hypothesis: Hypothesis) -> str:
    is_over = getattr(reached, target.name) > target.value
    if target.name == "uncertainty":
        return ", as the hidden inputs cause much of it; use fewer" if is_over and hypothesis.n_hidden else ""
    correlation = hypothesis.jitter and hypothesis.jitter.correlation
    if is_over and not correlation:
        return ", which these labels have even with independent jitter"
    if not is_over and correlation == MAX_JITTER_CORRELATION:
        return ", the most that these labels can have; more uncertainty allows more"
    return ""
