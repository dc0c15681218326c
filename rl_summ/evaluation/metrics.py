"""Measures of summaries."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from rouge_score_rs import RougeScorer, __version__

from rl_summ.text.stems import TOKENIZERS, RougeTokenizer

ROUGE_TYPES = ("rouge1", "rouge2", "rougeLsum")
TITLES = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeLsum": "ROUGE-L", "meteor": "METEOR"}
_PREFIX = "validation/"


def title_of(measure: str) -> str:
    return TITLES.get(measure, measure.removeprefix("reward/"))


def decimals_of(measure: str) -> int:
    """ROUGE runs to 100, and most rewards to about 1."""
    return 3 if measure.startswith("reward/") else 2


def headline_measures(figures: Iterable[str]) -> list[str]:
    """ROUGE, or without references the rewards."""
    names = list(figures)
    return [name for name in ROUGE_TYPES if name in names] or [name for name in names if name.startswith("reward/")]


def validations_of(log: Sequence[Mapping[str, Any]]) -> list[dict[str, float]]:
    """The measures of each validation of RL, with its `update`."""
    return [
        {"update": record["update"]} | measures
        for record in log
        if record["stage"] == "rl"
        and (measures := {key.removeprefix(_PREFIX): value for key, value in record.items() if key.startswith(_PREFIX)})
    ]


def rouge(predictions: Sequence[str], references: Sequence[str], tokenizer: RougeTokenizer) -> dict[str, list[float]]:
    """Each pair's F1 from 0 to 100, as rouge-score gives it with stemming. Texts have one sentence a line."""
    scorer = RougeScorer(list(ROUGE_TYPES), tokenizer=TOKENIZERS[tokenizer])
    scores = scorer.score_batch(_composed(references), _composed(predictions))
    return {name: [100 * score[name].fmeasure for score in scores] for name in ROUGE_TYPES}


def best_rouge(
    predictions: Sequence[str], references: Sequence[Sequence[str]], tokenizer: RougeTokenizer
) -> dict[str, list[float]]:
    """Each measure against the reference that suits it best, as rouge-score's `score_multi` gives it."""
    repeated = [prediction for prediction, own in zip(predictions, references) for _ in own]
    scores = rouge(repeated, [reference for own in references for reference in own], tokenizer)
    remaining = {name: iter(each) for name, each in scores.items()}
    return {name: [max(islice(each, len(own))) for own in references] for name, each in remaining.items()}


def _composed(texts: Sequence[str]) -> list[str]:
    """Unicode spells "é" in two ways, which the tokenizers read differently."""
    return [unicodedata.normalize("NFC", text) for text in texts]


def signature(tokenizer: RougeTokenizer, *, meteor: bool) -> str:
    """The settings that must match for two scores to be comparable."""
    stem = "yes" if TOKENIZERS[tokenizer].use_stemmer else "no"
    settings = f"mean-f1|tok:{tokenizer}|stem:{stem}|L:lines-or-split|rouge-score-rs:{__version__}"
    return f"{settings}|meteor:1.5-en-norm" if meteor else settings
