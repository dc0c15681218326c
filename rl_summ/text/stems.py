"""The words that ROUGE compares."""

from collections.abc import Iterable
from typing import Literal

from rouge_score_rs.tokenizers import DefaultTokenizer, UnicodeTokenizer

from rl_summ.common.errors import InputError
from rl_summ.common.memo import remembered

RougeTokenizer = Literal["ascii", "unicode"]

TOKENIZERS: dict[RougeTokenizer, DefaultTokenizer | UnicodeTokenizer] = {
    "ascii": DefaultTokenizer(use_stemmer=True),
    "unicode": UnicodeTokenizer(),
}


@remembered
def stem(word: str) -> str:
    """Of one of the networks' tokens, in any script. Empty for a mark."""
    return next(iter(TOKENIZERS["ascii" if word.isascii() else "unicode"].tokenize(word)), "")


def choose_tokenizer(references: Iterable[str], setting: str = "auto") -> RougeTokenizer:
    """rouge-score's tokenizer drops every letter outside a to z, which would score other scripts zero."""
    if setting == "unicode":
        return "unicode"
    total = foreign = 0
    for reference in references:
        total += 1
        if not reference.isascii():
            letters = [character for character in reference if character.isalpha()]
            foreign += sum(not letter.isascii() for letter in letters) > 0.3 * len(letters)
    if foreign <= 0.02 * total:
        return "ascii"
    if setting == "ascii":
        raise InputError(
            f"{foreign} of {total} summaries are in a script that ASCII ROUGE cannot read. "
            "Set data.rouge_tokenizer=unicode."
        )
    return "unicode"
