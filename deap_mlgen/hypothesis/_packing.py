"""Regions as plain arrays, for stored formats."""

from collections.abc import Sequence

import numpy as np

from .shapes._region import Region, check_regions, shape_of


def pack_regions(regions: Sequence[Region]) -> tuple[np.ndarray, np.ndarray]:
    """Return each region's `(n_faces, n_features)`, and every apex with its normals, end to end."""
    check_regions(regions)
    sizes = np.array([(region.n_faces, region.n_features) for region in regions], dtype=np.int64).reshape(-1, 2)
    return sizes, np.concatenate([np.empty(0), *(shape_of(region).ravel() for region in regions)])


def unpack_regions(sizes: np.ndarray, values: np.ndarray) -> list[Region]:
    lengths = (sizes[:, 0] + 1) * sizes[:, 1]
    if lengths.sum() != len(values):
        raise ValueError(f"the regions need {lengths.sum()} numbers, but {len(values)} are stored")
    parts = zip(np.cumsum(lengths), lengths, sizes[:, 1], strict=True)
    shapes = (values[end - length : end].reshape(-1, n_features) for end, length, n_features in parts)
    return [Region(shape[0], shape[1:]) for shape in shapes]
