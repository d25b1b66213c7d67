"""The rules of `check`, each on a mistake and on its fixed twin.

Real JAX made the programs in tests/data/mistakes. The savings here are those that XLA gave.
"""

from harness import DATA, ROOT, ToolTest, module

MISTAKES = DATA / "mistakes"
MIB = 1 << 20
BIG = "f32[8192,8192]"
PRODUCT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def at(line, op="jit(f)/op"):
    return f', metadata={{op_name="{op}" source_file="model.py" source_line={line}}}'


def parameter(name, shape, number, label=None, more=""):
    return f'{name} = {shape} parameter({number}){more}, metadata={{op_name="{label or name}"}}'


class CheckTest(ToolTest):
    def findings(self, *words):
        done = self.run_tool("check", *words)
        self.assertLess(done.returncode, 2, done.stderr)
        rows = self.rows("check", *words, status=done.returncode)
        self.assertEqual(bool(rows), done.returncode == 1)
        return rows

    def found(self, rule, *words):
        return [row for row in self.findings(*words) if row["rule"] == rule]

    def found_in(self, rule, *lines, words=(), **options):
        return self.found(rule, self.write("m.hlo", module(*lines, **options)), *words)

    def twin(self, rule, form, *words, saved=None):
        """The one finding of the mistake, after checking that its twin has none."""
        self.assertEqual(self.found(rule, MISTAKES / f"{rule}-fixed.{form}.gz", *words), [])
        (row,) = self.found(rule, MISTAKES / f"{rule}.{form}.gz", *words)
        if saved:
            self.assertTrue(saved / 2 <= row["bytes"] <= saved * 2, row)
        return row


class Memory(CheckTest):
    def test_donation(self):
        for form in ("mlir", "tar"):
            row = self.twin("donation", form, saved=2_080_899_076)
            self.assertEqual(row["label"], "state")
            self.assertIn("donate_argnames=('state',)", row["fix"])

    def test_donation_of_star_arguments_goes_by_number(self):
        (row,) = self.found_in(
            "donation",
            parameter("a", BIG, 0, "args[0]"),
            parameter("b", BIG, 1, "args[1]"),
            f"c = {BIG} add(a, b)",
            f"d = {BIG} negate(b)",
            f"ROOT t = ({BIG}, {BIG}) tuple(c, d)",
        )
        self.assertIn("donate_argnums=(0, 1)", row["fix"])

    def test_a_product_or_a_gradient_replaces_no_argument(self):
        arguments = parameter("x", BIG, 0), parameter("w", BIG, 1)
        self.assertEqual(
            self.found_in("donation", *arguments, f"y = {BIG} dot(x, w), {PRODUCT}"), []
        )
        gradient = f"g = {BIG} add(x, w)" + at(3, "jit(f)/transpose(jvp())/add_any")
        self.assertEqual(self.found_in("donation", *arguments, gradient), [])

    def test_remat(self):
        row = self.twin("remat", "mlir", saved=43_023_039_864)
        self.assertRegex(row["source"], r"model.py:(5[3-7]|60)")
        self.assertIn("jax.checkpoint", row["fix"])
        self.assertNotIn("XLA_FLAGS", row["fix"])
        (on_cpu,) = self.found("remat", ROOT / "docs/examples/gpt.tar.gz")
        self.assertIn("scheduler=false", on_cpu["fix"])

    def test_attention(self):
        for form in ("mlir", "tar"):
            row = self.twin("attention", form, saved=16_846_421_760)
            self.assertEqual(row["source"], "model.py:37")
            self.assertIn("cudnn", row["fix"])

    def test_a_sigmoid_between_two_products_is_no_attention(self):
        wide = "f32[8192,16384]"
        lines = [
            parameter("x", "f32[8192,512]", 0),
            parameter("up", "f32[512,16384]", 1),
            parameter("down", "f32[16384,256]", 2),
            f"h = {wide} dot(x, up), {PRODUCT}",
            f"e = {wide} exponential(h)",
            f"s = {wide} add(e, e)",
            f"g = {wide} divide(h, s)",
            f"y = f32[8192,256] dot(g, down), {PRODUCT}",
        ]
        self.assertEqual(self.found_in("attention", *lines), [])

    def test_padding(self):
        def lines(shape):
            return parameter(
                "x", "f32[]{:T(128)}", 0
            ), f"y = {shape} broadcast(x), dimensions={{}}{at(4)}"

        header = ", is_scheduled=true"
        (row,) = self.found_in("padding", *lines("f32[1048576,3]{1,0:T(8,128)}"), header=header)
        self.assertEqual((row["source"], row["bytes"]), ("model.py:4", 500 * MIB))
        for fine in ("f32[3,16777216]{1,0:T(4,128)}", "f32[1048576,64]{1,0:T(8,128)}"):
            self.assertEqual(self.found_in("padding", *lines(fine), header=header), [])

    def test_fit(self):
        row = self.twin("fit", "mlir", "--chip", "h100")
        self.assertIn("Most of it is arguments", row["fix"])
        self.assertEqual(self.findings(MISTAKES / "fit.mlir.gz", "--chip", "h100")[0], row)

    def test_memory_shows_the_same_findings(self):
        path = MISTAKES / "donation.tar.gz"
        (advice,) = self.rows("memory", path)[0]["findings"]
        self.assertEqual([advice | {"notes": []}], self.findings(path))


class Shardings(CheckTest):
    def test_replicated(self):
        row = self.twin("replicated", "mlir", saved=11_643_372_288)
        self.assertIn("opt_state", row["label"])
        self.assertRegex(row["fix"], r"P\(.*'fsdp'")

    def replicated(self, *arguments):
        """Each is a label and a sharding. All are returned."""
        lines = [
            parameter(f"p{i}", BIG, i, label, f", sharding={sharding}")
            for i, (label, sharding) in enumerate(arguments)
        ]
        root = f"ROOT t = ({BIG}, {BIG}) tuple(p0, p1)"
        return self.found_in("replicated", *lines, root, header=", num_partitions=4")

    def test_only_arrays_like_it_count(self):
        whole, split = "{replicated}", "{devices=[4,1]<=[4]}"
        (row,) = self.replicated(("params.a", whole), ("params.b", split))
        self.assertEqual(row["label"], "params.a")
        self.assertEqual(self.replicated(("params.a", whole), ("opt_state.mu.a", split)), [])
        self.assertEqual(self.replicated(("params.a", whole), ("batch", split)), [])

    def test_a_batch_in_the_same_tree_is_not_like_it(self):
        whole, split = "{replicated}", "{devices=[4,1]<=[4]}"
        self.assertEqual(self.replicated(("run.params.w", whole), ("run.observed", split)), [])

    def test_reshard(self):
        row = self.twin("reshard", "tar", saved=14_092_861_440)
        self.assertRegex(row["source"], "model.py:3[2-6]")
        self.assertIn("P('data'", row["fix"])

    def test_zero_1_gathers_its_new_weights_on_purpose(self):
        self.assertEqual(self.findings(MISTAKES / "zero1.tar.gz"), [])

    def test_hosts(self):
        first, other = MISTAKES / "host0.tar.gz", MISTAKES / "host1.tar.gz"
        (row,) = self.found("hosts", other, first, other)
        self.assertEqual(row["source"], "model.py:44")
        self.assertRegex(row["message"], "host0.tar.gz traced another program than .*host1")
        self.assertEqual(self.found("hosts", other, other), [])

    def host(self, name, collective, functions=("step",)):
        for number, function in enumerate(functions):
            stem = f"{name}/module_000{number}.jit_{function}"
            options = {"name": f"jit_{function}", "header": ", num_partitions=2"}
            x = "x = f32[2] parameter(0)"
            self.write(f"{stem}.before_optimizations.txt", module(x, **options))
            self.write(f"{stem}.cpu_after_optimizations.txt", module(x, collective, **options))
        return name

    def test_hosts_with_other_collectives_or_programs(self):
        gather, exchange = (
            "y = f32[4] all-gather(x), dimensions={0}",
            "y = f32[2] all-to-all(x), dimensions={0}",
        )
        (row,) = self.found("hosts", self.host("a", gather), self.host("b", exchange))
        self.assertIn("XLA_FLAGS", row["fix"])
        (row,) = self.found("hosts", "a", self.host("c", gather, ("step", "evaluate")))
        self.assertEqual(row["module"], "jit_evaluate")
        self.host("job/0", gather)
        self.host("job/1", exchange)
        (row,) = self.found("hosts", "job")
        self.assertRegex(row["message"], "job/1 compiled .* than job/0")


class Code(CheckTest):
    def test_upcast(self):
        row = self.twin("upcast", "mlir")
        self.assertEqual(row["source"], "model.py:43")
        self.assertIn("becomes f32 at model.py:37", row["message"])

    def test_a_product_that_asks_for_its_precision_is_left_alone(self):
        def lines(more):
            return [
                parameter("x", "bf16[8192,8192]", 0),
                f"y = bf16[8192,8192] dot(x, x), {PRODUCT}{at(1)}",
                f"w = {BIG} convert(y){at(2)}",
                f"z = {BIG} dot(w, w), {PRODUCT}{more}{at(3)}",
            ]

        self.assertIn("50%", self.found_in("upcast", *lines(""))[0]["message"])
        self.assertEqual(
            self.found_in("upcast", *lines(", operand_precision={highest,highest}")), []
        )

    def test_double_precision(self):
        wide = f"y = f64[8192,8192] convert(x){at(2)}"
        (row,) = self.found_in("upcast", parameter("x", BIG, 0), wide)
        self.assertEqual((row["source"], row["bytes"]), ("model.py:2", 256 * MIB))
        meant = parameter("x", BIG, 0), parameter("t", "f64[]", 1), wide
        self.assertEqual(self.found_in("upcast", *meant), [])

    def test_constant(self):
        (row,) = self.found_in("constant", f"c = f32[4096,1024] constant({{...}}){at(7)}")
        self.assertEqual((row["source"], row["bytes"]), ("model.py:7", 16 * MIB))
        self.assertEqual(self.found_in("constant", parameter("c", "f32[4096,1024]", 0)), [])
        layers = [f"c{i} = f32[1024,1024] constant({{...}}){at(7)}" for i in range(16)]
        self.assertEqual(self.found_in("constant", *layers[:4]), [])
        self.assertIn("of 16 constants", self.found_in("constant", *layers)[0]["message"])

    def test_unrolled(self):
        self.assertIn("96 times", self.twin("unrolled", "mlir")["message"])

    def test_a_map_over_a_tree_is_no_loop_to_scan(self):
        leaves = [parameter(f"p{i}", "f32[8,8]", i) for i in range(80)]
        updates = [f"u{i} = f32[8,8] negate(p{i}){at(5)}" for i in range(80)]
        self.assertEqual(self.found_in("unrolled", *leaves, *updates), [])

    def test_layers_whose_results_have_the_size_of_the_weights(self):
        leaves = [parameter(f"p{i}", "f32[8,8]", i) for i in range(80)]
        layers = [f"x{i + 1} = f32[8,8] dot(x{i}, p{i}), {PRODUCT}{at(5)}" for i in range(80)]
        (row,) = self.found_in("unrolled", *leaves, parameter("x0", "f32[8,8]", 80), *layers)
        self.assertIn("80 times", row["message"])

    def test_callback(self):
        row = self.twin("callback", "mlir")
        self.assertEqual(row["source"], "model.py:41")
        self.assertIn("5000 times", row["message"])

    def test_a_callback_in_a_branch_is_rare(self):
        callees = """prints { p = s32[] parameter(0)
              ROOT c = s32[] custom-call(p), custom_call_target="xla_python_cpu_callback" }
            skips { p = s32[] parameter(0) }
            more { p = s32[] parameter(0) ROOT go = pred[] compare(p, p), direction=EQ }
            body { p = s32[] parameter(0)
              ROOT c = s32[] conditional(p, p, p), branch_computations={prints, skips} }"""
        for body, count in (("prints", 1), ("body", 0)):
            loop = f"y = s32[] while(x), condition=more, body={body}"
            rows = self.found_in("callback", "x = s32[] parameter(0)", loop, callees=callees)
            self.assertEqual(len(rows), count)

    def test_recompile(self):
        for length in range(1, 11):
            self.assertEqual(self.found("recompile", "dump") if length == 10 else [], [])
            shape = f"f32[{length}]"
            lines = parameter("x", shape, 0), f"y = {shape} tanh(x){at(2, 'jit(score)/layer/tanh')}"
            path = f"dump/module_{length:04}.jit_score.before_optimizations.txt"
            self.write(path, module(*lines, name="jit_score"))
        (row,) = self.found("recompile", "dump")
        self.assertRegex(row["message"], r"10 times.*f32\[9\] to f32\[10\]")


class Output(CheckTest):
    def test_a_clean_program_says_only_what_was_checked(self):
        out, err = self.texts("check", MISTAKES / "donation-fixed.mlir.gz")
        self.assertEqual(out, "")
        self.assertRegex(err, "found nothing in jit_train_step with the rules .*donation")
        self.assertRegex(err, "not checked: .*fit, which needs --chip")

    def test_it_says_what_a_bare_module_does_not_tell(self):
        path = self.write("m.hlo", module("x = f32[] parameter(0)"))
        err = self.texts("check", path, "--chip", "v5e")[1].partition("not checked")[2]
        for rule in ("remat", "unrolled", "padding", "recompile", "idle"):
            self.assertIn(f"{rule}, which needs", err)

    def test_the_dearest_is_first(self):
        rows = self.findings(MISTAKES / "donation.mlir.gz", MISTAKES / "remat.mlir.gz")
        self.assertEqual([row["rule"] for row in rows], ["remat", "donation"])

    def test_ignore(self):
        path = MISTAKES / "callback.mlir.gz"
        for place in ("", ":model.py:41", ":model.py", ":*.py:4?", ":jit_epoch"):
            self.assertEqual(self.findings(path, "--ignore", f"callback{place}"), [])
        for other in ("callback:model.py:4", "callback:del.py:41", "donation"):
            self.assertEqual(len(self.findings(path, "--ignore", other)), 1)
        self.assertEqual(
            self.findings(MISTAKES / "donation.tar.gz", "--ignore", "donation:state"), []
        )
        self.assert_refused("did you mean 'callback'", "check", path, "--ignore", "calback")

    def test_what_cannot_be_read_is_no_success(self):
        self.assert_refused("bad.hlo", "check", self.write("bad.hlo", "HloModule m\nENTRY e {"))


class Budgets(CheckTest):
    SMALL, LARGE = MISTAKES / "budget-fixed.tar.gz", MISTAKES / "budget.tar.gz"

    def test_limits(self):
        for key, low, high in (
            ("memory", "2.5GiB", "2.6G"),
            ("flops", "340G", "3.5e11"),
            ("bytes", "7GiB", "9GiB"),
            ("sent", "939524000", "939525000"),
        ):
            (row,) = self.findings(self.SMALL, "--max", f"{key}={low}")
            self.assertEqual(row["rule"], "budget")
            self.assertTrue(row["details"])
            self.assertEqual(self.findings(self.SMALL, "--max", f"{key}={high}"), [])

    def test_bad_limits(self):
        for cause, *words in (
            ("did you mean 'memory'", "--max", "memroy=1G"),
            ("not a limit", "--max", "memory=lots"),
            ("not a limit", "--max", "flops=-1"),
            ("needs --baseline", "--slack", "5%"),
            ("not a share", "--baseline", self.SMALL, "--slack", "5"),
        ):
            self.assert_refused(cause, "check", self.SMALL, *words)

    def test_what_is_sent_is_not_known_before_compiling(self):
        self.assert_refused("not known", "check", MISTAKES / "fit.mlir.gz", "--max", "sent=1T")

    def test_a_saved_baseline_is_as_good_as_the_dump(self):
        notes = self.texts("check", self.SMALL, "--save-baseline", "base.json")[1]
        self.assertIn("saved as base.json", notes)
        self.assertLess((self.folder / "base.json").stat().st_size, 4096)
        rows = self.findings(self.LARGE, "--baseline", "base.json")
        self.assertEqual(rows, self.findings(self.LARGE, "--baseline", self.SMALL))
        self.assertEqual([row["message"][-7:] for row in rows], ["by 25%."] * 4)
        self.assertEqual(self.findings(self.LARGE, "--baseline", "base.json", "--slack", "30%"), [])
        self.assertEqual(self.findings(self.SMALL, "--baseline", "base.json", "--slack", "0"), [])
        self.assertEqual(self.findings(self.SMALL, "--baseline", self.LARGE), [])

    def test_the_line_that_grew_is_named(self):
        def program(name, width):
            lines = [
                parameter("x", "f32[512,512]", 0),
                parameter("w", f"f32[512,{width}]", 1),
                f"h = f32[512,512] dot(x, x), {PRODUCT}{at(1)}",
                f"y = f32[512,{width}] dot(h, w), {PRODUCT}{at(2)}",
            ]
            return self.write(name, module(*lines))

        rows = self.findings(program("b.hlo", 128), "--baseline", program("a.hlo", 64))
        (row,) = (row for row in rows if "flops" in row["message"])
        self.assertEqual((row["source"], row["details"]), ("model.py:2", ["model.py:2: +33.6 M"]))

    def test_baselines_that_cannot_be_compared(self):
        compiled, written = MISTAKES / "donation.tar.gz", MISTAKES / "donation.mlir.gz"
        self.assert_refused("only one is compiled", "check", compiled, "--baseline", written)
        for cause, text in (
            ("newer", '{"xlatool_baseline": 2}'),
            ("must be a number", '{"xlatool_baseline": "1"}'),
            ("damaged", '{"xlatool_baseline": 1, "programs": [{"module": 3}]}'),
            ("b.json:1:1", '// The budget.\n{"xlatool_baseline": 1, "programs": []}'),
            ("none of these", '{"xlatool_baseline": 1, "programs": []}'),
        ):
            self.assert_refused(cause, "check", written, "--baseline", self.write("b.json", text))


class Diff(ToolTest):
    def test_traffic_and_specs(self):
        paths = MISTAKES / "reshard-fixed.tar.gz", MISTAKES / "reshard.tar.gz"
        self.assertIn("traffic: sent by each device +13.1", self.text("diff", *paths, status=1))
        text = self.text("diff", *paths, "--stage", "before", status=1)
        self.assertIn("sharding=P(None, 'data', None)", text)
        self.assertNotIn("sdy.sharding", text)
