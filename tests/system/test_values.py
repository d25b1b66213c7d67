"""Comparing, casting and packing arrays."""

import os
import struct

from harness import SNAPSHOT, ToolTest, module, npy


class Values(ToolTest):
    def shown(self, *words):
        return self.text("literal", "show", *words).split("\nmin:")[0].strip()

    def diff(self, a, b, *words, status=1):
        return self.texts("diff", self.write("a", a), self.write("b", b), *words, status=status)[0]

    def test_differences_of_arrays(self):
        said = self.diff("f32[4] {1, 2, nan, 4}", "f32[4] {1, 2.5, 3, 4}")
        self.assertIn("2 of 4", said)
        self.assertIn("NaN", said)
        self.assertIn("f32[2]", self.diff("f32[2] {1, 2}", "f32[1] {1}"))
        self.diff("f32[] 1", "f32[] 1.0000001", "--ulps", "1", status=0)
        self.diff("s64[] 9007199254740993", "s64[] 9007199254740992")
        self.diff("c64[] (1, 2)", "c64[] (1, 2.25)", "--atol", "0.5", status=0)
        said = self.diff("x:\nf32[] 1\ny:\nf32[] 2", "x:\nf32[] 1\nz:\nf32[] 2")
        self.assertRegex(said, "y.*only in.*a\n.*z.*only in.*b")
        self.assertIn(
            "y", self.diff("x:\nf32[] 1\ny:\nf32[] 2", "x:\nf32[] 1\nz:\nf32[] 2", "--exact")
        )

    def test_a_hash_is_of_the_values(self):
        self.output("convert", SNAPSHOT, "-o", "a.npz")
        self.output("convert", "a.npz", "-o", "a.safetensors")
        for words in [], ["--program"]:
            a, b, one = self.rows("hash", *words, "a.npz", "a.safetensors", "a.npz:arg.0")
            self.assertEqual(a["hash"], b["hash"])
            self.assertNotEqual(a["hash"], one["hash"])

    def test_casts(self):
        for text, target, expected in (
            ("c64[2] {(1, 2), (0, 0)}", "f32", "f32[2] {1, 0}"),
            ("c64[2] {(0, 2), (0, 0)}", "pred", "pred[2] {1, 0}"),
            ("s32[2] {-1, 300}", "u8", "u8[2] {255, 44}"),
            ("s64[1] {16777217}", "c64", "c64[1] {(16777216, 0)}"),
            ("f32[3] {-1.9, nan, 2.5}", "s8", "s8[3] {-1, 0, 2}"),
        ):
            with self.subTest(text, target=target):
                self.output("convert", self.write("a", text), "--cast", target, "-o", "b.pb")
                self.assertEqual(self.shown("b.pb"), expected)

    def test_every_kind_as_a_tensor(self):
        for text in (
            "f64[1] {0.1}",
            "f16[1] {1.5}",
            "u64[1] {7}",
            "u32[1] {7}",
            "s64[1] {-7}",
            "pred[1] {1}",
        ):
            self.output("convert", self.write("a", text), "--as", "TensorProto", "-o", "t.pbtxt")
            self.assertEqual(self.shown("t.pbtxt"), text)
        for dtype, values, expected in (
            ("HALF", "half_val: 15360", "f16[2] {1, 1}"),
            ("INT8", "int_val: [-3, 4]", "s8[2] {-3, 4}"),
            ("UINT64", "uint64_val: 5", "u64[2] {5, 5}"),
        ):
            text = f"dtype: DT_{dtype} tensor_shape {{ dim {{ size: 2 }} }} {values}"
            self.assertEqual(self.shown(self.write("t", text)), expected)

    def test_dynamic_sizes_survive(self):
        text = "s32[<=3,2](2,2) {\n  { 1, 2 },\n  { 3, 4 }\n}"
        for form in "pb", "serialized":
            self.output("convert", self.write("a", text), "--to", form, "-o", "b")
            self.assertEqual(self.shown("b"), text)

    def test_a_literal_that_contradicts_itself(self):
        of_s8 = "shape { element_type: TUPLE tuple_shapes { element_type: S8 } }"
        element = "shape { element_type: F32 dimensions: 1 } f32s: 1"
        for cause, text in {
            "its tuple declares": f"{of_s8} tuple_literals {{ {element} }}",
            "the tuple has 0": of_s8,
            "takes 4 bytes": element + " f32s: 2",
        }.items():
            self.assert_refused(cause, "literal", "show", self.write("t", text))

    def test_odd_npy_headers(self):
        self.assertEqual(
            self.shown(self.write("f", npy((2,), struct.pack(">2h", 1, -2), ">i2"))),
            "s16[2] {1, -2}",
        )
        for cause, content in {
            "pickled": npy((1,), b"", "|O"),
            "name it with --dtype": npy((1,), b"1", "|V1"),
            "structured": npy((1,), b"1", "XX").replace(b"'XX'", b"[()]"),
            "unknown key": npy((0,)).replace(b"descr", b"descx"),
            "version 9": npy((0,)).replace(b"Y\1", b"Y\x09"),
        }.items():
            self.assert_refused(f"(?s:.*){cause}", "info", self.write("f", content))

    def test_the_alignment_of_the_tail_is_named_as_a_cause_of_padding(self):
        out = self.text("shape", "f32[8]{0:T(8)L(100)}")
        self.assertRegex(out, "because +rounded up to a multiple of 100 elements\n")

    def test_a_histogram_does_not_split_integers_that_doubles_cannot(self):
        values = struct.pack("<4q", *(2**53 + more for more in (1, 2, 3, 7)))
        out = self.text(
            "literal", "show", self.write("f", npy((4,), values, "<i8")), "--view", "histogram"
        )
        self.assertRegex(out, r"9007199254740992 +to 9007199254741024 +4 ")


class Packing(ToolTest):
    def setUp(self):
        super().setUp()
        self.output("snapshot", "unpack", SNAPSHOT, "-o", "parts")

    def test_a_folder_without_a_manifest(self):
        os.remove(self.folder / "parts/manifest.json")
        self.assert_refused("is unfinished", "snapshot", "pack", "parts", "-o", "s.pb")
        os.remove(self.folder / "parts/skeleton.pb")
        self.assertIn("left out", self.texts("snapshot", "pack", "parts", "-o", "s.pb")[1])
        self.assertTrue(self.row("diff", "s.pb:arg", f"{SNAPSHOT}:arg")["equal"])
        self.write("parts/module.hlo", module("ROOT p = f32[4] parameter(0)"))
        self.assert_refused("is another program", "snapshot", "pack", "parts", "-o", "s.pb")

    def test_an_edited_module(self):
        path = self.folder / "parts/module.hlo"
        path.write_text(path.read_text().replace(" log(", " sine("))
        said = self.texts("snapshot", "pack", "parts", "-o", "s.pb")[1]
        self.assertIn("stale, as the module changed", said)
        self.assertEqual(len(self.rows("hlo", "ops", "s.pb", "--opcode", "sine")), 1)
        path.write_text(module("ROOT p = f32[4] parameter(0)"))
        self.assert_refused("the edited module takes 1", "snapshot", "pack", "parts", "-o", "s.pb")

    def test_arrays_that_do_not_fit(self):
        pack = (
            "snapshot",
            "pack",
            "-o",
            "s.pb",
            self.write("m", module("ROOT p = s1[2] parameter(0)")),
        )
        self.output(*pack, self.write("x.npy", npy((2,), b"\xff\0", "|i1")))
        self.assertEqual(self.row("literal", "stats", "s.pb")["min"], -1)
        self.assert_refused(
            "values that s1 cannot hold", *pack, self.write("x.npy", npy((2,), b"\2\0", "|i1"))
        )
        self.assert_refused("one too many", *pack, "x.npy", "x.npy")
        self.assert_refused("no array is left", *pack)

    def test_a_dynamic_argument_takes_an_edited_bound(self):
        self.write("m.hlo", module("ROOT p = f32[<=4] parameter(0)"))
        self.write("x.npy", npy((3,), bytes(12)))
        self.output("snapshot", "pack", "m.hlo", "x.npy", "-o", "s.pb")
        self.output("snapshot", "unpack", "s.pb", "-o", "parts")
        text = self.folder / "parts/module.hlo"
        text.write_text(text.read_text().replace("<=4", "<=8"))
        self.output("snapshot", "pack", "parts", "-o", "t.pb")
        self.assertIn("f32[<=8]", self.text("literal", "show", "t.pb:arg.0"))

    def test_a_marker_that_all_arguments_have_is_no_label(self):
        self.write("m.hlo", module('p = f32[0] parameter(0), metadata={op_name="XLA_Args"}'))
        self.output("snapshot", "pack", "m.hlo", self.write("x.npy", npy((0,))), "-o", "s.pb")
        self.assertIsNone(self.row("literal", "stats", "s.pb")["label"])


class OutputFolders(ToolTest):
    def folder_of(self, directory):
        env = {
            **os.environ,
            "HOME": f"{self.folder}/home",
            "RUN": "r1",
            "TEST_UNDECLARED_OUTPUTS_DIR": "bazel",
        }
        row = self.row("convert", SNAPSHOT, "--to", "json", "--output-dir", directory, env=env)
        return os.path.relpath(os.path.dirname(row["path"]), self.folder)

    def test_expansions(self):
        for typed, meant in {
            "~/a": "home/a",
            "$RUN/${RUN}x/$1/a$": "r1/r1x/$1/a$",
            "SPONGE/a": "bazel/a",
        }.items():
            self.assertEqual(self.folder_of(typed), meant)
        for cause, typed in (
            ("no such user", "~no-such-user/a"),
            ("NOT_SET_ANYWHERE", "$NOT_SET_ANYWHERE"),
        ):
            self.assert_refused(cause, "convert", SNAPSHOT, "--output-dir", typed)
