"""A teacher that asks an OpenAI-compatible chat endpoint. Your documents are sent to the address that you give it.

pip install openai
export OPENAI_BASE_URL=http://127.0.0.1:8080/v1 OPENAI_API_KEY=...
rl-summ train hysum --data DOCUMENTS --out runs/taught data.teacher=examples/endpoint_teacher.py:summarize \
  data.teacher_options.model=NAME resources.cpus_per_teacher=0

The address, the key, TEACHER_TIMEOUT (seconds) and TEACHER_RETRIES come from the environment. So they are stored
nowhere, and changing them does not make the teacher write everything again.
"""

import os
import re
from functools import cache

import openai
from openai.types.chat.chat_completion import Choice

_PROMPT = "Summarize the user's document in at most three short sentences. Say only what the document says."
_EASY_DOCUMENT = "The library will open an hour later on Monday, as its heating is being repaired."
_THINKING = re.compile(r".*</think>|<think>.*", re.DOTALL)  # A chat template may have opened the tag itself.
_refused: set[str] = set()
"""Parameters that the endpoint does not take. Newer models refuse `temperature`, and older servers the new limit."""


def summarize(
    document: str, model: str, prompt: str = _PROMPT, max_tokens: str = "200", max_characters: str = "12000"
) -> str:
    """Sends only the start of a long document. An empty result skips the document, and is cached."""

    def ask(text: str) -> str | None:
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": text[: int(max_characters)]}]
        return _summary_in(_complete(model, messages, int(max_tokens)))

    try:
        try:
            for _ in range(2):
                if (summary := ask(document)) is not None:
                    return summary
        except openai.APIStatusError as error:
            if error.status_code not in (400, 413):
                raise
        # The fault is this document's, such as its length, only if another gets a summary.
        if not ask(_EASY_DOCUMENT):
            raise ValueError("the endpoint gives only empty answers")
        return ""
    except Exception as error:  # A server may quote the key that it refuses.
        message = str(error).replace(_key(), "[key]") if _key() else str(error)
        raise RuntimeError(message[:500]) from None


def _summary_in(choice: Choice) -> str | None:
    """Empty if the model declines, and None if it gives nothing and no reason."""
    if choice.finish_reason == "content_filter" or choice.message.refusal:
        return ""
    summary = _THINKING.sub("", choice.message.content or "", count=1).strip()
    if choice.finish_reason != "length":
        return summary or None
    if not summary:
        raise ValueError("the model used all its tokens on thinking: raise data.teacher_options.max_tokens")
    whole_sentences = re.match(r".*[.!?](?=\s)", summary, re.DOTALL)  # Half a sentence would be learnt as a whole one.
    return whole_sentences.group() if whole_sentences else ""


def _complete(model: str, messages: list[dict], tokens: int) -> Choice:
    limit = "max_tokens" if "max_completion_tokens" in _refused else "max_completion_tokens"
    options = {name: value for name, value in {limit: tokens, "temperature": 0}.items() if name not in _refused}
    try:
        answer = _client().chat.completions.create(model=model, messages=messages, **options)
    except openai.BadRequestError as error:
        said = str(error)
        named = {name for name in options.keys() - {"max_tokens"} if name in said}
        if not named or not re.search("support|unrecognized|unknown|permitted", said, re.IGNORECASE):
            raise
        _refused.update(named)
        return _complete(model, messages, tokens)
    if not getattr(answer, "choices", None):
        raise ValueError(f"the endpoint's answer is no chat completion: {answer}")
    return answer.choices[0]


@cache
def _client() -> openai.OpenAI:
    if not (address := os.environ.get("OPENAI_BASE_URL")):
        raise ValueError("set OPENAI_BASE_URL to the endpoint's address, such as http://127.0.0.1:8080/v1")
    return openai.OpenAI(
        base_url=address,
        api_key=_key() or "none",
        timeout=float(os.environ.get("TEACHER_TIMEOUT", "120")),
        max_retries=int(os.environ.get("TEACHER_RETRIES", "14")),  # The waits then outlast a limit for each minute.
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


def _key() -> str:
    return os.environ.get("OPENAI_API_KEY", "").strip()
