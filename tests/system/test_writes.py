"""A write that fails or is interrupted leaves the old file whole, and nothing else."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import SNAPSHOT, XLATOOL, ToolTest, limit, npy


class Writes(ToolTest):
    def text_snapshot(self):
        return self.write("snapshot", self.output("convert", SNAPSHOT))

    def assert_only(self, path, content):
        self.assertEqual(path.read_bytes(), content)
        self.assertEqual(list(self.folder.iterdir()), [path])

    def test_a_full_disk(self):
        path = self.text_snapshot()
        old = path.read_bytes()
        for words in ["txt2bin", path], [SNAPSHOT, "--to", "json", "-o", path]:
            full = limit(resource.RLIMIT_FSIZE, 1000)
            self.assert_refused("snapshot: cannot write", "convert", *words, preexec_fn=full)
            self.assert_only(path, old)
        with open("/dev/full", "wb") as device:
            self.assert_refused("No space left", "convert", SNAPSHOT, stdout=device)

    def test_a_read_only_folder(self):
        path = self.text_snapshot()
        old = path.read_bytes()
        path.chmod(0o666)
        # Root may write anywhere, and another user may not reach the build folder.
        options = {"user": 65534} if os.geteuid() == 0 else {}
        options["executable"] = shutil.copy(XLATOOL, self.folder)
        self.folder.chmod(0o555)
        self.assert_refused("Permission denied", "convert", "txt2bin", path, **options)
        self.assertEqual(path.read_bytes(), old)

    def test_a_signal(self):
        path = self.write("out", b"old")
        # A short text that takes a long time to print.
        tensor = b"dtype: DT_FLOAT tensor_shape { dim { size: 4000000000 } } float_val: 1.5"
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
            with subprocess.Popen(
                [XLATOOL, "convert", "-", "--to", "floats", "-o", path],
                stdin=subprocess.PIPE,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                process.stdin.write(tensor)
                process.stdin.close()
                while process.poll() is None and not self.is_writing(process):
                    time.sleep(0.005)
                process.send_signal(number)
            self.assertEqual(process.returncode, -number)
            self.assertEqual(path.read_bytes(), b"old")
            if number != signal.SIGKILL:
                self.assert_only(path, b"old")

    def is_writing(self, process):
        try:
            links = Path(f"/proc/{process.pid}/fd").iterdir()
            return any(n.readlink().parent == self.folder and n.stat().st_size for n in links)
        except FileNotFoundError:
            return False

    def test_permissions_and_links_stay(self):
        path = self.text_snapshot()
        path.chmod(0o640)
        link = self.folder / "link"
        link.symlink_to(path.name)
        self.output("convert", "txt2bin", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)
        self.assertEqual(path.read_bytes(), self.output("convert", path, "--to", "pb"))
        self.output("diff", path, SNAPSHOT)

    def test_a_closed_pipe_ends_quietly(self):
        array = self.write("a", npy((100000,), bytes(400000)))
        reader, writer = os.pipe()
        os.close(reader)
        for words in ["convert", array], ["literal", "show", array], ["help"]:
            done = self.run_tool(*words, stdout=writer)
            self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))
        os.close(writer)
