import bz2
import codecs
import gzip
import json
import lzma
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from deap_mlgen.datasets import read_dataset

INPUTS = Path(__file__).parents[1] / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))
GOOD = [name for name, case in CASES.items() if "error" not in case]
WAYS = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "Windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "old Mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2 of UTF-16": lambda text: bz2.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("name", CASES)
def test_each_sample_gives_its_stated_result_or_error(name):
    case = CASES[name]
    if "error" in case:
        with pytest.raises(ValueError, match=name) as caught:
            read_dataset(INPUTS / name, **case["arguments"])
        assert all(word in str(caught.value) for word in case["mentions"])
    else:
        dataset = read_dataset(INPUTS / name, **case["arguments"])
        actual = (dataset.n_samples, dataset.n_features, dataset.label_names, dataset.Y.tolist())
        assert actual == (case["n_samples"], case["n_features"], case["label_names"], case["Y"])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", [name for name in GOOD if not name.endswith(".bz2")])
def test_a_file_saved_another_way_reads_as_the_clean_one(name, way, tmp_path, read_text, assert_same):
    for xml in INPUTS.glob("*.xml"):
        (tmp_path / xml.name).write_bytes(WAYS[way](xml.read_text(encoding="utf-8")))
    content = WAYS[way]((INPUTS / name).read_text(encoding="utf-8-sig"))
    arguments = CASES[name]["arguments"]
    assert_same(read_text(content, name, **arguments), read_dataset(INPUTS / name, **arguments))


@pytest.mark.parametrize("name", ["meka_negative.arff", "csv_columns.csv", "xmc_header.txt"])
def test_the_format_is_found_from_the_content_where_the_name_says_nothing(name, tmp_path):
    shutil.copy(INPUTS / name, tmp_path / "data")
    assert read_dataset(tmp_path / "data", **CASES[name]["arguments"]).Y.tolist() == CASES[name]["Y"]


def test_omitted_sparse_values_are_zero_or_the_first_category():
    dataset = read_dataset(INPUTS / "sparse_defaults.arff")
    np.testing.assert_array_equal(dataset.X.toarray(), [[2.5, 0, 0], [0, 0, 0], [np.nan, 1, 0], [0, 0, 0], [0, 2, -4]])
    assert dataset.categories == {"desk": ["front hall", "annex, east", "cellar"]}
    assert (dataset.X.format, dataset.X.indices.dtype, dataset.relation) == ("csr", np.int32, "Jobs")


def test_texts_become_codes_and_missing_values_nan():
    dataset = read_dataset(INPUTS / "nominal_id_missing.arff", labels=-2)
    nan = np.nan
    np.testing.assert_array_equal(
        dataset.X, [[0, 0, 0, 1, 41.5], [1, 1, 1, 2, nan], [2, 2, nan, 0, 38], [3, 3, 0, nan, 55]]
    )
    assert dataset.feature_kinds == ["string", "nominal", "nominal", "nominal", "numeric"]
    assert dataset.categories["tag"] == ["by the gate, left", "r2", "r3", "r4"]


@pytest.mark.skipif("DEAP_MLGEN_DATA" not in os.environ, reason="DEAP_MLGEN_DATA does not name the real datasets")
def test_the_real_datasets_have_their_published_shapes_and_cardinalities():
    folder = Path(os.environ["DEAP_MLGEN_DATA"])
    for name, known in json.loads((folder / "reference.json").read_text()).items():
        dataset = read_dataset(folder / name)
        assert (*dataset.X.shape, dataset.n_labels) == (known["n_samples"], known["n_features"], known["n_labels"])
        assert dataset.Y.sum() / dataset.n_samples == pytest.approx(known["cardinality"], abs=1e-6)
