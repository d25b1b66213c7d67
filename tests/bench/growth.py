"""Inputs with many parts, on which time has to grow no faster than the size."""

import array
import subprocess
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs


@dataclass
class Case:
    work: str
    size: int
    # Writes an input of a given size into the current folder, and returns the command's words.
    make: Callable[[str, int], str]


def graph(xlatool: str, nodes: int) -> str:
    node = 'node {{ name: "n{}" op: "Relu" input: "n{}" device: "/cpu:0" }}\n'
    Path("graph.pbtxt").write_text("".join(node.format(i + 1, i) for i in range(nodes)))
    subprocess.run([xlatool, "-q", "convert", "graph.pbtxt", "-o", "graph.pb"], check=True)
    return "info graph.pb"


def write_npz(count: int) -> None:
    inputs.write_npy(Path("one.npy"), "<f4", array.array("f", range(256)).tobytes(), 1)
    with zipfile.ZipFile("many.npz", "w") as archive:
        for i in range(count):
            archive.write("one.npy", f"arg.{i}.npy")


def npz(_: str, count: int) -> str:
    write_npz(count)
    return "literal stats many.npz"


def pack(_: str, count: int) -> str:
    write_npz(count)
    parameters = "".join(f"p{i} = f32[256] parameter({i})\n" for i in range(count))
    Path("many.hlo").write_text(f"HloModule m\nENTRY e {{\n{parameters}}}\n")
    return "snapshot pack many.hlo many.npz --to pb"


def dump(_: str, count: int) -> str:
    folder = Path(f"dump{count}")
    folder.mkdir()
    text = inputs.module_text(100)
    for i in range(count):
        (folder / f"module_{i:04}.deep.before_optimizations.txt").write_text(text)
    return f"memory {folder}"


def equal_names(_: str, count: int) -> str:
    Path("x").write_text("f32[] 1")
    return f"convert {'x ' * count} --to raw --output-dir out{count}"


CASES = [
    Case("`info` on a binary GraphDef, nodes", 40_000, graph),
    Case("`literal stats` on an npz, arrays", 2_000, npz),
    Case("`snapshot pack` from an npz, arrays", 2_000, pack),
    Case("`memory` on a dump, programs", 200, dump),
    Case("`--output-dir`, equal names", 2_000, equal_names),
]
