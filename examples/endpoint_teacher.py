"""A teacher that asks an OpenAI-compatible chat endpoint. Your documents are sent to the address that you give it.

export OPENAI_BASE_URL=http://127.0.0.1:8080/v1 OPENAI_API_KEY=...
rl-summ train hysum --data DOCUMENTS --out runs/taught data.teacher=examples/endpoint_teacher.py:summarize \
  data.teacher_options.model=NAME resources.cpus_per_teacher=0

The address, the key, TEACHER_TIMEOUT (seconds) and TEACHER_RETRIES come from the environment. So they are stored
nowhere, and changing them does not make the teacher write everything again.
"""

import os
import re

import requests
from requests.adapters import HTTPAdapter, Retry

_PROMPT = "Summarize the user's document in at most three short sentences. Say only what the document says."
_WORTH_ANOTHER_TRY = (408, 429, 500, 502, 503, 504)


def summarize(
    document: str, model: str, prompt: str = _PROMPT, max_tokens: str = "200", max_characters: str = "12000"
) -> str:
    """Sends only the start of a long document."""
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": document[: int(max_characters)]}]
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    try:
        choice = _complete({"model": model, "messages": messages, "temperature": 0, "max_tokens": int(max_tokens)}, key)
    except Exception as error:  # A server may quote the key that it refuses.
        message = str(error).replace(key, "[key]") if key else str(error)
        raise RuntimeError(message[:500]) from None
    summary = choice["message"].get("content") or ""  # A refusal has none, and the document is then skipped.
    if choice.get("finish_reason") == "length":  # Half a sentence would be learnt as a whole one.
        whole_sentences = re.match(r".*[.!?](?=\s)", summary, re.DOTALL)
        return whole_sentences.group() if whole_sentences else ""
    return summary


def _complete(request: dict, key: str) -> dict:
    if not (address := os.environ.get("OPENAI_BASE_URL")):
        raise ValueError("set OPENAI_BASE_URL to the endpoint's address, such as http://127.0.0.1:8080/v1")
    # The waits double, unless the server's Retry-After names one.
    retry = Retry(
        int(os.environ.get("TEACHER_RETRIES", "5")),
        allowed_methods=["POST"],
        status_forcelist=_WORTH_ANOTHER_TRY,
        backoff_factor=1,
        raise_on_status=False,
    )
    with requests.Session() as session:
        session.mount(address, HTTPAdapter(max_retries=retry))
        response = session.post(
            f"{address.rstrip('/')}/chat/completions",
            json=request,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=float(os.environ.get("TEACHER_TIMEOUT", "120")),
            allow_redirects=False,
        )
    try:
        return response.json()["choices"][0]
    except (ValueError, LookupError, TypeError):
        raise ValueError(f"the endpoint answered {response.status_code}: {response.text}") from None
