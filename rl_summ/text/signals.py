"""English words that show where sentences and lines begin and end."""

from rl_summ.text.english import AUXILIARIES, CONNECTIVES, FINITE_VERBS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SUBJECTS = _words("i we you he she they it there my")
OPENERS = (
    SUBJECTS
    | CONNECTIVES
    | _words(
        """the a an this that these those our your his her their its some many most all each every both no nobody
        nothing none everyone if when while after before although because since so then in on at for as with by from
        what why how who where please here"""
    )
)
"""With a capital, one of these opens a sentence: it is no name."""
UNFINISHED = (AUXILIARIES - {"may"}) | _words(
    """a an the and or but nor of to in on at for from by with as into than that which whose if whether between be been
    its their our your my his per via"""
)
"""Neither a sentence nor a heading ends with one of these."""
VERBS = FINITE_VERBS | _words("am do say don't doesn't didn't can't cannot won't isn't wasn't aren't")
AMOUNTS = _words("tsp tbsp tbs oz lb lbs qt pt gal pkg doz deg")
"""Abbreviations that stand before what they measure."""
TITLES = _words(
    """mr mrs ms dr prof gov sen rep gen lt col sgt capt cpl pvt maj adm rev st mt supt insp det brig cmdr hon pres atty
    vs e.g i.e cf"""
)
"""Abbreviations that stand before a name or an example."""
