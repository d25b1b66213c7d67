"""Loops of small values, which run in registers, against the same loops run step by step."""

import os
import re

from harness import ToolTest, module
from test_tuned import PLAIN

ROW = (
    "update_window_dims={0}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
    "index_vector_dim=0"
)
ELEMENT = (
    "update_window_dims={}, inserted_window_dims={0,1}, scatter_dims_to_operand_dims={1,0}, "
    "index_vector_dim=0"
)
# The index i runs from -2 to 9, and so leaves the arrays x and y of seven rows at both ends.
READ_ROW = [
    "slab = T[1,N] dynamic-slice(x, i, zero), dynamic_slice_sizes={1,N}",
    "row = T[N] reshape(slab)",
    "k = s32[1] reshape(i)",
]
BODIES = {
    "a row is copied": [*READ_ROW, "ny = T[7,N] dynamic-update-slice(y, slab, i, zero)"],
    "a row is read before it is written": [
        *READ_ROW,
        "zeros = T[1,N] subtract(slab, slab)",
        "nx = T[7,N] dynamic-update-slice(x, zeros, i, zero)",
        "ny = T[7,N] dynamic-update-slice(y, slab, i, zero)",
    ],
    "an array is read after its update": [
        "first = T[1,N] dynamic-slice(y, zero, zero), dynamic_slice_sizes={1,N}",
        "nx = T[7,N] dynamic-update-slice(x, first, i, zero)",
        "old = T[1,N] dynamic-slice(x, i, zero), dynamic_slice_sizes={1,N}",
        "ny = T[7,N] dynamic-update-slice(y, old, zero, zero)",
    ],
    "a column is moved": [
        "column = T[7,1] dynamic-slice(x, zero, i), dynamic_slice_sizes={7,1}",
        "turned = reverse(column), dimensions={0}",
        "ny = T[7,N] dynamic-update-slice(y, turned, zero, i)",
    ],
    "the arrays swap": ["nx = copy(y)", "ny = subtract(x, y)"],
    "they swap and nothing else": ["nx = T[7,N] reshape(y)", "ny = T[7,N] reshape(x)"],
    "a scatter skips what is outside": [*READ_ROW, f"ny = scatter(y, k, row), {ROW}, to_apply=set"],
    "a scatter adds": [*READ_ROW, f"ny = scatter(y, k, row), {ROW}, to_apply=plus"],
    "an element is gathered and scattered": [
        "a = s32[1] reshape(i)",
        "b = s32[1] constant({2})",
        "k = concatenate(a, b), dimensions={0}",
        "e = T[] gather(x, k), offset_dims={}, collapsed_slice_dims={0,1}, start_index_map={0,1}, "
        "index_vector_dim=0, slice_sizes={1,1}",
        f"ny = scatter(y, k, e), {ELEMENT}, to_apply=plus",
    ],
    "a row is shifted, scaled and bounded": [
        *READ_ROW,
        "c = T[] convert(i)",
        "shifted = pad(row, c), padding=2_-2",
        "scale = T[N] broadcast(c), dimensions={}",
        "steps = T[N] iota(), iota_dimension=0",
        "scaled = multiply(shifted, scale)",
        "sum = add(scaled, steps)",
        "top = T[] constant(40)",
        "bounded = clamp(c, sum, top)",
        f"ny = scatter(y, k, bounded), {ROW}, to_apply=set",
    ],
}


def loop(lines, kind, width):
    """The lines make the next x and y, or leave one as it is."""
    made = {line.split()[0] for line in lines}
    results = ", ".join(f"n{name}" if f"n{name}" in made else name for name in "xy")
    state = "t = (s32[], T[7,N], T[7,N]) parameter(0)\ni = get-tuple-element(t), index=0"
    body = "\n".join(lines)
    callees = f"""
set {{\na = T[] parameter(0)\nb = T[] parameter(1)\nr = copy(b)\n}}
plus {{\na = T[] parameter(0)\nb = T[] parameter(1)\nr = add(a, b)\n}}
more {{\n{state}\nn = s32[] constant(10)\nr = compare(i, n), direction=LT\n}}
body {{\n{state}
x = get-tuple-element(t), index=1
y = get-tuple-element(t), index=2
zero = s32[] constant(0)
one = s32[] constant(1)
{body}
next = add(i, one)
r = tuple(next, {results})
}}"""
    text = module(
        "p = T[7,N] parameter(0)",
        "q = T[N,7] parameter(1)",
        "turned = transpose(q), dimensions={1,0}",
        "start = s32[] constant(-2)",
        "t = tuple(start, p, turned)",
        "w = while(t), condition=more, body=body",
        "r = tuple(w, p)",
        callees=callees,
    )
    return re.sub(r"\bN\b", str(width), text.replace("T[", f"{kind}["))


class SmallLoops(ToolTest):
    def test_they_give_the_same_bits_as_step_by_step(self):
        for title, lines in BODIES.items():
            for kind, width in ("f32", 5), ("bf16", 1500), ("s8", 9), ("f64", 4096):
                with self.subTest(title, kind=kind):
                    run = "run", self.write("m.hlo", loop(lines, kind, width)), "--random", "1"
                    self.output(*run, "-o", "plain.pb", env=os.environ | PLAIN)
                    self.output(*run, "-o", "tuned.pb")
                    self.output("diff", "plain.pb", "tuned.pb", "--exact")

    def test_their_iterations_count_against_the_limit(self):
        path = self.write("m.hlo", loop(BODIES["a scatter adds"], "f32", 5))
        self.output("run", path, "--random", "1", "--max-iterations", "12")
        result = self.run_tool("run", path, "--random", "1", "--max-iterations", "11")
        self.assertIn(b"have not ended after 11 iterations", result.stderr)
