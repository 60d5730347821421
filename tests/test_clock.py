"""Reported times, on a clock that the test winds."""

import time

import numba
import numpy as np
import pytest
from numba.core import event
from sklearn.neighbors import KNeighborsClassifier

from deap_mlgen import Search
from deap_mlgen._common.clock import working_seconds
from deap_mlgen.evaluation import cross_validate
from deap_mlgen.experiments.run import _tasks
from deap_mlgen.experiments.spec._plan import GENERATE, Task
from deap_mlgen.experiments.store._folder import Store


@pytest.fixture
def work(monkeypatch):
    """Return a function that takes one second, and an hour more to compile. No other time passes."""
    now = [0.0]

    class Slow(event.Listener):
        def on_start(self, _):
            now[0] += 3600

        def on_end(self, _):
            pass

    def work(*_):
        with event.install_listener("numba:compile", Slow()):
            numba.njit(lambda: 1)()
        now[0] += 1

    working_seconds()
    monkeypatch.setattr("deap_mlgen._common.clock._clock._lost", 0.0)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    return work


def test_a_learners_times_leave_out_compilation(work):
    class Compiled(KNeighborsClassifier):
        def fit(self, X, Y):
            work()
            return super().fit(X, Y)

        def predict(self, X):
            work()
            return super().predict(X)

    X = np.random.default_rng(0).random((20, 2))
    result = cross_validate((X, X > 0.5), Compiled(), cv=2, random_state=0)
    assert (result.fit_seconds, result.predict_seconds) == (2, 2)


def test_a_searchs_time_leaves_out_compilation(work, monkeypatch, tmp_path):
    monkeypatch.setattr(_tasks, "load_search", lambda _: Search("paper", ngen=1, population_size=4, configure=work))
    monkeypatch.setattr(_tasks, "_warm_up", lambda _: None)  # it would freeze pytest's own objects
    task = Task("id", GENERATE, 0, {"n_labels": 3, "cardinality": 1, "dependency": 0.3}, None, None, ())
    assert _tasks.compute(task, Store(tmp_path), None)[0]["generate_seconds"] == 1
