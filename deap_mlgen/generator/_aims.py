"""What a request asks of the search."""

import numpy as np

from ..evolution import GUARDS, Penalty, Profile
from ._request import Request
from ._search import Search, penalties_of


def profile_for(request: Request) -> Profile | None:
    """Return the request's targets for single labels, if it has any."""
    if (original := request.original) is not None:
        return Profile(
            original.frequencies, correlations=original.correlations, unlabeled_share=original.unlabeled_share
        )
    if request.frequencies is not None:
        return Profile(np.array(request.frequencies))
    if request.mean_ir is None:
        return None
    profile = Profile.for_mean_ir(request.mean_ir, request.n_labels, request.cardinality, request.n_train)
    # Each conditional stage gets both common and rare labels.
    return profile.part(np.argsort(np.arange(request.n_labels) % len(request.stage_sizes), kind="stable"))


def guards_for(search: Search, request: Request) -> list[Penalty]:
    """Return the guards in force: the search's, less those that the request contradicts."""
    penalties, profile = penalties_of(search), profile_for(request)
    return [guard for guard in GUARDS if guard in (penalties if profile is None else profile.in_force(penalties))]
