"""Which inputs each label depends on."""

from collections.abc import Collection

import numpy as np

from ._hypothesis import Hypothesis
from ._rules import Rules
from .shapes import Box


def label_inputs(hypothesis: Hypothesis, constant: Collection[int], *, in_unit_cube: bool) -> np.ndarray:
    """Return a matrix of labels by columns, True where the label reads the column or a label that does.

    The `constant` labels read nothing, and neither does a side of a box that no row can cross, unless there is
    jitter: the side still sets the depth of the rows near it.
    """
    scaling = hypothesis.input_scaling
    rules = hypothesis.rules or Rules(len(hypothesis))
    n_visible = hypothesis.n_features if scaling is None else scaling.n_inputs
    reads = np.zeros((len(hypothesis), n_visible + hypothesis.n_hidden), dtype=bool)
    first = 0
    for stage in hypothesis.stages:
        n_direct = len(stage.features)
        for label in rules.order[first : first + stage.n_labels]:
            if label in constant:
                continue
            shape = hypothesis[label]
            own = np.ones(n_direct + len(stage.labels), dtype=bool)
            own &= shape.inputs_read()
            if isinstance(shape, Box) and hypothesis.jitter is None:
                own &= (shape.low > 0) | (shape.high < 1) | ((np.arange(len(own)) < n_direct) & (not in_unit_cube))
            reads[label, list(stage.features)] = own[:n_direct]
            reads[label] |= reads[np.array(stage.labels, dtype=int)[own[n_direct:]]].any(axis=0)
            reads[label] &= label not in rules.repeats
            reads[label] |= reads[rules.sources[label]].any(axis=0)
        first += stage.n_labels
    return reads[:, :n_visible] if scaling is None else reads[:, scaling.groups] & (scaling.groups >= 0)
