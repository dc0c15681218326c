"""Summarizing documents of many origins together, so that none can spoil another's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rl_summ.common.errors import InputError
from rl_summ.data.request import Request
from rl_summ.inference.inputs import summarize_each
from rl_summ.inference.summary import Summary
from rl_summ.io.documents import Input

if TYPE_CHECKING:
    from rl_summ.inference.summarizer import Summarizer


def outcomes(summarizer: Summarizer, asked: Sequence[tuple[Input, Request]]) -> list[Summary | Exception]:
    """In order, each document's summary or the reason that it has none."""
    try:
        return [each.problem or summary for each, summary in summarize_each(summarizer, asked)]  # type: ignore[misc]
    except Exception as error:
        if len(asked) == 1:
            return [error]
    half = len(asked) // 2
    return outcomes(summarizer, asked[:half]) + outcomes(summarizer, asked[half:])


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"rl-summ failed on this document: {error!r}"
