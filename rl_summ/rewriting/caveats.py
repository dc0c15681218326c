"""The kinds of word by which one part of a sentence limits or undoes another."""

from rl_summ.common.memo import remembered
from rl_summ.rewriting.guards import uninflected
from rl_summ.text.english import NEGATIONS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(uninflected, text.split()))


_DENYING = NEGATIONS | _words("hardly barely scarcely rarely seldom few little unable unlikely impossible")
_CONDITIONS = _words(
    """if unless until till whether provided providing assuming depending pending barring subject condition
    conditions conditional otherwise whenever wherever except exception excluding excluded apart aside unlike"""
)
_CONTRASTS = _words("but although though however yet despite spite whereas instead rather albeit nevertheless even")
_MODALS = _words("can could may might must should would ought")
_RESTRICTING = _words("only solely merely alone mostly mainly largely partly partially temporarily briefly")
_HABITS = _words("every each any anyone anything always usually often sometimes typically generally normally")
_RANKING = _words(
    """first second third fourth fifth sixth seventh eighth ninth tenth last final latest consecutive successive record
    twice all everyone everything most least ever average either same too enough than just"""
)
_HEDGES = _words(
    """allegedly alleged reportedly apparently apparent supposedly purportedly ostensibly possibly possible perhaps
    probably maybe likely unclear unknown seemingly according estimated preliminary provisional"""
)
_LATER = _words("later subsequently eventually ultimately since afterwards initially originally previously actually")
_SAYING = _stems(
    """say said tell told report announce confirm reveal show shown claim warn hear heard believe suggest write wrote
    written add emerge argue insist allege admit confess state testify contend maintain assert think thought fear
    suspect explain understood learn learnt indicate conclude estimate predict cite describe declare promise"""
)
_PREVENTING = _stems(
    """deny denial refuse fail ban bar forbid forbade forbidden prohibit prevent avoid stop reject decline doubt lack
    miss ignore neglect forget forgot illegal legal allow permit require need oppose resist"""
)
_FAKING = _stems(
    """false falsely fake hoax untrue myth rumour rumor lie lying wrong wrongly wrongful wrongfully mistake mistaken
    mistakenly mistook error incorrect inaccurate flaw bogus fabricate forge invent pretend prank joke joking satire
    satirical parody spoof fiction fictional dream imagine simulate simulation mock drill exercise rehearsal replica
    toy dummy imitation accidentally inadvertently torture coerce threaten bribe cheat rig dope adjust"""
)
_UNDOING = _stems(
    """dispute contest challenge question contradict refute disprove debunk discredit dismiss retract recant withdraw
    withdrew withdrawn overturn reverse revoke quash cancel annul void rescind repeal scrap abandon drop disallow
    disqualify strip acquit acquittal clear exonerate pardon innocent appeal correct revise restore reinstate refund
    repay repaid prove proven turn pose stage release free recover return"""
)

_LIMITING = _DENYING | _CONDITIONS | _CONTRASTS | _RESTRICTING
_LOOSENING = _MODALS | _HEDGES | _LATER
_SCOPING = _DENYING | _CONDITIONS | _MODALS | _RESTRICTING | _HABITS


@remembered
def limits(word: str) -> bool:
    """Any phrase with this word may limit the rest of its sentence, or put it in another light."""
    return word in _LIMITING or uninflected(word) in _FAKING


@remembered
def undoes(word: str) -> bool:
    """A phrase with this word may doubt or reverse the rest, unless it tells of what came before."""
    stem = uninflected(word)
    return word in _LOOSENING or stem in _SAYING or stem in _UNDOING or stem in _PREVENTING


@remembered
def takes_scope(word: str) -> bool:
    """After this word, deleting a detail may make the claim larger: she never drove *at night*."""
    return word in _SCOPING or uninflected(word) in _PREVENTING


@remembered
def ranks(word: str) -> bool:
    """A time or place after this word may say what it counts among: his first goal *in a month*."""
    return word in _RANKING or (word[0].isdecimal() and word.endswith(("st", "nd", "rd", "th")))


@remembered
def reports(word: str) -> bool:
    return word == "according" or uninflected(word) in _SAYING
