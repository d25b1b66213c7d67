"""Checks `memory` against XLA's own reports in dump folders: live_ranges.py XLATOOL FOLDER..."""

import json
import re
import subprocess
import sys
from pathlib import Path


def faults(binary: str, module: Path) -> list[str]:
    def report(name: str) -> str:
        return Path(str(module).replace(".hlo.pb", f"-{name}.txt")).read_text(encoding="utf-8")

    ours = json.loads(subprocess.check_output([binary, "memory", module, "--json"]))
    values = re.findall(
        r"value: <\d+ ([^ {]+)(?:{(.*?)})? .*size=(\d+)", report("buffer-assignment")
    )
    sizes = {(name, index): int(size) for name, index, size in values}
    lines = re.findall(r"(?m)^ +(\S+){(.*)}:(\d+)-(\d+)$", report("live-range"))
    ranges = [(int(start), int(end), sizes[name, index]) for name, index, start, end in lines]
    live = [
        sum(size for start, end, size in ranges if start <= step <= end)
        for step in range(max(end for _, end, _ in ranges) + 1)
    ]
    allocated = sum(map(int, re.findall(r"Total bytes: (\d+)", report("memory-usage-report"))))
    counted = (
        ours["argument_bytes"] + ours["output_bytes"] + ours["temp_bytes"] - ours["alias_bytes"]
    )
    # XLA's total also has the constants and the threads' own buffers.
    others = re.findall(
        r"allocation \d+: size (\d+),(?:.*, | )(?:constant|thread-local)",
        report("buffer-assignment"),
    )
    pairs = {
        "peak_bytes": (ours["peak_bytes"], max(live)),
        "bytes at peak_step": (ours["peak_bytes"], live[ours["peak_step"]]),
        "allocated bytes": (counted + sum(map(int, others)), allocated),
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
