"""What a request asks of the search."""

from ..evolution._fitness import DOMINANT_SHARE, GUARDS, Penalty, constant_labels, dominant_labels
from ._request import Request
from ._search import Search, penalties_of


def guards_for(search: Search, request: Request) -> list[Penalty]:
    """Return the guards in force: the search's, less those that the request contradicts."""
    if request.original is not None:
        return []
    frequencies, dropped = request.frequencies or (), set[Penalty]()
    if any(frequency > DOMINANT_SHARE for frequency in frequencies):
        dropped.add(dominant_labels)
    if any(frequency in (0, 1) for frequency in frequencies):
        dropped.add(constant_labels)
    return [guard for guard in GUARDS if guard in penalties_of(search) and guard not in dropped]
