"""Reading users' files: formats, saved forms, splits, limits and mistakes."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import ipc, parquet

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_DOCUMENT_CHARS, MAX_SUMMARY_CHARS
from rl_summ.io.documents import read_documents
from rl_summ.io.files import File
from rl_summ.io.parts import Part
from rl_summ.io.predictions import read_predictions
from rl_summ.io.sources import Row, Skipped, is_hub_id, open_source
from rl_summ.io.splits import MAX_HELD_OUT, Holdout, named_splits

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED_DATA = REPOSITORY.parent / "shared" / "data"
FIELDS = ("id", "text", "summary")
ROWS = [
    Row("a", 'The pump failed, twice; the log says "overheat".\nIt was replaced.', "Pump replaced.\nIt overheated."),
    Row("b", "Счёт на 3,5 € не оплачен. 🙂", "Unpaid bill"),
]


def numbered(count, start=0):
    return [Row(str(number), f"Ticket {number} is open.", f"Open {number}") for number in range(start, start + count)]


def as_csv(rows=ROWS, header=FIELDS, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows([header, *(row[:3] for row in rows)])
    return out.getvalue()


def as_json_lines(rows=ROWS):
    return "".join(json.dumps(dict(zip(FIELDS, row))) + "\n" for row in rows)


def as_table(rows=ROWS):
    return pa.Table.from_pylist([dict(zip(FIELDS, row)) for row in rows])


def as_bytes(open_writer, table=None):
    table = as_table() if table is None else table
    out = io.BytesIO()
    with open_writer(out, table.schema) as writer:
        writer.write_table(table)
    return out.getvalue()


def all_rows(location, **arguments):
    return list(open_source(location, **arguments).rows(None))


def documents(*paths, **options):
    found = list(read_documents(paths, **options))
    if problem := next((each.problem for each in found if each.problem), None):
        raise problem
    return [(each.id, each.text) for each in found]


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=REPOSITORY,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


PARQUET = as_bytes(parquet.ParquetWriter)
OBJECTS = [dict(zip(FIELDS, row)) for row in ROWS]
SAVED_FORMS = {
    "plain.csv": as_csv(),
    "tabs.tsv": as_csv(delimiter="\t"),
    "tabs.csv": as_csv(delimiter="\t"),
    "semicolons.csv": as_csv(delimiter=";"),
    "excel-hint.csv": "sep=;\n" + as_csv(delimiter=";"),
    "WINDOWS.CSV": "\ufeff" + as_csv().replace("\n", "\r\n"),
    "mac.csv": as_csv().replace("\n", "\r"),
    "empty-rows.csv": "\n" + as_csv([("", "", ""), ROWS[0], (), (" ",), ROWS[1], ()]),
    "title.csv": "Tickets, March;;\nSummary;;\n;;\n" + as_csv(delimiter=";"),
    "headers.csv": as_csv(header=(" ID", "Article ", " TL;DR")),
    "joined.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "joined-marks.csv": "\ufeff" + as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
    "described.json": json.dumps({"description": "All the tickets of March, from the helpdesk.", "rows": OBJECTS}),
    "plain.jsonl": as_json_lines(),
    "windows.jsonl": "\ufeff\r\n" + as_json_lines().replace("\n", "\r\n\r\n{}\r\n"),
    "lists.jsonl": as_json_lines([row._replace(summary=row.summary.split("\n")) for row in ROWS]),
    "lines.json": as_json_lines(),
    "array.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "pandas.json": json.dumps({key: {"0": OBJECTS[0][key], "1": OBJECTS[1][key]} for key in FIELDS}),
    "plain.parquet": PARQUET,
    "inside.parquet.gzip": PARQUET,
    "outside.parquet.gz": gzip.compress(PARQUET),
    "file.arrow": as_bytes(ipc.new_file),
    "stream.arrow": as_bytes(ipc.new_stream),
    "a.csv.gz": gzip.compress(as_csv().encode()),
    "a.jsonl.bz2": bz2.compress(as_json_lines().encode()),
    "a.jsonl.xz": lzma.compress(as_json_lines().encode()),
    "a.jsonl.zst": pa.compress(as_json_lines().encode(), "zstd", asbytes=True),
}
MISTAKES = {
    "columns.csv": ("Title\nkey;note\n1;x\n", "no text column. Its columns are: 'key', 'note'.*data.text_column"),
    "columns.jsonl": ('{"text": "x", "gist": "y"}', "no summary column.*'text', 'gist'.*data.summary_column"),
    "escape.csv": ("\x1b[2J,b\n", r"'\\x1b\[2J'"),
    "twice.csv": ("text,Text,summary\na,b,c\n", "more than one text column"),
    "long-row.csv": ("text,summary\na,b\nc, d,e\n", "row 3: 3 cell"),
    "short-row.csv": ('text,summary\n"a\nb",c\nd\n', "row 3: 1 cell"),
    "cut.csv": ('text,summary\na,b\nc,"d', "row 3: a quote is never closed"),
    "stray-quote.tsv": ('text\tsummary\n"No," it said\tb\n', "row 2: a cell goes on after its closing quote"),
    "latin.csv": ("text,summary\ncafé,b\n".encode("cp1252"), "Save it as UTF-8"),
    "wide.csv": (as_csv().encode("utf-16"), "Save it as UTF-8"),
    "empty.csv": ("", "is empty"),
    "empty.jsonl": ("\n", "is empty"),
    "header-only.csv": ("text,summary\n", "no row with both"),
    "cut.jsonl": (as_json_lines()[:-9], "line 2, column .*not valid JSON"),
    "array.jsonl": (json.dumps(OBJECTS, indent=2), "line 1.*one whole object a line"),
    "strings.json": ('["a"]', "row 1: expected a JSON object"),
    "lists.json": ('{"text": ["a", "b"], "summary": ["c", "d"]}', "not one table"),
    "nested.jsonl": ('{"text": {"en": "a"}, "summary": "b"}', "row 1: the text holds nested data"),
    "deep.jsonl": ("[" * 100_000, "nested too deeply"),
    "surrogate.jsonl": ('{"text": "\\ud83d", "summary": "b"}', "row 1: the text is not valid Unicode"),
    "cut.parquet": (PARQUET[:-20], "damaged"),
    "cut.arrow": (as_bytes(ipc.new_stream)[:-40], "cut.arrow"),
    "cut.csv.gz": (SAVED_FORMS["a.csv.gz"][:-12], "Cannot read"),
    "cut.jsonl.zst": (SAVED_FORMS["a.jsonl.zst"][:-12], "Cannot read"),
    "sheet.xlsx": (b"PK", "damaged"),
    "old.xls": (b"", "Save the sheet as .xlsx"),
    "alone.txt": ("A text.", "NAME.summary.txt"),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_every_saved_form_gives_the_same_rows(save, name):
    source = open_source(save(name, SAVED_FORMS[name]))
    assert list(source.rows(None)) == ROWS
    assert source.size(None) >= len(ROWS)
    assert source.skipped_report() is None


@pytest.mark.parametrize("name", MISTAKES)
def test_a_bad_file_gets_a_message_with_its_name_and_the_cause(save, name):
    content, message = MISTAKES[name]
    with pytest.raises(InputError, match=message) as caught:
        all_rows(save(name, content))
    assert name in str(caught.value)


@pytest.mark.parametrize(
    ("header", "arguments", "expected"),
    [
        ("abstract,tldr,source", {}, ("1", "2")),
        ("abstract,article,source", {}, ("2", "1")),
        ("Summary,Status,Description", {}, ("3", "1")),
        ("text,Mail body,gist", {"text_column": "mail_body", "summary_column": "gist"}, ("2", "3")),
        ("text,summary,description", {"summary_column": "text"}, ("3", "1")),
    ],
)
def test_columns_are_found_by_name(save, header, arguments, expected):
    assert all_rows(save("a.csv", f"{header}\n1,2,3\n"), **arguments) == [Row("a.csv:2", *expected)]


def test_opening_checks_the_columns_of_every_split(save, tmp_path):
    save("train.csv", as_csv())
    save("test.csv", "text\nx\n")
    with pytest.raises(InputError, match="test.csv has no summary column"):
        open_source(str(tmp_path))


def test_empty_texts_and_summaries_are_skipped_once_and_the_rest_stay_aligned(save):
    path = save("a.csv", "Tickets\n" + as_csv([ROWS[0], ("x", " ", "s"), ("", "", ""), ("y", "t", ""), ROWS[1]]))
    source = open_source(path)
    assert list(source.rows(None)) == list(source.rows(None)) == ROWS
    assert source.skipped == [Skipped(path, 4, "empty text"), Skipped(path, 6, "empty summary")]
    assert source.skipped_report() == f"Skipped 2 rows (1 with empty text, 1 with empty summary): {path}:4, {path}:6"


def test_json_fields_may_be_absent_null_or_nan(save):
    lines = '{"text": "a"}\n{"text": null, "summary": "b"}\n{"text": "c", "summary": NaN}\n' + as_json_lines()
    source = open_source(save("a.jsonl", lines))
    assert list(source.rows(None)) == ROWS
    assert [skipped.row for skipped in source.skipped] == [1, 2, 3]


@pytest.mark.parametrize(("name", "encode"), [("a.csv", as_csv), ("a.jsonl", as_json_lines)])
def test_limits_hold_to_the_character(save, name, encode):
    longest = Row("a", "x" * MAX_DOCUMENT_CHARS, "y" * MAX_SUMMARY_CHARS)
    assert all_rows(save(name, encode([longest]))) == [longest]
    for row, limit in [
        (longest._replace(text=longest.text + "xx"), MAX_DOCUMENT_CHARS),
        (longest._replace(summary=longest.summary + "y"), MAX_SUMMARY_CHARS),
    ]:
        with pytest.raises(InputError, match=f"{name}, row [12]: .*limit of {limit:,}"):
            open_source(save(name, encode([row])))


def test_splits_are_named_by_files_or_folders(save, tmp_path):
    save("data/tickets_TRAIN-1.csv", as_csv(numbered(2)))
    save("data/tickets_TRAIN-2.jsonl", as_json_lines(numbered(2, start=2)))
    save("data/tickets_dev.csv", as_csv(numbered(1, start=4)))
    save("test.csv", as_csv(numbered(1, start=5)))
    save("README.txt", "Notes")
    save(".ipynb_checkpoints/train.csv", "junk")
    source = open_source(str(tmp_path), limit=3)
    assert source.has_own_splits
    assert source.splits == ("train", "validation", "test")
    assert [[row.id for row in source.rows(split)] for split in source.splits] == [["0", "1", "2"], ["4"], ["5"]]
    assert source.size(None) == len(list(source.rows(None))) == 5
    with pytest.raises(InputError, match="Its splits are: train, validation, test"):
        source.rows("holdout")
    save("extra.csv", as_csv())
    with pytest.raises(InputError, match="Cannot tell the split of .*extra.csv"):
        open_source(str(tmp_path))


@pytest.mark.parametrize(
    "expected",
    [
        {"blood test results": None, "x-rays": None},
        {"train delays/a": None, "dev tools/a": None},
        {"2023/unit test": None, "2024/unit training": None},
        {"Train": "train", "val_2": "validation", "test_part1": "test"},
        {"data/train-00000-of-00002-5f3a9c": "train", "data/train-00001-of-00002-e01b7d": "train"},
        {"blood test train": "train", "blood test dev": "validation"},
        {"train/test": "train", "news_test/a": "test", "news_valid/train": "validation"},
    ],
)
def test_a_name_tells_a_split_alone_or_beside_its_like(expected):
    parts = [Part(File(f"{stem}.csv", f"{stem}.csv", f"{stem}.csv")) for stem in expected]
    assert named_splits(parts) == {stem: split for stem, split in expected.items() if split}


def test_the_made_split_keeps_copies_together_whatever_the_order_or_limit(save):
    rows = numbered(50) + [row._replace(text=f" {row.text.upper()}\n") for row in numbered(50)]
    source = open_source(save("a.csv", as_csv(rows)))
    assert (source.splits, source.has_own_splits) == (("train", "validation"), False)
    train, validation = list(source.rows("train")), list(source.rows("validation"))
    assert (len(train), len(validation)) == (source.size("train"), source.size("validation")) == (90, 10)
    assert not {row.id for row in train} & {row.id for row in validation}
    assert sorted(open_source(save("b.jsonl", as_json_lines(rows[::-1]))).rows("validation")) == sorted(validation)
    assert list(open_source(source.name, limit=2).rows("validation")) == validation[:2]


def test_the_made_split_is_never_empty_nor_huge(save):
    assert len(list(open_source(save("five.csv", as_csv(numbered(5)))).rows("validation"))) == 1
    with pytest.raises(InputError, match="At least 5"):
        open_source(save("four.csv", as_csv(numbered(4) * 3))).rows("train")
    assert Holdout.choose(map(str, range(70_000)), "many").held_out_rows == MAX_HELD_OUT


def test_the_fingerprint_follows_content_and_arguments_but_not_place(save):
    path = save("a.csv", as_csv())
    original = open_source(path).fingerprint
    assert open_source(save("elsewhere/b.csv", as_csv())).fingerprint == original
    assert open_source(path, limit=1).fingerprint != original
    assert open_source(path, text_column="id").fingerprint != original
    assert open_source(save("a.csv", as_csv().replace("pump", "pipe"))).fingerprint != original


def test_stories(save, tmp_path):
    path = save("train/a.story", "One.\r\n\r\nAsk @highlight.\r\n\r\n@highlight\r\n\r\nFirst\r\n\r\n@highlight\r\nNext")
    assert all_rows(str(tmp_path)) == [Row("train/a", "One.\n\nAsk @highlight.", "First\nNext")]
    assert documents(path) == [(path, "One.\r\n\r\nAsk @highlight.")]


def test_text_files_pair_with_their_summaries(save, tmp_path):
    save("train delays.txt", "\ufeffLate.\r\nAgain.\r\n")
    save("train delays.summary.txt", "Late\r\n")
    unpaired = save("z.txt", "No summary.")
    source = open_source(str(tmp_path))
    assert list(source.rows(None)) == [Row("train delays", "Late.\nAgain.", "Late")]
    assert (source.has_own_splits, source.skipped) == (False, [Skipped(unpaired, 1, "empty summary")])
    save("lost.summary.txt", "Of nothing")
    with pytest.raises(InputError, match="expected lost.txt"):
        open_source(str(tmp_path))


def test_datasets_saved_or_loaded_by_id(tmp_path, monkeypatch):
    import datasets

    splits = {"train": numbered(3), "dev": ROWS, "hard": numbered(1)}
    saved = datasets.DatasetDict({name: datasets.Dataset(as_table(rows)) for name, rows in splits.items()})
    saved.save_to_disk(tmp_path)
    shutil.copy(next(tmp_path.glob("train/*.arrow")), tmp_path / "train" / "cache-0123.arrow")
    hub = {("owner/tickets", "1.0"): tmp_path}
    monkeypatch.setattr(datasets.config, "IN_MEMORY_MAX_SIZE", 1e9)
    monkeypatch.setattr(datasets, "load_dataset", lambda *name, **how: datasets.load_from_disk(hub[name], **how))
    for location in (str(tmp_path), "owner/tickets:1.0"):
        source = open_source(location)
        assert source.splits == ("train", "validation", "hard")
        assert {name: list(source.rows(name)) for name in splits} == splits


def test_an_unreachable_hub_id_is_explained(tmp_path):
    code = "from rl_summ.io.sources import *\ntry: open_source('owner/absent:1')\nexcept ValueError as e: print(e)"
    message = run_python(code, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path))
    assert "owner/absent:1 is not a file or folder here, and loading it from the Hugging Face hub failed" in message


@pytest.mark.parametrize(
    "typo", ["tickets", "data/tikets", "dta/a.csv.gz", "dta/a.html", "dta/a.xls", "./a/b", "a/b/c", "~/absent/x", ""]
)
def test_a_mistyped_path_does_not_go_to_the_hub(tmp_path, monkeypatch, typo):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    assert not is_hub_id(typo)
    with pytest.raises(InputError, match="No such file or folder"):
        open_source(typo)


def test_file_uri(save):
    assert all_rows(Path(save("my data/a.csv", as_csv())).parent.as_uri()) == ROWS


def test_s3(save, monkeypatch):
    boto3 = pytest.importorskip("boto3")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server.start()
    try:
        address = "{}:{}".format(*server.get_host_and_port())
        client = boto3.client("s3", endpoint_url=f"http://{address}", region_name="us-east-1")
        client.create_bucket(Bucket="tickets")
        for name, form in [("data/train.parquet", "plain.parquet"), ("data/val.csv.gz", "a.csv.gz")]:
            local = save(name, SAVED_FORMS[form])
            client.upload_file(local, "tickets", name)
        query = f"?scheme=http&endpoint_override={address}&region=us-east-1"
        source = open_source(f"s3://tickets/data/{query}")
        assert [list(source.rows(split)) for split in source.splits] == [ROWS, ROWS]
        assert source.fingerprint == open_source(os.path.dirname(local)).fingerprint
        with pytest.raises(InputError, match="No such file"):
            open_source(f"s3://tickets/absent{query}")
    finally:
        server.stop()


def test_the_bundled_sample_has_both_splits():
    source = open_source(None)
    assert all(list(source.rows(split)) for split in ("train", "validation"))


def test_documents_keep_their_characters_and_their_places(save, tmp_path):
    text = save("a.log", "\ufeffOne.\r\nTwo.\r\n")
    table = save("b.csv", '\nkind;Text\nx;"a\r\nb"\n;\ny;\n')
    columns = {"text": ["c", None, None], "kind": ["x", "y", None]}
    arrow = save("c.parquet", as_bytes(parquet.ParquetWriter, pa.table(columns)))
    assert documents(str(tmp_path)) == [
        (text, "One.\r\nTwo.\r\n"),
        *[(f"{table}:3", "a\r\nb"), (f"{table}:5", "")],
        *[(f"{arrow}:1", "c"), (f"{arrow}:2", "")],
    ]


def test_a_value_is_not_taken_for_the_header(save):
    with pytest.raises(InputError, match="Its columns are: 'note', 'kind'"):
        documents(save("a.csv", "note,kind\nHello,text\nBye,image\n"))


@pytest.mark.parametrize("text", ["One.\r\nTwo.", "{not JSON}\nTwo.", ""])
def test_standard_input_is_one_document(stdin, text):
    stdin(("\ufeff" + text).encode())
    assert documents() == [("stdin", text)]


def test_json_lines_on_standard_input_are_given_as_they_arrive(monkeypatch):
    read_end, write_end = os.pipe()
    with open(read_end) as reader, open(write_end, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        arriving = (each[:2] for each in read_documents(["-"]))
        writer.write(b'{"id": 7, "text": "One."}\n')
        assert next(arriving) == ("7", "One.")
        writer.write(b'{"text": "Two."}\n')
        writer.close()
        assert list(arriving) == [("stdin:2", "Two.")]


@pytest.mark.parametrize("name", ["huge.txt", "huge.csv", "huge.jsonl"])
def test_a_huge_file_is_refused_without_reading_it(save, name):
    path = save(name, "")
    os.truncate(path, 20 * 10**9)  # Sparse: it takes no space.
    with pytest.raises(InputError, match=f"{name}.*{MAX_DOCUMENT_CHARS:,}"):
        documents(path)


@pytest.mark.parametrize(
    ("content", "message"), [(b"a\n" * MAX_DOCUMENT_CHARS, "limit"), (b"\xff", "UTF-8")], ids=["long", "binary"]
)
def test_bad_standard_input(stdin, content, message):
    stdin(content)
    with pytest.raises(InputError, match=message):
        documents("-")


def test_predictions(save):
    assert read_predictions(save("a.csv", 'Reference;Prediction\n"a\r\nb";\nc;d\n')) == (["", "d"], [["a\nb"], ["c"]])
    with pytest.raises(InputError, match="row 2: the reference is empty"):
        read_predictions(save("b.csv", "prediction,reference\na,\n"))
    with pytest.raises(InputError, match="no prediction column"):
        read_predictions(save("c.csv", as_csv()))


def test_heavy_libraries_are_imported_only_when_needed(save):
    scores = save("a.parquet", as_bytes(parquet.ParquetWriter, pa.table({"prediction": ["a"], "reference": ["b"]})))
    run_python(
        "import sys; from rl_summ.io.documents import *; from rl_summ.io.predictions import *\n"
        "readers = {'pyarrow', 'lxml', 'trafilatura', 'mammoth', 'pypdfium2', 'openpyxl', 'markdown_it'}\n"
        f"list(read_documents([{save('a.txt', 'Text.')!r}])); assert not readers & set(sys.modules)\n"
        f"read_predictions({scores!r}); assert not {{'pandas', 'datasets'}} & set(sys.modules)"
    )


def test_a_table_without_summaries_is_read_only_when_none_are_needed(save):
    path = save("notes.csv", "Export of May\nid,body,owner\na,The pump failed.,Ops\nb,,Ops\n")
    for summaries in (False, None):
        source = open_source(path, summaries=summaries)
        assert (list(source.rows(None)), source.has_summaries) == ([Row("a", "The pump failed.", "")], False)
        assert source.skipped == [Skipped(path, 4, "empty text")]
    with pytest.raises(InputError, match="has no column 'gist'"):
        open_source(path, summaries=None, summary_column="gist")


def test_summaries_can_be_withheld(save, tmp_path):
    path = save("table/a.csv", as_csv([*ROWS, Row("c", "Not yet summarized.", "")]))
    assert all_rows(path, summaries=None) == ROWS
    assert [(row.id, row.summary) for row in all_rows(path, summaries=False)] == [("a", ""), ("b", ""), ("c", "")]
    assert open_source(path, summaries=None).fingerprint == open_source(path).fingerprint
    assert open_source(path, summaries=False).fingerprint != open_source(path).fingerprint
    save("stories/a.story", "One.\n\n@highlight\n\nFirst")
    assert all_rows(str(tmp_path / "stories"), summaries=False) == [Row("a", "One.", "")]


def test_one_split_that_lacks_its_summaries_is_a_mistake(save, tmp_path):
    save("train.csv", as_csv())
    save("test.csv", "text\nThe pump failed.\n")
    with pytest.raises(InputError, match="test.csv has no summary column"):
        open_source(str(tmp_path), summaries=None)


def test_a_folder_of_documents_is_data_unless_a_table_has_the_text(save, tmp_path):
    save("a.md", "# Pump\n\nIt failed.\n")
    save("b.txt", "It was replaced.\n")
    save("index.csv", "file,owner\na.md,Ops\n")
    expected = [Row("a", "# Pump\n\nIt failed.", "", True), Row("b", "It was replaced.", "")]
    assert all_rows(str(tmp_path), summaries=None) == expected
    save("b.summary.txt", "Replaced.")
    assert all_rows(str(tmp_path), summaries=False) == expected
    (tmp_path / "b.summary.txt").unlink()
    save("index.csv", "id,text\nc,It overheated.\n")
    assert all_rows(str(tmp_path), summaries=None) == [Row("c", "It overheated.", "")]
