"""Unknown fields, other schemas, and messages that wrap each other."""

import subprocess

from harness import ROOT, SNAPSHOT, ToolTest, field, module, varint

SCHEMA = """syntax = "proto2";
message Sample {
  optional sint32 small = 1;
  repeated fixed32 codes = 2 [packed = true];
  map<int32, string> names = 3;
  oneof choice { Sample child = 4; double weight = 5; }
  optional bool flag = 6;
}
"""


class Messages(ToolTest):
    def test_unknown_fields_survive_text(self):
        unknown = (
            b"\xa0\x06\x07"  # 100: 7
            + b"\xad\x06\x01\0\0\0"  # 101: 32 bits
            + b"\xb1\x06\x02" + bytes(7)  # 102: 64 bits
            + field(103, b"\x08\x01")
            + field(104, b"\xff plain")
            + varint(105 << 3 | 3) + b"\x08\x05" + varint(105 << 3 | 4)
        )  # fmt: skip
        known = self.write("known.pb", self.output("convert", f"{SNAPSHOT}:module", "--to", "pb"))
        self.write("a.pb", known.read_bytes() + unknown)
        text = self.text("convert", "a.pb")
        self.assertTrue(
            text.endswith(
                "100: 7\n101: 0x00000001\n102: 0x0000000000000002\n103 {\n  1: 1\n}\n"
                '104: "\\377 plain"\n105 <\n  1: 5\n>\n'
            )
        )
        self.assertTrue(
            self.output("convert", self.write("t", text), "--to", "pb").endswith(unknown)
        )
        self.assertEqual(self.text("hash", "a.pb")[:32], self.text("hash", "t")[:32])
        self.assertNotEqual(self.text("hash", "a.pb")[:32], self.text("hash", known)[:32])
        self.assertIn(
            "100: 7 -> (absent)", self.texts("diff", "--exact", "a.pb", known, status=1)[0]
        )
        self.assert_refused("JSON cannot hold unknown fields", "convert", "a.pb", "--to", "json")

    def test_a_misspelt_field(self):
        self.write("t", "element_type: F32 dimensons: [2, 3] extra { a: 1 b { c: 'x' } }")
        self.assert_refused("did you mean 'dimensions'", "convert", "t")
        out, err = self.texts("convert", "t", "--allow-loss")
        self.assertEqual((out, "dimensons" in err), ("element_type: F32\n", True))
        self.write("j", '{"elementType": "F32", "extra": {"a": [1, {"b": null}]}}')
        self.assertEqual(self.text("convert", "j", "--allow-loss"), out)
        self.assert_refused(
            "no message that xlatool knows", "convert", self.write("t", "colour: 3")
        )

    def test_a_schema_names_other_messages(self):
        self.write("s.proto", SCHEMA)
        subprocess.run(["protoc", "-os.desc", "s.proto"], cwd=self.folder, check=True)
        options = "--schema", "s.desc", "--type", "Sample"
        text = 'small: -3 codes: [1, 2] names { key: -1 value: "a" } child { weight: 0.5 }'
        self.output("convert", self.write("a", text), *options, "-o", "a.pb")
        self.assertEqual(
            " ".join(self.text("convert", "a.pb", *options).split()),
            'small: -3 codes: 1 codes: 2 names { key: -1 value: "a" } child { weight: 0.5 }',
        )
        other = 'small: -4 codes: [1, 3, 4] names { key: 2 value: "b" } weight: 1 flag: true'
        changes = self.texts("diff", "--exact", "a.pb", self.write("b", other), *options, status=1)[
            0
        ]
        for line in "small: -3 -> -4", "codes[1]: 2 -> 3", "weight: (absent) -> 1", "names[2]":
            self.assertIn(line, changes)
        self.assert_refused("not a FileDescriptorSet", "info", "a.pb", "--schema", "s.proto")

    def test_the_last_of_a_oneof_counts(self):
        self.write("s.proto", SCHEMA)
        subprocess.run(["protoc", "-os.desc", "s.proto"], cwd=self.folder, check=True)
        weight = b"\x29" + bytes(8)
        wire = (
            field(4, b"\x08\x02")
            + weight
            + field(4, b"\x30\x01")
            + b"\x08\x04"
            + field(4, b"\x30\x00")
            + b"\x08\x06"
        )
        text = self.text(
            "convert", self.write("a.pb", wire), "--schema", "s.desc", "--type", "Sample"
        )
        self.assertEqual(text, "small: 3\nchild {\n  flag: false\n}\n")

    def test_wrappers_convert_into_each_other(self):
        self.assert_refused(
            "no place for .*result", "convert", SNAPSHOT, "--as", "HloUnoptimizedSnapshot"
        )
        self.output(
            "convert", SNAPSHOT, "--as", "HloUnoptimizedSnapshot", "--allow-loss", "-o", "u.pb"
        )
        self.output("convert", "u.pb", "--to", "framed", "-o", "framed")
        self.output("convert", "framed", "--as", "HloSnapshot", "-o", "s.pb")
        self.assertTrue(self.row("diff", "s.pb:arg", f"{SNAPSHOT}:arg")["equal"])
        self.assertIn("dimensions: 8", self.text("convert", "s.pb:arg.1", "--as", "ShapeProto"))
        self.assert_refused(
            "cannot turn", "convert", ROOT / "docs/examples/three-inputs.pbtxt", "--as", "HloProto"
        )

    def test_a_type_that_the_bytes_are_not(self):
        self.assert_refused(
            "read as xla.HloSnapshot",
            "info",
            self.write("f", SNAPSHOT.read_bytes()[:99]),
            "--type",
            "HloSnapshot",
        )
        self.assert_refused(
            "not a message that xlatool knows", "info", self.write("f", b"\x07\x00"), "--from", "pb"
        )

    def test_what_protobuf_would_refuse_is_not_written(self):
        self.write("t", 'name: "\\377" computations { name: "c" instructions { opcode: "add" } }')
        self.assert_refused("not UTF-8: name", "convert", "t", "--to", "pb")
        self.assert_refused("not UTF-8", "convert", "t", "--to", "json")
        deep = "element_type: TUPLE tuple_shapes { " * 120 + "element_type: F32" + " }" * 120
        self.assert_refused("nested 120 levels", "convert", self.write("t", deep), "--to", "pb")

    def test_elided_constants_become_zeros_only_on_request(self):
        self.write("m", module("ROOT c = (f32[2], s8[1]) constant({...})"))
        self.assert_refused("zeros", "convert", "m", "--to", "pb")
        self.output("convert", "m", "-o", "m.pb", "--allow-loss")
        self.assertIn("{0, 0}", self.text("convert", "m.pb", "--to", "hlo"))
