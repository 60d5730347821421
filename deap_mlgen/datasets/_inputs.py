"""Reading inputs alone, from a file that may or may not have labels."""

from collections.abc import Sequence
from numbers import Integral

from .._files import PathLike, check_path
from ._dataset import Dataset, without_inputs
from ._labels import find_columns
from ._layout import ARRAY_FORMATS, LIBSVM_FORMATS
from ._messages import reading, refusal
from ._options import Options, check_names, check_options
from ._read import read_file
from ._suspect_columns import warn_of_labels, warn_of_row_numbers


def read_inputs(
    path: PathLike,
    *,
    labels: int | Sequence[str] | PathLike | None = None,
    tags: str | None = None,
    tag_separator: str | None = None,
    format: str | None = None,
    exclude: Sequence[str] | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    nominal: Sequence[str] | None = None,
    zero_based: bool | None = None,
    dimensions: tuple[int, int] | None = None,
    split: str | None = None,
    quoting: bool | None = None,
) -> Dataset:
    """Return a file's inputs, with their names and categories, as a dataset with no labels.

    It reads what `read_dataset` does, with the same options, and leaves out the labels that the file or the options
    declare. It also reads files with no labels: tables (with a header, or of numbers alone), plain ARFF, NumPy's
    `.npy`, and an `.npz` of one array or from `scipy.sparse.save_npz`. Sparse data stays sparse, and a missing value
    is NaN. A warning names any columns that are kept although they look like labels or row numbers.

    Args:
        labels: as for `read_dataset`, or 0 to say that no column is a label.
        format: as for `read_dataset`, or "npy" or "npz".
        exclude: the names of other columns to leave out, such as row numbers or a class.

    Raises:
        ValueError: if the file is missing, malformed, ambiguous or past a limit, or has no rows or no inputs.
    """
    keywords = {name: value for name, value in locals().items() if name in Options._fields}
    has_no_labels = isinstance(labels, Integral) and not isinstance(labels, bool) and labels == 0
    excluded = [] if exclude is None else check_names("exclude", exclude, "a list of names")
    options = Options(**keywords)._replace(labels=None if has_no_labels else labels, needs_labels=False)
    options = check_options(options)._replace(finds_labels=not has_no_labels, exclude=excluded)
    options = options._replace(missing_labels="zero", sparse_labels=True)  # the labels are only left out
    with reading(file := check_path("path", path)):
        whole, layout = read_file(file, options)
        # A table's reader has passed over the excluded columns, so that their cells may hold anything.
        columns = [] if layout.delimiter else find_columns(whole.feature_names, excluded, "exclude")
        inputs = without_inputs(whole, columns)
        if not inputs.n_samples or not inputs.n_features:
            raise refusal(f"expected rows of inputs, found {inputs.n_samples} rows and {inputs.n_features} inputs")
        if labels is None and not (whole.n_labels or tags or layout.format in LIBSVM_FORMATS):
            warn_of_labels(inputs, is_matrix=layout.format in ARRAY_FORMATS)
        warn_of_row_numbers(inputs)
    return inputs
