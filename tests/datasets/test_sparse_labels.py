import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from deap_mlgen import Dataset, measures, twin
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, write_dataset
from deap_mlgen.evaluation import cross_validate
from deap_mlgen.splitters import BalancedKFold

X = np.random.default_rng(0).random((40, 5))
DENSE, SPARSE = (Dataset(X, X > 0.6, sparse_labels=flag) for flag in (False, True))


@pytest.mark.parametrize("name", ["d.arff", "d.csv.zst", "d.svm.xz", "d.xmc"])
def test_sparse_labels_are_written_and_read_as_dense_ones(name, tmp_path):
    write_dataset(DENSE, tmp_path / name)
    content = (tmp_path / name).read_bytes()
    write_dataset(SPARSE, tmp_path / name)
    assert (tmp_path / name).read_bytes() == content
    Y = read_dataset(tmp_path / name, labels=-5 if "csv" in name else None, sparse_labels=True).Y
    assert (Y.format, Y.toarray().tolist()) == ("csr", DENSE.Y.tolist())


def test_sparse_labels_give_the_same_measures_folds_frame_and_scores():
    assert measures.describe(SPARSE) == measures.describe(DENSE)
    assert SPARSE.take([3, 1]).to_frame().to_numpy().tolist() == DENSE.take([3, 1]).to_frame().to_numpy().tolist()
    results = [cross_validate(each, "mlknn", cv=BalancedKFold(2, random_state=0)) for each in (SPARSE, DENSE)]
    assert results[0].fold_scores == results[1].fold_scores


def test_the_chance_level_of_very_many_sparse_labels_is_near_that_of_their_pairs(monkeypatch):
    Y = sparse.random(300, 400, 0.05, random_state=0, data_rvs=np.ones)
    by_pairs = measures.chance_dependency(Y)
    monkeypatch.setattr("deap_mlgen.measures._dependency.MAX_LABELS", 399)
    assert by_pairs != measures.chance_dependency(Y) == pytest.approx(by_pairs, rel=0.02)


def test_labels_too_many_for_an_array_are_described_and_split_and_are_refused_by_other_steps(tmp_path, capsys):
    (path := tmp_path / "d.svm").write_text("".join(f"{row % 7},{59_999 - row} 1:{row}\n" for row in range(36_000)))
    dataset = read_dataset(path, sparse_labels=True)
    split = ["split", str(path), "--test-size", "0.5", "--method", "stratified", "--output", str(tmp_path / "out")]
    assert main(split) == 0
    tracemalloc.start()
    try:
        assert main(["describe", str(path)]) == 0
        for step in (
            lambda: read_dataset(path),
            lambda: cross_validate(dataset, "br", cv=2),
            lambda: measures.label_correlations(dataset.Y),
        ):
            with pytest.raises(ValueError, match="past the limit of 2,147,483,648"):
                step()
        with pytest.raises(ValueError, match="labels"):
            twin(dataset)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    assert "36000       1   60000" in capsys.readouterr().out
