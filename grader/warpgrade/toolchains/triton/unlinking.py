"""Lets PyPI's build of PyTorch load without the 2 GB of NVIDIA's libraries that it names.

Only code for a real card calls them, and a Warpgrade device never reaches that code. An empty
library under each name would not do: `cuda.pathfinder` would take the one called `libnvrtc.so.13`
for NVRTC. So the names are overwritten in PyTorch's own files.
"""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

_NVIDIA_LIBRARY = re.compile(r"lib(cu|nv|nccl)")
_SUBSTITUTE = "libc10.so"
"""PyTorch always loads it. It defines no symbol versions, so the loader demands none of it."""
_NVIDIA_SYMBOLS = (b"cu", b"nv", b"nccl")
"""These are made optional. Lazy binding would not excuse data, or any call in the Arm build."""
_SYMBOL = np.dtype([("name", "<u4"), ("info", "u1"), ("other", "u1"), ("section", "<u2"),
                    ("value", "<u8"), ("size", "<u8")])  # fmt: skip
_UNDEFINED, _WEAK, _TYPE_BITS = 0, 0x20, 0x0F


def unlink_absent_libraries(folder: Path) -> None:
    """Make each library in `folder` do without those of NVIDIA's that are not there too."""
    present = {path.name for path in folder.iterdir()}
    for library in folder.glob("*.so"):
        with library.open("r+b") as file:
            _unlink(file, present)


def _unlink(file: BinaryIO, present: set[str]) -> None:
    from elftools.elf.elffile import ELFFile  # A host's own packages may lack it.

    elf = ELFFile(file)
    absent = [
        tag
        for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
        if _NVIDIA_LIBRARY.match(tag.needed) and tag.needed not in present
    ]
    if not absent:
        return
    strings, table = map(elf.get_section_by_name, (".dynstr", ".dynsym"))
    names = strings.data()
    symbols = np.frombuffer(table.data(), _SYMBOL).copy()
    for index in np.flatnonzero(symbols["section"] == _UNDEFINED):
        if names.startswith(_NVIDIA_SYMBOLS, symbols["name"][index]):
            symbols["info"][index] = _WEAK | symbols["info"][index] & _TYPE_BITS
    file.seek(table["sh_offset"])
    file.write(symbols.tobytes())
    for tag in absent:
        # In place, since the table of symbol versions names its files by the same strings.
        file.seek(strings["sh_offset"] + tag["d_val"])
        file.write(_SUBSTITUTE.encode().ljust(len(tag.needed), b"\0"))
