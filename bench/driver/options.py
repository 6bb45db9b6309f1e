"""The command line."""

import argparse
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from .figures import MEASUREMENTS
from .workloads import PEER_TITLES, ROOT, WORKLOADS

PARTS = ("races", "first", *MEASUREMENTS, "core")

EXAMPLES = """examples:
  bench/run                            everything
  bench/run -w cart -p gsl -e goal     one ratio
  bench/run --parts core -w lorenz     the integrator alone
  bench/run --parts threads,start      some figures of the whole process
"""


def _names(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [] if text == "none" else text.split(",")
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"'{unknown[0]}' is not among {', '.join(known)}")
        return names

    return parse


def errors(text: str) -> list[float | str]:
    values: list[float | str] = [
        word if word == "goal" else float(word) for word in text.split(",")
    ]
    if any(isinstance(value, float) and not 0 < value < 1 for value in values):
        raise argparse.ArgumentTypeError("an error lies between 0 and 1")
    return values


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Times sweep against other solvers. Lists are separated by commas.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("-w", "--workloads", type=_names(WORKLOADS), help=", ".join(WORKLOADS))
    add("-p", "--peers", type=_names(PEER_TITLES), help=f"{', '.join(PEER_TITLES)}, or none")
    add("-e", "--errors", type=errors, help="to compare at; 'goal' is the one in the README")
    add("--parts", type=_names(PARTS), help=f"{', '.join(PARTS)} (races alone after -w, -p or -e)")
    add("-r", "--rounds", type=count, default=5, help="timings of each (5; 3 of slow ones)")
    add("-t", "--threads", type=count, default=1, help="for the races (1)")
    add(
        "--prefix",
        type=Path,
        default=os.environ.get("SWEEP_PEERS"),
        help="a conda environment with heyoka and SUNDIALS ($SWEEP_PEERS)",
    )
    add("--build", type=Path, default=ROOT / "build", help="sweep's build folder (build)")
    add("--out", type=Path, default=ROOT / "report" / "bench", help="for results (report/bench)")
    add("--write-docs", action="store_true", help="put the results into the manual and the README")
    add(
        "--guard", action="store_true", help="only check, against GSL, that speed has not been lost"
    )
    options = parser.parse_args()

    narrowed = any(x is not None for x in (options.workloads, options.peers, options.errors))
    partial = narrowed or options.parts is not None or options.threads > 1
    if partial and (options.write_docs or options.guard):
        parser.error("--write-docs and --guard make their own choice of what to measure")
    if options.prefix and not options.prefix.is_dir():
        parser.error(f"there is no folder {options.prefix}")
    options.prefix = options.prefix and options.prefix.resolve()
    options.build = options.build.resolve()
    if options.parts is None:
        options.parts = ["races"] if narrowed else PARTS
    options.workloads = [WORKLOADS[name] for name in options.workloads or WORKLOADS]
    if options.peers is None:
        options.peers = list(PEER_TITLES) if "races" in options.parts and not options.guard else []
    return options
