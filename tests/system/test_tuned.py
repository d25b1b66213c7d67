"""The interpreter's fast paths, at sizes that reach them, against its plain ones."""

import cmath
import itertools
import os
import struct

from harness import ToolTest, module, npy

PLAIN = {"XLATOOL_PLAIN": "1", "XLATOOL_NO_SIMD": "1"}
INSTRUCTION_SETS = {}, {"XLATOOL_NO_SIMD": "avx512"}, {"XLATOOL_NO_SIMD": "1"}


def computation(name, kinds, *lines):
    """Its parameters are a, b, c and d."""
    parameters = [f"{'abcd'[i]} = {kind}[] parameter({i})" for i, kind in enumerate(kinds.split())]
    return "\n".join([f"{name} {{", *parameters, *lines, "}\n"])


CALLEES = "".join(
    [
        computation("add", "f32 f32", "r = add(a, b)"),
        computation("last", "f32 f32", "r = copy(b)"),
        computation("most", "f32 f32", "r = maximum(a, b)"),
        computation(
            "logaddexp", "f32 f32", "x = exponential(a)", "y = exponential(b)", "s = add(x, y)",
            "r = log(s)",
        ),
        computation(
            "argmax", "f32 s32 f32 s32", "g = compare(a, c), direction=GE", "v = select(g, a, c)",
            "i = select(g, b, d)", "r = tuple(v, i)",
        ),
        *(
            computation(
                name, "f32 s32 f32 s32", f"g = compare(a, c), direction={direction}",
                "n = compare(a, a), direction=NE", "p = or(g, n)",
                "e = compare(a, c), direction=EQ", "l = compare(b, d), direction=LT",
                "t = and(e, l)", "q = or(p, t)", "v = select(p, a, c)", "i = select(q, b, d)",
                "r = tuple(v, i)",
            )
            for name, direction in (("jax_argmax", "GT"), ("jax_argmin", "LT"))
        ),
        computation("ascends", "f32 f32", "r = compare(a, b), direction=LT"),
        computation("rises", "f32 f32 s32 s32", "r = compare(a, b), direction=LT"),
        computation("falls", "f32 f32 s32 s32", "r = compare(a, b), direction=GT, type=TOTALORDER"),
        computation(
            "by_size", "f32 f32 s32 s32", "x = abs(a)", "y = abs(b)",
            "r = compare(x, y), direction=LT",
        ),
        computation(
            "lopsided", "f32 f32 s32 s32", "x = abs(a)", "r = compare(x, b), direction=LT"
        ),
    ]
)  # fmt: skip


def tied(dims):
    """Makes x, which has many equal elements and zeros of both signs, and its indices i."""
    return [
        f"p = f32[{dims}] parameter(0)",
        "x = round-nearest-even(p)",
        f"i = s32[{dims}] iota(), iota_dimension=1",
        "low = f32[] constant(-inf)",
        "zero = s32[] constant(0)",
    ]


def extreme(combiner, dims, values):
    """`values` makes y from x. Its root has a few NaNs, its negative square many tied zeros."""
    return [
        *tied("5,1000"),
        "c = f32[] constant(3)",
        "three = f32[5,1000] broadcast(c), dimensions={}",
        "raised = add(p, three)",
        "below = negate(x)",
        f"y = {values}",
        "j = reverse(i), dimensions={1}",
        "start = f32[] constant(-1)",
        f"r = reduce(y, j, start, zero), dimensions={{{dims}}}, to_apply={combiner}",
    ]


def product(left, right, result, options="lhs_contracting_dims={1}, rhs_contracting_dims={0}"):
    return [
        f"a = {left} parameter(0)",
        f"b = {right} parameter(1)",
        f"r = {result} dot(a, b), {options}",
    ]


def transposed_product(kind, orders):
    """Its factors are whole numbers. The result has a batch, two rows and two columns."""
    return [
        "p = f32[3,2,40,35] parameter(0)",
        "q = f32[40,5,33,2] parameter(1)",
        "x = round-nearest-even(p)",
        "y = round-nearest-even(q)",
        f"a = {kind}[3,2,40,35] convert(x)",
        f"b = {kind}[40,5,33,2] convert(y)",
        f"t0 = {kind}[2,3,35,5,33] dot(a, b), lhs_batch_dims={{1}}, rhs_batch_dims={{3}}, "
        "lhs_contracting_dims={2}, rhs_contracting_dims={0}",
        *(
            f"t{i + 1} = transpose(t{i}), dimensions={{{order}}}"
            for i, order in enumerate(orders.split())
        ),
    ]


def large_sum(dims, terms):
    """`terms` makes t from the whole numbers x. It is large enough to be summed slab by slab."""
    return [
        "p = bf16[3,1400,1001] parameter(0)",
        "w = round-nearest-even(p)",
        "x = reverse(w), dimensions={}",
        "y = reverse(w), dimensions={1}",
        "zero = f32[] constant(0)",
        f"m = {terms}",
        "t = f32[3,1400,1001] convert(m)",
        f"r = reduce(t, zero), dimensions={{{dims}}}, to_apply=add",
    ]


def convolution(images, filters, window, labels="b01f_01io->b01f"):
    return [
        f"a = f32[{images}] parameter(0)",
        f"b = f32[{filters}] parameter(1)",
        f"r = convolution(a, b), window={{{window}}}, dim_labels={labels}",
    ]


def filter_gradient(images, gradients, window, groups=1):
    return convolution(images, gradients, window, f"f01b_i01o->01bf, batch_group_count={groups}")


def cumulation(combiner, padding):
    window = f"window={{size=1x77 pad=0_0x{padding}}}"
    return [*tied("3,77"), f"r = reduce-window(p, low), {window}, to_apply={combiner}"]


def indexed(kind, *lines):
    """Makes x, and indices k of which some are outside it."""
    return [
        "x = f32[40,3] parameter(0)",
        "p = f32[3000,1] parameter(1)",
        "c = f32[] constant(30)",
        "s = f32[3000,1] broadcast(c), dimensions={}",
        "m = multiply(p, s)",
        "n = s32[3000,1] convert(m)",
        f"k = {kind}[3000,1] convert(n)",
        *lines,
    ]


def scatter(combiner):
    return indexed(
        "s32",
        "u = f32[3000,3] parameter(2)",
        "r = scatter(x, k, u), update_window_dims={1}, inserted_window_dims={0}, "
        f"scatter_dims_to_operand_dims={{0}}, index_vector_dim=1, to_apply={combiner}",
    )


def triangular(kind, options):
    return [
        f"p = {kind}[70,70] parameter(0)",
        f"b = {kind}[70,70] parameter(1)",
        "c = f32[] constant(0.05)",
        f"d = {kind}[] convert(c)",
        f"s = {kind}[70,70] broadcast(d), dimensions={{}}",
        "a = multiply(p, s)",
        f"r = triangular-solve(a, b), unit_diagonal=true, {options}",
    ]


GATHER = (
    "r = gather(x, k), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, "
    "index_vector_dim=1, slice_sizes={1,3}"
)
SORT = "r = sort(x, i), dimensions={1}, is_stable=true, to_apply="
EXACT = {
    "a product of s8": product("s8[33,300]", "s8[300,50]", "s32[33,50]"),
    "a product of s16 that wraps": product("s16[33,300]", "s16[300,50]", "s16[33,50]"),
    "a product of u32": product("u32[20,30]", "u32[30,20]", "u32[20,20]"),
    **{
        f"a large product of whole numbers in {kind}": [
            "p = f32[2,40,600] parameter(0)",
            "q = f32[2,790,600] parameter(1)",
            "x = round-nearest-even(p)",
            "y = round-nearest-even(q)",
            f"a = {kind}[2,40,600] convert(x)",
            f"b = {kind}[2,790,600] convert(y)",
            f"r = {kind}[2,40,790] dot(a, b), lhs_batch_dims={{0}}, rhs_batch_dims={{0}}, "
            "lhs_contracting_dims={2}, rhs_contracting_dims={2}",
        ]
        for kind in ("bf16", "f16", "f8e4m3fn")
    },
    **{
        f"a product in {kind}, transposed to {orders}": transposed_product(kind, orders)
        for kind in ("f32", "bf16", "s32")
        for orders in (
            "0,3,4,1,2",
            "4,1,0,3,2",
            "0,2,1,3,4",
            "1,2,3,4,0",
            "0,3,4,1,2 0,3,4,1,2",
            "1,2,3,4,0 4,2,3,0,1 0,2,1,3,4",
        )
    },
    **{
        f"a large sum of {terms} along {dims}": large_sum(dims, terms)
        for dims, terms in (
            ("0,1,2", "multiply(x, x)"),
            ("0,1,2", "multiply(x, y)"),
            ("1,2", "multiply(x, x)"),
        )
    },
    "argmax of rows": [
        *tied("3,1000"),
        "r = reduce(x, i, low, zero), dimensions={1}, to_apply=argmax",
    ],
    "argmax of all": [
        *tied("3,999"),
        "r = reduce(x, i, low, zero), dimensions={0,1}, to_apply=argmax",
    ],
    **{
        f"{combiner} of {values} along {dims}": extreme(combiner, dims, values)
        for combiner in ("argmax", "jax_argmax", "jax_argmin")
        for values in ("copy(p)", "copy(x)", "sqrt(raised)", "multiply(x, below)")
        for dims in ("1", "0,1")
        if (combiner, values) != ("argmax", "sqrt(raised)")
    },
    "a chain that overwrites what it reads": [
        "p = f32[3000] parameter(0)",
        "x = reverse(p), dimensions={0}",
        "y = sort(x), dimensions={0}, to_apply=ascends",
        "a = abs(y)",
        "b = multiply(a, y)",
        "c = subtract(b, y)",
        "r = tuple(a, b, c, c)",
    ],
    "a cumulative maximum": cumulation("most", "76_0"),
    **{
        f"a sort that {how}": [*tied("5,300"), SORT + how]
        for how in ("rises", "falls", "by_size", "lopsided")
    },
    "the start of a sort": [
        *tied("5,300"),
        SORT + "falls",
        "places = get-tuple-element(r), index=1",
        "first = s32[5,6] slice(places), slice={[0:5], [1:7]}",
    ],
    **{f"a gather by {kind}": indexed(kind, GATHER) for kind in ("s8", "s32", "u32", "u64")},
    "a scatter that adds": scatter("add"),
    "a scatter that overwrites": scatter("last"),
    "a scatter of maxima": scatter("most"),
}
CLOSE = {
    "a product of c64": product("c64[33,300]", "c64[300,50]", "c64[33,50]"),
    "a product of c128": product(
        "c128[300,9]",
        "c128[5,300]",
        "c128[9,5]",
        "lhs_contracting_dims={0}, rhs_contracting_dims={1}",
    ),
    **{
        f"a batch of tiny products in {kind}, {columns} wide": product(
            f"{kind}[50,7,5]",
            f"{kind}[50,7,{columns}]",
            f"{kind}[50,5,{columns}]",
            "lhs_batch_dims={0}, rhs_batch_dims={0}, "
            "lhs_contracting_dims={1}, rhs_contracting_dims={1}",
        )
        for kind in ("f32", "f64")
        for columns in (3, 7, 11, 12)
    },
    "a product of bf16 into f32": product("bf16[530,70]", "bf16[70,790]", "f32[530,790]"),
    "a deep product of transposed f16 and f32": product(
        "f16[600,40]",
        "f32[70,600]",
        "f32[40,70]",
        "lhs_contracting_dims={0}, rhs_contracting_dims={1}",
    ),
    "a gradient of patches": convolution(
        "2,3,3,5", "8,8,5,3", "size=8x8 pad=7_7x7_7 lhs_dilate=8x8"
    ),
    "a batched product as a convolution": convolution(
        "4,6,1,5", "6,1,5,3", "size=6x1 stride=5x1 lhs_dilate=6x1"
    ),
    "a window in wide padding": convolution("2,3,2,4", "20,9,4,3", "size=20x9 pad=19_19x8_8"),
    "a filter's gradient in several tasks": filter_gradient(
        "3,20,21,64", "3,20,21,5", "size=20x21 pad=1_1x1_1"
    ),
    "a strided filter's gradient": filter_gradient(
        "2,12,12,3", "2,6,4,5", "size=6x4 pad=0_1x2_-1 rhs_dilate=2x3"
    ),
    "a dilated filter's gradient": filter_gradient(
        "2,12,12,3", "2,8,9,5", "size=8x9 stride=2x3 rhs_reversal=1x0"
    ),
    "a transposed filter's gradient": filter_gradient(
        "2,6,6,3", "2,12,12,5", "size=12x12 pad=2_1x2_1 lhs_dilate=2x2"
    ),
    "a grouped filter's gradient": filter_gradient("2,9,9,6", "2,7,7,4", "size=7x7", groups=2),
    "a filter's gradient without images": filter_gradient("0,9,9,6", "0,7,7,4", "size=7x7"),
    "cumlogsumexp": cumulation("logaddexp", "76_0"),
    "cumlogsumexp backwards": cumulation("logaddexp", "0_76"),
    "a lower system": triangular("f32", "left_side=true, lower=true, transpose_a=NO_TRANSPOSE"),
    "an adjoint system": triangular("c64", "transpose_a=ADJOINT"),
}


class Tuned(ToolTest):
    def assert_as_plain(self, cases, *tolerance):
        for title, lines in cases.items():
            run = "run", self.write("m.hlo", module(*lines, callees=CALLEES)), "--random", "1"
            with self.subTest(title):
                self.output(*run, "-o", "plain.pb", env=os.environ | PLAIN)
                for setting in INSTRUCTION_SETS:
                    self.output(*run, "-o", "tuned.pb", env=os.environ | setting)
                    self.output("diff", "plain.pb", "tuned.pb", *tolerance)

    def test_exact_results(self):
        self.assert_as_plain(EXACT, "--exact")

    def test_rounded_results(self):
        self.assert_as_plain(CLOSE, "--rtol", "1e-4", "--atol", "1e-3")

    def test_transposes_of_each_width(self):
        rows, columns = 70, 101
        for size, letter in (1, "B"), (2, "H"), (4, "I"), (8, "Q"):
            kind, code = f"u{8 * size}", f"<u{size}"
            pack = struct.Struct(f"<{rows * columns}{letter}").pack
            numbers = [i % 251 for i in range(rows * columns)]
            turned = [x for column in range(columns) for x in numbers[column::columns]]
            self.write("x.npy", npy((rows, columns), pack(*numbers), code))
            self.write("t.npy", npy((columns, rows), pack(*turned), code))
            lines = f"x = {kind}[70,101] parameter(0)", "r = transpose(x), dimensions={1,0}"
            self.output("run", self.write("m.hlo", module(*lines)), "x.npy", "-o", "out.npy")
            self.output("diff", "out.npy", "t.npy", "--exact")

    def test_fourier_transforms_of_each_kind_of_length(self):
        for length, setting in itertools.product((1, 8, 60, 31 * 7, 37, 2 * 101), INSTRUCTION_SETS):
            signal = [complex(i % 7 - 3, i * i % 5) for i in range(length)]
            spectrum = [
                sum(z * cmath.exp(-2j * cmath.pi * i * k / length) for i, z in enumerate(signal))
                for k in range(length)
            ]
            for name, values in ("signal.npy", signal), ("spectrum.npy", spectrum):
                data = b"".join(struct.pack("<dd", z.real, z.imag) for z in values) * 19
                self.write(name, npy((19, length), data, "<c16"))
            for kind, given, wanted in (
                ("FFT", "signal", "spectrum"),
                ("IFFT", "spectrum", "signal"),
            ):
                lines = (
                    f"x = c128[19,{length}] parameter(0)",
                    f"r = fft(x), fft_type={kind}, fft_length={{{length}}}",
                )
                path = self.write("m.hlo", module(*lines))
                self.output("run", path, f"{given}.npy", "-o", "out.npy", env=os.environ | setting)
                self.output("diff", "out.npy", f"{wanted}.npy", "--atol", "1e-9")


def filling_loop(update):
    """Writes log(30.5 - i) into row i of a large array, which makes NaNs from iteration 31 on."""
    state = "t = (s32[], f32[600,16]) parameter(0)\ni = get-tuple-element(t), index=0"
    callees = f"""{CALLEES}
more {{\n{state}\nn = s32[] constant(40)\nr = compare(i, n), direction=LT\n}}
body {{\n{state}
h = get-tuple-element(t), index=1
zero = s32[] constant(0)
one = s32[] constant(1)
top = f32[] constant(30.5)
f = f32[] convert(i)
left = subtract(top, f)
row = f32[1,16] broadcast(left), dimensions={{}}
logs = log(row)
k = s32[1,1] reshape(i)
filled = {update}
next = add(i, one)
r = tuple(next, filled)
}}"""
    return module(
        "p = f32[600,16] parameter(0)",
        "zero = s32[] constant(0)",
        "t = tuple(zero, p)",
        "w = while(t), condition=more, body=body",
        "r = get-tuple-element(w), index=1",
        callees=callees,
    )


class PrecisionOfNarrowProducts(ToolTest):
    def errors(self, scale):
        """Of a product in bf16, as it is measured and against a twin that is all in f64."""
        square = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
        lines = (
            "p = f32[64,64] parameter(0)",
            f"c = f32[] constant({scale})",
            "s = f32[64,64] broadcast(c), dimensions={}",
            "m = multiply(p, s)",
            "x = bf16[64,64] convert(m)",
            f"r = bf16[64,64] dot(x, x), {square}",
        )
        run = "run", self.write("m.hlo", module(*lines)), "--random", "1", "--trace", "precision"
        return [self.rows(*run, env=os.environ | way)[-1] for way in ({}, PLAIN)]

    def test_a_twin_in_f32_finds_the_same_error(self):
        tuned, plain = self.errors(1)
        self.assertAlmostEqual(tuned["error"] / plain["error"], 1, places=3)

    def test_a_large_product_of_inexact_factors_adds_its_own_rounding(self):
        square = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
        lines = "p = f32[128,128] parameter(0)", "x = bf16[128,128] convert(p)"
        path = self.write("m.hlo", module(*lines, f"r = bf16[128,128] dot(x, x), {square}"))
        run = "run", path, "--random", "1", "--trace", "precision"
        tuned, plain = (
            next(row["added_error"] for row in rows if row.get("opcode") == "dot")
            for rows in (self.rows(*run, env=os.environ | way) for way in ({}, PLAIN))
        )
        self.assertAlmostEqual(tuned / plain, 1, places=2)

    def test_very_large_twins_in_f32_find_the_same_errors(self):
        path = self.write(
            "m.hlo",
            module(
                "p = f32[2900,16] parameter(0)",
                "x = bf16[2900,16] convert(p)",
                "s = f32[2900,2900] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}",
                "t = tanh(s)",
                "r = f32[2900,16] dot(t, p), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
            ),
        )
        run = "run", path, "--random", "1", "--trace", "precision"
        tuned, plain = (self.rows(*run, env=os.environ | way) for way in ({}, PLAIN))
        self.assertEqual((tuned[0]["instruction"], plain[0]["instruction"]), ("x", "x"))
        self.assertAlmostEqual(tuned[-1]["error"] / plain[-1]["error"], 1, places=3)

    def test_what_overflows_f32_is_still_finite_in_the_twin(self):
        tuned, plain = self.errors(1e25)
        self.assertEqual((tuned["lost"], plain["lost"]), (64 * 64, 64 * 64))


class PrecisionOfLargeArrays(ToolTest):
    def test_a_masked_softmax_has_the_errors_of_the_plain_path(self):
        kind = "bf16[701,1501]"
        lines = (
            "p = f32[701,1501] parameter(0)",
            f"x = {kind} convert(p)",
            "i = s32[701,1501] iota(), iota_dimension=0",
            "j = s32[701,1501] iota(), iota_dimension=1",
            "sees = compare(i, j), direction=GE",
            "low = bf16[] constant(-1e9)",
            f"mask = {kind} broadcast(low), dimensions={{}}",
            "squares = multiply(x, x)",
            "scores = select(sees, squares, mask)",
            "shifted = subtract(scores, x)",
            "same = real(shifted)",
            "e = exponential(same)",
            "wide = f32[701,1501] convert(e)",
            "zero = f32[] constant(0)",
            "rows = reduce(wide, zero), dimensions={1}, to_apply=add",
            "total = reduce(p, zero), dimensions={0}, to_apply=add",
            "sums = f32[701,1501] broadcast(rows), dimensions={0}",
            "shares = divide(wide, sums)",
            "r = tuple(shares, total)",
        )
        path = self.write(
            "m.hlo", module(*lines, callees=computation("add", "f32 f32", "s = add(a, b)"))
        )
        run = "run", path, "--random", "1", "--trace", "precision"

        def errors(setting):
            rows = self.rows(*run, env=os.environ | setting)
            return {row.get("instruction", row.get("result")): row["error"] for row in rows}

        plain = errors(PLAIN)
        self.assertLessEqual({"x", "squares", "shifted", "e"}, set(plain))
        for setting in INSTRUCTION_SETS:
            tuned = errors(setting)
            for name, error in plain.items():
                self.assertAlmostEqual(tuned[name], error, delta=1e-6 + error / 1000, msg=name)


class TracesOfSmallUpdates(ToolTest):
    UPDATES = (
        "f32[600,16] dynamic-update-slice(h, logs, i, zero)",
        "scatter(h, k, logs), update_window_dims={1}, inserted_window_dims={0}, "
        "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add",
    )

    def both_ways(self, text, trace, status):
        run = "run", self.write("m.hlo", text), "--random", "1", "--trace", trace
        return [self.rows(*run, status=status, env=os.environ | way) for way in ({}, PLAIN)]

    def test_a_nan_is_traced_as_plainly(self):
        for update in self.UPDATES:
            tuned, plain = self.both_ways(filling_loop(update), "nan", status=1)
            self.assertEqual(tuned, plain)
            self.assertEqual(tuned[0]["origin"]["iterations"], [31])

    def test_values_are_measured_as_plainly(self):
        for update in self.UPDATES:
            tuned, plain = self.both_ways(filling_loop(update), "values", status=0)
            self.assertEqual(len(tuned), len(plain))
            for ours, theirs in zip(tuned, plain, strict=True):
                for key, value in theirs.items():
                    if isinstance(value, float):
                        self.assertAlmostEqual(ours[key], value, delta=1e-5 * (1 + abs(value)))
                    else:
                        self.assertEqual(ours[key], value, key)

    def test_the_error_of_a_result_is_as_plainly(self):
        text = filling_loop(self.UPDATES[1]).replace("30.5", "50.5").replace("f32", "bf16")
        tuned, plain = (
            next(row["error"] for row in rows if "result" in row)
            for rows in self.both_ways(text, "precision", status=0)
        )
        self.assertAlmostEqual(tuned / plain, 1, places=6)
