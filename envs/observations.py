"""What agents are shown of an episode."""

from typing import Any

import numpy as np
from gymnasium import spaces

from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SENTENCE_CHARS
from rl_summ.envs.episode import Episode, Rules
from rl_summ.envs.problem import EPISODES
from rl_summ.text.features import SENTENCE_FEATURES
from rl_summ.text.sentences import one_line

Observation = dict[str, Any]


class AnyText(spaces.Text):
    """Gymnasium's holds only the characters of a listed set."""

    def __init__(self, max_length: int = MAX_SENTENCE_CHARS) -> None:
        super().__init__(max_length, min_length=0)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        """Short, as RLlib samples each env's spaces when it starts, and the limit may be millions."""
        return super().sample(mask or (None if probability else (8, None)), probability)


def action_space(rules: Rules) -> spaces.Discrete:
    return spaces.Discrete(EPISODES[rules.config.task].action_count(rules.config))


def numeric_space(rules: Rules) -> spaces.Dict:
    data = rules.config.data
    return spaces.Dict(
        tokens=spaces.Box(0, rules.vocabulary_size - 1, (data.max_sentences, data.max_tokens), np.int32),
        features=spaces.Box(-1, 1000, (data.max_sentences, SENTENCE_FEATURES), np.float32),
        picked=spaces.MultiBinary(data.max_sentences),
        step=spaces.Discrete(data.max_sentences + 2),
        action_mask=spaces.MultiBinary(int(action_space(rules).n)),
    )


def observe_numbers(episode: Episode) -> Observation:
    """What the Gymnasium envs show."""
    example, data = episode.article.example, episode.config.data
    tokens = np.zeros((data.max_sentences, data.max_tokens), np.int32)
    tokens[: len(example)][np.arange(data.max_tokens) < example.lengths[:, None]] = example.tokens
    picked = np.zeros(data.max_sentences, np.int8)
    picked[episode.sentences] = 1
    return {
        "tokens": tokens,
        "features": _filled(example.sentence_features, data.max_sentences, 0),
        "picked": picked,
        "step": np.int64(len(episode.rewards)),
        "action_mask": episode.mask.copy(),
    }


def full_space(rules: Rules) -> spaces.Dict:
    sentences = rules.config.max_sentences
    return spaces.Dict(
        numeric_space(rules).spaces,
        text=AnyText(MAX_DOCUMENT_CHARS),
        spans=spaces.Box(0, MAX_DOCUMENT_CHARS, (sentences, 2), np.int32),
        actions=spaces.Box(-1, 2 * sentences, (sentences + 1,), np.int32),
        sentence=spaces.Discrete(sentences + 1, start=-1),
        draft=AnyText(),
        emitted=AnyText(MAX_DOCUMENT_CHARS),
    )


def observe_fully(episode: Episode) -> Observation:
    """What the multi-agent env shows both agents. With the text, each can read the document its own way."""
    example, sentences = episode.article.example, episode.config.max_sentences
    return observe_numbers(episode) | {
        "text": example.text,
        "spans": _filled(example.spans, sentences, 0),
        "actions": _filled(np.array(episode.actions, np.int32), sentences + 1, -1),
        "sentence": np.int64(-1 if episode.picking or episode.awaited is None else episode.awaited),
        "draft": episode.draft or "",
        "emitted": "".join(f"{one_line(text)}\n" for text in episode.texts),
    }


def opening_info(episode: Episode) -> dict[str, Any]:
    example = episode.article.example
    return {"id": example.id, "sentences": example.sentence_texts, "reference": example.summary}


def step_info(episode: Episode, allowed: bool) -> dict[str, Any]:
    return {"summary": episode.summary, "reward_terms": episode.terms, "invalid_action": not allowed}


def rendered(episode: Episode) -> str:
    """The document, a sentence a line with what was done to it, and then the summary."""
    actions = {index: "rewrite" if rewrite else "copy" for index, rewrite in zip(episode.sentences, episode.rewrites)}
    texts = episode.article.example.sentence_texts
    lines = [f"{index:3} {actions.get(index, ''):7} {one_line(text)}" for index, text in enumerate(texts)]
    return "\n".join([*lines, "", f"Summary (reward {sum(episode.rewards):.3f}):", episode.summary])


def _filled(array: np.ndarray, rows: int, value: int) -> np.ndarray:
    filled = np.full((rows, *array.shape[1:]), value, array.dtype)
    filled[: len(array)] = array
    return filled
