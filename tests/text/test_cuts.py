import pytest
from documents import SAMPLE

from rl_summ.rewriting.cuts import apply_cuts, combine, find_cuts
from rl_summ.text.english import NEGATIONS
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import token_spans, tokenize


def rewrites(sentence):
    words = tokenize(sentence)
    return [apply_cuts(sentence, token_spans(sentence), deleted) for deleted in combine(words, find_cuts(words))]


@pytest.mark.parametrize(
    "sentence, expected",
    [
        ("The pier, which dates from 1911, was closed by the council.", "The pier was closed by the council."),
        ("The driver, 39, of Northby, was taken to the clinic.", "The driver was taken to the clinic."),
        ("Northby (AP) -- The old bridge will reopen to traffic.", "The old bridge will reopen to traffic."),
        ("But the old bridge will reopen to traffic.", "The old bridge will reopen to traffic."),
        ("The old bridge reopened to traffic on Monday morning.", "The old bridge reopened to traffic."),
        ("The old bridge reopened to traffic, officials said.", "The old bridge reopened to traffic."),
        ("The old bridge reopened to traffic after it was painted.", "The old bridge reopened to traffic."),
        ("The old bridge—a listed one—reopened to heavy traffic.", "The old bridge reopened to heavy traffic."),
        ('The firm will move to the U.S., calling it "home."', "The firm will move to the U.S."),
        ("the pier ( built in 1911 ) was closed by the council .", "the pier was closed by the council ."),
    ],
)
def test_a_sound_cut_is_offered(sentence, expected):
    assert rewrites(sentence)[0] == sentence
    assert expected in rewrites(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "The old bridge will reopen to traffic, but not to lorries.",
        "The old bridge will reopen to traffic, but only if it passes.",
        "The bank manager stole all the money, prosecutors claimed.",
        'The mayor said: "The pier, which dates from 1911, was closed by the council."',
        "The captain spoke about a season in which little went right.",
        "The club's account named the wrong man as the original scorer.",
        "The young Australian won the tight second set 7-6 (7-4).",
        "It is now the tallest wooden tower in Northby.",
        "The new rules on parking come after a long dispute.",
    ],
)
def test_a_cut_that_would_mislead_is_not(sentence):
    assert rewrites(sentence) == [sentence]


@pytest.mark.parametrize(
    "sentence, needed",
    [
        ("The captain scored twice but it was the keeper who won the cheers.", "who won"),
        ("The young captain is keeping his feet firmly on the ground.", "on the ground"),
        ("Most of the club's runners have a taste for loud music.", "for loud music"),
        ("While tales of storms, floods and fires are true, the island is thriving.", "While tales"),
        ("The mayor revealed that her deputy sings well, but admitted that she cannot.", "The mayor revealed"),
        ("According to a rival's notes, the captain will start the final.", "According to"),
        ("The warning covers all beaches, including Northby, Sandwick and the islands.", "including Northby"),
        ("The club's young keeper has until 6 pm Tuesday to answer the charge.", "Tuesday"),
        ("The farmer has offered a reward to any man who finds the bull.", "who finds"),
        ("The club won, but after a close game against Northby, the coach wants more.", "coach"),
        ("On Monday the singer showed what her friend, Ann, would wear to the opening of the fair.", "the singer"),
        ("The show ends a long year in which he has stepped out of the shadow.", "in which"),
    ],
)
def test_a_part_that_the_rest_depends_on_is_kept(sentence, needed):
    assert all(needed in text for text in rewrites(sentence))


def test_every_rewrite_of_the_sample_only_deletes_and_keeps_its_negations_and_its_ending():
    sentences = [row["article"][start:end] for row in SAMPLE for start, end in split_sentences(row["article"])]
    pairs = [(tokenize(sentence), tokenize(text)) for sentence in sentences for text in rewrites(sentence)[1:]]
    assert len(pairs) > 300
    for source, rewrite in pairs:
        remaining = iter(source)
        assert all(word in remaining for word in rewrite)
        assert sum(word in NEGATIONS for word in rewrite) == sum(word in NEGATIONS for word in source)
        assert rewrite[-1][-1] in '.?!"' and rewrite.count('"') % 2 == source.count('"') % 2
