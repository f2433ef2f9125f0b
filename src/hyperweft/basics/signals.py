"""Ending in good order when the system asks."""

import signal
import sys
import threading


def exit_on_termination() -> None:
    """By default these signals end Python at once, and leave its temporary files behind.

    A program's own handler stays. Only the main thread may set one.
    """
    if threading.current_thread() is threading.main_thread():
        for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, lambda number, _: sys.exit(128 + number))
