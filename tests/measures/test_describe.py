import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from deap_mlgen import Dataset, measures
from deap_mlgen.datasets import read_dataset

DATA = os.environ.get("DEAP_MLGEN_DATA")
REFERENCE = json.loads(Path(DATA, "reference.json").read_text()) if DATA else {"no data": {}}
# TCS from Table 1 of Charte et al.; cardinality, dependency and density in percent from that of Luaces et al.
TABLES = {
    "mulan/emotions.arff": (9.364, 1.87, 0.28, 31.14),
    "mulan/yeast.arff": (12.562, 4.24, 0.25, 30.26),
    "mulan/genbase.arff": (13.840, 1.25, 0.54, 4.64),
    "mulan/cal500.arff": (15.597, 26.04, 0.14, 14.97),
    "mulan/medical.arff": (15.629, 1.25, 0.18, 2.77),
    "mulan/enron.arff": (17.503, 3.38, 0.12, 6.37),
    "mulan/bibtex.arff": (20.541, 2.40, 0.15, 1.51),
    "mulan/delicious.arff": (22.773, 19.02, 0.11, 1.93),
}


@pytest.mark.skipif(not DATA, reason="DEAP_MLGEN_DATA does not name the real datasets")
@pytest.mark.parametrize("name", REFERENCE)
def test_a_real_dataset_has_its_published_measures(name):
    result = measures.describe(read_dataset(Path(DATA, name)))
    assert {key: result[key] for key in REFERENCE[name]} == pytest.approx(REFERENCE[name], abs=1e-6, rel=0)
    if name in TABLES:
        others = (result["cardinality"], result["dependency"], 100 * result["density"])
        assert (round(result["tcs"], 3), *(round(value, 2) for value in others)) == TABLES[name]


def test_the_description_of_a_small_dataset():
    result = measures.describe(Dataset(np.zeros((5, 2)), [[1, 1, 0], [1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 0, 0]]))
    assert result == pytest.approx(
        {"n_samples": 5, "n_features": 2, "n_labels": 3, "n_labelsets": 3, "n_unique_labelsets": 2}
        | {"max_labelset_count": 3, "n_unlabeled": 1, "n_unused_labels": 1, "cardinality": 1, "density": 1 / 3}
        | {"dependency": 0.25, "signed_dependency": 0.25, "tcs": np.log(18), "mean_ir": 2.5, "max_ir": 4}
        | {"cvir": 4.5**0.5 / 2.5, "scumble": 0.04, "scumble_cv": 5**0.5}
        | {"hierarchy_depth": None, "hierarchy_violations": None}
    )


def test_undefined_measures_are_none_so_that_the_json_is_strict():
    result = measures.describe(Dataset(np.zeros((1, 0)), [[0]]))
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    undefined = ["tcs", "mean_ir", "max_ir", "cvir", "scumble_cv", "hierarchy_depth", "hierarchy_violations"]
    assert [key for key, value in result.items() if value is None] == undefined


@pytest.mark.parametrize(
    ("dataset", "words"), [("yeast.arff", "read_dataset"), (SimpleNamespace(X=[[1], [2]], Y=[[1]]), "the 1 rows of Y")]
)
def test_what_is_not_a_dataset_is_refused(dataset, words):
    with pytest.raises(ValueError, match=words):
        measures.describe(dataset)
