"""The columns of whatever kind of table the user has."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from hyperweft.basics.checks import listing
from hyperweft.basics.errors import InputError

# What stands between the parts of a name from several header rows.
JOINT = " / "


def columns_of(frame: Any) -> dict[Any, Any]:
    """Columns by name, each in its library's own type. An array's columns are named 0, 1, ..."""
    if isinstance(frame, np.ndarray) and frame.dtype.names:
        named = [(name, frame[name]) for name in frame.dtype.names]
    elif isinstance(frame, np.ndarray) and frame.ndim == 2:
        if np.ma.is_masked(frame):
            frame = np.where(np.ma.getmaskarray(frame), np.array(None), frame)
        named = list(enumerate(np.asarray(frame).T))
    elif isinstance(frame, Mapping):
        named = [(name, _ordinary(column)) for name, column in frame.items()]
    else:
        named = _columns_of_frame(frame)
    if repeated := [name for name, count in Counter(n for n, _ in named).items() if count > 1]:
        raise InputError(f"more than one column is named {listing(repeated)}")
    if len({len(column) for _, column in named}) > 1:
        raise InputError("the columns differ in length")
    return dict(named)


def _columns_of_frame(frame: Any) -> list[tuple[Any, Any]]:
    import narwhals as nw

    if nw.dependencies.is_pandas_like_dataframe(frame):  # Names of any type, and mixed columns.
        return [(name, _ordinary(column)) for name, column in frame.items()]
    if isinstance(frame, pa.RecordBatch | pa.Table):
        return list(zip(frame.column_names, frame.columns, strict=True))
    is_dask = type(frame).__module__.startswith("dask.dataframe")  # Narwhals needs a plugin.
    wrapped = None if is_dask else nw.from_native(frame, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.DataFrame):
        return _columns_of_frame(wrapped.to_arrow())
    if isinstance(wrapped, nw.Series):
        advice = "make one with .to_frame(), or if it holds lists, use Hypergraph.from_edges"
    elif is_dask:
        advice = "give it to hw.shard first, or bring it into memory with .compute()"
    elif hasattr(frame, "__arrow_c_stream__"):
        return _columns_of_frame(pa.table(frame))
    elif isinstance(wrapped, nw.LazyFrame):
        advice = "bring it into memory with .collect()"
    else:
        advice = "for lists of members, use Hypergraph.from_edges"
    raise InputError(
        f"a table must be a data frame in memory, a 2-D array or a dict of columns, not a "
        f"{type(frame).__name__}; {advice}"
    )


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
    """The name as the table spells it. Letter case matters only where it tells two apart.

    A name that was made from several header rows answers to each of its parts.
    """
    names = list(names)
    if wanted in names:
        return wanted
    key = str(wanted).strip().casefold()
    similar = [name for name in names if str(name).casefold() == key]
    similar = similar or [name for name in names if key in str(name).casefold().split(JOINT)]
    if len(similar) != 1:
        raise InputError(f"there is no column {wanted!r}; the columns are {listing(names, 25)}")
    return similar[0]


@contextmanager
def in_column(name: Any) -> Iterator[None]:
    """Name the column in any error about its cells."""
    try:
        yield
    except (InputError, pa.ArrowNotImplementedError) as error:
        raise InputError(f"column {name!r}: {error}") from None
