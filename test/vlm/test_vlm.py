import threading
from concurrent.futures import CancelledError
from datetime import date

import pytest
from standin import INPUT_TOKENS, KEY, KEYS, OUTPUT_TOKENS, PROVIDERS, RETRY_DELAY, Fault, StandIn

from tagmem_ros.settings import Settings
from tagmem_ros.vlm import client, spending
from tagmem_ros.vlm.client import Form, VisionLanguageModel
from tagmem_ros.vlm.provider import BadReplyError, Prompt, SetupError, UnavailableError

PROMPT = Prompt("Name things.", ("Picture 1:", b"\xff\xd8\xfe\xff jpeg", "What is there?"))
CUP = {"things": [{"name": "cup"}]}


class Thing(Form):
    name: str = ""


class Things(Form):
    things: list[Thing]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF", client.BACKOFF._replace(first=0.0))
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    with StandIn(default=CUP) as standin:
        yield standin


@pytest.fixture
def connect(server, tmp_path):
    def connected(provider="gemini", **settings):
        dotted = server.settings(provider) | {f"vlm.{key}": value for key, value in settings.items()}
        return VisionLanguageModel(Settings().updated(dotted).vlm, tmp_path)

    return connected


@pytest.mark.parametrize("provider", PROVIDERS)
def test_texts_and_pictures_arrive_in_order_with_a_flat_schema(server, connect, provider):
    reply = connect(provider).ask(PROMPT, Things)
    assert reply.form.things == [Thing(name="cup")]
    assert reply.usage[:3] == (1, INPUT_TOKENS, OUTPUT_TOKENS)
    (request,) = server.requests
    assert tuple(request.parts) == PROMPT.parts
    assert request.instructions.startswith("Name things.")
    assert request.schema["properties"]["things"]["items"]["properties"] == {"name": {"type": "string"}}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("fault", "error", "cause", "tries"),
    [
        (Fault.DAILY_QUOTA, UnavailableError, "quota is spent", 1),
        (Fault.BAD_KEY, SetupError, "refused the API key", 1),
        (Fault.NO_SUCH_MODEL, SetupError, "check vlm.model", 1),
        (Fault.SERVER_ERROR, UnavailableError, "HTTP 500", 3),
        (Fault.HTML, UnavailableError, "web page", 3),
        (Fault.OTHER_JSON, UnavailableError, "check vlm.base_url", 3),
        (Fault.TOO_LARGE, BadReplyError, "rejected the request", 1),
        (Fault.BLOCKED, BadReplyError, "blocked", 1),
        (Fault.EMPTY, BadReplyError, "empty", 1),
        (Fault.TRUNCATED, BadReplyError, "cut off", 1),
        (Fault.LOOP, BadReplyError, "cut off", 1),
        ("I see a cup.", BadReplyError, "not of the form", 1),
        ('{"things": 3}', BadReplyError, "not of the form", 1),
    ],
)
def test_each_failure_is_named_without_the_key(server, connect, provider, fault, error, cause, tries):
    server.default = fault
    model = connect(provider)
    with pytest.raises(error, match=cause):
        model.ask(PROMPT, Things)
    assert cause in model.problem
    assert KEY not in model.problem
    assert len(server.requests) == tries


@pytest.mark.parametrize("provider", PROVIDERS)
def test_rate_limit_is_waited_out_for_as_long_as_the_service_asks(server, connect, provider):
    class Patience(threading.Event):
        def wait(self, timeout):
            pauses.append(timeout)

    pauses = []
    server.script.append(Fault.RATE_LIMIT)
    assert connect(provider).ask(PROMPT, Things, cancel=Patience()).form.things
    assert pauses == [RETRY_DELAY]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_hang_ends_at_the_timeout(server, connect, provider):
    server.default = Fault.HANG
    with pytest.raises(UnavailableError, match="timed out"):
        connect(provider).ask(PROMPT, Things, timeout=0.2)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_server_that_has_stopped_is_unreachable(server, connect, provider):
    server.close()
    with pytest.raises(UnavailableError, match="cannot reach"):
        connect(provider).ask(PROMPT, Things)


def test_question_can_be_cancelled_while_the_server_hangs(server, connect):
    cancel = threading.Event()
    server.default = lambda _: cancel.set() or Fault.HANG
    with pytest.raises(CancelledError):
        connect().ask(PROMPT, Things, cancel=cancel)


def test_missing_key_is_named_and_nothing_is_sent(server, connect, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    monkeypatch.delenv("GOOGLE_API_KEY", raising=False)
    with pytest.raises(SetupError, match="set GEMINI_API_KEY"):
        connect().ask(PROMPT, Things)
    assert not server.requests


def test_reply_in_a_code_fence_is_read(server, connect):
    server.default = '```json\n{"things": [{"name": "cup"}]}\n```'
    assert connect("openai").ask(PROMPT, Things).form.things == [Thing(name="cup")]


def test_gemini_has_a_list_price_and_a_local_server_is_free(connect):
    assert connect("gemini").ask(PROMPT, Things).usage.dollars > 0
    assert connect("openai", model="gpt-4o").ask(PROMPT, Things).usage.dollars == 0


@pytest.mark.parametrize(
    ("provider", "name", "refusals"),
    [
        ("openai", "o3", 0),
        ("openai", "gpt-5-mini", 0),
        ("openai", "our-deployment", 1),
        ("gemini", "models/gemini-2.5-flash", 0),
        ("gemini", "gemini-flash-lite-latest", 1),
    ],
)
def test_options_that_a_model_refuses_are_left_out(server, connect, provider, name, refusals):
    def reply(request):
        sent = {*request.body, *request.body.get("generationConfig", ())}
        return Fault.UNSUPPORTED_OPTION if sent & {"max_tokens", "temperature", "thinkingConfig"} else CUP

    server.default = reply
    model = connect(provider, model=name, max_tokens=99)
    assert [model.ask(PROMPT, Things).form.things for _ in range(2)] == [[Thing(name="cup")]] * 2
    assert len(server.requests) == 2 + refusals
    body = server.requests[-1].body
    assert (body.get("max_completion_tokens") or body["generationConfig"]["maxOutputTokens"]) == 99


def test_no_spelling_of_a_paid_model_is_free(connect, caplog):
    names = ("gemini-2.5-flash", "models/gemini-2.5-flash", "gemini-unheard-of")
    plain, prefixed, unlisted = (connect(model=name).ask(PROMPT, Things).usage.dollars for name in names)
    assert (prefixed, unlisted) == (plain, 0.0075)
    assert "gemini-unheard-of has no listed price" in caplog.text


def test_bad_reply_is_paid_for_too(server, connect):
    server.default = Fault.TRUNCATED
    model = connect(input_price=2, output_price=10)
    with pytest.raises(BadReplyError):
        model.ask(PROMPT, Things)
    assert model.spending.today().dollars == pytest.approx(0.003)


@pytest.mark.parametrize("cap", [{"daily_calls": 2}, {"daily_dollars": 0.002, "input_price": 1}])
def test_daily_cap_outlives_a_restart_and_ends_with_the_day(server, connect, monkeypatch, cap):
    connect(**cap).ask(PROMPT, Things)
    connect(**cap).ask(PROMPT, Things)
    with pytest.raises(UnavailableError, match="daily cap"):
        connect(**cap).ask(PROMPT, Things)
    assert len(server.requests) == 2

    class Later(date):
        today = staticmethod(lambda: date.max)

    monkeypatch.setattr(spending, "date", Later)
    model = connect(**cap)
    model.ask(PROMPT, Things)
    assert (model.spending.today().calls, model.spending.total().calls) == (1, 3)


def test_cache_answers_the_same_request_for_free_and_no_other(server, connect, tmp_path):
    cache = str(tmp_path / "replies")
    first = connect(cache=cache).ask(PROMPT, Things)
    again = connect(cache=cache, daily_calls=0)
    assert again.ask(PROMPT, Things) == first
    assert again.spending.total().calls == len(server.requests) == 1
    connect(cache=cache).ask(PROMPT._replace(parts=("Picture 1:", b"another", "What is there?")), Things)
    connect(cache=cache, model="gemini-2.5-flash").ask(PROMPT, Things)
    assert len(server.requests) == 3
