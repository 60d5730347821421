"""A shape of one's own: labels that are slabs between two parallel planes."""

from dataclasses import dataclass, replace

import numpy as np

from deap_mlgen import Benchmark, Shape, generate


@dataclass(frozen=True)
class Slab(Shape):
    """The rows within `half_width` of a hyperplane."""

    normal: tuple[float, ...]
    offset: float
    half_width: float

    def depth(self, X):
        return self.half_width - np.abs((X - 0.5) @ self.normal - self.offset)

    def grown(self, amount):
        return replace(self, half_width=self.half_width + amount)

    def perturbed(self, sigma, rng):
        normal = self.normal + rng.normal(0, sigma, len(self.normal))
        return replace(self, normal=tuple(normal), offset=self.offset + rng.normal(0, sigma))


def new_slab(n_features, rng):
    return Slab(tuple(rng.normal(size=n_features) / np.sqrt(n_features)), rng.normal(0, 0.3), 0.1)


if __name__ == "__main__":
    benchmark = generate(10, cardinality=2.5, dependency=0.3, shape=new_slab, random_state=0)
    benchmark.save("slabs.npz")
    again = Benchmark.load("slabs.npz", shapes=[Slab])  # a file never holds or runs code
    assert benchmark.converged
    assert (again.hypothesis.predict(benchmark.test.X) == benchmark.test.Y).all()
    print(again, f"whose first label is a slab {2 * again.hypothesis[0].half_width:.2f} wide")
