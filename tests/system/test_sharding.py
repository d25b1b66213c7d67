"""`sharding`, and the time of collectives in `cost`."""

import json
import lzma
import sys

from harness import DATA, ROOT, ToolTest, module
from profiles import Plane, space

sys.path.append(str(ROOT / "tests/bench"))
import sharded_step  # noqa: E402

KIB, MIB, GIB = 2**10, 2**20, 2**30
EXAMPLE = ROOT / "docs/examples/sharded.tar.gz"
ADD = "add { a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) }\n"
MESH = 'frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["dp"=4, "one"=1, "tp"=2]>}}'
GLOBAL = "channel_id=1, use_global_device_ids=true"
SQUARE = "f32[512,512]"  # 1 MiB.
MATRICES = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def sdy(dims):
    """`dims` is Shardy's list, with single quotes."""
    return f"<@mesh, [{dims}]>".replace("'", '\\"')


def spec(dims):
    return f'frontend_attributes={{xla.sdy.sharding="#sdy.sharding{sdy(dims)}"}}'


def at(line, op="op"):
    return f'metadata={{op_name="{op}" source_file="m.py" source_line={line}}}'


def argument(name, number, dims, shape=SQUARE):
    return f'{name} = {shape} parameter({number}), {spec(dims)}, metadata={{op_name="{name}"}}'


def constraint(name, operand, dims, line):
    call = f'custom-call({operand}), custom_call_target="Sharding"'
    return f"{name} = {SQUARE} {call}, {spec(dims)}, {at(line)}"


def whole(*lines, callees=ADD):
    return module(*lines, header=f", num_partitions=8, {MESH}", callees=callees)


def compiled(*lines, devices=8, callees=ADD):
    header = f", is_scheduled=true, num_partitions={devices}"
    return module(*lines, header=header, callees=callees)


class ShardingTest(ToolTest):
    def ask(self, text, *words, command="sharding"):
        return self.row(command, self.write("m.hlo", text), *words)

    def dump(self, before, after):
        self.write("dump/module_0001.m.before_optimizations.txt", before)
        self.write("dump/module_0001.m.gpu_after_optimizations.txt", after)
        return "dump"

    def columns(self, rows, *keys):
        return [tuple(row[key] for key in keys) for row in rows]


class Propagation(ShardingTest):
    def results(self, row):
        return [array["spec"] for array in row["arrays"] if array["name"].startswith("result")]

    def test_results_lie_as_real_shardy_puts_them(self):
        cases = json.loads(lzma.decompress((DATA / "shardy/propagation.json.xz").read_bytes()))
        self.assertGreater(len(cases), 100)
        for name, (text, specs) in cases.items():
            with self.subTest(name):
                row = self.row("sharding", self.write("m.mlir", text))
                self.assertEqual(self.results(row), specs)

    def test_a_custom_call_follows_its_own_rule(self):
        rule = "#sdy.op_sharding_rule<([i, j], [j, z_1])->([z_1, i]) {i=512, j=512, z_1=512}"
        call = 'custom-call(x, w), custom_call_target="CustomSPMDPartitioning"'
        stated = f'frontend_attributes={{xla.sdy.sharding_rule="{rule} reduction={{j}}, custom>"}}'
        arguments = argument("x", 0, "{'dp'}, {'tp'}"), argument("w", 1, "{'tp'}, {}")
        row = self.ask(whole(*arguments, f"y = {SQUARE} {call}, {stated}"))
        self.assertEqual((self.results(row), row["clashes"]), ([[[], ["dp"]]], []))
        without_rule = self.ask(whole(*arguments, f"y = ({SQUARE}, f32[512]) {call}"))
        self.assertEqual(self.results(without_rule), [[["dp"], ["tp"]], [["dp"]]])

    def test_an_unknown_call_needs_its_operand_whole(self):
        call = f'y = {SQUARE} custom-call(t), custom_call_target="mine", {at(2)}'
        row = self.ask(whole(argument("x", 0, "{'dp'}, {}"), f"t = {SQUARE} tanh(x)", call))
        self.assertEqual(self.results(row), [[[], []]])
        self.assertEqual(row["clashes"][0]["to"]["spec"], "P(None, None)")

    def test_a_barrier_stops_it_and_a_group_carries_it(self):
        def call(name, operand, target, attribute):
            stated = f'custom_call_target="xla.sdy.{target}", frontend_attributes={{{attribute}}}'
            return f"{name} = {SQUARE} custom-call({operand}), {stated}"

        x = argument("x", 0, "{'dp'}, {}")
        for direction, expected in (0, []), (1, ["dp"]):
            way = f'xla.sdy.allowed_direction="{direction} : i32"'
            row = self.ask(whole(x, call("y", "x", "PropagationBarrier", way)))
            self.assertEqual(self.results(row), [[expected, []]])
        group = "ShardingGroup", 'xla.sdy.sharding_group_id="0 : i64"'
        lines = call("g", "x", *group), f"y = {SQUARE} parameter(1)", call("h", "y", *group)
        self.assertEqual(self.results(self.ask(whole(x, *lines))), [[["dp"], []]])

    def test_gspmd_with_an_open_dimension_and_a_manual_region(self):
        def call(name, shape, operand, target, sharding):
            stated = f'custom_call_target="{target}", sharding={sharding}'
            return f"{name} = {shape} custom-call({operand}), {stated}"

        rows = "{devices=[4,1,2]<=[8] last_tile_dim_replicate}"
        x = f"x = {SQUARE} parameter(0), sharding={{devices=[4,2]<=[8]}}"
        is_open = ', backend_config="unspecified_dims=[1]"'
        region = (
            call("a", SQUARE, "x", "Sharding", rows),
            call("b", "f32[128,512]", "a", "SPMDFullToShardShape", "{manual}"),
            call("c", SQUARE, "b", "SPMDShardToFullShape", rows),
            f"d = {SQUARE} tanh(c)",
        )
        for lines, copies in ([region[0] + is_open, f"d = {SQUARE} tanh(a)"], 1), (region, 2):
            row = self.ask(module(x, *lines, header=", num_partitions=8"))
            self.assertEqual((row["mesh"], row["arrays"][-1]["copies"]), (None, copies))
        lines = (
            x,
            f"t = {SQUARE} tanh(x), sharding={{devices=[4,2]<=[8]}}",
            call("a", SQUARE, "t", "Sharding", rows),
        )
        (clash,) = self.ask(module(*lines, header=", num_partitions=8"))["clashes"]
        specs = clash["from"]["spec"], clash["to"]["spec"]
        self.assertEqual(specs, ("{devices=[4,2]<=[8]}", rows))

    def test_what_may_not_get_a_sharding_is_replicated(self):
        flags = "allow_spmd_sharding_propagation_to_"
        header = f", {flags}parameters={{false,false}}, {flags}output={{false,true}}"
        lines = argument("x", 0, "{'dp'}, {}"), f"y = {SQUARE} parameter(1)", "z = add(x, y)"
        text = module(*lines, "r = tuple(z, z)", header=f"{header}, num_partitions=8, {MESH}")
        self.assertEqual([array["copies"] for array in self.ask(text)["arrays"]], [2, 8, 8, 2])


class Arrays(ShardingTest):
    def test_specs_are_as_the_user_wrote_them(self):
        row = self.ask(
            whole(
                argument("a", 0, "{'tp', 'dp'}, {}"),
                argument("b", 1, "{'one'}, {'dp':(2)2}"),
                argument("c", 2, "{'dp', 'one', 'tp'}", "f32[20]"),
            )
        )
        self.assertEqual(row["mesh"], {"dp": 4, "one": 1, "tp": 2})
        self.assertEqual(
            self.columns(row["arrays"][:3], "label", "spec", "bytes_per_device", "copies"),
            [
                ("a", [["tp", "dp"], []], MIB // 8, 1),
                ("b", [["one"], ["dp:(2)2"]], MIB // 2, 4),
                ("c", [["dp", "one", "tp"]], 12, 1),
            ],
        )

    def test_large_replicated_arrays_come_first(self):
        arguments = (
            argument("step", 0, "", "s32[]"),
            argument("split", 1, "{'dp'}, {}", "f32[4096,512]"),
            argument("copied", 2, "{}, {}"),
        )
        text = self.text("sharding", self.write("m.hlo", whole(*arguments)))
        self.assertRegex(text, r"(?s)8  P\(None, None\) .* copied\n.* split\n.* step\n")

    def test_a_compiled_module_alone_has_no_names_and_guesses_no_result(self):
        lines = (
            "x = f32[2,4] parameter(0), sharding={devices=[4,2]0,2,4,6,1,3,5,7}",
            "y = f32[2,4] parameter(1), sharding={devices=[4,2]0,7,4,6,1,3,5,2}",
            "r = tuple(x, y)",
        )
        header = ", is_scheduled=true, input_output_alias={ {0}: (0, {}, may-alias) }"
        row = self.ask(module(*lines, header=header))
        self.assertEqual((row["devices"], row["mesh"], row["sent_bytes"]), (8, None, 0))
        self.assertEqual(
            self.columns(row["arrays"], "shape", "spec", "copies", "predicted"),
            [("f32[8,8]", None, 1, False)] * 2
            + [("f32[8,8]", None, 1, True), (None, None, None, False)],
        )

    def test_the_compiler_overrules_the_prediction(self):
        before = whole(argument("x", 0, "{'dp'}, {}"), f"y = {SQUARE} tanh(x)")
        after = compiled(
            "x = f32[128,512] parameter(0)", "y = f32[512,256] iota(), iota_dimension=0"
        )
        arrays = self.row("sharding", self.dump(before, after))["arrays"]
        self.assertEqual(self.columns(arrays, "spec", "copies"), [([["dp"], []], 2), (None, 4)])

    def test_a_bad_sharding_is_refused(self):
        for dims, cause in (
            ("{'xx'}, {}", "no such axis"),
            ("{'dp'}, {'dp':(1)2}", "uses an axis twice"),
            ("{'dp':(1)3}, {}", "does not divide"),
        ):
            path = self.write("m.hlo", whole(argument("x", 0, dims)))
            self.assert_refused(f"m.hlo: 'x': .*{cause}", "sharding", path)


class Traffic(ShardingTest):
    def test_bytes_of_each_kind_in_each_notation(self):
        mesh = "mesh['axis_0'=2,'axis_1'=4], device_ids=([4,2]T(1,0)) {'axis_1'}"
        after = compiled(
            "x = f32[256] parameter(0)",
            f"a = f32[1024] all-gather(x), dimensions={{0}}, {GLOBAL}, replica_groups={mesh}",
            f"b = f32[256] all-reduce(x), to_apply=add, {GLOBAL}, replica_groups=[4,2]<=[8]",
            f"c = f32[32] reduce-scatter(x), dimensions={{0}}, to_apply=add, {GLOBAL}, "
            "replica_groups={{0,1,2,3,4,5,6,7}}",
            "d = f32[256] all-to-all(x), dimensions={0}, channel_id=2, "
            "replica_groups={{0,2},{4,6},{1,3},{5,7}}",
            "e = f32[256] collective-permute(x), channel_id=3, source_target_pairs={{0,1},{2,3}}",
            "f = f32[256] collective-permute(x), channel_id=4, source_target_pairs={{0,0}}",
            "g = f32[256] all-reduce(x), to_apply=add, channel_id=5, replica_groups={}",
        )
        row = self.row("sharding", self.dump(whole(argument("x", 0, "{}", "f32[256]")), after))
        self.assertEqual(
            self.columns(row["collectives"], "kind", "axes", "group_size", "sent_bytes"),
            [
                ("all-gather", ["dp"], 4, 3 * KIB),
                ("all-reduce", ["tp"], 2, KIB),
                ("reduce-scatter", ["dp", "tp"], 8, 896),
                ("all-to-all", ["dp"], 2, 512),
                ("collective-permute", ["tp"], None, KIB),
                ("collective-permute", [], None, 0),
                ("all-reduce", ["dp", "tp"], 8, 1792),
            ],
        )
        self.assertEqual(row["sent_bytes"], sum(one["sent_bytes"] for one in row["lines"]))

    def summed(self, size):
        total = f"r = f32[{size}] all-reduce(y), to_apply=add, {GLOBAL}, replica_groups=[4,2]<=[8]"
        return compiled(f"x = f32[{size}] parameter(0)", f"y = f32[{size}] sine(x), {at(3)}", total)

    def test_diff_gives_the_change_in_all(self):
        paths = self.write("a.hlo", self.summed(256)), self.write("b.hlo", self.summed(1024))
        self.assertEqual(self.row("diff", *paths, status=1)["traffic"]["sent_bytes"], 3 * KIB)

    def test_a_guessed_line_is_marked(self):
        (collective,) = self.ask(self.summed(256))["collectives"]
        self.assertEqual((collective["source"], collective["source_is_inferred"]), ("m.py:3", True))

    def test_an_asynchronous_pair_is_one_and_tells_whether_it_overlaps(self):
        def pair(name, *between, config=""):
            start = f"{name} = f32[8] all-reduce-start(x), to_apply=add, {GLOBAL}, "
            start += f"replica_groups=[1,8]<=[8]{config}"
            return start, *between, f"{name}_done = f32[8] all-reduce-done({name})"

        blocks = ', backend_config={"collective_backend_config":{"is_sync":true}}'
        lines = *pair("u", "t = tanh(x)"), *pair("v"), *pair("w", "s = tanh(x)", config=blocks)
        row = self.ask(compiled("x = f32[8] parameter(0)", *lines))
        self.assertEqual(
            self.columns(row["collectives"], "instruction", "kind", "overlapped"),
            [("u", "all-reduce", True), ("v", "all-reduce", False), ("w", "all-reduce", False)],
        )

    def test_the_copies_in_a_tpus_fusions_are_one_collective(self):
        gather = f"f32[64] all-gather(p), dimensions={{0}}, {GLOBAL}, replica_groups=[1,8]<=[8]"
        callees = "".join(f"{f} {{ p = f32[8] parameter(0) g = {gather} }}\n" for f in "fg")
        steps = [f"{f}1 = f32[64] fusion(x), kind=kCustom, calls={f}" for f in "fg"]
        row = self.ask(compiled("x = f32[8] parameter(0)", *steps, callees=callees))
        self.assertEqual(
            self.columns(row["collectives"], "instruction", "sent_bytes", "cause", "overlapped"),
            [("f1", 224, "argument", None)],
        )

    def test_an_unknown_loop_and_a_branch_are_marked(self):
        reduce = f"f32[8] all-reduce(p), to_apply=add, {GLOBAL}, replica_groups=[1,8]<=[8]"
        callees = ADD + "".join(f"{f} {{ p = f32[8] parameter(0) r = {reduce} }}\n" for f in "bl")
        callees += "t { p = f32[8] parameter(0) c = pred[] constant(true) }\n"
        callees += "n { p = f32[8] parameter(0) }\n"
        text = compiled(
            "x = f32[8] parameter(0)",
            "c = pred[] parameter(1)",
            "w = f32[8] while(x), condition=t, body=b",
            "i = f32[8] conditional(c, w, w), true_computation=l, false_computation=n",
            callees=callees,
        )
        row = self.ask(text, "--chip", "h100")
        rows = self.columns(row["collectives"], "runs", "in_unknown_loop")
        self.assertEqual(rows, [(1, True), (1, False)])
        self.assertAlmostEqual(row["step"]["within_host_seconds"] * 450e9, 56)
        self.assertRegex(" ".join(row["notes"]), "all branches.*trip count is not known")


class Causes(ShardingTest):
    def test_a_real_step(self):
        row = self.row("sharding", EXAMPLE)
        lines = self.columns(row["lines"], "source", "kind", "cause", "because", "sent_bytes")
        # Each of 8 layers moves 256 MiB forwards, again in the recomputation, and backwards.
        moved = "collective-permute", "reshard", ["sharded.py:18", "sharded.py:20"], 6 * GIB
        self.assertIn(("sharded.py:19", *moved), lines)
        gathered = "all-gather", "argument", ["params['layers']['up']"], 384 * MIB
        self.assertIn(("sharded.py:17", *gathered), lines)
        self.assertTrue(all(one["because"] for one in row["collectives"]))
        advice = {"at": "sharded.py:20", "spec": "P('data', 'model')", "was": "P('model', 'data')"}
        self.assertEqual([clash["try"] for clash in row["clashes"][:2]], [advice] * 2)
        self.assertLessEqual(len(self.text("sharding", EXAMPLE).splitlines()), 32)

    def test_before_compiling_it_has_clashes_and_no_total(self):
        row = self.row("sharding", EXAMPLE, "--stage", "before")
        self.assertEqual((row["sent_bytes"], row["collectives"]), (None, []))
        self.assertEqual(row["clashes"][0]["try"]["at"], "sharded.py:20")
        out, err = self.texts("sharding", self.write("m.hlo", whole(argument("x", 0, "{}, {}"))))
        self.assertNotIn("no collectives", out)
        self.assertIn("Not looked at: the collectives that the compiler adds", err)

    def test_without_the_first_stage_it_says_what_is_missing(self):
        self.unpack(EXAMPLE)
        next(self.folder.glob("*before*")).unlink()
        row = self.row("sharding", ".")
        self.assertEqual({one["axes"] for one in row["collectives"]}, {None})
        causes = {one["cause"]: bool(one["because"]) for one in row["collectives"]}
        self.assertEqual(causes, {"argument": True, "reduction": False, "reshard": False})
        self.assertIn("before_optimizations", row["notes"][0])

    def test_what_the_user_wrote_is_explicit(self):
        reduce = f"f32[8] all-reduce(x), to_apply=add, {GLOBAL}, replica_groups=[1,8]<=[8]"
        x = "x = f32[8] parameter(0)"
        after = compiled(
            x,
            f"a = {reduce}, {at(1, 'jit(f)/shard_map/psum_invariant')}",
            f"b = {reduce}, {at(2, 'mine')}",
            f"c = {reduce}, {at(3, 'jit(f)/reduce_sum')}",
            "d = f32[8] all-reduce(x), to_apply=add",
        )
        row = self.row("sharding", self.dump(whole(x, f"b = {reduce}, {at(2, 'mine')}"), after))
        causes = [one["cause"] for one in row["collectives"]]
        self.assertEqual(causes, ["explicit", "explicit", "reduction", "explicit"])

    def test_a_collective_that_was_not_expected_names_the_splits_of_its_line(self):
        before = whole(
            argument("x", 0, "{'dp'}, {}"),
            argument("y", 1, "{}, {'tp'}"),
            f"z = add(x, y), {at(1)}",
        )
        after = compiled(
            "x = f32[128,512] parameter(0)",
            "y = f32[512,256] parameter(1)",
            "t = tanh(y)",
            f"z = f32[512,256] all-to-all(t), dimensions={{0}}, channel_id=1, "
            f"replica_groups=[4,2]<=[8], {at(1)}",
        )
        (one,) = self.row("sharding", self.dump(before, after))["collectives"]
        self.assertEqual((one["cause"], one["because"]), ("reshard", ["y"]))

    def test_an_all_reduce_that_only_picks_a_row_is_a_reshard(self):
        row = f"r = f32[1,512] slice(x), slice={{[5:6], [0:512]}}, {at(1)}"
        after = compiled(
            "x = f32[128,512] parameter(0)",
            row,
            f"s = f32[1,512] all-reduce(r), to_apply=add, {GLOBAL}, "
            f"replica_groups=[2,4]<=[4,2]T(1,0), {at(1)}",
        )
        for dims, expected in ("{'dp'}, {}", ("reshard", ["x"])), ("{'?'}, {}", ("reduction", [])):
            answer = self.row("sharding", self.dump(whole(argument("x", 0, dims), row), after))
            self.assertEqual(self.columns(answer["collectives"], "cause", "because"), [expected])
        self.assertIn("what set the shardings", answer["skipped"][0])


class Advice(ShardingTest):
    def advice(self, *lines):
        text = self.text("sharding", self.write("m.hlo", whole(*lines)))
        return next(
            line.strip() for line in text.splitlines() if line.startswith(("    t", "    n"))
        )

    def test_the_odd_one_out_is_changed(self):
        advice = self.advice(
            argument("x", 0, "{'dp'}, {}"),
            argument("odd", 1, "{}, {'dp'}"),
            f"s = add(x, odd), {at(1)}",
            constraint("c", "s", "{'dp'}, {}", 2),
        )
        self.assertEqual(
            advice, "try P('dp', None) for the argument odd, in place of P(None, 'dp')"
        )

    def test_a_result(self):
        marker = f'r = {SQUARE} custom-call(t), custom_call_target="xla.sdy.FuncResultSharding"'
        lines = argument("x", 0, "{'dp'}, {}"), f"t = tanh(x), {at(1)}"
        advice = self.advice(*lines, f"{marker}, {spec('{}, {}')}")
        self.assertIn("try P('dp', None) in the out_shardings of result", advice)

    def test_a_manual_region(self):
        def boundary(name, shape, operand, target, key):
            stated = f'xla.sdy.{key}_shardings="#sdy.sharding_per_value<[{sdy("{}, {<dp>}")}]>"'
            stated = stated.replace("<dp>", '\\"dp\\"')
            stated += ',xla.sdy.manual_axes="#sdy<manual_axes{\\"dp\\"}>"'
            call = f'custom-call({operand}), custom_call_target="xla.sdy.{target}"'
            return f"{name} = {shape} {call}, frontend_attributes={{{stated}}}, {at(7)}"

        advice = self.advice(
            argument("x", 0, "{'dp'}, {}"),
            constraint("c", "x", "{'dp'}, {}", 1),
            boundary("a", "f32[512,128]", "c", "GlobalToLocalShape", "in"),
            boundary("b", SQUARE, "a", "LocalToGlobalShape", "out"),
        )
        self.assertIn("try P('dp', None) in the specs of the shard_map at m.py:7", advice)

    def test_a_crossed_split_moves_to_another_dimension_or_goes(self):
        x = argument("x", 0, "{'dp'}, {}")
        self.assertIn("try P(None, 'dp') for", self.advice(x, "r = reverse(x), dimensions={0}"))
        advice = self.advice(x, "r = reverse(x), dimensions={0,1}")
        self.assertRegex(advice, r"try P\(None, None\) .* each device then holds more")

    def test_a_spec_has_the_names_of_its_own_mesh(self):
        other = constraint("c", "t", "{}, {'all'}", 2).replace("@mesh", "@flat")
        text = whole(argument("x", 0, "{'dp'}, {}"), constraint("t", "x", "{'dp'}, {}", 1), other)
        (clash,) = self.ask(text.replace("]>}}", ']>, flat = #sdy.mesh<["all"=8]>}}', 1))["clashes"]
        self.assertEqual(clash["to"]["spec"], "P(None, 'all')")

    def test_a_change_that_only_shifts_the_move_is_not_proposed(self):
        rows, columns = "{'dp'}, {}", "{}, {'dp'}"
        lines = [argument("c0", 0, rows)]
        for i, dims in enumerate([rows, rows, columns, columns, columns]):
            lines.append(constraint(f"c{i + 1}", f"c{i}", dims, i + 1))
        self.assertIn("no change of one spec", self.advice(*lines))


class Time(ShardingTest):
    def gather(self, groups, devices=32):
        size = int(groups.split("]")[0].split(",")[1])
        line = f"g = f32[{size},1000000] all-gather(x), dimensions={{0}}, {GLOBAL}"
        x = "x = f32[1,1000000] parameter(0)"
        return compiled(x, f"{line}, replica_groups={groups}", devices=devices)

    def test_within_a_host_and_between_hosts(self):
        for groups, within, between in (
            ("[4,8]<=[32]", 7, 0),
            ("[8,4]<=[4,8]T(1,0)", 0, 3),
            ("[1,32]<=[32]", 28, 3),
        ):
            text = self.gather(groups)
            for command in "sharding", "cost":
                row = self.ask(text, "--chip", "h100", command=command)
                for times in row["step"], row["collectives"][0]:
                    self.assertAlmostEqual(times["within_host_seconds"], within * 4e6 / 450e9)
                    self.assertAlmostEqual(times["between_hosts_seconds"], between * 4e6 / 50e9)
            self.assertEqual(
                (row["bound"], row["least_seconds"]), ("network", times["least_seconds"])
            )

    def test_a_pod_is_one_host_and_missing_figures_are_named(self):
        text = self.gather("[1,32]<=[32]")
        step = self.ask(text, "--chip", "v5e")["step"]
        self.assertAlmostEqual(step["least_seconds"], 31 * 4e6 / 200e9)
        self.assertIn("depends on the site", self.ask(text, "--chip", "a100")["notes"][0])
        self.assertIn("not confirmed", self.ask(text, "--chip", "l4")["notes"][0])
        row = self.ask(text, "--chip", "h100-pcie")
        self.assertEqual((row["chip"], "links of h100-pcie" in row["notes"][0]), (None, True))

    def test_the_mfu_leaves_out_what_is_computed_again(self):
        large = "bf16[8192,8192]"
        again = at(2, "transpose(jvp())/checkpoint/rematted_computation/dot_general")
        lines = f"a = {large} dot(x, x), {MATRICES}", f"b = {large} dot(a, x), {MATRICES}, {again}"
        row = self.ask(
            compiled(f"x = {large} parameter(0)", *lines), "--chip", "h100", command="cost"
        )
        self.assertEqual(row["step"]["bound"], "compute")
        self.assertAlmostEqual(row["step"]["best_mfu"], 0.5)

    def test_an_all_reduce_that_will_be_scattered_counts_half(self):
        reduce = f"r = f32[800] all-reduce(x), to_apply=add, {GLOBAL}, replica_groups=[1,8]<=[8]"
        lines = "x = f32[800] parameter(0)", "i = s32[] parameter(1)", reduce
        part = "s = f32[100] dynamic-slice(r, i), dynamic_slice_sizes={100}"
        text = module(*lines, part, header=", num_partitions=8", callees=ADD)
        row = self.ask(text.replace("ENTRY main", "ENTRY main_spmd"), "--chip", "h100")
        self.assertAlmostEqual(row["step"]["within_host_seconds"] * 450e9, row["sent_bytes"] / 2)

    def test_thousands_of_devices(self):
        sharded_step.write_dump(self.folder / "dump", 4096)
        row = self.row("sharding", "dump", "--chip", "h100")
        self.assertEqual(row["mesh"], {"data": 1024, "model": 4})
        blocks = sharded_step.LAYERS * sharded_step.PASSES
        (clash,) = row["clashes"]
        self.assertEqual(clash["sent_bytes"], blocks * 8192 * 53248 * 2 * 3 // 4)
        self.assertEqual(
            clash["from"]["set_by"] + clash["to"]["set_by"], ["model.py:1", "model.py:3"]
        )


class Profiles(ShardingTest):
    TEXT = compiled(
        "x = f32[1000000] parameter(0)",
        f"start = f32[1000000] all-reduce-start(x), to_apply=add, {GLOBAL}, "
        "replica_groups=[4,2]<=[8]",
        "tanh = tanh(x)",
        "done = f32[1000000] all-reduce-done(start)",
        f"lost = f32[1000000] all-reduce(done), to_apply=add, {GLOBAL}, replica_groups=[4,2]<=[8]",
    )

    def profile(self, *planes):
        path = self.write("m.hlo", self.TEXT)
        proto = self.output("convert", path, "--to", "pb", "--as", "HloProto")
        return self.write("p.xplane.pb", space({"m(1)": proto}, *planes))

    def measured(self, row):
        keys = "measured_seconds", "exposed_seconds", "bytes_per_second"
        seconds, exposed, rate = (row["collectives"][0][key] for key in keys)
        return round(seconds * 1e6), round(exposed * 1e6), round(rate / 1e9)

    def test_on_gpus(self):
        def ran(name, start, duration, kernel):
            return kernel, start, duration, {"hlo_op": name, "hlo_module": "m", "program_id": 1}

        planes = [
            Plane(f"/device:GPU:{device}")
            .line("Stream #1(Compute)", ran("tanh", 10, 30, "tanh"))
            .line("Stream #2(Compute)", ran("start", 0, duration, "ncclDevKernel_AllReduce"))
            for device, duration in enumerate([80, 120])
        ]
        path = self.profile(*planes)
        for words in (path,), ("m.hlo", "--profile", path):
            row = self.row("sharding", *words)
            self.assertEqual(self.measured(row), (100, 70, 40))
            self.assertIsNone(row["collectives"][1]["measured_seconds"])
            self.assertIn("the time of 1 collective", row["skipped"][0])
        self.assertIn("compute did not hide 70.0 us", self.text("sharding", path))
        other = self.write("other.hlo", self.TEXT.replace("1000000", "8"))
        self.assertIn("did not run", self.row("sharding", other, "--profile", path)["skipped"][0])
        self.assert_refused("there is no profile", "sharding", other, "--profile", other)

    def test_on_a_tpu_it_lasts_from_the_start_to_the_end(self):
        plane = Plane("/device:TPU:0")
        for name in "start", "tanh", "done":
            plane.kind(name, name, program_id=1)
        plane.line("XLA Ops", ("start", 0, 1), ("tanh", 1, 29), ("done", 30, 20))
        self.assertEqual(self.measured(self.row("sharding", self.profile(plane))), (50, 21, 80))
