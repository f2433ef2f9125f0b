"""The errors that Hyperweft raises on purpose."""

from os import PathLike


class InputError(ValueError):
    """The data or an argument cannot be used. The message says why, and what to do."""


class FormatError(InputError):
    """A file cannot be read. The message names the file, the line if known, and the cause."""

    def __init__(self, path: str | PathLike[str], cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = path, cause, line

    def __str__(self) -> str:
        where = "" if self.line is None else f", line {self.line}"
        return f"{self.path}{where}: {self.cause}"


class ConvergenceError(RuntimeError):
    """A solver stopped short of its tolerance, so there is no answer to trust."""


class NotDistributedError(InputError):
    """Something was asked of a sharded hypergraph that needs all its pins in one process."""

    def __str__(self) -> str:
        what = self.args[0] if self.args else "this"
        return f"{what} needs all the pins in one process, so it cannot run on shards"


class ClusterError(RuntimeError):
    """A Dask cluster cannot be reached, or cannot do the work."""
