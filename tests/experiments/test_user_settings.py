import pytest
from sklearn.linear_model import LogisticRegression

from deap_mlgen.experiments.run._experiment import Experiment
from deap_mlgen.experiments.spec._learners import load_evaluation

GENERATE = "[generate]\nn_labels = 4\ncardinality = 2\ndependency = 0.3\n"
LEARNER = """
from sklearn.base import BaseEstimator
from deap_mlgen.classifiers import MLkNN

def make():
    from lib.sub.helper import K
    return MLkNN(K)

class Hides(BaseEstimator):
    def __init__(self, k=1):
        self._k = k
    fit = predict = print
"""


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "lib/sub").mkdir(parents=True)
    for name, text in {
        "mine.py": LEARNER,
        "lib/sub/helper.py": "K = 3",
        "lib/k.txt": "1",
        "lib/sub/k.txt": "2",
    }.items():
        (tmp_path / name).write_text(text)

    def digest(learner="'mine:make'"):
        text = f"depends = ['lib/k.txt', 'lib/sub/k.txt']\n{GENERATE}[evaluate]\nlearners = [{learner}]"
        (tmp_path / "spec.toml").write_text(text)
        return Experiment(tmp_path / "spec.toml", None, None).plan.digest

    return digest


def test_a_module_in_nested_plain_folders_and_files_of_one_name_are_each_followed(plan, tmp_path):
    digests = [plan(), plan()]
    (tmp_path / "lib/sub/helper.py").write_text("K = 5")
    digests.append(plan())
    (tmp_path / "lib/k.txt").write_text("2")
    (tmp_path / "lib/sub/k.txt").write_text("1")
    assert len({*digests, plan()}) == 3


@pytest.mark.parametrize(
    ("learner", "words"),
    [("'mine:Hides'", "Hides cannot be copied"), ("{ name = 'mlknn', params = { n_neighbors = 0 } }", "n_neighbors")],
)
def test_a_learner_that_cannot_work_is_refused_before_any_work(learner, words, plan):
    with pytest.raises(ValueError, match=words):
        plan(learner)


def test_whole_numbers_as_keys_reach_the_estimator_as_numbers():
    def read(weights):
        learner = {"name": "weighted", "factory": LogisticRegression, "params": {"class_weight": weights}}
        spec = {"generate": {"n_labels": 4, "cardinality": 2, "dependency": 0.3}, "evaluate": {"learners": [learner]}}
        return load_evaluation(Experiment(spec, None, None).tasks[-1].evaluation)["learner"]

    assert read({0: 1, 1: 5}).class_weight == {0: 1, 1: 5}
    with pytest.raises(ValueError, match="text or whole numbers"):
        read({0.5: 1})


def test_operators_with_bound_parameters_go_beside_a_users_own(tmp_path):
    (tmp_path / "ops.py").write_text(
        "from functools import partial\nfrom deap import tools\n\npair = partial(tools.selTournament, tournsize=2)\n\n"
        "def same(individual):\n    return (individual,)\n"
    )
    search = "[search]\nselect = ['tournament', 'ops:pair']\nmate = 'uniform'\nmutate = 'ops:same'\n"
    (tmp_path / "spec.toml").write_text(GENERATE + search)
    assert len(Experiment(tmp_path / "spec.toml", None, None).tasks) == 2
