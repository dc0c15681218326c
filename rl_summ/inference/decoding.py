"""From encoded documents to their summaries' sentences. Validation and `Summarizer` both use it."""

from collections.abc import Sequence

import numpy as np
import torch

from rl_summ.data.batch import pad
from rl_summ.data.example import Example
from rl_summ.data.review import Review, repeats
from rl_summ.inference.rerank import rerank
from rl_summ.inference.summary import Summary, SummarySentence
from rl_summ.policies.head import Limits, Pick
from rl_summ.policies.manager import Manager
from rl_summ.policies.networks import Networks
from rl_summ.text.readability import is_page_furniture, points_back
from rl_summ.text.sentences import one_line

_NO_LIMIT = 2**40
_FRAGMENT_WORDS = 5
"""Under a word limit, the start of a good sentence says more than a whole one that is shorter than this."""


@torch.inference_mode()
def decode(
    networks: Networks, examples: Sequence[Example], max_sentences: int | None = None, max_words: int | None = None
) -> list[Summary]:
    manager, config = networks.manager, networks.config
    batch = manager.tensors(manager.rows(examples))
    rules = [_reading_rules(example, config.decoding.readable, max_words or _NO_LIMIT) for example in examples]
    allowed, needs_earlier, words = (torch.from_numpy(pad(arrays)) for arrays in zip(*rules))
    # When nothing but fragments fits the word limit, the best one is cut short.
    words = words.clamp(max=max_words or _NO_LIMIT)
    max_picks = min(config.manager.max_picks or _NO_LIMIT, max_sentences or _NO_LIMIT)
    limits = Limits(allowed, needs_earlier, words, max_words or _NO_LIMIT, max_picks)
    picks = manager.head.search(manager.encode(batch), batch, limits)

    wanted = [example.sentence(pick.sentence) for example, own in zip(examples, picks) for pick in own if pick.rewrite]
    rewrites = iter(networks.worker.rewrite(wanted, config.decoding.beam_size) if networks.worker and wanted else [])
    drafts = []
    for example, own in zip(examples, picks):
        options = [next(rewrites) if pick.rewrite else [example.sentence_texts[pick.sentence]] for pick in own]
        drafts.append(rerank(options) if config.decoding.rerank else [best for best, *_ in options])

    summaries = []
    for example, own, texts in zip(examples, picks, _final_texts(manager, examples, picks, drafts)):
        sentences = [_sentence(example, pick, text, max_words) for pick, text in zip(own, texts) if text]
        if config.decoding.order == "document":
            sentences.sort(key=lambda sentence: sentence.start)
        summaries.append(Summary(tuple(sentences)))
    return summaries


def _final_texts(
    manager: Manager, examples: Sequence[Example], picks: list[list[Pick]], drafts: list[list[str]]
) -> list[list[str]]:
    """The turns that follow the drafts in an episode, for all documents at once. A repeated rewrite becomes empty."""
    texts: list[list[str]] = [[] for _ in examples]
    for turn in range(max(map(len, picks))):
        reviews = {}
        for index, (example, own, earlier) in enumerate(zip(examples, picks, texts)):
            if turn < len(own):
                draft = drafts[index][turn]
                if own[turn].rewrite and draft != one_line(example.sentence_texts[own[turn].sentence]):
                    if repeats(draft, earlier, example.tokenizer):
                        draft = ""
                    elif manager.gate:
                        reviews[index] = Review(example, tuple(pick.sentence for pick in own), tuple(earlier), draft)
                earlier.append(draft)
        if reviews:
            log_probs = manager.review_log_probs(torch.from_numpy(manager.review_rows(list(reviews.values()))))
            for (index, review), rewrite in zip(reviews.items(), log_probs.argmax(1).tolist()):
                if not rewrite:
                    texts[index][-1] = one_line(review.document.sentence_texts[review.sentence])
    return texts


def _reading_rules(example: Example, readable: bool, max_words: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`Limits`' arrays for one document. A rule that would leave nothing to pick is waived."""
    texts = example.sentence_texts
    words = np.array([len(text.split()) for text in texts])
    allowed, needs_earlier = np.ones(len(texts), bool), np.zeros(len(texts), bool)
    if readable:
        prose = np.array([not is_page_furniture(text) for text in texts])
        allowed = prose if prose.any() else allowed
        needs_earlier[:] = [points_back(text) for text in texts]
        needs_earlier[allowed.argmax()] = False
    fits = allowed & (words <= max_words)
    can_stand_alone = fits & ~needs_earlier & (words >= _FRAGMENT_WORDS)
    return fits if can_stand_alone.any() else allowed, needs_earlier, words


def _sentence(example: Example, pick: Pick, text: str, max_words: int | None) -> SummarySentence:
    source = example.sentence_texts[pick.sentence]
    start, end = example.spans[pick.sentence].tolist()
    # The word limit was kept for the source's length, so under one a rewrite may not be longer.
    fits = max_words is None or len(text.split()) <= min(len(source.split()), max_words)
    if pick.rewrite and fits and text != one_line(source):
        return SummarySentence(text, "rewrite", start, end)
    if max_words is not None and len(words := source.split(maxsplit=max_words)) > max_words:
        source = source.removesuffix(words[-1]).rstrip()
    return SummarySentence(source, "copy", start, start + len(source))
