"""The settings of a benchmark whose hypothesis the user found or wrote."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._common.hierarchy import default_names
from .._common.settings import refuse_unknown
from ..hypothesis import Hypothesis, Rules, check_shapes
from ._search import Search
from ._settings import SETTINGS, Settings, resolve_settings

_DECIDED = {
    "n_labels",
    "shape",
    "n_faces",
    "inputs_per_label",
    "conditional",
    "n_hidden",
    "n_irrelevant",
    "n_redundant",
}


def check_given(shapes: Any, seed: int, given: dict[str, Any]) -> tuple[Hypothesis, Settings]:
    """Return a copy of the hypothesis that knows its columns, and the settings. Only what is asked for is a target."""
    refuse_unknown("from_hypothesis", given, SETTINGS.keys() - _DECIDED)
    if not isinstance(shapes, list | tuple) or not shapes:
        raise ValueError(f"hypothesis must be a Hypothesis or a list of shapes, got {shapes!r:.80}")
    check_shapes(shapes)
    found = shapes if isinstance(shapes, Hypothesis) else Hypothesis(shapes)
    X = given.get("X")
    if not found.knows_inputs:
        width = given.get("n_features", Settings.n_features) if X is None else np.shape(X)[1]
    else:
        width = found.n_features
    if given.get("n_features", width) != width:
        raise ValueError(f"n_features={given['n_features']} contradicts the hypothesis, which takes {width} columns")
    if X is None and (found.input_scaling is not None or (found.jitter and found.jitter.size_weights)):
        raise ValueError("this hypothesis reads inputs of your own, so pass those as X")
    usual: dict[str, Any] = {
        "cardinality": None,
        "dependency": None,
        "max_correlation": 1,
        "allow_unlabeled": not found.labeled_only,
    }
    own = found.rules or Rules(len(found))
    usual |= {"hierarchy": own.hierarchy, "exclusive": own.exclusive}
    if own.names != default_names(len(found)):
        usual["label_names"] = own.names
    sizes: dict[str, Any] = {"n_labels": len(found), "n_features": width, "n_hidden": found.n_hidden}
    settings = resolve_settings(Search(), has_jitter=found.is_uncertain, **usual | given | sizes).seeded(seed)
    n_faces = min(max(getattr(shape, "n_faces", 1) for shape in found), settings.n_inputs)
    hypothesis = Hypothesis(
        found,
        stages=found.given_stages,
        n_features=width,
        input_scaling=found.input_scaling,
        n_hidden=found.n_hidden,
        labeled_only=not settings.allow_unlabeled,
        jitter=found.jitter,
        rules=Rules(
            settings.names,
            settings.rules.hierarchy,
            settings.exclusive,
            repeats=own.repeats,
            always=own.always,
            never=own.never,
        ),
    )
    hypothesis.check_stages()
    settings.inputs.check()
    return hypothesis, replace(settings, n_faces=n_faces, own_shapes=True)
