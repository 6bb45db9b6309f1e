"""Builds the Python distribution (PEP 517): the package, and the program that CMake installs.

There is no extension module, so a wheel is only a zip of files. The setting `build-dir` names a
CMake build folder to use and keep.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[3]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION = re.findall(r"project\(sweep VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"{PROJECT['name'].replace('-', '_')}-{VERSION}"
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
SOURCES = "CMakeLists.txt README.md build.sh pyproject.toml bench docs reference src studies"

# From the installed tree to the wheel. What stays inside the package works wherever that is put.
PLACES = {
    "bin": "sweep/program/bin",
    "share/sweep": "sweep/program/share/sweep",
    "share/man": f"{STEM}.data/data/share/man",
    "share/bash-completion": f"{STEM}.data/data/share/bash-completion",
}


def _metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {need}" for need in PROJECT["dependencies"]),
    ]
    for extra, needs in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {need}; extra == "{extra}"' for need in needs]
    lines += ["Description-Content-Type: text/markdown", "", ""]
    return "\n".join(lines).encode() + Path(ROOT, PROJECT["readme"]).read_bytes()


def _files(top: Path) -> Iterator[Path]:
    for path in [top, *sorted(top.rglob("*"))]:
        if path.is_file() and "__pycache__" not in path.parts:
            yield path


def _cmake(*arguments: str | Path) -> None:
    try:
        subprocess.run(["cmake", *arguments], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        packages = re.findall(r"BUILD_PACKAGES=\((.*?)\)", (ROOT / "build.sh").read_text(), re.S)
        sys.exit(
            f"cannot build sweep: {error}\nIt needs Linux, and what docs/install.md lists. On "
            f"Debian and Ubuntu: apt-get install {' '.join(packages[0].split())}"
        )


def _install_program(build: Path, prefix: Path) -> None:
    if not (build / "CMakeCache.txt").exists():
        _cmake("-S", ROOT, "-B", build, "-DSWEEP_TESTS=OFF", "-DSWEEP_MPI=OFF")
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count() or 1))
    _cmake("--build", build, "--target", "sweep", "--parallel", jobs)
    _cmake("--install", build, "--prefix", prefix, "--strip")


def _wheel_members(prefix: Path) -> Iterator[tuple[str, bytes, bool]]:
    """Each file's name, its content, and whether it is a program."""
    folders = {prefix / installed: place for installed, place in PLACES.items()}
    folders[ROOT / "src/python/sweep"] = "sweep"
    for folder, place in folders.items():
        for path in _files(folder):
            name = f"{place}/{path.relative_to(folder)}"
            yield name, path.read_bytes(), os.access(path, os.X_OK)
    launcher = b"#!python\n" + Path(__file__).with_name("launcher.py").read_bytes()
    yield f"{STEM}.data/scripts/sweep", launcher, True
    yield f"{STEM}.dist-info/METADATA", _metadata(), False
    wheel = f"Wheel-Version: 1.0\nGenerator: {__name__}\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    yield f"{STEM}.dist-info/WHEEL", wheel.encode(), False


def _add(wheel: zipfile.ZipFile, name: str, content: bytes, is_program: bool) -> str:
    """Gives the file's line of RECORD."""
    member = zipfile.ZipInfo(name)
    member.external_attr = (0o100755 if is_program else 0o100644) << 16
    wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f'"{name}",sha256={digest.decode()},{len(content)}\n'


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    name, record = f"{STEM}-{TAG}.whl", f"{STEM}.dist-info/RECORD"
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        _install_program(Path((config_settings or {}).get("build-dir", f"{scratch}/build")), prefix)
        with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
            lines = [_add(wheel, *member) for member in _wheel_members(prefix)]
            _add(wheel, record, f"{''.join(lines)}{record},,\n".encode(), False)
    return name


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Mapping[str, str] | None = None
) -> str:
    """Lets an installer find a missing dependency before the program is built."""
    folder = Path(metadata_directory, f"{STEM}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_bytes(_metadata())
    return folder.name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, str] | None = None) -> str:
    name, metadata = f"{STEM}.tar.gz", _metadata()
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for source in SOURCES.split():
            for path in _files(ROOT / source):
                archive.add(path, f"{STEM}/{path.relative_to(ROOT)}")
        member = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        member.size = len(metadata)
        archive.addfile(member, io.BytesIO(metadata))
    return name
