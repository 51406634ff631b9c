"""Limit the CPU time or the elapsed time of a computation, on any thread and platform."""

import ctypes
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar, cast

Result = TypeVar("Result")

_MIN_POLL_SECONDS = 0.01
_MAX_POLL_SECONDS = 0.5


class _Interrupt(BaseException):
    """Not an Exception, so that an `except Exception` in the interrupted code does not catch it."""


def run_with_time_limit(function: Callable[[], Result], max_seconds: float) -> Result:
    """Call `function`, and raise TimeoutError once the process has used `max_seconds` of CPU time on it.

    CPU time does not advance while a laptop sleeps or other programs run. The interrupt arrives between two
    bytecodes, so a native call finishes first. `function` must not hold locks or write to shared state.
    """
    thread_id = threading.get_ident()
    deadline = time.process_time() + max_seconds
    finished, interrupt_lock = threading.Event(), threading.Lock()

    def interrupt_at_deadline() -> None:
        while (remaining_seconds := deadline - time.process_time()) > 0:
            if finished.wait(max(remaining_seconds, _MIN_POLL_SECONDS)):
                return
        # Signals reach only the main thread, and the web app runs the pipeline on another.
        if interrupt_lock.acquire(blocking=False):
            _interrupt_thread(thread_id)

    watchdog = threading.Thread(target=interrupt_at_deadline, daemon=True)
    try:
        try:
            watchdog.start()
            return function()
        finally:
            finished.set()
            if not interrupt_lock.acquire(blocking=False):
                watchdog.join()  # it took the lock first, so its interrupt must arrive inside this `try`
    except _Interrupt:
        raise TimeoutError(f"The computation exceeded {max_seconds:g} seconds of CPU time.") from None


def wait_for_result(future: Future[Result], timeout_seconds: float) -> Result:
    """Return the result of `future`, or raise TimeoutError.

    The wait is counted in short polls, so that time for which the process is suspended does not count.
    """
    poll_count = math.ceil(timeout_seconds / _MAX_POLL_SECONDS)
    for _ in range(poll_count):
        if wait([future], timeout_seconds / poll_count).done:
            return future.result()
    raise TimeoutError


def call_with_timeout(function: Callable[[], Result], timeout_seconds: float) -> Result:
    """Call `function` on another thread. After `timeout_seconds`, cancel it and raise TimeoutError.

    Unlike `run_with_time_limit`, this also returns while `function` is blocked in native code, such as a file
    read. That thread is then cancelled when the native call returns.
    """
    future: Future[Result] = Future()
    thread = _acquire_thread()
    thread.calls.put((function, future))
    try:
        return wait_for_result(future, timeout_seconds)
    finally:
        if future.done():
            _idle_threads.append(thread)
        else:  # after a timeout or Ctrl+C
            thread.cancel()


class _CallThread(threading.Thread):
    """A daemon, unlike the threads of a ThreadPoolExecutor, so that a blocked call cannot prevent exit."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self.start()

    def run(self) -> None:
        with suppress(_Interrupt):
            for function, future in iter(self.calls.get, None):
                try:
                    future.set_result(function())
                except BaseException as error:
                    future.set_exception(error)

    def cancel(self) -> None:
        _interrupt_thread(cast(int, self.ident))
        self.calls.put(None)
        self.join(_MAX_POLL_SECONDS)


# Threads are reused because glibc gives each one its own heap, which costs time and memory to fill.
_idle_threads: list[_CallThread] = []


def _acquire_thread() -> _CallThread:
    with suppress(IndexError):
        if (thread := _idle_threads.pop()).is_alive():  # No thread survives a fork.
            return thread
    return _CallThread()


def _interrupt_thread(thread_id: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread_id), ctypes.py_object(_Interrupt))
