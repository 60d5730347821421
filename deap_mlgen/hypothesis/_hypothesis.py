"""The individual: a list with one shape for each label."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from deap import base
from numpy.typing import ArrayLike, NDArray

from .._common.checks import LABEL_DTYPE, check_choice, check_flag, check_inputs, check_integer, row_chunks
from .._common.random import RandomState, resolve_seed, stream
from ._columns import check_shapes, compute_columns, width_of
from ._inputs import Inputs, check_width, unpack_bits
from ._jitter import Jitter
from ._labelsets import BEST_SCORES, DrawnLabelsets, Labelsets, jittered_labelsets
from ._rules import Rules
from ._scaling import Scaling
from .shapes import Shape, StoredShape, depth_of, form_of, shape_key

N_DRAWS = 2_048
_MOST_ROUNDS = 50  # of drawing again, for rows that must have a label
_ROUND_ROWS = 4_096
_FIXED = ("_stages", "_n_features", "_scaling", "_n_hidden", "_labeled_only", "_jitter", "_rules")


class Loss(base.Fitness):
    """A DEAP fitness with one value, minimised."""

    weights = (-1.0,)


class Stage(NamedTuple):
    """A run of `n_labels` labels whose regions read the input columns `features`, then the earlier `labels`."""

    n_labels: int
    features: tuple[int, ...]
    labels: tuple[int, ...] = ()


class Hypothesis(list[Any]):
    """A labelling function, and a DEAP individual that needs no `creator` call.

    Args:
        regions: one `Region`, or other `Shape`, for each label.
        fitness_class: the class of `fitness`; `Loss` by default.
        stages: which columns each run of labels reads. By default every label reads every input.
        n_features: the number of columns that `predict` takes, where the stages leave the last ones unread.
        input_scaling: what turns those columns into the inputs that the stages number.
        n_hidden: further inputs, uniform in [0, 1], which the stages number after the others.
        labeled_only: rows with no label were redrawn, so `predict_proba` counts only the draws that give one.
        jitter: the noise that is added to the shapes' depths.
        rules: a hierarchy or exclusive groups, which have the last word on each row's labels.
    """

    _scaling: Scaling | None = None
    _n_hidden = 0
    _labeled_only = False
    _jitter: Jitter | None = None
    _rules: Rules | None = None

    def __init__(
        self,
        regions: Iterable[Shape] = (),
        *,
        fitness_class: type[base.Fitness] | None = None,
        stages: Iterable[Stage] | None = None,
        n_features: int | None = None,
        input_scaling: Scaling | None = None,
        n_hidden: int = 0,
        labeled_only: bool = False,
        jitter: Jitter | None = None,
        rules: Rules | None = None,
    ) -> None:
        super().__init__(regions)
        self.rules = rules
        # A class made by `creator.create` has set its own fitness by now.
        if fitness_class is not None or not hasattr(self, "fitness"):
            self.fitness = (fitness_class or Loss)()
        self._stages = None if stages is None else tuple(Stage(n, tuple(x), tuple(y)) for n, x, y in stages)
        self._n_features = n_features
        if input_scaling is not None:
            if not isinstance(input_scaling, Scaling) or n_features not in (None, input_scaling.n_features):
                raise ValueError(f"input_scaling must be a Scaling of n_features columns, got {input_scaling!r}")
            self._scaling = input_scaling
            self._n_features = input_scaling.n_features
        if check_integer("n_hidden", n_hidden, 0):
            self._n_hidden = int(n_hidden)
        if check_flag("labeled_only", labeled_only):
            self._labeled_only = True
        if jitter is not None:
            self.jitter = jitter
        if self._stages is not None:
            self.check_stages()

    @property
    def stages(self) -> tuple[Stage, ...]:
        """Which inputs and earlier labels each run of labels reads."""
        if self._stages is not None:
            return self._stages
        if self and not self.knows_inputs:
            raise ValueError("shapes of your own do not say how many inputs they read: pass Hypothesis(n_features=)")
        return (Stage(len(self), tuple(range(self._width() or 0))),) if self else ()

    @property
    def n_features(self) -> int:
        """The number of columns that `predict` takes."""
        if self._n_features is not None:
            return self._n_features
        return 1 + max((feature for stage in self.stages for feature in stage.features), default=-1) - self._n_hidden

    @property
    def input_scaling(self) -> Scaling | None:
        """What turns your own columns into the regions' inputs, or None."""
        return self._scaling

    @property
    def n_hidden(self) -> int:
        """The number of inputs that the labels read, and the data does not show."""
        return self._n_hidden

    @property
    def labeled_only(self) -> bool:
        """Whether `predict_proba` counts only the draws that give a label."""
        return self._labeled_only and self.is_uncertain

    @property
    def jitter(self) -> Jitter | None:
        """The noise that is added to the shapes' depths, or None."""
        return self._jitter

    @jitter.setter
    def jitter(self, jitter: Jitter | None) -> None:
        if not isinstance(jitter, Jitter | None):
            raise ValueError(f"jitter must be a Jitter(scale, correlation) or None, got {jitter!r:.80}")
        self._jitter = jitter

    @property
    def rules(self) -> Rules | None:
        """What every row's labels obey, or None."""
        return self._rules

    @rules.setter
    def rules(self, rules: Rules | None) -> None:
        if not isinstance(rules, Rules | None):
            raise ValueError(f"rules must be Rules(labels, hierarchy, exclusive) or None, got {rules!r:.80}")
        self._rules = rules or None

    @property
    def n_unseen(self) -> int:
        """The number of uniform inputs that decide a row's labels by chance: the hidden ones, then any jitter's key."""
        return self._n_hidden + (self._jitter is not None)

    @property
    def is_uncertain(self) -> bool:
        """Whether it has jitter or hidden inputs, so that a row's labels are not a function of its inputs."""
        return self.n_unseen > 0

    @property
    def has_free_correlation(self) -> bool:
        """Whether it has jitter whose correlation moves no label's probability."""
        are_linked = any(stage.labels for stage in self._stages or ()) or (self._rules and self._rules.links_labels)
        return not (self._jitter is None or self.labeled_only or are_linked)

    def predict(self, X: ArrayLike, hidden: ArrayLike | None = None) -> np.ndarray:
        """Return the 0/1 label matrix of the rows of `X`, whose unseen inputs, if there are any, are `hidden`.

        Raises:
            ValueError: if `X` is not a finite matrix with `n_features` columns, or `hidden` one with `n_unseen`.
        """
        hypothesis = self._reading(X)
        visible = hypothesis.visible_inputs(X)
        if hidden is None:
            if self.is_uncertain:
                raise ValueError(
                    f"the labels also depend on {'jitter' if self._jitter else f'{self._n_hidden} hidden inputs'}: "
                    'pass what was drawn, as in predict(benchmark.test.X, benchmark.hidden["test"]), or use '
                    "predict_proba(X), sample_labels(X) or best_prediction(X, score)"
                )
            return hypothesis.label(visible)
        hidden = check_inputs("hidden", hidden)
        shape = (len(visible), self.n_unseen)
        if hidden.shape != shape:
            raise ValueError(f"hidden must have the shape {shape}, a row for each row of X, got {hidden.shape}")
        return hypothesis.label(np.hstack([visible, hidden]))

    def sample_labels(self, X: ArrayLike, *, random_state: RandomState = None) -> NDArray[np.int32]:
        """Return one draw of the labels of the rows of `X`."""
        hypothesis = self._reading(X)
        rng = stream(resolve_seed(random_state), "labels")
        return hypothesis.label(hypothesis.with_unseen(hypothesis.visible_inputs(X), rng))

    def predict_proba(self, X: ArrayLike, *, n_draws: int = N_DRAWS, random_state: Any = 0) -> np.ndarray:
        """Return each label's probability on each row of `X`.

        It is exact with plain jitter, and 0 or 1 for labels that are certain. With hidden inputs, stages, rules or
        redrawn rows it comes from `n_draws` draws, and its standard error is at most `0.5 / sqrt(n_draws)`.
        """
        from scipy.special import ndtr

        n_draws = check_integer("n_draws", n_draws, 1)
        seed = resolve_seed(random_state)
        if not self.is_uncertain:
            return self.predict(X).astype(np.float64)
        probits = self.probits(X)
        if probits is not None:
            return ndtr(probits)
        drawn = self.copy()
        if self._jitter and self.has_free_correlation:  # so that not even the error of the draws depends on it
            drawn.jitter = replace(self._jitter, correlation=0)
        draws = label_draws(drawn, X, n_draws, np.random.default_rng(seed))
        return np.array([Y.sum(axis=0) / max(len(Y), 1) for Y in draws]).reshape(-1, len(self))

    def probits(self, X: ArrayLike) -> NDArray[np.float64] | None:
        """Return each label's depth on each row over the jitter's scale, or None where probabilities take draws."""
        if self._jitter is None or self._n_hidden or not self.has_free_correlation:
            return None
        hypothesis = self._reading(X)
        depths = hypothesis.depths(hypothesis.visible_inputs(X), jittered=False)
        return np.divide(depths.T, self._jitter.scale, order="C")

    def _reading(self, X: ArrayLike) -> Self:
        """Return itself, or for shapes that do not say how many inputs they read, a copy that takes those of `X`."""
        if self.knows_inputs or not self:
            return self
        hypothesis = self.copy()
        hypothesis._n_features = check_inputs("X", X).shape[1]
        return hypothesis

    @property
    def knows_inputs(self) -> bool:
        """Whether `n_features` is known. Shapes of your own do not say how many inputs they read."""
        return self._stages is not None or self._width() is not None

    @property
    def given_stages(self) -> tuple[Stage, ...] | None:
        """The `stages` that it was made with, or None."""
        return self._stages

    def _width(self) -> int | None:
        """Return the number of columns that the shapes of a single stage read, if anything says so."""
        known = next(filter(None, map(width_of, self)), None)
        return known if known or self._n_features is None else self._n_inputs()

    def _n_inputs(self) -> int:
        return (self.n_features if self._scaling is None else self._scaling.n_inputs) + self._n_hidden

    def visible_inputs(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the rows of `X`, checked and scaled as the shapes read them, without any hidden inputs."""
        self.check_stages()
        if self._scaling is not None:
            return self._scaling.transform(X)
        return check_width(X, self.n_features)

    def label(self, inputs: NDArray[np.float64]) -> NDArray[np.int32]:
        """Return the label matrix of rows that have the `visible_inputs` and then the unseen ones, unchecked."""
        Y = np.empty((len(inputs), len(self)), LABEL_DTYPE)
        for rows in row_chunks(len(inputs), inputs.shape[1] + len(self)):
            Y[rows] = unpack_bits(self.label_bits(inputs[rows]), len(Y[rows]))
        return Y

    def label_bits(self, inputs: NDArray[np.float64]) -> NDArray[np.uint64]:
        """Return the same as `label`, as a line of words for each label. Each word holds 64 rows."""
        bits = np.empty((len(self), (len(inputs) + 63) // 64), np.uint64)
        for words in row_chunks(bits.shape[1], 64 * inputs.shape[1] + (64 if self._jitter else 16) * len(self)):
            rows = inputs[64 * words.start : 64 * words.stop]
            first = 0
            for stage in self.stages:
                earlier = unpack_bits(bits[:first, words], len(rows))
                labels = slice(first, first + stage.n_labels)
                read = Inputs([stage_inputs(stage, rows, earlier)], self._jitter, [rows[:, -1]], labels)
                bits[labels, words] = compute_columns(self[labels], read)
                if self._rules:
                    self._rules.apply(bits[: labels.stop, words], read.real_rows)
                first = labels.stop
        return bits

    def depths(self, inputs: NDArray[np.float64], *, jittered: bool = True) -> NDArray[np.float64]:
        """Return a line for each label, which is 0 or more on the rows that have it if the other labels allow."""
        depths = np.zeros((len(self), len(inputs)))
        first = 0
        if jittered and self._jitter is not None:
            depths += self._jitter.offsets(inputs[:, -1], slice(0, len(self)))
        for stage in self.stages:
            columns = stage_inputs(stage, inputs, self.label(inputs) if stage.labels else inputs[:, :0])
            for label in range(first, first + stage.n_labels):
                depths[label] += np.clip(depth_of(self[label], columns), -1e30, 1e30)
            first += stage.n_labels
        if self._rules:
            self._rules.tie_depths(depths)
        return depths

    def with_unseen(self, visible: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
        """Return the rows, each with a draw of its unseen inputs.

        With `labeled_only`, a draw that gives no label is made again. That is bounded, so a row may be left with one.
        """
        inputs = np.hstack([visible, rng.random((len(visible), self.n_unseen))])
        waiting = np.flatnonzero(~self._is_kept(inputs, self.label_bits(inputs))) if self.labeled_only else np.arange(0)
        for attempt in range(_MOST_ROUNDS):
            if not len(waiting):
                break
            places = np.repeat(waiting, np.clip(_ROUND_ROWS // len(waiting), 1, 4 << attempt))
            tried = np.hstack([visible[places], rng.random((len(places), self.n_unseen))])
            found = self._is_kept(tried, self.label_bits(tried))
            inputs[places[found]] = tried[found]
            waiting = np.setdiff1d(waiting, places[found])
        return inputs

    def _is_kept(self, inputs: NDArray[np.float64], bits: NDArray[np.uint64]) -> NDArray[np.bool_]:
        if not (self._jitter and self._jitter.size_weights):
            return unpack_bits(np.bitwise_or.reduce(bits, keepdims=True), len(inputs))[:, 0] > 0
        # The jitter comes from a hash of the key, so the key's value is free to decide this.
        return inputs[:, -1] < np.take((0, *self._jitter.size_weights), unpack_bits(bits, len(inputs)).sum(axis=1))

    def check_stages(self) -> None:
        """Raise a `ValueError` unless the stages and the shapes agree with each other and with the inputs."""
        check_shapes(self)
        if self._jitter is not None:
            self._jitter.check_labels(len(self))
        if self._rules:
            self._rules.check_stages([stage.n_labels for stage in self.stages])
        first = 0
        n_features = self._n_inputs()
        for number, stage in enumerate(self.stages):
            if not all(0 <= label < first for label in stage.labels):
                raise ValueError(f"stage {number} may read only the {first} labels before it, got {stage.labels}")
            if not all(0 <= feature < n_features for feature in stage.features):
                raise ValueError(f"stage {number} may read only the {n_features} inputs, got {stage.features}")
            check_shapes(self[first : first + stage.n_labels], len(stage.features) + len(stage.labels))
            first += stage.n_labels
        if first != len(self):
            raise ValueError(f"the stages describe {first} labels, but the hypothesis has {len(self)} regions")

    def best_prediction(
        self, X: ArrayLike, score: str, *, n_draws: int = N_DRAWS, random_state: Any = 0
    ) -> NDArray[np.int32]:
        """Return each row's labels with the best expected `score`: "hamming_loss", "subset_accuracy" or "example_f1".

        An empty prediction of an empty row has an F1 of 1. With plain jitter, no labelset's expected score is better
        by more than 1e-6. Where it takes draws, that error is `3 / sqrt(n_draws)`, and on most rows it is 0.
        """
        check_choice("score", score, BEST_SCORES)
        if not self.is_uncertain:
            return self.predict(X)
        if score == "hamming_loss":
            return (self.predict_proba(X, n_draws=n_draws, random_state=random_state) > 0.5).astype(LABEL_DTYPE)
        rows = self.labelsets(X, check_integer("n_draws", n_draws, 1), resolve_seed(random_state))
        return np.array([best for each in rows for best in each.best(score)], LABEL_DTYPE).reshape(-1, len(self))

    def labelsets(self, X: ArrayLike, n_draws: int, seed: int = 0) -> Iterator[Labelsets]:
        """Yield the distribution of each row's labelsets, whose labels have the probabilities of `predict_proba`."""
        probits = self.probits(X) if self.has_plain_jitter else None
        if self._jitter and probits is not None:
            return jittered_labelsets(probits, self._jitter.correlation)
        rows = map(DrawnLabelsets.of, label_draws(self, X, n_draws, np.random.default_rng(seed)))
        if not self.has_free_correlation:
            return rows
        stated = self.predict_proba(X, n_draws=n_draws, random_state=seed)  # which are not those of these draws
        return (replace(row, probabilities=each[None]) for row, each in zip(rows, stated, strict=True))

    @property
    def has_plain_jitter(self) -> bool:
        """Whether jitter with one correlation is all that is uncertain, so that no probability takes draws."""
        if self._jitter is None or np.ndim(self._jitter.correlation):
            return False
        return self.has_free_correlation and not self._n_hidden

    @property
    def can_label(self) -> bool:
        """Whether every shape has its code, which one of your own lacks if it was loaded without its class."""
        return StoredShape not in map(form_of, self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the regions, which cannot change, and copy the fitness and any attribute of the user's."""
        clone = memo[id(self)] = list.__new__(type(self))
        clone.extend(self)
        for name, value in vars(self).items():
            if type(value) is Loss:  # as DEAP would copy it, at a fraction of the cost
                value, wvalues = object.__new__(Loss), value.wvalues
                value.wvalues = wvalues
            elif name not in _FIXED:
                value = deepcopy(value, memo)
            setattr(clone, name, value)
        return clone

    def copy(self) -> Self:
        """Return a clone with a fitness of its own: a shared one would be invalidated along with the clone's."""
        return self.__deepcopy__({})

    __copy__ = copy

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list):
            return NotImplemented
        if isinstance(other, Hypothesis) and (self._jitter, self._rules) != (other._jitter, other._rules):
            return False
        pairs = zip(self, other, strict=False)
        return len(self) == len(other) and all(a is b or shape_key(a) == shape_key(b) for a, b in pairs)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} labels, fitness {self.fitness}>"


def jitter_of(shapes: Iterable[Shape] | None) -> Jitter | None:
    """Return the jitter of a hypothesis. A plain list of shapes has none."""
    return shapes.jitter if isinstance(shapes, Hypothesis) else None


def label_draws(
    hypothesis: Hypothesis, X: ArrayLike, n_draws: int, source: np.random.Generator
) -> Iterator[NDArray[np.bool_]]:
    """Yield, for each row of `X`, a matrix with its labels under each draw of the jitter and the hidden inputs.

    With `labeled_only`, a row that hardly ever has a label may be left with fewer draws.
    """
    hypothesis = hypothesis._reading(X)
    visible = hypothesis.visible_inputs(X)
    n_labels = len(hypothesis)
    for rows in row_chunks(len(visible), n_draws * (visible.shape[1] + hypothesis.n_unseen + n_labels)):
        seen = np.repeat(visible[rows], n_draws, axis=0)
        inputs = np.hstack([seen, source.random((len(seen), hypothesis.n_unseen))])
        bits = hypothesis.label_bits(inputs)
        Y = np.unpackbits(bits.view(np.uint8), axis=1, count=len(seen), bitorder="little").view(bool).T
        if hypothesis.labeled_only:
            again = ~hypothesis._is_kept(inputs, bits)
            Y[again] = hypothesis.label(hypothesis.with_unseen(seen[again], source))
        for draws in np.split(Y, len(Y) // n_draws):
            yield draws[draws.any(axis=1)] if hypothesis.labeled_only else draws


def stage_inputs(stage: Stage, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return the columns that the regions of `stage` read (eq. 15)."""
    features = X if stage.features == tuple(range(X.shape[1])) else X[:, list(stage.features)]
    return np.hstack([features, Y[:, list(stage.labels)]]) if stage.labels else features


def reads_every_input(regions: object) -> bool:
    """Return whether these regions, which may be a plain list, are one stage that reads the inputs in their order."""
    if not isinstance(regions, Hypothesis):
        return True
    if regions.n_hidden or regions.input_scaling:
        return False
    return regions._stages is None or regions._stages == (Stage(len(regions), tuple(range(regions.n_features))),)
