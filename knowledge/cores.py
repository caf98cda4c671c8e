"""Sharing slow work among the machine's cores.

Workers are forked once the work has begun here. So they share the indexes and models that it has loaded, a
user's script is not run again, and quick work starts no process.
"""

import gc
import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from logging.handlers import BufferingHandler
from operator import length_hint
from typing import Any

from relmark.knowledge.progress import log

CAN_FORK = sys.platform == "linux"  # the system libraries of macOS do not survive it
_WORTH_SHARING = 1.0  # seconds of work still to do
_MOST_WORKERS = 16  # each has a batch in memory, and this process feeds them all

_work: Callable[[Any], Any]  # in a worker


def core_count() -> int:
    import joblib  # it knows a container's quota

    # Ray and batch schedulers set this variable to a job's share of the machine.
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(allowed) if allowed.isdigit() else joblib.cpu_count(), _MOST_WORKERS))


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], portable: bool = False
) -> Iterator[Result]:
    """As `map`, with only a few items taken ahead. `work` must have no effect but its result and the cache's.

    If it is `portable`, it can also be sent to new processes, on systems that cannot fork.
    """
    items = iter(items)
    for item in items:
        start = time.perf_counter()
        result = work(item)
        seconds = time.perf_counter() - start
        yield result
        left = length_hint(items, _MOST_WORKERS)
        if seconds * left > _WORTH_SHARING and (cores := min(left, core_count())) > 1:
            if _may_fork():
                yield from _forked(work, items, cores)
            elif portable:
                import joblib

                pool = joblib.Parallel(cores, return_as="generator", idle_worker_timeout=20)
                yield from pool(map(joblib.delayed(work), items))


def _may_fork() -> bool:
    """A GPU serves the process that opened it. A server's other threads may hold locks, as gRPC's do."""
    import multiprocessing

    if not CAN_FORK or threading.current_thread() is not threading.main_thread():
        return False
    if multiprocessing.current_process().daemon or "ray" in sys.modules or "grpc" in sys.modules:
        return False
    return not ((torch := sys.modules.get("torch")) and torch.cuda.is_available())


def _forked[Item, Result](
    work: Callable[[Item], Result], items: Iterator[Item], cores: int
) -> Iterator[Result]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    owed = deque(islice(items, cores))

    def sent() -> Iterator[Item]:
        yield from list(owed)
        for item in items:
            owed.append(item)
            yield item

    if (workers := len(owed)) > 1:
        with ProcessPoolExecutor(workers, get_context("fork"), partial(_begin, work)) as pool:
            try:
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    pool.submit(int)  # forks. The thread that Python warns of only draws a progress bar
                for result, said in pool.map(_do, sent(), buffersize=workers + 1):
                    owed.popleft()
                    for record in said:
                        log.handle(record)
                    yield result
            except BrokenProcessPool:
                log.warning("A worker process died, perhaps short of memory. This step goes on with one core")
            except BaseException:
                pool.kill_workers()
                raise
    yield from map(work, chain(owed, items))


def _begin(work: Callable[[Any], Any]) -> None:
    from threadpoolctl import threadpool_limits

    global _work
    _work = work
    gc.freeze()  # or the collector would touch, and so copy, all that is shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(item: object) -> tuple[Any, list[logging.LogRecord]]:
    """The result, and the warnings for the first process to show."""
    said = BufferingHandler(sys.maxsize)
    said.setLevel(logging.WARNING)
    log.handlers, log.propagate = [said], False
    return _work(item), said.buffer
