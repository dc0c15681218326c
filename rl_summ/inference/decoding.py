"""From encoded documents to their summaries' sentences. Validation and `Summarizer` both use it."""

from collections.abc import Sequence

import numpy as np
import torch

from rl_summ.data.batch import pad
from rl_summ.data.example import Example
from rl_summ.data.request import NO_LIMIT
from rl_summ.data.review import Review, repeats
from rl_summ.inference.planned import sentences_of
from rl_summ.inference.rerank import rerank
from rl_summ.inference.summary import Summary, SummarySentence, sentence_of
from rl_summ.planning.brief import Brief
from rl_summ.planning.search import plan
from rl_summ.policies.counting import planning_model
from rl_summ.policies.head import Limits, Pick
from rl_summ.policies.layers import MASKED
from rl_summ.policies.manager import Manager
from rl_summ.policies.networks import Networks
from rl_summ.text.readability import is_page_furniture, points_back
from rl_summ.text.sentences import one_line

_FRAGMENT_WORDS = 5
"""Under a word limit, the start of a good sentence says more than a whole one that is shorter than this."""


@torch.inference_mode()
def decode(networks: Networks, examples: Sequence[Example]) -> list[Summary]:
    """Each as its `request` asks. Those must have the same limits."""
    model, order = planning_model(networks), networks.config.decoding.order
    is_planned = [networks.config.plans or example.request.steers for example in examples]
    planned, pointed = ([each for each, own in zip(examples, is_planned) if own == way] for way in (True, False))
    choices = plan(model, [Brief.of(example, model.vocabulary) for example in planned]) if planned else []
    summaries = {each: Summary(tuple(sentences_of(each, own, order))) for each, own in zip(planned, choices)}
    summaries.update(zip(pointed, _point(networks, pointed) if pointed else ()))
    return [summaries[example] for example in examples]


def _point(networks: Networks, examples: Sequence[Example]) -> list[Summary]:
    """The papers' managers pick, and then the worker rewrites."""
    manager, config = networks.manager, networks.config
    max_sentences, max_words = examples[0].request.max_sentences, examples[0].request.max_words
    batch = manager.tensors(manager.rows(examples))
    rules = [_reading_rules(example, config.decoding.readable, max_words or NO_LIMIT) for example in examples]
    allowed, needs_earlier, words = (torch.from_numpy(pad(arrays)) for arrays in zip(*rules))
    # When nothing but fragments fits the word limit, the best one is cut short.
    words = words.clamp(max=max_words or NO_LIMIT)
    max_picks = min(config.manager.max_picks or NO_LIMIT, max_sentences or NO_LIMIT)
    limits = Limits(allowed, needs_earlier, words, max_words or NO_LIMIT, max_picks)
    encodings = manager.encode(batch)
    picks = manager.head.search(encodings, batch, limits)
    picks = [[Pick(p.sentence, p.rewrite and not e.request.copy_only) for p in own] for e, own in zip(examples, picks)]
    scores = manager.head.salience(encodings, batch).masked_fill(batch["lengths"] == 0, MASKED).softmax(1).tolist()

    wanted = [example.sentence(pick.sentence) for example, own in zip(examples, picks) for pick in own if pick.rewrite]
    rewrites = iter(networks.worker.rewrite(wanted, config.decoding.beam_size) if networks.worker and wanted else [])
    drafts = []
    for example, own in zip(examples, picks):
        options = [next(rewrites) if pick.rewrite else [example.sentence_texts[pick.sentence]] for pick in own]
        drafts.append(rerank(options) if config.decoding.rerank else [best for best, *_ in options])

    summaries = []
    for example, own, score, texts in zip(examples, picks, scores, _final_texts(manager, examples, picks, drafts)):
        emitted = ((pick.sentence, text) for pick, text in zip(own, texts) if text)
        sentences = [_sentence(example, index, text, score[index], max_words) for index, text in emitted]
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
                    if repeats(draft, earlier):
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


def _sentence(example: Example, index: int, text: str, score: float, max_words: int | None) -> SummarySentence:
    # The word limit was kept for the source's length, so under one a rewrite may not be longer.
    fits = max_words is None or len(text.split()) <= len(example.sentence_texts[index].split())
    return sentence_of(example, index, one_line(text) if fits else None, score, max_words)
