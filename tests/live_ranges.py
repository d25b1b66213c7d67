"""Checks `memory` against XLA's own reports in dump folders: live_ranges.py XLATOOL FOLDER..."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Lease(NamedTuple):
    allocation: int
    offset: int
    size: int
    start: int
    end: int


def leases(assignment: str, live_range: str) -> list[Lease]:
    addresses = {}
    for allocation, text in enumerate(assignment.split("\nallocation ")):
        values = re.findall(r"value: <\d+ ([^ {]+)(?:{(.*?)})? .*size=(\d+),offset=(\d+)", text)
        for name, index, size, offset in values:
            addresses[name, index] = (allocation, int(offset), int(size))
    lines = re.findall(r"(?m)^ +(\S+){(.*)}:(\d+)-(\d+)$", live_range)
    return sorted(Lease(*addresses[name, i], int(start), int(end)) for name, i, start, end in lines)


def bytes_in_use(ordered: list[Lease], step: int) -> int:
    """Each address counts once."""
    total, reached = 0, (-1, 0)
    for lease in ordered:
        if lease.start <= step <= lease.end:
            start = max(reached, (lease.allocation, lease.offset))
            reached = max(reached, (lease.allocation, lease.offset + lease.size))
            total += reached[1] - start[1]
    return total


def faults(binary: str, module: Path) -> list[str]:
    def report(name: str) -> str:
        return Path(str(module).replace(".hlo.pb", f"-{name}.txt")).read_text(encoding="utf-8")

    ours = json.loads(subprocess.check_output([binary, "memory", module, "--json"]))
    ordered = leases(report("buffer-assignment"), report("live-range"))
    live = [bytes_in_use(ordered, step) for step in range(max(lease.end for lease in ordered) + 1)]
    allocated = sum(map(int, re.findall(r"Total bytes: (\d+)", report("memory-usage-report"))))
    pairs = {
        "peak_bytes": (ours["peak_bytes"], max(live)),
        "bytes at peak_step": (ours["peak_bytes"], live[ours["peak_step"]]),
        "sum of the buffers": (sum(buffer["bytes"] for buffer in ours["buffers"]), max(live)),
        "allocated_bytes": (ours["allocated_bytes"], allocated),
    }
    return [f"{module}: {name}: {a}, but XLA has {b}" for name, (a, b) in pairs.items() if a != b]


def main() -> int:
    binary, *folders = sys.argv[1:]
    modules = [
        module
        for folder in folders
        for module in Path(folder).rglob("*after_optimizations.hlo.pb")
        if Path(str(module).replace(".hlo.pb", "-live-range.txt")).exists()
    ]
    found = [fault for module in modules for fault in faults(binary, module)]
    print(*found, f"live ranges: {len(modules)} modules, {len(found)} faults", sep="\n")
    return 0 if modules and not found else 1


if __name__ == "__main__":
    sys.exit(main())
