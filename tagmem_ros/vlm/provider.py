"""What a vision-language service must offer, and how it can fail."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel

from tagmem_ros.errors import TagmemError
from tagmem_ros.retry import TemporaryError

MAX_CAUSE = 200  # characters of a server's own words in a message
QUOTA_WAIT = 3600.0  # seconds between tries once a quota is spent

Schema = dict[str, Any]


class Prompt(NamedTuple):
    """`instructions` are this project's words alone. All that was heard or seen goes into `parts`."""

    instructions: str
    parts: tuple[str | bytes, ...]  # texts and JPEGs, in the order in which they are shown


class Completion(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int  # thinking included
    flaw: str = ""  # why the text is not a whole reply, if it is not


class Provider(Protocol):
    def complete(self, prompt: Prompt, schema: Schema, timeout: float) -> Completion:
        """One request, not retried. Raises ModelError."""


class ModelError(TagmemError):
    """The model gave no answer."""


class BadReplyError(ModelError):
    """The service works, but made nothing of this prompt. Another prompt may do well."""


class UnavailableError(ModelError, TemporaryError):
    """The service would fail any prompt now. It asks for `wait` seconds of peace."""


class SetupError(UnavailableError):
    """A key, name or address is wrong, so asking again soon is of no use."""

    def __init__(self, message: str) -> None:
        super().__init__(message, wait=300.0)


class QuotaError(UnavailableError):
    def __init__(self, quota: str) -> None:
        super().__init__(f"{quota} is spent; work goes on when it is renewed", QUOTA_WAIT)


class RejectedError(BadReplyError):
    """The request was turned down unread: it is too large, or the model cannot do what it asks."""


@dataclass(frozen=True)
class Service:
    """Names a service's failures, and never its key."""

    name: str
    key_variable: str
    key: str

    def __repr__(self) -> str:
        return self.name

    def refusal(self, status: int, said: str, wait: float = 0.0) -> ModelError:
        said = said.replace(self.key, "[key]") if self.key else said
        said = "a web page" if said.lstrip().startswith("<") else " ".join(said.split())[:MAX_CAUSE]
        cause = f"HTTP {status}: {said}" if said else f"HTTP {status}"
        if status in (401, 403) or (status == 400 and "api key" in said.lower()):
            return SetupError(f"{self.name} refused the API key; check {self.key_variable} ({cause})")
        if status in (404, 405) or status < 400:
            return SetupError(f"{self.name} has no such model; check vlm.model and vlm.base_url ({cause})")
        if status == 429:
            return UnavailableError(f"{self.name} is limiting the rate of requests (HTTP 429)", wait)
        if status in (400, 413, 422):
            return RejectedError(f"{self.name} rejected the request ({cause})")
        return UnavailableError(f"{self.name} failed ({cause})", wait)

    def unreachable(self, error: BaseException) -> ModelError:
        # Only the type is told: the text of a transport's error may quote headers.
        kind = type(error.__cause__ or error).__name__
        return UnavailableError(f"cannot reach {self.name} ({kind}); check the network and vlm.base_url")

    def garbled(self) -> ModelError:
        return UnavailableError(f"{self.name} answered with a web page or other non-JSON; check vlm.base_url")


def flat_schema(reply: type[BaseModel]) -> Schema:
    """A reply's JSON schema in the subset that all services take: no references, and every field required."""
    whole = reply.model_json_schema()

    def flattened(node: Schema) -> Schema:
        if "$ref" in node:
            node = whole["$defs"][node["$ref"].rpartition("/")[2]]
        flat = {key: node[key] for key in ("type", "description", "enum", "maxItems") if key in node}
        if "items" in node:
            flat["items"] = flattened(node["items"])
        if "properties" in node:
            flat["properties"] = {name: flattened(field) for name, field in node["properties"].items()}
            flat |= {"required": list(node["properties"]), "additionalProperties": False}
        return flat

    return flattened(whole)
