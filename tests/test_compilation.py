"""The cache of compiled code, tried on a copy of the package with a small kernel of its own."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import deap_mlgen
from deap_mlgen import make_toolbox
from deap_mlgen.evolution.refine._anneal_kernel import anneal

KERNEL = """
from ._compile import kernel
from ._middle import FROZEN

@kernel
def answer(x):
    return x + FROZEN
"""


@pytest.fixture
def copy(tmp_path):
    package = tmp_path / "deap_mlgen"
    package.mkdir()
    shutil.copy(Path(deap_mlgen.__file__).parent / "_common" / "compile.py", package / "_compile.py")
    shutil.copy(Path(deap_mlgen.__file__).parent / "_common" / "collector.py", package)
    files = {"__init__": "", "_one_kernel": KERNEL, "_middle": "from ._far import FROZEN", "_far": "FROZEN = 1"}
    for name, text in files.items():
        (package / f"{name}.py").write_text(text)
    return package


def answer(package, before=None, **environment):
    """Return what the kernel gives, and whether it was compiled."""
    result = subprocess.run(
        [sys.executable, "-B", "-c", "from deap_mlgen._one_kernel import answer; print(answer(10))"],
        cwd=package.parent,
        env={**os.environ, "NUMBA_CACHE_DIR": str(package.parent / "cache"), **environment},
        capture_output=True,
        text=True,
        preexec_fn=before,
    )
    assert result.returncode == 0, result.stderr
    return int(result.stdout), result.stderr.count("compiling")


def test_code_is_compiled_once_and_again_when_a_constant_that_it_froze_changes(copy):
    assert [answer(copy), answer(copy)] == [(11, 1), (11, 0)]
    (copy / "_far.py").write_text("FROZEN = 2")
    assert answer(copy) == (12, 1)


def test_unlike_processors_share_no_file(copy):
    answer(copy)
    answer(copy, NUMBA_CPU_NAME="generic")
    assert len(list(copy.parent.rglob("*.nbi"))) == 2


def test_a_damaged_cache_costs_one_compilation(copy):
    answer(copy)
    for suffix in ("nbi", "nbc"):
        (path,) = copy.parent.rglob(f"*.{suffix}")
        whole = path.read_bytes()
        path.write_bytes(whole[:40] if suffix == "nbi" else whole[:200] + bytes(600) + whole[800:])
        assert answer(copy) == (11, 1)
    assert answer(copy) == (11, 0)


def test_a_full_disk_costs_only_time(copy):
    assert answer(copy, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))) == (11, 1)


def test_an_install_with_nowhere_to_cache_still_works(copy):
    # Files in the place of the folders, since permissions would not stop a test that runs as root.
    (copy / "__pycache__").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(copy / "__pycache__"))
    assert answer(copy, **nowhere) == (11, 1)
    assert not list(copy.parent.rglob("*.nbi"))


def test_one_compilation_of_the_search_serves_every_shape_and_target(X):
    usual = {"cardinality": 1, "dependency": 0.3}
    twin = {"frequencies": [0.5, 0.2], "correlations": [[1, 0.2], [0.2, 1]]}
    labelsets = [deap_mlgen.Target("n_labelsets", 4, 0)]
    for options in (
        usual,
        twin,
        usual | {"shape": ["box", "ball"]},
        usual | {"targets": labelsets, "max_correlation": 1},
    ):
        toolbox = make_toolbox(X, 2, recipe="tuned", **options)
        assert toolbox.refine(toolbox.individual(), 0, max_moves=50)[0].n_moves
    assert len(anneal.signatures) == 1
