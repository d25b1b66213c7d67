"""How arrays go to parameters, and how they are made up."""

import struct
import zipfile

from harness import ToolTest, module, npy
from training import TRAINING, program, with_arguments

TWELVE = module(
    *(f"p{i} = f32[1] parameter({i})" for i in range(12)),
    f"r = f32[12] concatenate({', '.join(f'p{i}' for i in range(12))}), dimensions={{0}}",
)
GATHER = (
    "offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, "
    "slice_sizes={1}"
)


def number(value):
    return npy((1,), struct.pack("<f", value))


class Binding(ToolTest):
    def order(self, *files, text=TWELVE):
        out = self.text("run", self.write("m.hlo", text), *files, "-o", "-", "--to", "floats")
        return [int(value) for value in out.split()]

    def test_the_recipe_of_the_manual(self):
        """A Python float, int64, two kinds of fp8, a typed key and a parameter that jit dropped."""
        _, err = self.texts("run", *with_arguments("mixed"), "-o", "r.npy")
        self.assertRegex(err, "(?s)left out .*arr_1, as jit drops.*to 32 bits")
        self.output("diff", "r.npy", TRAINING / "mixed.result.npy", "--atol", "1e-5")

    def test_a_dropped_parameter_that_the_shapes_do_not_tell(self):
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            for i in range(13):
                archive.writestr(f"arr_{i}.npy", number(i))
        words = "run", self.write("m.hlo", TWELVE), "a.npz"
        self.assert_refused("arr_0 and a.npz:arr_1 both fit arg.0\n.*keep_unused", *words)

    def test_a_dropped_parameter_among_named_arrays(self):
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            archive.writestr("unused.npy", number(1))
            archive.writestr("w.npy", number(2))
        text = module('p = f32[1] parameter(0), metadata={op_name="w"}')
        self.assertEqual(self.order("a.npz", text=text), [2])

    def test_numbered_files_as_shells_sort_them(self):
        for stem in "arr_", "x":
            files = [self.write(f"{stem}{i}.npy", number(i)).name for i in range(12)]
            for key in str, lambda name: name.replace(".", "~"):
                self.assertEqual(self.order(*sorted(files, key=key)), list(range(12)))
            self.assertEqual(self.order(*reversed(files)), list(range(11, -1, -1)))

    def test_files_that_are_named_after_the_keys_of_a_dictionary(self):
        keys = sorted(range(12), key=str)
        text = TWELVE
        for i, key in enumerate(keys):
            label = f"metadata={{op_name=\"w['layer_{key}']\"}}"
            text = text.replace(f"parameter({i})", f"parameter({i}), {label}")
        files = [self.write(f"layer_{key}.npy", number(key)).name for key in keys]
        self.assertEqual(self.order(*files, text=text), keys)


class MadeUp(ToolTest):
    def stats(self, *lines, options=()):
        return self.rows("run", self.write("m.hlo", module(*lines)), "--random", "1", *options)

    def test_a_right_training_step_stays_finite(self):
        for seed in range(1, 6):
            rows = self.rows("run", program("absorbing"), "--random", str(seed))
            self.assertEqual(sum(row["nan"] + row["inf"] for row in rows), 0)
        words = "run", program("model"), "--random", "1", "--trace", "values"
        largest = max(abs(row["max"] or 0) for row in self.rows(*words) if row["opcode"] == "dot")
        self.assertLess(largest, 100)

    def test_under_a_root_a_logarithm_and_a_division(self):
        for use in "sqrt(s)", "rsqrt(s)", "log(s)", "power(s, y)", "divide(y, s)":
            lines = (
                "x = f32[999] parameter(0)",
                "y = f32[999] parameter(1)",
                "q = multiply(y, y)",
                "s = add(x, q)",
            )
            x, y, _ = self.stats(*lines, f"u = {use}", "r = tuple(x, y, u)")
            self.assertGreaterEqual(x["min"], 0.1, use)
            self.assertLess(y["min"], -0.9, use)

    def test_the_states_of_other_optimizers(self):
        """AMSGrad takes a maximum under the root, and centred RMSProp a difference."""
        given = [f"p{i} = f32[999] parameter({i})" for i in range(2)]
        given += ["c = f32[] constant(0.9)", "b = f32[999] broadcast(c), dimensions={}"]
        given += ["nu = multiply(b, p0)", "mu = multiply(b, p1)", "square = multiply(mu, mu)"]
        for under in "maximum(nu, p1)", "subtract(nu, square)":
            self.assertEqual(self.stats(*given, f"u = {under}", "r = sqrt(u)")[0]["nan"], 0)

    def test_an_index_a_count_and_a_mask(self):
        index, _, mask = self.stats(
            "t = f32[3] parameter(0)",
            "i = s32[99] parameter(1)",
            "m = pred[500,1] parameter(2)",
            f"g = f32[99] gather(t, i), {GATHER}",
            "r = tuple(i, g, m)",
        )
        self.assertEqual((index["min"], index["max"], mask["zeros"]), (0, 2, 0))
        counts = [f"c{i} = s32[] parameter({i})" for i in range(40)]
        rows = self.stats(*counts, f"r = tuple({', '.join(f'c{i}' for i in range(40))})")
        self.assertEqual(min(row["min"] for row in rows), 1)

    def test_weights_keep_the_variance(self):
        x, y = self.stats(
            "x = f32[64,900] parameter(0)",
            "w = f32[900,64] parameter(1)",
            "y = f32[64,64] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
            "r = tuple(x, y)",
        )
        self.assertAlmostEqual(y["std"] / x["std"], 1, delta=0.1)

    def test_moments_do_not_hide_the_gradient(self):
        lines = (
            "m = f32[99] parameter(0)",
            "c = f32[] constant(0.9)",
            "b = f32[99] broadcast(c), dimensions={}",
        )
        self.assertLess(self.stats(*lines, "r = multiply(b, m)")[0]["max"], 1e-3)

    def test_a_matrix_to_factor(self):
        self.assertEqual(
            self.stats("a = f32[2,30,30] parameter(0)", "r = cholesky(a), lower=true")[0]["nan"], 0
        )

    def test_all_stages_get_the_same(self):
        x = "x = f32[4] parameter(0)"
        self.write(
            "d/module_0001.m.before_optimizations.txt", module(x, "s = sqrt(x)", "r = copy(x)")
        )
        self.write("d/module_0001.m.cpu_after_optimizations.txt", module(x))
        first, last = (
            self.row("run", "d", "--random", "1", "--stage", s)["mean"] for s in ("before", "after")
        )
        self.assertEqual(first, last)

    def test_a_finding_says_what_it_rests_on(self):
        path = self.write("m.hlo", module("x = f32[9] parameter(0)", "n = negate(x)", "r = log(n)"))
        words = "run", path, "--random", "1", "--trace", "nan"
        self.assertRegex(self.text(*words, status=1), "Made up: the arguments, by --random.\n$")
        self.assertEqual(self.row(*words, status=1)["made_up"], ["the arguments, by --random"])

    def test_constants_that_a_dump_left_out(self):
        path = self.write("m.hlo", module("c = f32[99] constant({...})", "r = log(c)"))
        self.assert_refused("left out.*\n.*--allow-loss", "run", path)
        out, err = self.texts("run", path, "--allow-loss")
        self.assertNotIn("NaN", out)
        self.assertIn("Made up: 1 constant", err)


class ArraysOfEachDevice(ToolTest):
    def given(self, *names):
        """Each array holds the square of its last digit."""
        with zipfile.ZipFile(self.folder / "args.npz", "w") as archive:
            for name in names:
                archive.writestr(f"{name}.npy", npy((), struct.pack("<f", int(name[-1]) ** 2)))
        lines = "a = f32[] parameter(0)", "b = f32[] parameter(1)", "r = subtract(a, b)"
        return "run", self.write("m.hlo", module(*lines)), "args.npz"

    def test_they_go_by_their_numbers_and_not_by_the_files_order(self):
        row = self.row(*self.given("partition.0.arg.1", "partition.0.arg.0"))
        self.assertEqual(row["mean"], -1)

    def test_numbers_that_cannot_be_right_are_refused(self):
        for name in "partition.99999999999.arg.1", "partition.0.arg.x1":
            self.assert_refused("numbered from 0", *self.given("partition.0.arg.0", name))
        self.assert_refused("twice", *self.given("partition.0.arg.0", "partition.0.arg.00"))
