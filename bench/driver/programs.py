"""Building and running the programs that are compared."""

import csv
import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
import time
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from .workloads import ROOT, Workload

Rows = Sequence[Sequence[float]]


class BenchError(Exception):
    """A measurement could not be made."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def call(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def build(source: Path, folder: Path, targets: Sequence[str], *options: str) -> None:
    if not (folder / "cmake_install.cmake").exists():
        say(f"building in {folder}")
    if options or not (folder / "cmake_install.cmake").exists():
        call("cmake", "-S", source, "-B", folder, *options)
    call("cmake", "--build", folder, "-j", str(os.cpu_count()), "--target", *targets)


def digest(*parts: bytes | str) -> str:
    joined = b"\0".join(part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(joined).hexdigest()[:20]


def pack(rows: Rows) -> bytes:
    return array("d", (value for row in rows for value in row)).tobytes()


def unpack(data: bytes, count: int) -> Rows:
    values = array("d", data)
    width = len(values) // count
    return [values[i : i + width] for i in range(0, len(values), width)]


@dataclass(frozen=True)
class Table:
    """The text of a results.csv."""

    header: list[str]
    rows: list[list[str]]

    def numbers(self, names: Sequence[str]) -> Rows:
        bare = [title.split(" [")[0] for title in self.header]
        columns = [bare.index(name) for name in names]
        return [[float(row[i] or math.nan) for i in columns] for row in self.rows]


@dataclass(frozen=True)
class Sweep:
    """The `sweep` program, always as a whole process, with a kernel cache of its own."""

    program: Path
    scratch: Path

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def start(
        self,
        study: Path,
        *arguments: str,
        threads: int | None = 1,
        audit: bool = False,
        cold: bool = False,
        environment: Mapping[str, str] | None = None,
    ) -> tuple["subprocess.Popen[str]", float]:
        """Returns the process and the moment just before it began."""
        cache = self.scratch / ("cold" if cold else "kernels")
        shutil.rmtree(self.out, ignore_errors=True)
        if cold:
            shutil.rmtree(cache, ignore_errors=True)
        command = [str(self.program), str(study), "--out", str(self.out), *arguments]
        command += ["--threads", str(threads)] if threads else []
        command += [] if audit else ["--set", "study.audit=0"]
        variables = {**os.environ, "SWEEP_CACHE": str(cache), **(environment or {})}
        # A pipe would also wait for a compiler that the process has left running.
        with open(self.scratch / "messages", "w") as log:
            began = time.perf_counter()
            return (
                subprocess.Popen(command, env=variables, stdout=log, stderr=log, text=True),
                began,
            )

    def finish(self, process: "subprocess.Popen[str]", began: float) -> float:
        status = process.wait()
        seconds = time.perf_counter() - began
        # At a loose tolerance a study's checks may fail, which is status 1.
        if status not in (0, 1):
            messages = (self.scratch / "messages").read_text()
            raise BenchError(f"{process.args!r} ended with status {status}:\n{messages}")
        return seconds

    def time(
        self,
        study: Path,
        *arguments: str,
        threads: int | None = 1,
        audit: bool = False,
        cold: bool = False,
    ) -> float:
        return self.finish(*self.start(study, *arguments, threads=threads, audit=audit, cold=cold))

    def warm(self, study: Path, *arguments: str, cold: bool = False) -> float:
        """Runs the study so that its kernel is in the cache afterwards."""
        variables = {"SWEEP_KERNEL": "compile"}
        return self.finish(*self.start(study, *arguments, cold=cold, environment=variables))

    def audit_seconds(self) -> float:
        return float(json.loads((self.out / "summary.json").read_text())["timing"]["audit_seconds"])

    def results(self) -> Table:
        with open(self.out / "results.csv", newline="") as file:
            header, *rows = csv.reader(file)
        return Table(header, rows)

    def require_solved(self) -> None:
        """A run that gives up early would flatter the time."""
        unsolved = (self.out / "results.csv").read_bytes().count(b",error,")
        if unsolved:
            raise BenchError(f"sweep could not solve {unsolved} runs: see {self.out}")


def tolerances(workload: Workload, rtol: float | None) -> list[str]:
    """The arguments that set sweep's tolerances. None leaves the study's own."""
    if rtol is None:
        return []
    return ["--set", f"study.rtol={rtol!r}", "--set", f"study.atol={rtol * workload.scale!r}"]


class Peer:
    """A peer's program, kept running so that what it has compiled is used again. See serve.c."""

    def __init__(self, name: str, program: Path, scratch: Path) -> None:
        self.name = name
        self._scratch = scratch
        self._files = (scratch / "parameters", scratch / "outputs")
        script = ROOT / "bench" / "peers" / "scipy_peer.py"
        launcher: list[str | Path] = [sys.executable, script] if name == "scipy" else []
        self._process = subprocess.Popen(
            [*launcher, program, *self._files],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.version = self._answer().replace("_", ".")  # Boost says 1_88
        self._identity = digest(self.version, program.read_bytes(), script.read_bytes())

    def _answer(self) -> str:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise BenchError(f"the peer {self.name} ended with status {self._process.wait()}")
        return line.strip()

    def time(
        self, workload: Workload, stepper: str, rtol: float, points: Rows, threads: int = 1
    ) -> float:
        """Seconds of solving alone: no start-up, compiling or output."""
        assert self._process.stdin
        self._files[0].write_bytes(pack(points))
        request = (workload.model, stepper, rtol, rtol * workload.scale, threads, len(points))
        print(*request, file=self._process.stdin, flush=True)
        return float(self._answer())

    def solve(self, workload: Workload, stepper: str, rtol: float, points: Rows) -> Rows:
        """The outputs. They are kept on disk, since they are the same every time."""
        key = digest(self._identity, f"{workload.model} {workload.scale} {stepper} {rtol}")
        kept = self._scratch / "solutions" / digest(key, pack(points))
        if not kept.exists():
            self.time(workload, stepper, rtol, points)
            kept.parent.mkdir(exist_ok=True)
            self._files[1].rename(kept)
        return unpack(kept.read_bytes(), len(points))

    def close(self) -> None:
        self._process.communicate()


def build_peers(scratch: Path, prefix: Path | None, names: Sequence[str]) -> Path:
    """Builds those of the peers whose libraries are found, and returns their folder."""
    folder = scratch / (f"peers-{digest(str(prefix))[:8]}" if prefix else "peers")
    options = [f"-DCMAKE_C_COMPILER={shutil.which('cc')}", f"-DPEERS={';'.join(names)}"]
    if prefix:
        options.append(f"-DCMAKE_PREFIX_PATH={prefix}")
        if (prefix / "bin" / "g++").exists():
            options.append(f"-DCMAKE_CXX_COMPILER={prefix / 'bin' / 'g++'}")
    build(ROOT / "bench" / "peers", folder, ["all"], *options)
    return folder


def start_peer(name: str, folder: Path, scratch: Path) -> Peer | None:
    """None if it is not installed."""
    program = folder / f"peer_{name}"
    if not program.exists() or (name == "scipy" and not find_spec("scipy")):
        return None
    return Peer(name, program, scratch)
