import pickle
import random

import numpy as np
import pytest
import reference
from annealing import new_annealer
from hypothesis import given
from hypothesis import strategies as st

from deap_mlgen import Region, Search, generate, make_toolbox, measures, twin
from deap_mlgen.evolution import TUNED_PENALTIES
from deap_mlgen.evolution.refine._shape_kernel import level_at
from deap_mlgen.evolution.targets._imbalance import MeanIR
from deap_mlgen.generator import _fit

FREQUENCIES = [0.6, 0.5, 0.4, 0.2, 0.15, 0.1, 0.04, 0.01]
BRIEF = Search(configure=lambda toolbox: toolbox.register("refine", toolbox.refine, effort=0.15))


def original(n_rows=200, n_labels=6, seed=0):
    """Labels that no regions made, then a repeat, a label on no row and one on all."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, n_labels)) + rng.normal(size=(n_rows, n_labels))
    Y = (latent > rng.uniform(0, 2, n_labels)).astype(int)
    return np.column_stack([Y, Y[:, 0], np.zeros(n_rows, int), np.ones(n_rows, int)])


def twin_toolbox(X, Y, recipe="tuned", **options):
    correlations = measures.label_correlations(Y)
    return make_toolbox(X, Y.shape[1], frequencies=Y.mean(axis=0), correlations=correlations, recipe=recipe, **options)


def mean_ir(Y):
    counts = Y.sum(axis=0)
    return np.mean(counts.max() / counts[counts > 0])


def drift(Y, frequencies):
    actual = Y.mean(axis=0)
    return 4 * np.sum((actual**0.5 - frequencies**0.5) ** 2 + ((1 - actual) ** 0.5 - (1 - frequencies) ** 0.5) ** 2)


def ignore_misses(test):
    return pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")(test)


@given(st.integers(0, 2**32), st.integers(1, 8), st.integers(1, 8), st.integers(0, 400), st.booleans())
def test_a_twins_running_loss_equals_numpy_after_any_moves(seed, n_labels, n_features, n_moves, may_turn):
    random.seed(seed)
    rng = np.random.default_rng(seed)
    splits, Y = [rng.random((n, n_features)) for n in rng.integers(5, 300, size=3)], original(50, n_labels, seed)
    toolbox = twin_toolbox(splits, Y, n_faces=random.randint(1, n_features))
    annealer = new_annealer(toolbox, seed, may_turn)
    annealer.resemble(n_moves)

    regions, frequencies = annealer.best_shapes(), Y.mean(axis=0)
    train, *others = (reference.predict(regions, X) for X in splits)
    squares, n_pairs = reference.correlation_error(train, Y) ** 2, Y.shape[1] * (Y.shape[1] - 1) / 2
    for other in others:
        errors = reference.correlation_error(other, Y) ** 2 + drift(other, frequencies) / n_pairs
        squares += 0.03 * min(len(other) / len(train), 1) * errors
    soft = squares**0.5  # one label is on every row, so no row is unlabelled
    wanted = frequencies * len(train)
    allowed = [[c for c in range(1, len(train)) if abs(c - w) <= 1] if 0 < w < len(train) else [w] for w in wanted]
    miss = sum(min(abs(count - c) for c in counts) for count, counts in zip(train.sum(axis=0), allowed, strict=True))
    expected = (1 + miss if miss else 0) + soft / (1 + soft)
    assert annealer._work.best.loss[0] == pytest.approx(expected, abs=1e-6)
    assert toolbox.evaluate(regions)[0] == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 2**32), st.integers(4, 12), st.integers(0, 400))
def test_the_running_loss_for_mean_ir_equals_numpy_after_any_moves(seed, n_labels, n_moves):
    random.seed(seed)
    rng = np.random.default_rng(seed)
    splits = [rng.random((n_rows, 5)) for n_rows in rng.integers(30, 300, size=2)]
    options = {"cardinality": 1.5, "dependency": 0.3, "tolerance": (20, 1), "recipe": "tuned"}
    options["penalties"] = dict.fromkeys(TUNED_PENALTIES, 0)
    toolbox = make_toolbox(splits, n_labels, mean_ir=3, **options)
    objective = toolbox.evaluate.func
    annealer = new_annealer(toolbox, seed, True)
    annealer.explore(n_moves)

    labels = [reference.predict(annealer.best_shapes(), X) for X in splits]
    errors = [abs((mean_ir(Y) if Y.any() else 1) / 3 - 1) for Y in labels]
    parts = [
        drift(Y, objective._label_terms.frequencies) + 0.1 * error for Y, error in zip(labels, errors, strict=True)
    ]
    soft, miss = np.average(parts, weights=list(map(len, labels))), max(errors[0] / 0.05 - 1, 0)
    assert annealer._work.best.loss[0] == pytest.approx((1 + miss if miss else 0) + soft / (1 + soft), abs=1e-5)


@given(st.integers(0, 2**32), st.integers(2, 200), st.sampled_from([1, 6]))
def test_a_slide_reaches_the_nearest_count_that_ties_allow(seed, n_rows, decimals):
    rng = np.random.default_rng(seed)
    depths, wanted = rng.normal(size=n_rows).round(decimals).astype(np.float32), rng.integers(1, n_rows)
    possible = np.array([np.sum(depths >= depth) for depth in depths])
    count = np.sum(depths >= level_at(depths, wanted, 0.01, 0.5))
    assert count in possible
    assert abs(count - wanted) == np.abs(possible - wanted).min()


@pytest.mark.parametrize(("target", "n_labels", "cardinality"), [(1, 25, 3), (20, 25, 3), (30, 10, 5), (90, 25, 3)])
def test_the_preferred_frequencies_have_the_mean_ir_and_the_cardinality(target, n_labels, cardinality):
    frequencies = MeanIR(target, [n_labels], cardinality, 400).planned
    assert np.mean(frequencies.max() / frequencies) == pytest.approx(target, rel=1e-3)
    assert frequencies.sum() == pytest.approx(cardinality, rel=1e-3)
    assert 1 / 400 <= frequencies.min() <= frequencies.max() < 0.9


@pytest.mark.parametrize("n_faces", [1, 5])
def test_refine_makes_a_twin_of_true_pyramids_with_its_constant_and_repeated_labels(X, n_faces):
    Y = original()
    toolbox = twin_toolbox(X, Y, n_faces=n_faces)
    (refined,) = toolbox.refine(toolbox.individual(), 0)
    found = reference.predict(refined, X)
    assert found.sum(axis=0).tolist() == Y.sum(axis=0).tolist()
    assert reference.correlation_error(found, Y) < 0.01
    assert refined[6] == refined[0]
    assert reference.predict(refined[7:], 100 * X - 50).mean(axis=0).tolist() == [0, 1]
    for region in refined[:6]:
        assert region.n_faces == n_faces
        assert np.all(np.abs(reference.angles(region) - 65) <= 15 + 1e-6)


@pytest.mark.parametrize("max_moves", [0, 3, 1000])
def test_refining_a_twin_obeys_its_budget(X, max_moves):
    toolbox = twin_toolbox(X, original())
    assert 0.8 * max_moves <= toolbox.refine(toolbox.individual(), 0, max_moves)[0].n_moves <= max_moves


@pytest.mark.parametrize("signed", [False, True])
def test_a_twins_toolbox_gives_the_originals_measures_as_its_targets(X, signed):
    Y = original()
    expected = {"cardinality": Y.sum(axis=1).mean(), "dependency": reference.dependency(Y, signed), "signed": signed}
    assert twin_toolbox(X, Y, signed=signed).targets() == pytest.approx(expected)


def test_a_twin_does_not_stop_at_the_right_counts_alone(X):
    toolbox = twin_toolbox(X, original())
    (resized,) = toolbox.refine(toolbox.individual(), 0, max_moves=6)
    assert toolbox.evaluate(resized)[0] < 1
    assert not toolbox.stop(resized)


def test_a_twin_of_constant_labels_alone_needs_no_move(X):
    toolbox = twin_toolbox(X, np.array([[0, 1]]))
    (refined,) = toolbox.refine(toolbox.individual(), 0)
    assert (refined.n_moves, refined.predict(X).mean(axis=0).tolist()) == (0, [0, 1])


def test_a_twin_stays_in_the_family_of_a_swapped_region(X):
    Y = original()[:, :6]
    toolbox = twin_toolbox(X, Y)
    toolbox.register("region", lambda: Region(np.random.random(6), np.eye(6)[random.sample(range(6), 2)]))
    (refined,) = toolbox.refine(toolbox.individual(), 0)
    assert refined.predict(X).sum(axis=0).tolist() == Y.sum(axis=0).tolist()
    assert all(np.isin(region.normals, (0, 1)).all() for region in refined)


def test_a_users_penalty_shapes_a_twin_whatever_the_map():
    def first_rows(Y):
        return Y[:20, 0].mean()

    def pickling_map(function, items):
        return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))) for item in items]

    Y, search = original(100), Search(ngen=1, penalties={first_rows: 5})
    serial, shared = (
        twin(Y, search=each, fit="splits", random_state=0) for each in (search, search.replace(map=pickling_map))
    )
    reference.assert_same_benchmark(serial, shared)
    assert serial.converged
    # One seed decides little, on 60 penalised rows.
    shaped = [serial, *(twin(Y, search=search, fit="splits", random_state=seed) for seed in (1, 2, 3))]
    unshaped = [twin(Y, fit="splits", random_state=seed) for seed in range(4)]
    penalized, plain = (
        sum(first_rows(getattr(each, split).Y) for each in twins for split in reference.SPLITS)
        for twins in (shaped, unshaped)
    )
    assert penalized < plain / 2
    errors = [reference.correlation_error(each.train.Y, Y) for each in shaped]
    assert np.mean(errors) < 0.012  # the trials mend what their kicks spoil
    assert serial.hypothesis[6] == serial.hypothesis[0]


@ignore_misses
def test_the_paper_recipe_nears_a_twin_and_keeps_its_constant_and_repeated_labels():
    Y = original()
    first, last = (twin(Y, n_faces=1, search=Search("paper", ngen=n), random_state=0).train.Y for n in (0, 30))
    assert np.abs(last.mean(axis=0) - Y.mean(axis=0)).sum() < np.abs(first.mean(axis=0) - Y.mean(axis=0)).sum()
    assert reference.correlation_error(last, Y) < reference.correlation_error(first, Y)
    assert np.array_equal(last[:, 6:], np.column_stack([last[:, 0], Y[:, 7:]]))


@ignore_misses
def test_the_paper_recipe_nears_a_mean_ir():
    options = {"cardinality": 2, "dependency": 0.3, "search": Search("paper", ngen=30), "random_state": 0}
    low, high = (mean_ir(generate(8, mean_ir=target, **options).train.Y) for target in (1.2, 10))
    assert low < 2 < 5 < high


@pytest.mark.parametrize(
    "make",
    [
        lambda search: twin(original(60), search=search, fit="splits", random_state=0),
        lambda search: generate(
            8, cardinality=2, dependency=0.3, mean_ir=4, search=search, fit="splits", random_state=0
        ),
    ],
    ids=["twin", "mean_ir"],
)
def test_a_checkpoint_resumes_to_the_same_result(tmp_path, make):
    def die(generation, *_):
        if generation == 2:
            raise KeyboardInterrupt

    search = BRIEF.replace(ngen=2, tolerance=None)
    with pytest.raises(KeyboardInterrupt):
        make(search.replace(checkpoint=tmp_path / "run.npz", callback=die))
    reference.assert_same_benchmark(make(search.replace(checkpoint=tmp_path / "run.npz")), make(search))


def test_a_checkpoint_can_tell_one_profile_from_another(X):
    first, second = (
        make_toolbox(X, 8, dependency=0.3, frequencies=each).evaluate.func.settings()
        for each in (FREQUENCIES, FREQUENCIES[::-1])
    )
    assert first["frequencies"].tolist() == second["frequencies"].tolist()[::-1] == FREQUENCIES


def test_a_twin_with_more_rows_than_the_search_starts_on_is_fitted_to_all(monkeypatch):
    monkeypatch.setattr(_fit, "_TWIN_ROWS", 0)
    Y = original(n_labels=3)
    train = twin(Y, n_train=8000, n_validation=0, n_test=50, search=BRIEF, fit="splits", random_state=0).train.Y
    assert np.abs(train.sum(axis=0) - 40 * Y.sum(axis=0)).max() <= 1
    assert reference.correlation_error(train, Y) < 0.005


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"allow_unlabeled": False},
        {"allow_unlabeled": False, "conditional": True},
        {"n_train": 6000, "conditional": True},
    ],
    ids=str,
)
def test_frequencies_are_met_with_the_other_targets(options):
    benchmark = generate(
        8, cardinality=2, dependency=0.25, frequencies=FREQUENCIES, fit="splits", random_state=0, **options
    )
    reference.assert_on_target(benchmark, 2, 0.25)
    Y = benchmark.train.Y
    assert np.abs(Y.sum(axis=0) - len(Y) * np.array(FREQUENCIES)).max() <= 1 + 1e-9


@pytest.mark.parametrize("target", [1.5, 20])
def test_mean_ir_is_met_and_carries_over_to_the_test_rows(target):
    benchmark = generate(25, cardinality=3, dependency=0.2, mean_ir=target, fit="splits", random_state=0)
    reference.assert_on_target(benchmark, 3, 0.2)
    assert [mean_ir(benchmark.train.Y), mean_ir(benchmark.test.Y)] == pytest.approx([target] * 2, rel=0.05)


def test_frequencies_switch_off_only_the_guards_that_they_contradict(X):
    def guards(frequencies):
        terms = make_toolbox(X, 3, dependency=0, frequencies=frequencies, recipe="tuned").evaluate.func.terms
        return [name for name in ("constant", "repeated", "dominant") if getattr(terms, name)]

    assert guards([0.5, 0.5, 0.001]) == ["constant", "repeated", "dominant"]
    assert guards([0.95, 0.5, 0]) == ["repeated"]
    assert guards([0.5, 0, 0]) == ["dominant"]


def test_every_one_of_a_users_tied_rows_gets_a_label_without_being_redrawn():
    rng = np.random.default_rng(0)
    X = (rng.random((200, 40)) < 0.1)[rng.integers(200, size=500)].astype(float)
    benchmark = generate(12, cardinality=1.3, dependency=0.2, X=X, allow_unlabeled=False, fit="splits", random_state=0)
    reference.assert_on_target(benchmark, 1.3, 0.2)
    assert all(getattr(benchmark, split).Y.any(axis=1).all() for split in reference.SPLITS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a target"),
        ({"cardinality": 1, "dependency": 0.3, "mean_ir": 0.5}, "mean_ir must be"),
        ({"dependency": 0.3, "mean_ir": 2, "frequencies": [0.5, 0.5]}, "mean_ir=2 and frequencies"),
        ({"cardinality": 1.5, "dependency": 0.3, "frequencies": [0.5, 0.5]}, "frequencies must sum to the cardinality"),
        ({"correlations": np.eye(2)}, "correlations need frequencies"),
        ({"correlations": np.eye(2), "frequencies": [0.5, 0.5], "dependency": 0.3}, "leave those out"),
        ({"correlations": np.eye(3), "frequencies": [0.5, 0.5]}, r"the shape \(2, 2\)"),
        ({"correlations": [[1, 0.2], [0.3, 1]], "frequencies": [0.5, 0.5]}, "symmetric"),
        ({"correlations": [[1, np.nan], [np.nan, 1]], "frequencies": [0.5, 0.5]}, "finite"),
    ],
)
def test_a_toolbox_refuses_targets_that_contradict_each_other(X, options, message):
    with pytest.raises(ValueError, match=message):
        make_toolbox(X, 2, **options)
