"""Which kind of chain agrees better with Tables 3 and 4 of Luaces et al.: one that passes on 0 or 1, or a probability?

Usage: python benchmarks/chains.py [KIND ...]; by default all kinds. A rerun does only what results/chains.jsonl lacks.
The two kinds are fitted alike, so each chain is fitted once. Each kind then chooses its own C and gamma.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

from _common import cpu_timed

# isort: split
import pandas as pd
from scipy.stats import wilcoxon
from sklearn.metrics import f1_score

from deap_mlgen import Search, experiments, generate
from deap_mlgen._common.learners import COSTS, GAMMAS
from deap_mlgen.classifiers import N_CHAINS, draw_orders, fit_svm_path
from deap_mlgen.evaluation import holdout

RESULTS = Path(__file__).parent / "results" / "chains.jsonl"
PUBLISHED = Path(experiments.__file__).parent / "studies" / "published" / "luaces-tables3-4.csv"
CELL = ["kind", "noise", "n_labels"]
METHODS = ("predict", "predict_proba")
KINDS = {"conditional": {"conditional": True}, "linear": {"n_faces": 1}, "nonlinear": {"n_faces": 5}}
# Four of Table 4's six cardinalities, with the same mean, and the middle of Table 3's. A setting's place is its seed.
SETTINGS = [("conditional", n_labels, cardinality) for cardinality in (3.5, 4, 2.5, 5) for n_labels in (10, 25, 50)]
SETTINGS += [("linear", 50, 3.25), ("nonlinear", 50, 3.25)]


def micro_f1(model, split):
    return 100 * f1_score(split.Y.ravel(), model.predict(split.X).ravel())


def tuned_chains(benchmark, gammas, seed):
    """Return each kind's test score, with the settings that it did best with on the validation rows."""
    train = benchmark.train
    orders = draw_orders(train.n_labels, N_CHAINS, seed)
    best = dict.fromkeys(METHODS, (-1.0, None))
    for gamma in gammas:
        path = fit_svm_path(train.X, train.Y, COSTS, gamma, orders, 1)
        for index in range(len(COSTS)):
            for method in METHODS:
                model = replace(path.at(index), chain_method=method)
                value = micro_f1(model, benchmark.validation)
                if value > best[method][0]:
                    best[method] = value, model
    return {method: micro_f1(model, benchmark.test) for method, (_, model) in best.items()}


def scores_of(benchmark, seed):
    scores = {name: 100 * holdout(benchmark, name, random_state=seed).scores["micro_f1"] for name in ("br", "brg")}
    for name, gammas in (("ecc", [None]), ("eccg", GAMMAS)):
        scores |= {f"{name}_{method}": value for method, value in tuned_chains(benchmark, gammas, seed).items()}
    return scores


def run(kinds):
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.touch()
    done = {json.loads(line)["seed"] for line in RESULTS.read_text().splitlines()}
    for seed, (kind, n_labels, cardinality) in enumerate(SETTINGS):
        if seed in done or kind not in kinds:
            continue
        targets = {"cardinality": cardinality, "dependency": 0.3, **KINDS[kind]}
        clean, search_seconds = cpu_timed(generate, n_labels, search=Search("paper-long"), random_state=seed, **targets)
        lines = []
        for noise, benchmark in ((0, clean), (0.01, clean.vary(noise=0.01, random_state=seed))):
            scores, seconds = cpu_timed(scores_of, benchmark, seed)
            row = {"seed": seed, "kind": kind, "noise": noise, "n_labels": n_labels, "cardinality": cardinality}
            lines.append(json.dumps(row | scores | {"search_seconds": search_seconds, "seconds": seconds}) + "\n")
        with RESULTS.open("a") as file:
            file.writelines(lines)


def show():
    rows = pd.read_json(RESULTS, lines=True)
    ours = rows.groupby(CELL).mean().filter(regex="^(br|ecc)")
    paper = pd.read_csv(PUBLISHED, index_col=CELL).loc[ours.index]
    print(ours.assign(datasets=rows.groupby(CELL).size()).round(1).to_string())
    # The datasets are not the paper's, so a chain is judged by its lead over binary relevance with the same kernel.
    leads = {}
    for chain, relevance in (("ecc", "br"), ("eccg", "brg")):
        leads[chain, "paper"] = paper[chain] - paper[relevance]
        leads |= {(chain, method): ours[f"{chain}_{method}"] - ours[relevance] for method in METHODS}
    leads = pd.DataFrame(leads)
    print("\nLeads over binary relevance", leads.round(2).to_string(), sep="\n")
    for chain in ("ecc", "eccg"):
        errors = leads[chain][list(METHODS)].sub(leads[chain, "paper"], axis=0).abs()
        print(f"\nMean distance from the paper's lead, {chain}", errors.groupby("kind").mean().round(2), sep="\n")
    print("\nWins, ties and losses of eccg against brg, on conditional labels")
    for noise, group in rows[rows.kind == "conditional"].groupby("noise"):
        for method in METHODS:
            lead = group[f"eccg_{method}"] - group.brg
            record = f"{(lead > 0).sum()}-{(lead == 0).sum()}-{(lead < 0).sum()}"
            print(f"noise {noise:g}, {method}: {record}, by {lead.mean():+.2f}, p = {wilcoxon(lead).pvalue:.2g}")


if __name__ == "__main__":
    run(sys.argv[1:] or KINDS)
    show()
