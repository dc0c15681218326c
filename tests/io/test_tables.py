"""A table is read rightly, or the user is told."""

import json

import made_files as made
import pyarrow as pa
import pytest
from made_files import CAUSE, REMEDY
from pyarrow import parquet

from rl_summ.io.documents import read_documents
from rl_summ.io.predictions import read_predictions
from rl_summ.io.sources import open_source

BOTH = [CAUSE, REMEDY]


def encoded(suffix, rows):
    if suffix == "csv":
        return "".join(",".join(row) + "\n" if row != [""] else '""\n' for row in rows)
    if suffix == "xlsx":
        return made.xlsx(Sheet=rows)
    objects = [dict(zip(rows[0], row)) for row in rows[1:]]
    if suffix == "jsonl":
        return "\n".join(map(json.dumps, objects))
    return made.saved(lambda out: parquet.write_table(pa.Table.from_pylist(objects), out))


def texts(path, **options):
    found = list(read_documents([path], **options))
    assert [each.problem for each in found if each.problem] == []
    return [each.text for each in found]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("header", [["text"], ["id", "text"], ["id", "kind", "Description"]])
@pytest.mark.parametrize(
    "titles",
    [[["Report"]], [["Report", "", ""]], [["Source:", "Helpdesk"], []], [["Tickets"], ["Content"], []]],
    ids=str,
)
def test_a_title_with_a_usual_name_is_not_the_header(save, suffix, header, titles):
    rows = [*titles, header, *([*["x"] * (len(header) - 1), text] for text in BOTH)]
    assert texts(save(f"a.{suffix}", encoded(suffix, rows))) == BOTH


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize(
    "names, label",
    [(["Source", "Details"], "Web form"), (["Article", "Text"], "https://example.org/2024/03/04/outage-report.html")],
)
def test_a_column_of_labels_or_links_gives_way_to_prose(save, capsys, suffix, names, label):
    path = save(f"a.{suffix}", encoded(suffix, [[*names, "Summary"], *([label, text, CAUSE * 2] for text in BOTH)]))
    source = open_source(path)
    assert texts(path) == [row.text for row in source.rows(None)] == BOTH
    for said in (capsys.readouterr().err, source.describe()):
        assert f"the text from the column {names[1]!r}" in said and f"{names[0]!r} holds only labels" in said
    assert texts(path, text_column=names[0]) == [label] * 2


def test_one_short_text_does_not_change_the_column(save):
    rows = [["text", "note"], ["thanks", CAUSE], [REMEDY, CAUSE]]
    assert texts(save("a.csv", encoded("csv", rows))) == ["thanks", REMEDY]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_empty_text_keeps_its_place_in_a_table_of_one_column(save, suffix):
    assert texts(save(f"a.{suffix}", encoded(suffix, [["text"], [CAUSE], [""], [REMEDY]]))) == [CAUSE, "", REMEDY]


@pytest.mark.parametrize("key", ["text", "description"])
@pytest.mark.parametrize(
    "nested",
    [{"comments": [{"text": REMEDY}]}, {"authors": [{"name": "A"}]}, {"tags": [{"a": 1}], "links": [{"b": 2}]}],
)
def test_a_nested_list_does_not_replace_its_document(save, key, nested):
    assert texts(save("a.json", json.dumps({key: CAUSE, **nested}))) == [CAUSE]


def test_a_row_with_another_key_is_named(save):
    rows = [{"text": CAUSE}, {"body": REMEDY}, {"id": 3}, {"text": REMEDY}]
    found = list(read_documents([save("a.jsonl", "\n".join(map(json.dumps, rows)))]))
    assert [bool(each.problem) for each in found] == [False, True, False, False]
    assert "row 2: it has no 'text', but 'body'" in str(found[1].problem)


@pytest.mark.parametrize("delimiter, format", [(",", "csv"), (";", "csv"), ("\t", "tsv")])
def test_a_table_without_its_extension_is_read_with_format(save, stdin, delimiter, format):
    content = f"id{delimiter}text\n1{delimiter}{CAUSE}\n2{delimiter}{REMEDY}\n"
    stdin(content.encode())
    assert texts(save("a.txt", content), format=format) == texts("-", format=format) == BOTH


def test_each_sheet_that_has_the_columns_is_read_and_the_others_are_named(save, capsys):
    sheets = {"Notes": [["About"]], "May": [["text"], [CAUSE]], "June": [[], [None, "n", "text"], [None, 1, REMEDY]]}
    path = save("a.xlsx", made.xlsx(**sheets))
    assert [each[:2] for each in read_documents([path])] == [(f"{path}:May:2", CAUSE), (f"{path}:June:3", REMEDY)]
    assert capsys.readouterr().err.count("are not read: 'Notes'") == 1


def test_a_workbook_beside_other_tables_is_read_unless_it_is_a_copy_or_notes(save, tmp_path):
    save("jan.csv", f"text,summary\n{CAUSE},a\n")
    alone = open_source(str(tmp_path)).fingerprint
    save("jan.xlsx", made.xlsx(Sheet=[["text", "summary"], [CAUSE, "a"]]))
    save("codes.xlsx", made.xlsx(Sheet=[["code", "meaning"], [1, "open"]]))
    assert open_source(str(tmp_path)).fingerprint == alone
    save("may.xlsx", made.xlsx(Sheet=[["text", "summary"], [REMEDY, "b"]]))
    source = open_source(str(tmp_path))
    assert [row.text for row in source.rows(None)] == BOTH
    assert "Not read as data: codes.xlsx, jan.xlsx." in source.describe()


def test_the_splits_are_described_with_their_files(save, tmp_path):
    for name in ("fares train.csv", "fares test.csv"):
        save(name, f"text,summary\n{CAUSE},a\n")
    lines = open_source(str(tmp_path)).describe().split("\n")
    assert lines[:2] == ["The train split: fares train.csv.", "The test split: fares test.csv."]


def test_format_and_encoding_are_part_of_the_fingerprint(save):
    path = save("a.csv", f"text,summary\n{CAUSE},a\n")
    assert (
        len({open_source(path, **each).fingerprint for each in ({}, {"format": "html"}, {"encoding": "cp1252"})}) == 3
    )


@pytest.mark.parametrize("key, expected", [("references", ["a", "b"]), ("reference", ["a\nb"])])
def test_a_list_is_several_references_or_the_sentences_of_one(save, key, expected):
    assert read_predictions(save("a.jsonl", json.dumps({"prediction": "a", key: ["a", "b"]}))) == (["a"], [expected])
