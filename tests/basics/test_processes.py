"""Children only help: whatever becomes of them, the answers are the caller's own."""

import os
import time
from functools import partial
from operator import call

import psutil
import pytest

import hyperweft as hw
from hyperweft.basics.processes import Processes


def test_children_take_a_share_and_end_with_the_block():
    jobs = [partial(time.sleep, 0.1), os.getpid] * 2
    with hw.use_threads(2), Processes(call) as processes:
        others = next(
            found for _ in range(100) if (found := set(processes.map(jobs)) - {None, os.getpid()})
        )
        assert processes.map([partial(pow, 2, power) for power in range(9)]) == [
            2**power for power in range(9)
        ]
    assert not any(map(psutil.pid_exists, others))


def test_work_that_cannot_be_sent_is_done_by_the_caller():
    with hw.use_threads(3), Processes(call) as processes:
        jobs = [lambda n=n: time.sleep(0.2) or n for n in range(8)]
        assert processes.map(jobs) == list(range(8))


def test_an_error_reaches_the_caller():
    jobs = [partial(time.sleep, 1), partial(int, "one"), partial(int, "1")]
    with hw.use_threads(2), Processes(call) as processes, pytest.raises(ValueError, match="one"):
        processes.map(jobs)
