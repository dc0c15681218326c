import pytest
from documents import SAMPLE

from rl_summ.rewriting.cuts import Cut, apply_cuts, combine
from rl_summ.rewriting.safe_cuts import find_safe_cuts
from rl_summ.text.english import NEGATIONS
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import token_spans, tokenize


def rewrites(sentence):
    words = tokenize(sentence)
    [cuts] = find_safe_cuts([sentence])
    return [apply_cuts(sentence, token_spans(sentence), deleted) for deleted in combine(words, cuts)]


@pytest.mark.parametrize(
    "marked, expected",
    [
        ("The pier[, which dates from 1911,] was closed.", "The pier was closed."),
        ("[Northby (AP) --] The old bridge will reopen.", "The old bridge will reopen."),
        ("[But] the old bridge will reopen.", "The old bridge will reopen."),
        ("The old bridge reopened [on Monday morning].", "The old bridge reopened."),
        ("The old bridge[—a listed one—]reopened.", "The old bridge reopened."),
        ("The firm will move to the U.S.[, calling it home].", "The firm will move to the U.S."),
        ("the pier [( built in 1911 )] was closed .", "the pier was closed ."),
    ],
)
def test_what_remains_is_joined_and_capitalized_as_its_source_was(marked, expected):
    text, start, end = marked.replace("[", "").replace("]", ""), marked.index("["), marked.index("]") - 1
    spans = token_spans(text)
    deleted = sum(1 << index for index, (first, _) in enumerate(spans) if start <= first < end)
    assert apply_cuts(text, spans, deleted) == expected


def test_cuts_go_together_unless_they_claim_one_token_or_leave_under_six_words():
    cuts = [Cut(0b1, 0b11), Cut(0b10, 0b10), Cut(0b1100, 0b1100)]
    assert combine(["word"] * 9, cuts) == [0, 0b1, 0b10, 0b1100, 0b1101, 0b1110]
    assert combine(["word"] * 8, cuts) == [0, 0b1, 0b10, 0b1100]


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
    assert len(pairs) > 20
    for source, rewrite in pairs:
        remaining = iter(source)
        assert all(word in remaining for word in rewrite)
        assert sum(word in NEGATIONS for word in rewrite) == sum(word in NEGATIONS for word in source)
        assert rewrite[-1][-1] in '.?!"' and rewrite.count('"') % 2 == source.count('"') % 2
