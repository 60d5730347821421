"""Figures as files."""

from typing import Any

import matplotlib

from .._common.files import PathLike, check_path, replacing

# With no date in it, the same picture is the same bytes.
_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
FIGURE_SUFFIXES = tuple(_METADATA)


def save_figure(figure: Any, path: PathLike, dpi: int = 150, *, suffix: str | None = None) -> None:
    """Write the whole file or none of it, in the format that `suffix`, or else the path's own, names."""
    suffix = (suffix or check_path("path", path).suffix).lower()
    with matplotlib.rc_context({"svg.hashsalt": "deap-mlgen"}), replacing(path) as (draft,):
        figure.savefig(draft, format=suffix[1:], dpi=dpi, metadata=_METADATA[suffix], bbox_inches="tight")
