"""What NumPy, gzip and safetensors accept and refuse."""

import gzip
import io
import json
import os
import struct
import subprocess
import time
import zipfile
import zlib

from harness import XLATOOL, ToolTest, npy

PAIR = struct.pack("<2f", 1, 2)
W = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}


def safetensors(header, data=PAIR, before=""):
    text = (before + json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


class ArrayFiles(ToolTest):
    def npz(self, entries, method=zipfile.ZIP_STORED):
        with zipfile.ZipFile(self.folder / "a.npz", "w", method) as archive:
            for name, content in entries.items():
                archive.writestr(name, content)
        return "a.npz"

    def shapes(self, *words):
        return {row["name"]: row["shape"] for row in self.rows("literal", "stats", *words)}

    def test_one_odd_entry_does_not_block_the_others(self):
        odd = {"dtype": "F6_E2M3", "shape": [4], "data_offsets": [8, 11]}
        for path in (
            self.npz({"q.npy": npy((1,), b"abcd", "<U1"), "w.npy": npy((2,), PAIR)}),
            self.write("a.safetensors", safetensors({"w": W, "q": odd}, PAIR + bytes(3))),
        ):
            with self.subTest(path):
                self.assertEqual(self.shapes(path), {"w": "f32[2]"})
                self.assertRegex(self.texts("info", path)[1], "skipped .*:q: ")
                self.assertEqual(self.row("info", path)["unread"], ["q"])
                self.assertEqual(self.texts("literal", "stats", f"{path}:w")[1], "")
                self.assertIn("Not looked at: q in", self.text("diff", path, path))
                self.assert_refused(":q: ", "literal", "stats", f"{path}:q")
                self.assert_refused("not read: q", "hash", path)
                self.assert_refused("would lack q", "convert", path, "-o", "out.npz")
                self.assert_refused("holds 2 values", "convert", path, "-o", "out.npy")
                self.output("convert", path, "-o", "out.npz", "--allow-loss")

    def test_dtype_is_only_for_what_states_none(self):
        types = {"void": "|V1", "stated": "<f1", "byte": "|u1"}
        path = self.npz({f"{name}.npy": npy((1,), b"8", descr) for name, descr in types.items()})
        self.assertEqual(
            self.shapes(path, "--dtype", "f8e4m3fn"),
            {"void": "f8e4m3fn[1]", "stated": "f8e5m2[1]", "byte": "u8[1]"},
        )

    def test_what_numpy_and_gzip_accept(self):
        array = npy((2,), PAIR)
        for name, content in {
            "padded gzip": gzip.compress(array) + bytes(512),
            "gzip in two members": gzip.compress(array[:9]) + bytes(3) + gzip.compress(array[9:]),
            "gzip and then more": gzip.compress(array) + b"signature",
            "two arrays": array + array,
            "a letter for the type": npy((2,), PAIR, "<f"),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.row("literal", "stats", self.write("f", content))["max"], 2)
        for method in zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA:
            self.assertEqual(
                list(self.shapes(self.npz({"z.npy": array, "a": array}, method))), ["z", "a"]
            )
        self.assertEqual(self.row("info", self.npz({}))["arrays"], [])

    def test_the_mode_of_an_entry_hides_no_array(self):
        device = zipfile.ZipInfo("w.npy")
        device.external_attr = 0o020600 << 16
        self.assertEqual(
            self.shapes(self.npz({"folder/": "", device: npy((2,), PAIR)})), {"w": "f32[2]"}
        )

    def test_a_damaged_entry_is_named(self):
        for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
            path = self.folder / self.npz({"w.npy": npy((2,), PAIR)}, method)
            checksum = struct.pack("<I", zlib.crc32(npy((2,), PAIR)))
            path.write_bytes(path.read_bytes().replace(checksum, b"0000"))
            self.assert_refused("damaged.*'w.npy'", "info", path)

    def test_damage_is_found_wherever_the_checksum_lies(self):
        class Pipe(io.BytesIO):
            def seek(self, *_):
                raise OSError

        long = npy((1 << 18,), PAIR * (1 << 17))
        for stream in io.BytesIO(), Pipe():
            with zipfile.ZipFile(stream, "w") as archive:
                archive.writestr("v.npy", npy((2,), PAIR))
                archive.writestr("w.npy", long)
            content = bytearray(stream.getvalue())
            self.assertEqual(list(self.shapes(self.write("a.npz", bytes(content)))), ["v", "w"])
            content[content.index(long) + len(long) - 1] ^= 1
            path = self.write("a.npz", bytes(content))
            self.assert_refused(r"byte \d+: .*damaged.*bad CRC.*'w.npy'", "info", path)

    def test_a_checksum_can_be_in_the_directory_alone(self):
        path = self.folder / self.npz({"w.npy": npy((2,), PAIR)})
        checksum = struct.pack("<I", zlib.crc32(npy((2,), PAIR)))
        content = path.read_bytes().replace(checksum, bytes(4), 1)
        path.write_bytes(content)
        self.assertEqual(self.shapes(path), {"w": "f32[2]"})
        path.write_bytes(content.replace(PAIR, PAIR[::-1]))
        self.assert_refused("damaged.*'w.npy'", "info", path)

    def test_an_npz_keeps_its_names_and_their_order(self):
        names = ["z", "e\u0301", "\u00e9", "重み", "a/../b", "c\\d"]
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            for name in names:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:  # As in NumPy.
                    entry.write(npy((2,), PAIR))
        self.assertEqual(list(self.shapes("a.npz")), names)
        written = self.output("convert", "a.npz", "--to", "npz")
        with zipfile.ZipFile(self.write("b.npz", written)) as archive:
            self.assertEqual(archive.namelist(), [f"{name}.npy" for name in names])
            self.assertEqual({archive.read(name)[-8:] for name in archive.namelist()}, {PAIR})
        elsewhere = {**os.environ, "TZ": "XYZ-9"}
        self.assertEqual(self.output("convert", "b.npz", "--to", "npz", env=elsewhere), written)

    def test_safetensors(self):
        self.assertEqual(
            self.shapes(self.write("f", safetensors({"w": W}, before=" \n"))), {"w": "f32[2]"}
        )
        overlapping = safetensors({"w": W, "v": {**W, "data_offsets": [4, 12]}}, PAIR * 2)
        self.assert_refused("'w' and of 'v' overlap", "info", self.write("f", overlapping))

    def test_metadata_survives(self):
        metadata = {"format": "pt", "note": "a\nb"}
        self.write("f", safetensors({"__metadata__": metadata, "w": W}))
        for words in ["f"], ["f:w"], ["f", "--cast", "bf16"]:
            self.output("convert", *words, "-o", "out.safetensors")
            self.assertEqual(self.row("info", "out.safetensors")["metadata"], metadata)
        self.assertIn("metadata", self.texts("convert", "f", "-o", "out.npz")[1])

    def test_a_sharded_checkpoint(self):
        def index(**weights):
            return self.write("model/index.json", json.dumps({"weight_map": weights}))

        self.write("model/1.safetensors", safetensors({"w": W}))
        self.write("model/2.safetensors", safetensors({"v": W}))
        whole = index(w="1.safetensors", v="2.safetensors")
        self.assertEqual(list(self.shapes(whole)), ["w", "v"])
        self.assertEqual(list(self.shapes(f"{whole}:v")), ["v"])
        self.assertEqual(
            self.row("info", index(w="1.safetensors", u="3.safetensors"))["unread"], ["u"]
        )
        self.assert_refused("is not in '2.safetensors'", "info", index(w="2.safetensors"))
        self.assert_refused("outside the index's folder", "info", index(w="../1.safetensors"))

    def test_tensorflows_narrowest_types(self):
        for dtype, shape, value in (
            ("INT2", "s2", "-2"),
            ("UINT2", "u2", "3"),
            ("FLOAT4_E2M1FN", "f4e2m1fn", "1.5"),
        ):
            self.output(
                "convert",
                self.write("f", f"{shape}[1] {{{value}}}"),
                "--as",
                "TensorProto",
                "-o",
                "t.pbtxt",
            )
            self.assertIn(f"DT_{dtype}", (self.folder / "t.pbtxt").read_text())
            self.assertEqual(self.row("literal", "stats", "t.pbtxt")["max"], float(value))

    def test_raw_says_when_it_is_not_row_major(self):
        rows = npy((2, 2), PAIR * 2)
        self.assertEqual(self.texts("convert", self.write("f", rows), "-o", "o.raw")[1], "")
        columns = self.write("f", rows.replace(b"False", b"True "))
        self.assertIn("f32[2,2]{0,1}", self.texts("convert", columns, "-o", "o.raw")[1])

    def test_pipes_that_do_not_block(self):
        data = PAIR * 100_000
        (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()
        for descriptor in its_input, its_output:
            os.set_blocking(descriptor, False)
        command = [XLATOOL, "convert", "-", "--to", "raw"]
        with subprocess.Popen(command, stdin=its_input, stdout=its_output) as process:
            os.close(its_input)
            os.close(its_output)
            time.sleep(0.2)
            with open(our_output, "wb") as pipe:
                pipe.write(npy((200_000,), data))
            time.sleep(0.2)
            with open(our_input, "rb") as pipe:
                self.assertEqual(pipe.read(), data)
        self.assertEqual(process.returncode, 0)

    def test_a_number_does_not_become_a_nan(self):
        words = "literal", "stats", self.write("f", "1\n1000\n"), "--dtype", "f8e4m3fn"
        self.assert_refused("2:1: '1000' is not a value of type f8e4m3fn", *words)

    def test_a_picture_goes_to_stdout(self):
        file = self.write("f", npy((2,), PAIR))
        picture = self.output("literal", "show", file, "--view", "heatmap", "-o", "-")
        self.assertEqual(picture[:4], b"\x89PNG")

    def test_an_empty_npz_does_not_advise_the_command_that_failed(self):
        zipfile.ZipFile(self.folder / "e.npz", "w").close()
        self.assert_refused("holds no arrays\n$", "literal", "stats", "e.npz")
