import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from suite_searches import moody

from deap_mlgen import Search, fitness, generate, suites
from deap_mlgen.cli import main
from deap_mlgen.experiments import load_results, run_experiment
from deap_mlgen.suites._instances import run_on_instance, uniform_rows
from deap_mlgen.suites._searches import suite_spec

STORED = Path(suites.__file__).parent / "data" / "searches-1.csv.gz"
BASELINES = ["random", "one_plus_one", "paper", "paper-long", "tuned", "CMA-ES"]
BUDGET = 2500

pytestmark = pytest.mark.filterwarnings("ignore:.* missed", "ignore::deap_mlgen.TargetMissedWarning")


@pytest.fixture(scope="module")
def stored():
    """Each stored run's end."""
    return pd.read_csv(STORED).drop_duplicates(["search", "setting", "repeat"], keep="last")


@pytest.fixture(scope="module")
def profiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    with pytest.warns(UserWarning, match="12 tasks failed"):
        comparison = suites.profile(algorithm=moody, output=folder)
    with warnings.catch_warnings(action="ignore"):
        return comparison, folder, load_results(folder / "experiment")


def own_runs(comparison, setting):
    return comparison.runs.query("search == 'moody' and setting == @setting")


def test_every_baseline_is_stored_for_six_instances_of_24_settings(stored):
    names = suites.names("searches-1")
    assert len(set(names)) == 24
    assert stored.groupby(["search", "setting"]).size().to_dict() == {(a, b): 6 for a in BASELINES for b in names}
    assert stored.spent.max() == BUDGET
    assert (stored.spent[stored.best_loss >= 1] >= BUDGET - 1).all()
    assert stored.versions.str.match(r"deap-mlgen \d.*numpy \d.*cma \d").all()
    assert STORED.stat().st_size < 600_000


def test_the_settings_run_from_those_that_the_paper_solves_to_those_that_only_refine_does(stored):
    solved = (stored.best_loss < 1).groupby([stored.setting, stored.search]).sum().unstack()
    assert (solved.paper >= 4).sum() >= 4
    assert solved.paper.between(1, 3).sum() >= 3
    assert ((solved.tuned >= 4) & (solved.drop(columns="tuned").sum(axis=1) == 0)).sum() >= 2


def test_every_instance_has_its_checksum(profiled):
    table = profiled[2].table
    assert len(table) == table.seed.nunique() == 144
    assert table.status.eq("done").sum() == 132
    assert not table.error.str.contains("rows or loss", na=False).any()


def test_the_loss_is_the_documented_one_on_rows_from_raw_bits(profiled):
    results = profiled[2]
    rows = results.table.query("status == 'done'").groupby(["n_labels", "n_faces", "converged"]).head(1)
    assert rows.converged.any()
    for row in rows.itertuples():
        benchmark = results.benchmark(row.dataset_id)
        bits = np.random.PCG64(np.random.SeedSequence(int(row.seed), spawn_key=[0, 0])).random_raw(2000)
        assert benchmark.train.X.ravel().tolist() == [int(each) // 2**11 / 2**53 for each in bits]
        Y = reference.predict(benchmark.hypothesis, benchmark.train.X)
        errors = abs(Y.sum(axis=1).mean() - 2) / 0.02, abs(reference.dependency(Y) - row.dependency) / 0.005
        guards = fitness.constant_labels(Y) + fitness.repeated_labels(Y) + fitness.dominant_labels(Y)
        miss = sum(max(round(error, 9) - 1, 0) for error in errors) + 5 * guards
        soft = fitness.unlabeled_rows(Y) + 0.07 * fitness.uneven_labels(Y)
        assert row.best_loss == pytest.approx((1 + miss if miss else 0) + soft / (1 + soft))


@pytest.mark.parametrize("change", [{"random_state": 1}, {"cardinality": 2.001}])
def test_other_rows_or_another_loss_are_refused(change, profiled):
    row = profiled[2].table.iloc[0]
    search = Search(
        algorithm=lambda toolbox: run_on_instance(toolbox, Search(algorithm="random").algorithm, None), max_evals=1
    )
    instance = {"cardinality": 2, "dependency": 0.15, "n_features": 5, "n_faces": 1, "random_state": int(row.seed)}
    instance |= {"distribution": uniform_rows, "n_validation": 0, "n_test": 0, "fit": "splits", "search": search}
    generate(5, **instance)
    with pytest.raises(ValueError, match="rows or loss are not those of searches-1"):
        generate(5, **instance | change)


def test_all_that_tells_of_the_loss_is_counted_and_nothing_overruns(profiled):
    comparison, folder, _ = profiled
    spent = {"linear-40-0.15": 1, "linear-20-0.3": 3, "pyramid-20-0.3": 51, "linear-10-0.45": BUDGET}
    ends = comparison.points.query("search == 'moody'").groupby(["setting", "repeat"]).spent.last()
    for setting, expected in spent.items():
        assert ends[setting].tolist() == [expected] * 6
        assert own_runs(comparison, setting).spent.tolist() == [BUDGET] * 6  # giving up saves nothing
    assert "300 moves of refine. 120 of its runs stopped off target" in (folder / "report.md").read_text()


def test_a_run_ends_at_its_first_evaluation_on_target_and_not_with_its_batch(profiled):
    comparison, _, results = profiled
    table = results.table.query("n_labels == 5 and n_faces == 1 and dependency == 0.3 and converged == True")
    hits = results.curves().query("best_loss < 1").groupby("dataset_id").spent.min()[table.dataset_id]
    assert own_runs(comparison, "linear-5-0.3").evaluations_to_target.dropna().tolist() == hits.tolist()
    assert (hits.to_numpy() < table.evaluations).any()


def test_instances_on_which_it_fails_or_changes_the_loss_are_named_and_left_out_for_all(profiled):
    comparison, folder, _ = profiled
    assert comparison.summary.set_index("search").n_runs.to_dict() == dict.fromkeys(["moody", *BASELINES], 132)
    page = (folder / "report.md").read_text()
    assert all(
        words in page
        for words in (
            "132 of the suite's 144",
            "6 instances of linear-10-0.3",
            "out of ideas",
            "replaced by another loss",
        )
    )


def test_the_report_follows_from_the_stored_runs(profiled, stored):
    comparison, folder, _ = profiled
    paper = stored.query("search == 'paper' and setting not in ('linear-10-0.3', 'pyramid-10-0.3')")
    passed = np.mean([[loss < 10 ** (step / 5) for step in range(16)] for loss in paper.best_loss])
    ladder = pd.read_csv(folder / "ladder.csv").query("search == 'paper'")
    assert ladder.evaluations_to_target.notna().mean() == pytest.approx(passed)

    points = pd.read_csv(STORED).query("search == 'paper' and setting == 'linear-5-0.3'")
    hits = points.query("best_loss < 1").groupby("repeat").spent.min()
    table = pd.read_csv(folder / "table-ert.csv").set_index(["setting", "search"]).expected_evaluations
    assert table["linear-5-0.3", "paper"] == pytest.approx((hits.sum() + BUDGET * (6 - len(hits))) / len(hits))

    assert comparison.tests.set_index("first").better.to_dict() == {name: name for name in BASELINES}
    indexes = [json.loads(path.read_text()) for path in folder.glob("iohanalyzer/*/IOHprofiler_f1.json")]
    assert sorted(index["algorithm"]["name"] for index in indexes) == sorted(["moody", *BASELINES])
    page = (folder / "report.md").read_text()
    assert all(words in page for words in ("figure-ladder-all.png", "critical-difference.png", "The suite searches-1"))


@pytest.mark.parametrize(("name", "problems"), [("one_plus_one", "linear-5-*"), ("tuned", "linear-20-*")])
def test_a_baseline_that_is_run_again_takes_about_as_long(name, problems, stored, tmp_path):
    # The instances are frozen, but the operators' random numbers are not, so the runs themselves may differ.
    table = run_experiment(suite_spec(name, None, name, problems), tmp_path)
    before = stored[(stored.search == name) & stored.setting.str.startswith(problems[:-1])]
    assert len(table) == len(before) == 18
    assert abs(np.log(table.evaluations + table.moves).mean() - np.log(before.spent).mean()) < np.log(2.5)


def test_the_command_swaps_operators_in_the_papers_loop(tmp_path, capsys):
    words = ["--configure", "suite_searches:tournament", "--problems", "linear-5-0.3", "--name", "paper"]
    assert main(["profile", *words, "--output", str(tmp_path)]) == 0
    assert "paper (yours)" in capsys.readouterr().out
    assert not load_results(tmp_path / "experiment").table.moves.any()
    ladder = pd.read_csv(tmp_path / "ladder.csv").groupby("search").evaluations_to_target
    assert ladder.apply(list)["paper"] != ladder.apply(list)["paper (yours)"]


def test_a_scripts_own_function_is_sent_and_a_module_that_it_uses_is_watched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "suite_helper.py").write_text("N = 3\n")
    script = {"__name__": "__main__"}
    exec("import suite_helper\ndef few(box): box.map(box.evaluate, box.population(n=suite_helper.N))", script)
    spec = suite_spec(script["few"], None, "few", "linear-5-0.45")
    assert run_experiment(spec, "out").evaluations.tolist() == [3] * 6
    (tmp_path / "suite_helper.py").write_text("N = 12\n")
    with pytest.warns(UserWarning, match="suite_helper.py has changed"):
        load_results("out")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"algorithm": "one-plus-one"}, "one_plus_one"),
        ({"algorithm": "absent:run"}, "^absent:run does not import"),
        ({"configure": "random"}, "expected module:function"),
        ({"algorithm": "random", "problems": "round-*"}, "matches none of the settings"),
        ({"algorithm": "random", "control": "br"}, "control must be"),
        ({"algorithm": "random", "score": "micro_f1"}, "score applies to a learner"),
    ],
)
def test_a_mistake_is_refused_before_any_work(arguments, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        suites.profile(**arguments, output=tmp_path / "report")
    assert not (tmp_path / "report").exists()
