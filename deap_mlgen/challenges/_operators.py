"""The operators that search among styles, in DEAP's calling convention. All draw from the global `random`."""

import math
import random
from collections.abc import Callable, Sequence

import numpy as np

from .._common.random import draw_seed
from ..evolution import mut_near_replica, unwrap
from ..hypothesis import CompiledShape, Hypothesis, Shape, changed
from ._styles import LabelStyle, Styles, random_asymmetry, random_correlation

_ALL_LABELS_SHARE = 0.6  # of the mutations; a change to one label is mostly lost in the noise of a score
_MOVE_ODDS = {"new": 0.12, "step": 0.28, "blur": 0.25, "symmetry": 0.1, "replica": 0.08, "size": 0.17}
_N_SPARES = 40
_SPREADS = (0.3, 1, 2, 3)  # powers of the labels' shares
_UNEVEN_SHARE = 0.25  # of the new individuals
_UNEVEN_SPREAD = 6  # the highest scores need a few large labels
_LEAST_SHARE = 0.01
_BLURRED_SHARE = 0.45  # of the new individuals
_BLURS = (0.1, 1.2)  # in radians
_WIDEST_TURN = 1.5  # of a change in the blur
_NEW_CORRELATION_SHARE = 0.3  # of a change in the blur
_REPLICA_SIGMA = 0.05
_OWN_SIGMA = 0.3


def new_shape(style: LabelStyle | None = None, label: int = 0, *, styles: Styles) -> Shape:
    """The `region` alias."""
    return styles.draw(style or styles.random(), label)


def init_styled(
    new_region: Callable[..., Shape], n_labels: int, styles: Styles, blurs: bool, uneven: bool
) -> Hypothesis:
    """Return a hypothesis whose labels share one random style. It may have jitter, or unequal labels, if allowed."""
    style = styles.random()
    individual = Hypothesis((_drawn(new_region, style, label, styles) for label in range(n_labels)), rules=styles.rules)
    if random.random() < _UNEVEN_SHARE * uneven:
        styles.resize(individual, _other_shares(styles.shares_of(individual), _UNEVEN_SPREAD))
    if blurs and random.random() < _BLURRED_SHARE:
        styles.blur(individual, random.uniform(*_BLURS))
    return individual


def mut_style(
    individual: Hypothesis, *, new_region: Callable[..., Shape], styles: Styles, keeps_forms: bool, blurs: bool
) -> tuple[Hypothesis]:
    """Change the jitter, or make one kind of change to all of the labels, or to up to half of them."""
    labels = list(range(len(individual)))
    shares = styles.shares_of(individual)
    if random.random() > _ALL_LABELS_SHARE:
        labels = random.sample(labels, random.randint(1, max(len(labels) // 2, 1)))
    barred = {"new": keeps_forms, "step": keeps_forms, "blur": not blurs}
    (move,) = random.choices(list(_MOVE_ODDS), [odds * (not barred.get(name)) for name, odds in _MOVE_ODDS.items()])
    if move == "size":
        shares = _other_shares(shares, random.choice(_SPREADS))
    elif move == "replica":
        mut_near_replica(individual, _REPLICA_SIGMA, max_share=0.5)
    elif move == "blur":
        angle = random.choice([-1, 1]) * _WIDEST_TURN * random.random() ** 3  # mostly fine, at times all the way
        styles.blur(individual, angle, random_correlation() if random.random() < _NEW_CORRELATION_SHARE else None)
    elif move == "symmetry":
        kept = random_asymmetry()
        for label in labels:
            individual[label] = styles.more_symmetric(individual[label], kept)
    else:
        style = styles.random() if move == "new" else _stepped(styles.read(random.choice(individual)), styles)
        for label in labels:
            individual[label] = _drawn(new_region, style, label, styles)
    styles.resize(individual, shares)
    return (individual,)


def spare_shapes(shapes: Sequence[Shape], new_region: Callable[..., Shape], styles: Styles) -> Callable[[], Shape]:
    """Return the source of the shapes that `refine` may put in a label's place."""
    if unwrap(new_region) is not new_shape:
        return lambda: styles.widened(new_region())
    # `refine` asks for thousands, so a few in the styles of the given ones are drawn again and again.
    count = max(_N_SPARES, 2 * len(shapes))
    spares = [_relocated(shapes[number % len(shapes)], styles.n_visible) for number in range(count)]
    return lambda: random.choice(spares)


def _relocated(shape: Shape, n_visible: int) -> Shape:
    """Return the shape with its visible inputs exchanged, which is about as hard to learn."""
    rng = np.random.default_rng(draw_seed())
    if not isinstance(shape, CompiledShape):
        return changed(shape, "perturbed", _OWN_SIGMA, rng)
    order = np.arange(shape.n_features)
    rng.shuffle(order[:n_visible])
    return shape.placed(order, shape.n_features)


def _drawn(new_region: Callable[..., Shape], style: LabelStyle, label: int, styles: Styles) -> Shape:
    return new_region(style, label) if unwrap(new_region) is new_shape else styles.widened(new_region())


def _stepped(style: LabelStyle, styles: Styles) -> LabelStyle:
    """Return the style with at most one gene changed."""
    gene = random.choice(["n_inputs", "n_inputs", "is_symmetric", "source", "n_faces", "reads_hidden"])
    n_inputs = random.choice([math.ceil(style.n_inputs * 1.6), max(int(style.n_inputs * 0.6), 1)])
    return style._replace(**{gene: getattr(styles.random()._replace(n_inputs=n_inputs), gene)})


def _other_shares(shares: list[float], power: float) -> list[float]:
    """Return the labels' shares of the rows, made more even or less so, with the same sum."""
    weights = [((share + _LEAST_SHARE) * random.lognormvariate(0, 0.3)) ** power for share in shares]
    return [weight * sum(shares) / sum(weights) for weight in weights]
