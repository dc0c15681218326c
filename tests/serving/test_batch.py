"""All but the last test run a job's steps without Ray."""

import gzip
import io
import json
import os
import shutil
from dataclasses import fields
from pathlib import Path

import made_files
import pyarrow.parquet as pq
import pytest
from documents import SAMPLE
from typer.main import get_command

from rl_summ import InputError, Summarizer, SummarySentence
from rl_summ.cli.app import app
from rl_summ.cli.batch import batch
from rl_summ.cli.summarize import summarize
from rl_summ.data.request import Request
from rl_summ.io.files import list_files
from rl_summ.io.reading import ReadOptions
from rl_summ.io.storage import Folder
from rl_summ.serving.batch.job import _job
from rl_summ.serving.batch.output import Output, Part
from rl_summ.serving.batch.shards import read_shards
from rl_summ.serving.batch.worker import ShardSummarizer
from rl_summ.store.model_folder import model_files, read_model

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAMPLE_ROWS = [{"id": row["id"], "text": row["article"]} for row in SAMPLE[:3]]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def worker():
    return ShardSummarizer(read_model(None), Request(), with_document=False)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def shards(source, **reading):
    return list(read_shards(0, ReadOptions(**reading).files_of(list_files(source)), None))


def rows_of(worker, source, **reading):
    parts = [worker.part_of(shard) for shard in shards(source, **reading)]
    return [row for part in parts for row in pq.read_table(io.BytesIO(part.content)).to_pylist()]


def as_json_line(row):
    """Where Parquet has a null, JSON has no key."""
    sentences = [{key: value for key, value in each.items() if value is not None} for each in row["sentences"]]
    return {key: value for key, value in row.items() if value is not None} | {"sentences": sentences}


def assert_same_as_summarize(rows, capsys, source, **options):
    capsys.readouterr()
    summarize([source], as_json=True, **options)
    expected = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    for line in expected:  # A score's last digits depend on what shares its batch.
        line["sentences"] = [pytest.approx(each, abs=1e-3) for each in line["sentences"]]
    assert expected and [as_json_line(row) for row in rows] == expected


def test_every_format_gives_what_summarize_gives(worker, save, capsys):
    save("in/a.pdf", made_files.pdf())
    save("in/b.docx", made_files.docx())
    save("in/c.html", made_files.PAGE)
    save("in/d.md.gz", gzip.compress(made_files.MARKDOWN.encode()))
    save("in/e.eml", made_files.email(made_files.PLAIN))
    save("in/f.xlsx", made_files.xlsx(notes=[["text"], [made_files.CAUSE]]))
    save("in/g.jsonl", lines([*SAMPLE[:3], {"article": ""}]))
    assert_same_as_summarize(rows_of(worker, "in"), capsys, "in")


def test_it_has_every_option_of_summarize_and_a_column_for_every_field():
    def flags(name):
        return {flag for each in get_command(app).commands[name].params for flag in each.opts if flag[0] == "-"}

    assert flags("batch") == flags("summarize") - {"--together"} | {"--out", "--workers"}
    schema = pq.read_schema(io.BytesIO(Part.of("part", [], False).content))
    assert schema.field("sentences").type.value_type.names == [each.name for each in fields(SummarySentence)]


@pytest.mark.parametrize(
    "options",
    [{"sentences": 1}, {"words": 20, "copy_only": True}, {"ratio": 0.5, "max_words": 60}, {"query": "What is next?"}],
)
def test_lengths_and_queries_give_what_summarize_gives(worker, save, capsys, options):
    save("t.jsonl", lines({**row, "query": query} for row, query in zip(SAMPLE_ROWS, ["Who paid?", "", "When?"])))
    rows = rows_of(ShardSummarizer(read_model(None), Request(**options), with_document=False), "t.jsonl")
    assert_same_as_summarize(rows, capsys, "t.jsonl", **options)
    assert rows != rows_of(worker, "t.jsonl")


def test_a_query_column_steers_its_row(worker, save):
    asked = ["", "What did the divers find?", "How long is the crossing?"]
    text = (FIXTURES.parents[1] / "examples/article.txt").read_text(encoding="utf-8")
    rows = rows_of(worker, save("t.jsonl", lines({"text": text, "query": query} for query in asked)))
    summaries = [row["summary"] for row in rows]
    assert summaries == [Summarizer.load().summarize(text, query=query).text for query in asked]
    assert len(set(summaries)) > 1


def test_cells_are_read_as_the_format_given(worker, save, capsys):
    save("pages.jsonl", lines([{"text": made_files.PAGE}]))
    assert_same_as_summarize(rows_of(worker, "pages.jsonl", format="html"), capsys, "pages.jsonl", format="html")


def test_a_bad_row_or_file_gets_an_error_and_the_rest_go_on(worker, save):
    save("in/a.png", made_files.png())
    save("in/b.jsonl", '{"text": "It rained."}\noops\n' + lines([{"text": "word " * 30_000}, {"text": "It froze."}]))
    save("in/c.csv", "colour,size\nred,1\n")
    save("in/d.pdf", made_files.pdf()[:200])
    save(os.fsdecode(b"in/e\xff.txt"), "It snowed.")
    os.symlink("nowhere", "in/f.txt")
    expected = [
        ("in/a.png", None, "is not text"),
        ("in/b.jsonl:1", "It rained.", None),
        ("in/b.jsonl:2", None, "not valid JSON"),
        ("in/b.jsonl:3", None, "A sentence has"),
        ("in/b.jsonl:4", "It froze.", None),
        ("in/c.csv", None, "no text column"),
        ("in/d.pdf", None, "in/d.pdf"),
        ("in/e?.txt", "It snowed.", None),
        ("in/f.txt", None, "No such file"),
    ]
    for row, (id, summary, cause) in zip(rows_of(worker, "in"), expected, strict=True):
        assert (row["id"], row["summary"]) == (id, summary)
        assert cause in row["error"] if cause else row["error"] is None


def test_a_fault_of_ours_spoils_only_its_document(worker, save, monkeypatch):
    def faulty(self, asked, original=Summarizer._summarize):
        asked = list(asked)
        if any("hailed" in document.text for document, _ in asked):
            raise IndexError("oops")
        return original(self, asked)

    monkeypatch.setattr(Summarizer, "_summarize", faulty)
    rows = rows_of(worker, save("t.csv", "text\nIt rained.\nIt hailed.\nIt froze.\n"))
    assert [row["summary"] for row in rows] == ["It rained.", None, "It froze."]
    assert "IndexError" in rows[1]["error"]


def test_only_the_shard_that_changed_gets_a_new_name(save):
    def names(changed):
        save("t.jsonl", lines({"text": "It snowed." if row == changed else "It rained."} for row in range(1_200)))
        return [shard.name for shard in shards("t.jsonl")]

    assert [before == after for before, after in zip(names(None), names(700), strict=True)] == [True, False, True]


def test_long_documents_make_shorter_shards(save):
    save("t.jsonl", lines([{"text": "x" * 1_500_000}] * 4))
    assert [len(shard.items) for shard in shards("t.jsonl")] == [3, 1]


@pytest.mark.parametrize("damage", [lambda c: c[:-9], lambda c: b"", lambda c: c[:60] + bytes(30) + c[90:]])
def test_a_damaged_part_is_not_done(tmp_path, damage):
    part, folder = Part.of("part.parquet", [{"id": "a", "error": "Oops."}, {"id": "b"}], False), Folder.at(tmp_path)
    folder.write(part.name, part.content)
    assert Part.stored(folder, part.name) == Part(part.name, 2, 1, "Oops.")
    folder.write(part.name, damage(part.content))
    assert Part.stored(folder, part.name) is None


@pytest.mark.parametrize(
    "source, out, options, message",
    [
        ("missing.csv", "out", {}, "No such file"),
        ("-", "out", {}, "standard input"),
        ("in", "in/out", {}, "would change the input"),
        ("in/t.csv", "in", {}, "holds other files"),
        ("in/t.csv", "out", {"text_column": "body"}, "no column 'body'"),
        ("in/t.csv", "out", {"model": "in"}, "holds no model"),
        ("in/t.csv", "out", {"words": 5, "sentences": 1}, "one length"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(save, tmp_path, source, out, options, message):
    save("in/t.csv", "text\nIt rained.\n")
    with pytest.raises(InputError, match=message):
        batch([source], out, **options)
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "t.csv"]


@pytest.fixture(params=["batch-1", "batch-2"])
def stored_job(request):
    """`rl-summ batch data.jsonl --out out --model v1/search/model --max-sentences 1`, in each format."""
    shutil.copy(FIXTURES / "v1/data.jsonl", "data.jsonl")
    shutil.copytree(FIXTURES / request.param, "out")
    return {"model": str(FIXTURES / "v1/search/model"), "max_sentences": 1}


@pytest.mark.parametrize(
    "source, change, message",
    [
        ("data.jsonl", {"max_sentences": 2}, "max_sentences was 1 and is now 2"),
        ("data.jsonl", {"model": None}, "another model"),
        ("other.jsonl", {}, "SOURCE was"),
    ],
)
def test_another_jobs_folder_is_refused(stored_job, source, change, message):
    shutil.copy("data.jsonl", "other.jsonl")
    with pytest.raises(InputError, match=message):
        batch([source], "out", **stored_job | change)


@pytest.mark.parametrize("name", ["writer-notes.json", "writer.json", "part-a-b-c.parquet", "notes/a.txt"])
def test_a_users_file_is_neither_joined_nor_deleted(worker, save, name):
    source = save("t.csv", "text\nIt rained.\n")
    save(f"theirs/{name}", "{}")
    with pytest.raises(InputError, match="holds other files"):
        batch([source], "theirs")
    run(worker, source)
    kept = save(f"out/{name}", "{}")
    run(worker, source)
    assert Path(kept).read_text() == "{}"


def run(worker, source, text_column=None, encoding=None, job=None, stop_after=None):
    """`batch --out out` without Ray. Gives the number of parts that it summarized."""
    folder, made = Folder.at("out"), 0
    output = Output(folder, job or {}, [text_column, None, encoding])
    output.begin()
    for shard in read_shards(0, ReadOptions(None, encoding).files_of(list_files(source)), text_column):
        if made == stop_after:
            return made
        output.add(part := Part.done(folder, shard.name) or worker.part_of(shard))
        made += bool(part.content)
    output.finish()
    return made


def stored():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def ids():
    return pq.read_table("out")["id"].to_pylist()


@pytest.mark.parametrize("beside", [[], ["a.txt", "z.txt"]])
@pytest.mark.parametrize("typo", [{"text_column": "txet"}, {"encoding": "ascii"}])
def test_a_mistyped_option_loses_no_summary(worker, save, beside, typo):
    save("in/t.csv", "text\nThe café shut.\nIt froze at the café.\n")
    for name in beside:
        save(f"in/{name}", "It snowed.")
    run(worker, "in")
    before = stored()
    with pytest.raises(InputError, match="2 of its summaries would be lost"):
        run(worker, "in", **typo)
    assert stored() == before and "_SUCCESS" in before


def test_a_mended_option_and_an_edited_source_replace_the_parts(worker, save):
    save("in/t.csv", "id,words\na,It rained.\nb,It froze.\n")
    run(worker, "in", "wrods")
    assert "_SUCCESS" not in stored()
    run(worker, "in", "words")
    assert ids() == ["a", "b"]
    save("in/t.csv", "id,words\na,It rained.\nc,one,too many\n")
    run(worker, "in", "words")
    assert pq.read_table("out")["summary"].to_pylist() == ["It rained.", None] and "_SUCCESS" in stored()


def test_a_job_that_is_stopped_on_an_edited_source_shows_no_id_twice(worker, save, monkeypatch):
    def source(numbers):
        return save("t.jsonl", lines({"id": str(number), "text": "It rained."} for number in numbers))

    def checked(action):
        def act(*arguments):
            action(*arguments)
            shown = ids() if list(Path("out").glob("part*")) else []
            assert len(shown) == len(set(shown))

        return act

    monkeypatch.setattr("rl_summ.serving.batch.shards._SHARD_DOCUMENTS", 2)
    for name in ("write", "delete", "rename"):
        monkeypatch.setattr(Folder, name, checked(getattr(Folder, name)))
    run(worker, source(range(1, 7)))
    run(worker, source(range(7)), stop_after=2)
    assert ids() == list("123456") and "_SUCCESS" not in stored()
    assert run(worker, source(range(7))) == 2
    assert ids() == list("0123456") and len(stored()) == 6


def test_a_job_that_the_last_release_stopped_goes_on(worker, save):
    """`rl-summ batch rows.jsonl --out out --model v1/search/model`, killed after its first part."""
    save("rows.jsonl", lines({"id": str(row), "text": "It rained."} for row in range(510)))
    shutil.copytree(FIXTURES / "batch-1-stopped", "out")
    job = _job(["rows.jsonl"], model_files(str(FIXTURES / "v1/search/model")), Request(), False)
    before = pq.read_table("out").to_pylist()
    assert run(worker, "rows.jsonl", job=job) == 1
    old, new = map(pq.read_table, sorted(Path("out").glob("part*")))
    assert old.schema == new.schema
    assert old.to_pylist() == [
        row | {"relevance": None, "sentences": [each | {"passage": 0} for each in row["sentences"]]} for row in before
    ]
    assert ids() == [str(row) for row in range(510)] and "_SUCCESS" in stored()


def test_a_stored_job_is_still_known(stored_job):
    folder = Folder.at("out")
    Output(folder, _job(["data.jsonl"], model_files(stored_job["model"]), Request(1), False), [])
    assert [Part.stored(folder, shard.name).documents for shard in shards("data.jsonl")] == [12]


@pytest.mark.slow
def test_a_job_on_ray_keeps_what_is_done_and_replaces_what_changed(embedded_ray, worker, save, capsys):
    rows = [{"id": f"row {row}", "text": f"It rained for {row} days."} for row in range(1_100)]
    save("t.jsonl", lines(rows))
    first, second, _ = shards("t.jsonl")
    folder = Folder.at("out")
    save("t.jsonl", lines([*rows[:600], *SAMPLE_ROWS, *rows[600:]]))
    with pytest.raises(InputError, match="needs as many CPUs"):
        batch(["t.jsonl"], "out", workers=10_000)
    Output(folder, _job(["t.jsonl"], model_files(None), Request(), False), [None] * 3).begin()
    for shard in (first, second):
        folder.write(shard.name, worker.part_of(shard).content)
    save("out/.part-cut-short.parquet.1234abcd.partial", "PAR1")

    batch(["t.jsonl"], "out", workers=1, as_json=True)
    printed, said = capsys.readouterr()
    assert json.loads(printed) == {"out": str(folder), "documents": 1_103, "errors": 0, "found_done": 500}
    assert "the column 'text'" in said
    assert len(os.listdir("out")) == 6 and folder.has("_SUCCESS")
    assert pq.read_table("out").column_names == ["id", "summary", "sentences", "error", "relevance"]
    assert_same_as_summarize(pq.read_table("out").to_pylist(), capsys, "t.jsonl")
