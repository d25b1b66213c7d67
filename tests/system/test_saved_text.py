"""Text as people save it gives the same result as the clean file."""

import gzip
import os
import re
import subprocess

from harness import DATA, SNAPSHOT, XLATOOL, ToolTest, module

QUOTED = re.compile(r"""("(?:\\.|[^"\\\n])*"|'[^'\n]*')""")
CONFIG = ["--tf-input-arrays=a,b", "--tf-input-shapes=1,2:3", "--tf-output-arrays=y"]


def spaces_as(other):
    def change(text):
        parts = QUOTED.split(text)
        parts[::2] = [part.replace(" ", other) for part in parts[::2]]
        return "".join(parts).encode()

    return change


VARIANTS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n\n" + text.replace("\n", "\n\n")).encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "tabs": spaces_as("\t"),
    "no-break spaces": spaces_as("\u00a0"),
    "a title": lambda text: f"Here's the output of run 3:\n\n{text}".encode(),
    "a prompt": lambda text: f"me@box:~/dump$ cat ${{FILE}}\n{text}".encode(),
    "a recorded terminal": lambda text: f"\033]0;me@box\a\033[1;32m$\033[0m cat f\n{text}".encode(),
    "a progress bar": lambda text: f"Epoch 1 of 2 [==> ]\b\b\b\b===]\n{text}".encode(),
    "a fence": lambda text: f"It fails:\n```text\n{text}```\nAny ideas?\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


class SavedText(ToolTest):
    def check(self, clean, *command):
        text = clean.decode()
        expected = self.output(*command, self.write("file", clean))
        self.assertTrue(expected)
        for name, change in VARIANTS.items():
            with self.subTest(name):
                self.assertEqual(self.output(*command, self.write("file", change(text))), expected)

    def test_messages_and_modules(self):
        for form, target in ("pbtxt", "pb"), ("json", "pb"), ("hlo", "hlo"):
            with self.subTest(form):
                clean = self.output("convert", SNAPSHOT, "--to", form)
                self.check(clean, "convert", "--to", target)

    def test_stablehlo(self):
        for path in SNAPSHOT.with_name("step.mlir"), DATA / "stablehlo/regions.mlir":
            with self.subTest(path.name):
                self.check(path.read_bytes(), "convert", "--to", "hlo")

    def test_excerpts(self):
        whole = self.output("convert", SNAPSHOT, "--to", "hlo")
        self.check(whole[whole.index(b"ENTRY") :], "hlo", "ops", "--json")

    def test_arguments_from_a_pipe(self):
        arguments = self.output("convert", f"{SNAPSHOT}:arg", "--to", "npz")
        self.output("run", SNAPSHOT, "-", "-o", "results.pb", input=arguments)
        self.output("diff", "results.pb", f"{SNAPSHOT}:result", "--atol", "1e-6")

    def test_arrays(self):
        for form in "literal-text", "floats":
            with self.subTest(form):
                clean = self.output("convert", f"{SNAPSHOT}:result.0", "--to", form)
                self.check(clean, "literal", "show")

    def test_logs(self):
        self.check((DATA / "log-prefixed.log").read_bytes(), "convert", "--to", "hlo")
        self.check((DATA / "tpu-oom.log").read_bytes(), "memory", "--json")

    def test_configurations(self):
        for form in "flags", "json", "tf2xla":
            with self.subTest(form):
                clean = self.output("import-config", *CONFIG, "--emit", form)
                self.check(clean, "import-config", "--json", "--config")

    def test_quoted_strings_are_never_altered(self):
        inside = "a\u00a0b\tc\rd\033[1m'e\u200b\ufeff"
        texts = [
            f'hlo {{ hlo_module {{ name: "m" }} }} execution_platform: "{inside}"\r\n',
            "HloModule m\r\nENTRY e {\r\n/* it's */ ROOT p = f32[] parameter(0), "
            f'metadata={{op_name="{inside}"}}\r\n}}',
        ]
        for text in texts:
            wire = self.output("convert", self.write("file", text), "--to", "pb")
            self.assertIn(inside.encode(), wire)

    def test_another_encoding_is_named_and_not_guessed(self):
        text = self.text("convert", SNAPSHOT, "--to", "hlo")
        for cause, content in {
            "zero bytes and no byte order mark": text.encode("utf-16-le"),
            "byte order mark, but the rest is not in that encoding": text.encode("utf-16") + b"x",
            "not UTF-8": text.replace(" = ", "\u00a0= ").encode("latin-1"),
        }.items():
            with self.subTest(cause):
                _, said = self.texts("convert", self.write("f", content), "--to", "hlo", status=2)
                self.assertIn(cause, said)

    def test_cleaning_is_the_same_at_any_offset(self):
        lines = [f"c{i} = f32[] constant({i})" for i in range(200_000)]
        clean = module(*lines, "ROOT n = f32[] negate(c7)")
        self.assertGreater(len(clean), 5 << 20)
        expected = self.output("hash", "--program", self.write("f", clean))
        for name, text in {
            "a space": clean.replace("ROOT n", "ROOT\u00a0n"),
            "a colour": clean.replace("negate", "\033[1mnegate\033[0m"),
            "a line end": clean.replace("(c7)\n", "(c7)\r"),
            "a fence": f"```\n{clean}```\nWhy = this?\n",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.output("hash", "--program", self.write("f", text)), expected)

    def test_a_pair_of_utf16_units_may_lie_anywhere(self):
        label = "\U0001f600" * 100_000
        for padding in "", " ":
            text = module(f'p = f32[] parameter(0),{padding} metadata={{op_name="{label}"}}')
            wire = self.output("convert", self.write("f", text.encode("utf-16")), "--to", "pb")
            self.assertIn(label.encode(), wire)

    def test_what_is_ambiguous_names_its_cause(self):
        for text in "1,5\n2,5\n", "f32[2]\n(0): 1,5\n(1): 2,5\n":
            self.assert_refused("(?s:.*)decimal comma", "literal", "show", self.write("f", text))
        text = self.output("convert", SNAPSHOT).replace(b"\n", b"\n\0", 1)
        self.assert_refused(r"f:2:1: .*'\\x00'", "convert", self.write("f", text))


class Paths(ToolTest):
    def test_any_name_in_any_locale(self):
        expected = self.output("literal", "show", f"{SNAPSHOT}:arg.1")
        for locale in "C", "C.UTF-8", "de_DE.UTF-8", "nonsense":
            env = {**os.environ, "LC_ALL": locale}
            for name in "a b,c:d", "größe 表.json", "x.hlo", os.fsdecode(b"latin\xe9"):
                with self.subTest(locale=locale, name=name):
                    self.output("convert", SNAPSHOT, "--to", "pbtxt", "-o", name, env=env)
                    shown = self.output("literal", "show", f"{name}:arg.1", env=env)
                    self.assertEqual(shown, expected)

    def test_pipes(self):
        for script in (
            '"$0" -q convert "$1" | "$0" diff - "$1"',
            '"$0" diff <(gzip <"$1"):arg.1 <("$0" convert "$1:arg.1" --to npy)',
            '"$0" -q convert "$1" -o >(cat) | "$0" diff /dev/stdin "$1"',
        ):
            with self.subTest(script):
                said = subprocess.check_output(["bash", "-c", script, XLATOOL, SNAPSHOT])
                self.assertEqual(said, b"no differences\n")
