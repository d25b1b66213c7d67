"""The benchmark's inputs, made with the standard library and xlatool."""

import array
import random
import subprocess
from pathlib import Path

BLOCK = 1 << 20
TYPES = [
    "pred",
    *(f"{sign}{bits}" for sign in "su" for bits in (1, 2, 4, 8, 16, 32, 64)),
    *("f16", "bf16", "f32", "f64", "c64", "c128", "f4e2m1fn", "f6e2m3fn", "f6e3m2fn"),
    *("f8e3m4", "f8e4m3", "f8e4m3fn", "f8e4m3fnuz", "f8e4m3b11fnuz", "f8e5m2", "f8e5m2fnuz"),
    "f8e8m0fnu",
]
LAYER = [
    "dot{i} = {s} dot({x}, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}",
    "zero{i} = f32[] constant(0)",
    "sum{i} = f32[32]{{0}} reduce(dot{i}, zero{i}), dimensions={{1}}, to_apply=plus",
    "wide{i} = {s} broadcast(sum{i}), dimensions={{0}}",
    "ratio{i} = {s} divide(dot{i}, wide{i})",
    "tanh{i} = {s} tanh(ratio{i})",
    "x{i} = {s} add(tanh{i}, {x})",
]


def write_npy(path: Path, descr: str, block: bytes, blocks: int) -> None:
    count = blocks * len(block) // int(descr[-1])
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': ({count},), }}"
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00\x76\x00" + header.ljust(117).encode() + b"\n")
        for _ in range(blocks):
            file.write(block)


def write_typed(xlatool: str, path: Path, name: str) -> None:
    """256 MiB of raw values. They are positive, since f8e8m0fnu has no others."""
    numbers = "\n".join(str(abs(random.gauss(0, 3))) for _ in range(1 << 14))
    command = [xlatool, "-q", "convert", "-", "--cast", name, "--to", "raw"]
    block = subprocess.check_output(command, input=numbers.encode())
    path.write_bytes(block * (256 * BLOCK // len(block)))


def module_text(layers: int) -> str:
    shape = "f32[32,64]{1,0}"
    lines = ["HloModule deep", "plus {", "a = f32[] parameter(0)", "b = f32[] parameter(1)"]
    lines += ["ROOT c = f32[] add(a, b)", "}", "ENTRY main {", f"x0 = {shape} parameter(0)"]
    lines += ["w = f32[64,64]{1,0} parameter(1)"]
    for i in range(1, layers + 1):
        metadata = f', metadata={{op_name="jit(deep)/transpose(jvp(layer_{i}))/block"}}'
        lines += [line.format(i=i, s=shape, x=f"x{i - 1}") + metadata for line in LAYER]
    return "\n".join([*lines, "}\n"])


def make(xlatool: str, folder: Path, scale: int) -> None:
    random.seed(1)
    floats = array.array("f", (random.gauss(0, 1) for _ in range(BLOCK)))
    close = array.array("f", (value * (1 + 1e-6) for value in floats))
    high_halves = array.array("H", floats.tobytes())[1::2]
    write_npy(folder / "small.npy", "<f4", floats.tobytes(), 16 * scale)
    write_npy(folder / "a.npy", "<f4", floats.tobytes(), 256 * scale)
    write_npy(folder / "b.npy", "<f4", close.tobytes(), 256 * scale)
    write_npy(folder / "bf16.npy", "<V2", high_halves.tobytes(), 256 * scale)
    (folder / "written.hlo").write_text(module_text(30_000 * scale))
    identity = f"HloModule m\nENTRY e {{\nROOT p = f32[{16 * scale * BLOCK}] parameter(0)\n}}\n"
    (folder / "identity.hlo").write_text(identity)
    for command in [
        "snapshot pack identity.hlo small.npy -o snapshot.pb",
        "convert snapshot.pb -o snapshot.pbtxt",
        "convert small.npy -o literal.pb",
        "convert written.hlo --as HloModuleProto -o module.pb",
        "convert module.pb -o module.hlo",
    ]:
        subprocess.run([xlatool, "-q", *command.split()], cwd=folder, check=True)
