"""What a search chose, in figures and in plain words."""

from collections import Counter

import numpy as np

from ..generator import Benchmark
from ..hypothesis import Ball, Box, Region, Shape, form_of

_PLURALS = {"half-space": "half-spaces", "pyramid": "pyramids", "ball": "balls", "box": "boxes"}


def describe_choice(benchmark: Benchmark) -> None:
    """Add `chosen` to the report, and a note."""
    hypothesis, counts = benchmark.hypothesis, benchmark.label_inputs.sum(axis=1).tolist()
    forms, weight = list(map(_form, hypothesis)), hidden_weight(benchmark)
    shapes = [
        f"{count} {form if count == 1 else _PLURALS.get(form, form)}" for form, count in Counter(forms).most_common()
    ]
    reads = f"{min(counts)}" if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"
    hidden = "No input is hidden"
    if n_hidden := hypothesis.n_hidden:
        hidden = f"{n_hidden} hidden input{'s cause' if n_hidden > 1 else ' causes'} {weight:.1%} of their variance"
    summary = (
        f"The labels are {' and '.join(filter(None, [', '.join(shapes[:-1]), shapes[-1]]))}, each on {reads} of the "
        f"{hypothesis.n_features} inputs. {hidden}"
    )
    benchmark.report["chosen"] = {
        "shape": forms,
        "n_faces": [getattr(shape, "n_faces", None) for shape in hypothesis],
        "inputs_per_label": counts,
        "n_hidden": n_hidden,
        "hidden_weight": weight,
        "summary": summary,
    }
    benchmark.report.setdefault("notes", []).append(summary)


def hidden_weight(benchmark: Benchmark) -> float:
    """Return the share of the labels' variance on the test rows that is left when the visible inputs are known."""
    if (chances := benchmark.probabilities) is None:
        return 0.0
    means = chances.mean(axis=0)
    return float(np.mean(chances * (1 - chances)) / (np.mean(means * (1 - means)) or 1))


def _form(shape: Shape) -> str:
    if isinstance(shape, Region):
        return "half-space" if shape.n_faces == 1 else "pyramid"
    return {Ball: "ball", Box: "box"}.get(form_of(shape), form_of(shape).__name__)
