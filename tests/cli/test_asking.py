"""Questions and several passages, from the command and in a batch job."""

import io
import json

import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from rl_summ import InputError
from rl_summ.cli.options import load_tokenizer
from rl_summ.cli.summarize import summarize
from rl_summ.data.request import Request
from rl_summ.io.files import list_files
from rl_summ.io.reading import ReadOptions
from rl_summ.serving.batch.job import _job
from rl_summ.serving.batch.shards import read_shards
from rl_summ.serving.batch.worker import ShardSummarizer
from rl_summ.store.model_folder import read_model

QUERY = "How tall is the Statue of Liberty?"
PASSAGES = [
    "Eiffel Tower\nThe tower opened in Paris in 1889. It is 330 metres tall.",
    "Statue of Liberty\nFerries leave from Battery Park every half hour. The statue is 93 metres tall.",
]


@pytest.fixture
def tokenizer_file(tmp_path):
    """It counts words and marks, and is set to cut and pad as many stored ones are."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=4)
    tokenizer.save(path := str(tmp_path / "tokenizer.json"))
    return path


def test_files_are_summarized_together(save, capsys):
    files = [save(f"{number}.txt", text) for number, text in enumerate(PASSAGES)]
    summarize(files, is_together=True, query=QUERY, max_sentences=1, copy_only=True, marks=True)
    output = capsys.readouterr()
    assert output.out.startswith("[copy 67:96, passage 1] ") and "93 metres" in output.out
    assert "seems to answer" not in output.err
    summarize(files, is_together=True, query="Who won the chess championship?")
    assert "Nothing in the text seems to answer the query" in capsys.readouterr().err
    with pytest.raises(InputError, match="absent.txt"):
        summarize([*files, "absent.txt"], is_together=True)


def test_rows_that_are_summarized_together_keep_their_one_query(save, capsys):
    rows = [json.dumps({"text": text, "query": QUERY}) for text in PASSAGES]
    summarize([save("same.jsonl", "\n".join(rows))], is_together=True, max_sentences=1, copy_only=True)
    assert capsys.readouterr().out == "Statue of Liberty: The statue is 93 metres tall.\n"
    other = json.dumps({"text": "It rained.", "query": "Did it rain?"})
    with pytest.raises(InputError, match="2 different queries"):
        summarize([save("different.jsonl", "\n".join([*rows, other]))], is_together=True)


def test_a_list_of_one_passage_is_still_a_list(save, capsys):
    summarize([save("rows.jsonl", json.dumps({"passages": PASSAGES[:1]}))], as_json=True, show_document=True)
    assert json.loads(capsys.readouterr().out)["documents"] == PASSAGES[:1]


def test_a_budget_in_tokens_goes_by_a_stored_tokenizer(save, capsys, tokenizer_file, tmp_path):
    rows = save("rows.jsonl", json.dumps({"passages": PASSAGES, "query": QUERY}))
    summarize([rows], max_tokens=12, tokenizer=str(tmp_path))
    text = capsys.readouterr().out
    assert "93" in text and len(pre_tokenizers.Whitespace().pre_tokenize_str(text)) <= 12
    with pytest.raises(InputError, match="Cannot load the tokenizer"):
        summarize([rows], max_tokens=12, tokenizer=rows)


def test_a_batch_reads_each_passage_in_the_format_given(save, tokenizer_file):
    pages = ["<h1>{}</h1><p>{}</p>".format(*each.split("\n")) for each in PASSAGES]
    files = list_files(save("rows.jsonl", json.dumps({"passages": pages, "query": QUERY})))
    [shard] = read_shards(0, ReadOptions("html").files_of(files), None)
    request = Request(max_sentences=1, copy_only=True, max_tokens=20, tokenizer=load_tokenizer(tokenizer_file))
    part = ShardSummarizer(read_model(None), request, with_document=True).part_of(shard)
    [row] = pq.read_table(io.BytesIO(part.content)).to_pylist()
    [sentence] = row["sentences"]
    assert row["documents"][sentence["passage"]][sentence["start"] : sentence["end"]] == "The statue is 93 metres tall."
    assert row["relevance"] > 0.5
    assert json.loads(json.dumps(_job([], {}, request, False))).keys() >= {"max_tokens", "tokenizer"}
