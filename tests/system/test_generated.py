"""Random modules. XLATOOL_SEEDS=FIRST:END tries others, or more."""

import os

from generator import edited, module_text
from harness import ToolTest

SEEDS = range(*map(int, os.environ.get("XLATOOL_SEEDS", "0:60").split(":")))
PLAIN = {**os.environ, "XLATOOL_PLAIN": "1", "XLATOOL_NO_SIMD": "1"}
RANDOM = "--random", "1"


class Generated(ToolTest):
    def for_each_module(self, check):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.write("m.hlo", module_text(seed))
                check(seed)

    def test_they_survive_text_and_proto(self):
        def check(_):
            self.output("hlo", "verify", "m.hlo")
            self.output("convert", "m.hlo", "-o", "m.pb")
            printed = self.write("printed.hlo", self.output("convert", "m.pb", "--to", "hlo"))
            # As in XLA, the order of the computations follows that of the callers in the text.
            again = self.text("convert", printed, "--to", "hlo")
            self.assertCountEqual(again.split("\n\n"), printed.read_text().split("\n\n"))
            self.output("diff", "m.hlo", "m.pb")
            self.output("diff", "m.hlo", printed)

        self.for_each_module(check)

    def test_an_extract_computes_the_same(self):
        def check(_):
            self.output("hlo", "extract", "m.hlo", "--anonymize", "-o", "whole.pb")
            self.output("run", "m.hlo", *RANDOM, "-o", "a.pb")
            self.output("run", "whole.pb", *RANDOM, "-o", "b.pb")
            self.output("diff", "a.pb", "b.pb")
            self.output("hlo", "extract", "m.hlo", "all", "--depth", "3", "-o", "part.hlo")
            self.output("run", "part.hlo", *RANDOM)

        self.for_each_module(check)

    def test_the_plain_and_the_tuned_interpreter_agree(self):
        def check(_):
            self.output("run", "m.hlo", *RANDOM, "-o", "tuned.pb")
            self.output("run", "m.hlo", *RANDOM, "-o", "plain.pb", "--jobs", "1", env=PLAIN)
            self.output("diff", "tuned.pb", "plain.pb", "--rtol", "2e-6")

        self.for_each_module(check)

    def test_one_edit_is_refused_or_runs(self):
        limits = "--max-memory", "64M", "--max-iterations", "100"
        statuses = set()

        def check(seed):
            text = (self.folder / "m.hlo").read_text()
            for number in range(5 * seed, 5 * seed + 5):
                self.write("edited.hlo", edited(text, number))
                done = self.run_tool("run", "edited.hlo", *RANDOM, *limits)
                self.assertIn(done.returncode, (0, 2), (number, done.stderr))
                self.assertEqual(done.returncode == 2, b"xlatool: error: edited.hlo" in done.stderr)
                statuses.add(done.returncode)

        self.for_each_module(check)
        self.assertEqual(statuses, {0, 2})
