"""Modules that are read and printed in pieces, and whose lines resemble each other."""

from harness import ToolTest, module

X = "x = f32[4,4] parameter(0)"


def long_module(count):
    """It is stored in another order than the one in which it runs, and has many computations."""
    callee = "f{0} {{\na{0} = f32[4,4] parameter(0)\nROOT b{0} = f32[4,4] negate(a{0})\n}}\n"
    lines = [f"c{i} = f32[4,4] call(x), to_apply=f{i}" for i in range(count)]
    lines += ["s0 = f32[4,4] abs(x)"]
    for i in range(1, count):
        lines += [f's{i} = f32[4,4] add(c{count - i}, s{i - 1}), metadata={{op_name="n{i % 50}"}}']
    return module(X, *lines, callees="".join(map(callee.format, range(count))))


class LargeModules(ToolTest):
    def test_pieces_give_what_one_core_gives(self):
        self.write("m.hlo", long_module(6000))
        self.output("convert", "m.hlo", "-o", "m.pb")
        text = self.text("convert", "m.hlo", "--to", "hlo", "--jobs", "1")
        self.assertEqual(self.text("convert", "m.pb", "--to", "hlo", "--jobs", "4"), text)
        self.assertIn('add(%c1, %s5998), metadata={op_name="n49"}', text)
        self.assertEqual(text.count(" negate("), 6000)

    def printed_after_many(self, common, *lines):
        """The lines as they are printed, after a hundred that are `common`."""
        many = [f"v{i} = {common}" for i in range(100)]
        self.write("m.hlo", module(X, "n = s32[4,4] parameter(1)", *many, *lines))
        self.write("alone.hlo", module(X, "n = s32[4,4] parameter(1)", *lines))
        printed = [
            [line.strip() for line in self.text("convert", name, "--to", "hlo").splitlines()]
            for name in ("m.hlo", "alone.hlo")
        ]
        self.assertLessEqual(set(printed[1]), set(printed[0]))
        return "\n".join(printed[0])

    def test_a_line_takes_nothing_from_one_that_looks_like_it(self):
        turned = "f32[4,4] transpose(x), dimensions={1,0}"
        named = f'{turned}, metadata={{op_name="a"}}'
        text = self.printed_after_many(
            named,
            f'a = {named}, backend_config="later"',
            f"b = {turned}\n, sharding={{replicated}}",
            f'c = {turned}, metadata={{op_name="a}}" source_line=3}}',
            f"d = {turned}",
        )
        self.assertEqual([text.count(word) for word in ("later", "replicated", "line=3")], [1] * 3)

    def test_defaults_follow_the_operands_and_old_opcodes(self):
        text = self.printed_after_many(
            "pred[4,4] greater-than(x, x)", "a = pred[4,4] less-than(x, x)"
        )
        self.assertEqual(text.count("direction=LT"), 1)
        compare = "pred[4,4] compare({0}, {0}), direction=LT"
        self.printed_after_many(compare.format("x"), "a = " + compare.format("n"))
        self.output("hlo", "verify", "m.hlo")

    def test_names_that_xla_takes_for_equal(self):
        for first, second in ("a", "a.0"), ("a.01", "a.1"), ("a.-0", "a"):
            self.write("m.hlo", module(X, f"{first} = abs(x)", f"{second} = abs({first})"))
            names = [row["name"] for row in self.rows("hlo", "ops", "m.hlo")]
            self.assertEqual(len(set(names)), 3)
            self.assertNotEqual(set(names), {"x", first, second})
