import inspect
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from deap import tools

from deap_mlgen import Search, evaluation, fitness, operators
from deap_mlgen.cli import main
from deap_mlgen.experiments import run_experiment
from deap_mlgen.experiments.run._experiment import Experiment
from deap_mlgen.generator import SEARCH_SETTINGS, SETTINGS

DATA = {"n_labels": 4, "cardinality": 2, "dependency": 0.3}
TABLE = "a,y,z\n" + "".join(f"{row},{row % 2},{row % 3 % 2}\n" for row in range(12))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(TABLE)


def plan(spec=None, shard=None, **tables):
    return Experiment(spec or {"generate": DATA, **tables}, None, shard)


def identities(experiment):
    return {(task.id, task.seed) for task in experiment.tasks}


def columns(experiment, *names):
    rows = [{name: value for part in row.parts for name, value in part.items()} for row in experiment.plan.rows]
    return [tuple(row[name] for name in names) for row in rows]


def test_every_list_is_an_axis_and_repeated_tables_are_a_union():
    first, second = {**DATA, "n_labels": [4, 5], "noise": [0, 0.1]}, {**DATA, "n_labels": [5, 6]}
    experiment = plan({"generate": [first, second]})
    assert columns(experiment, "n_labels", "noise") == [(4, 0), (4, 0.1), (5, 0), (5, 0.1), (6, 0)]


@pytest.mark.parametrize(
    ("tolerance", "expected"),
    [([0.1, 0.2], [[0.1, 0.2]]), ([[0.1, 0.2], "none"], [[0.1, 0.2], None]), ("none", [None]), (["none"], [None])],
)
def test_a_setting_that_is_a_list_needs_a_list_of_lists_to_be_an_axis(tolerance, expected):
    assert columns(plan(search={"tolerance": tolerance}), "tolerance") == [(each,) for each in expected]


@pytest.mark.parametrize(
    "tables",
    [
        {"generate": {"dependency": 0.3, "cardinality": 2.0, "n_labels": 4.0}, "seed": 0, "repeats": 1.0},
        {"generate": {**DATA, "cardinality": [2, 2.0], "noise": -0.0, "n_faces": np.int64(5), "conditional": False}},
        {"search": {"recipe": "tuned", "ngen": Search().ngen, "refine": True, "max_evals": "none"}},
        {"generate": DATA | {"fit": "population"}},
        {"search": {"select": "roulette", "mate": "deap_mlgen.operators:cx_one_point", "mutate": operators.mut_mixed}},
        {"search": {"mutate": {"name": "mixed", "params": {"sigma": 0.01}}, "penalties": fitness.TUNED_PENALTIES}},
    ],
)
def test_another_spelling_of_the_same_settings_has_the_same_key_and_seed(tables):
    assert identities(plan(**tables)) == identities(plan())


def test_an_operator_or_a_learner_has_one_key_in_all_its_spellings():
    table = {"name": "mine", "function": "deap.tools:selTournament", "params": {"tournsize": 3.0}}
    assert len(plan(search={"select": ["tournament", tools.selTournament, table]}).tasks) == 1
    learners = ["br", {"name": "svm", "factory": "br"}]
    assert len(plan(evaluate={"learners": learners, "beta": [1, 1.0]}).tasks) == 2


def test_an_operators_parameters_are_axes_with_the_keys_that_they_have_when_written_out():
    sizes, sigmas = (
        {"name": "tournament", "params": {"tournsize": [2, 3]}},
        {"name": "mixed", "axes": {"sigma": [0.01, 1]}},
    )
    experiment = plan(search={"select": sizes, "mutate": sigmas})
    assert columns(experiment, "select_tournsize", "mutate_sigma") == [(2, 0.01), (2, 1), (3, 0.01), (3, 1)]
    assert columns(experiment, "search")[2] == ("select=tournament(tournsize=3) mutate=mixed(sigma=0.01)",)
    written = {
        "select": [{"name": "tournament", "params": {"tournsize": 2}}, "tournament"],
        "mutate": ["mixed", {"name": "mixed", "params": {"sigma": 1}}],
    }
    assert identities(experiment) == identities(plan(search=written))


def test_a_users_operator_has_axes_too_and_gets_a_list_in_its_params_whole():
    entry = {"name": "mine", "function": "builtins:dict", "params": {"weights": [1, 2]}, "axes": {"rate": [1, 1.5]}}
    experiment = plan(search={"mutate": entry})
    assert columns(experiment, "search") == [("mine(rate=1)",), ("mine(rate=1.5)",)]
    given = [task.method["operators"]["mutate"]["params"] for task in experiment.plan.tasks.values()]
    assert given == [{"weights": [1, 2], "rate": 1}, {"weights": [1, 2], "rate": 1.5}]


def test_the_options_of_a_learner_default_to_those_of_holdout():
    names = ("beta", "undefined", "preprocess", "tune_by", "threshold")
    parameters = inspect.signature(evaluation.holdout).parameters
    experiment = plan(evaluate={"learners": list(evaluation.LEARNERS)})
    assert set(columns(experiment, *names)) == {tuple(parameters[name].default for name in names)}


def test_the_workers_do_not_wait_for_scikit_learn_to_check_a_list_of_names():
    spec = {"generate": DATA, "evaluate": {"learners": ["br", "mlknn"]}}
    code = f"import sys, {Experiment.__module__} as e; e.Experiment({spec}, 'out', None); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "numba", "pandas"} & {*modules}


def test_a_users_parameters_keep_their_types_since_scikit_learn_tells_1_from_1_point_0():
    tree = "sklearn.tree:DecisionTreeClassifier"
    learners = [{"name": repr(share), "factory": tree, "params": {"max_features": share}} for share in (1, 1.0)]
    _, *tasks = plan(evaluate={"learners": learners}).tasks
    assert [repr(task.evaluation["learner"]["params"]["max_features"]) for task in tasks] == ["1", "1.0"]


def test_seeds_come_from_the_specs_seed_the_data_settings_and_the_repeat_alone():
    search, evaluate = {"recipe": ["paper", "tuned"], "mate": "uniform"}, {"learners": ["br", "lp"]}
    wide = plan(generate={**DATA, "noise": [0.1, 0], "fit": "splits"}, repeats=2, search=search, evaluate=evaluate)
    seeds = set(columns(wide, "noise", "repeat", "seed", "problem_id"))
    assert len(seeds) == len({seed for _, _, seed, _ in seeds}) == 4
    assert set(columns(plan(generate=DATA | {"fit": "splits"}), "noise", "repeat", "seed", "problem_id")) < seeds
    assert columns(plan(seed=1), "seed") != columns(plan(), "seed")
    assert len(set(columns(wide, "dataset_id"))) == 8


def test_a_files_keys_do_not_depend_on_where_it_lies(tmp_path):
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved/data.csv").write_text(TABLE)
    here, there = (
        plan({"datasets": {"files": path, "labels": -2}, "split": split})
        for path, split in (("data.csv", {}), (tmp_path / "moved/*.csv", {"method": "balanced", "n_splits": 10}))
    )
    assert identities(here) == identities(there)


def test_files_of_one_name_are_told_apart(tmp_path):
    for folder, text in (("a", TABLE), ("b", TABLE + "12,1,1\n")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "data.csv").write_text(text)
    experiment = plan({"datasets": {"files": "*/data.csv", "labels": ["y", "z"]}})
    assert columns(experiment, "dataset") == [("a/data",), ("b/data",)]
    assert len(experiment.tasks) == 2


def test_every_declared_setting_is_a_key_and_at_its_default_changes_no_task():
    defaults = {name: each.default for name, each in SETTINGS.items() if name != "X"}
    assert identities(plan(generate=defaults | DATA)) == identities(plan())
    defaults = {name: each.default for name, each in SEARCH_SETTINGS.items() if name not in ("map", "checkpoint")}
    splits = DATA | {"fit": "splits"}
    assert identities(plan(generate=splits, search=defaults)) == identities(plan(generate=splits))


def test_a_spec_fits_the_population_but_the_splits_under_the_papers_recipes():
    experiment = plan(search={"recipe": ["paper", "tuned"]})
    assert columns(experiment, "fit") == [("splits",), ("population",)]
    spelled = (
        plan(generate=DATA | {"fit": "splits"}, search={"recipe": "paper"}),
        plan(generate=DATA | {"fit": "population"}),
    )
    assert identities(experiment) == identities(spelled[0]) | identities(spelled[1])
    assert identities(plan(generate=DATA | {"fit": "splits"})).isdisjoint(identities(plan()))


def test_searches_that_compete_on_a_budget_meet_the_same_problems_whatever_their_recipes():
    experiment = plan(search={"recipe": ["paper", "tuned"], "max_evals": 500})
    assert len(experiment.tasks) == 2
    ((fit, _, _),) = set(columns(experiment, "fit", "seed", "problem_id"))
    assert fit == "splits"


def test_a_listed_penalty_joins_the_guards_and_the_weight_0_lifts_one():
    guards = {penalty.__name__: weight for penalty, weight in fitness.TUNED_PENALTIES.items()}
    experiment = plan(search={"penalties": [{"unlabeled_rows": 7}, {"unlabeled_rows": 7, "constant_labels": 0}]})
    joined, lifted = (row for (row,) in columns(experiment, "penalties"))
    assert joined == guards | {"unlabeled_rows": 7}
    assert joined.keys() - lifted.keys() == {"constant_labels"}


def test_under_the_population_fit_the_usual_tolerance_counts_as_given():
    experiment = plan(generate=DATA | {"fit": "population"}, search={"tolerance": [0.02, 0.005]})
    assert experiment.tasks[0].method["tolerance"] == [0.02, 0.005]
    assert "tolerance" not in plan(generate=DATA | {"fit": "population"}).tasks[0].method


def test_a_recipes_own_selection_is_the_default_and_any_other_is_a_swap():
    experiment = plan(search={"recipe": "paper-long", "select": ["none", "rank_roulette", "roulette"]})
    swapped = [task.method.get("operators") for task in experiment.plan.tasks.values()]
    assert columns(experiment, "select") == [("rank_roulette",), ("roulette",)]
    assert swapped == [None, {"select": {"function": "roulette", "params": {}}}]


def test_shards_divide_the_tasks_evenly_and_keep_a_dataset_with_its_learners():
    spec = {"generate": DATA, "repeats": 10, "evaluate": {"learners": ["br", "lp"]}}
    shards = [plan(spec, (index, 3)).tasks for index in (1, 2, 3)]
    assert sorted(task.id for tasks in shards for task in tasks) == sorted(task.id for task in plan(spec).tasks)
    assert list(map(len, shards)) == [12, 9, 9]
    assert all({task.needs for task in tasks} <= {None, *(task.id for task in tasks)} for tasks in shards)


FILE = {"files": "data.csv", "labels": -2}
TREE = {"name": "tree", "factory": "sklearn.tree:DecisionTreeClassifier"}
MISTAKES = [
    ({"repeat": 2}, "unknown key 'repeat'; did you mean 'repeats'?"),
    ({"generate": {**DATA, "n-feature": 3}}, "[generate]: unknown key 'n-feature'; did you mean 'n_features'?"),
    ({"generate": [DATA, {"n_labels": 3}]}, "[[generate]] number 2: cardinality and dependency must be given"),
    ({"generate": {**DATA, "n_labels": [4, 1]}}, "between 0 and n_labels (1), got 2 (at n_labels=1)"),
    ({"generate": {**DATA, "n_labels": []}}, "n_labels is an empty list"),
    ({"generate": {**DATA, "conditional": 0}}, "conditional must be True or False"),
    ({"generate": {**DATA, "seed": 1}}, "seed belongs at the top"),
    ({"generate": 3}, "generate must be a table"),
    ({"seed": [1, 2]}, "seed must be a whole number"),
    ({"repeats": 10**6, "search": {"ngen": [1, 2, 3]}}, "the grid has 3,000,000 rows"),
    ({"search": {"checkpoint": "x"}}, "unknown key 'checkpoint'"),
    ({"search": {"recipe": "paper", "max_evals": 5}}, "max_evals must be a whole number of at least 100"),
    ({"search": {"select": "turnament"}}, "select: unknown operator 'turnament'; did you mean 'tournament'?"),
    ({"search": {"select": {"name": "tournament", "params": {"size": 2}}}}, "did you mean 'tournsize'?"),
    ({"search": {"mate": {"name": "uniform", "params": {"indpb": 2}}}}, "indpb must be between 0 and 1"),
    ({"search": {"penalties": {"unlabelled_rows": 1}}}, "did you mean 'unlabeled_rows'?"),
    ({"search": {"mutate": lambda individual: (individual,)}}, "workers cannot import <function"),
    ({"search": {"mutate": "mine.py:flip"}}, "write 'mine:flip'"),
    ({"search": {"mutate": "absent:flip"}}, "absent:flip does not import: ModuleNotFoundError"),
    ({"search": {"mutate": "experiment_probes:flip"}}, "'experiment_probes' has no attribute 'flip'"),
    ({"search": {"mate": "experiment_probes:probe"}}, "cannot be called as mate, with 2 positional"),
    ({"evaluate": {"learners": ["bgr"]}}, "unknown learner 'bgr'; did you mean"),
    ({"evaluate": {"learners": "br", "undefined": "skipp"}}, "undefined must be one of"),
    ({"evaluate": {"learners": {"name": "mlknn", "grid": {"k": [1]}}}}, "does not suit mlknn"),
    ({"evaluate": {"learners": {**TREE, "params": {"depth": 2}}}}, "unexpected keyword argument 'depth'"),
    ({"evaluate": {"learners": [TREE, {**TREE, "params": {"max_depth": 2}}]}}, "both called 'tree'"),
    ({"evaluate": {"learners": "br"}, "generate": {**DATA, "n_validation": [0, 5]}}, "no rows to tune br on"),
    ({"evaluate": {"learners": "lp"}, "generate": {**DATA, "n_test": 0}}, "no rows to score"),
    ({"search": {"select": {"name": "tournament", "params": {"tournsize": [2, 0]}}}}, "tournsize must be a whole"),
    ({"evaluate": {"learners": "br", "scores": ["ranking", "covrage"]}}, "'covrage', which is not the name of a score"),
    ({"evaluate": {"learners": "br", "threshold": [0.5, 2]}}, "must be between 0 and 1, got 2"),
    ({"evaluate": {"learners": "br", "scores": {"cardinality": "numpy:dot"}}}, "keeps the name 'cardinality'"),
    ({"evaluate": [{"learners": "br"}, {"learners": "br", "scores": "brier"}]}, "differ only in scores"),
    ({"generate": {**DATA, "targets": {"measure": "scumble", "value": 0.1}}}, "targets: tolerance must be given"),
    (
        {"generate": {**DATA, "targets": {"measure": "cardinality", "value": 0.9, "tolerance": 0.1}}},
        "contradict each other",
    ),
    ({"generate": {**DATA, "targets": "numpy:mean"}}, "targets must be a list of Target"),
    ({"vary": {"n_labels": [5]}}, "[vary]: unknown key 'n_labels'"),
    ({"vary": {"cardinality": [1, 9]}}, '[vary] {"cardinality":9}: cardinality must be'),
    ({"generate": {**DATA, "shape": "absent:slab"}}, "absent:slab does not import"),
    ({"split": {"n_splits": 2}}, "[split] applies only to [datasets]"),
    ({"datasets": {"files": ["data.csv", "absent.arff"]}}, "absent.arff does not exist"),
    ({"datasets": {**FILE, "labels": 1}}, "data.csv, line 4"),
    ({"datasets": FILE, "split": {"n_splits": [2, 13]}}, "data.csv cannot be split"),
    ({"datasets": FILE | {"groups": "b"}}, "'b'"),
    ({"evaluate": {"learners": "br", "scores": {"mine": 3}}}, "expected module:function"),
    ({"generate": {**DATA, "noise": {"function": "numpy:mean", "params": 3}}}, "params must be a table"),
    ({"datasets": FILE, "split": {"test_size": 1.0}}, "a share above 0 and below 1"),
    ({"depends": "absent.json"}, "absent.json does not exist"),
]


@pytest.mark.parametrize(("tables", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_in_the_spec_is_named_before_anything_is_written(tables, words, tmp_path):
    with pytest.raises(ValueError, match=re.escape(words)):
        run_experiment({"generate": DATA, **tables}, "out")
    assert not (tmp_path / "out").exists()


TOML = "repeats = 3\n[generate]\nn_labels = [4, 5]\ncardinality = 2\ndependency = 0.3\n"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("[generate\n", ["--output", "out"], "spec.toml: this is not valid TOML"),
        ("", ["--output", "out"], "there is nothing to run"),
        (TOML, [], "--output is required"),
        (TOML, ["--output", "data.csv"], "is a file, not a folder"),
        (TOML, ["--output", "out", "--shard", "0/4"], "such as 1/4 to 4/4, got 0/4"),
        (TOML, ["--output", "out", "--n-jobs", "0"], "n_jobs must be a whole number"),
        (TOML, ["--output", "out", "--hostfile", "absent"], "the hostfile absent cannot be read"),
    ],
)
def test_the_command_gives_bad_input_one_message_and_status_2(text, options, words, tmp_path, capsys):
    (tmp_path / "spec.toml").write_text(text)
    assert main(["experiment", "spec.toml", *options]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message


def test_a_results_file_that_no_experiment_wrote_is_not_replaced(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(ValueError, match="no experiment wrote it"):
        run_experiment({"generate": DATA}, tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_dry_run_prints_the_plan_and_writes_nothing(tmp_path, capsys):
    (tmp_path / "spec.toml").write_text(TOML, encoding="utf-8-sig", newline="\r\n")
    assert main(["experiment", "spec.toml", "--output", "out", "--dry-run"]) == 0
    assert re.search(r"datasets to generate +6 +0 +6\n", capsys.readouterr().out, re.DOTALL)
    assert main(["experiment", "spec.toml", "--dry-run", "--json", "--shard", "2/4"]) == 0
    assert json.loads(capsys.readouterr().out)["tasks"] == {"generate": {"total": 2, "stored": 0, "to_do": 2}}
    assert not (tmp_path / "out").exists()
