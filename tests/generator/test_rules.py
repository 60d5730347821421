"""Hierarchies and exclusive groups hold on every row, whatever labels it, and targets are met under them."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from deap import algorithms

from deap_mlgen import (
    Benchmark,
    Hypothesis,
    Jitter,
    Region,
    Rules,
    Search,
    Shape,
    Target,
    evolve,
    generate,
    make_toolbox,
    measures,
)
from deap_mlgen.challenges import duel, make_duel_toolbox
from deap_mlgen.streams import Change, Stream

GRAPH = {2: [0], 3: [0], 4: [1], 5: [0, 1], 6: [2]}
GROUPS = [[2, 3], [4, 6, 7]]
PARENTS = {"y2": "y0", "y3": "y0", "y4": "y1", "y5": ("y0", "y1"), "y6": "y2"}
ASKED = {"cardinality": 2.2, "dependency": 0.3, "hierarchy": GRAPH, "exclusive": GROUPS}
SMALL = {"n_features": 5, "n_faces": 2, "random_state": 0}
may_miss = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")


def n_broken(Y):
    is_orphan = [Y[:, child] > Y[:, parent] for child in GRAPH for parent in GRAPH[child]]
    return np.any(is_orphan + [Y[:, group].sum(axis=1) > 1 for group in GROUPS], axis=0).sum()


def above(feature, level):
    return Region(np.full(3, level), np.eye(3)[feature])


@dataclass(frozen=True)
class Slab(Shape):
    normal: tuple
    half_width: float

    def depth(self, X):
        return self.half_width - np.abs((X - 0.5) @ self.normal[1:] - self.normal[0])

    def grown(self, amount):
        return replace(self, half_width=self.half_width + amount)

    def perturbed(self, sigma, rng):
        return replace(self, normal=tuple(rng.normal(self.normal, sigma).tolist()))


def slab(n_features, rng):
    return Slab(tuple(rng.normal(0, 0.5, n_features + 1).tolist()), 0.2)


@pytest.fixture(scope="module")
def base():
    return generate(8, **ASKED, **SMALL)


def test_a_label_holds_inside_its_parents_and_outside_its_earlier_rivals():
    shapes = [above(0, 0.5), above(1, 0.5), above(2, 0.5), above(2, 0.2)]
    hypothesis = Hypothesis(shapes, rules=Rules(4, {0: 1}, [[2, 3], [0, 3]]))
    X = [[0.9, 0.1, 0.3], [0.9, 0.9, 0.3], [0.1, 0.9, 0.9], [0.9, 0.9, 0.9]]
    assert hypothesis.predict(X).tolist() == [[0, 0, 0, 1], [1, 1, 0, 0], [0, 1, 1, 0], [1, 1, 1, 0]]
    assert hypothesis != Hypothesis(shapes)
    assert Benchmark.from_hypothesis(hypothesis).label_inputs.tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]


def test_probabilities_under_rules_are_those_of_the_ruled_labels():
    """On the boundaries each shape holds by the toss of a coin."""
    rules = Rules(5, {1: 0}, [[0, 2]], repeats={3: 1}, always=[4])
    hypothesis = Hypothesis([above(0, 0.5)] * 5, jitter=Jitter(0.1), rules=rules)
    X = np.full((1, 3), 0.5)
    assert hypothesis.predict_proba(X, n_draws=40_000)[0] == pytest.approx([0.5, 0.25, 0.25, 0.25, 1], abs=0.01)
    Y = hypothesis.sample_labels(X.repeat(500, axis=0), random_state=0)
    assert np.array_equal(Y[:, 1], Y[:, 3])
    # With 0.4 for each shape, the likeliest labelset has none of the first three (0.36); a parent alone has 0.24.
    assert hypothesis.best_prediction(X - 0.0253, "subset_accuracy").tolist() == [[0, 0, 0, 0, 1]]


def test_targets_are_met_on_new_rows_and_every_split_has_the_hierarchy(base):
    sample = base.sample(100_000, random_state=1)
    assert base.converged
    assert n_broken(sample.Y) == 0
    assert sample.Y.sum(axis=1).mean() == pytest.approx(2.2, rel=0.01)
    assert measures.dependency(sample.Y) == pytest.approx(0.3, abs=0.01)
    assert base.train.label_parents == base.test.label_parents == sample.label_parents == PARENTS
    assert base.report["fresh"]["violations"] == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"fit": "splits", "shape": ["ball", "box"]},
        {"fit": "splits", "shape": slab, "n_validation": 0, "n_test": 0},
        {"conditional": True, "n_hidden": 1, "n_irrelevant": 1},
        {"uncertainty": 0.3, "allow_unlabeled": False, "n_test": 50},
        {"X": np.random.default_rng(0).normal(size=(600, 5)), "allow_unlabeled": False},
        {"fit": "splits", "targets": [Target("n_labelsets", 14, 1), Target(lambda Y: Y[:, 6].mean(), 0.1, 0.01)]},
    ],
    ids=["balls and boxes", "own shapes", "stages", "jitter", "own rows", "further targets"],
)
def test_the_search_meets_its_targets_under_rules(settings):
    benchmark = generate(8, **ASKED, **SMALL, **settings)
    assert benchmark.converged
    assert n_broken(np.vstack([benchmark.train.Y, benchmark.test.Y])) == 0
    if benchmark.probabilities is not None:
        assert n_broken(benchmark.hypothesis.best_prediction(benchmark.test.X[:20], "hamming_loss")) == 0
        assert (benchmark.probabilities[:, 6] <= benchmark.probabilities[:, 2]).all()


@may_miss
@pytest.mark.parametrize("refine", [False, True])
def test_the_papers_separate_stages_obey_the_rules(refine):
    search = Search("paper", population_size=6, ngen=1, refine=refine)
    benchmark = generate(8, **ASKED, **SMALL, conditional=True, search=search)
    assert n_broken(benchmark.sample(2_000, random_state=0).Y) == 0


def test_the_toolboxs_individuals_predict_the_labels_that_it_judged():
    random.seed(0)
    X = np.random.default_rng(0).random((500, 4))
    toolbox = make_toolbox(X, 8, **ASKED, n_faces=1, recipe="tuned")
    plain, _ = algorithms.eaSimple(toolbox.population(n=6), toolbox, 0.5, 0.5, 2, verbose=False)
    own, _ = evolve([Hypothesis(each) for each in plain], toolbox, ngen=1, cxpb=0.5, mutpb=0.5)
    for individual in (*plain, *own, toolbox.decode(toolbox.encode(plain[0]))):
        assert np.array_equal(individual.predict(X), toolbox.labels(individual))
        assert n_broken(individual.predict(X)) == 0
    assert any(map(toolbox.stop, own))


def test_a_depth_gives_a_tree_of_that_many_levels_which_follows_the_seed():
    def tree(seed):
        search = Search("paper", population_size=2, ngen=0)
        asked = {"cardinality": 4, "dependency": None, "hierarchy": 3, "exclusive": [[0, 5, 19]]}
        with pytest.warns(match="missed"):
            return generate(20, **asked, search=search, random_state=seed).train.label_parents

    def path(label, parents):
        return [label, *path(parents[label], parents)] if label in parents else [label]

    first, again, other = tree(1), tree(1), tree(2)
    assert first == again != other
    for parents in (first, other):
        assert max(len(path(label, parents)) for label in parents) == 3
        assert all(len({"y0", "y5", "y19"}.intersection(path(label, parents))) < 2 for label in parents)


def test_rules_by_name_bring_their_names_or_follow_those_given():
    rules = {"hierarchy": {"cat": "animal", "dog": "animal"}, "exclusive": [["animal", "plant"]]}
    asked = {"cardinality": 1.2, "dependency": None, "fit": "splits", **rules, **SMALL}
    assert generate(4, **asked).train.label_names == ["animal", "cat", "dog", "plant"]
    train = generate(5, **asked, label_names=["cat", "rock", "plant", "dog", "animal"]).train
    assert train.label_parents == rules["hierarchy"]
    assert (train.Y[:, 0] <= train.Y[:, 4]).all()
    assert not (train.Y[:, 2] & train.Y[:, 4]).any()


def test_frequencies_lift_the_default_cap_over_the_correlations_that_they_force():
    shares = [0.4, 0.3, 0.35, 0.6]
    benchmark = generate(
        4, cardinality=None, dependency=None, frequencies=shares, hierarchy={1: 0, 2: 0}, exclusive=[[0, 3]], **SMALL
    )
    Y = benchmark.sample(50_000, random_state=0).Y
    assert benchmark.converged
    assert Y.mean(axis=0) == pytest.approx(shares, rel=0.04)


def test_a_single_root_stays_under_the_guard_on_dominant_labels():
    tree = {label: (label - 1) // 3 for label in range(1, 13)}
    benchmark = generate(13, cardinality=3, dependency=0.3, hierarchy=tree, **SMALL)
    assert benchmark.converged
    assert benchmark.sample(20_000, random_state=0).Y[:, 0].mean() < 0.9


def test_one_group_with_no_unlabelled_row_gives_classes():
    asked = {"cardinality": 1, "dependency": None, "exclusive": [range(4)], "allow_unlabeled": False}
    benchmark = generate(4, **asked, **SMALL)
    assert benchmark.converged
    assert (benchmark.sample(5_000, random_state=0).Y.sum(axis=1) == 1).all()


def test_a_variant_and_its_file_keep_the_rules(base, tmp_path):
    base.save(tmp_path / "b.npz")
    variant = Benchmark.load(tmp_path / "b.npz").vary(dependency=0.33, random_state=0)
    assert variant.converged
    assert variant.train.label_parents == PARENTS
    assert n_broken(variant.sample(20_000, random_state=0).Y) == 0
    with pytest.raises(ValueError, match="with a hierarchy would move too"):
        base.vary(conditional_dependency=0.1)


def test_a_variant_holds_frequencies_that_fill_a_group():
    """The measured frequencies of a full group would pass 1 if they were scaled up to the cardinality."""
    shapes = [Region([0.5, 0.5], [1, 1]), Region([-1, -1], [1, 1]), Region([0.5, 0.5], [1, -1])]
    full = Benchmark.from_hypothesis(
        Hypothesis(shapes), exclusive=[[0, 1]], cardinality=1.505, dependency=0, fit="population", random_state=0
    )
    Y = full.vary(dependency=0.2, random_state=0).sample(20_000, random_state=0).Y
    assert Y.mean(axis=0) == pytest.approx([0.5, 0.5, 0.5], abs=0.02)


def test_a_stored_benchmark_with_rules_still_labels_its_rows():
    stored = Benchmark.load(Path(__file__).parents[1] / "samples" / "benchmark-v4-rules.npz")
    assert stored.train.label_parents == PARENTS
    assert np.array_equal(stored.hypothesis.predict(stored.train.X), stored.train.Y)
    assert n_broken(stored.sample(1_000, random_state=0).Y) == 0


def test_noise_may_break_a_rule_and_the_clean_labels_do_not(base):
    noisy = base.vary(noise=0.1)
    assert noisy.report["splits"]["train"]["violations"] == n_broken(noisy.train.Y) / 400 > 0
    assert np.array_equal(noisy.clean["train"], base.train.Y)
    assert noisy.converged


def test_every_kind_of_drift_keeps_the_rules_and_a_blend_keeps_the_frequencies(base):
    other = generate(8, **ASKED, **SMALL | {"random_state": 1})
    changes = [
        Change(1_000, "boundary", width=200),
        Change(4_000, "boundary", width=2_000, incremental=True),
        Change(10**7, other, width=10**6, incremental=True),
    ]
    stream = Stream(base, changes, random_state=0)
    early, half_way = stream.rows(0, 6_000), stream.rows(10**7, 10**7 + 20_000).Y
    assert n_broken(early.Y) == n_broken(half_way) == 0
    assert early.label_parents == PARENTS
    ends = [each.report["fresh"]["label_frequencies"] for each in (base, other)]
    assert half_way.mean(axis=0) == pytest.approx(np.mean(ends, axis=0), abs=0.02)
    with pytest.raises(ValueError, match="other exclusive groups"):
        Stream(base, [Change(5, Benchmark.from_hypothesis(base.hypothesis, exclusive=()))])


@may_miss
def test_a_duel_keeps_its_random_tree():
    sizes = {"n_train": 60, "n_validation": 30, "n_test": 60, "search": Search(population_size=4, ngen=1)}
    benchmark = duel(
        "mlknn", "br", 5, cardinality=1.6, dependency=0.3, hierarchy=2, score="hierarchical_f1", **sizes, **SMALL
    )
    sample = benchmark.sample(5_000, random_state=0)
    assert benchmark.report["targets"]["cardinality"]["met"]
    assert len(sample.label_parents) >= 2
    for child, parent in sample.label_parents.items():
        assert (sample.Y[:, int(child[1:])] <= sample.Y[:, int(parent[1:])]).all()


def test_a_duel_toolboxs_individuals_have_the_rules_without_refine():
    toolbox = make_duel_toolbox("mlknn", "br", 8, **ASKED, search=Search(refine=False), **SMALL)
    assert toolbox.refined(toolbox.individual()).rules == Rules(8, GRAPH, [{3, 2}, {7, 6, 4}])
    with pytest.raises(ValueError, match="would miss the exclusive groups"):
        make_duel_toolbox("mlknn", "br", 8, **ASKED, score="violations")


@may_miss
def test_a_resumed_search_has_the_same_tree_and_refuses_other_rules(tmp_path):
    def run(ngen, checkpoint=None, seed=3, **rules):
        search = Search("paper", population_size=6, ngen=ngen, checkpoint=checkpoint)
        return generate(6, cardinality=2, dependency=0.3, hierarchy=2, **rules, search=search, random_state=seed)

    run(1, tmp_path / "c.npz")
    assert run(3, tmp_path / "c.npz", seed=None).hypothesis == run(3).hypothesis
    with pytest.raises(ValueError, match="exclusive was"):
        run(3, tmp_path / "c.npz", exclusive=[[0, 1]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hierarchy": {0: 1, 1: 2, 2: 0}}, "cycle 'y.' > 'y.' > 'y.' > 'y.'"),
        ({"hierarchy": {"y1": "nope"}}, "names 'nope', which is not one of the labels"),
        ({"hierarchy": {"cat": "animal"}}, "name 2 labels, and n_labels is 4.*'cat', 'animal'"),
        ({"hierarchy": "pairs.csv"}, "read_hierarchy"),
        ({"exclusive": [[0, 4]]}, "exclusive names 4"),
        ({"exclusive": [0, 1]}, "list of groups"),
        ({"hierarchy": 5}, "as a depth, must be .* n_labels"),
        ({"hierarchy": True}, "as a depth, must be"),
        ({"hierarchy": {1: 0, 2: 1}, "exclusive": [[0, 2]]}, "'y2' excludes its own ancestor.*'y0', 'y2'"),
        ({"hierarchy": {2: [0, 1]}, "exclusive": [[0, 1]]}, "'y2' has ancestors that exclude each other.*'y0', 'y1'"),
        ({"hierarchy": 2, "exclusive": [range(4)], "cardinality": 0.5}, "no parent in a random tree"),
        ({"hierarchy": {2: 0, 3: 1}, "exclusive": [[0, 1]], "cardinality": 2.5}, "'y0', 'y1' leave a row at most 2"),
        ({"exclusive": [range(4)], "cardinality": 0.9, "dependency": 0.2}, "so the dependency is 0"),
        ({"hierarchy": {1: 0}, "frequencies": [0.2, 0.3, 0.5, 0.5]}, "'y1' would be on 0.3 .* 0.2 of 'y0'"),
        ({"hierarchy": {1: 0}, "frequencies": [0.25, 0.25, 0.5, 0.5]}, "'y1' would be on 0.25 .* under the 0.25"),
        ({"exclusive": [[2, 3]], "frequencies": [0.2, 0.1, 0.6, 0.6]}, "'y2', 'y3' would be on 1.2 of the rows"),
        ({"hierarchy": {1: 0}, "frequencies": [0.5, 0.4, 0.3, 0.3], "max_correlation": 0.8}, "'y1', 'y0' .* 0.816"),
        ({"hierarchy": {1: 0}, "mean_ir": 1}, "'y1' is rarer than its parent"),
        ({"hierarchy": {1: 0, 2: 0, 3: 1}, "allow_unlabeled": False}, "every label is under 'y0'"),
        ({"hierarchy": {0: 3}, "conditional": True}, "'y0' is in an earlier conditional stage than its parent 'y3'"),
        ({"label_names": ["a", "b"]}, "one name for each of n_labels=4"),
    ],
)
def test_rules_that_cannot_hold_are_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        generate(4, **{"cardinality": 1.5, "dependency": None} | settings)
