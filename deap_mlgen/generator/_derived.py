"""What is made from a finished benchmark or hypothesis: more rows, a variant, or a first benchmark."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from .._common.checks import check_integer
from .._common.random import Stream, resolve_seed, stream
from .._common.settings import refuse_unknown
from ..datasets import SPLITS, Dataset, stack_rows
from ..evolution import DEFAULT_TOLERANCE, MEASURES, SHAPES, Target, check_further_targets
from ..hypothesis import Hypothesis, Shape, changed, check_shapes, width_of
from ._assembly import NO_SEARCH, assemble, noisy_labels
from ._benchmark import Benchmark
from ._build import SEARCHING, build
from ._population import CONFIRMING_ROWS, on_new_rows
from ._problem import Problem
from ._request import MAX_BYTES, SETTINGS, Request, check_request
from ._rows import fresh_labels, population_rows, split_inputs, split_rows
from ._search import Search, check_search
from ._twin import check_twin
from .inputs._distributions import DISTRIBUTIONS, Distribution

VARIED = ("cardinality", "dependency", "mean_ir", "frequencies", "max_correlation", "targets", "noise")
# The measures that follow from the labels' frequencies, or nearly so.
_ON_FREQUENCIES = {"cardinality", "density", "frequencies", "mean_ir", "max_ir", "cvir", "scumble", "scumble_cv"}
_SEARCHED = ("shape", "n_faces", "inputs_per_label", "conditional", "n_hidden", "n_irrelevant", "n_redundant")
_SIGMA = 0.3
_MOST_CORRECTIONS, _NEAR_ENOUGH = 5, 0.002


def problem_of(benchmark: Benchmark, purpose: str) -> Problem:
    settings, hypothesis = _settings(benchmark, purpose), benchmark.hypothesis
    if "own_inputs" in settings:
        raise ValueError(f"{purpose} needs new rows, and this benchmark's inputs are your own X, which has no others")
    source = _code(benchmark, "distribution", DISTRIBUTIONS, "Benchmark.load(path, distribution=...)")
    distribution = Distribution(source, settings["n_features"], hypothesis.n_hidden)
    mixtures = benchmark.report.get("inputs", {}).get("mixtures", ())
    return Problem(hypothesis, distribution, not settings["allow_unlabeled"], mixtures)


def sample(benchmark: Benchmark, n_rows: Any, random_state: Any) -> Dataset:
    problem, n_rows = problem_of(benchmark, "sample"), check_rows(benchmark, "n_rows", n_rows)
    X, _, Y = problem.rows(resolve_seed(random_state), (Stream.SAMPLE,), 0, n_rows)
    return Dataset(X, Y, feature_names=benchmark.train.feature_names, label_names=benchmark.train.label_names)


def check_rows(benchmark: Benchmark, name: str, n_rows: Any) -> int:
    row_bytes = 8 * (benchmark.train.n_features + benchmark.hypothesis.n_hidden) + 4 * benchmark.train.n_labels
    return check_integer(name, n_rows, 0, MAX_BYTES // row_bytes, high_name=f"what fits in {MAX_BYTES // 10**9} GB")


def vary(benchmark: Benchmark, random_state: Any, search: Any, progress: Any, changes: dict[str, Any]) -> Benchmark:
    refuse_unknown("vary", changes, VARIED)
    stored, report, hypothesis = _settings(benchmark, "vary"), benchmark.report, benchmark.hypothesis
    if not changes:
        raise ValueError(f"vary needs a target to change: one of {', '.join(VARIED)}")
    if "original" in stored:
        raise ValueError(
            "a twin's correlations fix its other measures; pass its frequencies to generate, and vary that"
        )
    settings: dict[str, Any] = {"fit": "splits"} | {name: stored[name] for name in SETTINGS if name in stored}
    settings["distribution"] = _code(benchmark, "distribution", DISTRIBUTIONS, "Benchmark.load(path, distribution=...)")
    if "noise" not in changes:
        settings["noise"] = _code(benchmark, "noise", ("single_positive", "by_propensity"), "vary(noise=...)")
    earlier = stored["search"] or {"tolerance": None}
    settings |= _style(benchmark)
    settings |= _held(benchmark, changes) | changes
    settings["targets"] = _merged_targets(benchmark, check_further_targets("targets", changes.get("targets", ())))
    if benchmark.source_rows is not None:
        settings["X"] = _own_inputs(benchmark, stored["n_features"])
    if search is None and earlier["tolerance"] not in (None, list(DEFAULT_TOLERANCE)):
        search = Search(tolerance=earlier["tolerance"])
    request = check_request(search := check_search(search), **settings)
    ours, its = ([(n, len(X), Y) for n, X, Y in each.stages] for each in (request, hypothesis))
    if ours != its or (request.X and hypothesis.input_scaling is None):
        raise ValueError("vary needs a hypothesis that reads its inputs as those of generate do, and this one does not")
    rows_seed = report.get("rows_seed", report["seed"])
    same = {name for name in changes if request.settings.get(name) == stored.get(name)} - {"targets"}
    is_noise_felt = any(target._build for target in request.targets)  # by a learner's score
    if changes.keys() <= (same if is_noise_felt else same | {"noise"}):
        varied = _with_noise(benchmark, request, rows_seed)  # a search would move the labels for nothing
    else:
        varied = build(request, search, random_state, progress, start=hypothesis, rows_seed=rows_seed)
    varied.report["varied"] = {"from_seed": report["seed"], "changed": sorted(changes)}
    return varied


def _with_noise(benchmark: Benchmark, request: Request, seed: int) -> Benchmark:
    """Return the same problem and the same rows, with the request's noise."""
    report, splits = copy.deepcopy(benchmark.report), {split: copy.copy(getattr(benchmark, split)) for split in SPLITS}
    report["splits"] = {split: entry.get("clean", entry) for split, entry in report["splits"].items()}
    report["settings"]["noise"] = request.settings["noise"]
    if duel := report.pop("duel", None):  # its gap was measured under the old noise
        for texts in ("notes", "misses"):
            report[texts] = [text for text in report[texts] if f"lead of {duel['winner']} over" not in text]
        report["converged"] = not report["misses"]
    with SEARCHING:
        for split, Y in noisy_labels(benchmark.clean, report["splits"], request, seed).items():
            vars(splits[split])["Y"] = Y.copy()
    varied = replace(benchmark, **splits, hypothesis=benchmark.hypothesis.copy(), report=report)
    vars(varied)["_code"] = benchmark._code | {"noise": request.noise}
    return varied


def lookalike(benchmark: Benchmark, seed: int) -> Problem:
    """Return a problem with the same inputs, frequencies and correlations, whose boundaries are found anew."""
    problem, stored = problem_of(benchmark, "a stream"), benchmark.report["settings"]
    Y = replace(problem, labeled_only=False).many_labels(stream(seed, Stream.FRESH), CONFIRMING_ROWS[0])
    names = ("n_features", "n_faces", "n_hidden", "shape", "inputs_per_label")
    settings = {name: stored[name] for name in names if name in stored} | _style(benchmark)
    settings |= {"distribution": problem.distribution.source, "fit": "population", "n_validation": 0, "n_test": 0}
    request: Any = check_twin(Y.toarray() if hasattr(Y, "toarray") else Y, Search(), **settings, n_train=1)
    found, original = build(request, Search(), seed, False), request.original
    # Redrawing the unlabelled rows raises every frequency by their share, which is not quite the original's.
    for _ in range(_MOST_CORRECTIONS if problem.labeled_only else 0):
        scale = (1 - found.report["fresh"]["unlabeled_share"]) / (1 - original.unlabeled_share)
        wanted = np.where(original.frequencies == 1, 1, np.minimum(original.frequencies * scale, 1))
        if abs(wanted.sum() / request.original.frequencies.sum() - 1) < _NEAR_ENOUGH:
            break
        request = replace(request, original=replace(original, frequencies=wanted))
        found = build(request, Search(), seed, False, start=found.hypothesis)
    return replace(problem_of(found, "a stream"), labeled_only=problem.labeled_only)


def _style(benchmark: Benchmark) -> dict[str, Any]:
    """Return the settings for new shapes, where the benchmark's own came from a user's code."""
    stored = benchmark.report["settings"]
    is_swapped = stored["search"] is None or {"region", "individual"}.intersection(stored["search"]["swapped"])
    if is_swapped or "chosen" in benchmark.report or not set(np.ravel(stored.get("shape", SHAPES))) <= set(SHAPES):
        return {"shape": _ShapesLike(benchmark.hypothesis), "inputs_per_label": None}
    return {}


def _held(benchmark: Benchmark, changes: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that hold each label's frequency, or that let go of it where the change concerns that."""
    stored, asked = benchmark.report["settings"], check_further_targets("targets", changes.get("targets", ()))
    named = {*changes, *(getattr(target.measure, "__name__", None) for target in asked)} & _ON_FREQUENCIES
    cardinality, shares = changes.get("cardinality", stored["cardinality"]), stored.get("frequencies")
    if changes.get("frequencies") is not None:
        total = sum(SETTINGS["frequencies"].check("frequencies", changes["frequencies"]))  # type: ignore[misc]
        return {"mean_ir": None, "cardinality": stored["cardinality"] and total}
    if named - {"cardinality"} or (named and shares is None):
        return {"frequencies": None}
    if shares is None:
        train = benchmark.report["splits"]["train"]
        entry = benchmark.report["fresh"] if stored.get("fit") == "population" else train.get("clean", train)
        shares = entry["label_frequencies"]
    held = np.array(shares)
    for _ in shares if isinstance(cardinality, int | float) else ():  # a share that reaches 1 can take no more
        if abs(held.sum() - cardinality) < 1e-12 or not held[below := held < 1].any():
            break
        held[below] = np.clip(held[below] * (cardinality - np.sum(~below)) / held[below].sum(), 0, 1)
    return {"mean_ir": None, "frequencies": held.tolist()}


def _merged_targets(benchmark: Benchmark, new: tuple[Target, ...]) -> list[Target]:
    """Return the benchmark's further targets, with the new ones in the place of any of the same name."""
    kept = {target.name: target for target in benchmark._code.get("targets", ())}
    kept |= {target.name: target for target in new}
    for stored in benchmark.report["settings"].get("targets", ()):
        if stored["name"] not in kept:
            if stored["measure"] not in MEASURES:
                raise ValueError(
                    f"a file does not hold the measure of the target {stored['name']!r}; pass it in targets="
                )
            kept[stored["name"]] = Target(**stored)
    return list(kept.values())


def _own_inputs(benchmark: Benchmark, width: int) -> Dataset:
    """Return the user's `X`, in its own order and without the columns that were added."""
    order = np.argsort(np.concatenate([(benchmark.source_rows or {})[split] for split in SPLITS]))
    X = stack_rows([getattr(benchmark, split).X for split in SPLITS])[order][:, :width]
    train, names = benchmark.train, benchmark.train.feature_names[:width]
    by_name: dict[str, Any] = {
        what: {name: each for name, each in getattr(train, what).items() if name in names}
        for what in ("categories", "date_formats")
    }
    return Dataset(
        X, np.empty((X.shape[0], 0)), feature_names=names, feature_kinds=train.feature_kinds[:width], **by_name
    )


class _ShapesLike:
    """New shapes for a hypothesis whose own came from code that is not at hand: far replicas of those."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._by_width: dict[int, list[Shape]] = {}
        widths = [len(stage.features + stage.labels) for stage in hypothesis.stages for _ in range(stage.n_labels)]
        for shape, width in zip(hypothesis, widths, strict=True):
            self._by_width.setdefault(width, []).append(shape)

    def __call__(self, n_features: int, rng: np.random.Generator) -> Shape:
        shapes = self._by_width[n_features]
        return changed(shapes[rng.integers(len(shapes))], "perturbed", _SIGMA, rng)


def from_hypothesis(given: Any, random_state: Any, settings: dict[str, Any]) -> Benchmark:
    refuse_unknown("from_hypothesis", settings, SETTINGS.keys() - {*_SEARCHED, "n_labels"})
    if not isinstance(given, list | tuple) or not given:
        raise ValueError(f"hypothesis must be a Hypothesis or a list of shapes, got {given!r:.80}")
    check_shapes(given)
    given = given if isinstance(given, Hypothesis) else Hypothesis(given)
    if given._stages is None and given._n_features is None and not any(map(width_of, given)):
        X = settings.get("X")
        width = settings.get("n_features", Request.n_features) if X is None else np.shape(X)[1]
    elif settings.get("n_features", width := given.n_features) != width:
        raise ValueError(f"n_features={settings['n_features']} contradicts the hypothesis, which takes {width} columns")
    if given.input_scaling is not None and settings.get("X") is None:
        raise ValueError("this hypothesis reads inputs of your own, so pass those as X")
    settings = {"cardinality": None, "dependency": None, "allow_unlabeled": not given.labeled_only} | settings
    if settings.get("fit") == "population":
        settings.setdefault("max_correlation", 1)  # only what is asked for is judged
    seed = resolve_seed(random_state)
    sizes = {"n_labels": len(given), "n_features": width, "n_hidden": given.n_hidden, "n_faces": 1}
    request = check_request(NO_SEARCH, **settings | sizes)
    hypothesis = Hypothesis(
        given,
        stages=given._stages,
        n_features=width,
        input_scaling=given.input_scaling,
        n_hidden=given.n_hidden,
        labeled_only=request.redraws,
    )
    hypothesis._check_stages()
    request.inputs.check()
    targets, problem = request.all_targets(NO_SEARCH), Problem(hypothesis, request.inputs, request.redraws)
    with SEARCHING:
        if request.fits_population:
            targets, rows = on_new_rows(targets, request, seed), population_rows(hypothesis, request, seed)
            fresh = problem.many_labels(stream(seed, Stream.FRESH), CONFIRMING_ROWS[0])
        else:
            inputs = split_inputs(request, seed, hypothesis._visible)
            problem.redraw(inputs.values(), stream(seed, Stream.REDRAW))
            rows, fresh = split_rows(hypothesis, inputs, request, seed), fresh_labels(hypothesis, request, seed)
        benchmark = assemble(rows, fresh, request, targets, None)
    benchmark.report["settings"]["n_faces"] = max(getattr(shape, "_kind", 1) for shape in [*given, None])
    return benchmark


def _settings(benchmark: Benchmark, purpose: str) -> dict[str, Any]:
    if "settings" not in benchmark.report:
        raise ValueError(f"{purpose} needs the settings in the report, and this one has none; see from_hypothesis")
    return benchmark.report["settings"]


def _code(benchmark: Benchmark, name: str, ours: Any, cure: str) -> Any:
    """Return a setting that may be a function of the user's, which only the benchmark that was made here still has."""
    stored = benchmark.report["settings"].get(name, SETTINGS[name].default)
    value = benchmark._code.get(name, stored)
    if isinstance(value, str) and value not in ours:
        raise ValueError(f"this needs the {name} {value}, whose code a file does not hold; give it with {cure}")
    return value
