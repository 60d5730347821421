"""Inputs that only tell the rows apart, which no learner may see."""

from collections import Counter

from .._common.matrices import column_of
from ..datasets import Dataset, numbering_inputs


def unlearnable_inputs(*parts: Dataset) -> dict[str, str]:
    """Return those of a dataset's parts, each with what it holds: "row numbers" or "free text"."""
    found = dict.fromkeys(numbering_inputs(*parts), "row numbers")
    for column, name in enumerate(parts[0].feature_names):
        if len(parts[0].categories.get(name, ())) > 2:
            texts = Counter(
                part.categories[name][int(code)] for part in parts for code in column_of(part.X, column) if code >= 0
            )
            if _is_free_text(texts):
                found[name] = "free text"
    return found


def _is_free_text(texts: Counter[str]) -> bool:
    """Whether nearly every row has a text of its own, or most rows have several words of their own."""
    lone = [text for text, count in texts.items() if count == 1]
    return len(lone) > 2 and (len(lone) >= 0.9 * texts.total() or 2 * sum(" " in text for text in lone) > texts.total())
