import argparse
import bz2
import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from deap_mlgen import Benchmark
from deap_mlgen.cli._reading import add_reading_flags, reading_options
from deap_mlgen.datasets import read_dataset

ARFF = b"@relation 'r: -C 1'\n@attribute y {0,1}\n@data\n"
ENTITIES = '<!DOCTYPE labels [<!ENTITY a "y"><!ENTITY b "&a;&a;">]><labels><label name="&b;"/></labels>'


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            gzip.compress(ARFF) + gzip.compress((b"%" * 1023 + b"\n") * 1024) * 300,
            "decompresses to more than the limit",
        ),
        (gzip.compress(b"1" * 2**20) * 100, "longer than the limit"),
        (b"9999999999 1 1\n0 0:1\n", "line 1: expected 9999999999 rows"),
        (b"1 9999999999 1\n0 0:1\n", "9,999,999,999 inputs are past the limit"),
        (b"0 9999999999:1\n", r"line 1: expected inputs .*the limit\)"),
        (b"9999999999 1:1\n", r"line 1: expected labels .*the limit\)"),
        (b"0,999999 1:1\n" * 3000, "label cells .* past the limit"),
    ],
    ids=range(7),
)
def test_input_past_a_limit_is_refused_in_little_memory(content, words, read_text):
    read_text("0 1:1\n", "loads-scipy")
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=words):
            read_text(content, "data")
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        (ENTITIES, "declares no entities"),
        ('<labels>\n<label name="y">\n</labels>', "expected well-formed XML.* line 3"),
        ("<labels><label/></labels>", "one or more <label name"),
        ("<labels/>", "one or more <label name"),
    ],
)
def test_a_bad_xml_file_is_named(xml, words, tmp_path, read_text):
    (tmp_path / "d.xml").write_text(xml)
    with pytest.raises(ValueError, match=f"d.xml.*{words}"):
        read_text(ARFF, "d.arff")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_a_truncated_or_damaged_archive_is_not_read_in_part(compress, read_text):
    packed = compress(ARFF + b"1\n0\n" * 1000)
    for content in (packed[:-5], packed[:30] + b"\xff\xff" + packed[32:]):
        with pytest.raises(ValueError, match=r"d\.arff: .* compressed file, found a truncated or damaged"):
            read_text(content, "d.arff")


def test_a_missing_file_a_folder_and_an_empty_file_are_bad_input(tmp_path):
    (tmp_path / "empty").touch()
    for name, words in (("none", "no such file"), ("", "found a folder"), ("empty", "found an empty file")):
        with pytest.raises(ValueError, match=words):
            read_dataset(tmp_path / name)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"labels": 0}, "labels must be n"),
        ({"labels": "y"}, "labels must be n"),
        ({"labels": 2}, "asks for 2 labels, and there are 1 columns"),
        ({"labels": ["Y"]}, "the nearest is 'y'"),
        ({"labels": 1, "tags": "y"}, "not both"),
        ({"tags": "y"}, "does not apply"),
        ({"split": "test"}, "does not apply"),
        ({"format": "xls"}, "format must be one of"),
        ({"encoding": "hex"}, "must name a text encoding"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, words, read_text):
    with pytest.raises(ValueError, match=words):
        read_text(ARFF, "d.arff", **options)


def test_a_saved_benchmark_gives_all_its_rows_or_one_split(tmp_path, read_text, assert_same):
    benchmark = Benchmark.load(Path(__file__).parents[1] / "samples/benchmark-v3.npz")
    benchmark.save(tmp_path / "b.npz")
    parts = (benchmark.train, benchmark.validation, benchmark.test)
    np.testing.assert_array_equal(read_dataset(tmp_path / "b.npz").Y, np.vstack([part.Y for part in parts]))
    saved = (tmp_path / "b.npz").read_bytes()
    assert_same(read_text(gzip.compress(saved), "b.npz.gz", split="test"), benchmark.test)
    with pytest.raises(ValueError, match=r"cut\.gz.* benchmark, found a truncated or damaged"):
        read_text(gzip.compress(saved[:-50]), "cut.gz")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--labels", "-2", "--delimiter", "tab"], {"labels": -2, "delimiter": "\t"}),
        (["--labels", "a,b.XML"], {"labels": "a,b.XML"}),
        (["--labels", 'wifi, "pets, small"'], {"labels": ["wifi", "pets, small"]}),
        (["--labels", "1", "--labels", "pets, small"], {"labels": ["1", "pets, small"]}),
        (["--no-zero-based", "--dimensions", "3", "4"], {"zero_based": False, "dimensions": [3, 4]}),
    ],
)
def test_flags_become_the_keywords_of_read_dataset(flags, options):
    parser = argparse.ArgumentParser()
    add_reading_flags(parser)
    assert reading_options(parser.parse_args(flags)) == options
