"""The operators that search among styles, in DEAP's calling convention. All draw from the global `random`."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from .._common.random import draw_seed, seeded_globals
from ..evolution import Objective, compiled_refine, unwrap
from ..hypothesis import Extent, Hypothesis, Shape, changed, form_of
from ._geometry import hidden_pull, more_symmetric, relocated, with_hidden_pull
from ._styles import SHARES, LabelStyle, Styles, random_asymmetry, random_pull

_ALL_LABELS_SHARE = 0.6  # of the mutations; a change to one label is mostly lost in the noise of a score
_MOVE_ODDS = {"new": 0.12, "step": 0.28, "hidden": 0.25, "symmetry": 0.1, "replica": 0.08, "size": 0.17}
_N_RELOCATIONS = 60
_REPAIR_EFFORT = 0.3
_SPREADS = (0.3, 1, 2, 5)  # factors on the differences between the labels' log odds
_REPLICA_SIGMA = 0.05


def new_shape(style: LabelStyle | None = None, label: int = 0, *, styles: Styles) -> Shape:
    """The `region` alias."""
    return styles.draw(style, label)


def init_styled(new_region: Callable[..., Shape], n_labels: int, styles: Styles) -> Hypothesis:
    """Return a hypothesis whose labels share one random style."""
    style = styles.random()
    return Hypothesis(_drawn(new_region, style, label, styles) for label in range(n_labels))


def mut_style(
    individual: Any, *, new_region: Callable[..., Shape], styles: Styles, keeps_forms: bool = False
) -> tuple[Any]:
    """Make one kind of change to all of the labels, or to up to half of them."""
    labels = list(range(n_labels := len(individual)))
    if random.random() > _ALL_LABELS_SHARE:
        labels = random.sample(labels, random.randint(1, max(n_labels // 2, 1)))
    barred = {"new": keeps_forms, "step": keeps_forms, "hidden": not styles.n_hidden}
    (move,) = random.choices(list(_MOVE_ODDS), [odds * (not barred.get(name)) for name, odds in _MOVE_ODDS.items()])
    if move in ("new", "step"):
        style = styles.random() if move == "new" else _stepped(styles.read(random.choice(individual)), styles)
        for label in labels:
            individual[label] = _drawn(new_region, style, label, styles)
        return (individual,)
    if move == "size":
        individual[:] = map(styles.sized, list(individual), _other_shares(list(map(styles.share_of, individual))))
        return (individual,)
    change, parents = _CHANGES[move](styles), list(individual)
    for label in labels if move != "replica" else labels[: max(n_labels // 2, 1)]:
        individual[label] = styles.sized(change(parents[label], parents), styles.share_of(parents[label]))
    return (individual,)


def restore_targets(
    individual: Any, seed: int | None = None, *, objective: Objective, new_region: Callable[..., Shape], styles: Styles
) -> tuple[Any]:
    """The `refine` alias: bring the labels back on target, by moves that leave their styles as they are."""
    if objective.on_target(individual):
        return (individual,)
    with seeded_globals(draw_seed() if seed is None else seed):
        spare = spare_shapes(individual, new_region, styles, styles.width)
        return compiled_refine(
            individual, objective=objective, evaluate=objective, new_region=spare, effort=_REPAIR_EFFORT, explore=False
        )


def spare_shapes(
    shapes: Sequence[Shape], new_region: Callable[..., Shape], styles: Styles, width: int
) -> Callable[[], Shape]:
    """Return the source of the shapes that `refine` may put in a label's place, on that many inputs."""
    if unwrap(new_region) is new_shape:
        return _Relocations(shapes, styles.visible)
    return lambda: styles.widened(new_region(), width)


class _Relocations:
    """Shapes in the styles of the given ones. `refine` asks for thousands, so a few are drawn again and again."""

    def __init__(self, shapes: Sequence[Shape], visible: Extent) -> None:
        rng = np.random.default_rng(draw_seed())
        count = max(_N_RELOCATIONS, 2 * len(shapes))
        self._shapes = [relocated(shapes[number % len(shapes)], visible, rng) for number in range(count)]

    def __call__(self) -> Shape:
        return random.choice(self._shapes)


def _drawn(new_region: Callable[..., Shape], style: LabelStyle, label: int, styles: Styles) -> Shape:
    return new_region(style, label) if unwrap(new_region) is new_shape else styles.widened(new_region(), styles.width)


def _stepped(style: LabelStyle, styles: Styles) -> LabelStyle:
    """Return the style with at most one gene changed."""
    other, factor = styles.random(), random.choice([0.6, 1.6])
    n_inputs = math.ceil(style.n_inputs * factor) if factor > 1 else max(int(style.n_inputs * factor), 1)
    steps: list[dict[str, Any]] = [{"n_inputs": n_inputs}, {"n_inputs": n_inputs}, {}]
    steps += [{name: getattr(other, name)} for name in ("source", "n_faces", "n_pulling")]
    return style._replace(**random.choice(steps))


def _other_shares(shares: list[float]) -> np.ndarray:
    """Return the labels' shares of the rows, made more even or less so, with about the same sum."""
    low, high = SHARES
    logits = special.logit(np.clip(shares, low, 0.98 * high) / high)
    noise = [random.gauss(0, 0.5) for _ in shares]
    logits = (logits + noise) * random.choice(_SPREADS)
    options = low + (high - low) * special.expit(logits - np.linspace(logits.min() - 4, logits.max() + 4, 400)[:, None])
    return options[np.abs(options.sum(axis=1) - sum(shares)).argmin()]


Change = Callable[[Shape, list[Shape]], Shape]


def _hidden_change(styles: Styles) -> Change:
    """Scale the hidden weight, by a large step or a fine one, or remove it. A label that has none gets some."""
    factor = math.exp(random.gauss(0, 10 ** random.uniform(-1, 0))) * (random.random() > 0.2)
    first, n_pulling = random_pull() ** 0.5 / 2, random.randint(1, styles.n_hidden)

    def change(shape: Shape, others: list[Shape]) -> Shape:
        pull = hidden_pull(shape, styles.visible, styles.n_hidden)
        pull = pull * factor if pull.any() or not factor else first * styles.direction(n_pulling)
        return with_hidden_pull(shape, pull, styles.visible)

    return change


def _symmetry_change(styles: Styles) -> Change:
    kept = random_asymmetry()
    return lambda shape, others: more_symmetric(shape, kept, styles.visible)


def _near_replica(shape: Shape, others: list[Shape]) -> Shape:
    model = random.choice([other for other in others if form_of(other) is form_of(shape)])
    return changed(model, "perturbed", _REPLICA_SIGMA, np.random.default_rng(draw_seed()))


_CHANGES: dict[str, Callable[[Styles], Change]] = {
    "hidden": _hidden_change,
    "symmetry": _symmetry_change,
    "replica": lambda styles: _near_replica,
}
