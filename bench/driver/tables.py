"""The results as Markdown and CSV."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields
from pathlib import Path

from .core import CoreRow
from .goals import goals
from .race import Entry, Race
from .results import Results
from .workloads import PEER_TITLES

PICTURE = "work-precision.svg"


def number(value: float) -> str:
    """Three digits, without an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quantity(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{number(round(value, 3))}{'' if unit == 'x' else ' '}{unit}".strip()


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _microseconds(entry: Entry) -> str:
    half_range = (max(entry.seconds) - min(entry.seconds)) / 2 / entry.median
    return f"{number(1e6 * entry.median)} µs ±{100 * half_range:.0f} %"


def _cell(race: Race, solver: str) -> str:
    entry = race.entries.get(solver)
    if not entry:
        return race.absent.get(solver, "")
    speedup = race.speedup(solver)
    if solver == "sweep" or speedup is None:
        return _microseconds(entry)
    ratio = quantity(speedup, "x") if speedup >= 1 else f"**{quantity(speedup, 'x')}, a loss**"
    return f"{ratio} ({entry.stepper}, {_microseconds(entry)})"


def race_lines(race: Race) -> str:
    """For the terminal."""
    lines = [f"{race.workload.title}, {race.condition}"]
    for solver, entry in race.entries.items():
        speedup = None if solver == "sweep" else race.speedup(solver)
        lines.append(
            f"  {entry.title:7}{entry.stepper:15}rtol {entry.setting.rtol:<9.1e}"
            f"error {entry.setting.error:<9.1e}{_microseconds(entry):>18}  {quantity(speedup, 'x')}"
        )
    lines += [f"  {PEER_TITLES.get(who, who):7}{why}" for who, why in race.absent.items()]
    return "\n".join(lines)


def goal_table(results: Results) -> str:
    rows = [
        [
            goal.title,
            *(quantity(value, goal.unit) for value in (goal.required, goal.aim, goal.measured)),
            goal.verdict,
        ]
        for goal in goals(results)
        if goal.measured is not None or not results.partial
    ]
    return _table(["Goal", "Required", "Aim", "Measured", "Verdict"], rows) if rows else ""


def _race_table(races: Sequence[Race]) -> str:
    peers = [peer for peer in PEER_TITLES if any(peer in race.entries for race in races)]
    rows = [
        [race.workload.title, race.condition, race.absent.get("all") or _cell(race, "sweep")]
        + [_cell(race, peer) for peer in peers]
        for race in races
    ]
    return _table(["Workload", "Error", "sweep", *(PEER_TITLES[peer] for peer in peers)], rows)


def figure_table(results: Results) -> str:
    rows = [
        [f.title, *(quantity(x, f.unit) for x in (f.median, min(f.samples), max(f.samples)))]
        for f in results.figures
    ]
    return _table(["Figure", "Median", "Least", "Most"], rows)


def core_table(results: Results) -> str:
    rows = [
        [
            row.workload,
            row.method,
            number(row.ns_per_step),
            number(row.ns_per_evaluation),
            "" if row.observed_order is None else f"{row.observed_order:.1f}",
            f"{100 * row.useful_lanes:.0f} %",
            f"{100 * row.share_of_peak:.0f} %",
        ]
        for row in results.core
    ]
    header = ["Workload", "Method", "ns a step", "ns an evaluation", "Observed order"]
    return _table([*header, "Useful lanes", "Share of peak"], rows)


def markdown(results: Results, picture: str | None) -> str:
    parts = [f"- {name}: {value}\n" for name, value in results.conditions.items()]
    parts += [f"- {PEER_TITLES[peer]}: skipped, not installed\n" for peer in results.skipped]
    parts += [f"- Not measured: {fault.splitlines()[0]}\n" for fault in results.faults]
    if results.races:
        parts.append(
            "\n### Against the peers\n\nThe median time of one run, with half the range of the "
            "rounds. A peer's cell begins with how many times faster `sweep` is.\n\n"
        )
        parts.append(_race_table(results.races))
    if picture:
        parts.append(f"\n![Time of a run against its achieved error]({picture})\n")
    if results.figures:
        parts.append(f"\n### The whole process\n\n{figure_table(results)}")
    if results.core:
        parts.append(f"\n### The integrator core\n\n{core_table(results)}")
    if table := goal_table(results):
        parts.append(f"\n### Goals\n\n{table}")
    return "".join(parts)


def _write_csv(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def write_csv_files(results: Results, folder: Path) -> None:
    _write_csv(
        folder / "races.csv",
        "workload target solver stepper rtol error threads runs rounds median_s least_s most_s",
        (
            (race.workload.name, race.target, e.solver, e.stepper, e.setting.rtol, e.setting.error)
            + (results.threads, e.runs, len(e.seconds), e.median, min(e.seconds), max(e.seconds))
            for race in results.races
            for e in race.entries.values()
        ),
    )
    _write_csv(
        folder / "figures.csv",
        "figure title unit median least most",
        (
            (f.key, f.title, f.unit, f.median, min(f.samples), max(f.samples))
            for f in results.figures
        ),
    )
    columns = " ".join(column.name for column in fields(CoreRow))
    _write_csv(folder / "core.csv", columns, map(astuple, results.core))
