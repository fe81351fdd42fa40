"""The queue of work for the vision-language model, done on a thread of its own."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.perception.vision import Vision
from tagmem_ros.retry import Backoff
from tagmem_ros.runner import Runner
from tagmem_ros.store.database import Store
from tagmem_ros.store.jobs import INDEX, OVERVIEW, TAG, Jobs
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Chunk, Snapshot
from tagmem_ros.vlm.client import Reply, VisionLanguageModel
from tagmem_ros.vlm.listener import Listening
from tagmem_ros.vlm.provider import BadReplyError
from tagmem_ros.vlm.writer import Writing

logger = logging.getLogger(__name__)

BACKOFF = Backoff(first=2.0, longest=3600.0)  # for jobs with bad replies, which are paid for


class Tagger:
    """In an outage all work waits. After a bad reply, a job goes to the back for a try with fewer frames.

    It is given up only if the model has done other work meanwhile, which shows that the job is at fault.
    """

    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        vision: Vision,
        model: VisionLanguageModel,
        batch: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._store, self._log, self._beliefs, self._model, self._batch = store, log, beliefs, model, batch
        self._vision, self._jobs = vision, Jobs(store, TAG)
        self._is_on = model.is_configured and model.settings.write
        self._runner: Runner | None = None
        self._closing = threading.Event()
        self._successes = 0
        self._failed: dict[int, int] = {}  # for each job with a bad reply, the successes before that
        self._retries = 0  # of such jobs, since the last success
        self._retry_at = 0.0
        self._flaw = ""  # of the last bad reply, while it holds up work
        self._logged: set[str] = set()

    def start(self) -> None:
        if self._store.readonly:
            return
        # So that `status`, from another process, knows whether anybody means to do the queue.
        with self._store.writing():
            self._store.put("tagging", self._is_on)
        if self._is_on:
            self._runner = Runner("tagging", self._step)

    @property
    def problem(self) -> str:
        """Why work is held up, if it is."""
        return (self._runner.problem if self._runner else "") or self._flaw

    @property
    def pending(self) -> int:
        return len(self._jobs) if self._is_on or self._store.get("tagging") else 0

    def status(self) -> dict[str, Any]:
        """`vlm` is the model's name, or why it is not working."""
        model = self._model
        name = f"{model.settings.provider} {model.settings.model_name}".strip()
        spent = {"": model.spending.total(), "_today": model.spending.today()}
        status = {
            "vlm": self.problem or model.problem or name,
            "model_entries": self._beliefs.entries.count_guesses() + self._beliefs.notes.count(),
        }
        for when, usage in spent.items():
            status |= {f"{key}{when}": round(value, 6) for key, value in usage._asdict().items()}
        return status

    def catch_up(self, timeout: float | None, progress: Callable[[], None]) -> bool:
        """Try now, even in a pause. False at the next setback, or once the time is up."""
        if self._runner and self.pending:
            self._retry_at = 0.0
            self._runner.catch_up(timeout, progress)
        return not self.pending

    def close(self) -> None:
        """A call under way is left behind, and its job stays queued."""
        self._closing.set()
        if self._runner:
            self._runner.stop()

    def _step(self, _is_awaited: bool) -> bool:
        """Do one job, if one is due."""
        fact_id = self._jobs.next()
        if fact_id is None or (fact_id in self._failed and time.monotonic() < self._retry_at):
            return False
        with self._store.reading():
            if self._is_early(fact_id):
                return False
            job = self._job(fact_id)
        if job is None or not job.sources:
            with self._store.writing():
                self._jobs.finish(fact_id)
            return True
        self._model.spending.check_reserve()
        try:
            reply: Reply[Any] = self._model.ask(job.prompt, job.form, cancel=self._closing)
        except CancelledError:
            return False
        except BadReplyError as error:
            self._put_off(fact_id, error)
        else:
            self._keep(fact_id, job, reply)
        return True

    def _is_early(self, fact_id: int) -> bool:
        """The writer is shown what the local models have found, so it waits for them if they can work."""
        chunk = self._log.get(Chunk, fact_id)
        ids = (
            [id for id, _ in self._log.between(Snapshot, chunk.start, chunk.stamp, own=True)] if chunk else []
        )
        sql = f"SELECT 1 FROM jobs WHERE fact IN ({','.join(map(str, ids))}) AND queue IN (?, ?)"
        return bool(self._store.value(sql, INDEX, OVERVIEW)) and self._vision.can_index

    def _job(self, fact_id: int) -> Writing | Listening | None:
        if chunk := self._log.get(Chunk, fact_id):
            writing = partial(Writing, self._store, self._log, self._beliefs, self._vision, fact_id, chunk)
            job = writing(self._model.settings.max_frames)
            return writing(math.ceil(len(job.sources) / 2)) if fact_id in self._failed else job
        utterance = self._log.get(Action, fact_id)
        return Listening(self._log, self._beliefs, fact_id, utterance) if utterance else None

    def _keep(self, fact_id: int, job: Writing | Listening, reply: Reply[Any]) -> None:
        with self._batch():
            # What was forgotten while the model looked at it must not come back in words.
            is_intact = all(self._store.value("SELECT 1 FROM facts WHERE id = ?", id_) for id_ in job.sources)
            if is_intact and self._jobs.finish(fact_id):
                row = (fact_id, self._model.settings.model_name, reply.text)
                self._store.db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", row)
                job.keep(reply.form)
            if self._retries:
                self._logged.clear()
            self._successes += 1
            self._retries, self._retry_at, self._flaw = 0, 0.0, ""
        self._failed.pop(fact_id, None)

    def _put_off(self, fact_id: int, error: BadReplyError) -> None:
        self._flaw = str(error)
        if self._flaw not in self._logged:
            self._logged.add(self._flaw)
            logger.warning("tagging: %s; facts and pictures are kept without its tags for now", self._flaw)
        is_retry = fact_id in self._failed
        is_at_fault = self._failed.setdefault(fact_id, self._successes) < self._successes
        with self._store.writing():
            if self._jobs.finish(fact_id) and not is_at_fault:
                self._jobs.add(fact_id, priority=-time.time())
            elif is_at_fault:
                self._flaw = ""
        if is_retry and not is_at_fault:
            self._retries += 1
            self._retry_at = time.monotonic() + BACKOFF.pause(self._retries, error)
