"""A damaged spec loads as a usable one, or is refused with a line that the file has."""

import functools
import math
import random
import re

from warpgrade.errors import ExerciseError
from warpgrade.exercise.loading import parse_spec
from warpgrade.files import decode_text
from warpgrade.paths import bundled

FRAGMENTS = [
    *"{}[]:,-#&*!|>'\"\n\t ~?%\0\x85\u2028\ufeff\u0663", "&a ", "*a", "&a [*a]", "<<: *a", "null",
    "---", "...", "!!python/name:os.system ", "!!binary ", "!!set ", "%YAML 9.9\n", "%TAG ! %ff\n",
    '"\\U99999999"', '"\\ud800"', '"\\0"', "? ", "|9\n", "\r",
]  # fmt: skip
VALUES = [
    "0", "-1", "-0", "1e999", "1e-999", ".nan", "9" * 400, "0x10", "1_", "1:30", "2 GiB", "1e9 GiB",
    "yes", "[]", "{}", "''", "n // 0", "n - n", "-n", "(" * 90 + "n" + ")" * 90, "1+" * 99 + "1",
    "lambda", "\uff4e", "2026-13-45", "float16", "bool", "host", "in-out",
]  # fmt: skip
ENCODINGS = ["utf-8"] * 8 + ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
_WORD = re.compile(r"[\w.-]+")


@functools.cache
def prepare():
    return [path.read_text() for path in sorted(bundled("exercises").glob("*/exercise.yaml"))]


def try_case(seed):
    rng = random.Random(seed)
    # Hints are most of a spec's text, and the least of its structure.
    text = re.sub(r"(hints:\n.{0,40}).*\n(  - .*\n)*", r"\1\n", rng.choice(prepare()))
    for _ in range(rng.choice([1, 1, 2, 4])):
        (damage,) = rng.choices([_word, _fragment, _line, _repeat], [40, 20, 20, 1])
        text = damage(rng, text) or "\n"
    data = bytearray(text.encode(rng.choice(ENCODINGS), errors="replace"))
    if rng.random() < 0.05:
        data[rng.randrange(len(data))] = rng.randrange(256)
    text = decode_text(bytes(data))
    try:
        spec = parse_spec(text, "file")
    except ExerciseError as error:
        assert 1 <= int(str(error).split(":")[1]) <= text.count("\n") + 1, error
        return "refused"
    assert 0 < spec.max_score < math.inf
    assert all(part.outputs or part.returns for part in spec.tasks)
    return "loaded"


def _word(rng, text):
    word = rng.choice([*_WORD.finditer(text), re.match("", text)])
    other = rng.choice(VALUES if rng.random() < 0.7 else _WORD.findall(rng.choice(prepare())))
    return text[: word.start()] + other + text[word.end() :]


def _fragment(rng, text):
    place = rng.randrange(len(text))
    return text[:place] + rng.choice(FRAGMENTS) + text[place + rng.choice([0, 0, 1, 8]) :]


def _line(rng, text):
    lines = text.split("\n")
    place, other = rng.randrange(len(lines)), rng.choice(rng.choice(prepare()).split("\n"))
    own = lines[place]
    lines[place : place + 1] = rng.choice([[], [other], [own, other], [own, own], [f" {own}"]])
    return "\n".join(lines)


def _repeat(rng, text):
    place = rng.randrange(len(text))
    piece = rng.choice([text[place : place + rng.randint(1, 9)], *FRAGMENTS])
    return text[:place] + piece * (rng.choice([500, 20_000]) // len(piece)) + text[place:]
