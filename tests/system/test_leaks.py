"""What is shared holds no values, and what is written has the form that its name promises."""

import io
import os
import shutil
import signal
import struct
import subprocess
import time
import zipfile

from harness import ROOT, SNAPSHOT, XLATOOL, ToolTest, module, npy

X = "x = f32[2] parameter(0)"
TANH = module(X, "n = negate(x)", "t = tanh(n)", "r = add(t, x)")


class Anonymize(ToolTest):
    def reduced(self, *words):
        self.output("hlo", "reduce", *words, "--anonymize", "-o", "small.pbtxt")
        return (self.folder / "small.pbtxt").read_text()

    def test_a_snapshot_keeps_its_nan_without_its_values(self):
        values = [v for v in self.reduced(SNAPSHOT, "--nan").split("\n") if "f32s" in v]
        self.assertEqual({v.strip() for v in values}, {"f32s: -1"})
        self.assertEqual(
            self.row("run", "small.pbtxt", "--trace", "nan", status=1)["origin"]["opcode"], "log"
        )
        self.assertRegex(self.reduced(SNAPSHOT, "--nan", "--keep-values"), r"f32s: -0\.\d+")

    def test_constants_of_any_size(self):
        path = self.write(
            "m.hlo",
            module(
                "a = f32[1] constant({7.5})", "b = f32[2] constant({7.5, 2})", "r = tuple(a, b)"
            ),
        )
        self.assertNotIn("7.5", self.text("hlo", "extract", path, "--anonymize"))
        self.assertEqual(
            self.text("hlo", "extract", path, "--anonymize", "--keep-values").count("7.5"), 2
        )

    def test_a_constant_without_values_stays_so(self):
        path = self.write("m.hlo", module("c = f32[99999,99999] constant({...})"))
        self.assertIn("constant({...})", self.text("hlo", "extract", path, "--anonymize"))

    def test_nothing_is_written_if_the_fault_needs_the_values(self):
        path = self.write("m.hlo", module(X, "c = f32[2] constant({7.5, 2})", "r = add(x, c)"))
        words = "hlo", "reduce", path, "--test", "grep -qF 7.5 {}", "--anonymize", "-o", "out.hlo"
        self.assert_refused("no longer shows the fault, so nothing is written", *words)
        self.assertFalse((self.folder / "out.hlo").exists())


class Outputs(ToolTest):
    def test_any_file_of_an_input_dump_is_kept(self):
        shutil.copytree(ROOT / "docs/examples/dump", self.folder / "d")
        unread = next((self.folder / "d").glob("module_0002*snapshot*"))
        sibling = next((self.folder / "d").glob("module_0000*before*"))
        for source in ("d", "--module", "0"), (sibling,):
            old = unread.read_bytes()
            self.output("hlo", "extract", *source, "-o", unread)
            self.assertEqual(unread.with_suffix(".pb.bak").read_bytes(), old)

    def test_an_extension_is_obeyed_or_refused(self):
        profile = ROOT / "docs/examples/plain.xplane.pb.gz"
        for *words, name in (
            ("memory", SNAPSHOT, "m.png"),
            ("memory", SNAPSHOT, "m.svg.gz"),
            ("cost", SNAPSHOT, "c.svg"),
            ("profile", profile, "p.json"),
            ("literal", "show", f"{SNAPSHOT}:arg.1", "--view", "heatmap", "h.jpg"),
            ("convert", SNAPSHOT, "s.csv"),
            ("convert", SNAPSHOT, "--to", "pb", "s.pb.xz"),
            ("hlo", "extract", SNAPSHOT, "g.svg"),
            ("run", SNAPSHOT, "r.pt"),
        ):
            self.assert_refused(f"{name}: ", *words, "-o", name)
            self.assertFalse((self.folder / name).exists())
        for name in "out", "out.tmp", "step.1200", "tmp.Xy3kPq9LmZ":
            self.output("convert", SNAPSHOT, "-o", name)

    def test_a_large_entry_is_checked_when_all_of_it_is_read(self):
        count = 17 << 20
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            archive.writestr("x.npy", npy((count,), bytes(4 * count)))
        # Python puts the checksum before the data, and xlatool puts it after.
        self.output("convert", "a.npz", "-o", "own.npz", "--max-temp", "1M")
        for name in "a.npz", "own.npz":
            self.output("literal", "stats", name, "--max-temp", "1M")
            with open(self.folder / name, "r+b") as file:
                file.seek(40 << 20)
                file.write(struct.pack("<f", 1))
            self.output("literal", "show", name, "--slice", "0:2")
            self.assert_refused("checksum is wrong", "literal", "stats", name)
            self.assert_refused("checksum is wrong", "convert", name, "-o", "b.npz")
            self.assertFalse((self.folder / "b.npz").exists())
            piped = self.run_tool("convert", name, "--to", "npz")
            self.assertEqual((piped.returncode, piped.stdout[:4]), (2, b"PK\3\4"))
            self.assertFalse(zipfile.is_zipfile(io.BytesIO(piped.stdout)))

    def test_a_large_entry_can_have_its_checksum_in_the_directory_alone(self):
        count = 17 << 20
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            archive.writestr("first.npy", npy((1,), bytes(4)))
            archive.writestr("x.npy", npy((count,), bytes(4 * count)))
            checksum_at = archive.getinfo("x.npy").header_offset + 14
        with open(self.folder / "a.npz", "r+b", buffering=0) as file:
            file.seek(checksum_at)
            file.write(bytes(4))
            self.assertEqual(self.row("literal", "stats", "a.npz:x")["max"], 0)
            file.seek(40 << 20)
            file.write(struct.pack("<f", 1))
            self.assert_refused("'x.npy' is damaged", "literal", "stats", "a.npz:x")


class Candidates(ToolTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "a 'b' \"c\" $(touch hit)"
        self.temporary.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.temporary)}
        self.words = "hlo", "reduce", self.write("m.hlo", TANH), "-o", "out.hlo", "--test"

    def test_the_placeholder_within_any_quotes(self):
        for test in (
            "grep -q tanh {}",
            'grep -q tanh "{}"',
            "grep -q tanh '{}'",
            "sh -c 'cd /; grep -q tanh {}'",
        ):
            self.output(*self.words, test, env=self.environment)
            self.assertNotIn("negate", (self.folder / "out.hlo").read_text())
        self.assertFalse((self.folder / "hit").exists())

    def test_none_is_left_after_a_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = self.run_tool(*self.words, "grep -q tanh {}", stderr=writer, env=self.environment)
        os.close(writer)
        self.assertEqual((done.returncode, list(self.temporary.iterdir())), (-signal.SIGPIPE, []))

    def test_none_is_left_after_a_forced_end(self):
        command = [XLATOOL, *self.words, "touch started; sleep 30; : {}"]
        options = {"cwd": self.folder, "env": self.environment, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            command, preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_DFL), **options
        ) as process:
            while process.poll() is None and not (self.folder / "started").exists():
                time.sleep(0.01)
            process.send_signal(signal.SIGQUIT)
        self.assertEqual(
            (process.returncode, list(self.temporary.iterdir())), (-signal.SIGQUIT, [])
        )
