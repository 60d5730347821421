"""The declarations of an ARFF file."""

import re
from typing import NamedTuple, TextIO

from .._dataset import repeated
from .._dates import DEFAULT_PATTERN, DatePattern
from .._limits import check_counts
from .._messages import refusal, show
from ._syntax import BLANKS, text_of, tokenize, values_of

# Our MEKA files say this, since an XML file of the same name, left by other data, would otherwise beat their -C.
OWN_LABELS = "% The -C option below gives the labels; no XML file applies."
MEKA_OPTION = re.compile(r"(?<![^\s:])-C\s+([-+]?[0-9]{1,18})(?![0-9])")


class Attribute(NamedTuple):
    name: str
    kind: str
    line: int
    values: tuple[str, ...] = ()
    date_pattern: DatePattern | None = None
    classes: tuple[str, ...] | None = None  # of Clus's hierarchy: paths such as 01/02, or pairs of parent and child


class Header(NamedTuple):
    relation: str
    attributes: list[Attribute]
    data_line: int
    ignores_xml: bool
    outputs: list[str]  # the labels, in KEEL's form


def read_header(file: TextIO) -> Header:
    """Read up to and including the line `@data`."""
    relation, ignores_xml, number = None, False, 0
    attributes, outputs = dict[str, Attribute](), list[str]()
    for number, raw in enumerate(iter(file.readline, ""), 1):
        line = raw.strip(BLANKS)
        if not line or line[0] == "%":
            ignores_xml |= line == OWN_LABELS
            continue
        check_counts(number, inputs=len(attributes))
        try:
            first, *rest = tokenize(line)
            keyword = first.lower()
            if keyword == "@relation" and relation is None and not attributes:
                relation = " ".join(map(text_of, rest))
            elif keyword == "@attribute":
                attribute = _parse_attribute(rest, number)
                if (earlier := attributes.setdefault(attribute.name, attribute)) is not attribute:
                    raise ValueError(f"expected a new name, found {attribute.name!r}, as on line {earlier.line}")
            elif keyword in ("@inputs", "@input", "@outputs", "@output") and attributes:
                outputs += [text_of(name) for name in rest if name != "," and "out" in keyword]
            elif keyword == "@data" and attributes and not rest:
                return Header(relation or "", list(attributes.values()), number, ignores_xml, outputs)
            else:
                expected = "@attribute or @data" if attributes else "@relation" if relation is None else "@attribute"
                raise ValueError(f"expected {expected}, found {show(line)}")
        except ValueError as error:
            raise refusal(error, number) from None
    raise refusal("expected an ARFF header that ends in @data, found the end of the file", max(number, 1))


def plain_relation(relation: str) -> str:
    """Return the name without MEKA's options, which describe one file only."""
    found = MEKA_OPTION.search(relation)
    return relation[: found.start()].partition(":")[0].strip() if found else relation


def _parse_attribute(tokens: list[str], line: int) -> Attribute:
    if len(tokens) < 2 or tokens[0] in ("{", "}", ","):
        raise ValueError(f"expected a name and a type after @attribute, found {show(' '.join(map(text_of, tokens)))}")
    name, kind, rest = text_of(tokens[0]), tokens[1].lower(), tokens[2:]
    if rest[-3:] in (["{", "1", "}"], ["{", "1.0", "}"]):  # the default weight of an attribute
        rest = rest[:-3]
    if kind == "{":
        if rest[-1:] != ["}"]:
            raise ValueError(f"expected the values of {name!r} to end in }}, found {show(text_of(tokens[-1]))}")
        values = tuple(map(text_of, values_of(rest[:-1])))
        if (twice := repeated(values)) is not None:
            raise ValueError(f"expected distinct values for {name!r}, found {twice!r} twice")
        return Attribute(name, "nominal", line, values)
    if kind == "date" and len(rest) <= 1:
        return Attribute(name, "date", line, date_pattern=DatePattern(text_of(rest[0]) if rest else DEFAULT_PATTERN))
    if kind == "hierarchical":
        return Attribute(name, "string", line, classes=tuple(text_of(token) for token in rest if token != ","))
    if ranged := re.match(r"(real|integer)(\[.*)", kind):  # KEEL may leave out the space
        kind, rest = ranged[1], [ranged[2], *rest]
    if kind == "relational":
        raise ValueError(f"attribute {name!r} is relational; multi-instance data is not supported, so flatten it first")
    has_range = re.fullmatch(r"[\[(].*[\])]", "".join(rest))  # as in "real [0, 1]", which Weka passes over
    if kind in ("numeric", "real", "integer") and (not rest or has_range):
        return Attribute(name, "numeric", line)
    if kind in ("string", "key") and not rest:  # the second is Clus's
        return Attribute(name, "string", line)
    expected = f"numeric, real, integer, string, date or {{values}} as the type of {name!r}"
    found = show(" ".join(map(text_of, tokens[1:])))
    raise ValueError(f"expected {expected}, found {found}; a name with spaces needs quotes")
