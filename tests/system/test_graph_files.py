"""Graphs and import flags as TensorFlow's own tools and tests have them."""

from harness import ToolTest

GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: -1 } dim { size: 3 } } } } }
node { name: "w" op: "Const" attr { key: "value" value { tensor {
  dtype: DT_FLOAT tensor_shape {} float_val: 2 } } } }
node { name: "y" op: "Mul" input: "x" input: "w" }
"""


def meta_graph(tag, graph=GRAPH):
    return f'meta_info_def {{ tags: "{tag}" }} graph_def {{ {graph} }}'


class GraphFiles(ToolTest):
    def setUp(self):
        super().setUp()
        self.write("g.pbtxt", GRAPH)

    def config(self, *words):
        row = self.row("import-config", *words)
        return [(one["name"], one["dtype"], one["shape"]) for one in row["inputs"]], row["outputs"]

    def test_a_meta_graph(self):
        self.output(
            "convert", self.write("m.pbtxt", meta_graph("train")), "--to", "pb", "-o", "m.meta"
        )
        for path in "m.pbtxt", "m.meta":
            self.assertEqual(self.row("info", path)["message"], "tensorflow.MetaGraphDef")
            self.assertEqual(self.config("--graph", path), ([("x", "DT_FLOAT", [-1, 3])], ["y"]))
            self.assertEqual(self.row("literal", "stats", f"{path}:w")["max"], 2)

    def test_a_graph_without_versions_is_whole(self):
        self.output("convert", "g.pbtxt", "-o", "g.pb")
        self.assertNotIn("cut short", self.texts("info", "g.pb")[1])

    def test_tags_pick_the_graph(self):
        graphs = meta_graph("train"), meta_graph("serve", GRAPH.replace('"y"', '"z"'))
        model = self.write(
            "saved_model.pbtxt", "".join(f"meta_graphs {{ {one} }}" for one in graphs)
        )
        self.assertEqual(self.config("--graph", model, "--tf-savedmodel-tags=serve")[1], ["z"])
        self.assert_refused(
            "no graph with the tags", "import-config", "--graph", model, "--tf-savedmodel-tags=gpu"
        )

    def test_a_run_line(self):
        test = (
            "# RUN: tf-mlir-translate -graphdef-to-mlir %s -tf-input-arrays=x \\\n"
            "# RUN:   -tf-input-shapes=2,3 -tf-output-arrays=y -o - | tf-opt -tf-shape-inference\n"
            "# RUN: tf-mlir-translate %s -tf-output-arrays=w\n"
            f"# It's a test.\n{GRAPH}"
        )
        inputs, outputs = self.config("--graph", self.write("t.pbtxt", test), "--config", "t.pbtxt")
        self.assertEqual((inputs[0][2], outputs), ([2, 3], ["y"]))

    def test_a_file_without_flags_is_no_proposal(self):
        for text in (
            "",
            "# --tf-input-arrays=x\n",
            "# RUN: tf-mlir-translate -graphdef-to-mlir %s\n",
        ):
            with self.subTest(text):
                self.assert_refused(
                    "c", "import-config", "--graph", "g.pbtxt", "--config", self.write("c", text)
                )

    def test_all_flags_of_tf_mlir_translate(self):
        flags = [
            "-graphdef-to-mlir",
            "-tf-enable-soft-placement-on-import",
            "-tf-savedmodel-exported-names=f",
        ]
        for words in flags, ["--config", self.write("c", " ".join(flags))]:
            said = self.texts("import-config", *words)[1]
            self.assertEqual(said.count("is unused"), 2)

    def test_a_flag_that_upstream_lacks(self):
        words = "import-config", "--emit", "flags", "--tf-upgrade-legacy"
        self.assertEqual(self.texts(*words)[1], "")
        self.assertIn(
            "does not: --tf-export-shapes\n", self.texts(*words, "--tf-export-shapes=false")[1]
        )

    def test_shapes_or_types_alone_amend_the_proposal(self):
        graph = "--graph", "g.pbtxt"
        self.assertEqual(
            self.config(*graph, "--tf-input-shapes=8,3"), ([("x", "DT_FLOAT", [8, 3])], ["y"])
        )
        self.assertEqual(
            self.config(*graph, "--tf-input-data-types=DT_HALF")[0], [("x", "DT_HALF", [-1, 3])]
        )
        self.assertEqual(
            self.config(*graph, "--tf-input-shapes=8,3", "--tf-output-arrays=w"),
            ([("x", "DT_FLOAT", [8, 3])], ["w"]),
        )
        self.assert_refused(
            "(?s:.*)proposed inputs are: x", "import-config", *graph, "--tf-input-shapes=1:2"
        )

    def test_info_knows_a_tf2xla_config(self):
        config = self.output("import-config", "--graph", "g.pbtxt", "--emit", "tf2xla")
        row = self.row("info", self.write("c", config))
        self.assertEqual((row["format"], row["summary"]), ("tf2xla", ["feed x [?,3]", "fetch y"]))
