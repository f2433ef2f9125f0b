import subprocess
import sys
import threading

import pytest

import hyperweft as hw
from hyperweft.basics.threads import in_parallel


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_work_keeps_its_order(threads):
    with hw.use_threads(threads):
        table = in_parallel(lambda i: in_parallel(lambda j: i * j, range(4)), range(7))
    assert table == [[i * j for j in range(4)] for i in range(7)]


def test_one_thread_means_this_one():
    with hw.use_threads(1):
        assert set(in_parallel(lambda _: threading.get_ident(), range(9))) == {
            threading.get_ident()
        }


def test_an_error_on_another_thread_is_raised_here():
    with hw.use_threads(2), pytest.raises(ZeroDivisionError):
        in_parallel(lambda i: 1 / i, [2, 1, 0])


def test_an_interrupt_just_after_a_thread_starts_does_not_hang_the_exit():
    script = """
import threading
from hyperweft.basics.threads import in_parallel, use_threads
start = threading.Thread.start
def interrupted(thread):
    start(thread)
    raise KeyboardInterrupt
threading.Thread.start = interrupted
with use_threads(2):
    in_parallel(abs, range(9))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert b"KeyboardInterrupt" in done.stderr
