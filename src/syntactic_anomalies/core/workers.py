"""Worker processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from pickle import PicklingError
from typing import TypeVar

import psutil

from syntactic_anomalies.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_WATCH_SECONDS = 0.5


def in_workers(
    work: Callable[[Item], Result], items: Iterable[Item], count: int, *, may_fork: bool = True
) -> Generator[Result, None, None]:
    """The results in order, worked out only a little ahead of the reader."""
    from joblib.externals.loky import ProcessPoolExecutor

    # Forking is quickest. Elsewhere loky starts workers without running the user's script again.
    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    context = multiprocessing.get_context("fork") if may_fork and method == "fork" else None
    earlier_threads = set(threading.enumerate())
    pool = ProcessPoolExecutor(
        count, context=context, initializer=_follow_parent, initargs=(os.getpid(),)
    )
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > count + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was killed, most likely for want of memory. Lower --num-proc."
        ) from error
    except PicklingError as error:
        raise InputError(
            "A function of yours uses an object that cannot be sent to other processes. Put it in "
            "a file and name it as python:FILE.py:FUNCTION, or use --num-proc 1."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
        # loky does not wait for this thread, and warns of a leak if it is still running at exit.
        for thread in set(threading.enumerate()) - earlier_threads:
            if thread.name == "QueueFeederThread":
                thread.join(_WATCH_SECONDS)


def _follow_parent(parent_id: int) -> None:
    # Ctrl-C reaches every process of the terminal, and the parent stops its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_after, args=(parent_id,), daemon=True).start()


def _exit_after(parent_id: int) -> None:
    """A parent that is killed cannot stop its workers."""
    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    finally:
        os._exit(1)
