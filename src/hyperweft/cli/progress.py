"""A progress bar on standard error, which appears once the work turns out to be long."""

import sys
import threading
from typing import Any

DELAY_SECONDS = 1.0


class ProgressBar:
    def __init__(self, enabled: bool) -> None:
        self._state: dict[str, Any] = {"description": "Reading", "total": None}
        self._display: Any = None
        self._timer = threading.Timer(DELAY_SECONDS, self._show)
        self._timer.daemon = True
        if enabled and sys.stderr.isatty():
            self._timer.start()

    def __call__(self, stage: str, fraction: float) -> None:
        # A task that reaches its total stops its clock, and a later stage reuses this one.
        self._state = {"description": stage, "total": 1.001, "completed": fraction}
        if self._display is not None:
            self._display.update(self._display.task_ids[0], **self._state)

    def close(self) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._display is not None:
            self._display.stop()
            self._display = None

    def _show(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        display = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        display.add_task(**self._state)
        display.start()
        self._display = display
