import pytest

from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.device.virtual.capacity import spare_device_bytes
from warpgrade.protocol import commands as cmd

GIB = 2**30
LARGE_HOST = {"proc/meminfo": f"MemTotal: 1 kB\nMemAvailable: {96 * 2**20} kB\n"}
VERSION_2 = {
    "proc/self/cgroup": "0::/course/student\n",
    "sys/fs/cgroup/course/student/memory.max": "max\n",
    "sys/fs/cgroup/course/memory.max": f"{40 * GIB}\n",
    "sys/fs/cgroup/course/memory.current": f"{10 * GIB}\n",
    "sys/fs/cgroup/course/memory.stat": f"anon 1\ninactive_file {6 * GIB}\n",
}
VERSION_1 = {
    "proc/self/cgroup": "3:cpu:/\n2:memory:/not/mounted/here\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{25 * GIB}\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": f"{GIB}\n",
}


@pytest.mark.parametrize(
    ("files", "gibibytes"),
    [
        ({}, 1),
        ({"proc/meminfo": "MemAvailable: 1000 kB\n"}, 1),
        (LARGE_HOST, 8),
        (LARGE_HOST | VERSION_2, 3),
        (LARGE_HOST | VERSION_1, 2),
    ],
)
def test_spare_memory_allows_for_shadows_and_for_limits(tmp_path, files, gibibytes):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert spare_device_bytes(tmp_path) == gibibytes * GIB


def test_an_array_too_large_for_its_address_range_is_told_apart():
    backend = VirtualBackend(memory_bytes=8 * GIB)
    assert backend.execute(cmd.Describe()).free_bytes == 8 * GIB
    with pytest.raises(cmd.DeviceError, match="one array can have at most 2,147,479,552"):
        backend.execute(cmd.Allocate(3 * GIB))
