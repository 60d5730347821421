"""Users' names in ticks, legends and titles: shown as they are, and short enough to leave room for the data."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from ._canvas import size_in_points

_Drawn = TypeVar("_Drawn", bound=Artist)
MOST_NAMED = 60
_LONGEST = 28
_MOST_LINES = 6
# Families with many scripts, on Linux, macOS and Windows. matplotlib takes each character from the first that has it.
_WIDE_FAMILIES = re.compile(
    r"Noto Sans|WenQuanYi|Droid Sans|IPA|Arial Unicode|Hiragino Sans|Microsoft YaHei|Malgun|Nirmala|STIXGeneral"
)
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A byte-order mark stops matplotlib's PDF writer, and an override of direction would reverse the words after a name.
_INVISIBLE = re.compile(r"[\ufeff\u202a-\u202e\u2066-\u2069]")


def literal(text: str) -> str:
    """Return what makes matplotlib show `text`, in which it would otherwise read `$...$` as a formula."""
    text = _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", _INVISIBLE.sub("", text))
    return text.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else text


def one_line(name: object, longest: int = _LONGEST) -> str:
    """Return a name with no line breaks, and with its middle cut out if it is long."""
    whole = short = re.sub(r"[\t\r\n]+", " ", _INVISIBLE.sub("", str(name)))
    kept = longest
    while width_of(short) > longest:
        kept -= 1
        short = f"{whole[: kept - kept // 2]}…{whole[len(whole) - kept // 2 :]}"
    return short


def shorten(names: Iterable[object], longest: int = _LONGEST) -> list[str]:
    """Put each name on one line. Those that then look alike get their positions, counted from 0."""
    cut = [one_line(name, longest) for name in names]
    times = Counter(cut)
    return [name if times[name] == 1 else f"{name} [{place}]" for place, name in enumerate(cut)]


def wrap(names: Iterable[object], width: int = 40) -> list[str]:
    """Break long names into lines. Those of searches and learners list their settings, and none of those may go."""
    return [textwrap.fill(name, width, break_on_hyphens=False) for name in shorten(names, _MOST_LINES * width)]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def width_of(text: str) -> int:
    """Return the width in Latin letters."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def room_for(names: Sequence[str]) -> float:
    """Return the inches that `name_ticks` needs beside the axes."""
    return 0.06 * max(map(width_of, names)) if len(names) <= MOST_NAMED else 0


def name_ticks(ax: Axes, side: int, names: Sequence[str], numbered: str) -> None:
    """Name the places 1, 2, ... across (side 0) or up (1). If the names do not fit, number them, under `numbered`."""
    axis = ax.yaxis if side else ax.xaxis
    step = size_in_points(ax)[side] / len(names)
    if len(names) > MOST_NAMED or step < 6:
        ticks = MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]).tick_values(1, len(names))
        axis.set_ticks([1, *(tick for tick in ticks if 1 < tick <= len(names))])
        axis.set_major_formatter("{x:,.0f}")
        axis.set_label_text(numbered)
        return
    size = min(9.0, max(5.0, 0.72 * step))
    axis.set_ticks(range(1, len(names) + 1), list(map(literal, names)), fontsize=size)
    if side == 0 and 0.65 * size * max(map(width_of, names)) > step:
        angle, anchor = (45, "top") if step > 1.7 * size else (90, "center")
        for label in axis.get_ticklabels():
            label.set(rotation=angle, ha="right", va=anchor, rotation_mode="anchor")


def add_title(ax: Axes, *lines: str) -> None:
    letters = max(24, int(size_in_points(ax)[0] / 5.2))
    wrapped = (part for line in lines for part in textwrap.wrap(line, letters, break_on_hyphens=False))
    ax.set_title(literal("\n".join(wrapped)), fontsize=10)


def add_legend(
    ax: Axes | Figure, handles: Sequence[Artist], names: Sequence[str], *, beside: bool = True, **options: Any
) -> None:
    if beside:
        options.update(loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
    # The names go in afterwards, since matplotlib drops an entry that starts with an underscore.
    legend = ax.legend(handles, ["-"] * len(names), fontsize=9, edgecolor="none", **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(literal(name))


def finish(drawn: _Drawn) -> _Drawn:
    """Give every text that may hold a name further fonts, for the characters that its own lacks."""
    families = sorted(filter(_WIDE_FAMILIES.match, get_font_names()))
    for axis in drawn.findobj(Axis):
        axis.get_ticklabels()  # asking for them writes their texts
    for text in drawn.findobj(Text):
        text.set_usetex(False)  # TeX would read a name's _, % and &
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *families])
    return drawn
