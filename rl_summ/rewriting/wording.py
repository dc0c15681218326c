"""When two rewrites say the same."""

from rl_summ.rewriting.amounts import is_amount


def wording(words: list[str]) -> tuple[str, ...]:
    """Two rewrites that differ only in their amounts contradict each other, as what told them apart is lost."""
    return tuple("" if is_amount(word) else word for word in words if word[0].isalnum())
