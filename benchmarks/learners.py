"""The four learners of Table 3 against another version of the package, on the same datasets, in CPU seconds.

Usage: python benchmarks/learners.py PYTHON, where PYTHON runs the other version. It takes about ten minutes.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from _common import LABEL_COUNTS, recorder

# isort: split
import numpy as np

from deap_mlgen import Search, generate
from deap_mlgen.datasets import SPLITS

# Both versions run this, on plain arrays, since the other may not open today's files.
RUN = """
import hashlib, json, sys, time
import numpy as np
from deap_mlgen import Dataset
from deap_mlgen.evaluation import holdout
arrays = list(np.load(sys.argv[1]).values())
splits = [Dataset(X, Y) for X, Y in zip(arrays[::2], arrays[1::2])]
holdout([Dataset(split.X, split.Y[:, :3]) for split in splits], "ecc")  # compiles
outcome = {}
for learner in ("br", "brg", "ecc", "eccg"):
    start = time.process_time()
    (fold,) = holdout(splits, learner, random_state=0).folds
    seconds = time.process_time() - start
    everything = repr((fold.scores, fold.params, fold.validation_scores)).encode() + fold.predictions.tobytes()
    outcome[learner] = seconds, hashlib.sha256(everything).hexdigest()
print(json.dumps(outcome))
"""


def settings():
    """Yield a random setting of the paper's grid for each number of labels and each recipe."""
    source = np.random.default_rng(0)
    for number, (n_labels, recipe) in enumerate((n, recipe) for n in LABEL_COUNTS for recipe in ("paper", "tuned")):
        kind = [{"n_faces": 1}, {"n_faces": 5}, {"n_faces": 1}, {"n_faces": 5}, {"conditional": True}][number % 5]
        targets = {"cardinality": 1.25 + 0.5 * int(source.integers(9)), "dependency": int(source.integers(1, 6)) / 10}
        if "conditional" in kind:
            targets = {"cardinality": 2.5 + 0.5 * int(source.integers(6)), "dependency": 0.3}
        yield recipe, {"n_labels": n_labels, **kind, **targets, "noise": float(source.choice([0, 0.01]))}


def run(python, path):
    return json.loads(subprocess.check_output([python, "-c", RUN, path], cwd=path.parent))


def main():
    record, rows = recorder("learners"), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.npz")
        for recipe, setting in settings():
            benchmark = generate(**setting, search=Search(recipe), random_state=1)
            splits = [getattr(benchmark, split) for split in SPLITS]
            np.savez(path, *(array for split in splits for array in (split.X, split.Y)))
            ours, theirs = run(sys.executable, path), run(sys.argv[1], path)
            for learner, (seconds, digest) in ours.items():
                times = {"seconds": seconds, "other_seconds": theirs[learner][0]}
                rows.append(
                    record(recipe=recipe, **setting, learner=learner, **times, same=digest == theirs[learner][1])
                )
            print(rows[-1], flush=True)
    for learner in (*ours, None):
        own = [row for row in rows if learner in (None, row["learner"])]
        seconds, other = (sum(row[name] for row in own) for name in ("seconds", "other_seconds"))
        same = f"{sum(row['same'] for row in own)} of {len(own)} identical"
        print(f"{learner or 'all':5} {seconds:6.1f} s against {other:6.1f} s: {other / seconds:.2f} times; {same}")


if __name__ == "__main__":
    main()
