"""A program written against the release keeps working."""

import json
from pathlib import Path

import pytest
from public_api import breaks, entries_of, record
from release_samples import objects

import deap_mlgen as mlgen

RELEASE = Path(__file__).parents[1] / "samples" / "release-0.1"
RECORD = json.loads((RELEASE / "public-api.json").read_text())
# Changes of spelling under which every call that worked does what it did. Give each its reason.
HARMLESS = set()


def test_every_name_argument_and_flag_of_the_release_is_still_there():
    assert set(breaks(RECORD, record())) == HARMLESS


def test_objects_keep_their_attributes_and_toolboxes_their_aliases():
    found = objects(RELEASE)
    for kind, names in json.loads((RELEASE / "attributes.json").read_text()).items():
        assert [name for name in names if not hasattr(found[kind], name)] == [], kind


def released(a, b=1, *, c=2): ...


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda a, b=1, d=0, *, c=2, e=0: 0, []),
        (lambda a=0, b=1, c=2: 0, []),
        (lambda a, b=1: 0, ["f: c has gone"]),
        (lambda a, b=1, *, renamed=2: 0, ["f: c has gone"]),
        (lambda a, b=1, *, c=2, d: 0, ["f: d is new and required"]),
        (lambda a, b=1, *, c: 0, ["f: c had the default 2, and has (required)"]),
        (lambda a, b=3, *, c=2: 0, ["f: b had the default 1, and has 3"]),
        (lambda a, d=0, b=1, *, c=2: 0, ["f: b had the position 1, and has 2"]),
        (lambda a, *, b=1, c=2: 0, ["f: b had the position 1, and has None"]),
        (lambda a, /, b=1, *, c=2: 0, ["f: a had the keyword True, and has None"]),
    ],
)
def test_additions_pass_and_other_changes_of_a_signature_fail(function, expected):
    assert breaks(dict(entries_of("f", released)), dict(entries_of("f", function))) == expected


def test_a_removed_name_member_flag_or_choice_fails(monkeypatch):
    monkeypatch.setattr(mlgen, "__all__", [name for name in mlgen.__all__ if name != "twin"])
    monkeypatch.delattr(mlgen.Benchmark, "save")
    now = record()
    flags = now["deap-mlgen split"]["arguments"]
    flags["--folds"] = flags.pop("--n-splits")
    flags["--method"]["choices"].remove("random")
    flags["--name"] = flags["--output"]
    found = sorted(set(breaks(RECORD, now)) - HARMLESS)
    starts = [
        "deap-mlgen split: --method had",
        "deap-mlgen split: --n-splits has gone",
        "deap-mlgen split: --name is new",
    ]
    starts += ["deap_mlgen.Benchmark.save has gone", "deap_mlgen.generator.Benchmark.save", "deap_mlgen.twin has gone"]
    assert [each[: len(start)] for each, start in zip(found, starts, strict=True)] == starts
