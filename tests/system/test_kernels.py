"""Each operation of `run` against XLA's answer. tests/data/run/README.md describes the cases."""

import math
import re

from harness import DATA, ToolTest, module

CASES = DATA / "run"


def read_cases(path):
    """Each case's title, lines and expected value."""
    for block in path.read_text().strip().split("\n\n"):
        title, *lines, expected = block.splitlines()
        yield title, lines, expected.partition("= ")[2]


def case_module(lines):
    callees = [line.replace(";", "\n") for line in lines if re.match(r"\w+ \{", line)]
    entry = [line for line in lines if not re.match(r"\w+ \{", line)]
    for opcode, kind in set(re.findall(r"=([a-zA-Z]+)\.([a-z]\w+)", " ".join(lines))):
        root = f"compare(x, y), direction={opcode}" if opcode.isupper() else f"{opcode}(x, y)"
        parameters = f"x = {kind}[] parameter(0)\ny = {kind}[] parameter(1)"
        callees.insert(0, f"{opcode}.{kind} {{\n{parameters}\nz = {root}\n}}")
    results = [line.split()[0] for line in entry if line.startswith("r")]
    if len(results) > 1:
        entry.append(f"all = tuple({', '.join(results)})")
    return module(*entry, callees="\n".join(callees))


def tokens(text):
    text = re.sub(r"/\*.*?\*/|\nm(in|ax): .*|\(0x\w+\)", "", text).replace("-nan", "nan")
    return re.findall(r"\w+\[[\d,]*\]|[-+.\w]+", text.replace("true", "1").replace("false", "0"))


def is_close(got, want, shape):
    """The sign of a real zero counts."""
    is_exact = shape[0] in "psu" or (shape[0] != "c" and {got, want} == {"0", "-0"})
    if got == want or is_exact or "[" in got + want:
        return got == want
    return math.isclose(float(got), float(want), rel_tol=2e-5, abs_tol=1e-6)


class KernelTest(ToolTest):
    def assert_value(self, got, want):
        self.assertEqual(len(tokens(got)), len(tokens(want)), got)
        shape = ""
        for ours, theirs in zip(tokens(got), tokens(want), strict=True):
            shape = theirs if "[" in theirs else shape
            self.assertTrue(is_close(ours, theirs, shape), f"{ours}, not {theirs}, in {got}")

    def test_cases(self):
        for path in sorted(CASES.glob("*.cases")):
            for title, lines, expected in read_cases(path):
                with self.subTest(file=path.name, case=title):
                    self.output("run", self.write("case.hlo", case_module(lines)), "-o", "out.pb")
                    self.assert_value(self.text("literal", "show", "out.pb"), expected)

    def test_programs_of_jax(self):
        snapshots = sorted(CASES.glob("jax/*.snapshot.pb.gz"))
        self.assertGreater(len(snapshots), 10)
        for path in snapshots:
            with self.subTest(path.name):
                self.output("run", path, "--check", "--atol", "2e-5", "--rtol", "1e-4")

    def test_programs_on_four_devices(self):
        snapshots = sorted(CASES.glob("jax/*.hlo_unoptimized_snapshot.pb.gz"))
        self.assertGreater(len(snapshots), 10)
        for path in snapshots:
            with self.subTest(path.name):
                expected = path.with_name(path.name.split(".hlo_")[0] + ".expected.npz")
                self.output("run", path, "-o", "out.npz")
                self.output("diff", "out.npz", expected, "--atol", "2e-5")
                self.assertIsNone(self.row("run", path, "--trace", "nan")["origin"])

    def test_every_opcode_has_a_case(self):
        texts = [path.read_text() for path in CASES.glob("*.cases")]
        texts.append((DATA.parent / "system/test_run_devices.py").read_text())
        texts.append((DATA.parent / "system/test_run.py").read_text())
        used = set(re.findall(r"([a-z][-a-z0-9]*)\(", " ".join(texts)))
        table = (DATA.parent.parent / "src/hlo/ir/opcodes.def").read_text()
        opcodes = set(re.findall(r'^OP\(k\w+, "(.*?)"', table, re.MULTILINE))
        # Text spells these three as `negate-start` and so on.
        self.assertEqual(opcodes - used, {"async-start", "async-update", "async-done"})
