"""Users' names in ticks, legends and titles: shown as they are, and short enough to leave room for the data."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from ._canvas import size_in_points

MOST_NAMED = 60
_LONGEST, _MOST_LINES = 28, 6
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


def shorten(names: Iterable[Any], longest: int = _LONGEST) -> list[str]:
    """Cut the middle out of long names. Those that then look alike get their positions, counted from 0."""
    cut = [_cut(re.sub(r"[\t\r\n]+", " ", _INVISIBLE.sub("", str(name))), longest) for name in names]
    times = Counter(cut)
    return [name if times[name] == 1 else f"{name} [{place}]" for place, name in enumerate(cut)]


def wrap(names: Iterable[Any], width: int = 40) -> list[str]:
    """Break long names into lines. Those of searches and learners list their settings, and none of those may go."""
    return [textwrap.fill(name, width, break_on_hyphens=False) for name in shorten(names, _MOST_LINES * width)]


def legend_height(names: Sequence[str]) -> float:
    """Return the inches that a figure needs for these names beside it."""
    return 0.6 + sum(0.07 + 0.15 * len(name.split("\n")) for name in names)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def width_of(text: str) -> int:
    """Return the width in Latin letters."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def room_for(names: Sequence[str]) -> float:
    """Return the inches that `name_ticks` needs beside the axes."""
    return 0.06 * max(map(width_of, names)) if len(names) <= MOST_NAMED else 0


def name_ticks(ax: Axes, side: str, names: Sequence[str], numbered: str) -> None:
    """Name the places 1, 2, ... of the "x" or "y" side. If the names do not fit, number them, under `numbered`."""
    axis, length = (ax.xaxis, size_in_points(ax)[0]) if side == "x" else (ax.yaxis, size_in_points(ax)[1])
    step = length / len(names)
    if len(names) > MOST_NAMED or step < 6:
        ticks = MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]).tick_values(1, len(names))
        places = [1, *(int(tick) for tick in ticks if 1 < tick <= len(names))]
        axis.set_ticks(places, [f"{place:,}" for place in places])
        axis.set_label_text(numbered)
        return
    size = min(9.0, max(5.0, 0.72 * step))
    style: dict[str, Any] = {"fontsize": size}
    if side == "x" and 0.65 * size * max(map(width_of, names)) > step:
        slanted = step > 1.7 * size
        style |= {"rotation": 45 if slanted else 90, "ha": "right", "rotation_mode": "anchor"}
        style |= {"va": "top" if slanted else "center"}
    axis.set_ticks(range(1, len(names) + 1))
    axis.set_ticklabels([literal(name) for name in names], **style)


def add_title(ax: Axes, *lines: str) -> None:
    letters = max(24, int(size_in_points(ax)[0] / 5.2))
    wrapped = (part for line in lines for part in textwrap.wrap(line, letters, break_on_hyphens=False))
    ax.set_title(literal("\n".join(wrapped)), fontsize=10)


def add_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], *, beside: bool = False, **options: Any) -> None:
    if beside:
        options |= {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0, "frameon": False}
    # The names go in afterwards, since matplotlib drops an entry that starts with an underscore.
    legend = ax.legend(handles, ["-"] * len(names), fontsize=9, edgecolor="none", **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(literal(name))


def finish(*axes: Axes) -> None:
    """Give every text that may hold a name further fonts, for the characters that its own lacks."""
    texts: list[Text] = []
    for ax in (*axes, *(inset for each in axes for inset in each.child_axes if isinstance(inset, Axes))):
        legend = ax.get_legend()
        texts += [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts, *(legend.findobj(Text) if legend else ())]
        for axis in (ax.xaxis, ax.yaxis):
            texts += axis.get_ticklabels()
    families = sorted(filter(_WIDE_FAMILIES.match, get_font_names()))
    for text in texts:
        text.set_usetex(False)  # TeX would read a name's _, % and &
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *families])


def _cut(name: str, longest: int) -> str:
    if width_of(name) <= longest:
        return name
    kept = longest - 1
    while width_of(short := f"{name[: kept - kept // 2]}…{name[len(name) - kept // 2 :]}") > longest:
        kept -= 1
    return short
