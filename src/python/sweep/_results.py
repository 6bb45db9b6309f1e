"""What a study gives back: tables of NumPy columns, with a verdict and pictures."""

from __future__ import annotations

import base64
import html
import json
import os
import re
from collections.abc import Callable, Iterator, KeysView
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._columns import Column, LazyColumns, read_archive, read_table, read_units
from ._program import Error, InputError, hint

if TYPE_CHECKING:
    import pandas

Pictures = dict[str, str]
PICTURES_UNFOLDED = 4
JUDGED = ("checks", "overall", "comparisons")


def _image(name: str, svg: str) -> str:
    data = base64.b64encode(svg.encode()).decode()
    return (
        f'<img alt="{html.escape(name)}" style="max-width: 100%" '
        f'src="data:image/svg+xml;base64,{data}">'
    )


class Table:
    """Columns by name. `len` counts the rows, and iterating gives the names, as in pandas."""

    def __init__(
        self,
        columns: LazyColumns,
        units: dict[str, str],
        passed: bool,
        verdict: str,
        pictures: Pictures | Callable[[], Pictures],
    ) -> None:
        self._columns = {name: columns[name] for name in units}
        self._pictures = pictures
        self.units = units
        self.passed = passed
        self.verdict = verdict

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            raise KeyError(f"there is no column '{name}'{hint(str(name), self._columns)}")
        column = self._columns[name]
        if callable(column):
            column = self._columns[name] = column()
        return column

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self[next(iter(self))])

    def __bool__(self) -> bool:
        raise TypeError("a result is neither true nor false: ask for .passed, or for len()")

    def keys(self) -> KeysView[str]:
        return self._columns.keys()

    @property
    def pictures(self) -> Pictures:
        """SVG text by file name, in the order of the report."""
        if callable(self._pictures):
            self._pictures = self._pictures()
        return self._pictures

    def to_pandas(self) -> pandas.DataFrame:
        """A DataFrame of all columns, with their units in `attrs["units"]`."""
        import pandas

        frame = pandas.DataFrame({name: self[name] for name in self})
        frame.attrs["units"] = FrameUnits(self)
        return frame

    def __repr__(self) -> str:
        headings = (f"{name} [{unit}]" if unit else name for name, unit in self.units.items())
        return f"{self.verdict}\nColumns: {', '.join(headings)}"

    def _repr_html_(self) -> str:
        headline, _, details = html.escape(repr(self)).partition("\n")
        try:
            images = [_image(name, svg) for name, svg in self.pictures.items()]
        except Error as error:
            images = [f"<p>No pictures: {html.escape(str(error))}</p>"]
        shown, folded = images[:PICTURES_UNFOLDED], images[PICTURES_UNFOLDED:]
        if folded:
            shown += [f"<details><summary>{len(folded)} more</summary>", *folded, "</details>"]
        return (
            f"<div><p><b>{headline}</b></p>"
            f'<pre style="white-space: pre-wrap">{details}</pre>{"".join(shown)}</div>'
        )


class Trace(Table):
    """The motion of runs: `t`, the states and the signals, with a row for each time of each."""


class FrameUnits(dict[str, str]):
    """A DataFrame's units. pandas keeps them by name, whatever becomes of the columns."""

    def __init__(self, source: Table) -> None:
        super().__init__(source.units)
        self._source = source

    def __deepcopy__(self, memo: object) -> FrameUnits:
        # pandas takes one at every step.
        copy = FrameUnits(self._source)
        copy.clear()
        copy.update(self)
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _holds(self, name: str, column: Any) -> bool:
        return name in self._source.units and bool(np.isin(column, self._source[name]).all())

    def of_originals(self, name: str, column: Any) -> list[str]:
        """The units of the source's other columns that have these values, as after a renaming."""
        units = self._source.units
        is_filled = len(column) > 1 and len(set(column)) == 1
        if self.get(name) != units.get(name) or self._holds(name, column):
            return []
        others = [other for other in units if units[other] and self._holds(other, column)]
        # One value for all rows may be among a column's by chance.
        return [units[o] for o in others if not is_filled or len(set(self._source[o])) == 1]


class Result(Table):
    """The rows of results.csv. `summary` is summary.json, and `passed` the study's verdict."""

    def __init__(
        self, folder: Path, columns: LazyColumns, pictures: Pictures | Callable[[], Pictures]
    ) -> None:
        self.summary: dict[str, Any] = read_summary(folder)
        passed = self.summary["verdict"] == "pass"
        super().__init__(columns, read_units(folder / "results.csv"), passed, "", pictures)
        runs = self.summary["runs"]
        lines = [
            f"{'PASS' if passed else 'FAIL'} {self.summary['title']}: {runs['pass']:,} of "
            f"{runs['total']:,} runs passed"
        ]
        if runs["error"]:
            first = (self["status"] == "error").argmax()
            lines.append(
                f"  error    {runs['error']:,} in all; first is run {self['run'][first]}: "
                f"{self['note'][first]}"
            )
        for check in (c for key in JUDGED for c in self.summary.get(key, [])):
            lines.append(f"  {check['verdict']:8} {check['name']}: {check['message']}")
        lines += [f"  warning  {warning}" for warning in self.summary["warnings"]]
        self.verdict = "\n".join(lines)


def read_summary(folder: Path) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads((folder / "summary.json").read_bytes())
    return summary


def read_pictures(folder: Path) -> Pictures:
    report = folder / "report.md"
    text = report.read_text("utf-8") if report.exists() else ""
    names = re.findall(r"^!\[.*\]\(([^/()]+\.svg)\)$", text, re.M)
    return {name: (folder / name).read_text("utf-8") for name in names if (folder / name).exists()}


def read_fresh(folder: Path, archive: bytes) -> LazyColumns:
    """The columns of a study that has just run, without reading digits where that can be spared.

    Later on the archive will not do: `sweep report` leaves it as the runs were first judged.
    """
    columns = read_archive(archive)
    table = folder / "results.csv"
    return columns if read_units(table).keys() <= columns.keys() else read_table(table)


def read(folder: str | os.PathLike[str]) -> Result:
    """The result that a study left in its output folder."""
    path = Path(folder).expanduser()
    try:
        result = Result(path, read_table(path / "results.csv"), read_pictures(path))
    except (OSError, ValueError, KeyError, Error) as error:
        raise InputError(f"'{path}' holds no whole results of a study: {error}") from None
    if len(result) != result.summary["runs"]["total"]:
        raise InputError(f"'{path}' is damaged: results.csv and summary.json differ in their runs")
    return result
