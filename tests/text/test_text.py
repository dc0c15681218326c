import textwrap

import numpy as np
import pytest
from documents import SAMPLE, vocabulary
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SENTENCE_CHARS
from rl_summ.config.schema import Data
from rl_summ.data.example import encode_document
from rl_summ.text.layout.splitting import split_sentences, summary_sentences
from rl_summ.text.readability import is_page_furniture, points_back
from rl_summ.text.sentences import one_line
from rl_summ.text.tokens import _PLAIN_FORMS, token_spans, tokenize
from rl_summ.text.vocabulary import END


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    "expected, joint",
    [
        (["Dr. Lee met Gov. Hale in the U.S. on Monday.", "They agreed on a 3.5% cut."], " "),
        (["Yes.", "No."], " "),
        (["Outage report", "The disk filled up."], "\n"),
        (["No stop here", "nor here"], "\r\n\r\n"),
        (["桥开通了。", "人们很高兴！"], ""),
        (["Мост открыт.", "Все рады 🎉"], " "),
        (['she said : " it works . "', '" we are glad , " he said .'], " "),
        (["it rained .", "' we got wet , ' he said ."], " "),
    ],
)
def test_sentences(expected, joint):
    assert sentences(joint.join(expected)) == expected


def test_list_items_are_sentences_without_their_markers():
    assert sentences("To do:\n- buy milk\n* call back\n2) pay rent") == ["To do:", "buy milk", "call back", "pay rent"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_hard_wrapping_changes_no_sentence(line_end):
    for row in SAMPLE[:20]:
        wrapped = "\n\n".join(textwrap.fill(part, 72, break_on_hyphens=False) for part in row["article"].split("\n\n"))
        assert list(map(one_line, sentences(wrapped.replace("\n", line_end)))) == sentences(row["article"])


def test_a_summary_on_one_line_is_split():
    assert summary_sentences("It broke. We mended it.") == summary_sentences("It broke.\n\nWe mended it.\n")


def test_raw_and_tokenized_text_give_the_same_tokens():
    expected = ["he", "did", "n't", "say", '"', "no", "-", "go", '"', "."]
    for text in ['He didn\'t say "no-go".', "he did n't say `` no-go '' .", "He didn’t say “no-go”."]:
        assert tokenize(text) == expected


def test_special_looking_text_is_only_text():
    assert (vocabulary().encode(tokenize("[SEP] </s> <unk> <pad> <start> <end>")) > END).all()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text(st.sampled_from("ab A.!?\"'\n\r\t\x1c\x00-1)。я🎉\u0301\xa0") | st.characters(), max_size=60))
def test_any_text_gives_ordered_sentences_with_finite_features(text):
    spans = split_sentences(text)
    assert [offset for span in spans for offset in span] == sorted(offset for span in spans for offset in span)
    assert len(tokenize(text)) == len(token_spans(text))
    if spans:
        example = encode_document("", text, spans, vocabulary(), Data(max_tokens=20))
        assert all(sentence == sentence.strip() for sentence in example.sentence_texts)
        assert example.lengths.min() > 0
        assert np.isfinite(example.sentence_features).all()


def test_overlap_says_how_much_of_one_sentence_another_holds():
    text = "Zork blip quax fnord. Zork blip. Wibble wobble."
    words = encode_document("", text, split_sentences(text), vocabulary(), Data(max_tokens=20)).overlap[..., 1]
    assert words.tolist() == [[255, 255, 0], [127, 255, 0], [0, 0, 255]]


@pytest.mark.parametrize("size", [MAX_DOCUMENT_CHARS, MAX_SENTENCE_CHARS])
def test_input_past_a_limit_is_refused(size):
    with pytest.raises(InputError, match=f"the limit is {size:,}"):
        split_sentences("word " * (size // 5 + 1))


def test_reading_rules():
    assert all(map(is_page_furniture, ["READ: Ten ways to save", "By Staff Reporter", "Scroll down for video"]))
    assert is_page_furniture("Watch the crowd react »")
    prose = ["By Friday it was over.", "Watch makers are hiring.", "Go to Settings » Network.", "Il a dit « non »."]
    assert not any(map(is_page_furniture, prose))
    assert all(map(points_back, ["He left.", '"They lied," she said.', "But it failed."]))
    assert not any(map(points_back, ["Heat rose.", "It is rare for rivers to freeze.", "IT staff left."]))


@given(st.text("aUnt.'’ -`1,\t\n\x1c東é", max_size=60))
def test_remembered_tokens_are_those_of_the_whole_text(text):
    assert tokenize(text) == [_PLAIN_FORMS.get(each := text[a:b].lower(), each) for a, b in token_spans(text)]
