import os
import random

import numpy as np
import pytest
from hypothesis import settings

from deap_mlgen import generate

# pytest starts a worker for each core after it has read this file, so each of them should use one thread.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _seed_global_random():
    random.seed(0)
    np.random.seed(0)


@pytest.fixture
def X():
    return np.random.default_rng(0).random((200, 6))


@pytest.fixture(scope="session")
def small_benchmark():
    return generate(7, cardinality=2.5, dependency=0.3, conditional=True, noise=0.02, fit="splits", random_state=0)
