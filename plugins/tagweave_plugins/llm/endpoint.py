"""The chat endpoint that the environment names. Nothing else can choose where text goes."""

from __future__ import annotations

import math
import os
import textwrap
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

import attrs

import tagweave as tw

if TYPE_CHECKING:
    import openai

URL, KEY, CONTEXT = "TAGWEAVE_LLM_URL", "TAGWEAVE_LLM_KEY", "TAGWEAVE_LLM_CONTEXT"

# A server on plain HTTP is taken for a local one, which may have Ollama's default context.
_LOCAL_CONTEXT, _HOSTED_CONTEXT, _LEAST_CONTEXT = 4_096, 32_768, 2_048
_SMALLEST_CUT, _KEPT_BEYOND_HALF, _MOST_LETTERS_PER_TOKEN = 512, 3, 9
_TIMEOUT_SECONDS, _RETRIES = 600, 4
# The options of a request, in the order in which they are tried. Reasoning models refuse a
# temperature, and some servers refuse a schema.
_OPTIONS = [("response_format", "temperature"), ("response_format",), ("temperature",), ()]
_ADVICE = {
    401: f"; check {KEY}",
    404: f"; check the model's name, and {URL}, which usually ends in /v1",
}
_HEADERS = {"accept", "authorization", "content-length", "content-type", "host", "user-agent"}


class EndpointError(tw.TagweaveError):
    """A request that got no reply. It may well get one later."""


def tokens_in(text: str) -> int:
    """An estimate that errs on the high side, since each model has its own tokenizer."""
    return math.ceil(len(text.encode()) / 3)


class Reply(NamedTuple):
    """The counts of tokens are the server's own, and 0 if it gives none."""

    text: str
    refused: bool = False
    prompt_tokens: int = 0
    reply_tokens: int = 0

    def seems_cut(self, prompt: str) -> bool:
        """Whether the server may have read only part of the prompt, as Ollama does unannounced.

        Its count is then far lower than any tokenizer's would be, or is the size of a context.
        Newer versions of Ollama keep half of that, and a few tokens more.
        """
        read = self.prompt_tokens
        size = 2 ** read.bit_length() // 2
        is_half = read - size <= _KEPT_BEYOND_HALF and tokens_in(prompt) > 2 * size
        is_context = size >= _SMALLEST_CUT and (read == size or is_half)
        return is_context or 0 < read < len(prompt) / _MOST_LETTERS_PER_TOKEN


@attrs.define(eq=False)
class Endpoint:
    """One model at an OpenAI-compatible address. Its `context` is counted in tokens."""

    model: str
    url: str = attrs.field(repr=False)
    context: int
    _accepted: list[tuple[str, ...]] = attrs.field(default=_OPTIONS, init=False)

    @classmethod
    def of(cls, model: str) -> Endpoint:
        if not (find_spec("openai") and find_spec("platformdirs")):
            raise tw.TagweaveError(
                "a language model needs the extra `llm`: "
                "in tagweave's folder, run pip install '.[llm]'"
            )
        url = os.environ.get(URL, "").strip().rstrip("/")
        if not _is_address(url):
            raise tw.TagweaveError(
                f"set {URL} to the address of an OpenAI-compatible server that has {model}, "
                "such as http://localhost:11434/v1 for Ollama"
            )
        usual = _HOSTED_CONTEXT if urlsplit(url).scheme == "https" else _LOCAL_CONTEXT
        context = os.environ.get(CONTEXT) or str(usual)
        if not context.isdecimal() or int(context) < _LEAST_CONTEXT:
            raise tw.TagweaveError(f"{CONTEXT} must be {_LEAST_CONTEXT} or more, not {context!r}")
        return cls(model, url, int(context))

    def __str__(self) -> str:
        return f"{self.model} at {urlsplit(self.url).netloc.rpartition('@')[2]}"

    @property
    def is_hosted(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    def complete(self, common: str, particular: str, schema: dict[str, Any]) -> Reply:
        """The reply to a prompt in two parts. The client waits out rate limits, and tries again."""
        import openai

        try:
            completion = self._completion(common, particular, schema)
            if problem := getattr(completion, "error", None):  # Some gateways send it as a 200.
                raise EndpointError(f"{self} answered: {_quoted(problem)}")
            (choice, *_), usage = completion.choices, completion.usage
            return Reply(
                text=_text_of(choice.message.content),
                refused=bool(choice.message.refusal) or choice.finish_reason == "content_filter",
                prompt_tokens=int((usage and usage.prompt_tokens) or 0),
                reply_tokens=int((usage and usage.completion_tokens) or 0),
            )
        except openai.APIStatusError as error:
            if error.code == "content_filter":
                return Reply("", refused=True)
            status, problem = error.status_code, _quoted(error.body)
            advice = _ADVICE.get(status, f"; check {CONTEXT}" if "context" in problem else "")
            raise EndpointError(f"{self} answered {status}: {problem}{advice}") from None
        except openai.APITimeoutError:
            raise EndpointError(f"{self} did not answer in time") from None
        except openai.APIConnectionError as error:
            raise EndpointError(f"cannot reach {self}: {_quoted(error.__cause__)}") from None
        except (AttributeError, TypeError, ValueError):  # The client checks no reply's shape.
            raise EndpointError(f"{self} gave no chat completion; check {URL}") from None

    def _completion(self, common: str, particular: str, schema: dict[str, Any]) -> Any:
        import openai

        request: dict[str, Any] = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": common},
                {"role": "user", "content": particular},
            ],
        }
        described = {"name": "tags", "strict": True, "schema": schema}
        values: dict[str, Any] = {"temperature": 0}
        values["response_format"] = {"type": "json_schema", "json_schema": described}
        remaining = self._accepted
        while True:
            options = {name: values[name] for name in remaining[0]}
            try:
                completion = self._client.chat.completions.create(**request, **options)
            except openai.APIStatusError as error:
                if not (_may_blame_options(error) and (remaining := remaining[1:])):
                    raise
            else:
                self._accepted = remaining
                return completion

    @cached_property
    def _client(self) -> openai.OpenAI:
        """It follows no redirect, and uses no proxy for a local server."""
        import openai

        key = _key() or "none"
        return openai.OpenAI(
            base_url=self.url,
            api_key=key,
            default_headers={"Authorization": f"Bearer {key}"},
            timeout=openai.Timeout(_TIMEOUT_SECONDS, connect=10),
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=self.is_hosted,
                event_hooks={"request": [_drop_other_headers]},
            ),
        )


def _may_blame_options(error: openai.APIStatusError) -> bool:
    """llama-cpp-python and older builds of llama.cpp refuse a schema with the status 500."""
    is_refusal = error.status_code in (400, 422) or "json_schema" in str(error.body)
    return is_refusal and error.code != "content_filter"


def _text_of(content: Any) -> str:
    """Some reasoning models reply with a list of parts, of which their thoughts are one."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if "text" in part)
    return str(content or "")


def _drop_other_headers(request: Any) -> None:
    """The client would describe this machine, and add accounts from OpenAI's own variables."""
    for name in set(request.headers) - _HEADERS:
        del request.headers[name]


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _key() -> str:
    key = os.environ.get(KEY, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise tw.TagweaveError(f"{KEY} has characters that no key has")
    return key


def _quoted(problem: Any) -> str:
    """A server's message in one line. It may repeat the key, and errors are written to files."""
    text = str(problem.get("message", problem) if isinstance(problem, dict) else problem)
    return textwrap.shorten(text.replace(_key(), "…") if _key() else text, 300, placeholder="…")
