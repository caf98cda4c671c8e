"""Running steps that make millions of small objects."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 1_000_000, 20, 100


def collect_rarely_until_exit() -> None:
    """For a command. Freeing everything at its end would take a tenth of its time."""
    gc.set_threshold(*_RARELY)
    atexit.register(_leave_unfreed)


def _leave_unfreed() -> None:
    if "torch" not in sys.modules:  # whose bindings would report leaks
        gc.freeze()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Records and facts hold no cycles, yet at its usual pace the collector takes a third of a run."""
    usual = gc.get_threshold()
    gc.set_threshold(*_RARELY)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
