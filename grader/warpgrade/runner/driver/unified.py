"""Lets a kernel use managed memory, and pinned host memory, through the host's own pointers."""

import contextlib
from collections.abc import Iterator, Sequence

from warpgrade.protocol import commands as cmd
from warpgrade.runner.driver.forwarder import Forwarder
from warpgrade.runner.driver.memory import allocate

_WORD = 8


@contextlib.contextmanager
def shared_with_kernel(
    gpu: Forwarder, arguments: Sequence[bytes], stream: int
) -> Iterator[Sequence[bytes]]:
    """Surrounds a launch, and yields its arguments with the device's pointers in them.

    Pinned memory that an argument points to is copied to the device and back. What the kernel has
    changed reaches the host when it waits, as with an asynchronous copy.
    """
    if not gpu.managed and not gpu.pinned_memory:
        yield arguments
        return
    # A kernel can reach any managed memory, through pointers that are stored in it.
    for mirror in gpu.managed:
        gpu.managed.to_device(mirror, stream)
    sent: dict[int, bytes] = {}

    def on_device(pointer: int) -> int:
        # A pointer may be to the end of its array.
        if mirror := gpu.managed.find(pointer) or gpu.managed.find(pointer - 1):
            return pointer - mirror.host + mirror.device
        if span := gpu.pinned_memory.find(pointer) or gpu.pinned_memory.find(pointer - 1):
            if span.address not in sent:
                sent[span.address] = _send_pinned(gpu, span, stream)
            return pointer - span.address + gpu.mapped[span.address]
        return pointer

    def translated(argument: bytes) -> bytes:
        if len(argument) % _WORD:
            return argument
        words = memoryview(argument).cast("Q")
        return b"".join(on_device(word).to_bytes(_WORD, "little") for word in words)

    yield [translated(argument) for argument in arguments]
    for address, before in sent.items():
        _fetch_pinned(gpu, address, before, stream)


def _send_pinned(gpu: Forwarder, span: cmd.Span, stream: int) -> bytes:
    if span.address not in gpu.mapped:
        gpu.mapped[span.address] = allocate(gpu, span.size)
    data = gpu.order.read(span.address, span.size)
    gpu.send(cmd.Upload(gpu.mapped[span.address], data, stream, True, False, migration=True))
    return data


def _fetch_pinned(gpu: Forwarder, address: int, before: bytes, stream: int) -> None:
    import numpy as np

    after = gpu.send(cmd.Download(gpu.mapped[address], len(before), stream, True, False, True))
    changed = np.flatnonzero(np.frombuffer(before, np.uint8) != np.frombuffer(after, np.uint8))
    if changed.size:
        start, end = int(changed[0]), int(changed[-1]) + 1
        gpu.order.defer_copy(True, address + start, after[start:end], stream, gpu.code.running())
