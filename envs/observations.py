"""What agents are shown of an episode."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate

from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_QUERY_CHARS, MAX_SENTENCE_CHARS
from rl_summ.data.example import Example
from rl_summ.data.passages import MAX_PASSAGES
from rl_summ.data.request import NO_LIMIT
from rl_summ.envs.actions import OneEpisode, action_count
from rl_summ.envs.episode import EnvContext, Episode
from rl_summ.envs.problem import REQUESTS
from rl_summ.text.features import SENTENCE_FEATURES
from rl_summ.text.sentences import one_line

Observation = dict[str, Any]
LENGTHS = REQUESTS[:-1]
"""What an observation's `request` holds, with 0 for what was not asked."""


class AnyText(spaces.Text):
    """Gymnasium's holds only the characters of a listed set."""

    def __init__(self, max_length: int = MAX_SENTENCE_CHARS) -> None:
        super().__init__(max_length, min_length=0)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        """Short, as RLlib samples each env's spaces when it starts, and the limit may be millions."""
        return super().sample(mask or (None if probability else (8, None)), probability)


@concatenate.register(AnyText)
def _as_array(space: AnyText, items: Iterable[str], out: object) -> np.ndarray:
    """A vector env would give a tuple, which RLlib takes for a nested space."""
    return np.array(list(items), object)


def action_space(context: EnvContext) -> spaces.Discrete:
    return spaces.Discrete(action_count(context.config))


def observation_space(context: EnvContext, shows_text: bool) -> spaces.Dict:
    config, size = context.config, context.config.max_sentences
    numbers: dict[str, spaces.Space[Any]] = {
        "tokens": spaces.Box(0, len(context.vocabulary) - 1, (size, config.data.max_tokens), np.int32),
        "features": spaces.Box(-1, 1000, (size, SENTENCE_FEATURES), np.float32),
        "relevance": spaces.Box(0, 1, (size,), np.float32),
        "length_left": spaces.Box(-1, NO_LIMIT, (2,), np.float32),
        "picked": spaces.MultiBinary(size),
        "step": spaces.Discrete(size + 2),
        "action_mask": spaces.MultiBinary(action_count(config)),
    }
    texts: dict[str, spaces.Space[Any]] = {
        "text": AnyText(MAX_DOCUMENT_CHARS),
        "spans": spaces.Box(0, MAX_DOCUMENT_CHARS, (size, 2), np.int32),
        "passages": spaces.Box(0, MAX_PASSAGES, (size,), np.int32),
        "titles": AnyText(MAX_DOCUMENT_CHARS),
        "query": AnyText(MAX_QUERY_CHARS),
        "request": spaces.Box(0, NO_LIMIT, (len(LENGTHS),), np.int32),
        "drafts": AnyText(MAX_DOCUMENT_CHARS),
        "actions": spaces.Box(-1, 2 * size, (size + 1,), np.int32),
        "sentence": spaces.Discrete(size + 1, start=-1),
        "emitted": AnyText(MAX_DOCUMENT_CHARS),
    }
    return spaces.Dict(numbers | (texts if shows_text else {}))


def observe(one: OneEpisode, shows_text: bool, sentence: int = -1) -> Observation:
    """With the text, each agent can read the document its own way. `sentence` is the one for the worker to write."""
    example, size, max_tokens = one.input.example, one.config.max_sentences, one.config.data.max_tokens
    request, summaries = example.request, one.env.summaries
    tokens = np.zeros((size, max_tokens), np.int32)
    tokens[: len(example)][np.arange(max_tokens) < example.lengths[:, None]] = example.tokens
    picked = np.zeros(size, np.int8)
    picked[[pick.sentence for pick in one.episode.picks]] = 1
    asked = request.words or request.max_words, request.sentences or request.max_sentences
    left = [
        max(length - used.item(), 0) if length else -1
        for length, used in zip(asked, (summaries.words, summaries.count))
    ]
    numbers = {
        "tokens": tokens,
        "features": _filled(example.sentence_features, size, 0),
        "relevance": _filled(one.input.relevance.astype(np.float32), size, 0),
        "length_left": np.array(left, np.float32),
        "picked": picked,
        "step": np.int64(len(one.actions)),
        "action_mask": one.mask,
    }
    if not shows_text:
        return numbers
    [drafts] = one.env.options.drafts
    return numbers | {
        "text": example.text,
        "spans": _filled(example.spans, size, 0),
        "passages": _filled(example.sentence_passages.astype(np.int32), size, 0),
        "titles": "\n".join(example.titles),
        "query": request.query or "",
        "request": np.array([getattr(request, name) or 0 for name in LENGTHS], np.int32),
        "drafts": "".join(f"{drafts.get(index, '')}\n" for index in range(max(drafts, default=-1) + 1)),
        "actions": _filled(np.array(one.actions, np.int32), size + 1, -1),
        "sentence": np.int64(sentence),
        "emitted": "".join(f"{one_line(text)}\n" for text in one.episode.texts),
    }


def opening_info(example: Example) -> dict[str, Any]:
    return {"id": example.id, "sentences": example.sentence_texts, "reference": example.summary}


def step_info(episode: Episode, allowed: bool) -> dict[str, Any]:
    return {"summary": episode.summary, "reward_terms": episode.terms, "invalid_action": not allowed}


def rendered(episode: Episode) -> str:
    """The document, a sentence a line with what was done to it, and then the summary."""
    actions = {index: "rewrite" if rewrite else "copy" for index, rewrite in episode.picks}
    texts = episode.article.example.sentence_texts
    lines = [f"{index:3} {actions.get(index, ''):7} {one_line(text)}" for index, text in enumerate(texts)]
    return "\n".join([*lines, "", f"Summary (reward {sum(episode.rewards):.3f}):", episode.summary])


def _filled(array: np.ndarray, rows: int, value: int) -> np.ndarray:
    filled = np.full((rows, *array.shape[1:]), value, array.dtype)
    filled[: len(array)] = array
    return filled
