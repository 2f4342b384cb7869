"""Each arithmetic instruction against exact arithmetic, at its edges and on seeded random bits."""

import itertools
import math
import operator
import zlib
from fractions import Fraction

import numpy as np
import pytest

from tests.device.virtual.bench import HEADER, Bench, card_bench
from warpgrade.device.virtual.instructions import table
from warpgrade.protocol.commands import DeviceError

LANES = 1024
INTEGERS = ["s16", "u16", "s32", "u32", "s64", "u64"]
MODES = ["rn", "rz", "rm", "rp"]
FORMATS = {"f16": (10, 5), "bf16": (7, 8), "f32": (23, 8), "f64": (52, 11)}
NAN, INF = math.nan, math.inf


def width(kind):
    return 32 if kind == "pred" or kind.endswith("x2") else int(kind.lstrip("bfsu"))


def number(bits, kind):
    """The value of a bit pattern: an integer, or a float that holds it exactly."""
    if kind == "bf16":
        bits, kind = bits << 16, "f32"
    if kind in FORMATS:
        return float(np.array(bits, f"u{width(kind) // 8}").view(f"f{width(kind) // 8}"))
    return bits - (bits >> width(kind) - 1 << width(kind)) if kind[0] == "s" else bits


def rounded(value, kind, mode="rn"):
    """Round an exact value to a float of this format, in the given direction."""
    if value == 0 or (isinstance(value, float) and not math.isfinite(value)):
        return float(value)
    fraction, exponent_bits = FORMATS[kind]
    bias, value = 2 ** (exponent_bits - 1) - 1, Fraction(value)
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, 1 - bias) - fraction)
    result = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[mode](value / step)
    largest, sign = (2 - Fraction(1, 2**fraction)) * 2**bias, 1 if value > 0 else -1
    if abs(result * step) > largest:
        return sign * (INF if mode in ("rn", "rp" if sign > 0 else "rm") else float(largest))
    return math.copysign(float(result * step), sign)


def edges(kind):
    bits = width(kind)
    if kind == "pred":
        return [0, 1]
    if kind in FORMATS:
        fraction, exponent_bits = FORMATS[kind]
        one, top = 2 ** (exponent_bits - 1) - 1, 2**exponent_bits - 1
        exponents = [0, 1, one - 1, one, one + 1, min(one + 31, top - 2), top - 1, top]
        sizes = [e << fraction | f for e in exponents for f in (0, 1 << fraction - 1)]
        sizes += [1, 2**fraction - 1, (top << fraction) - 1, (one << fraction) + 1]
        return [sign << bits - 1 | size for sign in (0, 1) for size in sizes]
    small = [
        0,
        1,
        2,
        7,
        15,
        16,
        31,
        32,
        33,
        63,
        64,
        65,
        255,
        256,
        2 ** (bits - 1),
        2 ** (bits // 2),
    ]
    return sorted({sign * n % 2**bits for n in [*small, 2 ** (bits - 1) - 1] for sign in (1, -1)})


def samples(kinds, rng):
    """A column of bits for each type: half edge cases, and half random of any or similar size."""
    columns = []
    for kind in kinds:
        bits, known = width(kind), edges(kind)
        raw = [int(n) >> 64 - bits for n in rng.integers(0, 2**64, LANES // 2, np.uint64)]
        if kind in FORMATS:
            fraction, exponent_bits = FORMATS[kind]
            kept = 1 << bits - 1 | 2 ** (fraction + 2) - 1
            near = [n & kept | 1 << fraction + exponent_bits - 1 for n in raw[::2]]
        else:
            near = [n >> int(rng.integers(bits)) for n in raw[::2]]
        chosen = [known[i] for i in rng.integers(len(known), size=LANES // 2 - len(known))]
        column = [*known, *chosen, *raw[1::2], *near]
        columns.append([n & 1 for n in column] if kind == "pred" else column)
    return columns


def evaluate(opcode, result, kinds, columns, bench=None):
    def register(index, kind):
        size = max(width(kind), 16)
        return f".reg .b{size} v{index}; .reg .pred p{index};", size

    lines, operands = [], []
    for index, kind in enumerate([result, *kinds]):
        declaration, size = register(index, kind)
        lines += [declaration, f"ld.global.b{size} v{index}, [at+{8 * LANES * index}];"]
        lines += [f"setp.ne.b32 p{index}, v{index}, 0;"] * (kind == "pred")
        operands.append(f"{'p' if kind == 'pred' else 'v'}{index}")
    lines.append(f"{opcode} {', '.join(operands)};")
    lines += ["selp.b32 v0, 1, 0, p0;"] * (result == "pred")
    source = f"""{HEADER} .entry k(.param .u64 table) {{
        .reg .b64 at, base; .reg .b32 t;
        ld.param.u64 base, [table]; mov.u32 t, %tid.x; mad.wide.u32 at, t, 8, base;
        {" ".join(lines)} st.global.b{register(0, result)[1]} [at], v0; ret; }}"""
    if bench and "bf16" in opcode:  # The assembler has most of these only from sm_90 on.
        source = source.replace("sm_80", "sm_90")
    bench = bench or Bench()
    values = bench.put(np.array([[0] * LANES, *columns], np.uint64))
    bench.launch(source, 1, LANES, values)
    return [int(bits) % 2 ** width(result) for bits in bench.get(values)[0]]


def cases():
    yield from integer_cases()
    yield from bit_cases()
    yield from packed_cases()
    yield from float_cases()
    yield from conversion_cases()


def clamp(value, kind):
    low = -(2 ** (width(kind) - 1)) if kind[0] == "s" else 0
    return min(max(value, low), low + 2 ** width(kind) - 1)


def quotient(a, b):
    return math.trunc(Fraction(a, b))


def integer_cases():
    for k in INTEGERS:
        n = width(k)
        for name, model in {
            "add": operator.add,
            "sub": operator.sub,
            "mul.lo": operator.mul,
            "mul.hi": lambda a, b, n=n: a * b >> n,
            "min": min,
            "max": max,
            "div": lambda a, b: quotient(a, b) if b else None,
            "rem": lambda a, b: a - quotient(a, b) * b if b else None,
        }.items():
            yield f"{name}.{k}", k, [k, k], model
        yield f"mad.lo.{k}", k, [k] * 3, lambda a, b, c: a * b + c
        yield f"mad.hi.{k}", k, [k] * 3, lambda a, b, c, n=n: (a * b >> n) + c
        yield f"sad.{k}", k, [k] * 3, lambda a, b, c: abs(a - b) + c
        yield f"shr.{k}", k, [k, "u32"], lambda a, b: a >> min(b, 64)
        yield f"selp.{k}", k, [k, k, "pred"], lambda a, b, p: a if p else b
        for test in ("eq", "ne", "lt", "le", "gt", "ge"):
            yield f"setp.{test}.{k}", "pred", [k, k], getattr(operator, test)
        if n < 64:
            wide = f"{k[0]}{2 * n}"
            yield f"mul.wide.{k}", wide, [k, k], operator.mul
            yield f"mad.wide.{k}", wide, [k, k, wide], lambda a, b, c: a * b + c
        if k[0] == "s":
            yield f"neg.{k}", k, [k], operator.neg
            yield f"abs.{k}", k, [k], abs
    yield "add.sat.s32", "s32", ["s32"] * 2, lambda a, b: clamp(a + b, "s32")
    yield "sub.sat.s32", "s32", ["s32"] * 2, lambda a, b: clamp(a - b, "s32")
    yield "mul24.lo.u32", "u32", ["u32"] * 2, lambda a, b: a % 2**24 * (b % 2**24)
    yield "mad24.hi.u32", "u32", ["u32"] * 3, lambda a, b, c: (a % 2**24 * (b % 2**24) >> 16) + c
    yield "dp4a.s32.u32", "u32", ["u32"] * 3, lambda a, b, c: c + dot(a, "s8", b, "u8")
    yield "dp2a.hi.u32.s32", "u32", ["u32"] * 3, lambda a, b, c: c + dot(a, "u16", b >> 16, "s8")
    yield "set.lt.u32.s32", "u32", ["s32"] * 2, lambda a, b: -(a < b)
    yield "set.lt.f32.s32", "f32", ["s32"] * 2, lambda a, b: float(a < b)
    yield "setp.lt.or.s32", "pred", ["s32", "s32", "pred"], lambda a, b, p: a < b or p
    yield "slct.u32.s32", "u32", ["u32", "u32", "s32"], lambda a, b, c: a if c >= 0 else b


def dot(a, a_kind, b, b_kind):
    def piece(word, kind, index):
        return number(word >> width(kind) * index & 2 ** width(kind) - 1, kind)

    return sum(piece(a, a_kind, i) * piece(b, b_kind, i) for i in range(32 // width(a_kind)))


def field(a, position, length, kind):
    position, length, top = position & 255, length & 255, width(kind) - 1
    sign = a >> min(position + length - 1, top) & 1 if kind[0] == "s" and length else 0
    inside = [i < length and position + i <= top for i in range(top + 1)]
    return sum((a >> position + i & 1 if inside[i] else sign) << i for i in range(top + 1))


def inserted(a, b, position, length):
    ones = 2 ** (length & 255) - 1 << (position & 255)
    return b & ~ones | a << (position & 255) & ones


def permuted(a, b, selectors):
    result = 0
    for place in range(4):
        selector = selectors >> 4 * place
        byte = (b << 32 | a) >> 8 * (selector & 7) & 255
        result |= (255 * (byte >> 7) if selector & 8 else byte) << 8 * place
    return result


def looked_up(a, b, c, entries):
    rows = [(a >> i & 1) * 4 + (b >> i & 1) * 2 + (c >> i & 1) for i in range(32)]
    return sum((entries >> row & 1) << i for i, row in enumerate(rows))


def nth_set_bit(mask, base, offset):
    if base > 31:
        return None
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [place for place in places if mask >> place & 1]
    return found[max(abs(offset), 1) - 1] if max(abs(offset), 1) <= len(found) else -1


def bit_cases():
    for k in ("b16", "b32", "b64", "pred"):
        for name in ("and", "or", "xor"):
            yield f"{name}.{k}", k, [k, k], getattr(operator, f"__{name}__")
        yield f"not.{k}", k, [k], operator.not_ if k == "pred" else operator.invert
    for k in ("b16", "b32", "b64"):
        yield f"shl.{k}", k, [k, "u32"], lambda a, b: a << min(b, 64)
        yield f"cnot.{k}", k, [k], operator.not_
    for k, n in (("b32", 32), ("b64", 64)):
        yield f"popc.{k}", "u32", [k], int.bit_count
        yield f"clz.{k}", "u32", [k], lambda a, n=n: n - a.bit_length()
        yield f"brev.{k}", k, [k], lambda a, n=n: int(f"{a:0{n}b}"[::-1], 2)
        yield f"bfi.{k}", k, [k, k, "u32", "u32"], inserted
    for k in INTEGERS[2:]:
        yield f"bfe.{k}", k, [k, "u32", "u32"], lambda a, b, c, k=k: field(a, b, c, k)
        yield f"bfind.{k}", "u32", [k], lambda a: max(a, ~a).bit_length() - 1
    words = ["b32"] * 3
    yield "bfind.shiftamt.u32", "u32", ["u32"], lambda a: 32 - a.bit_length() if a else -1
    yield "shf.l.wrap.b32", "b32", words, lambda a, b, c: (b << 32 | a) << c % 32 >> 32
    yield "shf.r.clamp.b32", "b32", words, lambda a, b, c: (b << 32 | a) >> min(c, 32)
    yield "prmt.b32", "b32", words, permuted
    yield "lop3.b32", "b32", [*words, "b32"], looked_up
    pair = ["u32"] * 2
    yield "bmsk.clamp.b32", "b32", pair, lambda a, b: 2 ** min(b, 32) - 1 << min(a, 32)
    yield "bmsk.wrap.b32", "b32", pair, lambda a, b: 2 ** (b % 32) - 1 << a % 32
    for k in ("s32", "u32"):
        yield f"szext.clamp.{k}", k, [k, "u32"], lambda a, b, k=k: field(a, 0, min(b, 32), k)
        yield f"szext.wrap.{k}", k, [k, "u32"], lambda a, b, k=k: field(a, 0, b % 32, k)
    yield "fns.b32", "b32", ["b32", "b32", "s32"], nth_set_bit


def packed_cases():
    def model(function, count, kind, last_step):
        bits = 32 // count
        piece = f"{kind[0]}{bits}"

        def on_words(a, b, c):
            shifts = range(0, 32, bits)
            values = [
                function(*(number((x >> s) % 2**bits, piece) for x in (a, b))) for s in shifts
            ]
            if last_step == ".add":
                return c + sum(values)
            values = [clamp(value, piece) if last_step else value for value in values]
            return sum(value % 2**bits << s for value, s in zip(values, shifts, strict=True))

        return on_words

    def mean(a, b):
        return math.ceil((a + b) / 2) if a + b > 0 else (a + b) // 2

    operations = {"add": operator.add, "sub": operator.sub, "avrg": mean, "min": min, "max": max}
    operations["absdiff"] = lambda a, b: abs(a - b)
    for count, k in itertools.product((2, 4), ("s32", "u32")):
        for name, function in operations.items():
            for step in ("", ".sat", ".add") if name in ("sub", "absdiff") else ("",):
                opcode = f"v{name}{count}.{k}.{k}.{k}{step}"
                yield opcode, "u32", [k, k, "u32"], model(function, count, k, step)
        yield f"vset{count}.{k}.{k}.lt", "u32", [k, k, "u32"], model(operator.lt, count, k, "")


def ieee(function, kind, mode):
    """Compute exactly and round once. Doubles give infinities, NaN and signed zeros correctly."""

    def model(*values):
        with np.errstate(all="ignore"):
            if not all(map(math.isfinite, values)):
                tame = [math.copysign(bool(v), v) if math.isfinite(v) else v for v in values]
                return float(function(*map(np.float64, tame)))
            plain = float(function(*map(np.float64, values)))
            if function is operator.truediv and values[1] == 0:
                return plain
            if exact := function(*map(Fraction, values)):
                return rounded(exact, kind, mode)
            if mode == "rm" and function not in (operator.mul, operator.truediv):
                return None
            return plain

    return model


def root(a, kind, mode):
    if not 0 < a < INF:
        return NAN if a < 0 else a
    scaled = int(Fraction(a) * 4**1200)
    low = math.isqrt(scaled)
    return rounded(Fraction(2 * low + (low * low != scaled), 2**1201), kind, mode)


def extreme(choose):
    def model(a, b):
        numbers = [value for value in (a, b) if not math.isnan(value)]
        return choose(numbers, key=lambda v: (v, math.copysign(1, v)), default=NAN)

    return model


def flushed(a):
    return math.copysign(0, a) if abs(a) < 2.0**-126 else a


def float_cases():
    for k in FORMATS:
        full = k in ("f32", "f64")
        for mode in MODES if full else ["rn"]:
            for name in ("add", "sub", "mul"):
                yield f"{name}.{mode}.{k}", k, [k, k], ieee(getattr(operator, name), k, mode)
            yield f"fma.{mode}.{k}", k, [k] * 3, ieee(lambda a, b, c: a * b + c, k, mode)
            if full:
                divide = ieee(operator.truediv, k, mode)
                yield f"div.{mode}.{k}", k, [k, k], divide
                yield f"rcp.{mode}.{k}", k, [k], lambda a, divide=divide: divide(1.0, a)
                yield f"sqrt.{mode}.{k}", k, [k], lambda a, k=k, mode=mode: root(a, k, mode)
        yield f"neg.{k}", k, [k], operator.neg
        yield f"abs.{k}", k, [k], abs
        yield f"min.{k}", k, [k, k], extreme(min)
        yield f"max.{k}", k, [k, k], extreme(max)
        for name in ("eq", "ne", "lt", "le", "gt", "ge"):
            for suffix in ("", "u"):

                def compare(a, b, name=name, suffix=suffix):
                    return bool(suffix) if a != a or b != b else getattr(operator, name)(a, b)

                yield f"setp.{name}{suffix}.{k}", "pred", [k, k], compare
        yield f"setp.nan.{k}", "pred", [k, k], lambda a, b: a != a or b != b
        if full:
            yield f"copysign.{k}", k, [k, k], lambda a, b: math.copysign(b, a)
            yield f"testp.finite.{k}", "pred", [k], math.isfinite
    add, pair = ieee(operator.add, "f32", "rn"), ["f32"] * 2
    yield "add.ftz.f32", "f32", pair, lambda a, b: flushed(add(flushed(a), flushed(b)))
    yield "add.sat.f32", "f32", pair, lambda a, b: min(add(a, b), 1.0) if a + b > 0 else 0.0
    yield "max.NaN.f32", "f32", pair, lambda a, b: NAN if a != a or b != b else extreme(max)(a, b)


def to_integer(a, result, source, whole):
    if math.isnan(a):
        return 2 ** (width(result) - 1) if source == "f64" or width(result) == 64 else 0
    return clamp(whole(a) if math.isfinite(a) else a, result)


def conversion_cases():
    whole = dict(zip(MODES, (round, math.trunc, math.floor, math.ceil), strict=True))
    for result, source in itertools.product([*INTEGERS, "s8", "u8"], repeat=2):
        yield f"cvt.{result}.{source}", result, [source], lambda a: a
        if result[0] != source[0] or width(result) < width(source):
            yield f"cvt.sat.{result}.{source}", result, [source], lambda a, r=result: clamp(a, r)
    for k, mode in itertools.product(FORMATS, MODES):
        for source in [*INTEGERS[2:], *(other for other in FORMATS if other != k)]:
            yield f"cvt.{mode}.{k}.{source}", k, [source], lambda a, k=k, m=mode: rounded(a, k, m)
        for result in INTEGERS[1:]:

            def convert(a, result=result, k=k, mode=mode):
                return to_integer(a, result, k, whole[mode])

            yield f"cvt.{mode}i.{result}.{k}", result, [k], convert

        def integral(a, mode=mode):
            return math.copysign(whole[mode](a), a) if math.isfinite(a) else a

        yield f"cvt.{mode}i.{k}.{k}", k, [k], integral


CASES = list(cases())
APPROXIMATE = {
    "sin": np.sin,
    "cos": np.cos,
    "ex2": np.exp2,
    "lg2": np.log2,
    "tanh": np.tanh,
    "rsqrt": lambda a: 1 / np.sqrt(a),
}


@pytest.mark.parametrize("opcode, result, kinds, model", CASES, ids=[case[0] for case in CASES])
def test_exact(opcode, result, kinds, model):
    columns = samples(kinds, np.random.default_rng(zlib.crc32(opcode.encode())))
    compared = 0
    for got, *row in zip(evaluate(opcode, result, kinds, columns), *columns, strict=True):
        arguments = [number(bits, kind) for bits, kind in zip(row, kinds, strict=True)]
        if (expected := model(*arguments)) is None:
            continue
        compared += 1
        if result in FORMATS:
            assert repr(number(got, result)) == repr(float(expected)), arguments
        else:
            assert got == int(expected) % 2 ** width(result), arguments
    assert compared > LANES // 8


def is_out_of_range(opcode, arguments):
    """An H100 does not wrap a 64-bit field's place and length, which PTX limits to a byte."""
    if opcode in ("bfe.s64", "bfe.u64", "bfi.b64"):
        return max(arguments[-2:]) > 255
    return opcode == "fns.b32" and arguments[-1] == -(2**31)


@pytest.mark.gpu
@pytest.mark.parametrize("part", range(8))
def test_a_card_gives_the_same_bits(part):
    """Wherever PTX defines the result. It leaves a NaN's payload open."""
    differences, refused = {}, []
    for opcode, result, kinds, model in CASES[part::8]:
        columns = samples(kinds, np.random.default_rng(zlib.crc32(opcode.encode())))
        try:
            both = [evaluate(opcode, result, kinds, columns, it) for it in (None, card_bench())]
        except DeviceError as error:
            assert error.code == "CUDA_ERROR_INVALID_PTX"
            refused.append(opcode)
            continue
        for ours, theirs, *row in zip(*both, *columns, strict=True):
            values = [repr(number(bits, result)) for bits in (ours, theirs)]
            if values[0] != values[1]:
                arguments = [number(bits, kind) for bits, kind in zip(row, kinds, strict=True)]
                if model(*arguments) is not None and not is_out_of_range(opcode, arguments):
                    differences.setdefault(opcode, f"{opcode} {arguments}: {values}")
    assert not differences, "\n".join(differences.values())
    # The assembler refuses a modifier that changes nothing, and lop3's table in a register.
    assert all(opcode.startswith(("cvt", "lop3")) or "bf16" in opcode for opcode in refused)


@pytest.mark.parametrize("name", APPROXIMATE)
def test_approximate(name):
    (column,) = samples(["f32"], np.random.default_rng(1))
    got = np.array(evaluate(f"{name}.approx.f32", "f32", ["f32"], [column]), np.uint32)
    with np.errstate(all="ignore"):
        given = np.array(column, np.uint32).view(np.float32).astype(np.float64)
        expected = APPROXIMATE[name](given).astype(np.float32)
    np.testing.assert_allclose(got.view(np.float32), expected, rtol=3e-7, atol=1e-44)


@pytest.mark.parametrize("form", ["f16", "bf16"])
def test_packed_halves_work_as_two_single_ones(form):
    rng = np.random.default_rng(2)
    low, high = samples([form] * 3, rng), samples([form] * 3, rng)
    packed = (np.array(high) << 16 | np.array(low)).tolist()
    apart = [np.array(evaluate(f"fma.rn.{form}", form, [form] * 3, half)) for half in (low, high)]
    together = evaluate(f"fma.rn.{form}x2", "b32", ["b32"] * 3, packed)
    assert together == (apart[1] << 16 | apart[0]).tolist()


@pytest.mark.parametrize("name, model", [("add", operator.add), ("sub", operator.sub)])
def test_carries_make_wide_arithmetic(name, model):
    columns = samples(["u64"] * 2, np.random.default_rng(3))
    chain = f""".reg .b32 a, b, c, d; mov.b64 {{a, b}}, v1; mov.b64 {{c, d}}, v2;
        {name}.cc.u32 a, a, c; {name}c.u32 b, b, d; mov.b64 v1, {{a, b}}; mov.b64 v2, 0; or.b64"""
    expected = [model(a, b) % 2**64 for a, b in zip(*columns, strict=True)]
    assert evaluate(chain, "u64", ["u64"] * 2, columns) == expected


def test_every_formula_has_a_case():
    tested = {case[0].partition(".")[0] for case in CASES} | set(APPROXIMATE)
    tested_in_whole_kernels = {"carrying", "mov", "pack", "unpack"}
    assert {name for name, _ in table._FORMULAS} == tested | tested_in_whole_kernels
