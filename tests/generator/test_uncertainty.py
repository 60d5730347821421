import json
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import reference
from own_code import new_slab

from deap_mlgen import (
    Benchmark,
    Box,
    Hypothesis,
    Jitter,
    Search,
    Target,
    TargetMissedWarning,
    generate,
    make_multilabel,
    measures,
)
from deap_mlgen.cli import main
from deap_mlgen.experiments import load_results, run_experiment
from deap_mlgen.streams import Change, Stream

ASKED = {"cardinality": 2, "dependency": 0.25, "uncertainty": 0.4, "conditional_dependency": 0.1}
X = np.random.default_rng(0).normal(size=(1_500, 7))


def make(**changes):
    return generate(8, **ASKED | {"n_test": 20, "random_state": 1} | changes)


@pytest.fixture(scope="module")
def benchmark():
    return make(n_test=600)


def unexplained(hypothesis, X, n_draws=100):
    """The definitions, on many draws of each row's labels. Their means stand for the probabilities."""
    Y = hypothesis.sample_labels(np.repeat(X, n_draws, axis=0), random_state=0).astype(float)
    residuals = Y - np.repeat(Y.reshape(len(X), n_draws, -1).mean(axis=1), n_draws, axis=0)
    uncertainty = residuals.var(axis=0).sum() / Y.var(axis=0).sum() * n_draws / (n_draws - 1)
    return uncertainty, np.average(np.abs(np.corrcoef(residuals.T)), weights=np.triu(Y.T @ Y, 1))


@pytest.mark.parametrize(
    "more",
    [
        {"shape": ["pyramid", "ball", "box"], "n_irrelevant": 1},
        {"shape": new_slab},
        {"conditional": True},
        {"n_hidden": 1},
        {"allow_unlabeled": False},
        {"X": X},
        {"fit": "splits"},
        {"mean_ir": 3, "targets": [Target("cvir", 0.6, 0.4)]},
    ],
    ids=lambda more: next(iter(more)),
)
def test_both_targets_are_met_beside_any_other_setting(more):
    benchmark = make(**more)
    assert benchmark.converged
    rows = X if "X" in more else benchmark.sample(10_000, random_state=0).X
    assert unexplained(benchmark.hypothesis, rows, 100 if "X" in more else 20) == pytest.approx((0.4, 0.1), abs=0.012)
    assert np.array_equal(benchmark.hypothesis.predict(benchmark.train.X, benchmark.hidden["train"]), benchmark.train.Y)


def test_new_rows_have_all_four_measures_and_the_report_says_so(benchmark):
    rows = benchmark.sample(100_000, random_state=0)
    P, report = benchmark.hypothesis.predict_proba(rows.X), benchmark.report
    assert measures.cardinality(rows.Y) == pytest.approx(2, rel=0.01)
    assert measures.dependency(rows.Y) == pytest.approx(0.25, abs=0.01)
    for measure in (measures.uncertainty, measures.conditional_dependency):
        outcome = report["targets"][measure.__name__]
        assert outcome["met"]
        assert outcome["reached"]["fresh"] == pytest.approx(measure(rows.Y, P), abs=0.008)
        assert outcome["reached"]["test"] == pytest.approx(measure(benchmark.test.Y, benchmark.probabilities))


def test_with_no_conditional_dependency_the_jitter_is_independent_and_with_no_uncertainty_there_is_none():
    assert make(conditional_dependency=None).hypothesis.jitter.correlation == 0
    certain = make(uncertainty=0, conditional_dependency=0)
    assert (certain.hypothesis.jitter, certain.report["targets"]["uncertainty"]["reached"]["fresh"]) == (None, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"uncertainty": None}, "needs an uncertainty over 0"),
        ({"uncertainty": 0}, "needs an uncertainty over 0"),
        ({"uncertainty": 1}, "uncertainty must be between 0 and 0.99"),
        ({"conditional_dependency": -0.1}, "conditional_dependency must be between 0 and 1"),
    ],
)
def test_impossible_settings_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        make(**changes)


def test_a_conditional_dependency_out_of_reach_is_a_miss_that_names_its_cause(benchmark):
    with pytest.warns(TargetMissedWarning, match="conditional_dependency should be 0.9.*the most that"):
        assert not benchmark.vary(conditional_dependency=0.9).converged


@pytest.mark.parametrize("more", [{}, {"n_hidden": 1}, {"fit": "splits", "noise": 0.1}, {"X": X}], ids=list)
def test_varying_the_conditional_dependency_keeps_every_probability(more):
    base = make(**more)
    variant = base.vary(conditional_dependency=0.2)
    assert variant.converged
    assert np.array_equal(variant.test.X, base.test.X)
    assert np.array_equal(variant.probabilities, base.probabilities)
    assert np.array_equal(*(each.hypothesis.predict_proba(base.train.X[:20]) for each in (base, variant)))
    rows = X if "X" in more else base.sample(1_500, random_state=0).X
    assert unexplained(variant.hypothesis, rows)[1] == pytest.approx(0.2, abs=0.012)
    assert "dependency" not in variant.report["targets"]
    assert variant.report["fresh"]["dependency"] != base.report["fresh"]["dependency"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"conditional": True}, "with conditional=True would move"),
        ({"allow_unlabeled": False}, "with allow_unlabeled=False would move"),
        ({"uncertainty": None, "conditional_dependency": None}, "give an uncertainty too"),
    ],
)
def test_varying_it_is_refused_where_the_probabilities_would_move(more, message):
    base = make(**more)
    with pytest.raises(ValueError, match=message):
        base.vary(conditional_dependency=0.2)


def test_a_further_target_that_followed_the_conditional_dependency_is_held_again_by_a_later_variant():
    base = generate(
        8, cardinality=2, dependency=0.2, uncertainty=0.2, targets=[Target("tcs", 8.6, 0.1)], random_state=0
    )
    variant = base.vary(conditional_dependency=0.05)
    assert "tcs" not in variant.report["targets"]
    assert variant.vary(dependency=0.25, random_state=0).report["targets"]["tcs"]["met"]


def test_varying_the_uncertainty_holds_the_inputs_and_the_other_targets(benchmark):
    certain = benchmark.vary(uncertainty=None, random_state=0)
    again = certain.vary(uncertainty=0.25, conditional_dependency=0.05, random_state=0)
    assert certain.hypothesis.jitter is None
    for variant in (certain, again):
        assert variant.converged
        assert np.array_equal(variant.train.X, benchmark.train.X)
        assert measures.dependency(variant.sample(50_000, random_state=0).Y) == pytest.approx(0.25, abs=0.01)
    assert unexplained(again.hypothesis, again.sample(10_000).X, 20) == pytest.approx((0.25, 0.05), abs=0.012)


def test_a_saved_benchmark_samples_and_varies_as_before(benchmark, tmp_path):
    benchmark.save(tmp_path / "uncertain.npz")
    loaded = Benchmark.load(tmp_path / "uncertain.npz")
    reference.assert_same_benchmark(loaded, benchmark)
    assert np.array_equal(*(each.sample(50, random_state=0).Y for each in (loaded, benchmark)))
    first, second = (each.vary(conditional_dependency=0.05).hypothesis for each in (loaded, benchmark))
    assert first == second != benchmark.hypothesis


def test_a_search_resumes_from_its_checkpoint(benchmark, tmp_path):
    path, calls = tmp_path / "search.npz", []

    def interrupt(*state):
        calls.append(state)
        if len(calls) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make(search=Search(checkpoint=path, callback=interrupt))
    assert make(search=Search(checkpoint=path)).hypothesis == benchmark.hypothesis


@pytest.mark.parametrize("incremental", [False, True])
def test_a_stream_drifts_from_certain_labels_to_uncertain_ones(benchmark, incremental):
    certain = benchmark.vary(uncertainty=None, random_state=0)
    change = Change(2_000, benchmark, width=1_000 * incremental, incremental=incremental)
    rows = Stream(certain, [change], random_state=0).rows(0, 30_000)
    assert np.array_equal(rows.Y[:1_500], certain.hypothesis.predict(rows.X[:1_500]))
    P = benchmark.hypothesis.predict_proba(rows.X[2_500:])
    assert measures.uncertainty(rows.Y[2_500:], P) == pytest.approx(0.4, abs=0.015)


def test_a_boundary_drift_keeps_the_labels_as_they_were_distributed(benchmark):
    rows = Stream(benchmark, [Change(0, "boundary")], random_state=0).rows(0, 50_000)
    assert measures.cardinality(rows.Y) == pytest.approx(2, rel=0.03)
    assert measures.dependency(rows.Y) == pytest.approx(0.25, abs=0.02)
    assert measures.uncertainty(rows.Y, benchmark.hypothesis.predict_proba(rows.X)) > 0.8


def test_with_jitter_a_box_depends_on_an_input_that_it_does_not_cut():
    box = Box([0.3, -0.01], [0.7, 1.01])
    roles = [Benchmark.from_hypothesis(Hypothesis([box], jitter=each)).feature_roles[1] for each in (None, Jitter(0.1))]
    assert roles == ["irrelevant", "relevant"]


def test_one_split_alone_can_be_uncertain():
    X, Y = make_multilabel(20_000, 8, **ASKED, random_state=1)
    assert measures.uncertainty(Y, make(n_train=20_000).hypothesis.predict_proba(X)) == pytest.approx(0.4, abs=0.02)


def test_workers_do_not_change_the_result(benchmark):
    with ProcessPoolExecutor(1) as pool:
        assert make(search=Search(map=pool.map)).hypothesis == benchmark.hypothesis


def test_the_command_takes_both_flags(tmp_path, capsys):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in ASKED.items()]
    assert main(["generate", "--n-labels=8", *flags, "--n-test=20", "--seed=1", f"--output={tmp_path}/out"]) == 0
    assert "conditional_dependency should be 0.1 within 0.01, and is 0." in capsys.readouterr().out
    reference.assert_same_benchmark(Benchmark.load(tmp_path / "out/benchmark.npz"), make())
    assert json.loads((tmp_path / "out/report.json").read_text())["settings"]["uncertainty"] == 0.4


def test_a_spec_varies_the_conditional_dependency_and_lets_the_dependency_follow(tmp_path):
    spec = {"generate": {"n_labels": 8, **ASKED, "n_test": 20}, "vary": {"conditional_dependency": [0, 0.2]}}
    run_experiment(spec, tmp_path / "out")
    table = load_results(tmp_path / "out").table
    assert table.fresh_conditional_dependency.tolist() == pytest.approx([0, 0.2], abs=0.01)
    assert table.dependency.isna().all()
    varied = load_results(tmp_path / "out").benchmark(table.dataset_id[1]).sample(100_000, random_state=0)
    assert table.fresh_dependency[1] == pytest.approx(reference.dependency(varied.Y), abs=0.004)
    spec["generate"]["conditional"] = True
    with pytest.raises(ValueError, match="with conditional=True would move"):
        run_experiment(spec, tmp_path / "other")


def test_a_later_variant_holds_the_dependency_that_followed_and_naming_what_is_held_starts_no_search():
    base = generate(5, cardinality=2, dependency=0.25, uncertainty=0.4, n_test=20, random_state=0)
    linked = base.vary(conditional_dependency=0.15, uncertainty=0.4, dependency=None)
    assert np.array_equal(linked.probabilities, base.probabilities)
    later = linked.vary(cardinality=2.3, random_state=0)
    assert later.report["fresh"]["dependency"] == pytest.approx(linked.report["fresh"]["dependency"], abs=0.006)
