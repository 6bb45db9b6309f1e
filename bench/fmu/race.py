"""Races sweep against FMPy on one FMU and one thread, by both interfaces unless one is named.

Both vary one parameter, make a new instance for each run, and take the last and the greatest value
of one variable. FMPy's FMU is unpacked and described beforehand, and it takes every 50th run.
sweep's time is that of the whole command, without its audit and its report. Of 15 rounds, each
side's fastest counts.
"""

import argparse
import csv
import importlib
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

ROUNDS = 15
INTERFACES = {"cosimulation": "CoSimulation", "exchange": "ModelExchange"}


def time_sweep(given: argparse.Namespace, interface: str) -> tuple[float, float]:
    """Seconds for each run, and the last value of the last."""
    exchange = f"rtol = {given.rtol}\natol = {given.rtol}"
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "race.ini")
        study.write_text(
            f"[study]\nmodel = {given.fmu.resolve()}\ninterface = {interface}\naudit = 0\n"
            f"stop = {given.stop}\n"
            f"{exchange if interface == 'exchange' else f'step = {given.step}'}\n"
            f"[sweep]\n`{given.parameter}` = linspace({given.low}, {given.high}, {given.runs})\n"
            f"[measure]\nlast = final(`{given.variable}`)\ntop = max(`{given.variable}`)\n"
        )
        command = [given.program, study, "--allow-fmu", "--no-report", "--out", folder]
        began = time.perf_counter()
        subprocess.run([*command, "--quiet", "--threads", "1"], check=True)
        seconds = time.perf_counter() - began
        with Path(folder, "results.csv").open() as results:
            return seconds / given.runs, float(list(csv.DictReader(results))[-1]["last"])


def time_fmpy(given: argparse.Namespace, interface: str) -> tuple[float, float]:
    # Debian has no FMPy, so the linters must do without it.
    fmpy = importlib.import_module("fmpy")
    folder = fmpy.extract(given.fmu)
    description = fmpy.read_model_description(folder, validate=False)
    runs = max(given.runs // 50, 2)
    began = time.perf_counter()
    for run in range(runs):
        value = given.low + (given.high - given.low) * run / (runs - 1)
        values = fmpy.simulate_fmu(
            folder,
            model_description=description,
            validate=False,
            fmi_type=INTERFACES[interface],
            stop_time=given.stop,
            output_interval=given.step,
            relative_tolerance=given.rtol if interface == "exchange" else None,
            start_values={given.parameter: value},
            output=[given.variable],
        )[given.variable]
        values.max()
    seconds = time.perf_counter() - began
    shutil.rmtree(folder)
    return seconds / runs, float(values[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fmu", type=Path)
    parser.add_argument("parameter")
    parser.add_argument("low", type=float)
    parser.add_argument("high", type=float)
    parser.add_argument("variable")
    parser.add_argument("--stop", type=float, default=1.0)
    parser.add_argument("--step", type=float, default=0.01)
    parser.add_argument("--rtol", type=float, default=1e-6)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--interface", choices=INTERFACES, action="append")
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/sweep")
    given = parser.parse_args()
    for interface in given.interface or INTERFACES:
        rounds = [
            (time_sweep(given, interface), time_fmpy(given, interface)) for _ in range(ROUNDS)
        ]
        own, peer = min(own for own, _ in rounds), min(peer for _, peer in rounds)
        print(
            f"{given.fmu.name}, {interface}: sweep {own[0] * 1e6:.0f} us a run, "
            f"FMPy {peer[0] * 1e6:.0f} us, {peer[0] / own[0]:.1f} times; "
            f"last values {own[1]:.9g} and {peer[1]:.9g}"
        )


if __name__ == "__main__":
    main()
