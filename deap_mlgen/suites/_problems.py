"""The suites' problems, by name."""

from .._common.checks import check_choice
from .._version import __version__
from ..experiments import LEARNER_SUITES, find_problems, load_problem
from ..generator import Benchmark
from ._instances import SEARCH_SUITE, read_definition


def names(suite: str) -> list[str]:
    """Return the names of the problems of "learners-1" or "searches-1"."""
    if check_choice("suite", suite, (*LEARNER_SUITES, SEARCH_SUITE)) == SEARCH_SUITE:
        return list(read_definition()["settings"])
    return list(find_problems(suite))


def load(suite: str, name: str) -> Benchmark:
    """Return a problem of "learners-1". It has the same rows on every machine and in every release.

    Raises:
        ValueError: for an unknown suite or name, or rows that do not have their checksum.
    """
    return load_problem(suite, name)


def citation(suite: str) -> str:
    return (
        f"The deap-mlgen developers (2026). The suite {suite}, in deap-mlgen {__version__}: multilabel benchmark data "
        "as a DEAP plugin. Its generator follows O. Luaces, J. Díez, J. J. del Coz, J. Barranquero and A. Bahamonde, "
        "Synthetic Datasets for Sound Experimental Evaluation of Multilabel Classifiers."
    )
