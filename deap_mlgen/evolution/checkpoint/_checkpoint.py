"""The file from which a killed search continues to the very same result."""

import copy
import random
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from deap import tools

from ..._common.archive import Format, from_json, read_archive, reporting_damage, to_json, write_archive
from ..._common.files import PathLike, check_path, check_writable
from ...hypothesis import Shape, form_of, pack_shapes, shape_key, unpack_shapes
from ..parallel._tasks import evaluate_seeded
from ._logbook import pack_logbook, unpack_logbook

CHECKPOINT_FORMAT = Format("checkpoint", 2)  # 2 adds shapes other than regions, and is written only for those


class Checkpoint:
    """Holds the last generation of each run of `evolve` that makes up a job, such as the two conditional stages.

    `job` is the settings of the whole. It is empty for a run of `evolve` by itself.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = check_path("checkpoint", path)
        self.job: dict[str, Any] = {}
        self._runs: list[dict[str, Any]] = []
        self._arrays: dict[str, np.ndarray] = {}
        self._claimed = False
        self._run = -1
        self._settings: Mapping[str, Any] = {}
        check_writable(self.path)
        if self.path.exists() and self.path.stat().st_size:
            with read_archive(path, CHECKPOINT_FORMAT) as (header, arrays):
                self.job, self._runs = dict(header["job"]), list(header["runs"])
                self._arrays = arrays

    def claim(self, job: dict[str, Any]) -> None:
        """Refuse a file that another job wrote."""
        if self._runs:
            self._compare(self.job, job)
        self.job, self._claimed = job, True

    def next_run_generation(self) -> int:
        """Return the generation that `resume` would continue from, or 0 if that run is not stored."""
        with reporting_damage(self.path, CHECKPOINT_FORMAT):
            return int(self._runs[self._run + 1]["generation"]) if self._run + 1 < len(self._runs) else 0

    def resume(
        self,
        settings: Mapping[str, Any],
        ngen: int,
        population: list[Any],
        halloffame: tools.HallOfFame | None,
        logbook: tools.Logbook,
        evaluate: Callable[[Any], Any],
        still_interrupted: Callable[[], bool],
    ) -> bool:
        """Begin the job's next run, from its stored state if it has one. Return True if the callback has ended it."""
        if not self._claimed:
            self.claim({})
        self._run, self._settings = self._run + 1, settings
        if self._run >= len(self._runs):
            return False
        run = self._runs[self._run]
        with reporting_damage(self.path, CHECKPOINT_FORMAT):
            stored, generation, interrupted = dict(run["settings"]), int(run["generation"]), run["interrupted"]
        self._compare(stored, settings)
        if generation > ngen:
            raise ValueError(f"the checkpoint {self.path} is at generation {generation}, past ngen ({ngen})")
        with reporting_damage(self.path, CHECKPOINT_FORMAT):
            individuals = self._unpack_individuals(run, template=population[0])
            unpack_logbook(run["logbook"], logbook)
            _set_random_states(run)
        self._check_losses(individuals[: len(population)], evaluate)
        population[:], famous = individuals[: len(population)], individuals[len(population) :]
        if halloffame is not None:
            halloffame.clear()
            for individual in reversed(famous):  # `insert` puts an individual before its equals
                halloffame.insert(individual)
        if not interrupted:
            return False
        ended = still_interrupted()
        _set_random_states(run)  # the callback has had its draws for this generation already
        return ended

    def save(
        self, population: list[Any], halloffame: tools.HallOfFame | None, logbook: tools.Logbook, *, interrupted: bool
    ) -> None:
        individuals = [*population, *(halloffame or [])]
        distinct: dict[Any, tuple[int, Shape]] = {}
        shapes = (shape for individual in individuals for shape in individual)
        members = [distinct.setdefault(shape_key(shape), (len(distinct), shape))[0] for shape in shapes]
        sizes, values, own = pack_shapes([shape for _, shape in distinct.values()])
        for name in {stored["name"] for stored in own if stored["attributes"] is None}:
            raise ValueError(
                f"a checkpoint cannot hold the shape {name}: give it only numbers, text, arrays and tuples"
            )
        run = {
            "settings": self._settings,
            "generation": len(logbook) - 1,
            "interrupted": interrupted,
            "individuals": [_pack_attributes(individual) for individual in individuals],
            "logbook": pack_logbook(logbook),
            "python_random": to_json(random.getstate()),
            "numpy_random": to_json(np.random.get_state(legacy=False)),
            **({"own_shapes": own} if own else {}),
        }
        # Later runs started from an earlier state of this one.
        self._runs[self._run :] = [run]
        self._arrays = {name: array for name, array in self._arrays.items() if int(name.split("_")[0]) < self._run}
        for name, array in {"members": np.array(members, np.int64), "sizes": sizes, "values": values}.items():
            self._arrays[f"{self._run}_{name}"] = array
        all_regions = all((array[:, 0] > 0).all() for name, array in self._arrays.items() if name.endswith("_sizes"))
        kind = CHECKPOINT_FORMAT._replace(version=1) if all_regions else CHECKPOINT_FORMAT
        write_archive(self.path, kind, {"job": self.job, "runs": self._runs}, self._arrays)

    def _unpack_individuals(self, run: Mapping[str, Any], template: Any) -> list[Any]:
        members, sizes, values = (self._arrays[f"{self._run}_{name}"] for name in ("members", "sizes", "values"))
        classes = [*map(form_of, template), *_subclasses(Shape)]  # those that this program has defined by itself
        regions, individuals, start = unpack_shapes(sizes, values, run.get("own_shapes", ()), classes), [], 0
        for stored in run["individuals"]:
            individual = copy.deepcopy(template)
            individual[:] = [regions[index] for index in members[start : start + stored["n_regions"]]]
            vars(individual).update(from_json(stored["attributes"]))
            vars(individual.fitness).update(from_json(stored["fitness"]))
            individuals.append(individual)
            start += stored["n_regions"]
        return individuals

    def _check_losses(self, population: list[Any], evaluate: Callable[[Any], Any]) -> None:
        """Catch a change that no description shows, such as a value inside a penalty's closure."""
        for individual in (population[0], population[-1]):
            stored, now = individual.fitness.values, evaluate_seeded(evaluate, 0, individual)
            if np.allclose(stored, np.add(now, 1), rtol=0, atol=1e-5):
                continue  # release 0.1 counted an error equal to the tolerance as a miss, which costs 1
            # A function that disagrees with itself is random, and proves nothing.
            if not np.allclose(stored, now, rtol=1e-9, atol=0) and all(
                np.array_equal(now, evaluate_seeded(evaluate, seed, individual)) for seed in range(1, 20)
            ):
                self._compare({"an individual's loss": stored}, {"an individual's loss": tuple(now)})

    def _compare(self, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
        if bool(stored) != bool(wanted):
            differences = [f"it was written by {'generate' if stored else 'evolve'}"]
        else:
            differences = [
                f"{name} was {stored.get(name)} and is now {wanted.get(name)}"
                for name in {**stored, **wanted}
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


def _pack_attributes(individual: Any) -> dict[str, Any]:
    """Keep what a user's operators have hung on the individual, such as strategy parameters."""
    own = ("fitness", "_stages", "_n_features")
    attributes = {name: value for name, value in vars(individual).items() if name not in own}
    return {
        "n_regions": len(individual),
        "attributes": to_json(attributes),
        "fitness": to_json(vars(individual.fitness)),
    }


def _set_random_states(run: Mapping[str, Any]) -> None:
    random.setstate(from_json(run["python_random"]))
    np.random.set_state(from_json(run["numpy_random"]))
