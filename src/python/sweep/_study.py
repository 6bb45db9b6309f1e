"""A study, and what can be asked of it."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Union

import numpy as np
from numpy.typing import NDArray

from ._columns import read_numbers, read_table, read_units
from ._program import Answer, Error, InputError, call, warn
from ._results import Pictures, Result, Trace, read_fresh, read_pictures, read_summary
from ._values import (
    Runs,
    Settings,
    Units,
    Values,
    pack_cases,
    pack_parameters,
    spell,
    spell_runs,
    spell_settings,
)

PathLike = Union[str, "os.PathLike[str]"]
Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Parameter:
    """A parameter as the study declares it."""

    value: float
    unit: str
    si_value: float
    si_unit: str
    description: str


@dataclass(frozen=True, eq=False)
class LinearModel:
    """x' = A x + B u and y = C x + D u, in SI, for small departures from `point`.

    With a `period`, it is a sampled system: x' stands for x one period later.
    """

    A: Matrix
    B: Matrix
    C: Matrix
    D: Matrix
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    point: dict[str, float]
    period: float | None = None


@contextmanager
def _workplace(out: PathLike | None = None) -> Iterator[Path]:
    if out is not None:
        yield Path(out).expanduser()
        return
    with tempfile.TemporaryDirectory(prefix="sweep-") as scratch:
        yield Path(scratch)


def _store_cases(table: bytes, folder: Path) -> Path:
    """Named by its content, it replaces nothing that stored results or the user rely on."""
    path = folder.absolute() / f"cases-{hashlib.sha256(table).hexdigest()[:16]}.csv"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(table)
    except OSError as error:
        raise Error(f"cannot write '{path}': {error.strerror}") from None
    return path


@dataclass
class Study:
    """Made by `load` or `loads`. Its files are read again at each call.

    `set` fixes parameters and settings as --set does: {"L": "0.5 m", "study.rtol": 1e-10}.
    `cases` replaces the design by a table's rows: a file, a DataFrame or a dict of columns.
    """

    path: Path
    text: str | None = field(default=None, repr=False)
    allow_fmu: bool = field(default=False, repr=False)
    title: str = field(init=False)
    parameters: dict[str, Parameter] = field(init=False, repr=False)
    _units: dict[str, Units] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        shown = json.loads(self._call("show", "--json", "--dry-run").output, parse_int=float)
        self.title = shown["title"]
        self.parameters = {name: Parameter(**keys) for name, keys in shown["parameters"].items()}
        self._units = {}
        for name, declared in shown["parameters"].items():
            uses = (shown["axes"].get(name, declared), declared)
            scaled = [use["unit"] for use in uses if use["unit"] != use["si_unit"]]
            self._units[name] = Units(declared["si_unit"], scaled[0] if scaled else "")

    def _call(self, *arguments: str) -> Answer:
        source = [str(self.path)] if self.text is None else [str(self.path), "--stdin"]
        return call([*arguments, *source, *["--allow-fmu"] * self.allow_fmu], self.text)

    def _options(
        self,
        folder: Path,
        settings: Settings | None,
        cases: PathLike | Values | None,
        threads: int | None,
    ) -> list[str]:
        options = spell_settings(settings)
        if isinstance(cases, (str, os.PathLike)):
            options.append(f"--cases={os.fspath(cases)}")
        elif cases is not None:
            options.append(f"--cases={_store_cases(pack_cases(cases, self._units), folder)}")
        return options if threads is None else [*options, f"--threads={threads}"]

    def run(
        self,
        *,
        set: Settings | None = None,
        cases: PathLike | Values | None = None,
        out: PathLike | None = None,
        threads: int | None = None,
        resume: bool = False,
    ) -> Result:
        """Runs the study as the command line does. Files stay only if `out` names a folder.

        A check that fails raises nothing: see `passed`.
        """
        if resume and out is None:
            raise InputError("resume needs out, the folder of the interrupted study")
        with _workplace(out) as folder:
            options = self._options(folder, set, cases, threads) + ["--resume"] * resume
            self._call(*options, f"--out={folder}", "--quiet").warn()
            columns = read_fresh(folder, (folder / "results.bin").read_bytes())
            return Result(folder, columns, read_pictures(folder))

    def evaluate(
        self, values: Values, *, set: Settings | None = None, threads: int | None = None
    ) -> Result:
        """A run for each element of the arrays, which are in SI and broadcast as in NumPy.

        Other parameters keep their declared values. There is no audit, and pictures are drawn
        only when they are looked at.
        """
        cases = pack_parameters(values, self._units, set or {})
        with _workplace() as folder:
            options = self._options(folder, {"study.audit": 0, **(set or {})}, None, threads)
            (folder / "values").write_bytes(cases)
            places = [f"--cases={folder / 'values'}", f"--out={folder}"]
            self._call(*options, *places, "--quiet", "--no-report").warn()
            archive = (folder / "results.bin").read_bytes()
            draw = partial(self._draw, cases, archive, read_summary(folder)["fingerprint"])
            return Result(folder, read_fresh(folder, archive), draw)

    def _draw(self, cases: bytes, archive: bytes, fingerprint: str) -> Pictures:
        with _workplace() as folder:
            (folder / "values").write_bytes(cases)
            (folder / "results.bin").write_bytes(archive)
            self._call("report", f"--cases={folder / 'values'}", f"--out={folder}", "--quiet")
            if read_summary(folder)["fingerprint"] != fingerprint:
                raise Error("the study has been edited since these runs were solved")
            return read_pictures(folder)

    def trace(
        self,
        run: Runs | None = None,
        *,
        step: float | str | None = None,
        points: int | None = None,
        signals: str | Sequence[str] = (),
        set: Settings | None = None,
        cases: PathLike | Values | None = None,
        threads: int | None = None,
    ) -> Trace:
        """The motion of a run, counted from 1, of several, or of "all".

        With `step`, in seconds, or with several runs, the times lie on one grid. Otherwise they
        follow the solver, and the trace has events and pictures. `signals` are further formulas.
        """
        given = {
            "run": None if run is None else spell_runs(run),
            "step": None if step is None else spell("step", step),
            "points": points,
            "signals": (signals if isinstance(signals, str) else ", ".join(signals)) or None,
        }
        with _workplace() as folder:
            options = [f"--{name}={value}" for name, value in given.items() if value is not None]
            options += self._options(folder, set, cases, threads)
            answer = self._call("trace", *options, f"--out={folder}")
            answer.warn()
            told = [line for line in answer.output.splitlines() if not line.startswith("wrote ")]
            table = min(folder.glob("trace*.csv"), key=lambda path: len(path.name), default=None)
            if table is None:
                raise Error("\n".join(["the run has no motion to trace", *told]))
            many = table.name == "traces.csv"
            columns = read_numbers(table) if many else read_table(table, ["event"])
            headline = f"{'PASS' if answer.passed else 'FAIL'} {self.title}: "
            verdict = "\n".join([f"{headline}{len(columns['t']):,} points", *told])
            pictures = {path.name: path.read_text("utf-8") for path in sorted(folder.glob("*.svg"))}
            return Trace(columns, read_units(table), answer.passed, verdict, pictures)

    def linearize(
        self, run: int | None = None, *, set: Settings | None = None, sampled: bool | None = None
    ) -> LinearModel:
        """The model at its operating point, with the declared parameters or those of a run.

        Of a model with clocks, `sampled=True` gives the step over their period, and
        `sampled=False` the motion between ticks, with the loops that they close left open.
        """
        chosen = [] if run is None else [f"--run={run}"]
        answer = self._call("show", "--json", *chosen, *spell_settings(set))
        shown = json.loads(answer.output, parse_int=float)
        if shown["A"] is None:
            raise InputError(answer.warnings.replace("sweep: warning: ", ""))
        answer.warn()
        if sampled:
            if shown["sampled"] is None:
                raise InputError("there is no sampled system: no clocks act, with a common period")
            shown.update(shown["sampled"])
        elif sampled is None and shown["sampled"]:
            warn(
                "the model has clocks, and A, B, C and D leave open the loops that they close: "
                "pass sampled=True for the sampled system, or sampled=False if this is meant"
            )
        states, inputs, outputs = shown["states"], shown["inputs"], shown["outputs"]

        def matrix(name: str, rows: list[str], columns: list[str]) -> Matrix:
            return np.array(shown[name], dtype=float).reshape(len(rows), len(columns))

        return LinearModel(
            A=matrix("A", states, states),
            B=matrix("B", states, inputs),
            C=matrix("C", outputs, states),
            D=matrix("D", outputs, inputs),
            states=states,
            inputs=inputs,
            outputs=outputs,
            point=shown["point"],
            period=shown.get("period"),
        )


def load(path: PathLike, *, allow_fmu: bool = False) -> Study:
    """The study or model in a file. Bad input raises InputError.

    An FMU is native code, and runs only with `allow_fmu`.
    """
    if Path(path).suffix.lower() == ".fmu":
        raise InputError(f"'{path}' is an FMU: load a study that names it as its model")
    return Study(Path(path).expanduser().absolute(), None, allow_fmu)


def loads(text: str, *, folder: PathLike = ".", allow_fmu: bool = False) -> Study:
    """The same from text, whose relative paths start in `folder`."""
    return Study(Path(folder).expanduser().absolute() / "untitled", text, allow_fmu)
