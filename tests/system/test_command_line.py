"""Spellings of options, and what goes to stderr."""

import os
import pty
import threading

from harness import SNAPSHOT, ToolTest, module

REPAIRED = module("a = f32[] parameter(0)", "ROOT b = pred[] less-than(a, a)")


class Options(ToolTest):
    def test_every_spelling_of_a_value(self):
        expected = self.output("convert", SNAPSHOT, "--to", "json")
        for words in (
            ["-o", "a-b.json"],
            ["-oa-b.json"],
            ["-qo", "a-b.json"],
            ["--output=a-b.json"],
            ["-j2", "--output", "a-b.json"],
        ):
            with self.subTest(words):
                self.output("convert", SNAPSHOT, *words)
                self.assertEqual((self.folder / "a-b.json").read_bytes(), expected)
                (self.folder / "a-b.json").unlink()

    def test_global_options_may_come_first(self):
        expected = self.output("shape", "f32[2]", "--json")
        self.assertEqual(self.output("-qv", "--json", "-j", "1", "shape", "f32[2]"), expected)

    def test_a_flag_takes_a_truth_value(self):
        self.assertEqual(
            self.output("shape", "f32[2]", "--json=false"), self.output("shape", "f32[2]")
        )
        self.assert_refused("--json takes true or false", "shape", "f32[2]", "--json=maybe")

    def test_what_follows_two_dashes_is_no_option(self):
        self.write("-q", SNAPSHOT.read_bytes())
        self.assertIn('"path": "-q"', self.text("info", "--json", "--", "-q"))

    def test_a_value_may_start_with_a_dash(self):
        row = self.row("shape", "from-tf", "--dtype", "DT_FLOAT", "--dims", "-1,2", "--partial")
        self.assertEqual(row["text"], "f32[?,2]")

    def test_mistakes_are_named(self):
        self.assert_refused("unknown option '--jsno'.*--json", "info", SNAPSHOT, "--jsno")
        self.assert_refused("unknown option '-fulll'.*--full", "info", SNAPSHOT, "-fulll")
        self.assert_refused("--output needs a value", "convert", SNAPSHOT, "-o")
        self.assert_refused("--output needs a value", "convert", SNAPSHOT, "-qo")
        self.assert_refused("--style takes .*'short'", "convert", SNAPSHOT, "--style", "shrot")

    def test_a_near_miss_is_no_letter_with_a_value(self):
        for cause, *words in (
            ("'-output_dir'.*'--output-dir'", "-output_dir"),
            ("'-output'.*'--output'", "-output", "a.pb"),
            ("'-json'.*'--json'", "-json"),
            ("-o takes no `=`; --output does", "-o=a.pb"),
            ("unknown option '--o'", "--o", "a.pb"),
            ("unknown option '-qoa.pb'", "-qoa.pb"),
            ("--color needs a value", "--color"),
        ):
            self.assert_refused(cause, "convert", SNAPSHOT, *words)
        self.assertEqual(os.listdir(self.folder), [])

    def test_import_config_takes_single_dashes(self):
        words = "-tf-output-arrays=y", "-tf-input-arrays", "x", "-tf-prune-unused-nodes"
        row = self.row("import-config", *words)
        self.assertEqual((row["outputs"], row["inputs"][0]["name"]), (["y"], "x"))
        self.assertTrue(row["prune_unused_nodes"])
        self.assert_refused(
            "'-tf-output-array'.*'--tf-output-arrays'", "import-config", "-tf-output-array=y"
        )

    def test_a_part_of_stdin_is_no_option(self):
        row = self.row("literal", "stats", "-:arg.1", input=SNAPSHOT.read_bytes())
        self.assertEqual(row["name"], "arg.1")


class Messages(ToolTest):
    def said(self, *words, **options):
        path = self.write("m.hlo", REPAIRED)
        return self.texts("convert", path, "--to", "hlo", *words, **options)[1]

    def test_levels(self):
        self.assertRegex(self.said(), r"^xlatool: note: .*less-than.*\n$")
        self.assertEqual(self.said("-q"), "")
        self.assertIn("xlatool: detail: ", self.said("-v"))
        self.assert_refused("missing", "-q", "info", "missing")

    def test_colour_on_request(self):
        for words in ["--color=always"], ["--color", "always"]:
            self.assertRegex(self.said(*words), "^xlatool: \033\\[[0-9;]+mnote:\033\\[m ")
        self.assertNotIn("\033", self.said("--color", "never"))

    def test_colour_on_a_terminal_unless_no_color(self):
        for no_color, is_coloured in ("", True), ("1", False):
            ours, theirs = pty.openpty()
            env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
            self.assertEqual(self.run_tool("info", "missing", stderr=theirs, env=env).returncode, 2)
            self.assertEqual(b"\033[" in os.read(ours, 1000), is_coloured)
            os.close(ours)
            os.close(theirs)

    def test_progress_only_on_a_terminal(self):
        self.write(
            "m.hlo", module("a = f32[] parameter(0)", "b = f32[] sine(a)", "c = f32[] tan(b)")
        )
        slow = "hlo", "reduce", "m.hlo", "--test", "sleep 0.35; grep -q sine {}"
        shown = self.on_terminal(*slow, "-o", "shown.hlo")
        self.assertRegex(shown, r"\rtrial \d+, \d instructions? ")
        self.assertIn("\rtrial 1, ", shown, "the wait before the first bar counts from the start")
        last_drawn = shown.split("\033[K")[-2]
        self.assertTrue(last_drawn.endswith("\r"), "the bar is wiped at the end")
        self.assertNotIn("\r", self.on_terminal(*slow, "-o", "quiet.hlo", "-q"))
        self.assertNotIn("\r", self.texts(*slow, "-o", "piped.hlo")[1])


class NamedPipe(ToolTest):
    def test_it_is_opened_only_once(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        for _ in range(10):
            text = module("x = f32[2] parameter(0)")
            writer = threading.Thread(target=pipe.write_text, args=(text,), daemon=True)
            writer.start()
            self.assertEqual(self.row("hlo", "ops", "pipe", timeout=30)["name"], "x")
            writer.join()
