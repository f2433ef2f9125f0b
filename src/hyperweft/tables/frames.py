"""The columns of whatever kind of table the user has."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError
from hyperweft.core.ids import distinct_ids


def columns_of(frame: Any) -> dict[Any, Any]:
    """Columns by name, each in its library's own type. An array's columns are named 0, 1, ..."""
    if isinstance(frame, np.ndarray) and frame.dtype.names:
        named = [(name, frame[name]) for name in frame.dtype.names]
    elif isinstance(frame, np.ndarray) and frame.ndim == 2:
        if np.ma.is_masked(frame):
            frame = np.where(np.ma.getmaskarray(frame), np.array(None), frame)
        named = list(enumerate(np.asarray(frame).T))
    elif isinstance(frame, Mapping) or (hasattr(frame, "columns") and hasattr(frame, "items")):
        named = [(name, _ordinary(column)) for name, column in frame.items()]
    elif hasattr(frame, "__arrow_c_stream__") and getattr(frame, "ndim", 2) == 2:
        table = frame if isinstance(frame, pa.Table) else pa.table(frame)
        named = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise InputError(
            f"a table must be a data frame, a 2-D array or a dict of columns, not a "
            f"{type(frame).__name__}"
        )
    if repeated := [name for name, count in Counter(n for n, _ in named).items() if count > 1]:
        raise InputError(f"more than one column is named {listing(repeated)}")
    if len({len(column) for _, column in named}) > 1:
        raise InputError("the columns differ in length")
    return dict(named)


def _ordinary(column: Any) -> Any:
    """Arrow keeps no meaning in pandas's periods, or in intervals such as `cut` makes."""
    dtype: Any = getattr(column, "dtype", None)
    if hasattr(dtype, "freq") and hasattr(column, "dt"):
        return column.dt.to_timestamp()
    inner = dtype.categories.dtype if hasattr(dtype, "ordered") else dtype
    if hasattr(inner, "closed") or hasattr(inner, "freq"):
        return column.map(str, na_action="ignore")
    return column


def find_column(names: Iterable[Any], wanted: Any) -> Any:
    """The name as the table spells it. Letter case matters only where it tells two apart."""
    names = list(names)
    if wanted in names:
        return wanted
    similar = [name for name in names if str(name).casefold() == str(wanted).strip().casefold()]
    if len(similar) != 1:
        raise InputError(f"there is no column {wanted!r}; the columns are {listing(names, 25)}")
    return similar[0]


def index_ids(frame: Any) -> np.ndarray | None:
    """A pandas index, if it can serve as vertex ids."""
    if not hasattr(frame, "index"):
        return None
    try:
        return distinct_ids(frame.index.to_numpy(), "vertex")
    except InputError:
        return None


@contextmanager
def in_column(name: Any) -> Iterator[None]:
    """Name the column in any error about its cells."""
    try:
        yield
    except (InputError, pa.ArrowNotImplementedError) as error:
        raise InputError(f"column {name!r}: {error}") from None
