"""Users' pickles look for a region here."""

from .shapes._region import _from_bytes  # noqa: F401
