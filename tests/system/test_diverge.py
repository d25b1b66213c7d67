"""`diverge`: the verdict, the line, the kind of difference, and how arguments and results pair."""

import math
import random
import struct
import zipfile

from harness import DATA, ToolTest, module, npy

PAIRS = DATA / "diverge"


def line(comment):
    lines = (PAIRS / "pairs.py").read_text().splitlines()
    (number,) = (i for i, text in enumerate(lines, 1) if text.endswith(f"  # {comment}"))
    return f"pairs.py:{number}"


def floats(shape, values):
    return npy(shape, struct.pack(f"<{len(values)}f", *values))


def draws(count, seed=0):
    generator = random.Random(seed)
    return [generator.gauss(0, 1) for _ in range(count)]


def transposed(values, columns):
    return [value for column in range(columns) for value in values[column::columns]]


def times(name, operand, factor, shape="f32[6,8]"):
    """Instructions that multiply by a constant."""
    return (
        f"{name}.c = {shape.partition('[')[0]}[] constant({factor})",
        f"{name}.b = {shape} broadcast({name}.c), dimensions={{}}",
        f"{name} = {shape} multiply({operand}, {name}.b)",
    )


class JaxPairs(ToolTest):
    def setUp(self):
        super().setUp()
        self.unpack(PAIRS / "pairs.tar.xz")

    def snapshot(self, name):
        arguments = f"{name.partition('-')[0]}.npz"
        self.output("snapshot", "pack", f"{name}.mlir", arguments, "-o", f"{name}.pb")
        return f"{name}.pb"

    def against_scan(self, name, status=1):
        return self.row("diverge", self.snapshot("stacked"), self.snapshot(name), status=status)

    def test_a_scan_agrees_with_a_loop_over_split_and_transposed_weights(self):
        row = self.against_scan("looped", status=0)
        self.assertEqual((row["verdict"], row["a"], row["b"]), ("rounding", None, None))
        self.assertEqual((row["arguments"], row["skipped"]), ([], []))
        self.assertLess(row["error"], 1e-5)

    def test_bf16_is_rounding_though_further_apart_than_a_fault(self):
        rounded, faulty = self.against_scan("looped-bf16", 0), self.against_scan("looped-epsilon")
        self.assertEqual((rounded["verdict"], faulty["verdict"]), ("rounding", "differs"))
        self.assertGreater(rounded["error"], 10 * faulty["error"])

    def test_an_epsilon_is_an_offset_in_the_first_layer(self):
        row = self.against_scan("looped-epsilon")
        self.assertEqual((row["a"]["source"], row["a"]["iterations"]), (line("stacked norm"), [0]))
        self.assertEqual((row["b"]["source"], row["b"]["repeat"]), (line("epsilon"), 0))
        self.assertIs(row["b"]["source_is_inferred"], False)
        self.assertEqual(row["agreed"]["b"]["opcode"], "divide")
        self.assertEqual(row["difference"]["kind"], "offset")
        self.assertAlmostEqual(row["difference"]["amount"], 9e-6, 9)

    def test_a_scale_is_a_factor_in_f32_and_bf16(self):
        for name in "looped-scale", "looped-bf16-scale":
            row = self.against_scan(name)
            self.assertEqual(row["b"]["source"], line("scale"))
            self.assertEqual(row["difference"]["kind"], "factor")
            self.assertAlmostEqual(row["difference"]["amount"], 12**-0.5, 2)

    def test_a_mask_is_blamed_in_its_layer_and_positions(self):
        row = self.against_scan("looped-mask")
        self.assertEqual((row["b"]["source"], row["b"]["repeat"]), (line("mask"), 2))
        self.assertRegex(row["b"]["argument"], r"layers\[2\]")
        self.assertEqual(row["a"]["iterations"], [2])
        found = [row["difference"][key] for key in ("kind", "count", "first", "last")]
        self.assertEqual(found, ["positions", 9, [0, 1], [8, 9]])
        text = self.text("diverge", "stacked.pb", "looped-mask.pb", status=1)
        self.assertIn("in only 9 of 100 elements, from [0,1] to [8,9] in B", text)

    def test_decoding_parts_from_a_whole_pass_at_its_token(self):
        self.output("diverge", "stacked.mlir", "decoding.mlir", "stacked.npz")
        row = self.row("diverge", "stacked.mlir", "decoding-late.mlir", "stacked.npz", status=1)
        self.assertEqual((row["b"]["source"], row["b"]["iterations"]), (line("late"), [6]))

    def test_an_online_softmax_rejoins(self):
        files = "plain_attention.mlir", "online_attention.mlir", "plain_attention.npz"
        self.assertEqual(self.row("diverge", *files)["verdict"], "rounding")
        row = self.row("diverge", files[0], "online_attention-after.mlir", files[2], status=1)
        self.assertEqual((row["b"]["source"], row["b"]["opcode"]), (line("after"), "sine"))
        self.assertEqual(row["agreed"]["b"]["opcode"], "divide")

    def test_four_devices_against_one_before_and_after_compiling(self):
        for form in "mlir", "optimized.hlo":
            for arguments in ["whole.npz"], ["--random", "1"]:
                row = self.row("diverge", "whole.mlir", f"sharded.{form}", *arguments)
                self.assertEqual((row["verdict"], row["skipped"]), ("rounding", []))
            row = self.row("diverge", "whole.mlir", f"sharded-mean.{form}", "whole.npz", status=1)
            self.assertEqual((row["b"]["source"], row["b"]["backward"]), (line("mean"), False))

    def test_a_wrong_derivative_is_in_the_backward_pass(self):
        files = "whole.mlir", "sharded-slope.mlir", "whole.npz"
        row = self.row("diverge", *files, status=1)
        self.assertTrue(row["b"]["backward"])
        self.assertEqual(row["b"]["source"], line("slope"))
        differing = {result["a"][:8] for result in row["results"] if result["differs"]}
        self.assertEqual(differing, {"result.1", "result.3"})
        self.assertIn("(backward pass)", self.text("diverge", *files, status=1))

    def test_a_module_borrows_the_arguments_of_a_snapshot(self):
        row = self.row("diverge", "decoding.mlir", self.snapshot("stacked"))
        self.assertIn("decoding.mlir takes the arguments of stacked.pb", row["notes"])
        self.assert_refused("3 arrays|14 arrays", "diverge", "stacked.pb", "looped.mlir")
        self.assert_refused(
            "cannot take others", "diverge", "stacked.pb", "stacked.pb", "--random", "1"
        )

    def test_saved_arrays_are_all_found(self):
        self.output("convert", "hooked.npz", "--cast", "bf16", "-o", "narrow.safetensors")
        self.output("convert", "narrow.safetensors", "--cast", "f32", "-o", "widened.npz")
        for saved, most in (
            ("hooked.npz", 1e-5),
            ("narrow.safetensors", 0.01),
            ("widened.npz", 0.01),
        ):
            row = self.row("diverge", "port.mlir", saved, "port.npz")
            self.assertEqual((row["verdict"], row["skipped"]), ("rounding", []))
            self.assertEqual([array["computed"] for array in row["arrays"]], [True] * 38)
            self.assertLess(row["error"], most)

    def test_the_first_missing_array_does_not_depend_on_the_files_order(self):
        with (
            zipfile.ZipFile(self.folder / "hooked.npz") as hooked,
            zipfile.ZipFile(self.folder / "sorted.npz", "w") as in_order_of_names,
        ):
            for name in sorted(hooked.namelist(), key=lambda name: name.removesuffix(".npy")):
                in_order_of_names.writestr(name, hooked.read(name))
        for saved in "hooked.npz", "sorted.npz":
            row = self.row("diverge", "port-deep.mlir", saved, "port.npz", status=1)
            self.assertEqual((row["b"]["name"], row["a"]["iterations"]), ("layers.8", [8]))
            self.assertEqual(row["agreed"]["b"]["name"], "layers.8.act")
            row = self.row("diverge", "port-gross.mlir", saved, "port.npz", status=1)
            self.assertEqual(row["b"]["name"], "layers.0")
        text = self.text("diverge", "port-deep.mlir", "hooked.npz", "port.npz", status=1)
        self.assertRegex(text, r"A does not compute layers.8\.(.|\n)*A's nearest value is at pairs")


class SmallPairs(ToolTest):
    X = "x = f32[6,8] parameter(0)"

    def write_pair(self, a, b):
        self.write("a.hlo", module(*a))
        self.write("b.hlo", module(*b))

    def compare(self, a, b, *options, status=0):
        self.write_pair((self.X, *a), (self.X, *b))
        self.write("x.npy", floats((6, 8), draws(48)))
        return self.row("diverge", "a.hlo", "b.hlo", "x.npy", *options, status=status)

    def shown(self, status):
        return self.text("diverge", "a.hlo", "b.hlo", "x.npy", status=status)

    def test_same_means_equal_in_every_element(self):
        row = self.compare(["y = f32[6,8] add(x, x)"], times("y", "x", 2))
        self.assertEqual((row["verdict"], row["error"]), ("same", 0))
        self.assertTrue(self.shown(0).endswith("The two agree.\n"))

    def test_a_magnified_constant_is_rounding(self):
        subtracted = (
            "one = f32[] constant(1)",
            "decay = f32[] constant(0.9999)",
            "rest = f32[] subtract(one, decay)",
            "all = f32[6,8] broadcast(rest), dimensions={}",
            "y = f32[6,8] multiply(x, all)",
        )
        row = self.compare(subtracted, times("y", "x", 0.0001))
        self.assertEqual(row["verdict"], "rounding")
        self.assertGreater(row["results"][0]["error"], 1e-4)
        self.compare(times("y", "x", 0.0001), times("y", "x", 0.00010001), status=1)

    def test_a_constant_in_bf16_hides_no_small_fault(self):
        def narrow(opcode, constant, *more):
            return (
                "h = bf16[6,8] convert(x)",
                f"c = bf16[] constant({constant})",
                "all = bf16[6,8] broadcast(c), dimensions={}",
                f"y = bf16[6,8] {opcode}(h, all)",
                *more,
            )

        divided = narrow("divide", math.sqrt(80))
        self.assertLess(self.compare(divided, narrow("multiply", 80**-0.5))["error"], 0.01)
        self.assertLess(self.compare(divided, times("y", "x", 80**-0.5))["error"], 0.01)
        row = self.compare(divided, narrow("multiply", 80**-0.5, "z = bf16[6,8] sine(y)"), status=1)
        self.assertEqual((row["a"], row["b"]["instruction"]), (None, "z"))
        self.assertLess(row["error"], 0.01)

    def test_a_reciprocal_that_was_folded_from_bf16_is_rounding(self):
        narrow = "h = bf16[6,8] convert(kept)", "c = bf16[] constant(0.9)"
        divided = "all = bf16[6,8] broadcast(c), dimensions={}", "y = bf16[6,8] divide(h, all)"
        kept = times("kept", "x", 0.9)
        folded = times("y", "kept", 1 / 0.8984375)
        self.assertEqual(
            self.compare([*kept, *narrow, *divided], kept + folded)["verdict"], "rounding"
        )

    def test_results_pair_in_any_order_and_layout(self):
        a = "s = f32[6,8] sine(x)", "t = f32[6,8] tanh(x)", "r = (f32[6,8], f32[6,8]) tuple(s, t)"
        b = (
            *a[:2],
            "turned = f32[8,6] transpose(t), dimensions={1,0}",
            "top = f32[3,8] slice(s), slice={[0:3], [0:8]}",
            "rest = f32[3,8] slice(s), slice={[3:6], [0:8]}",
            "r = (f32[8,6], f32[3,8], f32[3,8]) tuple(turned, rest, top)",
        )
        row = self.compare(a, b)
        pairs = {(pair["a"], pair["b"], pair["paired"]) for pair in row["results"]}
        expected = {
            ("result.1", "result.0", "moved"),
            ("result.0", "result.1", "part"),
            ("result.0", "result.2", "part"),
        }
        self.assertEqual((row["verdict"], pairs, row["skipped"]), ("same", expected, []))

    def test_what_only_one_returns_is_named(self):
        b = (
            "last = f32[2,8] slice(x), slice={[4:6], [0:8]}",
            "s = f32[2,8] sine(last)",
            "i = s32[5] iota(), iota_dimension=0",
            "r = (f32[2,8], s32[5]) tuple(s, i)",
        )
        skipped = self.compare(["s = f32[6,8] sine(x)"], b)["skipped"]
        self.assertRegex(skipped[0], "a part of A's result, which B")
        self.assertRegex(skipped[1], "B's result.1, which A")
        self.assertIn("What was compared agrees.", self.shown(0))
        row = self.compare(["s = f32[6,8] cosine(x)"], b, status=1)
        self.assertEqual((row["error"], row["b"]["instruction"]), (None, "s"))

    def test_pieces_in_no_known_layout_are_compared_as_sets(self):
        def pieces(opcode):
            return (
                f"s = f32[6,8] {opcode}(x)",
                "even = f32[3,8] slice(s), slice={[0:6:2], [0:8]}",
                "odd = f32[3,8] slice(s), slice={[1:6:2], [0:8]}",
                "r = (f32[3,8], f32[3,8]) tuple(even, odd)",
            )

        row = self.compare(["s = f32[6,8] sine(x)"], pieces("sine"))
        self.assertEqual(row["skipped"], ["the order of the elements in B's result.0, result.1"])
        self.compare(["s = f32[6,8] sine(x)"], pieces("tanh"), status=1)

    def test_a_result_in_the_wrong_order_differs(self):
        a = ["s = f32[6,8] sine(x)"]
        row = self.compare(a, [*a, "r = f32[6,8] reverse(s), dimensions={1}"], status=1)
        self.assertEqual((row["b"]["instruction"], row["difference"]["kind"]), ("r", "permutation"))

    def test_a_slice_that_is_off_by_one_is_a_shift(self):
        def window(start):
            return (
                "s = f32[6,8] sine(x)",
                f"part = f32[6,7] slice(s), slice={{[0:6], [{start}:{start + 7}]}}",
                "y = f32[6,7] exponential(part)",
            )

        row = self.compare(window(1), window(0), status=1)
        found = [row["difference"][key] for key in ("kind", "amount", "dimension")]
        self.assertEqual(found, ["shift", 1, 1])
        self.assertIn("by one position towards the end of dimension 1", self.shown(1))

    def test_a_rearranged_operand_is_named(self):
        def mixed(dimension):
            return f"r = f32[6,8] reverse(x), dimensions={{{dimension}}}", "y = f32[6,8] add(r, x)"

        row = self.compare(mixed(0), mixed(1), status=1)
        self.assertEqual(row["b"]["instruction"], "y")
        self.assertEqual(
            (row["operand"]["b"]["instruction"], row["operand"]["kind"]), ("r", "permutation")
        )
        self.assertIn("Already in an operand, B has the elements of A in another", self.shown(1))

    def test_a_result_shows_its_factor(self):
        row = self.compare(times("y", "x", 0.3), times("y", "x", 1.2), status=1)
        self.assertAlmostEqual(row["results"][0]["factor"], 4)

    def test_integers_are_compared_exactly(self):
        def counted(last):
            return "i = s64[2] constant({9007199254740992, " + f"{last}}})", "n = s64[2] negate(i)"

        self.assertEqual(self.compare(counted(2**62), counted(2**62))["verdict"], "same")
        self.compare(counted(2**62), counted(2**62 + 1), status=1)

    def test_a_nan_on_one_side_differs(self):
        row = self.compare(
            ["m = f32[6,8] abs(x)", "y = f32[6,8] sqrt(m)"], ["y = f32[6,8] sqrt(x)"], status=1
        )
        self.assertEqual((row["error"], row["b"]["instruction"]), ("inf", "y"))

    def test_an_overflow_is_not_called_rounding(self):
        narrow = *times("y", "x", 1e6), "h = f16[6,8] convert(y)"
        self.assertEqual(self.compare(narrow[:3], narrow, status=1)["error"], "inf")
        self.assertIn("agree in f64, but", self.shown(1))

    def test_results_without_a_finite_element_are_not_looked_at(self):
        both = times("y", "x", "nan")
        self.assertEqual(
            self.compare(both, both)["skipped"], ["result, which has no finite element"]
        )

    def test_a_chip_rounds_the_products(self):
        dot = "y = f32[6,6] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}"
        pair = [dot], [f"{dot}, operand_precision={{highest,highest}}"]
        self.assertEqual(self.compare(*pair)["verdict"], "same")
        row = self.compare(*pair, "--chip", "tpu-v5e")
        self.assertEqual(row["verdict"], "rounding")
        self.assertGreater(row["error"], 1e-4)

    def pack(self, name, lines, shape, values):
        self.write(f"{name}.hlo", module(*lines))
        self.write("w.npy", floats(shape, values))
        self.output("snapshot", "pack", f"{name}.hlo", "w.npy", "-o", f"{name}.pb")

    def test_arguments_that_differ_are_said_first(self):
        lines, values = (self.X, "y = f32[6,8] sine(x)"), draws(48)
        self.pack("a", lines, (6, 8), values)
        self.pack("b", lines, (6, 8), [*values[:-1], 0.5])
        text = self.text("diverge", "a.pb", "b.pb", status=1)
        self.assertRegex(text, "^The arguments themselves differ.\n  A's arg.0 and B's arg.0 are")

    def test_a_weight_that_was_reshaped_and_not_transposed(self):
        turned = "x = f32[8,6] parameter(0)", "t = f32[6,8] transpose(x), dimensions={1,0}"
        self.pack("a", (self.X, "y = f32[6,8] sine(x)"), (6, 8), draws(48))
        self.pack("b", (*turned, "y = f32[6,8] sine(t)"), (8, 6), transposed(draws(48), 8))
        self.assertEqual(self.row("diverge", "a.pb", "b.pb")["verdict"], "same")
        self.pack("b", (*turned, "y = f32[6,8] sine(t)"), (8, 6), draws(48))
        self.assertIn("is A's arg.0 reshaped", self.text("diverge", "a.pb", "b.pb", status=1))

    def test_an_argument_in_bf16_is_rounded_on_both_sides(self):
        a = self.X, "y = f32[6,8] sine(x)"
        self.write_pair(a, ("h = bf16[6,8] parameter(0)", "x = f32[6,8] convert(h)", a[1]))
        row = self.row("diverge", "a.hlo", "b.hlo", "--random", "1")
        self.assertEqual((row["verdict"], row["results"][0]["error"]), ("rounding", 0))
        self.assertEqual(row["made_up"], ["the arguments, by --random"])

    def test_a_large_program_is_not_run_again_in_full(self):
        def large(fault_at, factor):
            shape = "f32[2048,2048]"
            lines = ["x = f32[2048] parameter(0)", f"row = {shape} broadcast(x), dimensions={{0}}"]
            lines += [f"column = {shape} broadcast(x), dimensions={{1}}"]
            lines += [f"y0 = {shape} add(row, column)"]
            for i in range(1, 12):
                lines += times(f"y{i}", f"y{i - 1}", factor if i == fault_at else 1.1, shape)
            return lines

        for fault_at in 2, 11:
            self.write_pair(large(fault_at, 1.1), large(fault_at, 1.3))
            words = "diverge", "a.hlo", "b.hlo", "--random", "1", "-v"
            text, log = self.texts(*words, status=1)
            self.assertIn(f"B parts y{fault_at}.", text.replace(" in ", " ").replace(" at ", " "))
            self.assertIn("B is A times 1.1818", text)
            self.assertNotIn("what the rounding of constants can change", log)
            self.assertEqual("up to where the two part" in log, fault_at == 2)

    def test_bad_input(self):
        self.write_pair((self.X, "y = f32[6,8] sine(x)"), ["x = f32[8] parameter(0)"])
        self.write("counts.npy", npy((2,), bytes(8), "<i4"))
        self.write("broken.hlo", module(self.X, "y = f32[8] sine(x)"))
        self.write("empty.hlo", module(self.X, "y = () tuple()"))
        seed = "--random", "1"
        self.assert_refused("a.hlo: holds no arguments", "diverge", "a.hlo", "a.hlo")
        self.assert_refused(r"b.hlo: arg.0 is f32\[8\], but", "diverge", "a.hlo", "b.hlo", *seed)
        self.assert_refused("no array of floats", "diverge", "a.hlo", "counts.npy", *seed)
        self.assert_refused("counts.npy: holds no HLO", "diverge", "counts.npy", "a.hlo", *seed)
        self.assert_refused("broken.hlo: .*breaks a rule", "diverge", "a.hlo", "broken.hlo", *seed)
        self.assert_refused("empty.hlo: returns no array", "diverge", "a.hlo", "empty.hlo", *seed)
        self.assert_refused("not both", "diverge", "a.hlo", "a.hlo", "counts.npy", *seed)


class Dumps(ToolTest):
    def test_a_dump_agrees_with_its_optimized_stage(self):
        self.unpack(DATA / "training/donating.tar.xz")
        (optimized,) = self.folder.rglob("*after_optimizations.hlo.pb")
        row = self.row("diverge", optimized.parent, optimized)
        self.assertIn(row["verdict"], ("same", "rounding"))
        self.assertRegex(row["notes"][0], "of several runs, .* is taken")
