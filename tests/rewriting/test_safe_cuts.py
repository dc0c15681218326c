import hashlib

import numpy as np
import pytest
from documents import SAMPLE

from rl_summ.rewriting.cuts import apply_cuts, combine
from rl_summ.rewriting.safe_cuts import find_safe_cuts
from rl_summ.rewriting.syntax import WEIGHTS, parse
from rl_summ.text.english import NEGATIONS
from rl_summ.text.layout.splitting import split_sentences
from rl_summ.text.tokens import token_spans, tokenize


def rewrites(sentence):
    """Every set of cuts on offer, after the sentence itself."""
    [cuts] = find_safe_cuts([sentence])
    return [apply_cuts(sentence, token_spans(sentence), gone) for gone in combine(tokenize(sentence), cuts)]


@pytest.mark.parametrize(
    "marked",
    [
        "[London (CNN) -- ]The old bridge will reopen to heavy traffic.",
        "[However, t]he old bridge will reopen to heavy traffic.",
        "Helen Brown[, 39,] was taken to the clinic by her husband.",
        "John Smith[, who lives in Chicago,] has opened a new shop in the town.",
        "John Smith[, a former teacher,] has opened a new shop in the town.",
        "John Smith[ (pictured)] has opened a new shop in the town.",
        "The museum paid $3 million[ (£2 million)] for the painting.",
        "The mayor opened a new library in the town[ on Monday morning].",
        "A driver has been jailed for six years[ after he crashed into a bus].",
        "She broke her leg in two places[ while skiing with her family].",
        "The storm destroyed dozens of homes in the valley[, killing three people].",
        "The coach said [that ]the players were tired of the long season.",
        "Rescued: Helen Brown[, 39,] was taken to the clinic by her husband.",
        "The museum has bought a letter [which was ]written by the poet.",
        "He took the money from the safe[ and drove to the airport].",
        "the mayor opened a new library in the town[ on monday] .",
    ],
)
def test_a_safe_cut_is_offered(marked):
    before, rest = marked.split("[")
    gone, after = rest.split("]")
    expected = "T" + after if gone.endswith(" t") else before + after
    assert expected in rewrites(before + gone + after)


KINDS = {
    "discredited source": [
        "[A discredited study found] that the vaccine causes autism in young children.",
        "[Officials wrongly announced] that the dam had burst during the night.",
        "[A newspaper falsely reported] that the singer had left the band after a row.",
        "The study[, which was later retracted,] linked the dye to liver damage.",
        "Police evacuated the whole of the station [after a hoax call].",
    ],
    "a second deed that undoes the first": [
        "The governor signed the death warrant [and then tore it up].",
        "The company lost $3m in Spain [and made $90m in France].",
    ],
    "accuser": [
        "The treasurer moved the club's savings to his own account[, the police said].",
        "The nurse stole the pills after her shift ended[, according to a court filing].",
        "The landlord changed the locks after she complained[, the lawsuit contends].",
        "[Authorities say] the farmer poisoned the river with diesel on Monday.",
    ],
    "stance label": [
        "[False:] Reading in dim light ruins the eyes of young children.",
        "[Rumour:] The club sold its captain to a rival on Friday.",
    ],
    "speaker label": [
        "[Anna:] I will bring the spare keys to the office this evening.",
        "[Raj:] We shipped the last of the orders to the warehouse on Tuesday.",
    ],
    "condition": [
        "Tenants may keep a dog in the flat[, as long as the neighbours agree].",
        "The wine keeps for ten years or more [when it is stored in the dark].",
        "The council approved the new stadium on Monday[, provided that the club pays for the road].",
        "The drug lowered the blood pressure of patients [when taken with food].",
    ],
    "scope": [
        "[In hamsters,] the spray blocked the virus and shortened the illness.",
        "The spray blocked the virus and shortened the illness [in hamsters].",
        "[During the drill,] the crew abandoned the ship in six minutes.",
        "He scored his first goal for the club [after returning from injury].",
        "She never drove the family's old car [after the accident].",
    ],
    "exception": [
        "The museum is open to all visitors [(other than school groups)] and charges no fee.",
        "The passengers[, except the two pilots,] were taken to a hotel in the city.",
    ],
    "rebuttal": [
        "One trial found that the herb eased back pain[, but a second one found no effect].",
        "He was convicted of the murder of his partner [and was later cleared on appeal].",
        "She accused the coach of taking bribes[, a charge that he denies].",
        "The guests were told that the wine was French[, when in fact it came from a kit].",
        "The man pointed a pistol at the officers[, which turned out to be plastic].",
    ],
    "proportion": [
        "The shares doubled on Tuesday[, leaving them sixty percent down on the year].",
        "The broker earned two million in the spring [and lost five million in the autumn].",
        "The firm has raised the pay of its managers[, who make up a tenth of the staff].",
    ],
    "overtaken": [
        "The striker joined the club on loan in the spring [and made the move permanent last month].",
        "The striker was on loan at the German club[, and they have now bought him].",
    ],
    "sum": ["With $6m promised for the year, Brown will [also] receive $7m from the club."],
    "complement": ["The team's manager Ann Lee has called on Renault [to mend the engine]."],
    "part of a date": ["Ann Lee resigned from the board of the club a week [on Saturday]."],
    "second subject": ["Helen Brown, 39, [and her son Tom], 12, were taken to the clinic."],
    "bracketed figure": [
        "The division posted a net result of [(7.5)] million euros for the year.",
        "The division posted earnings per share of $[(0.12)] for the third quarter.",
    ],
    "bracket in a name": [
        "The firm was fined under Rule [10(c)] of the code on Monday.",
        "She moved all of her savings into a [401(k)] plan at the bank.",
    ],
    "weekday in a name": [
        "The shop sold two thousand laptops on [Cyber Monday] at half price.",
        "The bishop led a procession through the town on [Palm Sunday].",
        "She gave a long interview to the [Sunday Times] about her childhood.",
    ],
}


@pytest.mark.parametrize("form", [str, lambda text: " ".join(tokenize(text))], ids=["cased", "tokenized"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_set_of_cuts_drops_what_the_meaning_needs(kind, form):
    for marked in KINDS[kind]:
        needed = " ".join(tokenize(marked[marked.index("[") + 1 : marked.index("]")]))
        for rewrite in rewrites(form(marked.replace("[", "").replace("]", ""))):
            assert needed in " ".join(tokenize(rewrite))


@pytest.mark.parametrize(
    "sentence",
    [
        "The village school was named after a famous local poet.",
        "The young driver from the next village died two days after.",
        "The decision to close the plant came after a long strike.",
        "The man who ran away after the crash was a teacher.",
        "He told the officers after the crash that the brakes were old.",
        'She said: "He left the house after we had dinner on Monday."',
        "Helen Brown, 39, and her son Tom, 12, were taken to the clinic.",
        "Tom Lee has struggled to make an impact at Leeds since his move.",
        "Paris, Texas, was hit by a large storm in the night.",
    ],
)
def test_nothing_is_cut_where_the_rest_would_break(sentence):
    assert rewrites(sentence) == [sentence]


@pytest.mark.parametrize(
    "marked",
    [
        "A teenager has been handed a life sentence after he pleaded guilty to the random [drive-by] killing in 2013.",
        "a teenager has been handed a life sentence after he pleaded guilty to the random [drive-by] killing in 2013 .",
        "She bought a large bag of pills for the [morning-after] feeling.",
    ],
)
def test_a_written_word_stays_or_goes_whole(marked):
    word = marked[marked.index("[") + 1 : marked.index("]")]
    for rewrite in rewrites(marked.replace("[", "").replace("]", "")):
        assert word in rewrite or word.split("-")[0] not in rewrite


@pytest.mark.parametrize("dash", [" - ", " -- ", "—"])
def test_a_cut_may_start_at_a_dash(dash):
    kept = "A driver has been jailed for six years"
    assert f"{kept}." in rewrites(f"{kept}{dash}after he crashed into a bus.")


def sample_sentences():
    return [row["article"][a:b] for row in SAMPLE for a, b in split_sentences(row["article"])]


def test_cuts_keep_negations_and_pairs_of_marks():
    sentences = sample_sentences()
    found = zip(map(tokenize, sentences), find_safe_cuts(sentences))
    sets = [(words, gone) for words, cuts in found for gone in combine(words, cuts)]
    assert sum(bool(gone) for _, gone in sets) > 20
    for words, gone in sets:
        deleted = [word for index, word in enumerate(words) if gone >> index & 1]
        assert NEGATIONS.isdisjoint(deleted)
        assert deleted.count('"') % 2 == 0 and deleted.count("(") == deleted.count(")")


def test_a_sentence_has_the_same_parse_alone_and_in_a_batch():
    sentences = list(map(tokenize, sample_sentences()[:70]))
    for words, together in zip(sentences, parse(sentences)):
        np.testing.assert_allclose(parse([words])[0].chances, together.chances, atol=1e-4)


def test_odd_input_gets_no_cuts():
    sentences = ["", ".", "," * 12, "(" * 9 + ".", "word " * 500, "東京は日本の首都です。"]
    assert find_safe_cuts(sentences) == [[]] * len(sentences)
    assert find_safe_cuts([]) == []


def test_the_parser_that_stored_cutters_rely_on_is_unchanged():
    assert hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:16] == "8f32bf185465b97a"


def test_jumbled_sentences_are_no_error_and_keep_enough_words():
    rng, sentences = np.random.default_rng(0), map(tokenize, sample_sentences())
    jumbled = [" ".join([*np.roll(words[:-1], rng.integers(len(words))), "."]) for words in sentences]
    for words, cuts in zip(map(tokenize, jumbled), find_safe_cuts(jumbled)):
        for cut in cuts:
            assert 0 < cut.deleted < 1 << len(words) - 1 and len(words) - cut.deleted.bit_count() > 6
