"""Fonts for the characters that matplotlib's own font lacks, such as Chinese and Japanese."""

import unicodedata
import warnings
from collections.abc import Iterable
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def find_fonts(texts: Iterable[Text]) -> None:
    """Give each text further installed fonts for what its own cannot draw, and warn once of what none can."""
    lost: set[str] = set()
    for text in texts:
        text.set_usetex(False)  # TeX would read a name's _, % and &
        missing = {char for char in text.get_text() if not char.isascii() and unicodedata.category(char) != "Cf"}
        families = list(text.get_fontfamily())
        for family in families if missing else ():
            missing -= _covered(missing, font_manager.findfont(font_manager.FontProperties(family=[family])))
        for font in _installed() if missing else ():
            if missing and (found := _covered(missing, font.fname)):
                missing -= found
                families.append(font.name)
        text.set_fontfamily(families)
        lost |= missing
    if lost:
        warnings.warn(
            f"no font that matplotlib knows has {''.join(sorted(lost)[:8])!r}, so some names show boxes; install one "
            f"that has, such as Noto Sans, and delete the fontlist file in {matplotlib.get_cachedir()}",
            stacklevel=4,
        )


def _installed() -> list[font_manager.FontEntry]:
    """Return the upright fonts, plain sans first. Last Resort has a box for every character, so it does not count."""
    fonts = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    usable = (font for font in fonts if not font.name.replace(" ", "").lstrip(".").startswith("LastResort"))
    return sorted(usable, key=lambda font: (font.weight not in (400, "normal"), "Sans" not in font.name, font.name))


def _covered(chars: set[str], path: str) -> set[str]:
    codes = _codes(path)
    return {char for char in chars if ord(char) in codes}


@cache
def _codes(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # removed or damaged since matplotlib listed it
        return frozenset()
