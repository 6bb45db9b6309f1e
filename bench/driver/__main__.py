"""Builds what is needed, measures what was asked for, and writes it down."""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial

from . import publish, tables
from .accuracy import Problem
from .core import Core
from .figures import MEASUREMENTS, Rig
from .guard import guard
from .options import parse_options
from .programs import BenchError, Peer, Sweep, build, build_peers, call, say, start_peer
from .race import measure_overheads, run_race
from .results import Results
from .workloads import ROOT, Workload

Problems = Callable[[Workload], Problem]


@contextmanager
def attempt(results: Results, what: str) -> Iterator[None]:
    """One measurement's failure does not cost the others."""
    try:
        yield
    except BenchError as error:
        results.faults.append(f"{what}: {error}")
        say(results.faults[-1])


def targets(workload: Workload, asked: list[float | str] | None) -> list[float | None]:
    errors: list[float | str] = asked or [*workload.other_errors, "goal"]
    chosen = {workload.goal_error if isinstance(error, str) else error for error in errors}
    return sorted(chosen, key=lambda target: -(target or 1))


def measure(
    options: Namespace, rig: Rig, peers: list[Peer], problem_of: Problems, results: Results
) -> None:
    for workload in rig.workloads if "races" in options.parts else []:
        for target in targets(workload, options.errors):
            with attempt(results, workload.name):
                problem = problem_of(workload)
                race = run_race(problem, target, rig.sweep, peers, options.threads, rig.rounds)
                results.races.append(race)
                say(tables.race_lines(race))
                if "first" in options.parts and race.ran and target == workload.goal_error:
                    race.overheads = measure_overheads(race, problem, rig.sweep, rig.rounds)
    for name, measurement in MEASUREMENTS.items():
        if name in options.parts:
            say(f"measuring: {name}")
            with attempt(results, name):
                results.figures.extend(measurement(rig))
    if "core" in options.parts:
        say("measuring: core")
        peak = max(rig.operations_per_second() for _ in range(3))
        results.conditions["Peak arithmetic"] = f"{peak / 1e9:.0f} GFLOP/s on one core"
        core = Core(options.build / "bench_core", rig, peak)
        for workload in rig.workloads:
            with attempt(results, f"core, {workload.name}"):
                results.core.extend(core.rows(problem_of(workload)))


def conclude(options: Namespace, results: Results) -> None:
    publish.write_report(results, options.out)
    if options.write_docs:
        publish.write_docs(results, options.out)
    if results.figures:
        print(f"\n{tables.figure_table(results)}", end="")
    if results.core:
        print(f"\n{tables.core_table(results)}", end="")
    if results.races:
        print(f"\n{tables.headline_table(results)}", end="", flush=True)


def run(options: Namespace, cleanup: ExitStack) -> bool:
    began = time.perf_counter()
    scratch = options.build / "bench"
    scratch.mkdir(parents=True, exist_ok=True)
    with_core = "core" in options.parts and not options.guard
    build(ROOT, options.build, ["sweep", "bench_core"] if with_core else ["sweep"])
    sweep = Sweep(options.build / "sweep", scratch)

    # GSL also supplies the reference solutions.
    names = list(dict.fromkeys(["gsl", *options.peers]))
    folder = build_peers(scratch, None if options.guard else options.prefix, names)
    started = {
        name: cleanup.enter_context(closing(peer))
        for name in names
        if (peer := start_peer(name, folder, scratch))
    }
    problem_of = cache(partial(Problem, sweep=sweep, gsl=started["gsl"]))
    if options.guard:
        return guard(problem_of, sweep, started["gsl"])

    peers = [started[name] for name in options.peers if name in started]
    results = Results(options.threads)
    results.skipped = [name for name in options.peers if name not in started]
    for name in results.skipped:
        say(f"{name}: skipped, not installed")
    versions = [call(sweep.program, "--version").splitlines()[0], *(peer.version for peer in peers)]
    results.conditions = {
        "Processor": publish.processor(),
        "Compiler": publish.compiler(),
        "Programs": ", ".join(versions),
        "Threads in the races": str(options.threads),
    }
    rig = Rig(sweep, folder / "arithmetic", options.workloads, options.rounds)
    measure(options, rig, peers, problem_of, results)
    results.conditions["Load average, with the benchmark"] = f"{os.getloadavg()[1]:.1f}"
    conclude(options, results)
    say(f"\n{time.perf_counter() - began:.0f} s; results are in {options.out}")
    return not results.faults


def main() -> int:
    try:
        with ExitStack() as cleanup:
            succeeded = run(parse_options(), cleanup)
    except BenchError as error:
        say(f"bench/run: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
