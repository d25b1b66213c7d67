"""Writes that succeed keep what they replace, and make files that can be read."""

import struct
import zipfile

from harness import ROOT, SNAPSHOT, ToolTest, module, npy

EDITED = npy((4,), struct.pack("<4f", 1, 2, 3, 4))


class Backups(ToolTest):
    def test_an_input_that_is_written_over(self):
        path = self.write("s.pb", SNAPSHOT.read_bytes())
        _, err = self.texts("convert", "s.pb:module", "-o", "./s.pb")
        self.assertIn("s.pb.bak", err)
        only_module = path.read_bytes()
        self.output("hlo", "extract", "s.pb", "log.0", "-o", "s.pb")
        self.assertEqual((self.folder / "s.pb.bak").read_bytes(), only_module)
        self.assertEqual((self.folder / "s.pb.bak.1").read_bytes(), SNAPSHOT.read_bytes())

    def test_a_descriptor_is_written_to(self):
        with self.write("log", "head\n").open("ab") as log:
            target = f"/dev/fd/{log.fileno()}"
            array = self.write("a.npy", EDITED)
            self.output("convert", array, "--to", "floats", "-o", target, pass_fds=[log.fileno()])
        head, *values = (self.folder / "log").read_text().split()
        self.assertEqual((head, [float.fromhex(v) for v in values]), ("head", [1, 2, 3, 4]))

    def test_text_that_becomes_binary_is_kept(self):
        text = b"# A comment.\n" + self.output("convert", SNAPSHOT)
        self.output("convert", self.write("s", text), "--to", "pb", "-o", "s")
        self.assertEqual((self.folder / "s.bak").read_bytes(), text)


class Folders(ToolTest):
    def unpack(self, snapshot=SNAPSHOT):
        return self.texts("snapshot", "unpack", snapshot, "-o", "parts")[1]

    def assert_not_packed(self, cause):
        self.assert_refused(cause, "snapshot", "pack", "parts", "-o", "s.pb")

    def test_only_edited_files_are_kept(self):
        self.unpack()
        self.write("parts/arg.0.npy", EDITED)
        self.assertIn("arg.0.npy.bak", self.unpack())
        backups = [(path.name, path.read_bytes()) for path in self.folder.glob("parts/*.bak")]
        self.assertEqual(backups, [("arg.0.npy.bak", EDITED)])
        self.output("snapshot", "pack", "parts", "-o", "s.pb")
        self.output("diff", "--exact", "s.pb", SNAPSHOT)

    def test_a_smaller_snapshot_leaves_nothing_of_the_last(self):
        self.unpack()
        small = self.write("m.hlo", module("x = f32[4] parameter(0)"))
        self.output("snapshot", "pack", small, self.write("x.npy", EDITED), "-o", "small.pb")
        self.unpack("small.pb")
        self.assertEqual([path.name for path in self.folder.glob("parts/*.npy")], ["arg.0.npy"])

    def test_an_unfinished_folder_is_refused(self):
        self.unpack()
        (self.folder / "parts/manifest.json").unlink()
        self.assert_not_packed("manifest.json")

    def test_a_mixed_folder_is_refused(self):
        (other,) = (ROOT / "docs/examples/dump").glob("module_0002*snapshot*")
        self.output("snapshot", "unpack", other, "-o", "other")
        for name in "skeleton.pb", "manifest.json":
            self.unpack()
            self.write(f"parts/{name}", (self.folder / "other" / name).read_bytes())
            self.assert_not_packed(name)

    def test_arrays_go_to_arguments_by_name(self):
        count = 12
        text = module(*(f"p{i} = f32[] parameter({i})" for i in range(count)))
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            for i in sorted(range(count), key=str):
                archive.writestr(f"arg.{i}.npy", npy((), struct.pack("<f", i)))
        self.output("snapshot", "pack", self.write("m.hlo", text), "a.npz", "-o", "s.pb")
        values = [row["max"] for row in self.rows("literal", "stats", "s.pb:arg")]
        self.assertEqual(values, list(range(count)))


class Protos(ToolTest):
    def test_a_path_that_is_not_utf8_is_respelled(self):
        self.write("m.hlo", module(r'x = f32[] parameter(0), metadata={source_file="caf\351.py"}'))
        self.assertIn("UTF-8", self.texts("convert", "m.hlo", "-o", "m.pb")[1])
        self.assertIn(r'"caf\\xe9.py"', self.text("convert", "m.pb"))

    def test_nesting_that_protobuf_refuses_is_not_written(self):
        self.write("m.hlo", module(f"x = {'(' * 120}f32[]{')' * 120} parameter(0)"))
        self.assert_refused("100", "convert", "m.hlo", "-o", "m.pb")
        self.assertFalse((self.folder / "m.pb").exists())

    def test_a_dropped_attribute_is_named(self):
        top = "t = (f32[2], s32[2]) topk(x), k=2, largest=true, is_stable=false"
        self.write("m.hlo", module("x = f32[4] parameter(0)", top))
        self.assertIn("is_stable", self.texts("convert", "m.hlo", "-o", "m.pb")[1])


class ThroughAnotherForm(ToolTest):
    def test_a_configurations_tags_survive_json(self):
        flags = "--tf-output-arrays=y", "--tf-savedmodel-tags=serve,gpu"
        path = self.write("c.json", self.text("import-config", *flags, "--emit", "json"))
        self.assertIn(flags[1], self.text("import-config", "--config", path, "--emit", "flags"))

    def test_newer_attributes_of_stablehlo_reach_hlo_text(self):
        source = """func.func @main(%x: tensor<4xf32>, %r: tensor<1xi32>) -> tensor<2xf32> {
  %b = "stablehlo.collective_broadcast"(%x, %r) {has_dynamic_root,
    replica_groups = dense<[[0]]> : tensor<1x1xi64>}
    : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
  %v, %i = chlo.top_k(%b, k = 2, is_stable = false)
    : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  return %v : tensor<2xf32>
}"""
        text = self.text("convert", self.write("m.mlir", source), "--to", "hlo")
        self.assertIn("is_stable=false", text)
        self.assertIn("has_dynamic_root=true", text)
        self.output("hlo", "verify", self.write("m.hlo", text))
