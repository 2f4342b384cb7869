"""Random views, fills and copies give the same on the device as on the CPU."""

import itertools
import random

import torch
from checks import run_all

CHAINS, STEPS = 60, 8
DTYPES = (
    torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64,
    torch.float16, torch.bfloat16, torch.float32, torch.float64,
)  # fmt: skip


def view_of(x, draw):
    for _ in range(draw.randint(0, 3)):
        if not x.dim() or not x.numel():
            break
        axis = draw.randrange(x.dim())
        start = draw.randrange(x.shape[axis])
        match draw.randrange(5):
            case 0:
                x = x.permute(draw.sample(range(x.dim()), x.dim()))
            case 1:
                x = x.select(axis, start)
            case 2:
                x = x.unsqueeze(axis)
            case _:
                part = slice(start // 2, draw.choice([None, start + 1, -1]), draw.randint(1, 3))
                x = x[(slice(None),) * axis + (part,)]
    return x


def step(pool, draw, devices):
    x = view_of(draw.choice(pool), draw)
    match draw.randrange(9):
        case 0:
            x.fill_(draw.randrange(100))
        case 1 | 2:
            shape = [draw.choice([1, size, size]) for size in x.shape]
            order = draw.sample(range(x.dim()), x.dim())
            source = torch.empty_permuted(shape, order, dtype=draw.choice(DTYPES[1:]))
            source.copy_(torch.arange(source.numel()).view(shape) % 100)
            x.copy_(source.to(draw.choice(devices)))
        case 3:
            pool.append(x.to(draw.choice(devices), draw.choice(DTYPES), copy=True))
        case 4:
            pool.append(x.expand(2, *x.shape).reshape(-1).clone())
        case 5:
            pool.append(torch.stack([x, x.new_ones(x.shape), x], draw.randint(0, x.dim())))
        case 6:
            spaced = torch.zeros(*x.shape, 2, device=draw.choice(devices))
            spaced[..., 1] = x
            pool.append(spaced)
        case 7 if x.dim():
            pool.append(torch.nn.functional.pad(x, (1, 2), value=1))
        case _:
            x.add_(x.new_ones(()))


def chain(seed, devices):
    draw = random.Random(seed)
    shape = [draw.randint(1, 7) for _ in range(3)]
    values = torch.arange(torch.Size(shape).numel()) % 100
    pool = [values.view(shape).to(devices[0], draw.choice(DTYPES))]
    for _ in range(STEPS):
        step(pool, draw, devices)
    return [each.cpu() for each in pool]


def check_chains():
    for seed in range(CHAINS):
        found, wanted = chain(seed, ["cuda", "cuda", "cuda:1", "cpu"]), chain(seed, ["cpu"] * 4)
        torch.testing.assert_close(found, wanted, rtol=0, atol=0, msg=f"seed {seed}")


def check_every_conversion():
    values = torch.tensor([0, 0.3, 1, 2.5, 3.5, 100.1, 127, -0.7, -1, -100], dtype=torch.float64)
    for source, target in itertools.permutations(DTYPES, 2):
        # A negative float has no defined value as a uint8.
        host = (values[:7] if torch.uint8 in (source, target) else values).to(source)
        assert torch.equal(host.cuda().to(target).cpu(), host.to(target)), (source, target)
    edges = torch.tensor([257, 259, -259, 3.4e38, 1e-40, torch.inf, torch.nan])
    for target in (torch.float16, torch.bfloat16):
        found = edges.cuda().to(target).cpu()
        torch.testing.assert_close(found, edges.to(target), rtol=0, atol=0, equal_nan=True)


def check_ranges_and_wide_fills():
    for arguments in ((5,), (7, -20, -3), (0.5, 3, 0.25), (2**40, 2**40 + 3), (0,)):
        assert torch.equal(torch.arange(*arguments, device="cuda").cpu(), torch.arange(*arguments))
    for value in (2**40 + 1, 0.1, 1 + 2j):
        dtype = {int: torch.int64, float: torch.float64, complex: torch.complex128}[type(value)]
        full = torch.full((2, 3), value, dtype=dtype, device="cuda")
        assert full.t().contiguous().tolist() == [[value] * 2] * 3
    assert torch.equal(torch.eye(2, 3, device="cuda").cpu(), torch.eye(2, 3))


run_all(globals())
