"""The Python package on paths, which needs neither JAX nor NumPy. tests/python has the rest."""

import contextlib
import io
import os
import pickle
import pydoc
import subprocess
import sys
from unittest import mock

from harness import ROOT, SNAPSHOT, XLATOOL, ToolTest

ENVIRONMENT = {"XLATOOL": XLATOOL, "PYTHONPATH": str(ROOT / "src/python")}
DUMP = ROOT / "docs/examples/gpt.tar.gz"

with mock.patch.object(sys, "path", [ENVIRONMENT["PYTHONPATH"], *sys.path]):
    import xlatool


class PythonPathsTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, ENVIRONMENT))
        self.notes = self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def python(self, *words, **environment):
        command = [sys.executable, "-B", *words]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)

    def test_a_result_has_the_commands_rows_and_text(self):
        result = xlatool.memory(DUMP, by="scope", depth=2, chip=None, full=False)
        words = "memory", DUMP, "--by", "scope", "--depth", "2"
        self.assertEqual(result.rows, self.rows(*words))
        self.assertEqual(f"{result}\n", self.text(*words))
        self.assertTrue(result.ok)
        self.assertIn("<table", result._repr_html_())

    def test_a_finding_is_not_ok(self):
        result = xlatool.run(str(SNAPSHOT), trace="nan", library=["a/*", "b/*"])
        self.assertEqual((result.ok, bool(result)), (False, False))
        self.assertTrue(result.rows[0]["origin"]["source"].endswith("train.py:23"))

    def test_a_list_of_iterations_and_an_output(self):
        path = self.folder / "value.npy"
        module = ROOT / "docs/examples/gpt.mlir"
        xlatool.run(module, random=1, value="div.7", iteration=[0], output=path)
        self.assertEqual(self.row("literal", "stats", path)["shape"], "f32[2,48,64]")

    def test_errors(self):
        with self.assertRaisesRegex(xlatool.Error, "^-missing: cannot open"):
            xlatool.cost("-missing")
        with self.assertRaisesRegex(xlatool.Error, "unknown option 'chips'; did you mean chip"):
            xlatool.cost(DUMP, chips="h100")
        with self.assertRaisesRegex(xlatool.Error, "--trace takes nan, values, precision"):
            xlatool.run(SNAPSHOT, trace="nans")
        with self.assertRaisesRegex(xlatool.Error, "a path takes no arguments"):
            xlatool.cost(DUMP, 3)
        error = xlatool.NanError("the trace")
        error.call = 7
        copy = pickle.loads(pickle.dumps(error))
        self.assertEqual((str(copy), copy.call), ("the trace", 7))

    def test_notes_go_to_stderr(self):
        xlatool.cost(SNAPSHOT, module="x")
        self.assertIn("warning", self.notes.getvalue())

    def test_help_comes_from_the_binary(self):
        self.assertIn("trace=nan|values|precision: Find where", pydoc.render_doc(xlatool.run))

    def test_the_version_is_the_binarys(self):
        self.assertEqual(f"xlatool {xlatool.__version__}\n", self.text("--version"))
        self.assertFalse(hasattr(xlatool, "verison"))

    def test_importing_takes_no_framework(self):
        script = f"import sys, xlatool; xlatool.cost({str(DUMP)!r}); print(*sys.modules)"
        modules = self.python("-c", script).stdout.split()
        self.assertIn("xlatool", modules)
        self.assertEqual({"jax", "numpy", "tensorflow"} & set(modules), set())

    def test_as_a_command(self):
        done = self.python("-m", "xlatool", "run", SNAPSHOT, "--trace", "nan")
        self.assertEqual((done.returncode, done.stdout[:13]), (1, "A NaN is born"))
        done = self.python("-m", "xlatool", "help", XLATOOL="", PATH="")
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot find the binary", done.stderr)
