"""Times xlatool and its peers as whole processes. docs/performance.md describes the method."""

import argparse
import contextlib
import filecmp
import json
import math
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs

HERE = Path(__file__).resolve().parent


def same_bytes() -> bool:
    return filecmp.cmp("ours", "theirs", shallow=False)


def same_first_line() -> bool:
    with open("ours", "rb") as ours, open("theirs", "rb") as theirs:
        return ours.readline().strip() == theirs.readline().strip()


def same_stats() -> bool:
    ours, theirs = (json.loads(Path(name).read_text()) for name in ("ours", "theirs"))
    return all(math.isclose(ours[key], theirs[key], abs_tol=1e-4) for key in theirs)


@dataclass
class Row:
    work: str
    ours: str
    peer_name: str
    peer: str
    # Looks at the outputs, `ours` and `theirs`. Without it, both just have to succeed.
    agree: Callable[[], bool] | None = None


def rows(xlatool: str, peers: Path | None) -> list[Row]:
    def same_output(command: str, a: str, b: str) -> Callable[[], bool]:
        return lambda: (
            subprocess.call([xlatool, "-q", *command.split(), a, b], stdout=subprocess.DEVNULL) == 0
        )

    stats = "literal stats a.npy --json"
    cat = Row("`literal stats`, f32", stats, "cat", "cat a.npy")
    if not peers:
        protoc = f"protoc -I {HERE.parent.parent / 'proto'} xla/hlo.proto"
        return [
            Row(
                "Snapshot to text",
                "convert snapshot.pb",
                "protoc",
                f"{protoc} --decode=xla.HloSnapshot <snapshot.pb",
                same_bytes,
            ),
            Row(
                "Snapshot to binary",
                "convert snapshot.pbtxt --to pb",
                "protoc",
                f"{protoc} --encode=xla.HloSnapshot <snapshot.pbtxt",
                same_output("diff --exact", "ours", "theirs"),
            ),
            cat,
        ]
    xla, python = f"{peers}/bin/tf_ref", f"{peers}/jax/bin/python {HERE}/peers.py"
    return [
        Row(
            "Snapshot to text",
            "convert bin2txt snapshot.pb",
            "XLA",
            f"{xla} bin2txt snapshot.pb",
            same_bytes,
        ),
        Row(
            "Snapshot to binary",
            "convert snapshot.pbtxt --to pb",
            "XLA",
            f"{xla} txt2bin in-place",
            same_output("diff --exact", "ours", "in-place"),
        ),
        Row(
            "`literal show`",
            "literal show literal.pb",
            "XLA",
            f"{xla} literal literal.pb",
            same_first_line,
        ),
        Row("`literal stats`, f32", stats, "NumPy", f"{python} stats a.npy", same_stats),
        cat,
        Row(
            "`literal stats`, bf16",
            "literal stats bf16.npy --dtype bf16 --json",
            "NumPy",
            f"{python} stats bf16.npy",
            same_stats,
        ),
        Row(
            "`diff` of arrays",
            "diff a.npy b.npy --rtol 1e-5",
            "NumPy",
            f"{python} diff a.npy b.npy",
        ),
        Row(
            "Proto to HLO text",
            "convert module.pb --to hlo",
            "jaxlib",
            f"{python} print module.pb",
            same_bytes,
        ),
        Row(
            "HLO text to proto",
            "convert module.hlo --as HloModuleProto --to pb",
            "jaxlib",
            f"{python} parse module.hlo",
            same_output("diff", "ours", "theirs"),
        ),
        Row("Start-up", "shape 'f32[2,3]'", "XLA", f"{xla} shape parse 'f32[2,3]'"),
    ]


def run(command: str, output: str) -> tuple[float, float]:
    """Seconds and peak MiB. GNU time measures memory, as a child of Python would count Python's."""
    if "in-place" in command:
        shutil.copy("snapshot.pbtxt", "in-place")
    start = time.perf_counter()
    subprocess.run(f"exec /usr/bin/time -f %M -o peak {command} >{output}", shell=True, check=True)
    return time.perf_counter() - start, int(Path("peak").read_text()) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xlatool", type=Path)
    parser.add_argument("peers", type=Path, nargs="?", help="has bin/tf_ref and jax/bin/python")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the inputs' sizes")
    parser.add_argument("--alone", action="store_true", help="time xlatool without its peers")
    args = parser.parse_args()
    xlatool = str(args.xlatool.resolve())
    table = rows(xlatool, args.peers and args.peers.resolve())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        inputs.make(xlatool, Path(folder), args.scale)
        print("| Work | xlatool | Memory | Peer | Its time | Its memory | Ratio |")
        print("|---|--:|--:|---|--:|--:|--:|")
        for row in table:
            ours = f"{xlatool} -q {row.ours}"
            if not args.alone:
                run(ours, "ours")
                run(row.peer, "/dev/null" if row.peer_name == "cat" else "theirs")
                if row.agree and not row.agree():
                    raise SystemExit(f"{row.work}: xlatool and {row.peer_name} disagree")
            seconds, memory = min(run(ours, "/dev/null") for _ in range(5))
            line = f"| {row.work} | {seconds:.3f} s | {memory:.0f} MiB |"
            if not args.alone:
                slow, large = min(run(row.peer, "/dev/null") for _ in range(2))
                line += (
                    f" {row.peer_name} | {slow:.2f} s | {large:.0f} MiB | {slow / seconds:.1f}x |"
                )
            print(line, flush=True)


if __name__ == "__main__":
    main()
