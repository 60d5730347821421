"""Tells our refusals of bad input from faults in code, though both may be a `ValueError`."""

import re
import sysconfig
import traceback
from pathlib import Path

_FRAME = re.compile(r'^  File "(.+)", line \d+, in .*\n(?:    (.*))?', re.MULTILINE)
_PACKAGE = str(Path(__file__).parents[1])
_NOT_USERS = (_PACKAGE, "<", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))


def is_refusal(error: BaseException) -> bool:
    """Whether one of our own `raise` statements made it, and not on account of an error in the user's code."""
    # An error from another process brings its frames as text: in a note, or from joblib as its cause.
    texts = [*getattr(error, "__notes__", ()), str(error.__cause__)]
    remote = [frames for text in texts if (frames := _FRAME.findall(text))]
    file, statement = (remote[0] if remote else _frames(error))[-1]
    causes = _frames(error.__cause__) if error.__cause__ else []
    is_ours = file.startswith(_PACKAGE) and statement.startswith("raise ")
    return is_ours and all(file.startswith(_NOT_USERS) or not Path(file).is_absolute() for file, _ in causes)


def _frames(error: BaseException) -> list[tuple[str, str]]:
    return [(frame.filename, frame.line or "") for frame in traceback.extract_tb(error.__traceback__)]
