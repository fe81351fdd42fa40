"""Where trials run: in processes on this machine, or on a Dask cluster."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import psutil
from loky import get_reusable_executor

from tagmem_ros.errors import TagmemError, naming_extras

CONNECT_TIMEOUT = 10  # seconds
ROOMY = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}  # else loky takes loaded models for a leak, and restarts


class Workers(NamedTuple):
    executor: Callable[[], Executor]  # asked for each trial, as a crash ends the one before
    slots: int  # trials at once


@contextmanager
def workers(jobs: int, cluster: str) -> Iterator[Workers]:
    """With `jobs` 0: half this machine's cores, or all the threads that the cluster has at the start."""
    if cluster:
        with _on_cluster(jobs, cluster) as pool:
            yield pool
        return
    slots = jobs or max(1, (os.cpu_count() or 1) // 2)
    executor = partial(get_reusable_executor, slots, env=ROOMY, initializer=_end_with_parent)
    try:
        yield Workers(executor, slots)
    finally:
        executor().shutdown(kill_workers=True)


def _end_with_parent() -> None:
    """Else the trial of a sweep that is killed goes on, and so does its spending."""

    def watch() -> None:
        psutil.Process(os.getppid()).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _on_cluster(jobs: int, address: str) -> Iterator[Workers]:
    with naming_extras():
        from distributed import Client
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT)
    except (OSError, ValueError) as error:
        raise TagmemError(f"--cluster {address}: {error}") from None
    with client:
        client.wait_for_workers(1)  # a batch system may keep them queued for long
        executor = client.get_executor(pure=False)
        yield Workers(lambda: executor, jobs or sum(client.nthreads().values()))
