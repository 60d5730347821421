"""Other shapes, inputs and targets: python benchmarks/shapes.py [--seed N] [--share S] [PART ...]"""

import argparse
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np
from _common import cpu_timed, on_target, random_settings, recorder, warm_up

from deap_mlgen import Shape, Target, generate

STYLES = {
    "pyramid": (60, {}),
    "ball": (60, {"shape": "ball"}),
    "box": (60, {"shape": "box"}),
    "mixture": (60, {"shape": ["pyramid", "ball", "box"]}),
    "three-inputs": (30, {"inputs_per_label": 3}),
    "normal": (30, {"distribution": "normal"}),
    "clusters": (30, {"distribution": "clusters"}),
}
TARGETS = [("n_labelsets", count, 0.05 * count) for count in (120, 200, 280)]
TARGETS += [("scumble", value, 0.01) for value in (0.02, 0.08, 0.15)]
USUAL = {"n_labels": 25, "cardinality": 3, "dependency": 0.3}


@dataclass(frozen=True)
class Slab(Shape):
    normal: np.ndarray
    offset: float
    half_width: float

    def depth(self, X):
        return self.half_width - np.abs(X @ self.normal - self.offset)

    def grown(self, amount):
        return replace(self, half_width=self.half_width + amount)

    def perturbed(self, sigma, rng):
        noise = rng.normal(0, sigma, len(self.normal) + 1)
        return Slab(self.normal + noise[1:], self.offset + noise[0] + noise[1:].sum() / 2, self.half_width)


def new_slab(n_features, rng):
    normal = rng.normal(size=n_features) / np.sqrt(n_features)
    return Slab(normal, normal @ rng.random(n_features), 0.05)


def by_hand(name, Y):
    """The two measures by their definitions, and not by the package's own code."""
    if name == "n_labelsets":
        return len(np.unique(Y, axis=0))
    ratios = [Y.sum(axis=0).max() / Y.sum(axis=0)[row == 1] for row in Y]
    return mean(1 - np.exp(np.log(row).mean()) / row.mean() if len(row) else 0 for row in ratios)


def summarise(record, part, runs, baseline=None):
    """Each run is its settings and a further check. Return the seconds of each."""
    rows = []
    for setting, check in runs:
        benchmark, seconds = cpu_timed(generate, fit="splits", **setting)
        hit = on_target(benchmark, setting["cardinality"], setting["dependency"]) and bool(check(benchmark))
        shown = {name: setting[name] for name in (*USUAL, "random_state")}
        unlabeled = 1 - benchmark.train.Y.any(axis=1).mean()
        rows.append(record(part=part, **shown, on_target=hit, unlabeled=unlabeled, seconds=seconds))
    times = [row["seconds"] for row in rows]
    ratio = f", {sum(times) / sum(baseline[: len(times)]):.2f} times the pyramids'" if baseline else ""
    print(
        f"{part}: {sum(row['on_target'] for row in rows)} of {len(rows)} on target; "
        f"{mean(row['unlabeled'] for row in rows):.1%} unlabelled; {mean(times):.2f} CPU s{ratio}",
        flush=True,
    )
    return times


def main(seed: int, share: float, parts: list[str]) -> None:
    record, pyramids = recorder("shapes"), None
    warm_up()
    generate(4, cardinality=1.5, dependency=0.3, shape=["ball", "box"], targets=[Target(*TARGETS[0][:1], 9, 9)])
    for name, (count, style) in STYLES.items():
        if name in parts:
            runs = [(each | style, lambda _: True) for each in random_settings(round(count * share), seed)]
            times = summarise(record, name, runs, pyramids)
            pyramids = times if name == "pyramid" else pyramids
    usual = [USUAL | {"random_state": 1000 * seed + run} for run in range(round(10 * share))]
    compiled = summarise(record, "25 pyramids", [(each, lambda _: True) for each in usual])
    if "own" in parts:
        summarise(record, "own shape", [(each | {"shape": new_slab}, lambda _: True) for each in usual], compiled)
    for name, value, tolerance in TARGETS if "targets" in parts else ():
        targets = {"targets": [Target(name, value, tolerance)]}

        def is_met(benchmark, name=name, value=value, tolerance=tolerance):
            return abs(by_hand(name, benchmark.train.Y) - value) <= tolerance + 1e-9

        summarise(record, f"{name} {value}", [(each | targets, is_met) for each in usual], compiled)
    if "own" in parts:
        targets = {"targets": [Target(lambda Y: np.mean(Y.sum(axis=1) == 1), 0.4, 0.01)]}
        runs = [
            (each | targets, lambda found: abs(np.mean(found.train.Y.sum(axis=1) == 1) - 0.4) < 0.011) for each in usual
        ]
        summarise(record, "own target", runs, compiled)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*STYLES, "own", "targets"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--share", type=float, default=1, help="of the settings to run")
    arguments = parser.parse_args()
    main(arguments.seed, arguments.share, arguments.parts)
