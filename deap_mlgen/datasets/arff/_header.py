"""The declarations of an ARFF file."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from math import nan
from typing import TextIO

from ..._common.checks import distinct
from .._cells import label_code, parse_float, parse_label
from .._columns import DEFAULT_DATE_FORMAT, Input
from .._dataset import Parents
from .._messages import refusal, show
from ._dates import DatePattern
from ._syntax import BLANKS, MARKS, QUOTED, text_of, tokenize, values_of

# Our MEKA files say this, since an XML file of the same name, left by other data, would otherwise beat their -C.
OWN_LABELS = "% The -C option below gives the labels; no XML file applies."
# Before JSON, in our MEKA files, which have no XML file to hold a hierarchy. Other tools pass over it.
PARENTS = "% label_parents: "
MEKA_OPTION = re.compile(r"(?<![^\s:])-C\s+([-+]?0*[1-9][0-9]{0,17})(?![0-9])")


@dataclass
class Attribute:
    name: str
    kind: str  # that of an input, or "label"
    line: int
    codes: dict[str, int] = field(default_factory=dict)  # a string's grow as the rows are read
    date_pattern: DatePattern | None = None
    classes: list[str] | None = None  # of Clus's hierarchy: paths such as 01/02, or pairs of parent and child

    @property
    def omitted(self) -> str | None:
        """The token that a sparse row means by leaving this out, unless that is a zero.

        It is a label's first declared value. A string is empty, where Weka would give it another row's text.
        """
        if self.kind == "label" and label_code(next(iter(self.codes), "")) == 1:
            return "1"
        return QUOTED if self.kind == "string" else None

    def decode(self, token: str) -> float:
        if token in ("?", "<null>"):
            return nan
        text = text_of(token)
        if self.kind == "label":
            code = parse_label(self.name, text)
            return 0 if self.codes and code == -1 else code
        if self.kind == "string" and token:
            return self.codes.setdefault(text, len(self.codes))
        if self.date_pattern:
            value = self.date_pattern.parse(text)
            expected = self.date_pattern.pattern
        elif self.kind == "numeric":
            value = parse_float(text)
            expected = "a number"
        else:
            value = self.codes.get(text) if token else None
            expected = ""
        if value is None:
            expected = expected or f"one of {show(', '.join(self.codes))}"
            raise ValueError(f"expected {expected} (or ? if it is missing) for {self.name!r}, found {show(text)}")
        return value

    def as_input(self) -> Input:
        categories = list(self.codes) if self.kind in ("nominal", "string") else None
        return Input(self.name, self.kind, categories, self.date_pattern.pattern if self.date_pattern else None)


@dataclass
class Header:
    relation: str = ""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)  # the labels, in KEEL's form
    parents: Parents | None = None
    ignores_xml: bool = False
    n_lines: int = 0


def read_header(file: TextIO) -> Header:
    """Read up to and including the line `@data`."""
    header = Header()
    for raw in iter(file.readline, ""):
        line = raw.strip(BLANKS)
        header.n_lines += 1
        header.ignores_xml |= line == OWN_LABELS
        try:
            if line.startswith(PARENTS):
                header.parents = json.loads(line.removeprefix(PARENTS))
            match tokenize(line):
                case [word] if word.lower() == "@data" and header.attributes:
                    return header
                case [keyword, *tokens]:
                    _declare(header, keyword.lower(), tokens, line)
        except ValueError as error:
            raise refusal(error, header.n_lines) from None
    raise refusal("expected an ARFF header that ends in @data, found the end of the file")


def _declare(header: Header, keyword: str, tokens: list[str], line: str) -> None:
    match keyword, tokens:
        case "@relation", _ if not header.attributes:
            header.relation = " ".join(map(text_of, tokens))
        case "@attribute", [name, kind, *details] if name not in MARKS:
            attribute = _parse_attribute(text_of(name), kind.lower(), details, header.n_lines)
            earlier = header.attributes.setdefault(attribute.name, attribute)
            if earlier is not attribute:
                raise ValueError(f"expected a new name, found {attribute.name!r}, as on line {earlier.line}")
        case "@attribute", _:
            raise ValueError("expected a name and a type after @attribute")
        case "@outputs" | "@output", _:
            header.outputs += map(text_of, values_of(tokens))
        case "@inputs" | "@input", _:
            pass
        case _:
            raise ValueError(f"expected @relation, then @attribute, then @data, found {show(line)}")


def plain_relation(relation: str) -> str:
    """Return the name without MEKA's options, which describe one file only."""
    found = MEKA_OPTION.search(relation)
    return relation[: found.start()].partition(":")[0].strip() if found else relation


@lru_cache(maxsize=1)  # thousands in a row may declare {0,1}
def _codes(*tokens: str) -> dict[str, int]:
    values = distinct("the attribute's values", map(text_of, values_of(tokens)))
    return {value: code for code, value in enumerate(values)}


def _parse_attribute(name: str, kind: str, details: list[str], line: int) -> Attribute:
    match kind, *details:
        case "{", *listed, "}":
            return Attribute(name, "nominal", line, _codes(*listed))
        case "{", *_:
            raise ValueError(f"expected the values of {name!r} to end in }}")
        case ["date"]:
            return Attribute(name, kind, line, date_pattern=DatePattern(DEFAULT_DATE_FORMAT))
        case "date", pattern:
            return Attribute(name, kind, line, date_pattern=DatePattern(text_of(pattern)))
        case "hierarchical", *_:
            return Attribute(name, "string", line, classes=list(map(text_of, values_of(details))))
        case ["string" | "key"]:  # the second is Clus's
            return Attribute(name, "string", line)
    declared = kind + "".join(details)
    if re.fullmatch(r"(numeric|real|integer)([\[(].*[\])])?", declared):  # Weka passes over a range
        return Attribute(name, "numeric", line)
    raise ValueError(
        f"expected numeric, real, integer, string, date or {{values}} as the type of {name!r}, found "
        f"{show(declared)}; a name with spaces needs quotes, and relational data must be flattened"
    )
