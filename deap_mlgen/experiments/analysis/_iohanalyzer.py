"""Searches in IOHprofiler's format, which IOHanalyzer and IOHinspector read."""

import json
from typing import Any

import pandas as pd

FOLDER = "iohanalyzer"
_FORMAT_OF = "0.3.18"  # the release of IOHexperimenter whose files these are like


def iohprofiler_files(runs: pd.DataFrame, points: pd.DataFrame) -> dict[str, str]:
    """Return the text of each file, by its path. A setting is a function, its labels the dimension, a repeat a run."""
    # The loss starts afresh at each conditional stage or repair, and the last of them is the result's.
    points = points[points["run"] == points.groupby("dataset_id")["run"].transform("max")]
    curves = points.groupby("dataset_id")
    starts = runs["dataset_id"].map(curves["best_loss"].first())
    runs = runs.assign(worst=starts.groupby(runs["setting"]).transform("max"))
    functions = {setting: number for number, setting in enumerate(runs["setting"].unique(), 1)}
    files = {}
    for number, (search, own) in enumerate(runs.groupby("search", sort=False), 1):
        for setting, group in own.groupby("setting", sort=False):
            function = functions[setting]
            dimension = int(group["n_labels"].iloc[0])
            path = f"data_f{function}/IOHprofiler_f{function}_DIM{dimension}.dat"
            texts, entries = zip(
                *(_log(run, curves.get_group(run.dataset_id)) for run in group.itertuples()), strict=True
            )
            files[f"{FOLDER}/search-{number}/{path}"] = "".join(texts)
            index = {
                "version": _FORMAT_OF,
                "suite": "deap-mlgen",
                "function_id": function,
                "function_name": setting,
                "maximization": False,
                "algorithm": {"name": search, "info": "a search of deap-mlgen"},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": [{"dimension": dimension, "path": path, "runs": entries}],
            }
            files[f"{FOLDER}/search-{number}/IOHprofiler_f{function}.json"] = json.dumps(index, indent=1) + "\n"
    return files


def _log(run: Any, curve: pd.DataFrame) -> tuple[str, dict[str, Any]]:
    # Readers find a run's start by a line for evaluation 1, but a loss is known only when a generation has ended.
    known = curve.set_index("spent")["best_loss"]
    losses = {1: float(run.worst)} | known.to_dict()
    text = "evaluations raw_y\n" + "".join(f"{spent} {loss!r}\n" for spent, loss in losses.items())
    return text, {
        "instance": int(run.repeat) + 1,
        "evals": int(run.spent),
        "best": {"evals": int(known.idxmin()), "y": known.min(), "x": []},
    }
