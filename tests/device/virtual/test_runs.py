"""The race detector's shortcuts find just the races that a plain comparison of all pairs finds."""

import itertools
import random
from dataclasses import dataclass

import numpy as np
import pytest

from tests.device.virtual.bench import Bench

BLOCKS, THREADS, WORDS = 2, 64, 2048
TYPES = {1: "int", 2: "int2", 4: "int4"}
INDICES = {"i": 8, "t": 1, "i + 1": 1, "i + 16": 1, "i + 32": 1, "i ^ 1": 1, "(i + 128) % 256": 1}
"""With their weights. Most accesses are plain runs, so that a line stays summarised."""
GUARDS = {"1": 8, "b == 0": 2, "t < 16": 1, "t >= 32": 1, "t == 5": 1}


@dataclass(frozen=True)
class Access:
    kind: str
    words: int
    index: str
    guard: str
    epoch: int

    def source(self, number):
        element = f"(({TYPES[self.words]}*)a)[{self.index}]"
        # Every value differs and every read is used, so that no race is harmless.
        values = ", ".join([f"{1000 * number} + i"] * self.words)
        action = {
            "read": f"out[{number} * 128 + i] = sum({TYPES[self.words]}({element}));",
            "write": f"{element} = {{{values}}};",
            "update": f"atomicAdd(&{element}, 1);",
        }
        return f'if ({self.guard}) {action[self.kind]} asm volatile("" ::: "memory");'

    def touches(self):
        for b, t in itertools.product(range(BLOCKS), range(THREADS)):
            names = {"b": b, "t": t, "i": b * THREADS + t}
            first = eval(self.index, names) * self.words
            for word in range(first, first + self.words) if eval(self.guard, names) else ():
                yield word, (b, t)


def has_race(accesses):
    by_word = {}
    for access in accesses:
        for word, thread in access.touches():
            for other, (block, lane) in by_word.setdefault(word, []):
                conflicts = "write" in (access.kind, other.kind) or access.kind != other.kind
                is_ordered = block == thread[0] and (
                    lane == thread[1] or other.epoch < access.epoch
                )
                if conflicts and not is_ordered:
                    return True
            by_word[word].append((access, thread))
    return False


def random_kernel(draw):
    accesses, lines, epoch, usual = [], [], 0, draw.choice([*TYPES])
    for number in range(draw.randint(2, 5)):
        kind = draw.choices(("read", "write", "update"), (4, 3, 2))[0]
        words = 1 if kind == "update" else draw.choice([usual] * 5 + [*TYPES])
        index, guard = (draw.choices([*it], [*it.values()])[0] for it in (INDICES, GUARDS))
        accesses.append(Access(kind, words, index, guard, epoch))
        lines.append(accesses[-1].source(number))
        if draw.random() < 0.3:
            lines.append("__syncthreads();")
            epoch += 1
    body = "\n".join(lines)
    source = f"""
        __device__ int sum(int v) {{ return v; }}
        __device__ int sum(int2 v) {{ return v.x + v.y; }}
        __device__ int sum(int4 v) {{ return v.x + v.y + v.z + v.w; }}
        extern "C" __global__ void k(int* a, int* out) {{
            int b = blockIdx.x, t = threadIdx.x, i = b * {THREADS} + t;
            {body}
        }}"""
    return source, has_race(accesses)


@pytest.mark.parametrize("seed", range(4))
def test_random_accesses_to_global_memory(seed):
    draw, bench, verdicts = random.Random(seed), Bench(), []
    a, out = bench.zeros(WORDS), bench.zeros(WORDS)
    for _ in range(40):  # On the same arrays, so that each launch meets what the last has left.
        source, is_racy = random_kernel(draw)
        bench.launch(source, BLOCKS, THREADS, a, out)
        kinds = {finding.kind for finding in bench.findings()}
        assert kinds == ({"race"} if is_racy else set()), source
        verdicts.append(is_racy)
    assert 8 < sum(verdicts) < 32


@pytest.mark.parametrize("is_aliased", [False, True])
def test_atomics_are_checked_once_another_parameter_reaches_their_array(is_aliased):
    bench = Bench()
    source = """extern "C" __global__ void k(int* counts, int* other, int* out) {
        atomicAdd(counts + threadIdx.x % 4, 1);
        out[threadIdx.x] = other[0];
    }"""
    counts, other, out = (bench.zeros(THREADS) for _ in range(3))
    bench.launch(source, 1, THREADS, counts, counts if is_aliased else other, out)
    assert [finding.kind for finding in bench.findings()] == ["race"] * is_aliased
    np.testing.assert_array_equal(bench.get(counts)[:4], THREADS // 4)
