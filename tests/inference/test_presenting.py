"""What is printed, and what still points into the document."""

import made_files as made
import pytest
from documents import random_networks
from made_files import CAUSE, ITEM, REMEDY, RULE

from rl_summ import InputError, Summarizer, Summary, SummarySentence
from rl_summ.config.schema import Data
from rl_summ.data.prepare import prepare, source_of

NEVER_STOPS = {"decoding.stop_bias": -50, "manager.max_picks": 20}


@pytest.fixture(scope="module")
def copier():
    return Summarizer(random_networks({**NEVER_STOPS, "manager.actions": "copy"}))


@pytest.mark.parametrize("text, format", [(made.MARKDOWN, "markdown"), (made.MARKDOWN, None), (made.PAGE, "html")])
def test_tidying_is_only_in_the_printed_summary(copier, text, format):
    summary = copier.summarize(text, format=format)
    assert summary.text == f"{CAUSE}\n{REMEDY}\n{RULE} {ITEM}"
    assert (summary.document == text) == (format != "html")
    assert [(each.section, each.page) for each in summary.sentences] == [("Root cause", None), *[("Remedy", None)] * 2]
    assert [summary.document[each.start : each.end] for each in summary.sentences] == [
        each.text for each in summary.sentences
    ]
    assert summary.sentences[2].text == ITEM


@pytest.mark.parametrize("limit", range(1, 30, 2))
def test_the_word_limit_counts_what_is_printed(copier, limit):
    text = f"Run [the **long** `make all now` job](a.md) on every one of the hosts.\n\n{RULE}\n- {ITEM}\n- Unplug it."
    for each in (text, text[text.index(RULE) :]):
        summary = copier.summarize(each, max_words=limit)
        assert 1 <= len(summary.text.split()) <= limit
        assert summary.text.count("`") % 2 == 0
        for sentence, line in zip(summary.sentences, summary.text.split("\n"), strict=True):
            assert sentence.text == each[sentence.start : sentence.end]
            assert line.startswith(("Run", "Never")) and line.endswith((".", "…"))


@pytest.mark.parametrize(
    "text, rewrite, stands",
    [
        ("Call `save(a, b)` first, as [told](a.md).", "Call `save(a, b)` first.", True),
        ("Call `save(a, b)` first, as told.", "Call `save` first.", False),
        ("Call `save(a, b)` first, as told.", "Call `save(a.", False),
        ("It is at https://example.org/a_(b) now.", "It is at https://example.org/a_ now.", False),
        ("> It failed, as we feared.", "It failed.", False),
    ],
)
def test_a_cut_into_code_an_address_or_a_quotation_gives_way_to_the_copy(text, rewrite, stands):
    networks = random_networks({**NEVER_STOPS, "manager.actions": "rewrite"})
    networks.worker.rewrite = lambda sentences, _: [[rewrite] for _ in sentences]
    [sentence] = Summarizer(networks).summarize(text).sentences
    assert (sentence.action, sentence.text) == (("rewrite", rewrite) if stands else ("copy", text.removeprefix("> ")))


def test_a_quoted_sentence_is_printed_as_one(copier):
    assert copier.summarize('"We lost. He cheated," she said.').text == '"We lost."\n"He cheated," she said.'


def test_a_summary_can_still_be_made_of_sentences_alone():
    assert Summary((SummarySentence("It\nrained.", "copy", 0, 10),)).text == "It rained."


@pytest.mark.parametrize("format", ["pdf", "csv", "latex"])
def test_a_format_that_no_string_has_is_refused(copier, format):
    with pytest.raises(InputError, match="text, markdown, html"):
        copier.summarize("It rained.", format=format)


def test_training_reads_a_formatted_document_as_summarizing_does(save, tmp_path):
    for split in ("train", "validation"):
        save(f"{split}/a.pdf", made.pdf())
        save(f"{split}/b.md", made.MARKDOWN)
        for stem in "ab":
            save(f"{split}/{stem}.summary.txt", CAUSE)
    data = Data(source=str(tmp_path))
    examples = prepare(source_of(data), data).splits["train"].examples(range(2))
    assert [example.sentence_texts for example in examples] == [[CAUSE, REMEDY, ITEM]] * 2


@pytest.mark.parametrize("separator", "\x1c\x1d\x1e\x1f")
def test_an_ascii_separator_is_read_as_a_space(separator):
    rewriter = Summarizer(random_networks({**NEVER_STOPS, "manager.actions": "rewrite"}))
    assert rewriter.summarize(CAUSE.replace(" ", separator, 1)).text == rewriter.summarize(CAUSE).text
