"""Random valid modules, and random edits of them: generator.py SEED prints one.

All values are small whole numbers, so sums are exact in any order and two correct interpreters
agree to the bit. Functions such as `tanh` are applied only to what nothing else reads.
"""

import math
import random
import re
import sys
from dataclasses import dataclass

WIDE = ["f32", "f32", "f32", "f64", "s32", "s32", "u32", "s64"]
TYPES = [*WIDE, "bf16", "f16", "s8", "u8", "s16"]
SIZES = [1, 2, 2, 3, 3, 4, 5, 6, 8, 17, 40, 300, 1100]
MOST_ELEMENTS = 20_000


def braces(numbers):
    return "{" + ",".join(map(str, numbers)) + "}"


def is_float(dtype):
    return "f" in dtype


@dataclass
class Value:
    name: str
    dtype: str
    dims: list

    @property
    def shape(self):
        return f"{self.dtype}[{','.join(map(str, self.dims))}]"


def tuple_shape(values):
    return "(" + ", ".join(value.shape for value in values) + ")"


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.computations = []
        self.count = 0

    def name(self, stem):
        self.count += 1
        return f"{stem}.{self.count}"

    def add(self, lines):
        name = self.name("body")
        self.computations.append("\n  ".join([f"{name} {{", *lines]) + "\n}\n")
        return name

    def scalar_function(self, dtype, opcode, result=None, attributes=""):
        a, b, c = (self.name(stem) for stem in "abc")
        root = f"ROOT {c} = {result or dtype}[] {opcode}({a}, {b}){attributes}"
        return self.add([f"{a} = {dtype}[] parameter(0)", f"{b} = {dtype}[] parameter(1)", root])


class Body:
    """A computation that is being written. Each `op_` method returns a new value."""

    def __init__(self, program, depth=0):
        self.program, self.random, self.depth = program, program.random, depth
        self.lines, self.values, self.parameters = [], [], 0

    def line(self, shape, opcode, operands, attributes=""):
        name = self.program.name(opcode)
        names = ", ".join(getattr(operand, "name", operand) for operand in operands)
        where = f', metadata={{op_name="f/{opcode}"}}' if self.random.random() < 0.5 else ""
        self.lines.append(f"{name} = {shape} {opcode}({names}){attributes}{where}")
        return name

    def emit(self, opcode, dtype, dims, operands, **attributes):
        value = Value("", dtype, list(dims))
        shape = value.shape
        if dims and opcode != "constant" and self.random.random() < 0.2:
            shape += braces(self.shuffled(range(len(dims))))
        text = "".join(
            f", {key}={braces(item) if isinstance(item, list) else item}"
            for key, item in attributes.items()
        )
        value.name = self.line(shape, opcode, operands, text)
        return value

    def like(self, model, opcode, *operands, **attributes):
        return self.emit(opcode, model.dtype, model.dims, operands, **attributes)

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def some(self, items):
        return [item for item in items if self.random.random() < 0.5]

    def sizes(self, rank):
        while math.prod(dims := self.random.choices(SIZES, k=rank)) > MOST_ELEMENTS:
            pass
        return dims

    def constant(self, dtype, number, dims=()):
        scalar = self.emit("constant", dtype, [], [str(number)])
        return self.emit("broadcast", dtype, dims, [scalar], dimensions=[]) if dims else scalar

    def small(self, value):
        return self.like(value, "remainder", value, self.constant(value.dtype, 7, value.dims))

    def parameter(self, dtype, dims):
        self.parameters += 1
        return self.emit("parameter", dtype, dims, [str(self.parameters - 1)])

    def fresh(self, dtype, dims):
        if self.depth > 0:
            flat = self.emit("iota", "s32", [math.prod(dims)], [], iota_dimension=0)
            numbers = self.small(self.emit("reshape", "s32", dims, [flat]))
            return self.emit("convert", dtype, dims, [numbers])
        given = self.parameter(dtype, dims)
        if not is_float(dtype):
            return given
        scaled = self.like(given, "multiply", given, self.constant(dtype, 4, dims))
        return self.like(given, "floor", scaled)

    def take(self, dtype=None, dims=None, least_rank=0, types=TYPES):
        """Mostly a recent value."""
        known = [
            value
            for value in self.values
            if dtype in (None, value.dtype)
            and dims in (None, value.dims)
            and len(value.dims) >= least_rank
            and value.dtype in types
        ]
        if known and self.random.random() < 0.9:
            return self.random.choice(known[-4:])
        dims = self.sizes(self.random.randint(least_rank, 3)) if dims is None else dims
        self.values.append(self.fresh(dtype or self.random.choice(types), dims))
        return self.values[-1]

    def op_binary(self):
        a = self.take()
        opcodes = ["add", "subtract", "multiply", "maximum", "minimum"]
        opcodes += [] if is_float(a.dtype) else ["and", "or", "xor", "divide"]
        return self.small(self.like(a, self.random.choice(opcodes), a, self.take(a.dtype, a.dims)))

    def op_unary(self):
        a = self.take(types=[dtype for dtype in TYPES if dtype[0] != "u"])
        return self.like(a, self.random.choice(["negate", "abs", "sign", "copy"]), a)

    def op_select(self):
        a = self.take()
        b = self.take(a.dtype, a.dims)
        direction = self.random.choice(["EQ", "NE", "LT", "LE", "GT", "GE"])
        choice = self.emit("compare", "pred", a.dims, [a, b], direction=direction)
        return self.like(a, "select", choice, b, self.take(a.dtype, a.dims))

    def op_convert(self):
        a, dtype = self.take(), self.random.choice(TYPES)
        # A negative float has no defined unsigned value.
        size = self.like(a, "abs", a) if dtype[0] == "u" and a.dtype[0] != "u" else a
        return self.emit("convert", dtype, a.dims, [size])

    def op_broadcast(self):
        a = self.take()
        place = self.random.randint(0, len(a.dims))
        dims = [*a.dims[:place], self.random.randint(1, 4), *a.dims[place:]]
        kept = [dim for dim in range(len(dims)) if dim != place]
        return self.emit("broadcast", a.dtype, dims, [a], dimensions=kept)

    def op_transpose(self):
        a = self.take(least_rank=2)
        order = self.shuffled(range(len(a.dims)))
        return self.emit("transpose", a.dtype, [a.dims[i] for i in order], [a], dimensions=order)

    def op_reverse(self):
        a = self.take(least_rank=1)
        return self.like(a, "reverse", a, dimensions=self.some(range(len(a.dims))))

    def op_reshape(self):
        a = self.take(least_rank=1)
        dims = self.shuffled(a.dims)
        joined = [math.prod(dims[:2]), *dims[2:]]
        return self.emit("reshape", a.dtype, self.random.choice([dims, joined]), [a])

    def op_slice(self):
        a = self.take(least_rank=1)
        ranges = [
            range(start := self.random.randrange(size), self.random.randint(start + 1, size), step)
            for size, step in zip(a.dims, self.random.choices([1, 1, 2, 3], k=9), strict=False)
        ]
        text = braces(f"[{part.start}:{part.stop}:{part.step}]" for part in ranges)
        return self.emit("slice", a.dtype, [len(part) for part in ranges], [a], slice=text)

    def op_pad(self):
        a = self.take(least_rank=1)
        pads = [[self.random.randint(least, 2) for least in (-1, 1, 0)] for _ in a.dims]
        dims = [
            n + low + high + (n - 1) * gap for n, (low, high, gap) in zip(a.dims, pads, strict=True)
        ]
        text = "x".join("_".join(map(str, pad)) for pad in pads)
        return self.emit("pad", a.dtype, dims, [a, self.constant(a.dtype, 5)], padding=text)

    def op_concatenate(self):
        a = self.take(least_rank=1)
        along = self.random.randrange(len(a.dims))
        dims = [size * (2 if dim == along else 1) for dim, size in enumerate(a.dims)]
        parts = [a, self.take(a.dtype, a.dims)]
        return self.emit("concatenate", a.dtype, dims, parts, dimensions=[along])

    def op_dynamic_slice(self):
        a = self.take(least_rank=1)
        dims = [self.random.randint(1, size) for size in a.dims]
        starts = [self.take("s32", []) for _ in dims]
        if self.random.random() < 0.5:
            return self.like(a, "dynamic-update-slice", a, self.take(a.dtype, dims), *starts)
        return self.emit("dynamic-slice", a.dtype, dims, [a, *starts], dynamic_slice_sizes=dims)

    def op_gather(self):
        a = self.take(least_rank=1, types=WIDE)
        indices = self.take("s32", [self.random.randint(1, 9)])
        dims, rest = indices.dims + a.dims[1:], list(range(1, len(a.dims)))
        if self.random.random() < 0.5:
            attributes = {"offset_dims": rest, "collapsed_slice_dims": [0], "start_index_map": [0]}
            attributes |= {"index_vector_dim": 1, "slice_sizes": [1, *a.dims[1:]]}
            return self.emit("gather", a.dtype, dims, [a, indices], **attributes)
        attributes = {"update_window_dims": rest, "inserted_window_dims": [0]}
        attributes |= {"scatter_dims_to_operand_dims": [0], "index_vector_dim": 1}
        attributes["to_apply"] = self.program.scalar_function(a.dtype, "add")
        return self.small(
            self.like(a, "scatter", a, indices, self.take(a.dtype, dims), **attributes)
        )

    def reducer(self, dtype):
        """A function and its neutral value."""
        least = "-inf" if is_float(dtype) else 0 if dtype[0] == "u" else -(2**31)
        opcode, neutral = self.random.choice([("add", 0), ("add", 0), ("maximum", least)])
        return self.program.scalar_function(dtype, opcode), self.constant(dtype, neutral)

    def op_reduce(self):
        a = self.take(least_rank=1, types=WIDE)
        gone = self.some(range(len(a.dims)))
        dims = [size for dim, size in enumerate(a.dims) if dim not in gone]
        function, neutral = self.reducer(a.dtype)
        return self.small(
            self.emit("reduce", a.dtype, dims, [a, neutral], dimensions=gone, to_apply=function)
        )

    def op_reduce_window(self):
        a = self.take(least_rank=1, types=WIDE)
        along = self.random.randrange(len(a.dims))
        size = min(a.dims[along], self.random.choice([2, 3, 40]))
        low, stride = self.random.choice([0, size - 1]), self.random.choice([1, 1, 2])
        dims = list(a.dims)
        dims[along] = (dims[along] + low - size) // stride + 1
        window = " ".join(
            f"{key}=" + "x".join(str(own if dim == along else other) for dim in range(len(dims)))
            for key, own, other in [
                ("size", size, 1),
                ("stride", stride, 1),
                ("pad", f"{low}_0", "0_0"),
            ]
        )
        function, neutral = self.reducer(a.dtype)
        attributes = {"window": f"{{{window}}}", "to_apply": function}
        return self.small(self.emit("reduce-window", a.dtype, dims, [a, neutral], **attributes))

    def op_dot(self):
        a = self.take(least_rank=1, types=WIDE)
        summed, *others = self.shuffled(range(len(a.dims)))
        batch = self.some(others)
        columns = self.random.choice([1, 3, 25])
        order = self.shuffled(["summed", "free", *batch])
        size_of = dict(enumerate(a.dims)) | {"summed": a.dims[summed], "free": columns}
        b = self.take(a.dtype, [size_of[role] for role in order])
        dims = [a.dims[dim] for dim in batch + sorted(set(others) - set(batch))] + [columns]
        attributes = {
            "lhs_contracting_dims": [summed],
            "rhs_contracting_dims": [order.index("summed")],
        }
        attributes |= {
            "lhs_batch_dims": batch,
            "rhs_batch_dims": [order.index(dim) for dim in batch],
        }
        return self.small(self.emit("dot", a.dtype, dims, [a, b], **attributes))

    def op_convolution(self):
        batch, features, outputs, size, stride, spread, dilation, groups = (
            self.random.randint(1, most) for most in (2, 3, 3, 3, 2, 2, 2, 2)
        )
        length, low = self.random.randint(6, 20), self.random.randint(-1, 2)
        image = self.take("f32", [batch, length, features * groups])
        kernel = self.take("f32", [size, features, outputs * groups])
        positions = ((length - 1) * spread + low + 1 - (size - 1) * dilation) // stride + 1
        window = (
            f"size={size} stride={stride} pad={low}_1 lhs_dilate={spread} rhs_dilate={dilation}"
        )
        attributes = {"window": f"{{{window}}}", "dim_labels": "b0f_0io->b0f"}
        attributes["feature_group_count"] = groups
        dims = [batch, positions, outputs * groups]
        return self.small(self.emit("convolution", "f32", dims, [image, kernel], **attributes))

    def op_sort(self):
        a = self.take(least_rank=1)
        less = self.program.scalar_function(a.dtype, "compare", "pred", ", direction=LT")
        return self.like(
            a, "sort", a, dimensions=[self.random.randrange(len(a.dims))], to_apply=less
        )

    def callee(self, given):
        """Takes and gives an array like that one."""
        body = Body(self.program, self.depth + 1)
        body.values.append(body.parameter(given.dtype, given.dims))
        body.like(given, "maximum", body.values[0], body.grown_like(given))
        return body.finish()

    def op_call(self):
        a = self.take()
        if self.random.random() < 0.5:
            return self.like(a, "call", a, to_apply=self.callee(a))
        branches = braces(self.callee(a) for _ in range(2))
        return self.like(a, "conditional", self.take("s32", []), a, a, branch_computations=branches)

    def unpack(self, name, models):
        return [
            self.like(model, "get-tuple-element", name, index=i) for i, model in enumerate(models)
        ]

    def op_while(self):
        arrays = [self.take(dims=self.random.choice([None, []])) for _ in range(2)]
        state = [self.constant("s32", 0), *arrays]
        shape = tuple_shape(state)
        body, condition = (Body(self.program, self.depth + 1) for _ in range(2))
        counter, *body.values = body.unpack(body.line(shape, "parameter", ["0"]), state)
        following = body.like(counter, "add", counter, body.constant("s32", 1))
        body.values.append(counter)
        body.line(shape, "tuple", [following, *map(body.grown_like, arrays)])
        counter = condition.unpack(condition.line(shape, "parameter", ["0"]), state[:1])[0]
        limit = condition.constant("s32", self.random.randint(0, 5))
        condition.emit("compare", "pred", [], [counter, limit], direction="LT")
        calls = f", condition={condition.finish()}, body={body.finish()}"
        loop = self.line(shape, "while", [self.line(shape, "tuple", state)], calls)
        self.values += self.unpack(loop, state)
        return self.values.pop()

    def grow(self, count):
        names = [name for name in dir(self) if name.startswith("op_")] + ["op_binary"] * 4
        if self.depth >= 2:
            names = [name for name in names if name not in ("op_call", "op_while")]
        for _ in range(count):
            value = getattr(self, self.random.choice(names))()
            if math.prod(value.dims) <= MOST_ELEMENTS and len(value.dims) <= 4:
                self.values.append(value)

    def grown_like(self, model):
        self.grow(self.random.randint(0, 3))
        parts = (self.take(model.dtype, model.dims) for _ in range(2))
        return self.small(self.like(model, "subtract", *parts))

    def finish(self):
        return self.program.add(self.lines)


def module_text(seed):
    """The root is named `all`."""
    program = Program(seed)
    main = Body(program)
    main.grow(program.random.randint(3, 30))
    outputs = [*main.some(main.values), main.take()]
    for opcode in main.some(["tanh", "exponential", "logistic", "sine", "exponential-minus-one"]):
        a = main.take("f32")
        outputs.append(main.like(a, opcode, a))
    root = f"ROOT all = {tuple_shape(outputs)} tuple({', '.join(v.name for v in outputs)})"
    entry = "\n  ".join(["ENTRY main {", *main.lines, root]) + "\n}\n"
    return "\n".join([f"HloModule seed_{seed}\n", *program.computations, entry])


def edited(text, seed):
    """With another number, type, operand or opcode in one place."""
    choose = random.Random(seed).choice
    numbers = r"(?<=[\[{(,=:_x])-?\d+(?=[\]}),:_x \n])"
    pattern = choose(
        [numbers] * 4 + [r"\b[a-z]+\d+(?=\[)", r"[\w-]+\.\d+(?=[,)])", r"[a-z-]+(?=\()"]
    )
    found = list(re.finditer(pattern, text))
    place = choose(found)
    others = [match[0] for match in found]
    if pattern == numbers:
        others = [0, -1, int(place[0]) - 1, int(place[0]) + 1, 2**31, 2**63 - 1, -(2**63)]
    return f"{text[: place.start()]}{choose(others)}{text[place.end() :]}"


if __name__ == "__main__":
    print(module_text(int(sys.argv[1])))
