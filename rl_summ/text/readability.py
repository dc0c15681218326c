"""Sentences that read badly in a summary, whatever they would score."""

import re

_PAGE_FURNITURE = re.compile(
    r"""
    ^(?:read(?:\ more)?|watch|see\ also|related|more|opinion|photos?|video|editor\ ?'s\ note|published|updated)\ ?:
    | ^(?:scroll\ down|click\ here|last\ updated|e-mail\ to\ a\ friend|follow\ \S+\ on\ )
    | ^by\ (?:[^\s,]+\ ){0,4}[^\s,]*(?<![.!?])$ | ^by\ \.
    | contributed\ to\ this\ (?:report|story|article) | all\ rights\ reserved | ^[^«]*»\W*$
    | \(\ ?(?:file|stock)\ (?:photo|image|picture)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_BACK = re.compile(
    r"""\W*(?:(?:but|and|yet|however|so|now)\W+)?
    (?:he|she|they|his|her|their|these|those|(?-i:[Ii]t)(?!\ ?(?:'s|is|was|has|may|might|seems|takes)\b))\b""",
    re.IGNORECASE | re.VERBOSE,
)


def is_page_furniture(sentence: str) -> bool:
    """A byline, a link headline, a caption or a note to the reader."""
    return _PAGE_FURNITURE.search(sentence) is not None


def points_back(sentence: str) -> bool:
    """Opens with a pronoun that only an earlier sentence can explain."""
    return _POINTS_BACK.match(sentence) is not None
