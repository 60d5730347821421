"""Makes the stored baselines of searches-1 again, in about ten minutes. It resumes, and CMA-ES needs `pip install cma`.

python benchmarks/search_baselines.py [--n-jobs N] [--store] [BASELINE ...]

It prints each setting's successes, and how many runs equal the stored ones. `--store` replaces those.
"""

import argparse
import os
import warnings
from pathlib import Path

import pandas as pd

from deap_mlgen.experiments import SUITE_FOLDER, Results, load_results, run_experiment
from deap_mlgen.suites._instances import read_definition
from deap_mlgen.suites._learners import read_baselines
from deap_mlgen.suites._searches import suite_spec

BASELINES = {name: name for name in ("random", "one_plus_one", "paper", "paper-long", "tuned")}
BASELINES["CMA-ES"] = "hansen_cma:cma_es"
LIBRARIES = ("deap-mlgen", "python", "numpy", "numba", "deap", "cma")


def points_of(results: Results) -> pd.DataFrame:
    """Return each run's best loss at each improvement and at its end."""
    settings = pd.DataFrame([{"setting": name, **each} for name, each in read_definition()["settings"].items()])
    runs = results.table[["dataset_id", "n_labels", "n_faces", "dependency"]].merge(settings)
    points = results.curves().merge(runs)
    return points[["search", "setting", "n_labels", "repeat", "problem_id", "spent", "best_loss"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baselines", nargs="*", default=list(BASELINES))
    parser.add_argument("--n-jobs", type=int, default=1)
    parser.add_argument("--store", action="store_true")
    arguments = parser.parse_args()
    if arguments.store and arguments.baselines != list(BASELINES):
        parser.error("--store needs every baseline")
    os.chdir(Path(__file__).parent)  # where workers look for hansen_cma
    warnings.filterwarnings("ignore", ".* missed their targets")

    parts, versions = [], {}
    for name in arguments.baselines:
        folder = Path("results", "searches-1", name)
        run_experiment(suite_spec(BASELINES[name], None, name, "*"), folder, n_jobs=arguments.n_jobs, progress=True)
        results = load_results(folder)
        if not results.complete:
            raise SystemExit(f"{name} failed; see {folder.absolute() / 'failures.txt'}")
        print(f"{name}: {results.table['generate_seconds'].sum():.0f} s")
        parts.append(points_of(results))
        versions |= results.versions
    points = pd.concat(parts)
    if arguments.store:
        used = ", ".join(f"{library} {versions[library]}" for library in LIBRARIES)
        packing = {"method": "gzip", "mtime": 0}
        points.assign(versions=used).to_csv(SUITE_FOLDER / "searches-1.csv.gz", index=False, compression=packing)

    ends = points.drop_duplicates(["search", "setting", "repeat"], keep="last")
    successes = (ends["best_loss"] < 1).groupby([ends["setting"], ends["search"]], sort=False).sum().unstack()
    print(successes.sort_values(list(successes), ascending=False).to_string())
    print(f"{len(ends.merge(read_baselines('searches-1')))} of {len(ends)} runs end as the stored ones do")


if __name__ == "__main__":
    main()
