"""A hierarchy, as a table of (parent, child) pairs."""

import re

from .._common.files import PathLike, check_path
from ._cells import unescape
from ._file import InputFile
from ._formats import detect_format
from ._messages import reading, refusal
from ._options import Options

_PARENT_FIRST = re.compile(
    r"(?i)parent.*\n(child.*|label|id|name|code|term|category)|from\nto|source\ntarget|broader\nnarrower"
    r"|(?:super.?)?(category|class|label|topic)\nsub.?\2"
)
_CHILD_FIRST = re.compile(
    r"(?i)(child.*|label|id|name|code|term|category)\nparent.*|sub.?(category|class|label|topic)\n(super.?)?\2"
)


def read_hierarchy(path: PathLike) -> dict[str, list[str]]:
    """Return `{child: [parents]}` from a table with a parent and its child on each row, or a root alone.

    It needs no header. With one such as `child,parent`, the columns may be in that order.

    Raises:
        ValueError: if the file is missing or malformed, or does not have two columns.
    """
    from .table import read_cells

    file = InputFile(check_path("hierarchy", path))
    with reading(file.path):
        options = Options(["parent", "child"], format=detect_format(file, True), keeps_cells=True, doubts_header=False)
        columns = read_cells(file, options).columns
        if len(columns) != 2:
            raise refusal(f"expected two columns, for a parent and its child, found {list(columns)}")
    header = "\n".join(columns)
    pairs = list(zip(*(cells.to_pylist() for cells in columns.values()), strict=True))
    if _CHILD_FIRST.fullmatch(header):
        pairs = [pair[::-1] for pair in pairs]
    elif not _PARENT_FIRST.fullmatch(header):
        pairs.insert(0, tuple(columns))
    parents: dict[str, list[str]] = {}
    for pair in pairs:
        *above, label = filter(None, map(unescape, pair))
        parents.setdefault(label, []).extend(above)
    if not parents:
        raise refusal(f"{path} has no pairs")
    return dict(sorted(parents.items()))  # so that the order of the children does not decide that of the labels
