"""A seeded generator of small programs, in the form that observe.py runs.

A program is a chain of random statements over random arguments, called a few times. The generator tracks each tensor's
dtype and shape, so that most programs are valid, and now and then makes a mistake on purpose. Inputs are multiples of
1/8, and steps with a jump or a kink take only values that no rounding has touched: otherwise the last bit of a result
could send two correct backends different ways.
"""

import math
import random
from dataclasses import dataclass, replace

FLOATS = ("float32", "float64")
SMOOTH = (
    "tf.tanh({})", "tf.sigmoid({})", "tf.sin({})", "tf.cos({})", "tf.exp(tf.tanh({}))", "tf.math.log1p(tf.square({}))",
    "tf.sqrt(tf.square({}) + 1)", "tf.math.rsqrt(tf.square({}) + 2)", "tf.nn.softplus({})", "tf.nn.elu({})",
    "tf.math.erf({})", "tf.atan({})", "tf.nn.gelu({})", "tf.nn.silu({})", "tf.asinh({})", "tf.math.log_sigmoid({})",
    "1 / (tf.square({}) + 1)", "tf.nn.softsign({})", "1.5 ** tf.tanh({})",
)  # fmt: skip
EXACT = (
    "-{}",
    "tf.square({})",
    "({} + 1)",
    "(2 - {})",
    "({} * 3)",
    "tf.identity({})",
    "tf.stop_gradient({})",
    "tf.ones_like({})",
)
KINKED = (
    "tf.abs({})",
    "tf.sign({})",
    "tf.nn.relu({})",
    "tf.nn.relu6({})",
    "tf.clip_by_value({}, -1, 1)",
    "({} // 2)",
    "({} % 3)",
)
KINKED_FLOAT = ("tf.floor({})", "tf.round({})", "tf.math.ceil({})", "tf.nn.leaky_relu({}, 0.25)")


@dataclass(frozen=True)
class Value:
    """An expression, with what it gives."""

    text: str
    dtype: str
    shape: tuple
    exact: bool = True

    def __str__(self):
        return self.text

    @property
    def rank(self):
        return len(self.shape)


class NoOperand(Exception):
    """The statement chosen needs a kind of tensor that the program does not have."""


def broadcast(a, b):
    padded = [(1,) * (max(len(a), len(b)) - len(shape)) + shape for shape in (a, b)]
    if all(x == y or 1 in (x, y) for x, y in zip(*padded)):
        return tuple(y if x == 1 else x for x, y in zip(*padded))
    return None


def spliced(shape, axis, *sizes):
    axis %= len(shape)
    return shape[:axis] + sizes + shape[axis + 1 :]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.values = []
        self.lines = []
        self.uses_autograph = False
        self.careless = False

    def choice(self, *options):
        return self.random.choice(options)

    def numbers(self, dtype, shape):
        if dtype == "bool":
            flat = [self.random.random() < 0.5 for _ in range(math.prod(shape))]
        else:
            flat = [
                self.random.randint(-16, 16) / 8 if dtype in FLOATS else self.random.randint(-4, 4)
                for _ in range(math.prod(shape))
            ]
        return f"np.array({flat}, '{dtype}').reshape({shape})"

    def literal(self, dtype, shape):
        return Value(f"tf.constant({self.numbers(dtype, shape)})", dtype, shape)

    def indices(self, shape, limit):
        flat = [self.random.randrange(limit + self.careless) for _ in range(math.prod(shape))]
        return f"np.array({flat}, '{self.choice('int32', 'int64')}').reshape({shape})"

    def pick(self, kinds="number", least_rank=0, exact=False, filled=False):
        dtypes = {"float": FLOATS, "bool": ("bool",), "number": (*FLOATS, "int32", "int64")}.get(kinds)
        found = [
            value
            for value in self.values
            if (dtypes is None or value.dtype in dtypes)
            and value.rank >= least_rank
            and (value.exact or not exact)
            and not (filled and 0 in value.shape)
        ]
        if not found:
            raise NoOperand
        return self.choice(*found, found[-1])

    def partner(self, x, shape=None, exact=False):
        """A tensor of x's dtype that broadcasts with it, or else has the shape given."""
        if self.careless:
            wider = tuple(size + 2 for size in (x.shape if shape is None else shape))
            return self.choice(self.literal(x.dtype, wider), self.literal("int16", x.shape if shape is None else shape))
        found = [
            value
            for value in self.values
            if value.dtype == x.dtype
            and value is not x
            and (value.exact or not exact)
            and (broadcast(x.shape, value.shape) is not None if shape is None else value.shape == shape)
        ]
        if shape is None:
            shape = tuple(self.choice(size, size, 1) for size in x.shape[self.random.randint(0, x.rank) :])
        return self.choice(*found, self.literal(x.dtype, shape))

    def axis(self, x):
        return self.random.randrange(-x.rank, x.rank)

    def axis_text(self, axis):
        return axis + 7 * self.careless

    def unary(self):
        x = self.pick()
        options = EXACT + KINKED * x.exact + (KINKED_FLOAT * x.exact + SMOOTH) * (x.dtype in FLOATS)
        form = self.choice(*options)
        return replace(x, text=form.format(x), exact=x.exact and form not in SMOOTH)

    def binary(self):
        x = self.pick()
        kinked = x.exact and self.random.random() < 0.3
        y = self.partner(x, exact=kinked)
        forms = ("{} + {}", "{} - {}", "{} * {}", "tf.math.squared_difference({}, {})", "tf.add({}, {})")
        if kinked:
            forms = ("tf.maximum({}, {})", "tf.minimum({}, {})", "{} // (tf.abs({}) + 1)", "{} % (tf.abs({}) + 1)")
        elif x.dtype in FLOATS and self.random.random() < 0.2:
            return Value(f"{x} / (tf.square({y}) + 1)", x.dtype, broadcast(x.shape, y.shape) or (), False)
        return Value(self.choice(*forms).format(x, y), x.dtype, broadcast(x.shape, y.shape) or (), x.exact and y.exact)

    def compare(self):
        x = self.pick(exact=True)
        y = self.partner(x, exact=True)
        return Value(
            f"{x} {self.choice('<', '<=', '>', '>=', '==', '!=')} {y}", "bool", broadcast(x.shape, y.shape) or ()
        )

    def logic(self):
        x = self.pick("bool")
        y = self.partner(x)
        return Value(f"{x} {self.choice('&', '|', '^', '& ~')} {y}", "bool", broadcast(x.shape, y.shape) or ())

    def select(self):
        x = self.pick("any")
        mask, y = self.partner(replace(x, dtype="bool"), x.shape), self.partner(x)
        return Value(f"tf.where({mask}, {x}, {y})", x.dtype, broadcast(x.shape, y.shape) or (), x.exact and y.exact)

    def cast(self):
        x = self.pick("any", exact=True)
        dtype = self.choice(*FLOATS, "int32", "int64", "bool")
        return replace(x, text=f"tf.cast({x}, tf.{dtype})", dtype=dtype)

    def reduce(self):
        x = self.pick("any", 1, filled=True)
        names = ["any", "all"] if x.dtype == "bool" else ["sum", "mean"] + ["max", "min"] * x.exact
        name = self.choice(*names, *["logsumexp", "variance", "prod"] * (x.dtype in FLOATS))
        axes = self.choice(None, [self.axis(x)], self.random.sample(range(x.rank), self.random.randint(1, x.rank)))
        keep = self.random.random() < 0.4
        gone = range(x.rank) if axes is None else [axis % x.rank for axis in axes]
        shape = tuple(1 if axis in gone else size for axis, size in enumerate(x.shape) if keep or axis not in gone)
        operand = f"tf.tanh({x})" if name == "prod" else x
        text = f"tf.math.reduce_{name}({operand}, {axes and [self.axis_text(axis) for axis in axes]}, {keep})"
        return Value(text, x.dtype, shape, x.exact and (x.dtype not in FLOATS or name in ("sum", "max", "min")))

    def along_axis(self):
        x = self.pick(least_rank=1, filled=True)
        axis = self.axis(x)
        given = self.axis_text(axis)
        options = [replace(x, text=f"tf.cumsum({x}, {given}, {self.choice(True, False)}, {self.choice(True, False)})")]
        if x.dtype in FLOATS:
            name = self.choice("nn.softmax", "nn.log_softmax")
            options.append(replace(x, text=f"tf.{name}({x}, {axis})", exact=False))
        if x.exact:
            options.append(replace(x, text=f"tf.sort({x}, {axis}, '{self.choice('ASCENDING', 'DESCENDING')}')"))
            options.append(
                Value(f"tf.{self.choice('argmax', 'argmin')}({x}, {given})", "int64", spliced(x.shape, axis))
            )
            count = self.random.randint(1, x.shape[-1])
            text = f"tf.math.top_k({x}, {count + 5 * self.careless}).values"
            options.append(replace(x, text=text, shape=spliced(x.shape, -1, count)))
        return self.choice(*options)

    def rearrange(self):
        x = self.pick("any", 1)
        order = self.random.sample(range(x.rank), x.rank)
        axis, new = self.axis(x), self.random.randint(0, x.rank)
        count, multiples = math.prod(x.shape), [self.choice(1, 1, 2) for _ in x.shape]
        padding = [[self.random.randint(0, 1), self.random.randint(0, 1)] for _ in x.shape]
        text, shape = self.choice(
            (f"tf.transpose({x}, {order + [0] * self.careless})", tuple(x.shape[axis] for axis in order)),
            (f"tf.reshape({x}, [{count + 1 if self.careless else self.choice(count, -1)}])", (count,)),
            (f"tf.reshape({x}, [1, tf.size({x})])", (1, count)),
            (f"tf.expand_dims({x}, {self.axis_text(new)})", x.shape[:new] + (1,) + x.shape[new:]),
            (f"tf.squeeze({x}, {axis})", spliced(x.shape, axis))
            if x.shape[axis] == 1
            else (f"{x}[None]", (1, *x.shape)),
            (f"tf.reverse({x}, [{self.axis_text(axis)}])", x.shape),
            (f"tf.tile({x}, {multiples})", tuple(a * b for a, b in zip(x.shape, multiples))),
            (f"tf.pad({x}, {padding})", tuple(size + sum(pair) for size, pair in zip(x.shape, padding))),
            (f"tf.broadcast_to({x}, {[2, *x.shape]})", (2, *x.shape)),
        )
        return replace(x, text=text, shape=shape)

    def join(self):
        x = self.pick("any", 1)
        axis = self.axis(x)
        size = x.shape[axis]
        y = self.partner(x, x.shape)
        cut = self.random.randint(0, size)
        text, shape = self.choice(
            (f"tf.concat([{x}, {y}], {axis})", spliced(x.shape, axis, 2 * size)),
            (f"tf.stack([{x}, {y}], {axis % x.rank})", spliced(x.shape, axis, 2, size)),
            (f"tf.split({x}, [{cut + 9 * self.careless}, -1], {axis})[1]", spliced(x.shape, axis, size - cut)),
            (
                f"tf.unstack({x}, {size + 1}, {axis})[0]"
                if self.careless or not size
                else f"tf.unstack({x}, {size}, {axis})[-1]",
                spliced(x.shape, axis),
            ),
        )
        return Value(text, x.dtype, shape, x.exact and y.exact)

    def index(self):
        x = self.pick("any", 1, filled=True)
        entries, shape = [], []
        for size in x.shape[: self.random.randint(1, x.rank)]:
            if self.random.random() < 0.35:
                entries.append(
                    self.choice("{}", "tf.constant({})").format(self.random.randrange(-size, size) + 9 * self.careless)
                )
                continue
            bounds = [self.choice(None, self.random.randint(-size - 1, size + 1)) for _ in range(2)] + [
                self.choice(None, None, -1, 2)
            ]
            entries.append(":".join("" if bound is None else str(bound) for bound in bounds))
            shape.append(len(range(size)[slice(*bounds)]))
        text = f"{x}[{', '.join(entries)}{self.choice('', ', ...')}]"
        return replace(x, text=text, shape=(*shape, *x.shape[len(entries) :]))

    def gather_or_scatter(self):
        x = self.pick(least_rank=1, filled=True)
        axis, picks, depth = self.axis(x), self.choice((), (2,), (3,), (2, 1)), self.random.randint(1, x.rank)
        coordinates = self.indices((2, depth), min(x.shape[:depth]))
        updates = self.partner(x, (2, *x.shape[depth:]))
        text, shape = self.choice(
            (f"tf.gather({x}, {self.indices(picks, x.shape[axis])}, axis={axis})", spliced(x.shape, axis, *picks)),
            (f"tf.gather_nd({x}, {coordinates})", updates.shape),
            (f"tf.tensor_scatter_nd_{self.choice('add', 'sub')}({x}, {coordinates}, {updates})", x.shape),
            (f"tf.math.unsorted_segment_sum({x}, {self.indices(x.shape[:1], 3)}, 3)", (3, *x.shape[1:])),
        )
        return Value(text, x.dtype, shape, x.exact and updates.exact)

    def product(self):
        x = self.pick(least_rank=2)
        columns = self.random.randint(1, 4)
        y, turned = self.partner(x, (x.shape[-1], columns)), self.partner(x, (columns, x.shape[-1]))
        text = self.choice(
            f"{x} @ {y}",
            f"tf.matmul({x}, {turned}, transpose_b=True)",
            f"tf.einsum('...j,jk->...k', {x}, {y})",
            f"tf.tensordot({x}, {y}, 1)",
        )
        return Value(text, x.dtype, spliced(x.shape, -1, columns), x.exact and y.exact and turned.exact)

    def window(self):
        x = self.pick("float", 2, exact=True, filled=True)
        if x.rank > 3:
            raise NoOperand
        height, width, channels = (*x.shape, 1)[:3]
        images = f"tf.reshape({x}, [1, {height}, {width}, {channels}])"
        size, stride = self.random.randint(1, 3), self.random.randint(1, 2)
        shape = (1, -(-height // stride), -(-width // stride))
        kernel = self.partner(x, (size, 2, channels, 2), exact=True)
        return self.choice(
            Value(f"tf.nn.conv2d({images}, {kernel}, {stride}, 'SAME')", x.dtype, (*shape, 2)),
            Value(f"tf.nn.max_pool2d({images}, {size}, {stride}, 'SAME')", x.dtype, (*shape, channels)),
            Value(f"tf.nn.avg_pool2d({images}, {size}, {stride}, 'SAME')", x.dtype, (*shape, channels), False),
        )

    def expression(self):
        kinds = [self.unary, self.binary, self.rearrange, self.reduce] * 2 + [
            self.compare,
            self.logic,
            self.select,
            self.cast,
        ]
        kinds += [self.along_axis, self.join, self.index, self.gather_or_scatter, self.product, self.window]
        while True:
            try:
                value = self.choice(*kinds)()
            except NoOperand:
                continue
            if math.prod(value.shape) <= 96 and value.rank <= 4:
                return value

    def assign(self, value):
        self.values.append(replace(value, text=f"t{len(self.values)}"))
        self.lines.append(f"{self.values[-1]} = {value}")
        return self.values[-1]

    def control_flow(self):
        state = self.assign(replace(x := self.pick(), exact=False))
        other = self.partner(x, x.shape)
        test = f"tf.reduce_sum({self.pick(exact=True)}) > {self.random.randint(-2, 2)}"
        steps = [f"{state} + {other}", f"{other} - {state}", f"{state} * 2"]
        steps += [f"tf.tanh({state} * {other})", f"tf.sin({state}) + {other}"] * (x.dtype in FLOATS)
        first, second = (f"{state} = {self.choice(*steps)}" for _ in range(2))
        count = f"tf.constant({self.random.randint(0, 3)})"
        self.uses_autograph = True
        self.lines += self.choice(
            [f"if {test}:", f"    {first}", "else:", f"    {second}"],
            [f"if {test} and flag:", f"    {first}"],
            [f"{first} if {test} else {state}"],
            [f"for i in tf.range({count}):", f"    {first}"],
            [f"for i in range({self.random.randint(0, 2)}):", f"    {first}"],
            [
                "for i in tf.range(3):",
                f"    if i == {count}:",
                f"        {self.choice('break', 'continue')}",
                f"    {first}",
            ],
            ["i = tf.constant(0)", f"while i < {count}:", f"    {first}", "    i += 1"],
            [f"{state} = tf.cond({test}, lambda: {self.choice(*steps)}, lambda: {self.choice(*steps)})"],
        )

    def extra_argument(self):
        """An argument that changes nothing but the cache's key."""
        leaf = self.choice(
            "1",
            "1",
            "2",
            "1.0",
            "True",
            "'a'",
            "None",
            "tf.ones([2])",
            "tf.zeros([2])",
            "tf.ones([3])",
            "np.ones(2, 'float32')",
            "tf.ones([2], tf.int32)",
        )
        return self.choice("{}", "{}", "{}", "[{}]", "({},)", "dict(key={})", "Pair({}, 0)").format(leaf)

    def source(self):
        dtype = self.choice("float32", "float32", "float32", "float64", "int32", "int64")
        for name in "abc"[: self.random.randint(1, 3)]:
            shape = tuple(self.choice(1, 2, 2, 3, 3, 4) for _ in range(self.choice(0, 1, 2, 2, 2, 3)))
            self.values.append(Value(name, dtype, shape))
            dtype = self.choice(dtype, dtype, dtype, "float32", "int32", "bool")
        inputs = list(self.values)
        packing = self.choice("({},)", "[{}]", "dict(items=[{}])", "Pair(({},), ())")
        unpacking = {"d": "data['items']", "P": "data.first"}.get(packing[0], "data")
        self.lines.append(f"[{', '.join(map(str, inputs))}] = {unpacking}")

        head = []
        if self.random.random() < 0.2:
            head.append(f"variables = [tf.Variable({self.numbers('float32', (2, 3))})]")
            self.lines.append(
                self.choice(
                    "variables[0].assign_add(tf.ones([2, 3]))", "variables[0][1].assign([1.0, 0.5, 2.0])", "pass"
                )
            )
            self.assign(Value("tf.convert_to_tensor(variables[0])", "float32", (2, 3)))
        count = self.random.randint(2, 6)
        mistake = self.random.randrange(count) if self.random.random() < 0.1 else None
        staged = self.random.randrange(count) if self.random.random() < 0.2 else None
        for position in range(count):
            self.careless = position == mistake
            self.control_flow() if position == staged else self.assign(self.expression())
            if self.careless:
                break
        self.careless = False
        self.lines.append(f"return [{', '.join(map(str, self.values[len(inputs) :]))}]")

        options = {"autograph": self.uses_autograph}
        extras = ["0", "0"]
        if (style := self.random.random()) < 0.25:
            sizes = [[self.choice(size, None) for size in value.shape] for value in inputs]
            specs = ", ".join(f"tf.TensorSpec({shape}, tf.{value.dtype})" for value, shape in zip(inputs, sizes))
            head.append(
                f"signature = [{packing.format(specs)}, tf.TensorSpec([], tf.int32), tf.TensorSpec([], tf.bool)]"
            )
        elif style < 0.45:
            extras = [self.extra_argument() for _ in range(3)]
            options["reduce_retracing"] = self.choice(True, False)
        flag = self.choice(True, True, False)
        calls = [
            packing.format(", ".join(str(self.literal(value.dtype, value.shape)) for value in inputs)) for _ in extras
        ]
        return "\n".join(
            [
                *head,
                "def f(data, extra, flag):",
                *(f"    {line}" for line in self.lines),
                f"calls = [{', '.join(f'({data}, {extra}, {flag})' for data, extra in zip(calls, extras))}]",
                f"modes = dict(eager=None, graph=dict({options}{', input_signature=signature' * (style < 0.25)}))",
                f"differentiate = {self.random.random() < 0.4}\n",
            ]
        )


def random_program(seed):
    return Program(seed).source()
