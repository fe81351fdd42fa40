"""The vision-language model: a prompt in, a validated reply out, within a time and a budget."""

import re
import threading
import time
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tagmem_ros.errors import naming_extras
from tagmem_ros.retry import Backoff
from tagmem_ros.settings import Vlm
from tagmem_ros.vlm.provider import (
    BadReplyError,
    Completion,
    ModelError,
    Prompt,
    Provider,
    Schema,
    SetupError,
    UnavailableError,
    flat_schema,
)
from tagmem_ros.vlm.reply_cache import ReplyCache
from tagmem_ros.vlm.spending import Spending, Usage

TRIES = 3
# A limit by the minute is waited out, and a longer one is an outage.
BACKOFF = Backoff(first=1.0, longest=65.0)
POLL = 0.05  # seconds in which a cancellation is noticed

_FENCED = re.compile(r"\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL)


class Form(BaseModel):
    """The shape of a reply. Field descriptions are shown to the model."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


def at_most(items: int, description: str | None = None) -> Any:
    """A list that servers with constrained decoding end at this length. A longer one is still accepted."""
    return Field(description=description, json_schema_extra={"maxItems": items})


F = TypeVar("F", bound=Form)


@dataclass(frozen=True)
class Reply(Generic[F]):
    form: F
    text: str  # as the model wrote it
    usage: Usage  # for a cached reply, what it cost the first time


class VisionLanguageModel:
    """Any thread may ask. The SDK is imported by the first question."""

    def __init__(self, settings: Vlm, folder: Path) -> None:
        """Spending is kept in `vlm.cache` if that is set, else in `folder`."""
        self.settings = settings
        cache = Path(settings.cache).expanduser() if settings.cache else None
        self.spending = Spending(cache or folder, settings)
        self.used = Usage()  # by this object's questions, cached ones included
        self.pictures = 0  # in those questions
        self.problem = ""  # why the last question failed, if it did
        self.outage = ""  # the same, if the fault was the service's and not the question's
        self._cache = ReplyCache(cache, settings) if cache else None
        self._lock = threading.Lock()

    @property
    def is_configured(self) -> bool:
        return self.settings.provider != "none"

    def require(self) -> None:
        if not self.is_configured:
            raise SetupError("no model is configured; set vlm.provider to gemini or openai")

    def ask(
        self, prompt: Prompt, form: type[F], *, timeout: float = 0.0, cancel: threading.Event | None = None
    ) -> Reply[F]:
        """Raises ModelError, at the latest after `timeout` seconds (0: the vlm.timeout setting).

        Raises CancelledError once `cancel` is set.
        """
        self.require()
        schema = flat_schema(form)
        try:
            completion = self._cache.get(prompt, schema) if self._cache else None
            completion = completion or self._insist(
                prompt, schema, timeout or self.settings.timeout, cancel or threading.Event()
            )
            usage = self.spending.priced(completion.input_tokens, completion.output_tokens)
            with self._lock:
                self.used = self.used.plus(usage)
                self.pictures += sum(isinstance(part, bytes) for part in prompt.parts)
            reply = Reply(_validated(completion, form), completion.text, usage)
        except ModelError as error:
            self.problem = str(error)
            self.outage = self.problem if isinstance(error, UnavailableError) else ""
            raise
        self.problem = self.outage = ""
        return reply

    def _insist(self, prompt: Prompt, schema: Schema, timeout: float, cancel: threading.Event) -> Completion:
        deadline = time.monotonic() + timeout
        failures = 0
        while True:
            call = self._start(prompt, schema, deadline - time.monotonic())
            while not wait([call], POLL).done:
                if cancel.is_set():
                    raise CancelledError
                if time.monotonic() > deadline:
                    raise UnavailableError(f"the model timed out after {round(timeout, 1):g} s")
            try:
                return call.result()
            except UnavailableError as error:
                failures += 1
                pause = BACKOFF.pause(failures, error)
                if failures == TRIES or pause > min(BACKOFF.longest, deadline - time.monotonic()):
                    raise
                if cancel.wait(pause):
                    raise CancelledError from None

    def _start(self, prompt: Prompt, schema: Schema, timeout: float) -> "Future[Completion]":
        """The SDKs time each read, not the call. On a thread of its own, a call can be left behind."""
        call: Future[Completion] = Future()

        def run() -> None:
            try:
                call.set_result(self._complete(prompt, schema, timeout + 1))
            except ModelError as error:
                call.set_exception(error)
            except Exception as error:  # the SDKs trust a server's JSON to have the right shape
                cause = f"the server's answer is unreadable ({type(error).__name__}); check vlm.base_url"
                call.set_exception(UnavailableError(cause))

        threading.Thread(target=run, name="tagmem model call", daemon=True).start()
        return call

    def _complete(self, prompt: Prompt, schema: Schema, timeout: float) -> Completion:
        self.spending.check()
        completion = self._provider.complete(prompt, schema, timeout)
        self.spending.add(self.spending.priced(completion.input_tokens, completion.output_tokens))
        if self._cache:
            self._cache.put(prompt, schema, completion)
        return completion

    @cached_property
    @naming_extras(SetupError)
    def _provider(self) -> Provider:
        self.spending.priced(0, 0)  # nothing is sent whose cost could not be counted
        if self.settings.provider == "gemini":
            from tagmem_ros.vlm.gemini import Gemini

            return Gemini(self.settings)
        from tagmem_ros.vlm.openai_server import OpenAiServer

        return OpenAiServer(self.settings)


def _validated(completion: Completion, form: type[F]) -> F:
    if completion.flaw or not completion.text.strip():
        raise BadReplyError(f"the model's reply was {completion.flaw or 'empty'}")
    try:
        return form.model_validate_json(_FENCED.sub(r"\1", completion.text))
    except ValidationError as error:
        cause = error.errors()[0]["type"].replace("_", " ")
        raise BadReplyError(f"the model's reply was not of the form asked for ({cause})") from None
