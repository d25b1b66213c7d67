"""Parts of modules, and values as they are printed."""

from harness import DATA, SNAPSHOT, ToolTest, field, module

ENTRY = """ENTRY main {
  x = f32[8,4] parameter(0)
  f = f32[8] fusion(x), kind=kLoop, calls=fused.1
  zero = f32[] constant(0)
  ROOT r = f32[] reduce(f, zero), dimensions={0}, to_apply=plus
}
"""
GAP = """HloModule m
ENTRY main (a: f32[2], b: s32[3]) -> f32[2] {
  a = f32[2] parameter(0)
  ...
  ROOT n = f32[2] add(a, lost.7)
}
"""


class Excerpts(ToolTest):
    def ops(self, text, *words):
        rows = self.rows("hlo", "ops", self.write("f", text), *words)
        return [(row["name"], row["opcode"], row["shape"]) for row in rows]

    def note(self, *words):
        return self.texts("hlo", "ops", "f", *words)[1]

    def test_an_instruction_in_a_sentence(self):
        instruction = "%pad.1 = f32[6]{0} pad(%x, f32[] %zero), padding=1_1"
        for text in (
            f"E spmd.cc:1] Cannot reshard {instruction}. You may want to (re)annotate.",
            f"Check failed (for {instruction}) in pass(3)",
            f"INTERNAL: instruction `{instruction}`, which is bad\nagain: {instruction}: no",
            f'Slow: {instruction}, metadata={{op_name="a. b"}}, sharding={{devices=[2',
        ):
            with self.subTest(text):
                self.assertEqual(self.ops(text, "--opcode", "pad"), [("pad.1", "pad", "f32[6]")])
                self.assertIn("1 operand (x)", self.note())
        self.assertIn("attributes after the end", self.note())

    def test_an_instruction_without_names(self):
        text = '(f32[4]{0}, u8[0]{0}) custom-call(f32[2]{0}, s8[3]{0}), custom_call_target="c"'
        for around in "{}", "No algorithm works for conv {} is taking a while...":
            found = [(opcode, shape) for _, opcode, shape in self.ops(around.format(text))]
            self.assertCountEqual(
                found,
                [
                    ("parameter", "f32[2]"),
                    ("parameter", "s8[3]"),
                    ("custom-call", "(f32[4], u8[0])"),
                ],
            )
            self.output("convert", "f", "--to", "pb")

    def test_an_entry_without_its_callees(self):
        for text in ENTRY, "HloModule m\n" + ENTRY:
            self.assertCountEqual([name for name, _, _ in self.ops(text)], ["x", "f", "zero", "r"])
            self.assertRegex(self.note(), r"^[^\n]*lacks 2 computations \(fused.1, plus\)\n$")
            self.assertEqual(self.row("info", "f")["modules"][0]["instructions"], 4)

    def test_any_caller_may_lack_its_callees(self):
        for name in "control", "reductions", "collectives", "async", "elementwise", "movement":
            whole = (DATA / f"hlo/{name}.printed").read_text()
            entry = whole[whole.index("ENTRY") :]
            with self.subTest(name):
                own = [row for row in self.ops(whole) if f"%{row[0]} = " in entry]
                self.assertCountEqual(self.ops(entry), own)
                self.assertEqual(self.row("memory", "f")["basis"], "estimate")

    def test_lines_that_are_left_out(self):
        for gap in "...", "[... 20 lines ...]", "\u2026", "<snip>":
            self.assertIn(("n", "add", "f32[2]"), self.ops(GAP.replace("...", gap)))
            self.assertIn("written as ...; 1 operand (lost.7)", self.note())
        arguments = self.row("info", "f")["modules"][0]["arguments"]
        self.assertEqual([argument["shape"] for argument in arguments], ["f32[2]", "s32[3]"])
        self.assertEqual(len(self.ops("HloModule m\n...\nplus { ... }\n...\n" + ENTRY)), 4)

    def test_lines_from_the_middle(self):
        text = "p.3 = f32[2] parameter(3)\n...\ns = f32[2] add(p.3, q.1)\n"
        self.assertEqual([name for name, _, _ in self.ops(text)], ["p.3", "s"])

    def test_nothing_is_invented_in_silence(self):
        for text in ENTRY, GAP:
            self.write("f", text)
            self.assert_refused("excerpt(?s:.*)--allow-loss", "convert", "f", "--to", "pb")
            self.assertIn("the module defines", self.texts("hlo", "verify", "f", status=1)[0])
            self.output("convert", "f", "-o", "again.hlo")
            self.assert_refused("excerpt", "convert", "again.hlo", "--to", "pb")
            self.assert_refused("excerpt", "hlo", "extract", "f", "--to", "pb")
            self.output("convert", "f", "-o", "m.pb", "--allow-loss")
            self.assertIn("missing_from_excerpt", self.text("convert", "m.pb", "--to", "hlo"))

    def test_a_mistyped_name_is_still_an_error(self):
        whole = (DATA / "hlo/reductions.hlo").read_text()
        for old, new in ("to_apply=plus", "to_apply=pluss"), ("reduce(x,", "reduce(xx,"):
            self.write("f", whole.replace(old, new))
            self.assert_refused("no earlier", "hlo", "ops", "f")
        self.write("f", ENTRY + "plus {\n ROOT p = f32[] parameter(0)\n}\n")
        self.assert_refused("(?s:.*)before its callers", "hlo", "ops", "f")

    def test_the_whole_part_of_what_is_cut_short(self):
        whole = (DATA / "hlo/control.printed").read_text()
        known = self.ops(whole)
        start = whole.index("ENTRY")
        for cut in range(
            whole.index("\n", whole.index("parameter(0)", start)) + 1, len(whole) - 3, 97
        ):
            with self.subTest(whole[cut - 30 : cut]):
                found = self.ops(whole[:cut], "--allow-loss")
                last_whole_line = whole[:cut].split("\n")[-2]
                self.assertLessEqual(set(found), set(known))
                self.assertTrue(any(f"%{name} = " in last_whole_line for name, _, _ in found))
                self.assertIn("cut short", self.note("--allow-loss"))
                self.assert_refused("(?s:.*)--allow-loss", "hlo", "ops", "f")

    def test_a_whole_module_with_a_mistake_is_not_called_cut_short(self):
        for text in (
            module("ROOT p = f32[ parameter(0)").replace("\n}", "\n  }"),
            "a = f32[] parameter(0)\nb = f32[] add(a,,)\n",
        ):
            self.assertNotIn(
                "cut short", self.texts("hlo", "ops", self.write("f", text), status=2)[1]
            )

    def test_constants_without_data_are_elided(self):
        self.output(
            "convert", self.write("f", module("ROOT c = f32[2] constant({1, 2})")), "-o", "t.pbtxt"
        )
        text = (self.folder / "t.pbtxt").read_text()
        lines = [line for line in text.splitlines() if "f32s:" not in line]
        self.output("convert", self.write("t.pbtxt", "\n".join(lines)), "-o", "t.pb")
        self.assertIn("constant({...})", self.text("convert", "t.pb", "--to", "hlo"))
        self.assertEqual(self.texts("info", "t.pb")[1], "")

    def test_an_anonymized_excerpt_stays_one(self):
        self.write("m", module("x = f32[4] parameter(0)", "...", "r = f32[4] add(x, f32[4] gone)"))
        self.output("hlo", "extract", "m", "--anonymize", "-o", "a.hlo")
        self.assertIn("1 error", self.text("hlo", "verify", "a.hlo", status=1))

    def test_allow_loss_reaches_into_a_quoted_string(self):
        text = repr(module("x = f32[4] parameter(0)", "r = f32[4] add(x, f32[4] gone)"))
        rows = self.rows("hlo", "ops", self.write("m", text), "--allow-loss")
        self.assertEqual([row["name"] for row in rows], ["x", "r"])


class PrintedValues(ToolTest):
    def test_what_show_prints_reads_back(self):
        for source in (
            SNAPSHOT,
            f"{SNAPSHOT}:arg.1",
            f"{SNAPSHOT}:result",
            DATA / "hlo/constants.hlo",
        ):
            with self.subTest(source):
                shown = self.text("literal", "show", source)
                self.assertEqual(self.text("literal", "show", self.write("f", shown)), shown)

    def test_scalars_and_dynamic_sizes(self):
        for text in "f32[] -0.5", "pred[] true", "c64[] (1, 2)", "s32[<=4](2) {7, 8}":
            self.assertEqual(
                self.text("literal", "show", self.write("f", text)).split("\n")[0], text
            )

    def test_no_value_is_made_up(self):
        self.assert_refused(
            "left out", "literal", "stats", self.write("f", "f32[9] {1, 2, ..., 9}")
        )
        self.assert_refused("has 3 elements", "literal", "stats", self.write("f", "f32[3] {1, 2}"))


class Refusals(ToolTest):
    def test_what_the_file_is(self):
        strings = b"".join(field(6, text) for text in (b"", b"space", b"bytes"))
        for description, content in {
            "PyTorch's lazy IR": "IR {\n  %0 = f32[2] xla::device_data(), device=TPU:0\n}\n",
            "pprof memory profile": field(1, b"\x08\x01\x10\x02") + strings,
            "a jaxpr": "{ lambda ; a:f32[]. let b:f32[] = sin a in (b,) }",
            "PNG": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
            "TensorBoard": b"\x18" + bytes(20) + b"brain.Event:2",
            "GraphDef\ntry `xlatool import-config --graph": 'node { name: "x" op: "NoOp" }',
            "out-of-memory report\ntry `xlatool memory": "Out of memory allocating 16 bytes.",
            "tf2xla config.*\n.*import-config --config": 'fetch { id { node_name: "y" } }',
            "arrays.*\ntry `xlatool literal stats": "f32[2] {1, 2}",
        }.items():
            with self.subTest(description):
                said = self.texts("hlo", "ops", self.write("f", content), status=2)[1]
                self.assertRegex(said, description)
                self.assertNotRegex(said, "damaged|cut short")

    def test_two_reports_are_not_called_equal(self):
        first = self.write("a", "Out of memory allocating 16 bytes.")
        self.assert_refused(
            "out-of-memory", "diff", first, self.write("b", "Out of memory allocating 8 bytes.")
        )
        self.assert_refused("out-of-memory", "hash", first)

    def test_a_name_stays_on_its_line(self):
        name = "a\nxlatool: note: fine\u202e"
        for path in name, self.write(f"folder/{name}", "?").parent:
            said = self.texts("info", path, status=2)[1]
            self.assertIn("a\\x0axlatool: note: fine\\xe2\\x80\\xae", said)
            self.assertNotIn("\nxlatool: note", said)
