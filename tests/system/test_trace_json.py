"""The trace.json.gz that the profiler writes beside an XSpace. As a script, it prints one."""

import gzip
import json

from harness import DATA, ToolTest

# jaxlib 0.10.2 exported the second file from the first.
XSPACE = DATA / "h100/step-no-buffers.xplane.pb.gz"
TRACE = DATA / "h100/step-no-buffers.trace.json.gz"


def trace(process, threads):
    """`threads` maps each name to events, which are a name, a start, a duration and arguments."""
    events = [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": process}}]
    for tid, (thread, timed) in enumerate(threads.items()):
        place = {"pid": 1, "tid": tid}
        events.append({"ph": "M", **place, "name": "thread_name", "args": {"name": thread}})
        events += [
            {"ph": "X", **place, "name": name, "ts": start, "dur": duration, "args": arguments}
            for name, start, duration, arguments in timed
        ]
    return json.dumps({"displayTimeUnit": "ns", "traceEvents": [*events, {}]})


def on_cpu(name, start, duration):
    return name, start, duration, {"hlo_op": name, "hlo_module": "jit_f"}


CPU = trace("/host:CPU", {"tf_XLAEigen/1": [on_cpu("while.1", 0, 10), on_cpu("dot.1", 1, 2.5)]})
FUSION = {
    "long_name": "%fusion.3 = f32[8]{0} fusion(f32[8]{0} %p), kind=kLoop",
    "source": "/src/model.py:7",
    "tf_op": "jit(f)/tanh",
}
TPU = trace(
    "/device:TPU:0",
    {"XLA Modules": [("jit_f(12)", 0, 9, {})], "XLA Ops": [("fusion.3", 1, 4, FUSION)]},
)


class TraceJson(ToolTest):
    def times(self, path):
        rows = self.rows("profile", path, "--by", "instruction")
        return {row["instruction"]: row["self_ns"] for row in rows}

    def test_a_gpus_times_are_those_of_its_xspace(self):
        expected, actual = self.times(XSPACE), self.times(TRACE)
        self.assertEqual(actual.keys(), expected.keys())
        for name, time in expected.items():
            self.assertAlmostEqual(actual[name], time, delta=2, msg=name)

    def test_nested_events_count_once_however_it_is_saved(self):
        pretty = json.dumps(json.loads(CPU), indent=2).replace("\n", "\r\n")
        for content in CPU, gzip.compress(CPU.encode()), "\ufeff" + pretty:
            self.assertEqual(self.times(self.write("t", content)), {"while.1": 7500, "dot.1": 2500})

    def test_a_gpus_summary_of_launches_is_no_work(self):
        threads = {"Stream #1": [on_cpu("dot.1", 0, 10)], "Launch Stats": [("0", 0, 100, {})]}
        path = self.write("t", trace("/device:GPU:0", threads))
        self.assertEqual(self.times(path), {"dot.1": 10000})

    def test_a_tpus_events_have_their_program_and_line(self):
        path = self.write("t", TPU)
        row = self.row("profile", path, "--by", "instruction")
        self.assertEqual((row["module"], row["instruction"]), ("jit_f", "fusion.3"))
        self.assertIn("model.py:7", self.text("profile", path))

    def test_a_folder_counts_the_same_events_once(self):
        self.write("p/host.trace.json.gz", TRACE.read_bytes())
        self.write("p/perfetto_trace.json.gz", TRACE.read_bytes())
        self.assertEqual(self.times("p"), self.times(TRACE))
        self.write("p/host.xplane.pb", XSPACE.read_bytes())
        self.assertEqual(self.rows("profile", "p"), self.rows("profile", XSPACE))

    def test_what_is_refused(self):
        for cause, text in {
            "cut short": CPU[:-30],
            "impossible": CPU.replace('"dur": 10', '"dur": -1'),
            "not from XLA": trace("python", {"main": [on_cpu("f", 0, 1)]}),
        }.items():
            self.assert_refused(cause, "profile", self.write("t", text))
        self.assert_refused("holds no programs", "memory", TRACE)


if __name__ == "__main__":
    print(TPU)
