"""A model server on loopback that speaks Gemini's protocol and OpenAI's, and does what a test tells it."""

import base64
import json
import threading
from collections import deque
from dataclasses import dataclass
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROVIDERS = ("gemini", "openai")
KEY = "stand-in-key-0123456789"
KEYS = {"GEMINI_API_KEY": KEY, "OPENAI_API_KEY": KEY}
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
RETRY_DELAY = 1


class Fault(Enum):
    RATE_LIMIT = auto()
    DAILY_QUOTA = auto()
    BAD_KEY = auto()
    NO_SUCH_MODEL = auto()
    TOO_LARGE = auto()
    UNSUPPORTED_OPTION = auto()
    SERVER_ERROR = auto()
    HANG = auto()
    HTML = auto()
    OTHER_JSON = auto()
    BLOCKED = auto()
    EMPTY = auto()
    TRUNCATED = auto()
    LOOP = auto()


@dataclass(frozen=True)
class Request:
    instructions: str
    parts: list  # texts and JPEGs
    schema: dict
    body: dict
    headers: dict

    @property
    def text(self):
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self):
        return [part for part in self.parts if isinstance(part, bytes)]

    def wants(self, field):
        return field in self.schema["properties"]


def blank(schema):
    """The emptiest reply of a schema."""
    if schema["type"] == "object":
        return {name: blank(field) for name, field in schema["properties"].items()}
    empty = {"array": [], "string": "", "integer": 0, "number": 0, "boolean": False}
    return schema["enum"][0] if "enum" in schema else empty[schema["type"]]


class StandIn:
    """Each request takes the next reply of `script`, and after those `default`.

    A reply is a dict (laid over the blank reply), raw text, a Fault, or a function of the Request.
    """

    def __init__(self, *script, default=None):
        self.script = deque(script)
        self.default = {} if default is None else default
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def settings(self, provider="openai"):
        """Dotted settings that point at this server. Gemini also needs KEYS in the environment."""
        if provider == "gemini":
            return {"vlm.provider": provider, "vlm.base_url": self.url}
        return {"vlm.provider": provider, "vlm.base_url": f"{self.url}/v1", "vlm.model": "stand-in"}

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.script.popleft() if self.script else self.default
        reply = reply(request) if callable(reply) else reply
        return json.dumps(blank(request.schema) | reply) if isinstance(reply, dict) else reply

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


_UNFINISHED = {
    Fault.TRUNCATED: '{"entries": [{"te',
    Fault.LOOP: '{"entries": [{"objects": [' + '"cup", ' * 900,
}


class _Gemini:
    @staticmethod
    def request(body, headers):
        parts = [
            part["text"] if "text" in part else base64.urlsafe_b64decode(part["inlineData"]["data"])
            for part in body["contents"][0]["parts"]
        ]
        schema = body["generationConfig"]["responseJsonSchema"]
        return Request(body["systemInstruction"]["parts"][0]["text"], parts, schema, body, headers)

    @staticmethod
    def response(reply):
        def quota(period):
            violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
            return [
                {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]},
                {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{RETRY_DELAY}s"},
            ]

        errors = {
            Fault.RATE_LIMIT: (
                429,
                "RESOURCE_EXHAUSTED",
                "You exceeded your current quota.",
                quota("Minute"),
            ),
            Fault.DAILY_QUOTA: (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", quota("Day")),
            Fault.BAD_KEY: (400, "INVALID_ARGUMENT", f"API key not valid: {KEY}", []),
            Fault.NO_SUCH_MODEL: (404, "NOT_FOUND", "The model is not found.", []),
            Fault.TOO_LARGE: (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum.", []),
            Fault.UNSUPPORTED_OPTION: (400, "INVALID_ARGUMENT", "Thinking level is not supported.", []),
            Fault.SERVER_ERROR: (500, "INTERNAL", "An internal error has occurred.", []),
        }
        if reply in errors:
            error = dict(zip(("code", "status", "message", "details"), errors[reply], strict=True))
            return error["code"], {"error": error}
        usage = {"promptTokenCount": INPUT_TOKENS}
        if reply is Fault.BLOCKED:
            return 200, {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": usage}
        usage |= {"candidatesTokenCount": OUTPUT_TOKENS - 30, "thoughtsTokenCount": 30}
        parts = [] if reply is Fault.EMPTY else [{"text": _UNFINISHED.get(reply, reply)}]
        reason = "MAX_TOKENS" if reply in _UNFINISHED else "STOP"
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
        return 200, {"candidates": [candidate], "usageMetadata": usage}


class _OpenAi:
    @staticmethod
    def request(body, headers):
        system, user = body["messages"]
        parts = [
            part["text"] if "text" in part else base64.b64decode(part["image_url"]["url"].partition(",")[2])
            for part in user["content"]
        ]
        return Request(
            system["content"], parts, body["response_format"]["json_schema"]["schema"], body, headers
        )

    @staticmethod
    def response(reply):
        errors = {
            Fault.RATE_LIMIT: (429, "rate_limit_exceeded", "Rate limit reached."),
            Fault.DAILY_QUOTA: (429, "insufficient_quota", "You exceeded your current quota."),
            Fault.BAD_KEY: (401, "invalid_api_key", f"Incorrect API key provided: {KEY}"),
            Fault.NO_SUCH_MODEL: (404, "model_not_found", "The model does not exist."),
            Fault.TOO_LARGE: (400, "context_length_exceeded", "The request exceeds the context size."),
            Fault.UNSUPPORTED_OPTION: (400, "unsupported_parameter", "Unsupported parameter: 'max_tokens'"),
            Fault.SERVER_ERROR: (500, "server_error", "The server had an error."),
        }
        if reply in errors:
            status, code, message = errors[reply]
            return status, {"error": {"code": code, "message": message}}
        reason = "length" if reply in _UNFINISHED else "content_filter" if reply is Fault.BLOCKED else "stop"
        content = _UNFINISHED.get(reply) if isinstance(reply, Fault) else reply
        choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": reason}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        return 200, {"object": "chat.completion", "choices": [choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        standin = self.server.standin
        protocol = _Gemini if self.path.endswith(":generateContent") else _OpenAi
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = standin.reply_to(protocol.request(body, dict(self.headers)))
        if reply is Fault.HANG:
            standin.closing.wait()
        elif reply is Fault.HTML:
            self._send(200, "text/html", "<html><body>Sign in to this network</body></html>")
        elif reply is Fault.OTHER_JSON:
            self._send(200, "application/json", '{"choices": [1], "candidates": [1]}')
        else:
            status, content = protocol.response(reply)
            self._send(status, "application/json", json.dumps(content))

    def _send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        if status == 429:
            self.send_header("Retry-After", str(RETRY_DELAY))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
