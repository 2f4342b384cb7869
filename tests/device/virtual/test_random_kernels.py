"""Seeded random kernels: race-free ones match a sequential evaluation, and need every barrier."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest

from tests.device.virtual.bench import Bench

BLOCKS, STAGES = 2, 4


def expression(rng, depth):
    """A random expression, valid both as C on `unsigned` and as Python on NumPy's `uint32`."""
    if depth == 0:
        return str(rng.choice(["v", "t", "v", f"(t + {rng.integers(1, 999)})"]))
    left, right = expression(rng, depth - 1), expression(rng, depth - 1)
    forms = ["{} + {}", "{} - {}", "{} * {}", "{} ^ {}", "{} >> ({} & 7)", "{} % ({} | 1)"]
    return f"({rng.choice(forms).format(left, right)})"


def statement(rng, depth):
    """A statement on a thread's own value, in C and as a function of NumPy arrays."""
    text = expression(rng, 2)

    def value(v, t):
        return eval(text, {"v": v, "t": t})

    kind = rng.choice(["assign", "if", "loop"]) if depth else "assign"
    if kind == "assign":
        return f"v += {text};", lambda v, t: v + value(v, t)
    (first_text, first), (second_text, second) = (
        statement(rng, depth - 1),
        statement(rng, depth - 1),
    )
    if kind == "if":
        source = f"if ({text} & 4) {{ {first_text} }} else {{ {second_text} }}"
        return source, lambda v, t: np.where(value(v, t) & 4, first(v, t), second(v, t))

    def loop(v, t):
        rounds, going = value(v, t) % 5, np.ones(v.shape, bool)
        for done in range(4):
            going &= done < rounds
            v = np.where(going, first(v, t), v)
            going &= v % 7 != 0
            v = np.where(going & (v % 3 != 0), second(v, t), v)
        return v

    source = f"""for (unsigned n = {text} % 5; n; n--) {{ {first_text}
        if (v % 7 == 0) break; if (v % 3 == 0) continue; {second_text} }}"""
    return source, loop


@dataclass
class Kernel:
    threads: int
    parts: list
    """Pieces of source. Those at odd indices are barriers."""
    expected: np.ndarray


def random_kernel(seed):
    """Each stage writes a thread's value, and reads that of another within a barrier's reach."""
    rng = np.random.default_rng(seed)
    threads, kind = int(rng.choice([32, 64, 96])), str(rng.choice(["char", "short", "int"]))
    t = np.tile(np.arange(threads, dtype=np.uint32), (BLOCKS, 1))
    v = t * 3 + np.arange(BLOCKS, dtype=np.uint32)[:, None]
    storage = rng.choice(
        [f"__shared__ T s[{threads}]", f"T* s = (T*)spare + blockIdx.x * {threads}"]
    )
    parts = [
        f"""typedef volatile unsigned {kind} T;
        __global__ void k(unsigned* out, unsigned* spare) {{ {storage};
        unsigned t = threadIdx.x, v = t * 3 + blockIdx.x;\n"""
    ]
    for _ in range(STAGES):
        source, step = statement(rng, 2)
        in_warp = rng.random() < 0.4
        reach, barrier = (32, "__syncwarp();\n") if in_warp else (threads, "__syncthreads();\n")
        turn = int(rng.integers(1, reach))
        parts[-1] += f"{source}\ns[t] = v;\n"
        parts += [
            barrier,
            f"v ^= s[t / {reach} * {reach} + (t + {turn}) % {reach}];\n",
            barrier,
            "",
        ]
        v = step(v, t)
        kept = v & {"char": 2**8 - 1, "short": 2**16 - 1, "int": 2**32 - 1}[kind]
        v = v ^ kept[:, t[0] // reach * reach + (t[0] + turn) % reach]
    parts[-1] += f"s[t] = ~v; out[blockIdx.x * {threads} + t] = v; }}"
    return Kernel(threads, parts, v)


def run(kernel, parts):
    bench = Bench()
    out, spare = (bench.empty(kernel.expected.shape, np.uint32) for _ in range(2))
    bench.launch("".join(parts), BLOCKS, kernel.threads, out, spare)
    return bench.get(out), bench.findings()


def seeds(quick, slow):
    more = (pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, slow))
    return list(itertools.chain(range(quick), more))


@pytest.mark.parametrize("seed", seeds(12, 100))
def test_a_race_free_kernel_matches_a_sequential_evaluation(seed):
    kernel = random_kernel(seed)
    out, findings = run(kernel, kernel.parts)
    assert findings == []
    assert np.array_equal(out, kernel.expected)


@pytest.mark.parametrize("seed", seeds(3, 30))
def test_taking_out_any_barrier_is_reported(seed):
    kernel = random_kernel(seed)
    for place in range(1, len(kernel.parts), 2):
        _, findings = run(kernel, kernel.parts[:place] + kernel.parts[place + 1 :])
        assert {finding.kind for finding in findings} == {"race"}, place
