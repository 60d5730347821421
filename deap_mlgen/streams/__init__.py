"""Endless sequences of rows, in which the problem changes at chosen points."""

from ._change import Change
from ._stream import Stream

__all__ = ["Change", "Stream"]
