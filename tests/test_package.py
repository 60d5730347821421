import os
import subprocess
import sys
from pathlib import Path

import pytest
from structure import import_cycles, imports, modules, private_uses, shared_class_names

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
    ["suites"],
    ["cli"],
    ["__init__", "__main__"],
]


def run_python(*arguments, cwd, **environment):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


def test_a_module_imports_only_what_the_rows_above_it_offer_and_nothing_private_from_a_library():
    row_of = {part: row for row, parts in enumerate(ROWS) for part in parts}
    for module in modules(PACKAGE):
        own = module.part
        for name in imports(module):
            top, *rest = name.split(".")
            if top != "deap_mlgen":
                assert not any(part.startswith("_") for part in rest), f"{module.name} imports {name}"
            elif rest[0] != own:
                assert row_of[rest[0]] < max(row_of[own], 1), f"{module.name} imports {name}"
                # A kernel may call another package's: `__init__` cannot offer those without loading numba.
                between_kernels = module.name.endswith("_kernel") and "_kernel." in name
                if row_of[rest[0]] and not between_kernels:
                    assert len(rest) <= 2, f"{module.name} reaches past an `__init__` for {name}"


def test_no_modules_import_each_other_in_a_cycle():
    assert import_cycles(PACKAGE) == []


def test_no_module_uses_another_packages_private_members():
    assert private_uses(PACKAGE) == []


def test_no_two_classes_share_a_name():
    assert shared_class_names(PACKAGE) == []


def small_package(folder, user):
    """Write a package in which `lower` defines a class and imports `upper.user`, whose source is given."""
    sources = {
        "lower/__init__.py": "from .base import Base",
        "lower/base.py": """
_LIMIT = 1
class Base:
    rows: int
    def __init__(self):
        self._cache = self._build()
    def _build(self):
        from ..upper import user
""",
        "lower/other.py": "",
        "upper/__init__.py": "",
        "upper/user.py": user,
    }
    for name, source in sources.items():
        path = folder / "small" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    return folder / "small"


@pytest.mark.parametrize(
    ("rule", "source"),
    [
        (import_cycles, "from ..lower import Base"),
        (import_cycles, "def late():\n    import small.lower.base"),
        (import_cycles, "from ..lower.other import anything  # runs lower's __init__"),
        (import_cycles, "if TYPE_CHECKING:\n    pass\nelse:\n    from ..lower import Base"),
        (private_uses, "from ..lower.base import _LIMIT"),
        (private_uses, "base._cache"),
        (private_uses, "getattr(base, '_build', None)"),
        (private_uses, "vars(base)['rows'] = 3"),
        (private_uses, "class Child(Base):\n    def _build(self): pass"),
        (shared_class_names, "class Base: pass"),
        (shared_class_names, "class _Base: pass"),
    ],
)
def test_each_rule_finds_a_breach(rule, source, tmp_path):
    breaches = rule(small_package(tmp_path, source))
    assert breaches
    assert all("small.upper.user" in breach for breach in breaches)


def test_the_rules_allow_imports_for_types_and_a_packages_own_private_members(tmp_path):
    source = """
if TYPE_CHECKING:
    from ..lower import Base
class Own:
    _size = 1
print(Own()._size, base.rows, pair._replace)
"""
    root = small_package(tmp_path, source)
    assert import_cycles(root) == private_uses(root) == shared_class_names(root) == []


def test_importing_and_asking_for_help_load_no_heavy_library(tmp_path):
    result = run_python("-X", "importtime", "-m", "deap_mlgen", "generate", "--help", cwd=tmp_path)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "deap_mlgen.generator" in loaded
    assert not loaded & {"numba", "sklearn", "pandas", "matplotlib", "scipy", "scoop"}


@pytest.mark.parametrize("example", sorted(CHECKOUT.glob("examples/*.py")), ids=lambda path: path.name)
def test_every_example_runs(example, tmp_path):
    assert run_python(example, cwd=tmp_path).stdout
