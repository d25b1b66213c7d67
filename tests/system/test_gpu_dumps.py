"""What a GPU's compiler and JAX 0.11 write.

tests/data/gpu/experts.tar.xz is a dump of XLA:GPU in jaxlib 0.10.2, of a mixture of experts on four
devices. h100.py made the snapshots and logs in tests/data/h100 with JAX 0.11.2 on an H100. Its
oom.log is from a run without autotuning.
"""

import lzma
import tarfile
import zipfile

from harness import DATA, ToolTest, module

KIB = 1024
H100 = DATA / "h100"
EXPERTS = DATA / "gpu/experts.tar.xz"
OPTIMIZED = "module_0001.jit_mixture.sm_9.0a_gpu_after_optimizations"
SCHEDULED = ", is_scheduled=true"
NEGATE = module("x = f32[4] parameter(0)", "ROOT y = f32[4] negate(x)", name="jit_f")


def files_of_experts():
    with tarfile.open(EXPERTS) as archive:
        return {m.name.removeprefix("dump/"): archive.extractfile(m).read() for m in archive}


def zstd(data):
    """One frame with one raw block."""
    header = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little")
    return header + (len(data) << 3 | 1).to_bytes(3, "little") + data


def peaks(row):
    return {space["space"]: space["peak_bytes"] for space in row["spaces"]}


class Compression(ToolTest):
    def test_single_files(self):
        plain = self.write("m.hlo", NEGATE)
        for name, compress in ("m.hlo.xz", lzma.compress), ("m.hlo.zst", zstd):
            with self.subTest(name):
                data = compress(NEGATE.encode())
                self.text("diff", self.write(name, data), plain)
                self.assertEqual(self.row("cost", "-", input=data)["flops"], 4)
                self.assert_refused("damaged or cut short", "info", self.write(name, data[:-9]))
                self.assert_refused("", "info", self.write(name, compress(b"")))

    def test_a_compressed_snapshot_is_not_rewritten_in_place(self):
        path = self.write("s.txt.xz", (H100 / "small_step.snapshot.txt.xz").read_bytes())
        self.assert_refused("cannot write xz", "convert", "txt2bin", path)

    def test_the_assignment_beside_a_compressed_module(self):
        for name, data in files_of_experts().items():
            if name.endswith(".txt"):
                self.write(f"{name}.xz", lzma.compress(data, preset=0))
        row = self.row("memory", f"{OPTIMIZED}.txt.xz")
        self.assertEqual(row["peak_bytes"], self.row("memory", EXPERTS)["peak_bytes"])
        self.assertEqual(row["basis"], "buffer-assignment")

    def nsys_jax(self, hosts):
        """An archive as nsys-jax writes it. With several hosts, their optimized modules differ."""
        with zipfile.ZipFile(self.folder / "report.zip", "w") as archive:
            archive.writestr("sources/model.py", "import jax\n")
            archive.writestr("report.nsys-rep", b"\0\1")
            for name, data in files_of_experts().items():
                if name.endswith(".pb"):
                    for ending in hosts if name.startswith(OPTIMIZED) else [""]:
                        archive.writestr(f"dump/{name}.xz{ending}", lzma.compress(data, preset=0))
        return self.rows("memory", "report.zip")

    def test_archives_of_nsys_jax(self):
        expected = self.row("memory", EXPERTS)["peak_bytes"]
        for hosts in [""], ["/report0", "/report1"]:
            rows = self.nsys_jax(hosts)
            self.assertEqual([row["peak_bytes"] for row in rows], [expected] * len(hosts))
        self.assertIn("dump/report1", self.text("info", "report.zip"))


class Stages(ToolTest):
    def test_the_autotuners_modules_are_no_programs(self):
        tuned = "0000.cublaslt_rewriter_pipeline.after_pipeline-start.before_dce.txt"
        self.write(f"d/module_0002.fused_add.{tuned}", NEGATE)
        self.assertEqual(self.row("info", "d")["module"], "fused_add")
        self.write("d/module_0003.gemm_fusion_dot.1.0000.a.after_b.before_c.txt", NEGATE)
        self.write("d/module_0001.jit_f.before_optimizations.txt", NEGATE)
        self.write("d/module_0004.fused_step.before_optimizations.txt", NEGATE)
        self.write("d/module_0005.jit_g.0000.a.after_b.before_c.txt", NEGATE)
        names = [row["module"] for row in self.rows("info", "d")]
        self.assertEqual(names, ["jit_f", "fused_step", "jit_g"])

    def test_text_and_proto_are_equal(self):
        proto, files = f"{EXPERTS}:{OPTIMIZED}.hlo.pb", files_of_experts()
        text = files[f"{OPTIMIZED}.txt"].decode()
        self.text("diff", proto, self.write("same.txt", text))
        noted = text.replace('fingerprint_before_lhs="', 'fingerprint_before_lhs="0')
        self.assertNotEqual(noted, text)
        self.text("diff", proto, self.write("noted.txt", noted))
        edited = text.replace('"is_sync":true', '"is_sync":false')
        self.texts("diff", proto, self.write("edited.txt", edited), status=1)

    def test_the_order_of_a_wrappers_parameters_does_not_count(self):
        def wrapping(*parameters):
            lines = (
                "x = f32[4] parameter(0)",
                "start = ((f32[4], f32[4]), f32[4]) async-start(x, x), calls=wrapper",
                "ROOT y = f32[4] async-done(start)",
            )
            body = "\n".join(f"p{i} = f32[4] parameter({i})" for i in parameters)
            wrapper = f"wrapper {{\n{body}\nROOT r = f32[4] add(p0, p1)\n}}"
            return module(*lines, header=SCHEDULED, callees=wrapper)

        self.text("diff", self.write("a.hlo", wrapping(0, 1)), self.write("b.hlo", wrapping(1, 0)))

    def test_bisect_on_text(self):
        for name, data in files_of_experts().items():
            if name.endswith(".txt"):
                self.write(f"d/{name}", data)
        row = self.row("bisect", "d", "--random", "1")
        self.assertEqual((row["stage"], row["skipped"], row["runs"]), (None, [], 3))

    def test_shards_are_matched_by_their_values(self):
        def stage(name, size, root):
            lines = f"x = f32[{size}] parameter(0), sharding={{devices=[2]1,0}}", f"ROOT y = {root}"
            header = ", num_partitions=2" + (SCHEDULED if size == 4 else "")
            self.write(f"d/module_0001.m.{name}.txt", module(*lines, header=header))

        stage("before_optimizations", 8, "f32[8] negate(x)")
        stage("gpu_after_optimizations", 4, "f32[4] negate(x)")
        self.assertIn(
            "matched by their values", "".join(self.texts("bisect", "d", "--random", "1"))
        )
        stage("gpu_after_optimizations", 4, "f32[4] abs(x)")
        row = self.row("bisect", "d", "--random", "1", status=1)
        self.assertEqual(row["stage"], "gpu_after_optimizations")

    def test_a_scatter_after_layout_normalization(self):
        def scatter(first):
            return module(
                "flat = f32[6] constant({0, 0, 0, 0, 0, 0})",
                f"x = f32[2,3] {first}(flat)",
                "at = s32[1] constant({0})",
                "new = f32[3,2] constant({{1, 2}, {3, 4}, {5, 6}})",
                "ROOT y = f32[2,3] scatter(x, at, new), update_window_dims={1,0}, to_apply=add, "
                "inserted_window_dims={}, scatter_dims_to_operand_dims={0}, index_vector_dim=0",
                callees="add {\na = f32[] parameter(0)\nb = f32[] parameter(1)\n"
                "ROOT c = f32[] add(a, b)\n}",
            )

        self.texts("hlo", "verify", self.write("m.hlo", scatter("reshape")), status=1)
        self.text("hlo", "verify", self.write("m.hlo", scatter("bitcast")))
        self.output("run", "m.hlo", "-o", "y.npy")
        values = self.text("convert", "y.npy", "--to", "floats").split()
        self.assertEqual([float(value) for value in values], [1, 3, 5, 2, 4, 6])

    def test_anonymizing_keeps_what_the_emitters_need(self):
        config = '{"sizes":["32"],"dynamic_slice_config":{"byte_stride":"64"},"mine":"secret"}'
        lines = "x = f32[4] parameter(0)", f"ROOT y = f32[4] negate(x), backend_config={config}"
        text = self.text("hlo", "extract", self.write("m.hlo", module(*lines)), "--anonymize")
        self.assertIn('{"sizes": ["32"], "dynamic_slice_config": {"byte_stride": "64"}}', text)

    def test_an_anonymized_constant_is_a_valid_symbol(self):
        text = self.text("hlo", "extract", f"{EXPERTS}:{OPTIMIZED}.txt", "--anonymize")
        self.assertRegex(text, r"%constant_\d+ = ")
        self.assertNotRegex(text, r"%constant\.\d+ = ")


GEMM = module(
    "a = f32[8,8] parameter(0)",
    'call = (f32[8,8], s8[4096]) custom-call(a, a), custom_call_target="__cublas$lt$matmul"',
    "ROOT y = f32[8,8] get-tuple-element(call), index=0",
    header=SCHEDULED,
)


class Ops(ToolTest):
    def test_an_asynchronous_pair_is_one_row(self):
        rows = self.rows("hlo", "ops", EXPERTS, "--collectives")
        self.assertEqual({row["opcode"] for row in rows}, {"all-to-all-start"})
        dones = self.rows("hlo", "ops", EXPERTS, "--opcode", "*-done")
        self.assertEqual(
            [(row["done"], row["shape"], row["bytes"]) for row in rows],
            [(row["name"], row["shape"], row["bytes"]) for row in dones],
        )

    def test_a_call_shows_its_target(self):
        rows = self.rows("hlo", "ops", self.write("m.hlo", GEMM))
        self.assertEqual([row["target"] for row in rows], [None, "__cublas$lt$matmul", None])
        self.assertIn("__cublas$lt$matmul", self.text("hlo", "ops", "m.hlo"))


def loop(name, op_name, *body):
    """A loop's computations. Its state is a counter, a row, and a stack of rows."""
    state = "(s32[], f32[256], f32[8,256])"
    lines = "\n".join(body).replace("@", f', metadata={{op_name="{op_name}"}}')
    return f"""
        {name}_test {{
          s = {state} parameter(0)
          i = s32[] get-tuple-element(s), index=0
          n = s32[] constant(8)
          ROOT more = pred[] compare(i, n), direction=LT
        }}
        {name} {{
          s = {state} parameter(0)
          i = s32[] get-tuple-element(s), index=0
          row = f32[256] get-tuple-element(s), index=1
          stack = f32[8,256] get-tuple-element(s), index=2
          zero = s32[] constant(0)
          one = s32[] constant(1)
          j = s32[] add(i, one)
          {lines}
          ROOT t = {state} tuple(j, next, kept)
        }}"""


def two_passes(store, load, peeled):
    """A forward and a backward loop, neither of which has an op name."""
    state = "(s32[], f32[256], f32[8,256])"
    forward = loop(
        "forward",
        "jit(f)/jvp()/while/body/tanh",
        "next = f32[256] tanh(row)@",
        f"stored = f32[256] {store}",
        "slice = f32[1,256] reshape(stored)",
        "kept = f32[8,256] dynamic-update-slice(stack, slice, i, zero)",
    )
    backward = loop(
        "backward",
        "jit(f)/transpose(jvp())/while/body/mul",
        "slice = f32[1,256] dynamic-slice(stack, i, zero), dynamic_slice_sizes={1,256}",
        "stored = f32[256] reshape(slice)",
        f"loaded = f32[256] {load}",
        "next = f32[256] multiply(row, loaded)@",
        "kept = f32[8,256] opt-barrier(stack)",
    )
    return module(
        "x = f32[256] parameter(0)",
        "zero = s32[] constant(0)",
        "fill = f32[] constant(0)",
        "zeros = f32[8,256] broadcast(fill), dimensions={}",
        f"first = {state} tuple(zero, x, zeros)",
        f"there = {state} while(first), condition=forward_test, body=forward",
        "y = f32[256] get-tuple-element(there), index=1",
        "stack = f32[8,256] get-tuple-element(there), index=2",
        "last = f32[1,256] reshape(y)",
        f"whole = f32[8,256] {peeled}",
        f"second = {state} tuple(zero, y, whole)",
        f"back = {state} while(second), condition=backward_test, body=backward",
        "ROOT dx = f32[256] get-tuple-element(back), index=1",
        callees=forward + backward,
    )


class Memory(ToolTest):
    def test_a_gpus_colours_are_one_memory(self):
        text = module(
            "x = f32[256]{0} parameter(0)",
            "a = f32[256]{0:S(1)} reverse(x), dimensions={0}",
            "ROOT y = f32[256]{0} reverse(a), dimensions={0}",
            header=SCHEDULED,
        )
        stem = "module_0001.m.sm_9.0a_gpu_after_optimizations"
        self.assertEqual(peaks(self.row("memory", self.write(f"d/{stem}.txt", text))), {0: 3 * KIB})
        assignment = self.write(
            f"d/{stem}-buffer-assignment.txt",
            "BufferAssignment:\n"
            "allocation 0: size 1024, parameter 0, shape |f32[256]| at ShapeIndex {}:\n"
            " value: <0 x @0> (size=1024,offset=0): f32[256]{0}\n"
            "allocation 1: size 1024, output shape is |f32[256]|, maybe-live-out:\n"
            " value: <2 y @0> (size=1024,offset=0): f32[256]{0}\n"
            "allocation 2: size 4096, color 1, preallocated-temp:\n"
            " value: <1 a @1> (size=1024,offset=0): f32[256]{0:S(1)}\n"
            "\nTotal bytes used: 6144 (6.0KiB)\n\nUsed values:\n",
        )
        for path in "d", self.write(assignment.name, assignment.read_text()):
            row = self.row("memory", path)
            self.assertEqual((row["temp_bytes"], row["allocated_bytes"]), (4 * KIB, 6 * KIB))
            self.assertEqual([space["space"] for space in row["spaces"]], [0])

    def test_an_argument_that_stays_on_the_host(self):
        call = (
            'custom-call(x), custom_call_target="annotate_device_placement", '
            'frontend_attributes={_xla_buffer_placement="%s"}'
        )
        layout = ", entry_computation_layout={(f32[256]{0:S(5)})->f32[256]{0}}"
        for kind, expected in ("pinned_host", {0: 0, 5: KIB}), ("device", {0: KIB, 5: KIB}):
            lines = "x = f32[256] parameter(0)", f"ROOT y = f32[256] {call % kind}"
            row = self.row("memory", self.write("m.hlo", module(*lines, header=layout)))
            self.assertEqual((peaks(row), row["output_bytes"]), (expected, expected[0]))

    def test_an_offloaded_stack_is_the_hosts(self):
        text = two_passes(
            'custom-call(next), custom_call_target="MoveToHost"',
            'custom-call(stored), custom_call_target="MoveToDevice"',
            "opt-barrier(stack)",
        )
        row = self.row("memory", self.write("m.hlo", text))
        self.assertLess(peaks(row)[0], 8 * KIB)
        self.assertGreaterEqual(peaks(row)[5], 8 * KIB)
        self.assertEqual(row["stacked"], [])

    def test_advice_on_loops_without_names(self):
        for peeled in "opt-barrier(stack)", "dynamic-update-slice(stack, last, zero, zero)":
            text = two_passes("copy(next)", "copy(stored)", peeled)
            row = self.row("memory", self.write("m.hlo", text))
            self.assertEqual([stack["bytes"] for stack in row["stacked"]], [8 * KIB])

    def test_a_workspace_is_named(self):
        row = self.row("memory", self.write("m.hlo", GEMM))
        labels = [buffer["label"] for buffer in row["buffers"]]
        self.assertEqual(labels, ["cuBLAS workspace", None, None])

    def test_what_a_cpu_has_widened(self):
        def notes(name, origin):
            text = module(
                'x = bf16[16,16] parameter(0), metadata={op_name="x"}',
                f"wide = f32[16,16] convert(x){origin}",
                "y = f32[16,16] dot(wide, wide), "
                "lhs_contracting_dims={1}, rhs_contracting_dims={0}",
                f"ROOT narrow = bf16[16,16] convert(y){origin}",
                header=SCHEDULED,
            )
            path = self.write(f"module_0001.m.{name}_after_optimizations.txt", text)
            return " ".join(
                "".join((*self.texts("memory", path), *self.texts("cost", path))).split()
            )

        text = notes("cpu", "")
        self.assertIn("widened bf16 to f32 in 2 buffers with 2.00 KiB, 80% of the peak", text)
        self.assertIn("products of 8.19 k flops, 2.00 KiB that are written", text)
        self.assertNotIn("widened", notes("gpu", ""))
        by_user = ', metadata={op_name="jit(f)/convert_element_type"}'
        self.assertNotIn("widened", notes("cpu", by_user))


class Jax011(ToolTest):
    def test_a_snapshot_runs(self):
        rows = self.rows("run", H100 / "small_step.snapshot.txt.xz")
        self.assertEqual([row["shape"] for row in rows], ["f32[32,32]", "f32[32]"])
        self.assertLessEqual(rows[0]["max"], 1)

    def test_bisect_says_why_there_are_no_stages(self):
        name = "d/module_0001.jit_small_step.execution_0000.hlo_unoptimized_snapshot.txt.xz"
        self.write(name, (H100 / "small_step.snapshot.txt.xz").read_bytes())
        self.assertIn("drop --xla_dump_hlo_unoptimized", self.texts("bisect", "d", status=2)[1])

    def test_a_module_with_orders_equals_its_text(self):
        snapshot = H100 / "step.snapshot-without-arguments.txt.xz"
        self.assertIn(b'comparison_order: "TOTAL"', lzma.decompress(snapshot.read_bytes()))
        self.output("convert", f"{snapshot}:module", "-o", "m.hlo")
        self.text("diff", f"{snapshot}:module", "m.hlo")
        self.text("hlo", "verify", snapshot)

    def compare(self, attribute):
        lines = (
            "a = f32[4] constant({-0, 1, -nan, -nan})",
            "b = f32[4] constant({0, nan, 1, nan})",
            f"ROOT y = pred[4] compare(a, b), direction=LT, {attribute}",
        )
        return self.write(f"{attribute.partition('=')[2]}.hlo", module(*lines))

    def test_orders(self):
        """The weak order is that of NumPy's sort, and the total one is IEEE 754's."""
        orders = {"PARTIAL": [0, 0, 0, 0], "TOTAL": [1, 1, 1, 1], "WEAK": [0, 1, 0, 0]}
        for order, expected in orders.items():
            self.output("convert", self.compare(f"order={order}"), "-o", "m.pb")
            self.output("run", "m.pb", "-o", "y.npy")
            values = self.text("convert", "y.npy", "--cast", "f32", "--to", "floats").split()
            self.assertEqual([float(value) for value in values], expected)
        self.text("diff", "TOTAL.hlo", self.compare("type=TOTALORDER"))
        self.texts("diff", "WEAK.hlo", "PARTIAL.hlo", status=1)
        self.assertIn("order=WEAK", self.text("hlo", "extract", "WEAK.hlo", "--anonymize"))

    def test_the_autotuner_runs_out_of_memory(self):
        row = self.row("memory", H100 / "oom-autotuner.log")
        self.assertEqual((row["kind"], row["available_bytes"]), ("autotuning", 68013994803))
        (buffer,) = row["buffers"]
        self.assertEqual(
            (buffer["shape"], buffer["bytes"]), ("f32[200000,200000]{1,0}", 16 * 10**10)
        )

    def test_the_advice_starts_with_arguments_that_cannot_fit(self):
        log = (H100 / "oom.log").read_text()
        self.assertTrue(self.row("memory", H100 / "oom.log")["next_step"].startswith("Dump"))
        path = self.write("large.log", log.replace("(160102400000)", f"({1 << 40})"))
        self.assertIn("alone take 1.00 TiB", self.row("memory", path)["next_step"])

    def test_a_pool_takes_the_compilers_limit(self):
        row = self.row("memory", H100 / "oom.log")
        self.assertEqual((row["needed_bytes"], row["available_bytes"]), (960000800768, 60527111232))
        self.assertIn("the compiler's limit was 56.37 GiB", self.text("memory", H100 / "oom.log"))
