"""Sentences that read badly in a summary, whatever they would score."""

import re

_OPENS_FURNITURE = re.compile(
    r"""
    (?:read(?:\ more)?|watch|see\ also|related|more|opinion|photos?|video|editor\ ?'s\ note|published|updated)\ ?:
    | scroll\ down | click\ here | last\ updated | e-mail\ to\ a\ friend | follow\ \S+\ on[ ]
    | by\ (?:[^\s,]+\ ){0,4}[^\s,]*(?<![.!?])$ | by\ \.
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Apart, and each behind a plain search for a word, because every sentence of every document is tried.
_INSIDE_FURNITURE = {
    "contributed": re.compile(r"contributed to this (?:report|story|article)"),
    "reserved": re.compile(r"all rights reserved"),
    "(": re.compile(r"\( ?(?:file|stock) (?:photo|image|picture)"),
    "»": re.compile(r"^[^«]*»[^\w»]*+$"),
}
_PLACE_IN_A_PICTURE = (
    r"(?:(?:far|top|bottom|second|third|front|back|from)[ -]){0,2}(?:left|right|cent(?:re|er)|above|inset)"
)
_PICTURED = re.compile(r"\bpictured\b")
_PLACED = re.compile(rf"[(,] ?{_PLACE_IN_A_PICTURE} ?(?:[),]|and\b|with\b)")
_MESSAGE = r"(?:\w+\ )?(?:e-?mail|message|communication|transmission|notification|newsletter)\b"
_FOOTER = re.compile(
    rf"""\W{{0,5}}(?:(?:\w+\ )?(?:notice|disclaimer|confidential|caution|warning|important)\W{{1,5}})?(?:
    (?:this|the\ (?:information|contents?)\ (?:\w+\ ){{1,2}}this)\ {_MESSAGE}.{{0,200}}?(?:confidential|privileged
        |intended\ (?:only|solely|for\ the)|viruses|was\ sent\ to\ \S+@|originated\ from\ outside|automatically\ gen)
    | the\ information\ transmitted\b.{{0,100}}intended
    | if\ you\ (?:are\ not\ the\ (?:intended|named)|no\ longer\ \w+\ to\ receive
        |(?:have\ )?received\ this\ .{{0,60}}(?:in\ error|by\ mistake))
    | you(?:\ are|['’]re|\ have)?\ receiv\w+\ this\ (?:{_MESSAGE}\ )?because
    | to\ unsubscribe\b | unsubscribe\W*(?:$|here|from\ th|\|) | please\ consider\ the\ environment\ before
    | (?:please\ )?do\ not\ reply\ (?:directly\ )?to\ this\ {_MESSAGE} | reply\ to\ this\ e-?mail\ directly
    | all\ rights\ reserved | (?:\S+\ ){{0,8}}?registered\ in\ (?:england|scotland)\b.{{0,40}}\d{{6}}
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_BACK = re.compile(
    r"""\W*(?:(?:but|and|yet|however|so|now)\W+)?
    (?:he|she|they|his|her|their|these|those|(?-i:[Ii]t)(?!\ ?(?:'s|is|was|has|may|might|seems|takes)\b))\b""",
    re.IGNORECASE | re.VERBOSE,
)


def is_page_furniture(sentence: str) -> bool:
    """A byline, a link headline, a caption or a note to the reader."""
    lowered = sentence.lower()
    for sign, pattern in _INSIDE_FURNITURE.items():
        if sign in lowered and pattern.search(lowered):
            return True
    return _OPENS_FURNITURE.match(sentence) is not None


def points_outside(sentence: str) -> bool:
    """At a picture, or with a last colon at code or a table, which the summary's reader does not have."""
    lowered = sentence.lower()
    is_pictured = "pictured" in lowered and _PICTURED.search(lowered)  # The plain search is far quicker.
    return bool(sentence.endswith(":") or is_pictured or _PLACED.search(lowered))


def is_footer(sentence: str) -> bool:
    """What a mail server or a lawyer adds under a message."""
    return _FOOTER.match(sentence[:300].replace("\r", "").replace("\n", " ")) is not None


def points_back(sentence: str) -> bool:
    """Opens with a pronoun that only an earlier sentence can explain."""
    return _POINTS_BACK.match(sentence) is not None
