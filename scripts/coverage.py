"""Reports the share of lines that the tests ran, by folder: coverage.py BUILD_DIRECTORY [PATH...].

Fails if a folder is below the floor. For files under a PATH, it lists the lines that never ran.
"""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PRODUCT = ("src", "plugins")
FLOOR_PERCENT = 90

# For each line of a file that has code, whether it ran.
Lines = dict[int, bool]


def measure(build: Path) -> dict[Path, Lines]:
    files: dict[Path, Lines] = defaultdict(dict)
    for notes in build.rglob("*.gcno"):
        command = ["gcov", "--json-format", "--stdout", str(notes)]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        for file in report["files"]:
            path = (build / file["file"]).resolve()
            if not any(path.is_relative_to(ROOT / top) for top in PRODUCT):
                continue
            lines = files[path.relative_to(ROOT)]
            for line in file["lines"]:
                number = line["line_number"]
                lines[number] = lines.get(number, False) or line["count"] != 0
    return files


def missed_ranges(lines: Lines) -> list[str]:
    runs = [list(run) for ran, run in groupby(sorted(lines), key=lines.get) if not ran]
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def percent(ran: list[bool]) -> float:
    return 100 * sum(ran) / len(ran)


def main() -> int:
    files = measure(Path(sys.argv[1]).resolve())
    folders: dict[str, list[bool]] = defaultdict(list)
    for path, lines in sorted(files.items()):
        folders[str(path.parent)] += lines.values()
        if any(path.is_relative_to(wanted) for wanted in sys.argv[2:]) and missed_ranges(lines):
            print(f"{path}: {' '.join(missed_ranges(lines))}")
    total = [ran for lines in folders.values() for ran in lines]
    print(f"{'FOLDER':24} {'LINES':>6} {'RAN':>6}")
    for name, ran in [*folders.items(), ("all", total)]:
        print(f"{name:24} {len(ran):6} {percent(ran):5.1f}%")
    low = [name for name, ran in folders.items() if percent(ran) < FLOOR_PERCENT]
    if low:
        print(f"coverage: below {FLOOR_PERCENT}% in {', '.join(low)}", file=sys.stderr)
    return 1 if low else 0


if __name__ == "__main__":
    sys.exit(main())
