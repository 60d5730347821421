"""Reading a spec from a TOML file or a dict."""

import json
import os
import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._common.archive import plain_json
from ..._common.files import PathLike, check_path
from ...workers import WorkerDiedError, choose_workers
from ._data_files import read_once
from ._defaults import Defaults
from ._grid import Values, within
from ._references import REFERENCE, look_in, reference_to
from ._spec import Spec


def read_spec(source: PathLike | Mapping[str, Any], defaults: Defaults) -> Spec:
    name, text, root = "the spec", None, Path.cwd()
    if not isinstance(source, Mapping):
        path = check_path("spec (unless it is a dict)", source)
        name = str(path)
        root = path.absolute().parent
        try:
            text = path.read_text(encoding="utf-8-sig")
            source = tomllib.loads(text)
        except OSError as error:
            raise ValueError(f"{path}: the spec cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise ValueError(f"{path}: this is not valid TOML in UTF-8: {error}") from None
    with within(name):
        content = _as_json(source)
        if REFERENCE.search(json.dumps(content, ensure_ascii=False)):
            return _in_a_fresh_process(content, text, root, defaults)
        try:
            return Spec(content, text, root, defaults)
        finally:
            read_once.cache_clear()  # the files may have changed by the next call


def _in_a_fresh_process(*arguments: Any) -> Spec:
    """This process may hold an older version of the user's modules, and must not get a newer one."""
    with choose_workers().start() as executor:
        try:
            spec, messages = executor.submit(_with_user_code, *arguments).result()
        except WorkerDiedError as error:
            raise ValueError(f"one of the modules that it names does not import: {error}") from None
    for message in messages:
        warnings.warn(message, stacklevel=5)
    return spec


def _with_user_code(content: Values, text: str | None, root: Path, defaults: Defaults) -> tuple[Spec, list[str]]:
    look_in(str(root))
    with warnings.catch_warnings(record=True) as caught:
        return Spec(content, text, root, defaults), [str(each.message) for each in caught]


def _as_json(value: Any) -> Any:
    return plain_json(value, _as_text, key=_as_key, strict=False)  # a learner's parameter may be inf


def _as_key(key: Any) -> str:
    plain = _as_json(key)
    if type(plain) not in (str, int):
        raise ValueError(f"the keys of a table must be text or whole numbers, got {plain!r}")
    return str(plain)


def _as_text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if callable(value):
        return reference_to(value)
    raise ValueError(
        f"{value!r:.80} is not a number, text, list, table or function; give an object such as an estimator as "
        "{'factory': its class, 'params': {...}}"
    )
