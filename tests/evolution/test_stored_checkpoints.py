"""Checkpoints that earlier releases wrote. Each was killed after generation 1, unless its test says otherwise."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from deap import tools
from own_code import new_slab

from deap_mlgen import Dataset, Search, evolve, generate, make_toolbox, twin
from deap_mlgen.challenges import Difficulty, difficulty_twin, duel

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")

SAMPLES = Path(__file__).parents[1] / "samples"
SIZES = {"n_features": 3, "n_faces": 2, "n_train": 30, "n_validation": 10, "n_test": 10}
TARGETS = {"n_labels": 4, "cardinality": 1.5, "dependency": 0.3, **SIZES}
ROWS = np.random.default_rng(0).random((40, 3))
ORIGINAL = Dataset(ROWS, (ROWS[:, [0, 1, 2, 0]] + ROWS[:, [1, 2, 2, 0]] > [1, 1.2, 0.8, 1.4]).astype(int))
MIXED = Dataset(
    np.column_stack([ROWS[:, :2] * 50 - 10, np.arange(40) % 3]),
    ORIGINAL.Y,
    feature_names=["=size", "größe", "kind"],
    label_names=["a b", "-c", "d,e", "f"],
    categories={"kind": ["7", "x", "+y"]},
)
# How each sample was made: the function, the recipe and the settings.
KINDS = {
    "tuned": (generate, "tuned", TARGETS),
    "paper": (generate, "paper", TARGETS),
    "conditional": (generate, "tuned", TARGETS | {"conditional": True, "noise": 0.1}),
    "mean-ir": (generate, "tuned", TARGETS | {"mean_ir": 2, "signed": True}),
    "frequencies": (generate, "tuned", TARGETS | {"frequencies": [0.6, 0.4, 0.3, 0.2]}),
    "hidden": (generate, "tuned", TARGETS | {"n_features": 2, "n_hidden": 1, "allow_unlabeled": False}),
    "own-inputs": (generate, "tuned", TARGETS | {"X": MIXED, "n_irrelevant": 1, "n_redundant": 1}),
    "twin": (twin, "tuned", SIZES | {"dataset": ORIGINAL}),
}


class Resumed:
    """A copy of a sample, and the search that goes on from it."""

    def __init__(self, name, folder, recipe="tuned", **settings):
        self.path, self.generations = Path(shutil.copy(SAMPLES / f"{name}.npz", folder)), []
        settings = {"population_size": 4, "ngen": 3, "tolerance": None} | settings
        self.search = Search(recipe, **settings, checkpoint=self.path, callback=self.watch)

    def watch(self, generation, population, logbook):
        self.generations.append(generation)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_to_the_splits_resumes_as_one_on_the_same_inputs(kind, tmp_path):
    function, recipe, settings = KINDS[kind]
    stored = Resumed(f"release-0.1/checkpoint-{kind}", tmp_path, recipe)
    before = stored.path.read_bytes()
    if recipe == "tuned":
        with pytest.raises(ValueError, match='pass fit="splits"'):
            function(**settings, search=stored.search)
        assert stored.path.read_bytes() == before
    benchmark = function(**settings, fit="splits", search=stored.search)
    assert stored.generations[:2] == [2, 3]
    assert benchmark.report["seed"] == 7
    if kind != "hidden":  # whose unlabelled rows were drawn again
        assert np.array_equal(
            benchmark.train.X[:, :2], np.load(SAMPLES / f"release-0.1/benchmark-{kind}.npz")["X_train"][:, :2]
        )
    stored.generations.clear()
    assert function(**settings, fit="splits", search=stored.search).hypothesis == benchmark.hypothesis
    assert not stored.generations


@pytest.mark.parametrize("recipe", ["paper", "tuned"])
def test_format_1_resumes_after_generation_2(tmp_path, recipe):
    stored = Resumed(f"checkpoint-v1-{recipe}", tmp_path, recipe)
    benchmark = generate(
        3, cardinality=1.5, dependency=0.3, n_features=3, n_faces=2, fit="splits", search=stored.search
    )
    assert (stored.generations, benchmark.logbook.select("gen"), benchmark.report["seed"]) == ([3], [0, 1, 2, 3], 7)


def test_format_2_resumes_with_shapes_of_every_kind(tmp_path):
    stored = Resumed("checkpoint-v2", tmp_path, "paper", ngen=4, tolerance=(0.02, 0.005))
    settings = {"n_features": 3, "n_train": 30, "n_validation": 0, "n_test": 10, "noise": 0.1}
    shapes = ["pyramid", "ball", "box", new_slab]
    benchmark = generate(4, cardinality=2.5, dependency=0.3, shape=shapes, **settings, search=stored.search)
    assert stored.generations[0] > 0
    assert [type(shape).__name__ for shape in benchmark.hypothesis] == ["Region", "Ball", "Box", "Slab"]


def test_format_3_resumes(tmp_path):
    stored = Resumed("checkpoint-v3", tmp_path, "paper")
    generate(**TARGETS, search=stored.search)
    assert stored.generations == [2, 3]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("population", lambda search: generate(**TARGETS, search=search)),
        ("difficulty", lambda search: generate(**TARGETS, targets=[Difficulty("mlknn", 0.7)], search=search)),
        ("difficulty-twin", lambda search: difficulty_twin(ORIGINAL, learners=["mlknn"], search=search)),
    ],
)
def test_the_other_searches_resume_as_they_were_called(tmp_path, name, make):
    stored = Resumed(f"release-0.1/checkpoint-{name}", tmp_path)
    with pytest.raises(ValueError, match=r"cxpb was .* and is now 0.5\b"):
        make(stored.search.replace(cxpb=0.5))
    assert make(stored.search).report["seed"] == 7
    assert stored.generations[:2] == [2, 3]


def test_an_old_duel_keeps_its_defaults_however_often_it_is_resumed_and_refuses_other_learners(tmp_path):
    search = Resumed("release-0.1/checkpoint-duel", tmp_path).search
    with pytest.raises(ValueError, match="learners was"):
        duel("mlknn", "br", **TARGETS, search=search)
    with pytest.raises(ValueError, match="population_size was 4 and is now 16"):
        duel("mlknn", "lp", **TARGETS, search=search.replace(population_size=None))
    for ngen in (2, 3):
        settings = duel("mlknn", "lp", **TARGETS, search=search.replace(ngen=ngen)).report["settings"]["search"]
        assert "unlabeled_rows" not in dict(settings["penalties"])


def test_a_bare_evolve_is_matched_on_its_settings_and_scored_again(tmp_path):
    stored = Resumed("release-0.1/checkpoint-evolve", tmp_path)

    def run(X=ROWS, dependency=0.3, mate=None, **more):
        toolbox = make_toolbox(X, 3, cardinality=1.5, dependency=dependency, n_faces=2, **more)
        if mate:
            toolbox.register("mate", mate)
        options = {"halloffame": tools.HallOfFame(2), "checkpoint": stored.path}
        return toolbox, *evolve(toolbox.population(n=4), toolbox, ngen=1, cxpb=0.8, mutpb=0.8, **options)

    for change in ({"X": 1 - ROWS}, {"dependency": 0.2}, {"mate": tools.cxTwoPoint}):
        with pytest.raises(ValueError, match="made with other settings"):
            run(**change)
    toolbox, population, logbook = run(gamma=0.9)
    assert logbook.select("gen") == [0, 1]
    assert [each.fitness.values for each in population] == list(map(toolbox.evaluate, population))
