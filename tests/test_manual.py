import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from deap_mlgen.cli import main
from deap_mlgen.cli._main import make_parser

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
# A reader follows these from top to bottom, so their commands are run. Other pages' commands need the reader's files.
WALKTHROUGHS = ("getting-started", "tutorial-")
OPENS_PORTS = {"--scoop", "--hostfile", "--dask"}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(CHECKOUT).as_posix())


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = re.findall(r"(?:^|&& )deap-mlgen (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def anchors(page):
    """Name the headings as GitHub does, which numbers the repeated ones."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{name}-{names[:i].count(name)}" if name in names[:i] else name for i, name in enumerate(names)}


def run_python(*arguments, cwd):
    result = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_api_reference_is_current():
    render = runpy.run_path(CHECKOUT / "docs" / "make_api.py")["render"]
    assert (CHECKOUT / "docs" / "api.md").read_text() == render(), "run python docs/make_api.py"


def test_the_index_has_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)\)", (CHECKOUT / "docs" / "README.md").read_text()))
    assert linked == {page.name for page in CHECKOUT.glob("docs/*.md")} - {"README.md"}


@every_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_command_has_valid_flags():
    parser = make_parser()
    for page in PAGES:
        for words in commands(page):
            assert parser.parse_known_args(words)[1] == [], page.name


@every_page
def test_the_examples_on_a_page_run(page, tmp_path):
    scripts, specs = blocks(page, "python"), blocks(page, "toml")
    for block in scripts + specs:
        if name := re.match(r"# (\w+\.(?:py|toml))\n", block):  # the reader is asked to save it
            (tmp_path / name[1]).write_text(block)
    for spec in specs:
        (tmp_path / "spec.toml").write_text(spec)
        assert main(["experiment", str(tmp_path / "spec.toml"), "--output", str(tmp_path / "plan"), "--dry-run"]) == 0
    if page.name.startswith(WALKTHROUGHS):
        for words in commands(page):
            if not OPENS_PORTS & set(words):
                run_python("-m", "deap_mlgen", *words, cwd=tmp_path)
    if scripts:
        run_python("-c", "\n".join(scripts), cwd=tmp_path)
