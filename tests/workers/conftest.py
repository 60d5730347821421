import sys

import pytest
from experiment_lab import Lab


@pytest.fixture
def lab(tmp_path):
    if sys.platform != "linux":
        pytest.skip("processes are watched through /proc")
    folder = tmp_path / "a lab's folder"  # a remote shell must not split or unquote it
    folder.mkdir()
    lab = Lab(folder)
    yield lab
    lab.close()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The rows of the lab's spec, from one process that nothing happened to."""
    lab = Lab(tmp_path_factory.mktemp("undisturbed"))
    lab.run()
    lab.close()
    return lab.rows()
