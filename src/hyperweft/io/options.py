"""How to read a file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hyperweft.basics.checks import check_choice

SHAPES = ("table", "baskets", "pairs")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`hyperweft.read` describes each option."""

    format: str | None = None
    encoding: str | None = None
    shape: str | None = None
    # Tables
    header: bool | None = None
    sheet: str | None = None
    ignore: Iterable[str] = ()
    id: str | None = None
    columns: Mapping[str | None, str] | str | None = None
    keep_case: bool = False
    # Long tables
    vertex: str | None = None
    edge: str | None = None
    weight: str | None = None
    # Shape
    dual: bool = False
    min_edge_size: int | None = None
    max_edge_size: int | None = None
    largest_component: bool = False
    unweighted: bool = False
    undirected: bool = False

    def __post_init__(self) -> None:
        if self.shape is not None:
            check_choice("shape", self.shape, SHAPES)

    @property
    def ignored(self) -> list[str]:
        return [self.ignore] if isinstance(self.ignore, str) else list(self.ignore)

    def given(self, *names: str) -> list[str]:
        """Those of the named options that are set."""
        return [name for name in names if getattr(self, name) not in (None, (), [], {})]
