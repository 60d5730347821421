import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
from reference import SPLITS, assert_on_target, generate_quietly

import deap_mlgen
from deap_mlgen import Search, Stage, TargetMissedWarning, fitness, generate, operators

NO_PENALTIES = dict.fromkeys(fitness.PAPER_PENALTIES, 0)


@pytest.mark.parametrize(
    ("n_labels", "cardinality", "dependency", "options"),
    [
        (10, 1.25, 0.5, {"n_faces": 1}),
        (25, 5.25, 0.1, {}),
        (63, 2.9, 0.37, {"n_faces": 1}),
        (1, 0.4, 0, {}),
        (1, 0.4, 0, {"conditional": True}),
        (2, 0.9, 0.3, {}),
        (2, 0.9, 0.3, {"conditional": True}),
        (7, 2, 0.3, {"conditional": True}),
        (10, 3, 0.3, {"n_validation": 0}),
        (10, 3, 0.3, {"n_validation": 0, "n_test": 0}),
        (10, 3, -0.05, {"signed": True}),
        (10, 3, 0.3, {"n_features": 2, "n_faces": 2}),
        (10, 3, 0.3, {"n_train": 40_000}),
        (10, 3, 0.3, {"n_train": 20_000, "conditional": True}),
    ],
)
def test_the_targets_are_met_on_every_split(n_labels, cardinality, dependency, options):
    benchmark = generate(
        n_labels, cardinality=cardinality, dependency=dependency, fit="splits", random_state=1, **options
    )
    assert_on_target(benchmark, cardinality, dependency, options.get("signed", False))
    for split, default in zip(SPLITS, (400, 400, 600), strict=True):
        assert getattr(benchmark, split).Y.shape == (options.get(f"n_{split}", default), n_labels)


def test_a_target_that_needs_uneven_labels_is_met_in_the_first_generation():
    benchmark = generate(200, cardinality=3.4, dependency=0.1, fit="splits", random_state=4)
    assert (benchmark.converged, len(benchmark.logbook)) == (True, 2)


def test_labels_are_even_cover_the_rows_and_are_not_overfitted():
    report = generate_quietly(50, cardinality=3.25).report
    assert report["splits"]["train"]["mean_ir"] < 2
    assert report["splits"]["train"]["unlabeled_share"] < 0.01
    assert report["fresh"]["cardinality"] == pytest.approx(3.25, rel=0.06)


@pytest.mark.parametrize("recipe", ["paper", "tuned"])
def test_the_second_conditional_half_reads_the_inputs_and_the_first_half(recipe):
    benchmark = generate_quietly(7, conditional=True, search=Search(recipe, ngen=3))
    X, Y, hypothesis = benchmark.test.X, benchmark.test.Y, benchmark.hypothesis
    assert hypothesis.stages == (Stage(4, tuple(range(10))), Stage(3, tuple(range(10)), (0, 1, 2, 3)))
    assert np.array_equal(Y[:, :4], reference.predict(hypothesis[:4], X))
    assert np.array_equal(Y[:, 4:], reference.predict(hypothesis[4:], np.hstack([X, Y[:, :4]])))
    assert not np.array_equal(Y[:, 4:], reference.predict(hypothesis[4:], np.hstack([X, 0 * Y[:, :4]])))


def test_the_paper_recipe_minimises_equation_17_on_the_training_rows_alone():
    benchmark, other = (generate_quietly(search=Search("paper", ngen=20), n_test=n_test) for n_test in (600, 10))
    Y = benchmark.train.Y
    loss = fitness.target_distance(Y, 2.5, 0.3) + sum(w * f(Y) for f, w in fitness.PAPER_PENALTIES.items())
    assert benchmark.logbook[-1]["min"] == pytest.approx(loss)
    assert benchmark.hypothesis == other.hypothesis
    assert benchmark.report["effort"]["moves"] == 0


def test_the_paper_recipe_asks_each_conditional_half_for_half_the_cardinality():
    benchmark = generate_quietly(
        9, cardinality=4, conditional=True, search=Search("paper", ngen=5, penalties=NO_PENALTIES)
    )
    for stage, Y in enumerate(np.hsplit(benchmark.train.Y, [5])):
        loss = min(record["min"] for record in benchmark.logbook if record["stage"] == stage)
        assert loss == pytest.approx(fitness.target_distance(Y, 2, 0.3))


def test_noise_flips_training_and_validation_labels_after_the_search():
    clean, noisy = (generate_quietly(20, cardinality=3, noise=noise) for noise in (0, 0.1))
    assert (noisy.hypothesis, noisy.converged) == (clean.hypothesis, True)
    assert np.array_equal(noisy.test.Y, clean.test.Y)
    flips = [getattr(noisy, split).Y != getattr(clean, split).Y for split in SPLITS[:2]]
    assert not np.array_equal(*flips)
    for split, flipped in zip(SPLITS, flips, strict=False):
        entry = noisy.report["splits"][split]
        assert flipped.mean() == pytest.approx(0.1, abs=0.012)
        assert (entry["flipped"], entry["clean"]) == (flipped.sum(), clean.report["splits"][split])


@pytest.mark.parametrize(
    ("n_labels", "cardinality", "dependency", "options"),
    [(10, 1.25, 0.3, {"n_faces": 1}), (10, 1.05, 0.1, {}), (6, 1, 0, {}), (9, 1.5, 0.3, {"conditional": True})],
)
def test_without_unlabeled_rows_the_targets_are_still_met(n_labels, cardinality, dependency, options):
    benchmark = generate_quietly(
        n_labels, cardinality=cardinality, dependency=dependency, allow_unlabeled=False, **options
    )
    assert_on_target(benchmark, cardinality, dependency)
    assert all(getattr(benchmark, split).Y.any(axis=1).all() for split in SPLITS)


@pytest.mark.parametrize("options", [{"search": Search("paper", ngen=0)}, {"noise": 0.3}])
def test_no_row_is_unlabeled_even_after_a_miss_or_noise(options):
    benchmark = generate_quietly(cardinality=1.2, allow_unlabeled=False, **options)
    assert all(getattr(benchmark, split).Y.any(axis=1).all() for split in SPLITS)


def test_the_report_measures_the_matrices_delivered(small_benchmark):
    report = small_benchmark.report
    for split in SPLITS:
        Y, entry = getattr(small_benchmark, split).Y, report["splits"][split]
        assert (entry["n_rows"], entry["unlabeled_rows"]) == (len(Y), (Y.sum(axis=1) == 0).sum())
        assert entry["cardinality"] == pytest.approx(Y.sum(axis=1).mean())
        assert entry["dependency"] == pytest.approx(reference.dependency(Y))
        assert entry["label_frequencies"] == pytest.approx(Y.mean(axis=0))
        # The mean size of a chance correlation is about sqrt(2 / (pi n)).
        assert entry["chance_dependency"] == pytest.approx((2 / np.pi / len(Y)) ** 0.5, rel=0.1)
    fresh = small_benchmark.hypothesis.predict(np.random.default_rng(5).random((50_000, 10)))
    assert report["fresh"]["cardinality"] == pytest.approx(fresh.sum(axis=1).mean(), abs=0.04)
    assert report["fresh"]["dependency"] == pytest.approx(reference.dependency(fresh), abs=0.01)
    assert (report["seed"], report["version"]) == (0, deap_mlgen.__version__)
    assert json.loads(json.dumps(report, allow_nan=False)) == report


def test_the_reported_settings_and_drawn_seed_repeat_the_run():
    first = generate_quietly(n_faces=2, noise=0.1, search=Search(ngen=2, cxpb=0.3), random_state=None)
    settings = dict(first.report["settings"])
    search = {name: value for name, value in settings.pop("search").items() if name not in ("penalties", "swapped")}
    again = generate_quietly(**settings, search=Search(**search), random_state=first.report["seed"])
    reference.assert_same_benchmark(first, again)


def test_a_target_that_cannot_be_met_warns_with_target_and_actual_values():
    with pytest.warns(TargetMissedWarning, match=r"dependency should be 0.3 within 0.005, and is 0.0000 on fresh"):
        benchmark = generate(1, cardinality=0.4, dependency=0.3, search=Search(ngen=2), random_state=0)
    assert benchmark.converged is False
    assert benchmark.sample(50_000, random_state=0).Y.mean() == pytest.approx(0.4, abs=0.02)


def test_a_guard_counts_toward_convergence_unless_it_is_switched_off():
    arguments = {"n_labels": 4, "cardinality": 3.7, "dependency": 0.3, "random_state": 0}
    with pytest.warns(TargetMissedWarning, match="the cause is the guard .* 90% of the rows") as caught:
        generate(**arguments, search=Search(ngen=1))
    assert "max_correlation" not in str(caught[0].message)
    assert generate(**arguments, search=Search(penalties={fitness.dominant_labels: 0})).converged


def test_penalties_that_leave_out_the_guards_keep_them():
    benchmark = generate_quietly(50, search=Search(penalties={fitness.unlabeled_rows: 1}))
    assert benchmark.report["guards"] == ["constant_labels", "repeated_labels", "dominant_labels"]
    assert_on_target(benchmark, 2.5, 0.3)


def test_no_tolerance_never_stops_early():
    assert generate_quietly(search=Search(ngen=3, tolerance=None)).logbook.select("gen") == [0, 1, 2, 3]


@pytest.mark.parametrize("options", [{}, {"conditional": True}, {"allow_unlabeled": False, "cardinality": 1.2}])
@pytest.mark.parametrize("max_evals", [20, 4000])
def test_one_budget_covers_every_run_of_a_job(options, max_evals):
    effort = generate_quietly(search=Search(max_evals=max_evals, tolerance=(0, 0)), **options).report["effort"]
    assert max_evals / 2 < effort["evaluations"] + effort["moves"] <= max_evals


def test_competing_operators_start_from_the_same_inputs_and_population():
    first, second = (generate_quietly(search=Search("paper", ngen=1, mutpb=mutpb)) for mutpb in (0, 1))
    assert np.array_equal(first.train.X, second.train.X)
    assert first.logbook[0] == second.logbook[0]


def test_the_callers_random_states_are_untouched_even_by_a_failure():
    def states():
        return random.getstate(), repr(np.random.get_state()[1].tolist()), np.random.get_state()[2:]

    before = states()
    generate_quietly(random_state=None)
    with pytest.raises(ZeroDivisionError):
        generate_quietly(search=Search(callback=lambda *_: 1 / 0))
    assert states() == before


def test_threads_do_not_disturb_each_other():
    def run(seed):
        return generate(8, cardinality=2.5, dependency=0.3, fit="splits", random_state=seed).hypothesis

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == list(map(run, range(3)))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"cardinality": 12.5}, r"cardinality must be between 0 and n_labels \(8\), got 12.5"),
        ({"cardinality": float("nan")}, "cardinality must be .*, got nan"),
        ({"cardinality": "3"}, "cardinality must be .*, got '3'"),
        ({"dependency": -0.1}, "dependency must be between 0 and 1, got -0.1"),
        ({"dependency": -1.1, "signed": True}, "dependency must be between -1 and 1, got -1.1"),
        ({"n_labels": 0}, "n_labels must be a whole number between 1 and 5000, got 0"),
        ({"n_labels": 2.5}, "n_labels must be a whole number"),
        ({"n_labels": 10**9}, "n_labels must be"),
        ({"n_train": 0}, "n_train must be a whole number of at least 1, got 0"),
        ({"n_test": -1}, "n_test must be a whole number of at least 0, got -1"),
        ({"n_faces": 11}, r"n_faces must be a whole number between 1 and n_features \(10\), got 11"),
        ({"noise": 1.5}, "noise must be between 0 and 1, got 1.5"),
        (
            {"allow_unlabeled": False, "cardinality": 0.9},
            r"allow_unlabeled=False, cardinality .* between 1 .*, got 0.9",
        ),
        ({"conditional": "no"}, "conditional must be True or False"),
        ({"random_state": -1}, "random_state"),
        ({"search": "paper"}, "search must be a Search"),
        ({"n_train": 10**12}, "n_train .* the limit is 4,000 MB"),
        ({"search": Search(population_size=10**9)}, "population_size.* the limit is 4,000 MB"),
        ({"search": Search(max_evals=15), "conditional": True}, "max_evals must be .* at least 20, got 15"),
    ],
)
def test_a_bad_argument_is_named_with_its_value_and_range(arguments, words):
    with pytest.raises(ValueError, match=words):
        generate_quietly(**arguments)


@pytest.mark.parametrize(
    "setting",
    [
        {"recipe": "fast"},
        {"population_size": 0},
        {"mutpb": float("nan")},
        {"n_elites": 10},
        {"max_evals": 5},
        {"tolerance": 0.1},
        {"tolerance": (0.1, -1)},
        {"penalties": {"unlabeled_rows": 1}},
        {"penalties": {fitness.unlabeled_rows: -1}},
        {"configure": "module:function"},
        {"checkpoint": 3},
        {"gamma": 2},
        {"gamma": 0.9},
    ],
)
def test_a_bad_search_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        Search(**setting)


def test_replace_lets_unset_settings_follow_the_new_recipe():
    search = Search(ngen=7).replace(recipe="paper")
    assert (search.ngen, search.population_size, search.refine) == (7, 100, False)
    assert repr(pickle.loads(pickle.dumps(search))) == repr(search)
    with pytest.raises(AttributeError, match="replace"):
        search.ngen = 3


def test_without_refine_every_training_row_is_searched():
    benchmark = generate_quietly(
        n_train=9000, search=Search("paper", ngen=1, population_size=5, penalties=NO_PENALTIES)
    )
    assert benchmark.logbook[-1]["min"] == pytest.approx(fitness.target_distance(benchmark.train.Y, 2.5, 0.3))
    assert benchmark.report["guards"] == []


def test_a_callback_ends_the_whole_job():
    search = Search("paper", population_size=5, callback=lambda generation, *_: generation == 2)
    assert generate_quietly(conditional=True, search=search).logbook.select("gen") == [0, 1, 2, 0]


def test_swapping_an_operator_for_itself_leaves_a_conditional_search_as_it_was():
    def run(**settings):
        # One label in the first stage can have no dependency, so that stage uses every generation that it is given.
        return generate_quietly(
            2, cardinality=1, dependency=0.3, conditional=True, search=Search(**settings), random_state=0
        )

    def same(toolbox):
        toolbox.register("select", operators.sel_roulette)

    assert run(configure=same).logbook == run().logbook
