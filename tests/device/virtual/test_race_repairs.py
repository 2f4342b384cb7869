"""Each repair that a race's message names, applied. `«old|new»` marks what the repair changes."""

import re

import pytest

from tests.device.virtual.test_detectors import ALL, findings_of
from tests.device.virtual.test_races import LOAD

CHANGE = re.compile(r"«(.*?)\|(.*?)»", re.DOTALL)
FILLED = "volatile int* v = s; s[t] = t; __syncthreads();\n"
SUMMED = "\n__syncthreads(); a[i] = s[t];"
ONE_ELEMENT = "If threads update one element, use an atomic operation such as atomicAdd"
SAME_STEP = "a barrier after it does not order them"

# A body starts at line 4.
ERRORS = {
    "a place of its own": ("a place of its own", "«a[t]|a[i]» = i;"),
    "combined writes": ("combine their values", "«*flag = i|atomicAdd(flag, i)»;"),
    "an update": (ONE_ELEMENT, "«a[t % 4] += 1|atomicAdd(a + t % 4, 1)»;"),
    "an update in shared memory": (ONE_ELEMENT, FILLED + "«s[0] += t|atomicAdd(s, t)»;" + SUMMED),
    "a sum into the first element": (
        ONE_ELEMENT,
        FILLED + "if (t) «s[0] += s[t]|atomicAdd(s, s[t])»;" + SUMMED,
    ),
    "a stencil in place": ("store into a second array", "«a|fresh»[i] = a[i ^ 1] + 1;"),
    "a stencil in place, on two lines": (
        r"between lines 4 and 5, so that all have read first.*second array",
        "int next = a[i ^ 64 ^ (i < 64) * 65];\n«a|fresh»[i] = next + 1;",
    ),
    "a write and then a read": (
        r"Add __syncthreads\(\) between lines 4 and 5, so that the write is done",
        "s[t] = t; «|__syncthreads();»\na[i] = s[63 - t];",
    ),
    "a read and then a write": (
        "between lines 5 and 6, so that all have read first",
        FILLED + "int next = s[63 - t]; «|__syncthreads();»\ns[t] = next;" + SUMMED,
    ),
    "two writes": (
        "between lines 4 and 5, so that the first write is done",
        "s[t] = 0; «|__syncthreads();»\ns[63 - t] = t + 1;" + SUMMED,
    ),
    "a read and a write in one branch": (
        "between lines 5 and 6.*outside any branch",
        FILLED + "int next; if (t < 20) { next = s[t + 1]; «|} __syncthreads(); if (t < 20) {»\n"
        "s[t] = next; }" + SUMMED,
    ),
    "an atomic and a read on one line": (
        "Put the two on separate lines",
        FILLED + "atomicAdd(s, 1); «|\n__syncthreads();\n» a[i] = s[0];",
    ),
    "the next round": (
        r"Add __syncthreads\(\) after line 6",
        """for (int k = 0; k < 3 + *flag; k++) { s[t] = k;
            __syncthreads();
            a[i] += s[63 - t]; «|__syncthreads();» }""",
    ),
    "steps with no barrier": (
        r"put __syncthreads\(\) between one step and the next",
        FILLED + "for (int h = 32; h > *flag; h /= 2) {\n"
        "if (t < h) s[t] += s[t + h]; «|__syncthreads();» }" + SUMMED,
    ),
    "steps of a scan with no barrier": (
        "between one step and the next.*also read into a variable",
        FILLED + "for (int h = 1; h < 64 + *flag; h *= 2) {\n«if (t >= h) s[t] += s[t - h];|"
        "int x = t >= h ? s[t - h] : 0; __syncthreads(); s[t] += x; __syncthreads();» }" + SUMMED,
    ),
    "a step with no guard": (
        SAME_STEP + ".*guard",
        FILLED + "if («t < 32|t < 16») v[t] += v[t + 16];" + SUMMED,
    ),
    "a step that a shuffle can do": (
        SAME_STEP + ".*shuffle",
        FILLED + f"if (t < 32) v[t] += «v[t + 16]|__shfl_down_sync({ALL}, v[t], 16)»;" + SUMMED,
    ),
    "a step of a scan": (
        SAME_STEP + ".*Otherwise read into a variable",
        FILLED + "«s[t] += s[t / 2]|int x = s[t / 2]; __syncthreads(); s[t] += x»;" + SUMMED,
    ),
    "a shift": (
        "what a neighbour writes, read into a variable",
        FILLED + "«s[t] = s[t ^ 1]|int x = s[t ^ 1]; __syncthreads(); s[t] = x»;" + SUMMED,
    ),
    "another block's element": (
        "Blocks run in any order.*Use atomics",
        "if (i == 0) «*flag = 1|atomicAdd(flag, 1)»;\nif (i == 64) atomicAdd(flag, 1);",
    ),
    "a block's atomic": ("without _block", "atomicAdd«_block|»(flag, 1);"),
    "a lock with no fences": (
        r"__threadfence\(\) after line 4 takes the lock, and again before line 7 releases",
        """while (atomicCAS(flag, 0, 1)) {} «|__threadfence();»
        a[0] += 1;
        a[1] = i; «|__threadfence();»
        atomicExch(flag, 0);""",
    ),
    "a lock that is taken in a branch": (
        "after line 4 takes the lock, and again before line 6 releases",
        """for (bool done = false; !done;) if (!atomicExch(flag, 1)) { «|__threadfence();»
            a[0] += 1; done = true; «|__threadfence();»
            atomicExch(flag, 0); }""",
    ),
    "a lock with a block's fences": (
        "fence at line 5 reaches only its own block",
        """if (t == 0) { while (atomicCAS(flag, 0, 1)) {} __threadfence«_block|»();
        a[0] += 1; __threadfence«_block|»();
        atomicExch(flag, 0); }""",
    ),
    "a lock that a plain store releases": (
        "release it with an atomic exchange",
        """while (atomicCAS(flag, 0, 1)) {} «|__threadfence();»
        a[0] += 1;
        «*flag = 0|__threadfence(); atomicExch(flag, 0)»;""",
    ),
    "a lock for each block": (
        "not the same one",
        """int* lock = flag + «blockIdx.x|0»; while (atomicCAS(lock, 0, 1)) {} __threadfence();
        a[0] += 1; __threadfence(); atomicExch(lock, 0);""",
    ),
    "a block's lock that is released early": (
        r"Line 7 can signal before the rest of its block.*__syncthreads\(\) after line 6",
        """if (t == 0) { while (atomicCAS(flag, 0, 1)) {} __threadfence(); }
        __syncthreads();
        a[t] += 1; «|__syncthreads();»
        if (t == 0) { __threadfence(); atomicExch(flag, 0); }""",
    ),
    "an update by all under a block's lock": (
        ONE_ELEMENT,
        """if (t == 0) { while (atomicCAS(flag, 0, 1)) {} __threadfence(); }
        __syncthreads();
        «a[0] += 1|atomicAdd(a, 1)»;
        __syncthreads(); if (t == 0) { __threadfence(); atomicExch(flag, 0); }""",
    ),
    "an access outside the lock": (
        "Line 6 runs without the lock that line 4 takes",
        """if (i == 0) { while (atomicCAS(flag, 0, 1)) {} __threadfence();
            a[0] += 1; __threadfence(); atomicExch(flag, 0); }
        if (i == 64) { «a[0] += 2;|while (atomicCAS(flag, 0, 1)) {} __threadfence();
            a[0] += 2; __threadfence(); atomicExch(flag, 0);» }""",
    ),
    "a ticket with no fence": (
        r"fence\(\) before line 5 signals, and after line 5.*__syncthreads\(\) after line 4",
        """a[i] = i; «|__syncthreads();»
        if (t == 0) { «|__threadfence();» s[0] = atomicAdd(flag, 1); «|__threadfence();» }
        __syncthreads(); if (s[0] == last) fresh[t] = a[t];""",
    ),
    "a ticket with no barrier": (
        r"Line 5 can signal before the rest of its block.*__syncthreads\(\) after line 4",
        """a[i] = i; «|__syncthreads();»
        __threadfence(); if (t == 0) { s[0] = atomicAdd(flag, 1); __threadfence(); }
        __syncthreads(); if (s[0] == last) fresh[t] = a[t];""",
    ),
    "a flag with a block's fence": (
        "fence at line 4 reaches only its own block.*before line 5 signals, and after line 6",
        """if (i == 0) { a[0] = 1; __threadfence_block(); «|__threadfence();»
            atomicExch(flag, 1); }
        if (i == 64) { while (!atomicAdd(flag, 0)) {} «|__threadfence();»
            fresh[0] = a[0]; }""",
    ),
    "a wait on a plain read": (
        "waits on a plain read",
        LOAD + "if (i == 0) { «*flag = 1|__threadfence(); atomicExch(flag, 1)»; }\n"
        "if (i == 64) { while (!«load(flag)|atomicAdd(flag, 0)») {} «|__threadfence();» }",
    ),
    "two dynamic arrays": (
        r"first and second are the same memory.*second = whole \+ n",
        "extern __shared__ int «first[], second[]|whole[]»;"
        "«|int *first = whole, *second = whole + 64;»"
        "\nfirst[t] = t;\nsecond[63 - t] = -t;\n__syncthreads(); a[i] = first[t] - second[t];",
    ),
}

ADVICE = {
    "a lock with no fence after it": (
        r"Line 4 takes a lock.*Put __threadfence\(\) after line 4",
        """while (atomicCAS(flag, 0, 1)) {} «|__threadfence();»
        a[0] += 1; __threadfence(); atomicExch(flag, 0);""",
    ),
    "a lock that only its first holder does not fence": (
        "Line 4 takes a lock, and line 5.*no fence that reaches other blocks",
        """if (i == 0) { while (atomicCAS(flag, 0, 1)) {} __threadfence«_block|»();
            a[0] = 1; __threadfence(); atomicExch(flag, 0); }
        if (i == 64) { while (atomicCAS(flag, 0, 1)) {} __threadfence();
            a[0] = 2; __threadfence(); atomicExch(flag, 0); }""",
    ),
    "a ticket with no fence after it": (
        "Line 5 reads a flag.*after line 5",
        """a[i] = i; __threadfence(); __syncthreads();
        if (t == 0) { s[0] = atomicAdd(flag, 1); «|__threadfence();» }
        __syncthreads(); if (s[0] == last) fresh[t] = a[t];""",
    ),
    "a dropped load": (
        "guard the read",
        LOAD + "int v = «load(a + min(i, 99))|i < 100 ? load(a + i) : 0»;"
        "if (i < 100) a[i] = v + 1;",
    ),
    "a look before a claim": (
        "let an atomic compare-and-swap decide",
        "if («a[i / 3] == 0|atomicCAS(a + i / 3, 0, 7) == 0») { «a[i / 3] = 7;|» fresh[i] = 1; }",
    ),
}

UNWRITTEN = {
    "a device array": ("fill it first", "«|fresh[i] = 0;» fresh[i] += i;"),
    "a sum in a device array": (
        "build the value in a local variable",
        "«|int sum = 0;» for (int k = 0; k < 3; k++) «fresh[i]|sum» += a[k]; «|fresh[i] = sum;»",
    ),
    "a shared array": (
        "write each element that will be read, at the edges too",
        "if (t < «63|64») s[t] = t; __syncthreads(); a[i] = s[63 - t] + 1;",
    ),
    "an idle lane": (
        "Let the whole warp run the shuffle",
        f"«if (t < 20) a[i] = __shfl_down_sync({ALL}, t, 16);|"
        f"int v = __shfl_down_sync({ALL}, t < 20 ? t : 0, 16); if (t < 20) a[i] = v;»",
    ),
}


def assert_repair_works(says, body, severity):
    (finding,) = findings_of(CHANGE.sub(r"\1", body), shared_bytes=512)
    assert finding.severity == severity
    assert re.search(says, finding.message), finding.message
    assert findings_of(CHANGE.sub(r"\2", body), shared_bytes=512) == []


@pytest.mark.parametrize("name", ERRORS)
def test_a_race_goes(name):
    assert_repair_works(*ERRORS[name], "error")


@pytest.mark.parametrize("name", ADVICE)
def test_advice_goes(name):
    assert_repair_works(*ADVICE[name], "advice")


@pytest.mark.parametrize("name", UNWRITTEN)
def test_garbage_goes(name):
    assert_repair_works(*UNWRITTEN[name], "error")


@pytest.mark.parametrize(
    "first, second",
    [
        ("a[i] = i;", "fresh[i] = a[127 - i];"),
        ("atomicMax(flag, i);", "fresh[i] = *flag;"),
    ],
    ids=["another block's element", "a final maximum"],
)
def test_a_second_launch_ends_a_race(first, second):
    (finding,) = findings_of(f"{first}\n__syncthreads();\n{second}")
    assert "in a second launch" in finding.message
    assert findings_of(first, second) == []
