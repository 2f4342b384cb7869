"""Damages PTX at random. It must raise `DeviceError`, or run inside the device's memory."""

import functools
import random
import re

from tests.device.virtual.bench import Bench
from tests.fuzz import kernels
from tests.fuzz.guard_pages import guarded_buffers
from warpgrade.protocol.commands import DeviceError

NUMBERS = [
    "0", "-1", "1", "3", "31", "32", "255", "4096", "-4096", "65536", "1073741824", "2147483647",
    "-2147483648", "4294967296", "18446744073709551615", "0f7FC00000", "1e999", "1.5",
]  # fmt: skip
TYPES = [
    ".u8", ".s16", ".b32", ".u32", ".s32", ".b64", ".u64", ".s64", ".f16", ".f32", ".f64", ".f16x2",
    ".pred", ".b128", ".v2", ".v4", ".shared", ".global", ".local", ".const", ".param",
]  # fmt: skip
_TOKEN = re.compile(r"[\w%$]+|\.\w+|\s+|.")


def prepare():
    for text in kernels.corpus():
        assert run(text, seed=0) == "ran"


def try_case(seed):
    rng = random.Random(seed)
    text = rng.choice(kernels.corpus())
    for _ in range(rng.choice([1, 1, 1, 2, 3, 6])):
        (damage,) = rng.choices([_token, _line, _characters, _repeat], [30, 12, 2, 1])
        text = damage(rng, text)
    return run(text, seed)


def run(text, seed):
    with guarded_buffers(seed):
        # Counting calls the real assembler, which is slow.
        bench = Bench(checks=seed % 5 != 1, counters=seed % 16 == 0, instruction_budget=100_000)
        arrays = [bench.zeros(kernels.ARRAY_BYTES // 4) for _ in range(2)]
        packed = b"".join(array.address.to_bytes(8, "little") for array in arrays)
        try:
            module = bench.load(text.encode())
            for name in module.kernels:
                bench.start(
                    module, name, 1, kernels.THREADS, packed, shared_bytes=kernels.SHARED_BYTES
                )
        except DeviceError as error:
            return error.code
        return next((finding.kind for finding in bench.findings()), "ran")


@functools.cache
def _all_lines():
    return [line for text in kernels.corpus() for line in text.splitlines() if line.endswith(";")]


def _token(rng, text):
    tokens = _TOKEN.findall(text)
    start = text.find(".address_size") if rng.random() < 0.1 else text.find(".entry")
    first = len(_TOKEN.findall(text, 0, max(start, 0)))
    words = [i for i in range(first, len(tokens)) if len(tokens[i]) > 1 or tokens[i].isdigit()]
    place = rng.choice([i for i in words if tokens[i].strip()] or [0])
    token = tokens[place]
    alike = [other for other in tokens if other[0] == token[0]]
    choices = NUMBERS if token.isdigit() else TYPES if token in TYPES else alike
    tokens[place] = rng.choice(choices if rng.random() < 0.85 else ["", *NUMBERS, *tokens])
    return "".join(tokens)


def _line(rng, text):
    lines = text.split("\n")
    place, other = rng.randrange(len(lines)), rng.choice(lines)
    choices = [[], [other], [other, lines[place]], [rng.choice(_all_lines()), lines[place]]]
    lines[place : place + 1] = rng.choice(choices)
    return "\n".join(lines)


def _characters(rng, text):
    place = rng.randrange(len(text))
    noise = "".join(rng.choices('{}[]()<>,;:@!|+-"/*.\\\0\n 9\xe9\u0663', k=rng.randint(1, 3)))
    return text[:place] + noise + text[place + rng.choice([0, 1, 50, len(text)]) :]


def _repeat(rng, text):
    """Repeat a piece of the text, to find code that takes quadratic time or recurses deeply."""
    place = rng.randrange(len(text))
    piece = rng.choice([text[place : place + rng.randint(1, 9)], f"{rng.choice(_all_lines())}\n"])
    return text[:place] + piece * (rng.choice([2_000, 50_000]) // len(piece)) + text[place:]
