import math

import pytest

from hyperweft.basics import cgroups, memory, threads

UNIFIED = (
    "0::/pod/job\n",
    {
        "memory.max": "max",
        "pod/memory.max": "3000000",
        "pod/job/memory.max": "5000000",
        "pod/cpu.max": "50000 100000",
        "pod/job/cpu.max": "max 100000",
    },
)
SEPARATE = (
    "4:memory:/pod/job\n2:cpu,cpuacct:/pod/job\n",
    {
        "memory/memory.limit_in_bytes": "9223372036854771712",
        "memory/pod/job/memory.limit_in_bytes": "3000000",
        "cpu/cpu.cfs_quota_us": "-1",
        "cpu/cpu.cfs_period_us": "100000",
        "cpu/pod/cpu.cfs_quota_us": "50000",
        "cpu/pod/cpu.cfs_period_us": "100000",
    },
)


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "own")
    cgroups.cpu_quota.cache_clear()
    yield tmp_path
    cgroups.cpu_quota.cache_clear()


@pytest.mark.parametrize(("membership", "files"), [UNIFIED, SEPARATE])
def test_the_tightest_group_above_the_process_decides(system, membership, files):
    for name, text in {"own": membership, **files}.items():
        (system / name).parent.mkdir(parents=True, exist_ok=True)
        (system / name).write_text(text)
    assert memory.capacity() == 3_000_000
    assert (cgroups.cpu_quota(), threads._cores()) == (0.5, 1)


def test_a_system_without_groups(system):
    assert cgroups.memory_limit() == cgroups.cpu_quota() == math.inf
