"""A batch of documents' options: a copy of every sentence, and a rewrite of some. Option 2i + 1 is sentence i's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rl_summ.config.schema import Config
from rl_summ.data.batch import Rows, stack
from rl_summ.data.request import NO_LIMIT
from rl_summ.forecast.inputs import ManagerInput
from rl_summ.forecast.model import Model
from rl_summ.forecast.reading import Reading, read
from rl_summ.forecast.repeats import repeats
from rl_summ.forecast.stemmed import Grams, Stemmed
from rl_summ.rewriting.wording import wording
from rl_summ.text.readability import is_page_furniture, points_outside
from rl_summ.text.sentences import count_words, one_line
from rl_summ.text.tokens import tokenize

_LEANS = 0.5
"""The cost of its needs, from which a sentence cannot stand alone."""


class Options(NamedTuple):
    inputs: Sequence[ManagerInput]
    rows: Rows
    """What the manager reads."""
    outputs: Rows
    """What it has made of the documents."""
    limits: Rows
    """What the rules read."""
    drafts: list[dict[int, str]]
    """By sentence. Empty where the worker rewrites after the picks."""


def set_out(model: Model, inputs: Sequence[ManagerInput]) -> Options:
    reading = read(model, inputs)
    wanted = reading.wanted()
    rewrites = model.rewrite([sentence for _, sentence in wanted]) if wanted else []
    return with_drafts(reading, {(number, each.index): texts[0] for (number, each), texts in zip(wanted, rewrites)})


def with_drafts(reading: Reading, drafts: Mapping[tuple[int, int], str]) -> Options:
    """`drafts` are by document and sentence. One that is empty, or the sentence's own text, is no option."""
    config, inputs = reading.config, reading.inputs
    own: list[dict[int, str]] = [{} for _ in inputs]
    for (number, index), draft in sorted(drafts.items()):
        if draft and draft != one_line(inputs[number].example.sentence_texts[index]):
            own[number][index] = draft
    rows, limits = map(stack, zip(*(_rows(config, *each) for each in zip(inputs, own))))
    limits["is_relevant"] = reading.is_relevant
    return Options(inputs, reading.rows | rows, reading.outputs, limits, own)


def _rows(config: Config, source: ManagerInput, drafts: dict[int, str]) -> tuple[Rows, Rows]:
    example, request, size = source.example, source.example.request, len(source.example)
    texts = [each for index, text in enumerate(example.sentence_texts) for each in (text, drafts.get(index, text))]
    drafted = 2 * np.array(list(drafts), int) + 1
    draft_words = list(map(tokenize, drafts.values()))
    stemmed = Stemmed(draft_words, source.text.numbers)
    stems = source.text.lengths.repeat(2).astype(np.float32)
    stems[drafted] = stemmed.lengths

    exists = np.array([config.manager.actions != "rewrite", config.rewrites and not config.drafts_first] * size)
    if config.drafts_first:
        exists[drafted] = True
        exists[::2] |= ~exists[1::2]
    needs, lines = source.needs.needs, [source.line(option // 2, text) for option, text in enumerate(texts)]
    words = _of_options(count_words, lines)
    rows = {
        **_shared_uses(source, stemmed.grams, drafted),
        **{f"need_{name}": each for name, each in needs._asdict().items()},
        "option_stems": stems,
        "option_words": words.astype(np.float32),
        "exists": exists,
    }

    is_unfit = np.zeros(2 * size, bool)
    if config.decoding.readable:
        is_unfit = _of_options(lambda text: is_page_furniture(text) or points_outside(text), texts)
    if config.drafts_first and config.worker.omit_refused and config.worker.kind != "cutter" and not request.copy_only:
        is_unfit[::2] |= ~exists[1::2]
    leans = np.bincount(needs.sentence, needs.cost, size) >= _LEANS
    wordings: dict[tuple[str, ...], int] = {}
    alike = np.zeros(2 * size, np.int32)
    alike[drafted] = [wordings.setdefault(wording(each), len(wordings) + 1) for each in draft_words]
    avoids_repeats = config.decoding.readable or config.plans or request.steers
    most = request.sentences if request.has_length or request.fills else config.manager.max_picks
    scalars = {
        "asked_words": request.words or 0,
        "asked_sentences": request.sentences or 0,
        "max_words": request.max_words or NO_LIMIT,
        "max_tokens": request.max_tokens or NO_LIMIT,
        "max_sentences": min(most or NO_LIMIT, request.max_sentences or NO_LIMIT),
        "continues": bool(source.said.keys),
        "fills": request.fills,
        "in_order": config.task == "take_or_skip" and not request.steers,
    }
    return rows, {
        **{name: np.array(value) for name, value in scalars.items()},
        "exists": exists,
        "words": words,
        "tokens": _of_options(request.count_tokens, [f"{line}\n" for line in lines])
        if request.max_tokens
        else 0 * words,
        "is_unfit": is_unfit,
        "leans": leans.repeat(2) & (config.decoding.readable and not request.has_query),
        "wording": alike,
        "holds": repeats(example) if avoids_repeats else np.zeros((size, size), bool),
        "said": source.repeats_said,
    }


def _shared_uses(source: ManagerInput, grams: Grams, drafted: np.ndarray) -> Rows:
    """The drafts' uses of grams, and those of the copies' uses that another pick can make a repeat."""
    copies, drafts = source.copy_uses, source.uses(grams, drafted[grams.sentence])
    uses = {name: np.concatenate([copies[name], drafts[name]]) for name in copies}
    is_shared = np.bincount(uses["kind"][uses["nth"] == 0], minlength=1 + len(source.kinds)) > 1
    is_shared[1:] |= source.is_said
    kept = is_shared[uses["kind"]] | (np.arange(len(uses["kind"])) >= len(copies["kind"]))
    return {f"shared_{name}": each[kept] for name, each in uses.items()}


def _of_options(measure: Callable[[str], int], texts: list[str]) -> np.ndarray:
    known = {text: measure(text) for text in set(texts)}
    return np.array([known[text] for text in texts])
