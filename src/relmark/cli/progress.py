"""Showing the library's log on standard error: bars in a terminal, and plain lines elsewhere."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from relmark.cli.console import note, plain

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 1.0  # a step quicker than this is not worth showing
_LINE_SECONDS = 10.0


class _Display(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._task, self._due = "", 0.0
        self._announced = False
        self._bar: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "progress"):
            self.clear()
            note("warning: " * (record.levelno >= logging.WARNING) + record.getMessage())
            return
        task, done, total = record.progress
        now, finished = time.monotonic(), total is not None and done >= total
        if task != self._task:
            self.clear()
            self._task, self._due, self._announced = task, now + _QUIET_SECONDS, False
        if sys.stderr.isatty():
            self._draw(task, done, total, finished)
        elif self._announced if finished else now >= self._due:
            note(f"{task}: {done:,}" + (f" of {total:,}" if total else ""))
            self._due, self._announced = now + _LINE_SECONDS, not finished

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _draw(self, task: str, done: int, total: int | None, finished: bool) -> None:
        if finished:
            self.clear()
        elif self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        else:
            from rich import progress
            from rich.console import Console

            name = progress.TextColumn("{task.description}", markup=False)
            columns = (
                name,
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
            )
            self._bar = progress.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(plain(task), completed=done, total=total)
            self._bar.start()


@contextmanager
def showing_progress() -> Iterator[None]:
    display, log = _Display(), logging.getLogger("relmark")
    level, propagate = log.level, log.propagate
    log.addHandler(display)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        display.clear()
        log.removeHandler(display)
        log.setLevel(level)
        log.propagate = propagate
