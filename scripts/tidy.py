"""Runs clang-tidy on the files named on stdin: tidy.py CLANG_TIDY BUILD_DIRECTORY.

A file is skipped if it passed before with the same content, headers and checks.
"""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def with_headers(path: Path, found: dict[Path, bytes]) -> dict[Path, bytes]:
    """The content of a file and of the project's headers that it includes."""
    found[path] = path.read_bytes()
    for name in re.findall(r'^#include "(.*)"', found[path].decode(), re.MULTILINE):
        for header in (Path("src", name), Path(name)):
            if header.exists() and header not in found:
                with_headers(header, found)
    return found


def check(tidy: str, build: Path, path: Path) -> bool:
    inputs = [Path(".clang-tidy").read_bytes(), *with_headers(path, {}).values()]
    stamp = build / "tidy" / hashlib.sha256(b"\0".join(inputs)).hexdigest()
    if stamp.exists():
        return True
    # The build is GCC's, and its std::stable_sort calls a function that clang finds deprecated.
    quiet = ["unknown-warning-option", "deprecated-declarations"]
    command = [tidy, "--quiet", "-p", str(build), *(f"--extra-arg=-Wno-{name}" for name in quiet)]
    done = subprocess.run([*command, str(path)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
        return False
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    tidy, build = sys.argv[1], Path(sys.argv[2])
    paths = [Path(line) for line in sys.stdin.read().splitlines()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda path: check(tidy, build, path), paths))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
