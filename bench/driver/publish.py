"""Writing the results, and the conditions that they were measured under."""

import os
import platform
import re
import shutil
from pathlib import Path

from . import tables
from .picture import draw
from .programs import BenchError, call
from .results import Results
from .workloads import ROOT

MANUAL_PAGE = ROOT / "docs" / "performance.md"
BEGIN, END = "<!-- results: written by bench/run --write-docs -->\n", "<!-- end of results -->\n"


def processor() -> str:
    text = Path("/proc/cpuinfo").read_text()
    name, *_ = *re.findall(r"model name\s*: (.*)", text), platform.machine()
    vectors = [
        title for flag, title in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in text.split()
    ]
    return ", ".join([name, f"{len(os.sched_getaffinity(0))} cores", *vectors[:1]])


def compiler() -> str:
    return call("cc", "--version").splitlines()[0]


def write_report(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / tables.PICTURE).unlink(missing_ok=True)
    picture = tables.PICTURE if draw(results.races, folder / tables.PICTURE) else None
    tables.write_csv_files(results, folder)
    (folder / "results.md").write_text(
        f"## Results\n\n{tables.readme_part(results)}\n{tables.markdown(results, picture)}"
    )


def _replace_results(page: Path, text: str) -> None:
    found = re.fullmatch(f"(.*{BEGIN}).*({END}.*)", page.read_text(), re.DOTALL)
    if not found:
        raise BenchError(f"{page} has lost the comments that mark its results")
    page.write_text(f"{found[1]}\n{text}\n{found[2]}")


def write_docs(results: Results, folder: Path) -> None:
    """After write_report()."""
    if results.skipped:
        raise BenchError(f"without {', '.join(results.skipped)} the figures would flatter sweep")
    picture = tables.PICTURE if (folder / tables.PICTURE).exists() else None
    if picture:
        shutil.copy(folder / picture, MANUAL_PAGE.parent)
    _replace_results(MANUAL_PAGE, tables.markdown(results, picture))
    _replace_results(ROOT / "README.md", tables.readme_part(results))
