"""Python's values as the program's arguments and tables."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, SupportsFloat, Union

import numpy as np

from ._columns import Columns, pack_numbers, pack_table, split_heading
from ._program import InputError, hint
from ._results import FrameUnits, Table

Settings = Mapping[str, Union[str, SupportsFloat]]
Runs = Union[int, str, Iterable[int]]


class Values(Protocol):
    """Columns by name: a dict, a DataFrame or a result."""

    def keys(self) -> Iterable[Any]:
        """The names."""

    def __getitem__(self, name: str, /) -> Any:
        """An array, or one value for all rows."""


class Units(NamedTuple):
    """Of a parameter: its SI unit, and any other that the study declares or sweeps it in."""

    si: str
    scaled: str


def spell(name: str, value: str | SupportsFloat) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral):
        return str(int(value))
    try:
        return repr(float(_numbers(name, value).reshape(())))
    except ValueError:
        raise InputError(f"'{name}' needs one finite number or a text, not {value!r}") from None


def spell_settings(settings: Settings | None) -> list[str]:
    return [f"--set={name}={spell(name, value)}" for name, value in (settings or {}).items()]


def spell_runs(runs: Runs) -> str:
    if isinstance(runs, range) and runs.step == 1 and runs:
        return f"{runs[0]}-{runs[-1]}"
    if isinstance(runs, str) or not isinstance(runs, Iterable):
        return str(runs)
    listed = [str(run) for run in runs]
    # A list gives the same columns however few its runs, and the program knows it by a comma.
    return ",".join(listed * 2 if len(listed) == 1 else listed)


def _numbers(name: str, values: object) -> np.ndarray[Any, np.dtype[np.float64]]:
    try:
        given = np.asarray(values)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"it has {given.dtype}")
        array = given.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"'{name}' needs real numbers: {error}") from None
    unusable = ~np.isfinite(array) | getattr(values, "_mask", False)
    if unusable.any():
        raise InputError(f"'{name}' has no finite number at index {unusable.argmax()}")
    return array


def _broadcast(columns: Columns) -> Columns:
    try:
        arrays = np.broadcast_arrays(*columns.values())
    except ValueError:
        shapes = ", ".join(f"{name} {column.shape}" for name, column in columns.items())
        raise InputError(f"the shapes do not fit together: {shapes}") from None
    if not arrays or arrays[0].size == 0:
        raise InputError("there are no values, so there is nothing to run")
    return {name: array.ravel() for name, array in zip(columns, arrays)}


def _remembered(values: Values) -> Mapping[str, str]:
    """A table that came from a result still knows its units."""
    if isinstance(values, Table):
        return values.units
    units: Mapping[str, str] = getattr(values, "attrs", {}).get("units", {})
    return units


def _is_of_pandas(thing: object) -> bool:
    return any(kind.__module__.startswith("pandas.") for kind in type(thing).__mro__)


def _refuse_bare(name: str, column: object, units: Units) -> None:
    """Results are in the study's units, and pandas forgets them, or keeps them through arithmetic.

    So even a Series that remembers grams may by now be in kilograms.
    """
    remembered = getattr(column, "attrs", {}).get("units", {}).get(getattr(column, "name", None))
    for unit in (remembered, units.scaled):
        if unit and unit != units.si:
            raise InputError(
                f"'{name}' comes from pandas and could be in {unit} or in SI: name the column "
                f"'{name} [{unit}]' or '{name} [{units.si or 1}]'"
            )


def _refuse_renamed(name: str, unit: str, originals: list[str]) -> None:
    if originals and unit not in originals:
        raise InputError(
            f"'{name}' has the values of a column in {originals[0]}: name it "
            f"'{name} [{originals[0]}]' or '{name} [{unit or 1}]'"
        )


def _columns(values: Values, known: Mapping[str, Units]) -> Iterator[tuple[str, str, Any]]:
    """Name, unit and values of each column, and of each level of an index with a `known` name."""
    index: Any = getattr(values, "index", None)
    levels = [key for key in getattr(index, "names", ()) if key not in values.keys()]
    remembered = _remembered(values)
    for key in [*levels, *values.keys()]:
        name, given = split_heading(str(key))
        unit = given or remembered.get(name)
        if key in levels and name not in known and name != "case":
            continue
        column = index.get_level_values(key) if key in levels else values[key]
        if name in known and not given and isinstance(remembered, FrameUnits):
            _refuse_renamed(name, unit or known[name].si, remembered.of_originals(name, column))
        if unit is None and name in known and (_is_of_pandas(values) or _is_of_pandas(column)):
            _refuse_bare(name, column, known[name])
        yield name, unit or "", column


def pack_parameters(values: Values, known: Mapping[str, Units], fixed: Iterable[str]) -> bytes:
    """Arrays of parameters as a table of cases. They are in SI, unless they say otherwise."""
    columns, units = {}, {}
    for name, unit, column in _columns(values, known):
        if name not in known:
            raise InputError(f"there is no parameter '{name}'{hint(name, known)}")
        if name in columns or name in fixed:
            raise InputError(f"'{name}' is given twice")
        columns[name], units[name] = _numbers(name, column), unit or known[name].si
    return pack_numbers(_broadcast(columns), units)


def _has_gap(column: object) -> bool:
    masked = np.any(getattr(column, "_mask", False))
    return bool(masked) or any(cell is None for cell in np.asarray(column).flat)


def pack_cases(values: Values, parameters: Mapping[str, Units]) -> bytes:
    """Any table as a file of cases, which the program judges as it does a user's own."""
    columns = {}
    for name, unit, column in _columns(values, parameters):
        # An empty cell might be all of its row, which would then be skipped.
        if name in parameters and _has_gap(column):
            raise InputError(f"'{name}' lacks a value in some row")
        columns[f"{name} [{unit}]" if unit else name] = np.asarray(column)
    return pack_table({name: column.tolist() for name, column in _broadcast(columns).items()})
