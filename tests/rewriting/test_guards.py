import pytest

from rl_summ.rewriting.guards import publish_text, publish_words
from rl_summ.rewriting.restore import restore
from rl_summ.text.english import NEGATIONS
from rl_summ.text.tokens import tokenize

SOURCE = "On Monday, the council voted to open 3 libraries, its leader said."
DOCUMENT = f"{SOURCE} The plan came from NASA and the town of Marlow. Officials planned it."


@pytest.mark.parametrize(
    ("source", "words", "expected"),
    [
        (SOURCE, "the council voted to open 3 libraries", "The council voted to open 3 libraries."),
        (SOURCE, "the council voted . it said so", "The council voted. It said so."),
        (SOURCE, ", nasa voted on monday ,", "NASA voted on Monday."),
        (SOURCE, "marlow 's council says its leader voted , , .", "Marlow's council says its leader voted."),
        (
            "Today iPhone sales didn’t rise 3.5%, we hear.",
            "iphone sales did n't rise 3.5 %",
            "iPhone sales didn’t rise 3.5%.",
        ),
        (
            "The no-go area (see map) cost about $5m.",
            "the no - go area ( see cost $ 5m",
            "The no-go area see cost $5m.",
        ),
        ("He said: “We will win,” and left.", 'he said " we will win , "', "He said “We will win.”"),
        ('"We will win," he said.', 'we will win , " he said', "We will win, he said."),
        ("They met in the U.S. on Monday.", "they met in the u.s.", "They met in the U.S."),
        ("The players' union told us the US team won.", "the us team won", "The US team won."),
        ("The players' old union won.", "the players ' union won", "The players' union won."),
        ("Will it rain on Monday?", "will it rain", "Will it rain?"),
        (
            "however , he did n't go -lrb- yet -rrb- , sadly .",
            "he did n't go ( yet )",
            "he did n't go -lrb- yet -rrb- .",
        ),
        ("今天东京下大雨。", "东 京 下 雨", "东京下雨。"),
        ("Вчера Москва открыла новый парк.", "москва открыла парк", "Москва открыла парк."),
        ("A  title (unfinished", "a title ( unfinished", "A  title (unfinished"),
    ],
)
def test_restore(source, words, expected):
    assert restore(words.split(), source, f"{source} {DOCUMENT}") == expected


@pytest.mark.parametrize(
    ("rewrite", "passes_in_lower_case", "passes_with_capitals"),
    [
        ("The council voted to open 3 libraries.", True, True),
        ("The Marlow council says it opened a library.", True, True),
        ("The council is planning to vote.", True, True),
        ("The council agreed to open libraries.", False, True),
        ("The council voted in Paris.", False, False),
        ("Paris voted.", False, False),
        ("The council voted to open 4 libraries.", False, False),
        ("The council voted to open four libraries.", False, False),
        ("The council voted not to open libraries.", False, False),
        ("the council voted in paris.", False, False),
        ("", False, False),
        (", .", False, False),
    ],
)
def test_a_rewrite_that_adds_facts_or_is_empty_becomes_the_source(rewrite, passes_in_lower_case, passes_with_capitals):
    assert (publish_words(tokenize(rewrite), SOURCE, DOCUMENT) != SOURCE) == passes_in_lower_case
    assert (publish_text(rewrite, SOURCE, DOCUMENT) != SOURCE) == passes_with_capitals


@pytest.mark.parametrize("publish", [publish_text, lambda text, *rest: publish_words(tokenize(text), *rest)])
def test_a_negation_may_change_its_form_but_not_go(publish):
    source = "The mayor didn’t resign on Monday."
    assert publish("The mayor did resign.", source, source) == source
    assert publish("The mayor did not resign.", source, source) == "The mayor did not resign."


@pytest.mark.parametrize("publish", [publish_text, lambda text, *rest: publish_words(tokenize(text), *rest)])
@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("In May, rents rose 5%.", "Rents rose 5%.", "Rents fell 5%."),
        ("In May, rents rose sharply.", "Rents rose.", "Rents fell."),
        ("In May, rents rose sharply.", "Rents rose.", "Rents cratered."),
        ("Rents rose and wages fell.", "Wages fell.", "Rents fell."),
        ("Rents rose 5% and wages fell 2%.", "Rents rose 5%.", "Rents rose 2%."),
        ("In May, 40 people came.", "40 people came.", "12 people came."),
        ("In May, 40 people came.", "40 people came.", "40 people came in 2019."),
        ("In May, forty people came.", "Forty people came.", "Nine people came."),
        ("It cost $4 million in all.", "It cost $4 million.", "It cost $4."),
        ("It cost 4 to 6 million in all.", "It cost 4 to 6 million.", "It cost 6 million."),
        ("It had a loss of $4 in May.", "It had a loss of $4.", "It had $4."),
    ],
)
def test_a_rewrite_keeps_its_own_sentences_figures_and_directions(publish, source, right, wrong):
    document = f"{source} In 2019 prices fell, then cratered, and 12 or nine shops shut."
    assert (publish(right, source, document), publish(wrong, source, document)) == (right, source)


def test_negations_are_tokens():
    assert all(tokenize(word) == [word] for word in NEGATIONS)
