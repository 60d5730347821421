import itertools
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
from deap import algorithms, tools
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import f1_score, hamming_loss

from deap_mlgen import (
    Benchmark,
    Box,
    Hypothesis,
    Jitter,
    Search,
    TargetMissedWarning,
    evolve,
    generate,
    make_toolbox,
    measures,
)
from deap_mlgen.challenges import Difficulty, duel, make_duel_toolbox
from deap_mlgen.classifiers import MLkNN
from deap_mlgen.cli import main
from deap_mlgen.evaluation import Score
from deap_mlgen.plots import off_screen, plot_duel

SMALL = {"cardinality": 1.5, "dependency": 0.3, "n_features": 4, "n_train": 120, "n_validation": 0, "n_test": 100}
SHORT = Search(population_size=4, ngen=2, tolerance=(0.04, 0.02))
WINNER, LOSER = MLkNN(), MLkNN(n_neighbors=80)


def short_duel(winner=WINNER, loser=LOSER, search=SHORT, **settings):
    return duel(winner, loser, 4, **SMALL | settings, search=search, random_state=0)


class Fragile(BaseEstimator):
    """Predicts no label, and fails on about this share of all training sets."""

    def __init__(self, share=0.0):
        self.share = share

    def fit(self, X, Y):
        if Y[:, 0].sum() % 10 < 10 * self.share:
            raise ArithmeticError("no convergence")
        self.n_labels_ = Y.shape[1]
        return self

    def predict(self, X):
        return np.zeros((len(X), self.n_labels_), int)


def flaky(fails):
    class Flaky(Fragile):
        def fit(self, X, Y):
            self.share = next(fails)
            return super().fit(X, Y)

    return Flaky()


@pytest.fixture(scope="module")
def found():
    return short_duel(score="hamming_loss")


def test_the_gap_and_the_targets_hold_on_rows_of_ones_own(found):
    gaps = []
    for seed in range(12):
        train, test = (found.sample(n_rows, random_state=1000 * seed + n_rows) for n_rows in (120, 300))
        losses = [hamming_loss(test.Y, each.fit(train.X, train.Y).predict(test.X)) for each in (MLkNN(), MLkNN(80))]
        gaps.append(losses[1] - losses[0])
    report, Y = found.report["duel"], found.sample(50_000, random_state=1).Y
    assert found.converged
    assert report["confirmed"]
    assert 0 < report["interval"][0] < np.mean(gaps) < report["interval"][1]
    own = np.subtract(report["scores"]["loser"], report["scores"]["winner"])
    assert report["interval"] == pytest.approx(list(stats.ttest_1samp(own, 0).confidence_interval(0.99)))
    assert measures.cardinality(Y) == pytest.approx(1.5, abs=0.06)
    assert measures.dependency(Y) == pytest.approx(0.3, abs=0.03)
    assert found.report["chosen"]["inputs_per_label"] == found.label_inputs.sum(axis=1).tolist()


def test_a_killed_duel_resumes_to_the_same_result_under_another_map(found, tmp_path):
    def kill(generation, population, logbook):
        if generation == 2:
            raise KeyboardInterrupt

    def backwards(function, items):
        return [pickle.loads(pickle.dumps(function))(item) for item in list(items)[::-1]][::-1]

    search, state = SHORT.replace(checkpoint=tmp_path / "duel.npz"), random.getstate()
    with pytest.raises(KeyboardInterrupt):
        short_duel(score="hamming_loss", search=search.replace(callback=kill))
    with pytest.raises(ValueError, match="learners was"):
        short_duel(loser="lp", score="hamming_loss", search=search)
    seen = []
    search = search.replace(map=backwards, callback=lambda generation, *_: seen.append(generation))
    reference.assert_same_benchmark(short_duel(score="hamming_loss", search=search), found)
    assert seen == [2]
    assert random.getstate() == state


@pytest.mark.filterwarnings("ignore:.*the duel is not confirmed")  # it has no generations
def test_a_checkpoint_refuses_a_score_of_the_same_name_that_is_better_the_other_way(tmp_path):
    search = SHORT.replace(ngen=0, checkpoint=tmp_path / "duel.npz")
    short_duel(score={"own": Score(hamming_loss, "labels", False)}, search=search)
    with pytest.raises(ValueError, match="learners was"):
        short_duel(score={"own": Score(hamming_loss, "labels", True)}, search=search)


def test_a_saved_duel_is_drawn(found, tmp_path):
    found.save(tmp_path / "duel.npz")
    with off_screen():
        ax = plot_duel(tmp_path / "duel.npz")
    assert [line.get_ydata().tolist() for line in ax.lines] == list(found.report["duel"]["scores"].values())


def test_given_settings_and_swapped_operators_are_obeyed_and_a_learner_never_beats_itself():
    calls = []

    def configure(toolbox):
        toolbox.register("mutate", lambda individual: calls.append(1) or (individual,))

    search = Search(population_size=4, max_evals=10, tolerance=(0.04, 0.02), configure=configure)
    with pytest.warns(TargetMissedWarning, match="not confirmed"):
        benchmark = short_duel("mlknn", "mlknn", search, shape="box", inputs_per_label=2, n_hidden=0)
    assert not benchmark.report["duel"]["confirmed"]
    assert benchmark.report["duel"]["gap"] == 0
    assert all(isinstance(shape, Box) for shape in benchmark.hypothesis)
    assert benchmark.hidden is None
    assert benchmark.label_inputs.sum(axis=1).tolist() == [2] * 4
    assert calls
    assert benchmark.report["effort"]["evaluations"] == 10


def test_a_given_uncertainty_holds_for_the_candidates_and_for_the_result():
    def measured(hypothesis):
        X = np.random.default_rng(0).random((40_000, 4))
        Y, P = hypothesis.sample_labels(X, random_state=1), hypothesis.predict_proba(X)
        return measures.uncertainty(Y, P), measures.conditional_dependency(Y, P)

    asked = {"uncertainty": 0.3, "conditional_dependency": 0.08}
    toolbox = make_duel_toolbox(WINNER, LOSER, 4, **SMALL, **asked, random_state=0)
    candidates = [measured(toolbox.refined(each)) for each in toolbox.population(n=5)]
    assert np.median(candidates, axis=0) == pytest.approx([0.3, 0.08], abs=0.05)
    benchmark = short_duel(**asked)
    assert benchmark.converged
    assert measured(benchmark.hypothesis) == pytest.approx((0.3, 0.08), abs=0.015)
    assert benchmark.report["chosen"]["uncertainty"] == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("given", [{}, {"n_hidden": 0}, {"n_hidden": 2}, {"uncertainty": None}])
def test_the_search_chooses_a_jitter_unless_it_is_told_how_uncertain_to_be(given):
    random.seed(0)
    toolbox = make_duel_toolbox(WINNER, LOSER, 4, **SMALL, **given)
    population = [toolbox.mutate(each)[0] for each in toolbox.population(n=20)]
    assert {each.jitter is None for each in population} == ({True} if given else {True, False})
    reads_hidden = {each[0].inputs_read()[4:].any() for each in population}
    assert reads_hidden == {False, bool(given.get("n_hidden"))}


def test_an_algorithm_delivers_the_jitter_that_was_scored():
    jitter = Jitter(0.05, 0.5)

    def algorithm(toolbox):
        individual = toolbox.individual()
        individual.jitter = jitter
        toolbox.evaluate(individual)
        assert not np.array_equal(toolbox.labels(individual), toolbox.labels(Hypothesis(individual)))
        return individual if returns else None

    for returns in (False, True):  # noqa: B007
        assert short_duel(search=SHORT.replace(algorithm=algorithm, max_evals=2)).hypothesis.jitter == jitter


def test_a_learner_that_raises_costs_only_its_candidate():
    benchmark = short_duel(loser=flaky(itertools.chain([True, False, True], itertools.repeat(False))), n_hidden=0)
    assert benchmark.report["duel"]["failures"] == sum(benchmark.logbook.select("failures")) == 2
    assert benchmark.report["duel"]["confirmed"]
    with pytest.raises(ValueError, match=r"all 6 scorings.*Fragile.*ArithmeticError: no convergence") as raised:
        short_duel(loser=Fragile(1))
    assert "in fit" in raised.value.__notes__[0]


def test_a_gap_on_the_few_draws_that_a_learner_survives_is_not_confirmed():
    fails = itertools.cycle([False] * 4 + [True] * 6)
    with pytest.warns(TargetMissedWarning, match="failed on 6 of the 10 confirming draws"):
        report = short_duel(loser=flaky(fails), search=SHORT.replace(ngen=0), n_hidden=0).report
    assert report["duel"]["interval"][0] > 0
    assert not report["duel"]["confirmed"]


def test_other_noise_leaves_no_score_that_was_measured_without_it(found):
    noisy = found.vary(noise=0.3)
    assert "duel" in found.report
    assert "duel" not in noisy.report
    assert not [note for note in noisy.report["notes"] if "lead" in note]


def test_a_difficulty_that_is_varied_keeps_its_rows_and_is_measured_under_the_new_noise():
    base = generate(4, **SMALL, random_state=0)
    target, search = Difficulty(WINNER, 0.6, tolerance=2), SHORT.replace(ngen=0, population_size=1)
    varied = base.vary(targets=[target], search=search, random_state=0)
    assert (varied.train.X == base.train.X).all()
    noisy = varied.vary(noise=0.4, search=search, random_state=0)
    assert noisy.report["targets"]["difficulty"]["scores"] != varied.report["targets"]["difficulty"]["scores"]


def test_a_swapped_refine_runs_once_for_each_new_individual_in_any_loop():
    toolbox, calls = make_duel_toolbox(WINNER, LOSER, 4, **SMALL), []
    toolbox.register("refine", lambda each: calls.append(1) or (each,))
    toolbox.evaluate(toolbox.individual())
    _, logbook = evolve(toolbox.population(n=4), toolbox, ngen=0, cxpb=0, mutpb=0)
    assert (len(calls), logbook.select("nevals")) == (1 + 4, [4, 2])


def test_threads_give_the_serial_result(found):
    with ThreadPoolExecutor(2) as pool:
        reference.assert_same_benchmark(short_duel(score="hamming_loss", search=SHORT.replace(map=pool.map)), found)


def test_a_learner_is_tuned_by_the_duels_score():
    sizes = set()

    def own_loss(Y, predicted):
        sizes.add(len(Y))
        return np.mean(predicted != Y)

    settings = SMALL | {"n_validation": 37, "score": Score(own_loss, "labels")}
    toolbox = make_duel_toolbox("br", "mlknn", 4, **settings, search=Search(refine=False))
    toolbox.evaluate(toolbox.individual())
    assert sizes == {37, 100}


@pytest.mark.filterwarnings("ignore:.*the duel is not confirmed")  # on so small a budget
def test_a_duel_leaves_about_as_few_rows_unlabelled_as_generate():
    def unlabeled(benchmark):
        return np.mean(~benchmark.sample(20_000, random_state=0).Y.any(axis=1))

    settings = SMALL | {"cardinality": 3, "n_features": 10}
    found = [duel(WINNER, LOSER, 10, **settings, search=Search(max_evals=16), random_state=seed) for seed in range(3)]
    assert np.mean(list(map(unlabeled, found))) < unlabeled(generate(10, **settings, random_state=0)) + 0.03


def test_a_duel_is_confirmed_on_the_redundant_columns_that_it_delivers():
    seen = []

    class Watcher(MLkNN):
        def fit(self, X, Y):
            seen.append(X)
            return super().fit(X, Y)

    found = short_duel(loser=Watcher(n_neighbors=80), n_redundant=1)
    (mixture,) = found.problem.mixtures
    assert not np.array_equal(seen[-1], found.train.X)
    assert np.allclose(mixture.apply(seen[-1])[:, 0], seen[-1][:, mixture.column])


def test_deaps_own_loop_runs_on_the_toolbox_of_a_duel():
    toolbox = make_duel_toolbox(WINNER, LOSER, 4, **SMALL, n_hidden=0, random_state=0)
    population, logbook = algorithms.eaMuPlusLambda(toolbox.population(n=4), toolbox, 4, 4, 0.2, 0.8, 2, verbose=False)
    assert logbook.select("nevals") == [4, 4, 4]
    best = toolbox.refined(tools.selBest(population, 1)[0])
    rng, gaps = np.random.default_rng(0), []
    for _ in range(10):
        train, test = rng.random((120, 4)), rng.random((100, 4))
        predictions = [clone(each).fit(train, best.predict(train)).predict(test) for each in (WINNER, LOSER)]
        gaps.append(np.subtract(*(f1_score(best.predict(test), each, average="micro") for each in predictions)))
    assert np.mean([1 - toolbox.evaluate(best)[0] for _ in range(10)]) == pytest.approx(np.mean(gaps), abs=0.05)
    assert measures.cardinality(toolbox.labels(best)) == pytest.approx(1.5, abs=0.03)


@pytest.mark.parametrize("is_listed", [False, True])
def test_the_individual_that_an_algorithm_returns_is_delivered(is_listed):
    def algorithm(toolbox):
        population = toolbox.population(n=3)
        for individual in population:
            toolbox.refine(individual)
            toolbox.evaluate(individual)
        boxes = [Box([low, -np.inf, -np.inf, -np.inf], [low + 0.4, *[np.inf] * 3]) for low in (0, 0.2, 0.4, 0.6)]
        return [boxes] if is_listed else boxes

    benchmark = short_duel(search=Search(algorithm=algorithm, max_evals=3), n_hidden=0, dependency=None)
    assert benchmark.report["chosen"]["shape"] == ["box"] * 4
    assert benchmark.report["chosen"]["inputs_per_label"] == [1] * 4
    assert benchmark.report["effort"]["evaluations"] == 3


def in_other_processes(function, items):
    return [pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(item))) for item in items]


def test_an_algorithm_gets_as_many_scorings_as_max_evals_and_shows_its_progress(capsys):
    def algorithm(toolbox):
        while True:
            toolbox.evaluate(toolbox.individual())

    report = short_duel(search=SHORT.replace(algorithm=algorithm, max_evals=6), n_hidden=0, progress=True).report
    assert "searching" in capsys.readouterr().err
    assert report["effort"]["evaluations"] == 6


@pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
def test_failures_on_workers_are_counted_under_an_algorithm():
    losses = []

    def algorithm(toolbox):
        losses.extend(loss for (loss,) in toolbox.map(toolbox.evaluate, toolbox.population(n=8)))

    search = SHORT.replace(algorithm=algorithm, map=in_other_processes)
    report = short_duel(loser=Fragile(0.3), search=search, n_hidden=0).report
    assert 0 < report["effort"]["failed_evaluations"] == report["duel"]["failures"] == np.isinf(losses).sum()
    with pytest.raises(ValueError, match=r"all 8 scorings.*no convergence"):
        short_duel(loser=Fragile(1), search=search)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"loser": "svm"}, "one of 'br'"),
        ({"score": "ranking"}, "one score"),
        ({"score": lambda Y, P: 0.0}, "whether a higher"),
        ({"loser": RidgeClassifier(), "score": "log_loss"}, "not probabilities"),
        ({"conditional": True}, "conditional"),
        ({"X": np.random.default_rng(0).random((50, 6)), "n_features": 6}, "your own X"),
        ({"search": Search("paper")}, "tuned recipe"),
    ],
)
def test_bad_input_is_named(settings, words):
    with pytest.raises(ValueError, match=words):
        short_duel(**settings)


@pytest.mark.parametrize("given", [{}, {"n_hidden": 1}, {"uncertainty": 0.2}])
def test_a_difficulty_holds_on_rows_of_ones_own(given):
    target, search = Difficulty("mlknn", 0.15, score="hamming_loss"), SHORT.replace(population_size=8, ngen=5)
    settings = SMALL | given | {"n_test": 300}  # on 100 rows, the draws' own error is a third of the tolerance
    benchmark, losses = generate(4, **settings, targets=[target], search=search, random_state=0), []
    for seed in range(20):
        train, test = (benchmark.sample(n_rows, random_state=1000 * seed + n_rows) for n_rows in (120, 300))
        losses.append(hamming_loss(test.Y, MLkNN().fit(train.X, train.Y).predict(test.X)))
    assert benchmark.converged
    assert benchmark.report["targets"]["difficulty"]["met"]
    assert benchmark.hypothesis.n_hidden == given.get("n_hidden", 0)
    assert np.mean(losses) == pytest.approx(0.15, abs=0.02)
    with pytest.raises(ValueError, match="only generate"):
        (toolbox := make_toolbox(train.X, 4, cardinality=1.5, targets=[target])).evaluate(toolbox.individual())


def test_a_difficulty_out_of_reach_gives_the_nearest_score():
    search = SHORT.replace(population_size=2, ngen=1)
    with pytest.warns(TargetMissedWarning, match="nearest reached is 0.0000"):
        benchmark = generate(
            4, **SMALL, n_hidden=0, targets=[Difficulty(Fragile(), 0.5)], search=search, random_state=0
        )
    assert not benchmark.converged
    assert benchmark.report["targets"]["cardinality"]["met"]


def test_the_command_writes_the_duel(tmp_path, capsys):
    flags = "--n-labels 4 --cardinality 1.5 --dependency 0.3 --n-train 100 --n-test 100 --n-hidden 0 --seed 0"
    command = ["duel", "lp", "lp", *flags.split(), "--population-size", "2", "--ngen", "0", "--output", str(tmp_path)]
    assert main(command) == 1
    assert "Not confirmed: the lead of lp over lp in micro_f1 is 0.000" in capsys.readouterr().out
    assert json.loads((tmp_path / "report.json").read_text()) == Benchmark.load(tmp_path / "benchmark.npz").report
    assert main(["plot", "duel", str(tmp_path), "--output", str(tmp_path / "duel.svg")]) == 0
