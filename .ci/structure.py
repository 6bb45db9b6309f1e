#!/usr/bin/env python3
"""Checks the shape of src/ that docs/contributing.md describes. It needs a finished build/."""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator

# A folder includes only those before it.
ORDER = """base syntax sheet expr kernel numerics mass system workers fmu model study read
    solve linear compile design results run verify report cli python""".split()
FORMULAS = {"expr", "fmu", "model", "study", "read"}
BARRED = {"system": FORMULAS, "solve": FORMULAS, "design": {"solve"}, "results": {"solve"}}
# A formula holds calls, which hold formulas. The files that descend through them call each other.
RECURSIVE_DESCENT = {
    f"read/formula/{name}.c"
    for name in (
        "calls formulas groups loops lower noise primes symbols table_files tables vectors"
    ).split()
}
MOST_SOURCES = 22

INCLUDE = re.compile(r'^#include "(\w+)/', re.MULTILINE)
DEFINED_TYPE = re.compile(
    r"\b(?:struct|union|enum) (\w+) \{"
    r"|\btypedef [^{;(]*\(\*(\w+)\)"
    r"|\btypedef (?!struct)[^{;(]* (\w+)(?:\[.*\])?(?: __attribute__.*)?;"
)


def check_includes(texts: dict[str, str]) -> Iterator[str]:
    for name, text in texts.items():
        own = name.split("/")[0]
        if own not in ORDER:
            yield f"src/{name}: its folder has no place in ORDER"
            continue
        allowed = set(ORDER[: ORDER.index(own) + 1]) - BARRED.get(own, set())
        for folder in sorted(set(INCLUDE.findall(text)) & set(ORDER) - allowed):
            yield f"src/{name}: {own} may not include {folder}"


def check_folders(texts: dict[str, str]) -> Iterator[str]:
    for folder, count in Counter(Path(n).parent for n in texts if n.endswith(".c")).items():
        if count > MOST_SOURCES:
            yield f"src/{folder}: {count} source files side by side, more than {MOST_SOURCES}"


def check_types(texts: dict[str, str]) -> Iterator[str]:
    homes = defaultdict(set)
    for name, text in texts.items():
        for match in DEFINED_TYPE.findall(text):
            homes["".join(match)].add(name)
    for type_name, names in homes.items():
        if len(names) > 1:
            yield f"the type {type_name} is defined in {' and '.join(sorted(names))}"


def read_calls(root: Path) -> dict[str, set[str]]:
    """For each source file, those whose functions or data its objects use."""
    sources = {}
    for entry in json.loads((root / "build/compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), entry["command"].split()
        built = Path(entry["directory"], words[words.index("-o") + 1])
        if source.is_relative_to(root / "src") and built.exists():
            sources[str(built)] = str(source.relative_to(root / "src"))
    listing = subprocess.check_output(["nm", "-A", "-P", "-g", *sources], text=True)
    homes, wants = {}, defaultdict(set)
    for path, symbol, kind in re.findall(r"^(.*): (\S+) (\S)", listing, re.MULTILINE):
        if kind == "U":
            wants[sources[path]].add(symbol)
        else:
            homes[symbol] = sources[path]
    return {name: {homes[s] for s in wants[name] if s in homes} for name in sources.values()}


def check_circles(calls: dict[str, set[str]]) -> Iterator[str]:
    reach = {}
    for name in calls:
        seen: set[str] = set()
        fresh = calls[name]
        while fresh:
            seen |= fresh
            fresh = {callee for caller in fresh for callee in calls[caller]} - seen
        reach[name] = seen
    for circle in {frozenset(b for b in reach[a] if a in reach[b]) for a in calls}:
        if len(circle) > 1 and not circle <= RECURSIVE_DESCENT:
            yield f"these call each other in a circle: {' '.join(sorted(circle))}"


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    paths = sorted((root / "src").rglob("*.[ch]"))
    texts = {str(path.relative_to(root / "src")): path.read_text() for path in paths}
    faults = [*check_includes(texts), *check_folders(texts), *check_types(texts)]
    faults += check_circles(read_calls(root))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
