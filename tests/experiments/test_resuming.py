import shutil
import warnings
from pathlib import Path

import pytest
from experiment_lab import CARDINALITIES, SPEC, read_rows

from deap_mlgen.datasets import write_dataset
from deap_mlgen.experiments import ExperimentWarning, run_experiment
from deap_mlgen.experiments.run import _experiment
from deap_mlgen.experiments.run._experiment import Experiment

pytestmark = pytest.mark.filterwarnings("error::deap_mlgen.experiments.ExperimentWarning", "ignore:.* missed their")
MODULES = {
    "mine.py": "import importlib\nfrom experiment_probes import probe as note\nfrom tools import rates\n\n"
    "computed = importlib.import_module('comp' + 'uted')\n\n"
    "def probe(toolbox):\n    import late\n\n    note(toolbox)\n"
    "    toolbox.register('mutate', toolbox.mutate, max_share=rates.SHARE)\n",
    "tools/__init__.py": "",
    "tools/rates.py": "from . import deep\n\nSHARE = 0.1\n",
    "tools/deep.py": "",
    "computed.py": "",
    "late.py": "",
    "weights.json": "[1]",
    "unrelated.py": "",
    "spec.toml": "depends = ['weights.json']\n" + SPEC.replace("experiment_probes", "mine"),
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    (folder / "tools").mkdir()
    for name, text in MODULES.items():
        (folder / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_experiment("spec.toml", "out")
    (folder / "calls").unlink()
    return folder


@pytest.fixture
def copy(finished, tmp_path, monkeypatch):
    """Work in a moved copy of a finished study."""
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "moved"))
    Path("calls").touch()
    return read_rows("out/results.csv")


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new) if old else text + new)


def called():
    return sorted(line.split()[0] for line in Path("calls").read_text().splitlines())


def test_a_rerun_does_nothing_even_in_another_folder(copy):
    before = Path("out/results.csv").read_bytes()
    edit("unrelated.py", "", "x = 1")
    run_experiment("spec.toml", "out")
    assert (called(), Path("out/results.csv").read_bytes()) == ([], before)
    assert Path("out/store/spec.toml").read_text() == MODULES["spec.toml"]


def test_after_an_axis_has_changed_only_the_new_tasks_run_and_the_table_has_only_the_present_ones(copy):
    edit("spec.toml", "1.1, 1.2, 1.3", "1.7, 1.3, 1.2")
    table = run_experiment("spec.toml", "out")
    assert (called(), table.cardinality.tolist()) == (["1.7"], [1.7, 1.3, 1.2, 1.4, 1.5, 1.6])
    assert read_rows("out/results.csv")[1:] == [copy[2], copy[1], *copy[3:]]


def test_a_learner_added_later_gets_the_stored_datasets_and_only_a_deleted_one_is_made_again(copy):
    edit("spec.toml", "", "[evaluate]\nlearners = ['lp']\n")
    Path(f"out/store/datasets/{copy[0]['tasks']}.npz").unlink()
    with pytest.warns(ExperimentWarning, match="files of 1 stored datasets have gone"):
        table = run_experiment("spec.toml", "out")
    assert called() == ["1.1"]
    assert table.micro_f1.notna().all()


def test_a_changed_module_gives_new_results_with_a_warning_and_changing_it_back_the_old_ones(copy):
    edit("tools/rates.py", "0.1", "1.0")
    with pytest.warns(ExperimentWarning, match="6 stored results are out of date .* since tools/rates.py changed"):
        table = run_experiment("spec.toml", "out")
    assert table.best_loss.tolist() != [float(row["best_loss"]) for row in copy]
    edit("tools/rates.py", "1.0", "0.1")
    run_experiment("spec.toml", "out")
    assert (called(), read_rows("out/results.csv")) == (CARDINALITIES, copy)


def test_every_file_that_a_function_may_run_or_is_said_to_read_counts(copy):
    names = sorted(MODULES.keys() - {"spec.toml", "unrelated.py"})
    for name in names:
        edit(name, "", "\n")
    (notice,) = Experiment("spec.toml", "out", None).notices
    assert f"since {', '.join(names)} changed" in notice


@pytest.mark.parametrize("package", ["numpy", "deap-mlgen"])
def test_results_of_another_release_are_kept_with_a_warning(package, copy, monkeypatch):
    versions = _experiment.package_versions() | {package: "99"}
    monkeypatch.setattr(_experiment, "package_versions", lambda *_: versions)
    with pytest.warns(ExperimentWarning, match=rf"6 stored results were made with {package} \S+, and this is 99"):
        run_experiment("spec.toml", "out")
    assert called() == []


def test_a_line_that_was_cut_short_or_damaged_is_done_again(copy):
    (log,) = Path("out/store/results").iterdir()
    log.write_bytes(log.read_bytes().replace(b'"best_loss":', b'"best_loss":9', 1)[:-5])
    with pytest.warns(ExperimentWarning, match="1 of its lines cannot be read"):
        run_experiment("spec.toml", "out")
    assert (len(called()), read_rows("out/results.csv")) == (2, copy)


def test_the_learners_of_a_dataset_that_failed_are_marked_with_its_error(copy):
    edit("spec.toml", "1.1, 1.2, 1.3, 1.4, 1.5, 1.6", "1.9")
    edit("spec.toml", "", "[evaluate]\nlearners = ['br', 'lp']\n")
    Path("raise-1.9").touch()
    with pytest.warns(ExperimentWarning, match="1 task failed"):
        table = run_experiment("spec.toml", "out")
    assert table[["status", "error"]].to_numpy().tolist() == [["failed", "ArithmeticError: no luck with 1.9"]] * 2


def test_an_exceptions_text_cannot_drive_a_terminal(copy):
    edit("mine.py", "    note(toolbox)\n", "    raise KeyboardInterrupt('\\x1b]0;title\\x07\\x1b[2J')\n")
    edit("spec.toml", "1.1, 1.2, 1.3, 1.4, 1.5, 1.6", "1.9")
    with pytest.warns(ExperimentWarning, match="1 task failed") as caught:
        run_experiment("spec.toml", "out")
    for text in (Path("out/failures.txt").read_text(), Path("out/results.csv").read_text(), str(caught[-1].message)):
        assert r"KeyboardInterrupt: \x1b]0;title\x07\x1b[2J" in text
        assert "\x1b" not in text


def test_a_changed_data_file_or_label_file_is_measured_again(tmp_path, small_benchmark):
    spec = {"datasets": {"files": tmp_path / "real.arff"}}
    write_dataset(small_benchmark.train, tmp_path / "real.arff", format="mulan")
    assert run_experiment(spec, tmp_path / "out").n_labels[0] == 7
    edit(tmp_path / "real.xml", f'<label name="{small_benchmark.train.label_names[0]}"></label>', "")
    with pytest.warns(ExperimentWarning, match="since real.xml changed"):
        assert run_experiment(spec, tmp_path / "out").n_labels[0] == 6
    write_dataset(small_benchmark.test, tmp_path / "real.arff", format="mulan", force=True)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert run_experiment(spec, tmp_path / "out").n_samples[0] == 600
    assert "real.arff" in str(caught[0].message)
