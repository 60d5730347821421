"""The file from which a killed search continues to the very same result."""

import copy
import math
import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import NDArray

from ..._common.archive import Format, from_json, read_archive, reporting_damage, to_json, write_archive
from ..._common.files import PathLike, check_path, check_writable
from ...hypothesis import Hypothesis, Jitter, Shape, form_of, pack_shapes, shape_key, unpack_shapes
from .._evaluation import Effort, evaluate_all, evaluate_seeded, is_noisy
from ._description import captured_values, describe_toolbox
from ._logbook import pack_logbook, unpack_logbook

# 2 adds shapes other than regions. 3 has every setting of the job, and the values that the operators capture.
CHECKPOINT_FORMAT = Format("checkpoint", 3)
_FLOAT = re.compile(r"-?\d+(\.\d+|(\.\d+)?e.\d+)")
_ARRAYS = ("members", "sizes", "values")
_STABLE_ALIASES = ("select", "mate", "mutate")
# What version 2 says of the other aliases that is not a detail of ours: users' code, the targets and the inputs.
_USERS_CODE = r"\w+#\w+"
_OUR_STATE = r"(Styles|LabelModel)\{.*"
_TARGETS = r"|'(?:cardinality|dependency|recipe|inputs)': [^,]+"


class Checkpoint:
    """Holds the last generation of each run of `evolve` that makes up a job, such as the two conditional stages.

    `job` is the settings of the whole. It is empty for a run of `evolve` by itself.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = check_path("checkpoint", path)
        self.job: dict[str, Any] = {}
        self.first_version = CHECKPOINT_FORMAT.version  # of the file that it began as
        self._runs: list[dict[str, Any]] = []
        self._arrays: dict[str, NDArray[Any]] = {}
        self._changing: set[str] = set()  # captured values that the search itself changes, so they are no settings
        self._run = -1
        self._is_claimed = False
        check_writable(self.path)
        if self.path.exists() and self.path.stat().st_size:
            with read_archive(path, CHECKPOINT_FORMAT) as (header, self._arrays):
                self.job, self._runs, version = dict(header["job"]), list(header["runs"]), header["format_version"]
                self.first_version = header.get("first_version", version)
                self._changing = set(header.get("changing", ()))
                if version < 3:  # its repairs, which have no mutation, were on other rows; they are soon redone
                    self._runs[1:] = [run for run in self._runs[1:2] if run["settings"]["mutpb"]]

    def claim(self, job: dict[str, Any]) -> None:
        """Refuse a file that another job wrote."""
        if self._runs and bool(job) != bool(self.job):
            raise ValueError(
                f"the checkpoint {self.path} was written by {'generate' if self.job else 'evolve'}: name another file"
            )
        self._compare(self.job, job, self.job | job if self._runs else ())
        self.job = job
        self._is_claimed = True

    def resume(
        self,
        settings: Mapping[str, Any],
        ngen: int,
        toolbox: base.Toolbox,
        population: list[Hypothesis],
        halloffame: tools.HallOfFame | None,
        logbook: tools.Logbook,
    ) -> bool:
        """Begin the job's next run, from its stored state if it has one. Return True if a callback had ended it."""
        if not self._is_claimed:
            self.claim({})
        self._run += 1
        self._aliases = dict(vars(toolbox))
        self._settings = {**settings, **describe_toolbox(toolbox)}
        self._captured = captured_values(toolbox)
        if self._run >= len(self._runs):
            return False
        run = self._runs[self._run]
        size = len(population)
        with reporting_damage(self.path, CHECKPOINT_FORMAT):
            stored, generation, was_ended = dict(run["settings"]), int(run["generation"]), run["interrupted"]
        if "captured" in run:
            self._compare(stored, self._settings, stored | self._settings)
            # A count or a log may have gone on since. A float that changes, such as a step size, must start as it did.
            floats = {name for name, text in run["captured"].items() if not self._run and _FLOAT.fullmatch(text)}
            self._compare(run["captured"], self._captured, run["captured"].keys() - (self._changing - floats))
        else:
            self._compare(self._lasting(stored, toolbox), self._lasting(self._settings, toolbox), stored)
        if generation > ngen and "captured" in run:
            raise ValueError(f"the checkpoint {self.path} is at generation {generation}, past ngen ({ngen})")
        with reporting_damage(self.path, CHECKPOINT_FORMAT):
            individuals = self._unpack_individuals(run, template=population[0])
            header = logbook.header
            unpack_logbook(run["logbook"], logbook).header = header
            random.setstate(from_json(run["python_random"]))
            np.random.set_state(from_json(run["numpy_random"]))
        if "captured" not in run:  # its losses are those of an earlier release
            for individual in individuals:
                del individual.fitness.values
            evaluate_all(individuals, toolbox, Effort(math.inf))
        elif not is_noisy(toolbox):
            self._check_loss(individuals[0], toolbox)
        population[:] = individuals[:size]
        if halloffame is not None:
            halloffame.clear()
            for individual in reversed(individuals[size:]):  # `insert` puts an individual before its equals
                halloffame.insert(individual)
        return was_ended

    def save(
        self,
        toolbox: base.Toolbox,
        population: list[Hypothesis],
        halloffame: tools.HallOfFame | None,
        logbook: tools.Logbook,
        *,
        interrupted: bool,
    ) -> None:
        if vars(toolbox) != self._aliases:
            raise ValueError("a search with a checkpoint cannot change its toolbox, which a rerun could not restore")
        self._changing |= {name for name, _ in captured_values(toolbox).items() ^ self._captured.items()}
        individuals = [*population, *(halloffame or [])]
        distinct: dict[Any, tuple[int, Shape]] = {}
        shapes = (shape for individual in individuals for shape in individual)
        members = [distinct.setdefault(shape_key(shape), (len(distinct), shape))[0] for shape in shapes]
        sizes, values, own_shapes = pack_shapes([shape for _, shape in distinct.values()])
        for shape in own_shapes:
            if shape["attributes"] is None:
                raise ValueError(
                    f"a checkpoint cannot hold the shape {shape['name']}: give it only numbers, text, arrays and tuples"
                )
        run = {
            "settings": self._settings,
            "captured": self._captured,
            "generation": len(logbook) - 1,
            "interrupted": interrupted,
            "individuals": list(map(_pack_attributes, individuals)),
            "own_shapes": own_shapes,
            "logbook": pack_logbook(logbook),
            "python_random": to_json(random.getstate()),
            "numpy_random": to_json(np.random.get_state(legacy=False)),
        }
        self._runs[self._run :] = [run]  # later runs started from an earlier state of this one
        for name, array in zip(_ARRAYS, (np.array(members), sizes, values), strict=True):
            self._arrays[f"{self._run}_{name}"] = array
        header = {"job": self.job, "runs": self._runs, "first_version": self.first_version}
        write_archive(self.path, CHECKPOINT_FORMAT, header | {"changing": sorted(self._changing)}, self._arrays)

    def _unpack_individuals(self, run: Mapping[str, Any], template: Hypothesis) -> list[Hypothesis]:
        members, sizes, values = (self._arrays[f"{self._run}_{name}"] for name in _ARRAYS)
        classes = [*map(form_of, template), *_subclasses(Shape)]  # those that this program has defined by itself
        distinct = unpack_shapes(sizes, values, run.get("own_shapes", ()), classes)
        shapes = (distinct[index] for index in members)
        individuals = []
        for stored in run["individuals"]:
            individual: Any = copy.deepcopy(template)
            individual[:] = [next(shapes) for _ in range(stored["n_regions"])]
            vars(individual).update(from_json(stored["attributes"]))
            if "jitter" in stored:
                individual.jitter = stored["jitter"] and Jitter(**stored["jitter"])
            vars(individual.fitness).update(from_json(stored["fitness"]))
            individuals.append(individual)
        return individuals

    def _lasting(self, settings: Mapping[str, Any], toolbox: base.Toolbox) -> dict[str, Any]:
        """Return a run's settings, as far as those of version 2 can be compared with them."""
        pattern = _USERS_CODE if self.job else _USERS_CODE + _TARGETS
        loose = vars(toolbox).keys() - (() if is_noisy(toolbox) else _STABLE_ALIASES)
        return {
            name: re.findall(pattern, re.sub(_OUR_STATE, "", each)) if name in loose else each
            for name, each in settings.items()
        }

    def _check_loss(self, individual: Hypothesis, toolbox: base.Toolbox) -> None:
        """Catch a change that no description shows, such as one in a file that `evaluate` reads."""
        stored = individual.fitness.values
        now = evaluate_seeded(toolbox.evaluate, 0, individual)
        # A function that disagrees with itself is random, and proves nothing.
        again = (evaluate_seeded(toolbox.evaluate, seed, individual) for seed in range(1, 20))
        if not np.allclose(stored, now, rtol=1e-9, atol=0) and all(np.array_equal(now, each) for each in again):
            self._compare({"a loss": stored}, {"a loss": tuple(now)}, ["a loss"])

    def _compare(self, stored: Mapping[str, Any], wanted: Mapping[str, Any], names: Iterable[str]) -> None:
        differences = [
            f"{name} was {stored.get(name)} and is now {wanted.get(name)}"
            for name in sorted(names)
            if stored.get(name) != wanted.get(name)
        ]
        if differences:
            raise ValueError(
                f"the checkpoint {self.path} was made with other settings: {'; '.join(differences)}. "
                "Restore them, or name another checkpoint file"
            )


def _subclasses(parent: type) -> list[type]:
    children: list[type] = parent.__subclasses__()
    return [each for child in reversed(children) for each in (child, *_subclasses(child))]


def _pack_attributes(individual: Hypothesis) -> dict[str, Any]:
    """Keep what a user's operators have hung on the individual, such as strategy parameters."""
    blank = vars(Hypothesis())
    attributes = {name: value for name, value in vars(individual).items() if name not in blank}
    jitter = attributes.pop("_jitter", None)
    return ({"jitter": jitter and asdict(jitter)} if isinstance(individual, Hypothesis) else {}) | {
        "n_regions": len(individual),
        "attributes": to_json(attributes),
        "fitness": to_json(vars(individual.fitness)),
    }
