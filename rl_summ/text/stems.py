"""The words that ROUGE compares."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

from rouge_score_rs.tokenizers import DefaultTokenizer, UnicodeTokenizer

from rl_summ.common.errors import InputError
from rl_summ.common.memo import remembered

RougeTokenizer = Literal["ascii", "unicode"]

TOKENIZERS: dict[RougeTokenizer, DefaultTokenizer | UnicodeTokenizer] = {
    "ascii": DefaultTokenizer(use_stemmer=True),
    "unicode": UnicodeTokenizer(),
}


def _stem(tokenizer: RougeTokenizer, word: str) -> str:
    return next(iter(TOKENIZERS[tokenizer].tokenize(word)), "")


STEMMERS = {name: remembered(partial(_stem, name)) for name in TOKENIZERS}
"""What each tokenizer makes of one of the networks' tokens. Empty for a mark."""


@remembered
def stem(word: str) -> str:
    """By the tokenizer that can read the word's script."""
    return _stem("ascii" if word.isascii() else "unicode", word)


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
