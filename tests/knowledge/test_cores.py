import os
import signal
import subprocess
import sys
import time
from itertools import count, islice

import psutil
import pytest

from relmark.engine.errors import InputError, Location
from relmark.knowledge import cores
from relmark.knowledge.cores import on_all_cores
from relmark.knowledge.progress import log

pytestmark = pytest.mark.usefixtures("two_cores")


def with_process(item):
    return item, os.getpid()


def test_results_keep_their_order_and_the_first_is_made_here():
    items, processes = zip(*on_all_cores(with_process, range(40)), strict=True)
    assert items == tuple(range(40))
    assert processes[0] == os.getpid() not in processes[1:]


def test_quick_work_and_a_job_with_one_core_start_no_process(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert {process for _, process in on_all_cores(with_process, range(9))} == {os.getpid()}
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(cores, "_WORTH_SHARING", 1000)
    assert {process for _, process in on_all_cores(with_process, range(9))} == {os.getpid()}


def test_a_worker_starts_no_workers():
    def inner(_):
        return {process for _, process in on_all_cores(with_process, range(9))} == {os.getpid()}

    assert list(on_all_cores(inner, range(4))) == [False, True, True, True]


def test_few_items_are_taken_ahead_and_workers_end_with_the_loop():
    endless, before = count(), set(psutil.Process().children())
    results = on_all_cores(with_process, endless)
    assert len(list(islice(results, 10))) == 10
    results.close()
    assert next(endless) < 16
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, 20)[1]


def test_a_worker_s_warning_and_its_fault_arrive_whole(caplog):
    def work(item):
        if item == 5:
            raise InputError("no good", Location("a.txt", 3), "Mend it.")
        log.warning("item %d", item)

    with pytest.raises(InputError, match=r"(?s)a.txt:3: no good.*Mend it"):
        list(on_all_cores(work, range(9)))
    assert caplog.messages == [f"item {item}" for item in range(5)]


@pytest.mark.parametrize("fatal", [1, 3, 8])
def test_a_killed_worker_s_items_are_done_here(fatal, caplog):
    def work(item, home=os.getpid()):  # noqa: B008
        return os.kill(os.getpid(), signal.SIGKILL) if item == fatal and os.getpid() != home else item

    assert list(on_all_cores(work, range(9))) == list(range(9))
    assert "worker process died" in caplog.text


def test_a_process_that_has_ray_does_not_fork(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", sys)
    assert set(on_all_cores(lambda _: os.getpid(), range(4))) == {os.getpid()}


def test_workers_end_when_their_run_is_killed():
    code = (
        "import time\nfrom relmark.knowledge.cores import on_all_cores\n"
        "for _ in on_all_cores(time.sleep, [0.6, 0, 600, 600]):\n    print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as run:
        run.stdout.readline(), run.stdout.readline()
        workers = psutil.Process(run.pid).children()
        run.kill()

    def running():
        return [p for p in psutil.process_iter(["status"]) if p in workers and p.info["status"] != "zombie"]

    deadline = time.monotonic() + 20
    while running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(workers) == 2 and not running()


def test_without_forks_only_portable_work_is_sent_away(monkeypatch):
    monkeypatch.setattr(cores, "CAN_FORK", False)
    assert set(on_all_cores(lambda _: os.getpid(), range(4))) == {os.getpid()}
    assert list(on_all_cores(lambda _: os.getpid(), range(4), portable=True)).count(os.getpid()) == 1
