"""ARFF, as Weka, MULAN and MEKA have it."""

from ._mulan_xml import find_xml, read_xml, write_xml, xml_beside
from ._reader import read_arff
from ._writer import write_arff
