"""ARFF, as Weka, MULAN and MEKA have it. `_reader` loads Arrow, so it is imported only when a file is read."""

from ._header import OWN_LABELS
from ._writer import arff_lines
