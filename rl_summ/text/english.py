"""Closed classes of English words, as `tokenize` gives them. They say where a sentence may be cut."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRONOUNS = _words("he she they it his her their its him them")
AUXILIARIES = _words("is are was were has have had will would can could may might must should does did")
SUBJECTS = _words("he she they it")
ARTICLES = _words("a an the")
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
AFTER_PARTICIPLE = _words("a an the his her their its to on in at for with from about out up back some been")
RELATIVES = _words("who which whose where whom")
ASIDES = RELATIVES | _words(
    "aged from of including such along known pictured named called a an now then also both however meanwhile formerly"
)
AFTER_COMMA = RELATIVES | _words(
    "with including after as while but and despite before because although though when following a an so such amid"
)
ADJUNCTS = _words("after when while before because despite following during amid but")
PLACES = _words("in at near outside")
PREPOSITIONS = PLACES | _words("on with for from by against ahead across")
CLAUSE_STARTS = ADJUNCTS | RELATIVES | _words("and as")
PHRASE_STARTS = CLAUSE_STARTS | PREPOSITIONS
NEEDS_MORE = _words(
    """came comes come began begins started happened happens occurred look looks looked looking named just only even
    shortly soon long immediately hours days weeks months years minutes moments seconds hour day week month year the
    a an and or but that of to from until since know knew knows about is are was were be been being not up out place
    part role interest all nothing anything , -- put set made took left held found seen taken shot hit caught given
    due responsible ready keen famous known down off on in away back over along one some many those focus call calls
    it him her them so well much : paid repaid"""
)
"""A sentence that stops right after one of these is unfinished."""
_SCOPED = _words("first only any most least best worst more less than")
_NOT_SUPERLATIVES = _words("test west rest guest chest arrest protest contest request interest forest suggest latest")
HEDGES = _words("if unless until except allegedly alleged reportedly apparently supposedly whether seems seemed")
REPORTING = _words(
    """said says say told reported reports announced confirmed revealed reveals found shows show showed according
    claimed claims claim warned warns heard believe believes suggests suggest wrote writes added emerged argued"""
)
PLAIN_REPORTING = REPORTING - _words("claimed claims claim warned warns heard believe believes suggests suggest argued")
INSTITUTIONS = _words(
    """police officials official authorities spokesman spokeswoman statement study report research figures data
    ministry agency department office service researchers survey poll records emerged revealed council"""
)
"""Sources whose plain reports a summary may state as they are."""
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday yesterday")
DAY_PARTS = _words("morning afternoon evening night")
PERIODS = DAY_PARTS | _words("week month year weekend")
BINDS_TIME = _words(
    """since until till by of from for than to before after between and or the a as is was every next spent spend 's
    am pm noon midnight"""
)
AFTER_MODIFIER = _words("'s - and or nights mornings afternoons evenings")
FILLERS = _words("also currently")


def is_scoped(word: str) -> bool:
    """What follows such a word limits its claim: the tallest tower *in the town*."""
    return word in _SCOPED or (word.endswith("est") and word not in _NOT_SUPERLATIVES)


NEGATIONS: frozenset[str] = frozenset(
    {"not", "n't", "no", "never", "neither", "nor", "none", "nobody", "nothing", "nowhere", "cannot", "without"}
)
