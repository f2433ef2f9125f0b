"""Records of plain values and arrays, as a zip of one JSON document and `.npy` files.

Nothing in the file is code. It can name only the classes that the caller lists, and the reader
builds each by calling it with its fields. docs/saving.md describes the format.
"""

import json
import math
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pkgutil import resolve_name
from typing import IO, Any
from uuid import UUID

import numpy as np
import scipy.sparse as sp

from hyperweft import __version__
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.basics.memory import check_fits
from hyperweft.io.files import FilePath, parsing
from hyperweft.io.limits import check_declared, open_archive
from hyperweft.io.locations import located, reaching
from hyperweft.io.npz import check_indices

FORMAT, VERSION, DOCUMENT = "hyperweft model", 1, "model.json"
FOREIGN = "this is not a model that model.save or --save-model wrote"
NEWER = "a newer Hyperweft saved this model ({}); upgrade to load it"
LARGER = "use a machine with more"
# Parsed JSON can take this many times the memory of its text.
JSON_SWELL = 25

Classes = Mapping[str, str]
"""For each name in a file, its dataclass or named tuple, as "module:Class"."""

# Values that JSON lacks, and how each is read from its `str`.
SPELLED: dict[type, Callable[[str], Any]] = {
    float: float,
    Decimal: Decimal,
    UUID: UUID,
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
}
READERS = {kind.__name__: read for kind, read in SPELLED.items()}


def write_archive(content: Any, classes: Classes, stream: IO[bytes]) -> None:
    packer = _Packer({path: name for name, path in classes.items()})
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    document = json.dumps({**header, "content": packer.pack(content)}, separators=(",", ":"))
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(DOCUMENT, "w") as member:
            member.write(document.encode())
        for number, array in enumerate(packer.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(path: FilePath, classes: Classes) -> Any:
    with reaching(located(path)):
        stream = located(path).open("rb")
    with stream:
        if not (data := stream.read(2)).startswith(b"PK"):
            raise FormatError(path, FOREIGN)
        check_fits(located(path).stat().st_size, "loading it", advice=LARGER)
        data += stream.read()
    with parsing(path, "a saved model; it may be cut short or damaged"):
        archive = open_archive(path, data)
        if DOCUMENT not in archive.namelist():
            raise FormatError(path, FOREIGN)
        size = sum(member.file_size for member in archive.infolist())
        needed = size + JSON_SWELL * archive.getinfo(DOCUMENT).file_size
        check_fits(needed, "loading it", advice=LARGER)
        document = json.loads(archive.read(DOCUMENT))
        if document.get("format") != FORMAT:
            raise FormatError(path, FOREIGN)
        if document["version"] > VERSION:
            raise FormatError(path, NEWER.format(f"its format is version {document['version']}"))
        return _Unpacker(path, archive, size, classes).unpack(document["content"])


@dataclass
class _Packer:
    """Anything but a list or a JSON scalar becomes an object with one key, which names its type."""

    names: Mapping[str, str]
    arrays: list[np.ndarray] = field(default_factory=list)

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in (str, int, bool, type(None)) or (kind is float and math.isfinite(value)):
            return value
        if name := self.names.get(f"{kind.__module__}:{kind.__name__}"):
            own = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
            return {"record": [name, {each: self.pack(getattr(value, each)) for each in own}]}
        if isinstance(value, list):
            return list(map(self.pack, value))
        if isinstance(value, tuple):
            return {"tuple": self.pack(list(value))}
        if isinstance(value, Mapping):
            return {"mapping": self.pack(list(map(list, value.items())))}
        if isinstance(value, range):
            return {"range": len(value)}
        if isinstance(value, bytes):
            return {"bytes": value.hex()}
        if isinstance(value, timedelta):
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        if isinstance(value, np.str_):
            return str(value)
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, self.pack(value.item())]}
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"objects": self.pack(value.tolist())}
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": f"{len(self.arrays) - 1}.npy"}
        if sp.issparse(value):
            rows = sp.csr_array(value)
            return {"sparse": self.pack([rows.data, rows.indices, rows.indptr, list(value.shape)])}
        if spelled := next((each for each in SPELLED if isinstance(value, each)), None):
            return {spelled.__name__: str(value)}
        raise InputError(f"this model cannot be saved: it holds a value of type {kind.__name__}")


@dataclass
class _Unpacker:
    """`size` is that of the unpacked archive, against which declared lengths are checked."""

    path: FilePath
    archive: zipfile.ZipFile
    size: int
    classes: Classes
    declared: int = 0
    opened: set[str] = field(default_factory=set)

    def unpack(self, node: Any) -> Any:
        if isinstance(node, list):
            return list(map(self.unpack, node))
        if not isinstance(node, dict):
            return node
        ((kind, body),) = node.items()
        match kind:
            case "record":
                return self._record(*body)
            case "tuple":
                return tuple(self.unpack(body))
            case "mapping":
                return dict(self.unpack(body))
            case "range":
                return range(*self._declared([body]))
            case "bytes":
                return bytes.fromhex(body)
            case "scalar" if np.dtype(body[0]).kind in "biufmM":
                return np.array(self.unpack(body[1]), body[0])[()]
            case "timedelta":
                return timedelta(*body)
            case "objects":
                return np.fromiter(self.unpack(body), object, len(body))
            case "array":
                return self._array(body)
            case "sparse":
                return self._sparse(*self.unpack(body))
        return READERS[kind](body)

    def _record(self, name: str, values: dict[str, Any]) -> Any:
        if name not in self.classes:
            raise FormatError(self.path, NEWER.format(f"it holds a {name[:50]!r}"))
        return resolve_name(self.classes[name])(**{n: self.unpack(v) for n, v in values.items()})

    def _array(self, name: str) -> np.ndarray:
        if name in self.opened:  # Or a small file could ask for one large array without end.
            raise ValueError(f"{name} is used twice")
        self.opened.add(name)
        with self.archive.open(name) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # Reaching the end also verifies the checksum.
                raise ValueError(f"{name} is longer than its shape")
        self._declared(list(array.shape))
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    def _sparse(self, data: Any, indices: Any, starts: Any, shape: list[int]) -> sp.csr_array:
        matrix = sp.csr_array((data, indices, starts), self._declared(shape))
        check_indices(self.path, matrix)
        return matrix

    def _declared(self, lengths: list[int]) -> tuple[int, ...]:
        self.declared += max([0, *lengths])
        check_declared(self.path, self.declared, "rows or columns", self.size)
        return tuple(lengths)
