"""Finding the program and running it."""

from __future__ import annotations

import difflib
import os
import shutil
import signal
import subprocess
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).parent
EXIT_FAILED, EXIT_BAD_INPUT = 1, 2
SECONDS_TO_SAVE = 10


class Error(Exception):
    """The program could not do its work: a full disk, say, or a crash."""

    __module__ = "sweep"


class InputError(Error, ValueError):
    """The study, or an argument, is at fault. The message gives the place and the cause."""

    __module__ = "sweep"


class StudyWarning(UserWarning):
    """What the program prints as a warning."""

    __module__ = "sweep"


@dataclass(frozen=True)
class Answer:
    passed: bool
    output: str
    warnings: str

    def warn(self) -> None:
        if self.warnings:
            warn(self.warnings)


def warn(message: str) -> None:
    """Gives the warning at the line that called this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and Path(frame.f_code.co_filename).parent == PACKAGE:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, StudyWarning, stacklevel=level)


def hint(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = list(known)
    close = difflib.get_close_matches(name, names, n=1)
    if close:
        return f"; did you mean '{close[0]}'?"
    return f"; there are: {', '.join(names[:30]) or 'none'}{', ...' if len(names) > 30 else ''}"


def program() -> Path:
    named = os.environ.get("SWEEP_PROGRAM") or str(PACKAGE / "program/bin/sweep")
    found = shutil.which(named)
    if found is None:
        raise Error(
            f"'{named}' is not a program: install this package with pip, or let SWEEP_PROGRAM "
            "name the program sweep"
        )
    return Path(found).absolute()


def example(name: str) -> Path:
    """The file of a shipped study, such as "jump_ramp"."""
    folder = program().resolve().parent
    prefix = folder.parent if folder.name == "bin" else folder
    studies = {path.stem: path for path in sorted(prefix.glob("share/sweep/studies/*.ini"))}
    name = name.removesuffix(".ini")
    if name not in studies:
        raise InputError(f"there is no example '{name}'{hint(name, studies)}")
    return studies[name]


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Lets the program save its finished runs, unless the user interrupts again."""
    try:
        process.terminate()
        process.communicate(timeout=SECONDS_TO_SAVE)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()


def call(arguments: Sequence[str], text: str | None = None) -> Answer:
    """Runs the program to its end, with `text` as its standard input."""
    # Under an MPI launcher, each Python process has studies of its own.
    environment = {**os.environ, "SWEEP_MPI": "0", "SWEEP_PARENT": str(os.getpid())}
    with subprocess.Popen(
        [str(program()), *arguments],
        stdin=subprocess.DEVNULL if text is None else subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
    ) as process:
        try:
            streams = process.communicate(None if text is None else text.encode())
        except BaseException:
            _stop(process)
            raise
    output, errors = (stream.decode(errors="replace").rstrip() for stream in streams)
    status = process.returncode
    if status < 0:
        raise Error(f"sweep was ended by a signal: {signal.strsignal(-status)}\n{errors}".rstrip())
    if status > EXIT_FAILED:
        raise (InputError if status == EXIT_BAD_INPUT else Error)(errors)
    return Answer(status != EXIT_FAILED, output, errors)
