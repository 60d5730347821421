import io
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn.model_selection import KFold

from deap_mlgen import Dataset, plots
from deap_mlgen.plots._canvas import off_screen

NAMES = ["$5 to $10", r"$\nonsense$", "_hidden", r"a\$b$"]


def pictures(benchmark):
    train = benchmark.train
    named = Dataset(train.X, train.Y, label_names=[*NAMES, "e", "f", "g"])
    scores = pd.DataFrame({"dataset_id": [0, 0, 1, 1], "learner": NAMES[:2] * 2, "micro_f1": [0.1, 0.2, 0.4, 0.3]})
    runs = pd.DataFrame({"search": NAMES * 6, "dataset_id": np.arange(24) // 4, "evaluations_to_target": range(24)})
    sweep = pd.DataFrame(
        {"learner": NAMES * 4, "seed": np.arange(16) // 8, "n_train": np.tile(np.repeat([10, 20], 4), 2)}
    )
    sweep = sweep.assign(dataset_id=np.arange(16) // 4, micro_f1=np.linspace(0, 1, 16))
    duel = dict(zip(("winner", "loser", "score", "chosen"), NAMES, strict=True))
    duel |= {
        "scores": {"winner": [0.5], "loser": [0.4]},
        "gap": 0.1,
        "interval": [0, 1],
        "level": 0.99,
        "confirmed": False,
    }
    return {
        "duel": lambda: plots.plot_duel(replace(benchmark, report={"duel": duel})),
        "sweep": lambda: plots.plot_sweep(sweep, "n_train"),
        "learning_curve": lambda: plots.plot_learning_curve(sweep),
        "critical_difference": lambda: plots.plot_critical_difference(
            runs, "evaluations_to_target", compare="search", higher_is_better=False
        ),
        "ecdf": lambda: plots.plot_ecdf(runs),
        "regions": lambda: plots.plot_regions(replace(benchmark, train=named), labels=NAMES),
        "convergence": lambda: plots.plot_convergence(dict.fromkeys(NAMES, benchmark)),
        "frequencies": lambda: plots.plot_frequencies(named),
        "correlations": lambda: plots.plot_correlations(named),
        "folds": lambda: plots.plot_folds(named, KFold(2)),
        "learners": lambda: plots.plot_learners(scores.assign(kind=np.repeat(NAMES[2:], 2)), color_by="kind"),
    }


@pytest.mark.filterwarnings("ignore:no pair can differ")
@pytest.mark.parametrize("kind", [name.removeprefix("plot_") for name in plots.__all__ if name != "plot_probabilities"])
def test_names_are_shown_as_they_are_and_no_setting_changes(kind, small_benchmark):
    before, file = dict.copy(matplotlib.rcParams), io.BytesIO()
    with off_screen():
        figure = pictures(small_benchmark)[kind]().figure
    assert dict.copy(matplotlib.rcParams) == before
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    texts = [text.text or "" for text in ElementTree.fromstring(file.getvalue()).iterfind(".//{*}text")]
    assert [name for name in NAMES if not any(name in text for text in texts)] == []


@pytest.mark.filterwarnings("ignore:no pair can differ")
@pytest.mark.parametrize("kind", ["ecdf", "median_curves", "convergence", "sweep", "critical_difference"])
def test_a_name_that_lists_settings_is_shown_whole_and_inside_the_figure(kind):
    names = [f"select=tournament(tournsize=3) mate=uniform(indpb=0.{n}) mutate=near_replica ngen=9" for n in range(10)]
    rows = pd.DataFrame({"search": names * 6, "dataset_id": np.arange(60) // 10, "micro_f1": np.arange(1, 61)})
    rows = rows.assign(learner=rows.search, n_train=rows.dataset_id, seed=0, run=0, stage=0)
    for name in ("evaluations_to_target", "spent", "best_loss", "median", "lower", "upper"):
        rows[name] = rows.micro_f1
    with off_screen():
        ax = getattr(plots, f"plot_{kind}")(rows, *["n_train"] * (kind == "sweep"))
    FigureCanvasAgg(ax.figure).draw()
    texts = ax.get_legend().get_texts() if ax.get_legend() else ax.texts
    assert {" ".join(text.get_text().split()[:4]) for text in texts} == set(names)
    corners = [corner for text in texts for corner in text.get_window_extent().corners()]
    assert all(ax.figure.bbox.contains(*corner) for corner in corners)


@pytest.mark.parametrize("n_labels", [53, 1000])
@pytest.mark.parametrize("kind", ["frequencies", "correlations", "folds"])
def test_ticks_neither_collide_nor_leave_the_figure(kind, n_labels):
    Y = np.random.default_rng(0).random((60, n_labels)) < 0.2
    frame = pd.DataFrame(Y, columns=[f"a label with a very long name, number {label}" for label in range(n_labels)])
    with off_screen():
        ax = getattr(plots, f"plot_{kind}")(frame, *[KFold(2)] * (kind == "folds"))
    FigureCanvasAgg(ax.figure).draw()
    boxes = [text.get_window_extent() for text in ax.get_xticklabels()]
    assert len(boxes) == (53 if n_labels == 53 else 6)
    assert all(left.x1 <= right.x0 for left, right in pairwise(boxes))
    assert all(ax.figure.bbox.contains(*box.min) and ax.figure.bbox.contains(*box.max) for box in boxes)


@pytest.mark.parametrize("format", ["pdf", "svg", "png"])
def test_invisible_and_control_characters_break_no_format(format, ax):
    names = ["\ufeffa", "a", "b\u202ec", "\x00\x1b\ud800", "\u200b\u2028\xad"]
    plots.plot_frequencies(pd.DataFrame([[1] * 5], columns=pd.Index(names, dtype=object)), ax=ax)
    ax.figure.savefig(io.BytesIO(), format=format)
    assert [text.get_text() for text in ax.get_xticklabels()][:3] == ["a [0]", "a [1]", "bc"]


def test_a_character_comes_from_another_font_and_one_that_none_has_is_reported(ax):
    plots.plot_frequencies(pd.DataFrame([[1, 0]], columns=["\N{MATHEMATICAL SCRIPT CAPITAL A}", "\U0003fff0"]), ax=ax)
    with pytest.warns(UserWarning, match="missing from") as caught:
        ax.figure.savefig(io.BytesIO(), format="png")
    assert {str(warning.message).split()[1] for warning in caught} == {str(0x3FFF0)}
