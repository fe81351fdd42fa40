"""Servers that speak OpenAI's chat protocol: vLLM, Ollama, llama.cpp and others."""

import base64
import json
import os
import re
from typing import Any

import openai
from openai.types.chat import ChatCompletion, ChatCompletionContentPartParam

from tagmem_ros.settings import Vlm
from tagmem_ros.vlm.provider import (
    Completion,
    ModelError,
    Prompt,
    QuotaError,
    Schema,
    Service,
    SetupError,
)

_FLAWS = {"length": "cut off at vlm.max_tokens", "content_filter": "blocked (content filter)"}
_REFUSED_OPTION = re.compile(r"(?is)(?=.*(unsupported|not support)).*(max_tokens|temperature)")
_REASONING = re.compile(r"(^|/)(o\d|gpt-[5-9])")


class OpenAiServer:
    def __init__(self, settings: Vlm) -> None:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not settings.base_url:
            raise SetupError(
                "set vlm.base_url to the model server's address, such as http://localhost:8080/v1"
            )
        self._settings = settings
        self._service = Service("the model server", "OPENAI_API_KEY", key)
        # The SDK insists on a key, which a local server ignores.
        self._client = openai.OpenAI(api_key=key or "none", base_url=settings.base_url or None, max_retries=0)
        self._is_reasoning = bool(_REASONING.search(settings.model_name))

    def complete(self, prompt: Prompt, schema: Schema, timeout: float) -> Completion:
        # Most servers only constrain the tokens by the schema, and never show it to the model.
        instructions = (
            f"{prompt.instructions}\nReply with one line of JSON, of this schema: {json.dumps(schema)}"
        )
        # Reasoning models refuse the two options that local servers need.
        is_reasoning, limit = self._is_reasoning, self._settings.max_tokens
        options: dict[str, Any] = (
            {"max_completion_tokens": limit} if is_reasoning else {"max_tokens": limit, "temperature": 0}
        )
        try:
            response = self._client.chat.completions.create(
                model=self._settings.model_name,
                messages=[
                    {"role": "system", "content": instructions},
                    {"role": "user", "content": [_content(part) for part in prompt.parts]},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "schema": schema, "strict": True},
                },
                timeout=timeout,
                **options,
            )
        except openai.APIStatusError as error:
            # A gateway or a deployment may give such a model any name.
            if not is_reasoning and error.status_code == 400 and _REFUSED_OPTION.search(error.message):
                self._is_reasoning = True
                return self.complete(prompt, schema, timeout)
            raise self._refusal(error) from None
        except openai.APIConnectionError as error:
            raise self._service.unreachable(error) from None
        except ValueError:
            raise self._service.garbled() from None
        if not isinstance(response, ChatCompletion):  # the SDK hands back a web page as text
            raise self._service.garbled()
        usage = response.usage
        tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        if not response.choices or not response.choices[0].message:
            return Completion("", *tokens)
        choice = response.choices[0]
        flaw = "blocked (a refusal)" if choice.message.refusal else _FLAWS.get(choice.finish_reason, "")
        return Completion(str(choice.message.content or ""), *tokens, flaw)

    def _refusal(self, error: openai.APIStatusError) -> ModelError:
        if error.code == "insufficient_quota":
            return QuotaError("the account's quota")
        said = error.body.get("message", "") if isinstance(error.body, dict) else error.body or ""
        delay = error.response.headers.get("retry-after", "")
        wait = float(delay) if delay.replace(".", "", 1).isdecimal() else 0.0
        return self._service.refusal(error.status_code, str(said), wait)


def _content(part: str | bytes) -> ChatCompletionContentPartParam:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(part).decode()}"},
    }
