"""Real worker processes that crash, hang, or cannot start."""

import os
import signal
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import joblib
import pytest

from coensemble._engines.executors import Checkpointed, Failure, _processes, local_executor

INF = float("inf")
CRASHED = Failure("Its process crashed.")
OUT_OF_TIME = Failure("It ran out of time.", out_of_time=True)


def run(executor, tasks, seconds=120, task_seconds=INF):
    found = list(executor.run(tasks, time.monotonic() + seconds, task_seconds))
    assert len(dict(found)) == len(found)
    return [result for _, result in sorted(found)]


@pytest.fixture
def pair():
    with closing(local_executor([1, 2, 3], 2)) as executor:
        yield executor


def test_a_task_that_fails_or_hangs_does_not_stop_the_others(pair):
    tasks = [lambda _: time.sleep(600), lambda _: 1 / 0, sum, lambda _: (x for x in ()), len]
    hung, failed, total, unpicklable, length = run(pair, tasks, task_seconds=3)
    assert (hung, total, length) == (OUT_OF_TIME, 6, 3)
    assert failed == Failure("ZeroDivisionError: division by zero")
    assert "pickle" in unpicklable.reason
    assert pair.fallbacks == []


def test_only_the_task_that_crashes_is_blamed(pair):
    def crash(shared):
        os._exit(1)

    tasks = [crash, lambda _: time.sleep(0.5) or "slow", crash, crash, sum]
    assert run(pair, tasks) == [CRASHED, "slow", CRASHED, CRASHED, 6]
    assert pair.fallbacks == []


def test_a_worker_that_dies_while_it_returns_a_result(pair):
    class TooLarge:
        def __reduce__(self):
            os._exit(1)

    assert run(pair, [lambda _: TooLarge(), sum, len, max], seconds=30) == [CRASHED, 6, 3, 3]


def test_a_task_that_exits_cleanly_has_crashed(pair):
    assert run(pair, [lambda _: os._exit(0), sum], seconds=30) == [CRASHED, 6]


@pytest.mark.skipif(not hasattr(os, "waitid"), reason="Needs waitid.")
def test_a_worker_that_is_killed_between_tasks_costs_no_result(pair):
    [worker] = run(pair, [lambda _: os.getpid()])
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert run(pair, [sum, len, max]) == [6, 3, 3]


def test_the_deadline_ends_what_runs_and_leaves_out_the_rest():
    with closing(local_executor([1], 1)) as executor:
        run(executor, [len])
        assert run(executor, [lambda _: time.sleep(600), len], seconds=1) == [OUT_OF_TIME]
        assert run(executor, [len]) == [1]


def test_the_next_executor_reuses_the_workers_with_its_own_data():
    def job(data):
        with closing(local_executor(data, 1)) as executor:
            return run(executor, [lambda shared: (os.getpid(), shared)])[0]

    worker, _ = job("a")
    assert job("b") == (worker, "b")
    with ThreadPoolExecutor(2) as threads:
        assert [data for _, data in threads.map(job, "cd")] == ["c", "d"]


class Unreadable:
    def __reduce__(self):
        return int, ("not here",)


def test_workers_that_cannot_read_the_data_leave_the_work_to_this_process(tmp_path):
    with closing(Checkpointed(local_executor(Unreadable(), 2), tmp_path)) as executor:
        assert run(executor, [lambda _: os.getpid()]) == [os.getpid()]
    assert "could not start (ValueError" in executor.fallbacks[-1]
    assert executor.fallbacks[-1].endswith("went on in the main process.")


@pytest.mark.parametrize("python", ["false", "no-such-python"])
def test_workers_that_cannot_start_leave_the_work_to_this_process(python):
    script = (
        "import shutil, sys\n"
        "from coensemble._engines.executors import local_executor\n"
        f"sys.executable = shutil.which({python!r}) or {python!r}\n"
        "executor = local_executor([1, 2], 2)\n"
        "print(dict(executor.run([sum, len], float('inf'), 60)), executor.fallbacks[-1])\n"
        "executor.close()\n"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.startswith("{0: 3, 1: 2} A worker process could not start")
    assert result.returncode == 0


class ReadableOnce:
    """Data that only the first worker can read, as when memory suffices for one."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_the_work_goes_on_with_the_workers_that_could_start(tmp_path):
    with closing(local_executor(ReadableOnce(tmp_path / "first"), 2)) as executor:
        while not executor.fallbacks:
            assert run(executor, [lambda _: os.getpid()]) != [os.getpid()]
        assert run(executor, [lambda _: os.getpid()]) != [os.getpid()]
    [said] = executor.fallbacks
    assert said.endswith("went on with fewer.")


class SlowToRead:
    def __reduce__(self):
        return time.sleep, (600,)


def test_workers_that_hang_as_they_start_are_reported(monkeypatch):
    monkeypatch.setattr(_processes, "_START_SECONDS", 2)
    monkeypatch.setattr(_processes, "_idle_workers", deque())
    with closing(local_executor(SlowToRead(), 1)) as executor:
        assert run(executor, [str], seconds=0.2) == []
        assert run(executor, [lambda _: os.getpid()]) == [os.getpid()]
    late, silent = executor.fallbacks
    assert "did not start within the time limit" in late
    assert "no answer in 2 seconds" in silent


def test_a_task_may_start_processes(pair):
    def start_one(shared):
        return joblib.Parallel(2)([joblib.delayed(os.getppid)()]) == [os.getpid()]

    assert run(pair, [start_one]) == [True]
