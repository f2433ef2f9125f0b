from threadpoolctl import threadpool_info

from hyperweft.basics.serial_algebra import serial_algebra


def test_overlapping_callers_leave_the_threads_as_they_were():
    def threads():
        return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]

    with serial_algebra():
        pass
    before, early, late = threads(), serial_algebra(), serial_algebra()
    early.__enter__()
    with late:
        early.__exit__(None, None, None)
        assert set(threads()) <= {1}
    assert threads() == before
