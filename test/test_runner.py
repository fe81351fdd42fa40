import threading
from contextlib import ExitStack

import pytest

from tagmem_ros.errors import TagmemError
from tagmem_ros.retry import Backoff, TemporaryError
from tagmem_ros.runner import Runner


@pytest.fixture
def start():
    def started(step, **options):
        runner = Runner("test", step, **options)
        stack.callback(runner.stop)
        return runner

    with ExitStack() as stack:
        yield started


def test_catching_up_skips_the_pauses_of_a_small_share(start):
    work = [True] * 50
    assert start(lambda _: bool(work) and work.pop(), share=1e-9).catch_up(30)
    assert not work


def test_a_failure_is_named_once_and_cleared_by_a_good_step(start, caplog):
    is_mended = threading.Event()

    def step(_):
        if not is_mended.is_set():
            raise TemporaryError("no\nmodel", wait=3600)
        return False

    runner = start(step)
    assert [runner.catch_up(30), runner.catch_up(30), runner.problem] == [False, False, "no model"]
    is_mended.set()
    assert (runner.catch_up(30), runner.problem, len(caplog.messages)) == (True, "", 1)


def test_endless_work_is_not_caught_up_with(start):
    assert not start(lambda _: True, share=0.01).catch_up(0.01)


def test_pauses_double_up_to_a_limit_that_only_the_error_can_pass():
    backoff = Backoff(first=2, longest=10)
    assert [backoff.pause(failures, TagmemError()) for failures in (1, 2, 3, 4, 5000)] == [2, 4, 8, 10, 10]
    assert backoff.pause(1, TemporaryError("quota", wait=99)) == 99
