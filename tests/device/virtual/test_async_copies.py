"""Asynchronous copies: what completes one, and the race that each missing wait or barrier is."""

import random
from dataclasses import dataclass, replace

import numpy as np
import pytest

from tests.device.virtual.bench import Bench, marked_lines
from warpgrade.protocol.order import Order

THREADS = 64
ORDERS = (None, Order(), Order(1), Order(2))

PRELUDE = r"""
#define SHARED(p) "r"((unsigned)__cvta_generic_to_shared(p))
#define DO(text, ...) asm volatile(text :: __VA_ARGS__ : "memory")
#define COPY(to, from) DO("cp.async.ca.shared.global [%0], [%1], 4;", SHARED(to), "l"(from))
#define PART(to, from, n) \
    DO("cp.async.ca.shared.global [%0], [%1], 4, %2;", SHARED(to), "l"(from), "r"(n))
#define COMMIT DO("cp.async.commit_group;")
#define WAIT(n) DO("cp.async.wait_group " #n ";")
#define WAIT_ALL DO("cp.async.wait_all;")
#define SYNC __syncthreads()
#define INIT(b) if (t == 0) DO("mbarrier.init.shared.b64 [%0], 64;", SHARED(gate + b)); SYNC
#define TRACK(b) DO("cp.async.mbarrier.arrive.shared.b64 [%0];", SHARED(gate + b))
#define NOINC(b) DO("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", SHARED(gate + b))
#define ARRIVE(b) DO("mbarrier.arrive.shared.b64 _, [%0];", SHARED(gate + b))
#define AWAIT(b, parity) for (int done = 0; !done;) asm volatile( \
    "{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}" \
    : "=r"(done) : SHARED(gate + b), "r"(parity) : "memory")
"""


def kernel(body):
    """`a` holds 1, 2, 3 and so on. Thread `u` is in the other warp."""
    return f"""{PRELUDE}
    __global__ void k(const int* a, int* results) {{
        __shared__ __align__(16) int s[4][{THREADS}];
        __shared__ unsigned long long gate[2];
        int t = threadIdx.x, u = {THREADS - 1} - t, *out = results + blockIdx.x * {THREADS};
        {body}
    }}"""


def run(bench, source):
    """Launch two blocks, so that the second meets what the first has left in its slot."""
    out = bench.zeros((2, THREADS))
    bench.launch(source, 2, THREADS, bench.put(np.arange(1, 4097, dtype=np.int32)), out)
    return bench.get(out)


def findings_in_each_order(source):
    for order in ORDERS:
        bench = Bench(order=order)
        run(bench, source)
        yield bench.findings()


T = np.arange(THREADS)
OWN, OTHER = T + 1, THREADS - T
START = "COPY(&s[0][t], a + t);"
SOUND = {
    "its own thread needs no barrier": (f"{START} COMMIT; WAIT(0); out[t] = s[0][t];", OWN),
    "wait_all needs no commit": (f"{START} WAIT_ALL; SYNC; out[t] = s[0][u];", OTHER),
    "a warp's barrier": (f"{START} WAIT_ALL; __syncwarp(); out[t] = s[0][t ^ 1];", (T ^ 1) + 1),
    "an empty group counts": (f"{START} COMMIT; COMMIT; WAIT(1); out[t] = s[0][t];", OWN),
    "each thread counts its own groups": (
        f"{START} COMMIT; if (t & 1) {{ COMMIT; WAIT(1); }} else WAIT(0); out[t] = s[0][t];",
        OWN,
    ),
    "a copy is left in flight": (
        f"s[1][t] = 0; {START} COMMIT; COPY(&s[1][t], a); COMMIT; WAIT(1); SYNC; out[t] = s[0][u];",
        OTHER,
    ),
    "zeros fill the rest": (
        "PART(&s[0][t], a + t, t % 5); WAIT_ALL; SYNC; out[t] = s[0][u];",
        OTHER * (T[::-1] % 5 > 0),
    ),
    "two threads copy the same": (
        "COPY(&s[0][t % 8], a + t % 8); WAIT_ALL; SYNC; out[t] = s[0][u % 8];",
        T[::-1] % 8 + 1,
    ),
    "more copies than a queue holds": (
        "__shared__ int big[2048]; if (t == 0) for (int i = 0; i < 2048; i++) COPY(big + i, a + i);"
        "WAIT_ALL; SYNC; out[t] = big[t] + big[2047 - t];",
        2049 + 0 * T,
    ),
    "more groups than are remembered": (
        f"{START} for (int i = 0; i < 200; i++) COMMIT; WAIT(3); out[t] = s[0][t];",
        OWN,
    ),
    "a barrier object": (
        f"INIT(0); {START} TRACK(0); ARRIVE(0); AWAIT(0, 0); out[t] = s[0][u];",
        OTHER,
    ),
    "noinc": (f"INIT(0); {START} NOINC(0); AWAIT(0, 0); out[t] = s[0][u];", OTHER),
    "one thread waits for the phase": (
        f"INIT(0); {START} NOINC(0); if (t == 40) AWAIT(0, 0); SYNC; out[t] = s[0][u];",
        OTHER,
    ),
    "a later object tracks earlier copies": (
        f"INIT(0); INIT(1); {START} NOINC(0); NOINC(1); AWAIT(1, 0); out[t] = s[0][u];",
        OTHER,
    ),
    "both kinds of wait": (
        f"INIT(0); {START} NOINC(0); WAIT_ALL; AWAIT(0, 0); out[t] = s[0][u];",
        OTHER,
    ),
    "cache hints": (
        """DO("cp.async.cg.shared.global.L2::cache_hint.L2::128B [%0], [%1], 16, %2;",
            SHARED(&s[0][4 * t]), "l"(a + 4 * t), "l"(0x1000000000000000ull));
        WAIT_ALL; SYNC; out[t] = s[0][u];""",
        OTHER,
    ),
    "a cache hint after a size": (
        """DO("cp.async.ca.shared::cta.global.L2::cache_hint [%0], [%1], 4, %2, %3;",
            SHARED(&s[0][t]), "l"(a + t), "r"(t % 2 * 4), "l"(0x1000000000000000ull));
        WAIT_ALL; out[t] = s[0][t];""",
        OWN * (T % 2),
    ),
    "a predicate that ignores the source": (
        """DO("{.reg .pred p; setp.eq.s32 p, %2, 0; "
            "cp.async.ca.shared.global.L2::256B [%0], [%1], 4, p;}",
            SHARED(&s[0][t]), "l"(a + t), "r"(t % 2));
        WAIT_ALL; out[t] = s[0][t];""",
        OWN * (T % 2),
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_copy_that_is_waited_for_arrives(bench, name):
    body, expected = SOUND[name]
    assert (run(bench, kernel(body)) == expected).all()


@pytest.mark.parametrize("name", SOUND)
def test_a_copy_that_is_waited_for_is_no_race(name):
    assert not any(findings_in_each_order(kernel(SOUND[name][0])))


def between(middle, use="out[t] = s[0][u];", first=""):
    return f"{first}\n{START} // here\n{middle}\n{use} // here"


MINE = "out[t] = s[0][t];"
FAULTY = {
    "no wait": ("wait_prior(0)", between("COMMIT;", MINE)),
    "a barrier is no wait": ("wait_prior(0)", between("COMMIT; SYNC;")),
    "neither wait nor barrier": ("wait_prior(0)", between("COMMIT;")),
    "no commit": ("only copies that are committed", between("WAIT(0); SYNC;")),
    "the newest group": ("it can leave 0", between("COMMIT; WAIT(1); SYNC;")),
    "one group too many": ("wait_prior(1)", between("COMMIT; COMMIT; WAIT(2); SYNC;")),
    "no barrier": ("after the wait at line", between("WAIT_ALL;")),
    "the barrier is too early": ("after the wait at line", between("COMMIT; SYNC; WAIT(0);")),
    "no barrier in a warp": ("after the wait at", between("WAIT_ALL;", "out[t] = s[0][t ^ 1];")),
    "one thread does not wait": ("Every thread", between("if (t != 9) WAIT_ALL; SYNC;")),
    "one lane has fewer groups": (
        "wait_prior(0)",
        between("COMMIT; if (t) COMMIT; WAIT(1);", MINE),
    ),
    "a thread leaves": ("Every thread", between("if (t >= 32) return; WAIT_ALL; SYNC;")),
    "a store": ("wait_prior(0)", between("COMMIT;", "s[0][t] = t + 1;") + f"\nWAIT_ALL; {MINE}"),
    "an atomic": ("wait_prior(0)", between("COMMIT; SYNC;", "atomicAdd(&s[0][u], 1);")),
    "one byte": ("wait_prior(0)", between("COMMIT; SYNC;", "out[t] = ((char*)s)[4 * u + 3];")),
    "the end of a wide load": (
        "wait_prior(0)",
        f"s[0][t] = 0; SYNC; if (t == 3)\n{START} // here\nCOMMIT; SYNC;\n"
        "int4 v = *(int4*)s; out[t] = v.x + v.y + v.z + v.w; // here",
    ),
    "ldmatrix": (
        "wait_prior(0)",
        between(
            "COMMIT; SYNC;",
            'asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" '
            ': "=r"(out[t]) : SHARED(&s[0][t % 8 * 4]));',
        ),
    ),
    "a second copy": ("wait_prior(0)", between("COMMIT;", "COPY(&s[0][t], a + 64 + t);")),
    "zero fill": (
        "wait_prior(0)",
        "PART(&s[0][t], a, 0); // here\nCOMMIT; SYNC;\nout[t] = s[0][u]; // here",
    ),
    "a stage is still being read": (
        "The copy can start while",
        f"{START} WAIT_ALL; SYNC;\nout[t] = s[0][u]; // here\nCOPY(&s[0][t], a + 64 + t); // here",
    ),
    "nobody waits for the phase": ("barrier object", between("NOINC(0); SYNC;", first="INIT(0);")),
    "its own copy, before the phase": ("barrier object", between("NOINC(0);", MINE, "INIT(0);")),
    "the object does not track it": (
        "only copies that are committed",
        between("ARRIVE(0); AWAIT(0, 0);", first="INIT(0);"),
    ),
    "a copy after the arrival": (
        "only copies that are committed",
        between("ARRIVE(0); AWAIT(0, 0);", first="INIT(0); TRACK(0);"),
    ),
    "another object": (
        "barrier object",
        between("NOINC(0); ARRIVE(1); AWAIT(1, 0);", first="INIT(0); INIT(1);"),
    ),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_copy_that_is_not_waited_for_races_at_its_line_and_the_use(name):
    says, body = FAULTY[name]
    for findings in findings_in_each_order(source := kernel(body)):
        (finding,) = findings
        assert (finding.kind, finding.severity) == ("race", "error")
        assert {finding.line, finding.other_line} == marked_lines(source)
        assert says in finding.message


def test_an_early_read_whose_value_is_dropped_is_advice():
    use = "int v = ((volatile int*)s)[u]; if (a[0] == {}) out[t] = v;"
    for value, severity in ((0, "advice"), (1, "error")):
        for findings in findings_in_each_order(kernel(between("COMMIT; SYNC;", use.format(value)))):
            assert [(each.kind, each.severity) for each in findings] == [("race", severity)]


def test_a_copy_out_of_bounds_is_reported_once():
    for findings in findings_in_each_order(kernel("COPY(&s[3][t + 1], a); WAIT_ALL;")):
        assert [(each.kind, each.count) for each in findings] == [("out-of-bounds", 2)]


@dataclass(frozen=True)
class Pipeline:
    """A ring of stages, unrolled into lines, in which every wait and barrier is needed."""

    lines: tuple[str, ...]
    total: np.ndarray

    @classmethod
    def drawn(cls, seed):
        draw = random.Random(seed)
        stages, tiles, partner = draw.randint(1, 4), draw.randint(4, 6), draw.choice((1, 32, 63))
        limit, fills = tiles * THREADS - draw.randrange(THREADS // 2), draw.random() < 0.5
        copies_first = stages == 1 or draw.random() < 0.5
        runs_over = draw.random() < 0.5  # It goes on copying, so that some are left in flight.
        lines, groups = [], []

        def commit(tile):
            lines.append("COMMIT;")
            groups.append(tile)

        def fetch(tile):
            to, i = f"&s[{tile % stages}][t]", f"{tile * THREADS} + t"
            if tile < tiles or runs_over:
                guarded = f"if ({i} < {limit}) COPY({to}, a + {i}); else *({to}) = 0;"
                lines.append(f"PART({to}, a + {i}, {i} < {limit} ? 4 : 0);" if fills else guarded)
                commit(tile)
            if draw.random() < 0.3:
                commit(None)

        for tile in range(stages - 1):
            fetch(tile)
        for tile in range(tiles):
            ahead = tile + stages - 1
            if copies_first:
                if tile and (ahead < tiles or runs_over):
                    lines.append("SYNC;")
                fetch(ahead)
            lines += f"WAIT({len(groups) - 1 - groups.index(tile)});", "SYNC;"
            if not copies_first:
                fetch(ahead)
            lines.append(f"out[t] += s[{tile % stages}][t ^ {partner}];")
        values = np.arange(1, tiles * THREADS + 1)
        return cls(
            tuple(lines), (values * (values <= limit)).reshape(tiles, -1).sum(0)[T ^ partner]
        )

    @property
    def source(self):
        return kernel("\n".join(self.lines))

    def weakened(self):
        """Each pipeline that has one barrier less, or one wait that spares another group."""
        for at, line in enumerate(self.lines):
            if line.startswith(("WAIT", "SYNC")):
                weaker = f"WAIT({int(line[5:-2]) + 1});" if line.startswith("WAIT") else ""
                yield replace(self, lines=(*self.lines[:at], weaker, *self.lines[at + 1 :]))


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 16))]
)
def test_a_random_pipeline_is_clean_until_any_wait_or_barrier_is_weakened(seed):
    pipeline = Pipeline.drawn(seed)
    assert (run(Bench(), pipeline.source) == pipeline.total).all()
    assert not any(findings_in_each_order(pipeline.source))
    for weaker in pipeline.weakened():
        for findings in findings_in_each_order(weaker.source):
            assert {(each.kind, each.severity) for each in findings} == {("race", "error")}
