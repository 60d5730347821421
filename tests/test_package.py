import ast
import os
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import deap_mlgen

PACKAGE, CHECKOUT = Path(deap_mlgen.__file__).parent, Path(__file__).parents[1]
# A part imports only from the rows above its own. The first row's modules may use each other.
ROWS = [
    ["_common", "_version"],
    ["hypothesis", "measures", "noise"],
    ["classifiers", "datasets", "evolution", "splitters", "workers"],
    ["generator", "fitness", "operators"],
    ["evaluation", "streams"],
    ["challenges", "plots"],
    ["experiments"],
    ["cli"],
    ["__init__", "__main__"],
]


def imports(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def run_python(*arguments, cwd, **environment):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


def test_a_module_imports_only_what_the_rows_above_it_offer_and_nothing_private_from_a_library():
    row_of = {part: row for row, parts in enumerate(ROWS) for part in parts}
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports(path):
            top, *rest = name.split(".")
            if top != "deap_mlgen":
                assert not any(part.startswith("_") for part in rest), f"{path} imports {name}"
            elif rest[0] != own:
                assert row_of[rest[0]] < max(row_of[own], 1), f"{path} imports {name}"
                # A kernel may call another package's: `__init__` cannot offer those without loading numba.
                between_kernels = path.stem.endswith("_kernel") and "_kernel." in name
                if row_of[rest[0]] and not between_kernels:
                    assert len(rest) <= 2, f"{path} reaches past an `__init__` for {name}"


def test_importing_and_asking_for_help_load_no_heavy_library(tmp_path):
    result = run_python("-X", "importtime", "-m", "deap_mlgen", "generate", "--help", cwd=tmp_path)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "deap_mlgen.generator" in loaded
    assert not loaded & {"numba", "sklearn", "pandas", "matplotlib", "scipy", "scoop"}


@pytest.mark.parametrize("example", sorted(CHECKOUT.glob("examples/*.py")), ids=lambda path: path.name)
def test_every_example_runs(example, tmp_path):
    assert run_python(example, cwd=tmp_path).stdout
