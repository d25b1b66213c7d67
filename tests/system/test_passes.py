"""`diff` and `hlo extract` on dumps that are written by hand."""

from harness import DATA, ToolTest, module

X = "x = f32[4] parameter(0)"


class Passes(ToolTest):
    def stage(self, name, *lines, folder="d"):
        self.write(f"{folder}/module_0001.m.{name}.txt", module(X, *lines))

    def test_what_each_pass_changed(self):
        self.stage("before_optimizations", "a = f32[4] negate(x)", "ROOT b = f32[4] negate(a)")
        self.stage(
            "0000.simplify.after_pipeline-start.before_algsimp",
            "a = f32[4] negate(x)",
            "ROOT b = f32[4] negate(a)",
        )
        self.stage("0001.simplify.after_algsimp.before_dce", "ROOT b = f32[4] abs(x)")
        self.stage("cpu_after_optimizations", "b = f32[4] abs(x)", "ROOT c = f32[4] copy(b)")
        out = self.texts("diff", "d", status=1)[0]
        self.assertRegex(out, r"algsimp.*\+1 abs.*-2 negate(?s:.*)last passes.*\+1 copy")
        self.assertIn('"pass": "algsimp"', self.texts("diff", "d", "--json", status=1)[0])

    def test_flags_and_programs_of_one_side(self):
        for folder, flag in ("a", "xla_cpu_fast: true"), ("b", "xla_dump_to: 'b'"):
            self.stage("before_optimizations", "ROOT b = f32[4] abs(x)", folder=folder)
            self.write(f"{folder}/module_0001.m.debug_options", flag)
        self.write("b/module_0002.other.before_optimizations.txt", module(X, name="other"))
        out = self.texts("diff", "a", "b", status=1)[0]
        self.assertIn("debug_options: - xla_cpu_fast: true\n", out)
        self.assertIn("other (2): only in b", out)
        self.assertNotIn("xla_dump_to", out)
        self.assert_refused("--exact compares files", "diff", "a", "b", "--exact")


class Extracts(ToolTest):
    def test_donation_follows_the_instruction(self):
        text = self.text("hlo", "extract", DATA / "hlo/annotations.hlo", "sum")
        self.assertIn("input_output_alias={ {}: (0, {}, may-alias) }", text)
        self.assertIn("buffer_donor={ (1, {0}), (1, {1}) }", text)

    def test_backend_configs_are_scrubbed_or_listed(self):
        config = '{"known_trip_count":{"n":"3","unit":"steps"},"owner":"acme"}'
        lines = [
            f"n = f32[4] negate(x), backend_config={config}",
            'ROOT k = f32[4] custom-call(n), custom_call_target="mine", '
            'backend_config="kernel source"',
        ]
        words = "hlo", "extract", self.write("m", module(X, *lines)), "--anonymize"
        out, err = self.texts(*words)
        self.assertNotRegex(out, "acme|kernel source|mine")
        self.assertIn("steps", err)
        out, err = self.texts(*words, "--keep", "mine")
        self.assertIn("kernel source", out)
        self.assertIn("mine: kernel source", err)
