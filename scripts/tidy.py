"""Runs clang-tidy on the files named on stdin: tidy.py CLANG_TIDY BUILD_DIRECTORY.

Files that the build compiles as one are checked as one. Such a unit is skipped if it passed before
with the same content, headers and checks.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include ?["<](.*)[">]', re.MULTILINE)
# The build is GCC's, and its std::stable_sort calls a function that clang finds deprecated.
QUIET = ["-Wno-unknown-warning-option", "-Wno-deprecated-declarations"]


def with_includes(path: Path, found: dict[Path, bytes]) -> dict[Path, bytes]:
    """The content of a file and of the project's files that it includes."""
    found[path] = path.read_bytes()
    for name in INCLUDE.findall(found[path].decode()):
        for folder in path.parent, ROOT / "src", ROOT:
            included = (folder / name).resolve()
            if included.is_file() and included not in found:
                with_includes(included, found)
    return found


def compiler_flags(build: Path) -> dict[Path, list[str]]:
    """For each compiled file, without GCC's precompiled header, which clang cannot read."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        kept = [word for word in words if word.startswith(("-I", "-isystem", "-D", "-W", "-std"))]
        flags[(build / entry["file"]).resolve()] = kept
    return flags


def check(tidy: str, build: Path, path: Path, flags: list[str]) -> bool:
    config = ROOT / ".clang-tidy"
    inputs = [config.read_bytes(), *with_includes(path, {}).values()]
    stamp = build / "tidy" / hashlib.sha256(b"\0".join(inputs)).hexdigest()
    if stamp.exists():
        return True
    command = [tidy, "--quiet", f"--config-file={config}", str(path), "--", *flags, *QUIET]
    done = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
        return False
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    tidy, build = sys.argv[1], Path(sys.argv[2]).resolve()
    left = {Path(line).resolve() for line in sys.stdin.read().splitlines()}
    units = {}
    for unit, flags in compiler_flags(build).items():
        if covered := left & with_includes(unit, {}).keys():
            units[unit] = flags
            left -= covered
    # What this build leaves out, such as the fuzzers, takes the flags of any other file.
    units |= dict.fromkeys(left, next(iter(units.values())))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda unit: check(tidy, build, unit, units[unit]), units))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
