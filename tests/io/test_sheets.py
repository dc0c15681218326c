"""Workbooks and CSV files give the rows that a spreadsheet shows."""

import csv
import io
import json
import random
from datetime import datetime

import made_files as made
import openpyxl
import pyarrow as pa
import pytest
from made_files import CAUSE, REMEDY, sentences
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pyarrow import parquet

from rl_summ.io.documents import read_past_bad_rows
from rl_summ.io.files import File
from rl_summ.io.watch import Watch


def read(name, content):
    return list(read_past_bad_rows(File(name, name, name, content=content)))


def as_csv(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue().encode()


def as_parquet(**columns):
    return made.saved(lambda out: parquet.write_table(pa.table(columns), out))


def cells(rng):
    texts = sentences(rng, 20)
    return [rng.choice([" ", "\n", ' "Yes; no", | ', " <&> é "]).join(texts[at : at + 2]) for at in range(0, 20, 2)]


@pytest.mark.parametrize("seed", range(15))
def test_every_visible_text_of_a_workbook_comes_once_in_order_and_unchanged(seed):
    texts, workbook = cells(rng := random.Random(seed)), openpyxl.Workbook()
    for title, own in [("May", texts[:4]), ("Old", [CAUSE]), ("June", texts[4:])]:
        sheet, row, column = workbook.create_sheet(title), rng.randint(1, 5), rng.randint(2, 30)
        sheet.sheet_state = "hidden" if title == "Old" else "visible"
        sheet.cell(row, 1, "n"), sheet.cell(row, column, "Text")
        for text in own:
            unseen = sheet.cell(row := row + 1, column, REMEDY)
            if rng.random() < 0.5:
                sheet.row_dimensions[row].hidden = True
            else:
                unseen.font = Font(strike=True)
            rich = CellRichText(text[:9], TextBlock(InlineFont(strike=True), "not"), TextBlock(InlineFont(), text[9:]))
            sheet.cell(row := row + rng.choice([1, 2, 5000]), column, rng.choice([text, rich]))
            sheet.cell(row, 1, rng.random())
    assert [each.text for each in read("a.xlsx", made.saved(workbook.save))] == texts


@pytest.mark.parametrize("seed", range(15))
def test_every_text_of_a_csv_file_comes_once_in_order_and_unchanged(seed):
    texts = cells(rng := random.Random(seed))
    rows = [*[["Export of May"], []] * rng.randint(0, 1), ["n", "Text"]]
    for text in texts:
        rows += [[rng.random(), text], *[["", ""]] * rng.randint(0, 1)]
    dialect = {"delimiter": rng.choice(",;\t|"), "lineterminator": rng.choice(["\n", "\r\n"])}
    content = rng.choice([b"", b"\xef\xbb\xbf"]) + as_csv(rows, quoting=rng.randint(0, 2), **dialect)
    assert [each.text for each in read("a.csv", content)] == texts


def test_a_quote_that_is_left_open_names_and_counts_the_rows_that_it_takes():
    found = read("a.csv", b'id,text\na,"It rained.\nb,It froze.\nc,"It hailed."\nd,It thawed.\ne\n')
    assert [each.id for each in found] == ["a.csv:2", "a.csv:3", "a.csv:4", "d", "a.csv:6"]
    assert all("rows 2 to 4 are not read" in str(each.problem) for each in found[:3])


def test_a_strict_workbook_is_read():
    names = 'xmlns="http://purl.oclc.org/ooxml/spreadsheetml/main"'
    link = 'xmlns:r="http://purl.oclc.org/ooxml/officeDocument/relationships" r:id="worksheet"'
    rows = "".join(f'<row><c t="s"><v>{at}</v></c></row>' for at in (1, 0))
    content = made.package(
        f'<workbook {names}><sheets><sheet name="A" {link}/></sheets></workbook>',
        worksheet=f"<worksheet {names}><sheetData>{rows}</sheetData></worksheet>",
        sharedStrings=f"<sst {names}><si><t>A._x000D_B.</t><rPh><t>ay</t></rPh></si><si><t>text</t></si></sst>",
    )
    assert [each[:2] for each in read("a.xlsx", content)] == [("a.xlsx:2", "A.\rB.")]


@pytest.mark.parametrize("cell, cause", [("#DIV/0!", "the error #DIV/0!"), ("=A2&A4", "no stored result")])
@pytest.mark.parametrize("other", [[], ["n"]])
def test_a_cell_without_a_value_is_named(cell, cause, other):
    found = read("a.xlsx", made.xlsx(Sheet=[["text", *other], [CAUSE], [cell], [REMEDY]]))
    assert [each.text for each in found] == [CAUSE, "", REMEDY]
    assert "row 3" in str(found[1].problem) and cause in str(found[1].problem)


def test_numbers_and_dates_as_ids():
    rows = [["id", "text"], *([each, CAUSE] for each in (7, 2.5, True, datetime(2024, 3, 4, 9, 30)))]
    assert [each.id for each in read("a.xlsx", made.xlsx(Sheet=rows))] == ["7", "2.5", "True", "2024-03-04 09:30:00"]


def test_hidden_rows_and_columns_are_named_and_a_stray_cell_brings_no_empty_rows():
    sheet = (workbook := openpyxl.Workbook()).active
    sheet["A1"], sheet["A2"], sheet["A3"], sheet["A1048576"] = "text", REMEDY, CAUSE, "Stray."
    sheet["B1"], sheet["B3"] = "article", REMEDY
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
    with Watch() as watch:
        assert [each.text for each in read("a.xlsx", made.saved(workbook.save))] == [CAUSE, "Stray."]
    assert watch.warnings == [
        "a.xlsx has hidden columns, which are not read.",
        "a.xlsx has 1 hidden or filtered row(s), from row 2, which are not read.",
    ]


@pytest.mark.parametrize("name", ["id", "due"])
@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("s"), pa.duration("s"), pa.list_(pa.date32())], ids=str)
def test_a_value_outside_pythons_range_stops_nothing(name, kind):
    far = {pa.date32(): 2**31 - 1, pa.list_(pa.date32()): [2**31 - 1]}.get(kind, 2**50)
    found = read("a.parquet", as_parquet(text=[CAUSE, ""], **{name: pa.array([far, far], kind)}))
    assert [(each.text, each.problem) for each in found] == [(CAUSE, None), ("", None)]


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv", "xlsx"])
def test_a_column_of_passages(suffix):
    passages = [CAUSE, "", REMEDY]
    rows = [["query", "Passages"], ["Why?", json.dumps(passages)]]
    content = {
        "parquet": as_parquet(query=["Why?"], passages=[passages]),
        "jsonl": json.dumps({"query": "Why?", "passages": passages}).encode(),
        "csv": as_csv(rows),
        "xlsx": made.xlsx(Sheet=rows),
    }[suffix]
    [found] = read(f"a.{suffix}", content)
    assert (found.passages, found.text, found.query) == (tuple(passages), f"{CAUSE}\n\n\n\n{REMEDY}", "Why?")


def test_passages_that_are_no_json_list():
    plain, python = read("a.csv", as_csv([["passages"], [f"[1] {CAUSE}"], [str([CAUSE])]]))
    assert (plain.text, plain.passages) == (f"[1] {CAUSE}", ())
    assert "row 3: the text is not a JSON list" in str(python.problem)


def test_a_cell_that_its_number_format_blanks_is_not_read():
    sheet = (workbook := openpyxl.Workbook()).active
    for row in (["id", "text"], [1, CAUSE], [2, REMEDY]):
        sheet.append(row)
    sheet["B2"].number_format = ";;;"
    assert [each.text for each in read("a.xlsx", made.saved(workbook.save))] == ["", REMEDY]
