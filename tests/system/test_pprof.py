"""The pprof files of `cost`, `profile` and `memory`."""

import gzip
from collections import defaultdict

from harness import SNAPSHOT, ToolTest

PROFILE = SNAPSHOT.with_name("plain.xplane.pb.gz")


def fields(wire):
    """The values of each field of a message that has only varints and payloads."""
    found, rest = defaultdict(list), iter(wire)

    def varint(byte):
        return byte if byte < 128 else byte - 128 + 128 * varint(next(rest))

    for byte in rest:
        tag, value = varint(byte), varint(next(rest))
        found[tag >> 3].append(bytes(next(rest) for _ in range(value)) if tag & 7 else value)
    return found


def read_pprof(path):
    """The names of its measures, and the first of them for each stack of `function:line`."""
    profile = fields(gzip.decompress(path.read_bytes()))
    texts = [text.decode() for text in profile[6]]
    functions = {each[1][0]: texts[each[2][0]] for each in map(fields, profile[5])}
    frames = {}
    for location in map(fields, profile[4]):
        line = fields(location[4][0])
        frames[location[1][0]] = f"{functions[line[1][0]]}:{line[2][0]}".removesuffix(":0")
    stacks = defaultdict(int)
    for sample in map(fields, profile[2]):
        stacks[";".join(frames[i] for i in reversed(sample[1]))] += sample[2][0]
    return [texts[fields(measure)[1][0]] for measure in profile[1]], stacks


class Pprof(ToolTest):
    def written(self, command):
        rows = self.rows(command, PROFILE, "--module", "jit_predict", "-o", "out.pprof")
        return rows, *read_pprof(self.folder / "out.pprof")

    def test_cost(self):
        (row,), measures, stacks = self.written("cost")
        self.assertEqual((measures, sum(stacks.values())), (["flops", "bytes"], row["flops"]))
        down = stacks["jit_predict;<module>:30;predict:22;layer:17;dot_general"]
        self.assertEqual(down, 6 * 2 * 512 * 1024 * 256)

    def test_profile(self):
        rows, measures, stacks = self.written("profile")
        self.assertEqual(measures, ["time", "calls"])
        self.assertAlmostEqual(sum(stacks.values()), sum(r["self_ns"] for r in rows), delta=99)
        self.assertIn("jit_predict;<module>:30;predict:22;layer:17;dot_general", stacks)

    def test_memory(self):
        (row,), measures, stacks = self.written("memory")
        self.assertEqual(
            (measures, sum(stacks.values())), (["space", "buffers"], row["peak_bytes"])
        )
        self.assertEqual(stacks["jit_predict;(arguments);x"], 512 * 256 * 4)

    def test_no_file_is_named_after_stdout(self):
        for command in "cost", "memory":
            self.assert_refused("cannot go to stdout", command, SNAPSHOT, "-o", "-")
        self.assertFalse((self.folder / "-").exists())
