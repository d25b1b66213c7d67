"""Runs the ```console blocks of Markdown files: run.py [--update] XLATOOL [FILE...].

A line `$ command` runs in bash, with following `> ` lines as its continuation. The lines after it
are its stdout and stderr, then `[exit N]` unless it succeeded. Each file has a scratch folder of
its own, with tests/data as data/ and a copy of docs/. Without FILE, this runs the files
in this folder, the README and the manual.
"""

import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ .*\n(?:>(?: .*)?\n)*", re.MULTILINE)
# With AVX-512, products add in another order, which would change the last digits of some errors.
SETTINGS = {"LC_ALL": "C", "COLUMNS": "", "XLATOOL_NO_SIMD": "avx512"}


def prepare(scratch: Path, binary: Path) -> None:
    shutil.copytree(ROOT / "tests/data", scratch / "data")
    shutil.copytree(ROOT / "docs", scratch / "docs")
    for folder in (".bin", "build"):
        (scratch / folder).mkdir()
        (scratch / folder / "xlatool").symlink_to(binary)
    # A script written here could not always run: another thread's child may still hold it open.
    (scratch / "dev").symlink_to(ROOT / "tests/cli/dev.sh")


def transcript(block: str, scratch: Path, folder: Path) -> str:
    path = f"{scratch}/.bin:{os.environ['PATH']}"
    text = ""
    for command in COMMAND.findall(block):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", re.sub(r"(?m)^[$>] ?", "", command)],
            cwd=folder,
            env={**os.environ, **SETTINGS, "PATH": path, "HOME": str(scratch)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
            check=False,
        )
        output = done.stdout.decode(errors="backslashreplace").replace(str(scratch), "$HOME")
        text += command + output + ("\n" if output and not output.endswith("\n") else "")
        text += f"[exit {done.returncode}]\n" if done.returncode else ""
    return text


def check(file: Path, binary: Path, update: bool) -> bool:
    expected = file.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        prepare(scratch, binary)
        # The manual's examples are typed in docs/examples.
        folder = scratch / "docs/examples" if file.parent.name == "docs" else scratch
        actual = BLOCK.sub(lambda block: transcript(block[0], scratch, folder), expected)
    if update:
        file.write_text(actual, encoding="utf-8")
    elif actual != expected:
        lines = difflib.unified_diff(expected.split("\n"), actual.split("\n"), str(file), "actual")
        print("\n".join(lines))
    return update or actual == expected


def main() -> int:
    binary, *files = (Path(word).resolve() for word in sys.argv[1:] if word != "--update")
    files = files or [*ROOT.glob("tests/cli/*.md"), ROOT / "README.md", *ROOT.glob("docs/*.md")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda file: check(file, binary, "--update" in sys.argv), files))
    print(f"{passed.count(True)} passed, {passed.count(False)} failed")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
