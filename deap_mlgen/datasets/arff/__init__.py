"""ARFF, as Weka, MULAN and MEKA have it."""

from ._header import OWN_LABELS
from ._mulan_xml import find_xml, read_xml, xml_beside, xml_lines
from ._reader import read_arff
from ._writer import arff_lines
