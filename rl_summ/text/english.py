"""Closed classes of English words, as `tokenize` gives them."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


AUXILIARIES = _words("is are was were has have had will would can could may might must should does did")
FINITE_VERBS = AUXILIARIES | _words(
    """said says told took made gave got went came left lost won met fell saw sent spent found became began broke
    brought built bought caught held hit kept led paid put ran set shot sold stood struck threw wrote faces believes
    wants shows claims insists admits remains appears"""
)
AGENCIES = _words("cnn ap reuters afp")
CONNECTIVES = _words("but and yet however meanwhile furthermore moreover additionally finally nevertheless indeed")
OPENERS = _words("in on at after before during despite following although though last earlier speaking amid while")
"""Start an adverbial that the main clause can do without."""
SUBORDINATORS = OPENERS | _words("when if unless as since because with for from by once to according under without")
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday yesterday")
DAY_PARTS = _words("morning afternoon evening night")
PERIODS = DAY_PARTS | _words("week month year weekend")


NEGATIONS: frozenset[str] = frozenset(
    {"not", "n't", "no", "never", "neither", "nor", "none", "nobody", "nothing", "nowhere", "cannot", "without"}
)
SOUNDS = _words("uh um er erm mm hmm")
HESITATIONS = SOUNDS | _words(
    """ah eh oh mhm huh yeah yea yep yes okay ok kay alright right well anyway
    laughter laughs inaudible crosstalk vocalsound disfmarker gap pause"""
)
