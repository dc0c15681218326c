"""Choosing what to read closely of a document that is too long to read at once."""

from collections.abc import Sequence

import numpy as np

from rl_summ.common.iterables import chunks
from rl_summ.data.example import encode_documents
from rl_summ.forecast.model import Model
from rl_summ.text.readability import is_page_furniture
from rl_summ.text.sentences import Span

_BATCH = 32


def most_salient(model: Model, text: str, spans: Sequence[Span], count: int) -> list[int]:
    """The places of at most so many sentences. They are read in windows, and the most salient of each are kept."""
    places = list(range(len(spans)))
    while len(places) > count:
        windows = np.array_split(np.array(places), -(-len(places) // model.config.max_sentences))
        kept_each, places = max(count // len(windows), 1), []
        for group in chunks(windows, _BATCH):
            texts = [("", text, [spans[place] for place in window]) for window in group]
            examples = encode_documents(texts, model.vocabulary, model.config.data)
            encoded = model.run("encode", model.encoder_rows(examples))
            for window, example, scores in zip(group, examples, encoded["salience"] + encoded["prior"]):
                is_furniture = [is_page_furniture(sentence) for sentence in example.sentence_texts]
                places += window[np.sort(np.lexsort((-scores[: len(example)], is_furniture))[:kept_each])].tolist()
    return places
