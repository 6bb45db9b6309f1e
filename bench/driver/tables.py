"""The results as Markdown and CSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path
from statistics import median

from .core import CoreRow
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


def _range(values: Sequence[float], unit: str) -> str:
    ends = dict.fromkeys(number(round(end(values), 3)) for end in (min, max))
    return f"{' to '.join(ends)} {unit}".strip() if len(values) > 1 else ""


def _times(ratio: float) -> str:
    """Two digits, which are all that another run of the benchmark confirms."""
    text = f"{number(float(f'{ratio:.2g}'))}x"
    return text if ratio >= 1 else f"**{text}, a loss**"


def _microseconds(entry: Entry) -> str:
    half_range = (max(entry.seconds) - min(entry.seconds)) / 2 / entry.median
    return f"{number(1e6 * entry.median)} µs ±{100 * half_range:.0f} %"


def _cell(race: Race, solver: str) -> str:
    entry = race.entries.get(solver)
    if not entry:
        return race.absent.get(solver, "")
    speedups = race.speedups(solver)
    return f"{_times(median(speedups))} ({entry.stepper})" if speedups else _microseconds(entry)


def race_lines(race: Race) -> str:
    """For the terminal."""
    lines = [f"{race.workload.title}, {race.condition}"]
    for solver, entry in race.entries.items():
        speedup = median(race.speedups(solver) or [0]) or None
        lines.append(
            f"  {entry.title:7}{entry.stepper:15}rtol {entry.setting.rtol:<9.1e}"
            f"error {entry.setting.error:<9.1e}{_microseconds(entry):>18}  {quantity(speedup, 'x')}"
        )
    lines += [f"  {PEER_TITLES.get(who, who):7}{why}" for who, why in race.absent.items()]
    return "\n".join(lines)


def _quoted(results: Results) -> Iterator[tuple[Race, Entry]]:
    """Each workload at its own error, with its fastest peer."""
    for race in results.races:
        if race.target == race.workload.goal_error and (peer := race.fastest_peer):
            yield race, peer


def _with_first_run(race: Race, peer: Entry) -> str:
    if not race.overheads:
        return ""
    entry = race.entries["sweep"]
    share = entry.median * entry.runs / race.overheads.first_run
    return _times(median(race.speedups(peer.solver)) * min(share, 1))


def headline_table(results: Results) -> str:
    rows = []
    for race, peer in _quoted(results):
        speedups = race.speedups(peer.solver)
        ratio = _times(median(speedups)) if speedups else "**not reached, a loss**"
        spread = _range([float(f"{speedup:.2g}") for speedup in speedups or [0]], "")
        rows.append([race.workload.title, race.condition, peer.title, ratio, spread])
    return _table(["Workload", "Error", "Fastest peer", "`sweep` is faster by", "Range"], rows)


def readme_part(results: Results) -> str:
    text = headline_table(results)
    if failed := dict.fromkeys(fault.split(":")[0] for fault in results.faults):
        text += f"\nNot measured, because of a fault: {', '.join(failed)}.\n"
    left_out = [race.overheads for race in results.races if race.overheads]
    if left_out:
        compiling = _range([round(each.compiling, 1) for each in left_out], "s")
        audit = _range([round(each.audit, 2) for each in left_out], "s")
        text += (
            "\nCompiling is left out for all solvers, and so is `sweep`'s audit. On these studies, "
            f"compiling takes\n{compiling} the first time that a model is run, and the audit "
            f"adds {audit} each time.\n"
        )
    return text


def _overhead_table(results: Results) -> str:
    rows = []
    for race, peer in _quoted(results):
        if race.overheads:
            entry = race.entries["sweep"]
            seconds = (entry.median * entry.runs, *astuple(race.overheads))
            rows.append(
                [race.workload.title, f"{entry.runs:,}", *(f"{each:.2f} s" for each in seconds)]
                + [_with_first_run(race, peer)]
            )
    header = ["Workload", "Runs", "As raced", "Compiling", "Audit", "First run", "Its ratio"]
    return _table(header, rows) if rows else ""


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
        [f.title, quantity(f.median, f.unit), _range(f.samples, f.unit.replace("x", ""))]
        for f in results.figures
    ]
    return _table(["Figure", "Median", "Range"], rows)


def core_table(results: Results) -> str:
    rows = [
        [
            row.workload,
            row.method,
            number(row.ns_per_step),
            number(row.ns_per_evaluation),
            f"{100 * row.useful_lanes:.0f} %",
            f"{100 * row.share_of_peak:.0f} %",
        ]
        for row in results.core
    ]
    header = ["Workload", "Method", "ns a step", "ns an evaluation"]
    return _table([*header, "Useful lanes", "Share of peak"], rows)


def markdown(results: Results, picture: str | None) -> str:
    parts = [f"- {name}: {value}\n" for name, value in results.conditions.items()]
    parts += [f"- {PEER_TITLES[peer]}: skipped, not installed\n" for peer in results.skipped]
    parts += [f"- Not measured: {fault.splitlines()[0]}\n" for fault in results.faults]
    if results.races:
        parts.append(
            "\n### Against the peers\n\nThe median time of one of `sweep`'s runs, with half the "
            "range of the rounds, and how many times as fast\nit is as each peer's best "
            "stepper.\n\n"
        )
        parts.append(_race_table(results.races))
    if picture:
        parts.append(f"\n![Time of a run against its achieved error]({picture})\n")
    if table := _overhead_table(results):
        parts.append(
            "\n### What compiling and the audit add\n\nA first run has both, and an empty kernel "
            "cache. Its ratio is against the fastest peer, whose own\ncompiling is still left out."
            f"\n\n{table}"
        )
    if results.figures:
        parts.append(f"\n### The whole process\n\n{figure_table(results)}")
    if results.core:
        parts.append(f"\n### The integrator core\n\n{core_table(results)}")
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
