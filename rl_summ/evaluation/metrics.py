"""Measures of summaries."""

from collections.abc import Sequence

from rouge_score_rs import RougeScorer

from rl_summ.text.stems import TOKENIZERS, RougeTokenizer

ROUGE_TYPES = ("rouge1", "rouge2", "rougeLsum")


def rouge(predictions: Sequence[str], references: Sequence[str], tokenizer: RougeTokenizer) -> dict[str, list[float]]:
    """Each pair's F1 from 0 to 100, as rouge-score gives it with stemming. Texts have one sentence a line."""
    scorer = RougeScorer(list(ROUGE_TYPES), tokenizer=TOKENIZERS[tokenizer])
    scores = scorer.score_batch(list(references), list(predictions))
    return {name: [100 * score[name].fmeasure for score in scores] for name in ROUGE_TYPES}
