"""Columns in and out of the program's files."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ._program import Error

Column = NDArray[Any]
Columns = dict[str, Column]
# Of a million runs, unpacking the columns that nobody asks for costs a tenth of solving them.
LazyColumns = Mapping[str, Union[Column, Callable[[], Column]]]

ROWS_AT_ONCE = 512
TEXT_NAMES = ("case", "outcome", "status", "note")
STATUSES, VERDICTS = ("pass", "fail", "error"), ("", "pass", "fail")
# RecordTail in run/stored/archive.h.
TAIL = np.dtype(
    [
        ("steps", "u8"),
        ("stiff_steps", "u8"),
        ("outcome", "i4"),
        ("note_length", "u2"),
        ("status", "u1"),
        ("solved", "u1"),
    ]
)


def split_heading(heading: str) -> tuple[str, str]:
    """The name, and the unit that follows it in brackets or else ""."""
    match = re.fullmatch(r"(.*?)\s*\[([^][]*)\]", heading, re.S)
    return (match[1], match[2]) if match else (heading, "")


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking text for a formula."""
    return cell[1:] if re.match(r"'\s*[-=+@]", cell) else cell


def _headings(path: Path) -> list[tuple[str, str]]:
    """A name stands twice where a traced signal is also a state."""
    with path.open(encoding="utf-8", newline="") as file:
        return [split_heading(_as_typed(cell)) for cell in next(csv.reader(file), [])]


def read_units(path: Path) -> dict[str, str]:
    """The names of a table's columns in their order, with their units."""
    return dict(_headings(path))


def _words(words: Sequence[str], indices: Column) -> Column:
    # As objects, equal texts share their memory.
    column: Column = np.array(words, dtype=object)[indices]
    return column


def _texts(cells: Sequence[str]) -> Column:
    typed = {cell: _as_typed(cell) for cell in set(cells)}
    return np.array([typed[cell] for cell in cells], dtype=object)


def _floats(cells: Sequence[str]) -> Column:
    return np.array([float(cell or "nan") for cell in cells])


def read_table(path: Path, texts: Sequence[str] = TEXT_NAMES) -> Columns:
    """A CSV file that the program wrote. Empty numbers are NaN."""
    names = [name for name, _ in _headings(path)]
    readers = [_texts if n in texts or n.startswith("check:") else _floats for n in names]
    parts = [[read([])] for read in readers]
    with path.open(encoding="utf-8", newline="") as file:
        lines = islice(csv.reader(file), 1, None)
        while rows := list(islice(lines, ROWS_AT_ONCE)):
            if set(map(len, rows)) != {len(names)}:
                raise Error(f"'{path}' is damaged: its rows differ in length")
            for part, read, cells in zip(parts, readers, zip(*rows)):
                part.append(read(cells))
    return _with_whole_runs({name: np.concatenate(part) for name, part in zip(names, parts)})


def _with_whole_runs(columns: Columns) -> Columns:
    return {name: c.astype(int) if name == "run" else c for name, c in columns.items()}


def read_numbers(path: Path) -> Columns:
    """The same for traces.csv, which may be long, and holds no text."""
    names = [name for name, _ in _headings(path)]
    body = path.read_bytes().partition(b"\n")[2]
    body = body.replace(b",,", b",nan,").replace(b",,", b",nan,").replace(b",\n", b",nan\n")
    table = np.empty((0, len(names)))
    if body:
        table = np.loadtxt(io.BytesIO(body), delimiter=",", ndmin=2)
    return _with_whole_runs({name: table[:, place].copy() for place, name in enumerate(names)})


def _outcomes(events: Sequence[str], solved: Column, outcome: Column) -> Column:
    return _words(["", "end", *events], np.where(solved, outcome + 2, 0))


def _notes(text: bytes, lengths: Column) -> Column:
    stream, noted = io.BytesIO(text), lengths > 0
    notes = [stream.read(length).decode(errors="replace") for length in lengths[noted].tolist()]
    return _words(["", *notes], np.cumsum(noted) * noted)


def read_archive(content: bytes) -> LazyColumns:
    """The columns of results.bin, as run/stored/archive.h lays it out."""
    stream = io.BytesIO(content)
    if stream.readline() != b"sweep results 1\n":
        raise Error("the program is of another version than this package")
    heading = json.loads(stream.readline())
    count, size, start = heading["runs"], heading["record_size"], stream.tell()

    def names(key: str) -> list[str]:
        return [item["name"] for item in heading[key]]

    def field(offset: int, kind: np.dtype[Any]) -> Column:
        return np.ndarray(count, kind, content, start + offset, (size,))

    columns: dict[str, Callable[[], Column]] = {"run": partial(np.arange, 1, count + 1)}
    for place, name in enumerate(names("axes") + names("measures")):
        columns[name] = partial(np.array, field(8 * place, np.dtype(float)))
    for place, name in enumerate(names("checks"), heading["tail_offset"] + TAIL.itemsize):
        columns[f"check:{name}"] = partial(_words, VERDICTS, field(place, np.dtype("u1")))
    tail = field(heading["tail_offset"], TAIL)
    columns["outcome"] = partial(_outcomes, names("events"), tail["solved"], tail["outcome"])
    columns["status"] = partial(_words, STATUSES, tail["status"])
    columns["note"] = partial(_notes, content[start + count * size :], tail["note_length"])
    return columns


def pack_numbers(columns: Mapping[str, Column], units: Mapping[str, str]) -> bytes:
    """A table in the form of sheet/binary.h, which spares both sides the digits."""
    heading = "".join(f"{name}\t{units[name]}\n" for name in columns)
    numbers = (column.tobytes() for column in columns.values())
    return b"".join([f"sweep columns 1\n{heading}\n".encode(), *numbers])


def pack_table(columns: Mapping[str, Sequence[object]]) -> bytes:
    text = io.StringIO("sep=,\n")
    text.seek(0, io.SEEK_END)
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([list(columns), *zip(*columns.values())])
    return text.getvalue().encode()
