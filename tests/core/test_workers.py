"""Workers, in scripts that are really killed and interrupted."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.workers import in_workers

# It has no `__main__` guard.
SCRIPT = """
import multiprocessing, signal, sys, time
from syntactic_anomalies.cli.console import explaining_failures
from syntactic_anomalies.core.workers import in_workers

# A job in the background inherits an ignored SIGINT, and one in a terminal has this.
signal.signal(signal.SIGINT, signal.default_int_handler)
multiprocessing.set_start_method(sys.argv[1])
with explaining_failures():
    for _ in in_workers(time.sleep, [0.5] * 4 + [float(sys.argv[2])] * 2, 2):
        print("done", flush=True)
"""
pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def start(tmp_path, request):
    def started(method, seconds):
        (tmp_path / "script.py").write_text(SCRIPT)
        command = [sys.executable, tmp_path / "script.py", method, str(seconds)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        parent = subprocess.Popen(command, text=True, start_new_session=True, **pipes)
        request.addfinalizer(
            lambda: parent.poll() is None and os.killpg(parent.pid, signal.SIGKILL)
        )
        return parent

    return started


def test_a_script_needs_no_main_guard_where_processes_are_spawned(start):
    assert start("spawn", 0).communicate(timeout=100) == ("done\n" * 6, "")


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("ctrl_c", [False, True])
def test_workers_end_with_their_parent(start, method, ctrl_c):
    parent = start(method, 1000)
    assert [parent.stdout.readline() for _ in range(4)] == ["done\n"] * 4
    children = psutil.Process(parent.pid).children(recursive=True)
    assert len(children) >= 2
    if ctrl_c:
        os.killpg(parent.pid, signal.SIGINT)
    else:
        parent.kill()
    # The pipes stay open for as long as any worker lives.
    _, errors = parent.communicate(timeout=100)
    if ctrl_c:
        assert (parent.returncode, errors) == (130, "")


def test_a_killed_worker_is_one_message():
    with pytest.raises(InputError, match="Lower --num-proc"):
        list(in_workers(os._exit, [1], 2))


def test_results_keep_their_order():
    def slow_first(number):
        time.sleep(0.2 * (number == 0))
        return number

    assert list(in_workers(slow_first, range(9), 2)) == list(range(9))
