"""The compressor and the postprocessor, inside the real libraries, with the packaged model."""

import asyncio

import pytest
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda
from llama_index.core import SummaryIndex
from llama_index.core.llms import MockLLM
from llama_index.core.schema import MetadataMode, NodeWithScore, TextNode

from rl_summ.integrations.langchain import SummaryCompressor
from rl_summ.integrations.llama_index import SummaryPostprocessor

QUERY = "How tall is the Statue of Liberty?"
TITLES = ["Sourdough", "Eiffel Tower", "Statue of Liberty"]
TEXTS = [
    "Sourdough rises with wild yeast. Bakers feed the starter every day.",
    "The Eiffel Tower opened in Paris in 1889. It is 330 metres tall. Millions climb the stairs each year.",
    "Ferries leave from Battery Park every half hour. The statue is 93 metres tall. Tickets often sell out in summer.",
]


def documents():
    return [Document(text, id=f"d{at}", metadata={"title": TITLES[at], "page": at}) for at, text in enumerate(TEXTS)]


def nodes():
    return [TextNode(text=each.page_content, id_=each.id, metadata=each.metadata) for each in documents()]


def test_a_chain_keeps_the_answer_with_its_metadata_and_offsets():
    given, compressor = documents(), SummaryCompressor(max_words=12)
    [kept] = RunnableLambda(lambda query: compressor.compress_documents(given, query)).invoke(QUERY)
    assert "93 metres" in kept.page_content and len(kept.page_content.split()) <= 12
    assert (kept.id, kept.metadata["page"], kept.metadata["title"]) == ("d2", 2, TITLES[2])
    [sentence] = kept.metadata["summary_sentences"]
    assert TEXTS[2][sentence["start"] : sentence["end"]] == "The statue is 93 metres tall."
    assert given == documents()
    assert asyncio.run(compressor.acompress_documents(given, QUERY)) == [kept]


def test_passages_that_do_not_answer_can_be_dropped():
    compressor = SummaryCompressor(min_relevance=0.3)
    kept = [each.id for each in compressor.compress_documents(documents(), QUERY)]
    assert "d2" in kept and "d0" not in kept
    assert compressor.compress_documents(documents(), "Who won the chess championship?") == []


@pytest.mark.parametrize("title", ["How tall is the Statue of Liberty?", "Statue of Liberty. Facts and figures!"])
def test_a_title_may_be_a_sentence(title):
    [kept] = SummaryCompressor(max_sentences=1).compress_documents(
        [Document(TEXTS[2], metadata={"title": title})], QUERY
    )
    assert kept.page_content.endswith("The statue is 93 metres tall.")


def test_no_passages_and_empty_ones_give_nothing():
    assert SummaryCompressor().compress_documents([], QUERY) == []
    assert SummaryCompressor().compress_documents([Document("", metadata={"title": "Liberty"})], QUERY) == []


def test_a_budget_in_tokens_holds_for_all_the_passages_together():
    kept = SummaryCompressor(max_tokens=90, tokenizer=len).compress_documents(documents(), QUERY)
    assert 25 < sum(len(each.page_content) for each in kept) <= 90


def test_a_query_engine_shows_its_model_only_what_was_kept():
    index = SummaryIndex(nodes())
    engine = index.as_query_engine(llm=MockLLM(), node_postprocessors=[SummaryPostprocessor(max_words=12)])
    response = engine.query(QUERY)  # The mock answers with its prompt.
    assert "93 metres" in str(response)
    assert not any(word in str(response) for word in ("330", "Ferries", "summary_sentences"))
    [source] = response.source_nodes
    [sentence] = source.metadata["summary_sentences"]
    assert (source.node_id, source.metadata["page"]) == ("d2", 2)
    assert TEXTS[2][sentence["start"] : sentence["end"]] == "The statue is 93 metres tall."
    assert index.docstore.get_node("d2").text == TEXTS[2]


@pytest.mark.parametrize("query", [QUERY, None])
def test_nodes_keep_their_scores_and_are_not_changed(query):
    given = [NodeWithScore(node=node, score=at / 4) for at, node in enumerate(nodes())]
    postprocessor = SummaryPostprocessor.from_dict(SummaryPostprocessor(max_sentences=2).to_dict())
    kept = postprocessor.postprocess_nodes(given, query_str=query)
    assert 1 <= sum(len(each.metadata["summary_sentences"]) for each in kept) <= 2
    assert all(each.score == each.metadata["page"] / 4 for each in kept)
    assert not any("summary_" in each.node.get_content(MetadataMode.EMBED) for each in kept)
    assert [each.node for each in given] == nodes()


def test_a_title_that_is_hidden_from_the_model_stays_hidden():
    given = [TextNode(text="It is 93 metres tall.", metadata={"title": "Project Torch"}) for _ in range(2)]
    given[1].excluded_llm_metadata_keys = ["title"]
    [shown], [hidden] = (
        SummaryPostprocessor().postprocess_nodes([NodeWithScore(node=n)], query_str=QUERY) for n in given
    )
    assert (shown.text, hidden.text) == ("Project Torch: It is 93 metres tall.", "It is 93 metres tall.")


@pytest.mark.parametrize("kind", [SummaryCompressor, SummaryPostprocessor])
def test_a_mistyped_setting_is_refused(kind):
    with pytest.raises(ValueError, match="max_word"):
        kind(max_word=5)
