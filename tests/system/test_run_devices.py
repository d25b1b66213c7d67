"""Collectives, and how `run` finds a module's devices. Device d mostly holds [10d, 10d + 1]."""

from harness import DATA, ToolTest, module

ADD = "add {\nx = u32[] parameter(0)\ny = u32[] parameter(1)\nz = add(x, y)\n}\n"
PAIRS = 'frontend_attributes={_xla_send_recv_source_target_pairs="{{0,1},{1,2}}"}'


def own_value(replicas, partitions):
    return [
        "replica = replica-id()" if replicas > 1 else "replica = u32[] constant(0)",
        "partition = partition-id()" if partitions > 1 else "partition = u32[] constant(0)",
        f"count = u32[] constant({partitions})",
        "first = multiply(replica, count)",
        "id = add(first, partition)",
        "ids = u32[2] broadcast(id), dimensions={}",
        "ten = u32[2] constant({10, 10})",
        "base = multiply(ids, ten)",
        "steps = u32[2] iota(), iota_dimension=0",
        "v = add(base, steps)",
    ]


class DevicesTest(ToolTest):
    def write_module(self, *lines, replicas=4, partitions=1, callees=ADD):
        header = f", replica_count={replicas}, num_partitions={partitions}"
        return self.write(
            "m.hlo",
            module(*own_value(replicas, partitions), *lines, header=header, callees=callees),
        )

    def results(self, *lines, **options):
        """Each device's one array, as a list."""
        self.output("run", self.write_module(*lines, **options), "-o", "out.npz")
        texts = [self.text("literal", "show", f"out.npz:partition.{d}.result") for d in range(4)]
        return [[int(n) for n in text.split("{")[1].split("}")[0].split(",")] for text in texts]

    def test_what_the_ids_of_groups_stand_for(self):
        for attributes, firsts in (
            ("replica_groups={{0,1}}", [20, 40, 20, 40]),
            ("replica_groups={{0},{1}}, channel_id=1", [10, 10, 50, 50]),
            ("replica_groups={{0,3},{1,2}}, channel_id=1, use_global_device_ids=true", [30] * 4),
        ):
            results = self.results(
                f"r = u32[2] all-reduce(v), {attributes}, to_apply=add", replicas=2, partitions=2
            )
            self.assertEqual([result[0] for result in results], firsts, attributes)
        swap = "r = u32[2] collective-permute(v), source_target_pairs={{0,1},{1,0}}, channel_id=1"
        self.assertEqual(
            [result[0] for result in self.results(swap, replicas=2, partitions=2)], [10, 0, 30, 20]
        )

    def test_each_collective(self):
        groups = "replica_groups={{1,0},{2,3}}"
        for line, expected in (
            (
                f"u32[4] all-gather(v), {groups}, dimensions={{0}}",
                [[10, 11, 0, 1]] * 2 + [[20, 21, 30, 31]] * 2,
            ),
            (
                f"u32[1] reduce-scatter(v), {groups}, dimensions={{0}}, to_apply=add",
                [[12], [10], [50], [52]],
            ),
            (
                f"u32[2] all-to-all(v), {groups}, dimensions={{0}}",
                [[11, 1], [10, 0], [20, 30], [21, 31]],
            ),
            (
                "u32[2] collective-broadcast(v), replica_groups={{3,0}}",
                [[30, 31], [0, 0], [0, 0], [30, 31]],
            ),
            (
                "u32[2] collective-permute(v), source_target_pairs={{3,0},{1,2}}",
                [[30, 31], [0, 0], [10, 11], [0, 0]],
            ),
        ):
            self.assertEqual(self.results(f"r = {line}"), expected, line)

    def test_all_to_all_of_several_operands(self):
        exchange = "t = (u32[2], u32[2]) all-to-all(v, base), replica_groups={{0,1},{2,3}}"
        self.assertEqual(
            self.results(exchange, "r = get-tuple-element(t), index=1"),
            [[10, 11], [10, 10], [30, 31], [30, 30]],
        )

    def test_ragged_all_to_all(self):
        lines = [
            "out = u32[3] constant({7, 7, 7})",
            "two = u32[2] constant({2, 2})",
            "places = remainder(ids, two)",
            "sizes = u32[2] constant({1, 0})",
            "r = u32[3] ragged-all-to-all(v, out, steps, sizes, places, sizes), "
            "replica_groups={{0,1},{2,3}}",
        ]
        self.assertEqual(self.results(*lines), [[0, 10, 7], [7, 7, 7], [20, 30, 7], [7, 7, 7]])

    def test_collectives_in_the_background(self):
        lines = [
            "a = u32[2] all-reduce-start(v), replica_groups={{0,1},{2,3}}, to_apply=add",
            "b = u32[2] all-reduce-done(a)",
            "c = (u32[2], u32[2]) collective-permute-start(b), source_target_pairs={{2,0}}",
            "d = u32[2] collective-permute-done(c)",
            "e = (u32[2], u32[4]) all-gather-start(d), replica_groups={{0,1},{2,3}}, "
            "dimensions={0}",
            "r = u32[4] all-gather-done(e)",
        ]
        self.assertEqual(self.results(*lines), [[50, 52, 0, 0]] * 2 + [[0, 0, 0, 0]] * 2)

    def test_send_and_recv(self):
        lines = [
            "t = after-all()",
            f"a = (u32[2], u32[], token[]) recv(t), channel_id=1, {PAIRS}",
            f"b = (u32[2], u32[], token[]) send(v, t), channel_id=1, {PAIRS}",
            "c = (u32[2], token[]) recv-done(a), channel_id=1",
            "d = token[] send-done(b), channel_id=1",
            "r = get-tuple-element(c), index=0",
        ]
        self.assertEqual(
            self.results(*lines, replicas=1, partitions=4), [[0, 0], [0, 1], [10, 11], [0, 0]]
        )

    def test_a_deadlock_is_an_error(self):
        callees = (
            ADD + "sum { p = u32[2] parameter(0)\n q = u32[2] all-reduce(p), replica_groups={}, "
            "to_apply=add }\n"
        )
        callees += "same { p = u32[2] parameter(0) }\n"
        path = self.write_module(
            "n = s32[] convert(id)",
            "r = conditional(n, v, v), branch_computations={sum, same}",
            callees=callees,
        )
        self.assert_refused(r"q \(all-reduce\): device 0 waits for a message", "run", path)

    def test_a_value_for_each_device(self):
        rows = self.rows("run", self.write_module(), "--value", "base")
        self.assertEqual(
            [(row["name"], row["max"]) for row in rows],
            [(f"partition.{d}.result", 10 * d) for d in range(4)],
        )
        self.assertEqual(self.row("run", "m.hlo", "--value", "ten")["name"], "result")

    def test_random_arguments_follow_the_sharding(self):
        shardings = ["{devices=[2,2]<=[4] last_tile_dim_replicate}", "{mesh['x'=2,'y'=2], [{'y'}]}"]
        lines = [
            f"p{i} = f32[8] parameter({i}), sharding={text}" for i, text in enumerate(shardings)
        ]
        path = self.write(
            "m.hlo",
            module(*lines, "t = tuple(p0, p1)", header=", is_scheduled=true, num_partitions=4"),
        )
        means = [row["mean"] for row in self.rows("run", path, "--random", "1")]
        self.assertEqual([means[::2].index(mean) for mean in means[::2]], [0, 0, 2, 2])
        self.assertEqual([means[1::2].index(mean) for mean in means[1::2]], [0, 1, 0, 1])

    def test_whole_arrays_for_a_module_that_is_not_partitioned(self):
        snapshot = DATA / "run/jax/nested.before.hlo_unoptimized_snapshot.pb.gz"
        row = self.row("run", snapshot, "--random", "1")
        self.assertEqual((row["name"], row["shape"]), ("result", "f32[2,6]"))
        self.assertAlmostEqual(row["mean"], 0, places=6)

    def test_the_snapshot_of_one_device_is_not_enough(self):
        snapshot = DATA / "run/jax/a2a.after.hlo_unoptimized_snapshot.pb.gz"
        self.output("convert", snapshot, "--as", "HloSnapshot", "--allow-loss", "-o", "one.pb")
        self.assert_refused("runs on 4 devices, but has the arguments of only one", "run", "one.pb")

    def test_a_nan_is_followed_to_its_device(self):
        lines = [
            "x = f32[2] convert(v)",
            "limit = f32[2] constant({25, 25})",
            "room = subtract(limit, x)",
            "root = sqrt(room)",
            "far = f32[2] collective-permute(root), source_target_pairs={{3,1}}",
            "r = f32[2] all-reduce(far), replica_groups={}, to_apply=add",
        ]
        origin = self.row(
            "run",
            self.write_module(*lines, callees=ADD.replace("u32", "f32")),
            "--trace",
            "nan",
            status=1,
        )["origin"]
        self.assertEqual(
            (origin["instruction"], origin["device"], origin["index"]), ("root", 3, [0])
        )
