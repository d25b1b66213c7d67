"""`run` as a command: its inputs, outputs, refusals and limits."""

import os
import resource
import shutil
import struct

from harness import ROOT, SNAPSHOT, ToolTest, limit, module, npy

SANITIZED = bool(os.environ.get("SANITIZED"))
DUMP = ROOT / "docs/examples/dump"
ADD = "add {\nx = f32[] parameter(0)\ny = f32[] parameter(1)\nz = add(x, y)\n}\n"
STATE = "s = (s32[], f32[2]) parameter(0)\ni = get-tuple-element(s), index=0\n"
LOOP = f"""
test {{ {STATE} n = s32[] constant(3)\n t = compare(i, n), direction=LT }}
body {{ {STATE} one = s32[] constant(1)\n j = add(i, one)
          v = get-tuple-element(s), index=1
  w = add(v, v)
  print = () custom-call(w), custom_call_target="xla_ffi_python_cpu_callback"
  t = tuple(j, w) }}
"""
DOUBLING = module(
    "zero = s32[] constant(0)",
    "start = f32[2] constant({1, 3})",
    "state = tuple(zero, start)",
    "loop = while(state), condition=test, body=body",
    "last = get-tuple-element(loop), index=1",
    callees=LOOP,
)


def floats(*values):
    return npy((len(values),), struct.pack(f"<{len(values)}f", *values))


class InputsTest(ToolTest):
    def setUp(self):
        super().setUp()
        parameters = [
            f'{n} = f32[2] parameter({i}), metadata={{op_name="{n}"}}' for i, n in enumerate("xy")
        ]
        self.write("sub.hlo", module(*parameters, "d = subtract(x, y)"))

    def test_arrays_go_by_name_else_in_order(self):
        for names, mean in (("a", "b"), 4), (("y", "x"), -4):
            files = [
                self.write(f"{n}.npy", floats(v, v)) for n, v in zip(names, (5, 1), strict=True)
            ]
            row = self.row("run", "sub.hlo", *files)
            self.assertEqual((row["name"], row["shape"], row["mean"]), ("result", "f32[2]", mean))

    def test_arguments_that_are_missing_or_do_not_fit(self):
        self.assert_refused("holds no arguments, and the module takes 2 arrays", "run", "sub.hlo")
        long = self.write("long.npy", floats(1, 2, 3))
        self.assert_refused(r"is f32\[3\], but arg.0 is f32\[2\]", "run", "sub.hlo", long, long)
        self.assert_refused("arrays or --random", "run", "sub.hlo", long, "--random", "1")

    def test_random_arguments_repeat_and_are_valid_for_each_type(self):
        types = ["pred", "s1", "s2", "u2", "s4", "s32", "u64", "f4e2m1fn"]
        types += ["f8e4m3fn", "f8e8m0fnu", "bf16", "f16", "f32", "f64", "c64"]
        lines = [f"p{i} = {name}[500] parameter({i})" for i, name in enumerate(types)]
        path = self.write(
            "all.hlo", module(*lines, f"t = tuple({', '.join(line.split()[0] for line in lines)})")
        )
        rows = self.rows("run", path, "--random", "7")
        self.assertEqual(rows, self.rows("run", path, "--random", "7", "--jobs", "1"))
        self.assertNotEqual(rows, self.rows("run", path, "--random", "8"))
        for name, row in zip(types, rows, strict=True):
            self.assertEqual((row["nan"], row["inf"]), (0, 0), name)
            self.assertTrue(-1 <= row["min"] <= row["max"] <= 7, name)
            self.assertTrue(name == "s1" or row["min"] < row["max"], name)

    def test_rng_has_its_distribution_and_a_note(self):
        bounds = ["a = f32[] constant(2)", "b = f32[] constant(3)"]
        draws = [
            f"{kind} = f32[20000] rng(a, b), distribution=rng_{kind}"
            for kind in ("uniform", "normal")
        ]
        path = self.write("rng.hlo", module(*bounds, *draws, "t = tuple(uniform, normal)"))
        uniform, normal = self.rows("run", path)
        self.assertTrue(uniform["min"] >= 2 and uniform["max"] < 3)
        self.assertAlmostEqual(uniform["mean"], 2.5, delta=0.01)
        self.assertAlmostEqual(normal["mean"], 2, delta=0.1)
        self.assertAlmostEqual(normal["std"], 3, delta=0.1)
        self.assertIn("other numbers for `rng`", self.texts("run", path)[1])


class SnapshotTest(ToolTest):
    def test_check_compares_with_the_recorded_result(self):
        self.assertTrue(self.row("run", SNAPSHOT, "--check", "--atol", "1e-5")["equal"])
        self.output("snapshot", "unpack", SNAPSHOT, "-o", "parts")
        self.write("parts/result.1.npy", floats(0, 0, 0, 0))
        self.output("snapshot", "pack", "parts", "-o", "edited.pb")
        row = self.row("run", "edited.pb", "--check", "--atol", "1e-5", status=1)
        changes = [(change["name"], change["mismatches"]) for change in row["changes"]]
        self.assertEqual(changes, [("result.1", 4)])

    def test_a_dump_runs_each_snapshot_and_any_stage(self):
        rows = self.rows("run", DUMP, "--check", "--atol", "1e-5", "--stage", "before")
        self.assertEqual([row["equal"] for row in rows], [True, True])
        self.assert_refused("holds 2 runs", "run", DUMP, "-o", "out.npz")
        self.assert_refused("holds 2 programs", "run", DUMP, "--random", "1")
        self.assertEqual(
            self.rows("run", DUMP, "--random", "1", "--module", "2")[0]["shape"], "f32[5,4]"
        )
        self.assert_refused("lies in no dump", "run", SNAPSHOT, "--stage", "before")

    def test_a_dump_without_snapshots_says_how_to_get_them(self):
        shutil.copytree(DUMP, self.folder / "bare", ignore=shutil.ignore_patterns("*snapshot*"))
        self.assert_refused("has no snapshots\n.*--xla_dump_hlo_snapshots", "run", "bare")

    def test_options_that_do_not_go_together(self):
        for cause, *words in (
            ("only one of", "--check", "--trace", "nan"),
            ("is for --check", "--atol", "1"),
            ("is for --value", "--iteration", "1"),
            ("needs the recorded arguments", "--check", "--random", "1"),
        ):
            self.assert_refused(cause, "run", SNAPSHOT, *words)


class ValuesTest(ToolTest):
    def test_the_value_of_an_instruction_in_a_loop(self):
        path = self.write("loop.hlo", DOUBLING)
        self.assertEqual(self.row("run", path, "--value", "%w")["max"], 24)
        self.assertIn("w runs 3 times", self.texts("run", path, "--value", "w")[1])
        self.assertEqual(self.row("run", path, "--value", "w", "--iteration", "1")["max"], 12)
        self.assertEqual(
            [row["name"] for row in self.rows("run", path, "--value", "loop")],
            ["result.0", "result.1"],
        )
        self.assert_refused(
            "does not run in iteration 3", "run", path, "--value", "w", "--iteration", "3"
        )
        self.assert_refused("did you mean 'last'", "run", path, "--value", "lost")

    def test_a_value_needs_only_what_it_depends_on(self):
        lines = [
            "a = f32[] constant(2)",
            "b = negate(a)",
            'c = f32[] custom-call(b), custom_call_target="mine"',
        ]
        self.assertEqual(
            self.row("run", self.write("m.hlo", module(*lines)), "--value", "b")["max"], -2
        )

    def test_statistics_cover_all_runs_of_an_instruction(self):
        rows = self.rows("run", self.write("loop.hlo", DOUBLING), "--trace", "values")
        (row,) = (row for row in rows if row["instruction"] == "w")
        values = [2, 6, 4, 12, 8, 24]
        mean = sum(values) / 6
        self.assertEqual((row["runs"], row["count"], row["min"], row["max"]), (3, 6, 2, 24))
        self.assertAlmostEqual(row["mean"], mean)
        self.assertAlmostEqual(row["std"], (sum((v - mean) ** 2 for v in values) / 6) ** 0.5)
        self.assertEqual(rows[-1]["instruction"], "last")

    def test_statistics_name_the_source(self):
        rows = self.rows("run", SNAPSHOT, "--trace", "values")
        first_nan = next(row for row in rows if row["nan"])
        self.assertEqual((first_nan["opcode"], first_nan["source"]), ("log", "train.py:23"))


class RefusalTest(ToolTest):
    def refuses(self, cause, *lines, words=(), **parts):
        self.assert_refused(cause, "run", self.write("m.hlo", module(*lines, **parts)), *words)

    def test_what_needs_the_host_is_named(self):
        call = 'c = f32[] custom-call(), custom_call_target="{}"'
        self.refuses(r"c \(custom-call\): the result depends on 'mine'", call.format("mine"))
        self.refuses("a callback to the host", call.format("xla_python_gpu_callback"))
        self.refuses("the host feeds in", "t = after-all()", "i = (f32[], token[]) infeed(t)")
        received = ["r = (f32[], u32[], token[]) recv(t), channel_id=1, is_host_transfer=true"]
        received.append("d = (f32[], token[]) recv-done(r), channel_id=1, is_host_transfer=true")
        self.refuses("needs the host", "t = after-all()", *received)

    def test_effects_on_the_host_are_left_out(self):
        lines = [
            "a = f32[] constant(2)",
            "t = after-all()",
            "o = token[] outfeed(a, t), outfeed_shape=f32[]",
        ]
        lines.append(
            'd = f32[] domain(a), domain={kind="sharding", entry={replicated}, exit={replicated}}'
        )
        self.assertEqual(
            self.row("run", self.write("m.hlo", module(*lines, "r = tuple(o, d)")))["max"], 2
        )

    def test_the_verifier_runs_first(self):
        self.refuses(
            r"s \(slice\): it breaks a rule",
            "a = f32[2] constant({1, 2})",
            "s = f32[3] slice(a), slice={[0:3]}",
        )

    def test_what_the_verifier_cannot_know_stays_within_bounds(self):
        a = "a = f32[2] constant({1, 2})"
        self.refuses("another number of elements", a, "b = f32[200] bitcast(a)")
        self.refuses(
            "size 3 is not within its bound, 2",
            a,
            "n = s32[] constant(3)",
            "d = f32[<=2] set-dimension-size(a, n), dimensions={0}",
        )
        self.refuses(
            r"it gives f32\[2\], not f32\[9\]",
            a,
            'c = f32[9] custom-call(a), custom_call_target="Sharding"',
        )
        self.refuses(
            "takes matrices",
            a,
            'c = (f32[2], s32[], s32[]) custom-call(a), custom_call_target="lapack_sgetrf_ffi"',
        )

    def test_constants_without_values_and_unbounded_shapes(self):
        self.refuses("left out.*\n.*--xla_dump_large_constants", "a = f32[99] constant({...})")
        self.refuses(
            "every dimension has a bound", "a = f32[?] parameter(0)", words=["--random", "1"]
        )

    def test_too_much_memory_is_refused_with_the_estimate(self):
        lines = [
            "a = f32[] constant(1)",
            "b = f32[1000000,1000000,1000] broadcast(a), dimensions={}",
        ]
        self.refuses(
            "needs about 3.55 PiB",
            *lines,
            "r = reduce(b, a), dimensions={0,1,2}, to_apply=add",
            callees=ADD,
        )
        lines = ["a = f32[1048576] parameter(0)", "b = reverse(a), dimensions={0}", "c = add(a, b)"]
        self.refuses(
            "needs about 8.00 MiB of memory, and has 5.00 MiB",
            *lines,
            words=["--random", "1", "--max-memory", "5M"],
        )
        self.refuses("has 1.50 MiB", *lines, words=["--random", "1", "--max-memory", "1.5M"])

    def test_an_endless_loop_stops(self):
        path = self.write(
            "loop.hlo",
            DOUBLING.replace("direction=LT", "direction=NE").replace("constant(3)", "constant(-1)"),
        )
        self.assert_refused(
            r"loop \(while\): the run's loops have not ended after 50 iterations in all",
            "run",
            path,
            "--max-iterations",
            "50",
        )
        self.output("run", self.write("three.hlo", DOUBLING), "--max-iterations", "3")

    def test_calls_that_nest_too_deeply(self):
        callees = "c0 { p = f32[] parameter(0) }\n"
        for i in range(1, 300):
            callees += f"c{i} {{ p = f32[] parameter(0)\n q = call(p), to_apply=c{i - 1} }}\n"
        self.refuses(
            "nested more than 200",
            "a = f32[] constant(1)",
            "b = call(a), to_apply=c299",
            callees=callees,
        )

    def test_negative_sizes_with_the_right_product(self):
        sizes = "a = s32[] constant(-2)", "b = s32[] constant(-3)"
        reshape = "r = f32[<=2,<=3] dynamic-reshape(p, a, b)"
        self.refuses("a size is negative", "p = f32[6] iota(), iota_dimension=0", *sizes, reshape)

    def test_random_numbers_for_each_element(self):
        draw = "a = f32[] parameter(0)\nr = f32[] rng(a, a), distribution=rng_uniform"
        lines = (
            "p = f32[6] iota(), iota_dimension=0",
            "m = f32[6] map(p), dimensions={0}, to_apply=f",
        )
        self.refuses("draws random numbers", *lines, callees=f"f {{\n{draw}\n}}\n")


class ResourceTest(ToolTest):
    def test_results_do_not_depend_on_the_threads(self):
        lines = [
            "a = f32[700,900] parameter(0)",
            "d = dot(a, a), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
            "e = tanh(d)",
            "z = f32[] constant(0)",
            "rows = reduce(e, z), dimensions={1}, to_apply=add",
            "columns = reduce(e, z), dimensions={0}, to_apply=add",
            "t = tuple(e, rows, columns)",
        ]
        path = self.write("m.hlo", module(*lines, callees=ADD))
        files = [
            self.output("run", path, "--random", "1", "--jobs", jobs, "-o", "-") for jobs in "125"
        ]
        self.assertEqual(len(set(files)), 1)

    def test_values_that_are_only_reduced_are_never_held(self):
        lines = ["n = f32[3000] iota(), iota_dimension=0", "z = f32[] constant(1)"]
        lines += [f"b{i} = f32[3000,3000] broadcast(n), dimensions={{{i}}}" for i in (0, 1)]
        lines += ["d = subtract(b0, b1)", "s = sign(d)"]
        for dim, sign in (0, 1), (1, -1):
            total = f"r = reduce(s, z), dimensions={{{dim}}}, to_apply=add"
            first = "f = f32[2] slice(r), slice={[0:3000:2000]}"
            text = module(*lines, total, first, callees=ADD, header=", is_scheduled=true")
            row = self.row("run", self.write("m.hlo", text), "--max-memory", "8M")
            self.assertEqual({row["min"], row["max"]}, {1 + 2999 * sign, 1 - 1001 * sign})

    def test_arrays_are_freed_and_updated_in_place(self):
        """Without either, this needs 6 GiB or copies 1.6 TB."""
        state = "s = (s32[], f32[4000000]) parameter(0)\ni = get-tuple-element(s), index=0\n"
        callees = f"""
        test {{ {state} n = s32[] constant(100000)\n t = compare(i, n), direction=LT }}
        body {{ {state} one = s32[] constant(1)\n j = add(i, one)
          v = get-tuple-element(s), index=1
          e = f32[1] constant({{2}})\n w = f32[4000000] dynamic-update-slice(v, e, i)
          old = f32[1] dynamic-slice(v, i), dynamic_slice_sizes={{1}}
          u = f32[4000000] dynamic-update-slice(w, old, j)\n t = tuple(j, u) }}
        """
        lines = ["v0 = f32[4000000] iota(), iota_dimension=0"]
        for i in range(200):
            lines += [f"r{i} = reverse(v{i}), dimensions={{0}}", f"v{i + 1} = maximum(v{i}, r{i})"]
        lines += [
            "zero = s32[] constant(0)",
            "t = tuple(zero, v200)",
            "w = while(t), condition=test, body=body",
        ]
        options = {} if SANITIZED else {"preexec_fn": limit(resource.RLIMIT_AS, 512 << 20)}
        rows = self.rows("run", self.write("m.hlo", module(*lines, callees=callees)), **options)
        self.assertEqual((rows[0]["max"], rows[1]["min"]), (100000, 2))
