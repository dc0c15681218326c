"""Documents in each format give the same sentences, and what cannot be read is named."""

import gzip
import json
from functools import partial

import made_files as made
import pyarrow
import pytest
from made_files import CAUSE, ITEM, REMEDY, RULE

from rl_summ.common.errors import InputError
from rl_summ.io.documents import read_documents
from rl_summ.io.files import list_files
from rl_summ.io.sources import open_source
from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import one_line

REPORTS = {
    "a.txt": made.PLAIN.encode,
    "windows.txt": made.PLAIN.replace("\n", "\r\n").encode,
    "a.md": made.MARKDOWN.encode,
    "windows.md": ("\ufeff" + made.MARKDOWN.replace("\n", "\r\n")).encode,
    "markdown.txt": made.MARKDOWN.encode,
    "a.html": made.PAGE.encode,
    "a.docx": made.docx,
    "a.pdf": made.pdf,
    "a.PDF.gz": lambda: gzip.compress(made.pdf()),
    "plain.eml": partial(made.email, f"Hi all,\n\n{made.PLAIN}\nKind regards,\nOperations Desk\n+44 1632 960000\n"),
    "html.eml": partial(made.email, made.PAGE[made.PAGE.index("<main>") : made.PAGE.index("</main>")], "html"),
}
OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600) + "EncryptedPackage".encode("utf-16-le")
REFUSED = {
    "scan.pdf": (partial(made.drawn_pdf, None, None), "scanned PDF"),
    "locked.pdf": (partial(made.pdf, encrypt="secret"), "encrypted PDF"),
    "cut.pdf": (lambda: made.pdf()[:300], "damaged"),
    "picture.pdf": (made.png, "not a PDF"),
    "locked.docx": (lambda: OFFICE_CONTAINER, "encrypted Office file"),
    "locked.xlsx": (lambda: OFFICE_CONTAINER, "encrypted Office file"),
    "other.docx": (partial(made.zipped, "a.txt", "Text."), "not a Word document"),
    "note.rtf": (lambda: rb"{\rtf1\ansi Text.}", "not supported. Save it as .docx"),
    "rtf.txt": (lambda: rb"{\rtf1\ansi Text.}", "not text"),
    "a.png": (made.png, "not text"),
    "picture.csv": (made.png, "not text"),
    "workbook.csv": (partial(made.xlsx, Sheet=[["text"]]), "not text.*--format"),
    "pdf.txt": (made.pdf, "not text.*--format"),
    "wide.txt": (partial(CAUSE.encode, "utf-16-le"), "--encoding.*utf-16"),
    "russian.txt": (partial("Мост открыт".encode, "utf-16-be"), "--encoding.*utf-16"),
    "latin.txt": (partial("café".encode, "cp1252"), "--encoding"),
    "latin.html": (partial("<p>café".encode, "cp1252"), "--encoding"),
    "false.html": (lambda: b"<meta charset=shift_jis><p>\x81", "not in SHIFT_JIS"),
    "picture.html": (made.png, "not text"),
    "frames.html": (lambda: b"<frameset><frame src=a.html></frameset>", "only frames"),
    **{f"plain.txt.{suffix}": (CAUSE.encode, "Cannot read") for suffix in ("gz", "bz2", "xz", "zst", "lz4")},
    "cut.txt.gz": (lambda: gzip.compress(CAUSE.encode())[:-20], "Cannot read"),
    "locked.eml": (lambda: b"Content-Type: application/pkcs7-mime\n\nAAAA", "encrypted"),
    "bare.eml": (lambda: b"Content-Type: image/png\n\nAAAA", "no text"),
    "odd.eml": (lambda: b"Content-Type: text/plain; charset=x-odd\n\nText.", "x-odd.*--encoding"),
}


def read(path, **options):
    [found] = read_documents([path], **options)
    if found.problem:
        raise found.problem
    return Document(found.text, found.is_markdown)


def texts(document):
    return [one_line(each.text) for each in document.sentences]


@pytest.mark.parametrize("name", REPORTS)
def test_every_format_gives_the_prose_with_its_sections_and_lead_ins(save, name):
    passages = read(save(name, REPORTS[name]())).sentences
    assert [(one_line(each.text), each.section, each.lead_in.parts) for each in passages] == [
        (CAUSE, "Root cause", ()),
        (REMEDY, "Remedy", ()),
        (ITEM, "Remedy", (RULE,)),
    ]


@pytest.mark.parametrize("name", ["a.md", "a.html", "a.docx", "a.pdf", "plain.eml"])
def test_format_names_the_type_of_any_file_and_of_standard_input(save, stdin, name):
    content, format = REPORTS[name](), name.partition(".")[2]
    stdin(content)
    for path in (save("report.bin", content), "-"):
        assert texts(read(path, format=format)) == [CAUSE, REMEDY, ITEM]


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_named(save, name):
    make, message = REFUSED[name]
    with pytest.raises(InputError, match=message) as caught:
        read(save(name, make()))
    assert name in str(caught.value)


@pytest.mark.parametrize("options, message", [({"format": "rtf"}, "takes: txt"), ({"encoding": "hex"}, "no encoding")])
def test_an_unknown_format_or_encoding_is_named(save, options, message):
    with pytest.raises(InputError, match=message):
        read(save("a.txt", "Text."), **options)


@pytest.mark.parametrize(
    "name, content, encoding",
    [
        ("a.txt", "It costs £5.".encode("cp1252"), "cp1252"),
        ("a.txt", "It costs £5.".encode("utf-16-le"), "UTF-16LE"),
        ("a.txt", "It costs £5.".encode("utf-8-sig"), "utf8"),
        ("a.csv", "text\nIt costs £5.".encode("utf-16"), "utf-16"),
        ("a.html", b'<meta charset="ISO-8859-1"><p>It costs \xa35.', None),
        ("a.eml", made.email("It costs £5.", charset="iso-8859-15", cte="base64"), None),
        ("a.eml", "To: a@example.org\n\nIt costs £5.".encode(), None),
    ],
)
def test_encodings(save, name, content, encoding):
    assert texts(read(save(name, content), encoding=encoding)) == ["It costs £5."]


def test_a_pdf_sentence_runs_over_lines_and_pages(save, capsys):
    first = ["Dam repair approved", "The county has agreed to pay for the depart-", "ment's plan, which was written by"]
    document = read(save("a.pdf", made.drawn_pdf(first, ["Stone Creek engineers."], None, ["Work starts in June."])))
    assert texts(document) == [
        "The county has agreed to pay for the department's plan, which was written by Stone Creek engineers.",
        "Work starts in June.",
    ]
    assert [document.page_at(each.start) for each in document.sentences] == [1, 4]
    assert "scanned or only pictures, which are not read: 3." in capsys.readouterr().err


@pytest.mark.parametrize("suffix, codec", [("gz", "gzip"), ("bz2", "bz2"), ("zst", "zstd"), ("lz4", "lz4")])
def test_a_compressed_file_is_read(save, suffix, codec):
    packed = pyarrow.BufferOutputStream()
    with pyarrow.CompressedOutputStream(packed, codec) as stream:
        stream.write(CAUSE.encode())
    assert texts(read(save(f"a.txt.{suffix}", packed.getvalue().to_pybytes()))) == [CAUSE]


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_folder_lists_its_visible_files_through_links(tmp_path, scheme):
    for name in ("in/b [1]#?.txt", "in/a/c.txt", "in/.git/d.txt", "in/a/~$e.docx", "in/_SUCCESS", "other/f.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "in/link").symlink_to(tmp_path / "other")
    assert [(each.relative_name, each.read_bytes()) for each in list_files(f"{scheme}{tmp_path}/in/").files] == [
        ("a/c.txt", b"in/a/c.txt"),
        ("b [1]#?.txt", b"in/b [1]#?.txt"),
        ("link/f.txt", b"other/f.txt"),
    ]


def test_a_document_type_applies_to_the_cells_of_a_table(save, stdin, capsys):
    line = json.dumps({"text": made.PAGE, "summary": "Outage"})
    path = save("a.jsonl", line)
    stdin(line.encode())
    [row] = open_source(path, format="html").rows(None)
    for document in (read(path, format="html"), read("-", format="html"), Document(row.text, row.is_markdown)):
        assert texts(document) == [CAUSE, REMEDY, ITEM]
    assert "--format html" not in capsys.readouterr().err
    read(path)
    assert "--format html" in capsys.readouterr().err


def test_documents_of_every_format_pair_with_their_summaries(save, tmp_path):
    names = ["a.md", "a.html", "a.docx", "a.pdf", "plain.eml"]
    for index, name in enumerate(names):
        save(f"{index}{name}", REPORTS[name]())
        save(f"{index}{name.partition('.')[0]}.summary.txt", "Outage")
    source = open_source(str(tmp_path))
    assert [texts(Document(row.text, row.is_markdown)) for row in source.rows(None)] == [[CAUSE, REMEDY, ITEM]] * 5
    save("manual.pdf", made.pdf())
    save("0a.pdf", made.pdf())
    with_others = open_source(str(tmp_path))
    assert with_others.fingerprint == source.fingerprint
    assert "Not read as data: 0a.pdf, manual.pdf." in with_others.describe()


def test_running_heads_and_feet_are_left_out_of_a_pdf(save):
    bodies = [f"The pump in hall {number} failed at night." for number in range(3)]
    pages = [["Internal report", body, f"Confidential, sheet {number}"] for number, body in enumerate(bodies)]
    assert texts(read(save("a.pdf", made.drawn_pdf(*pages)))) == bodies


def test_a_pdf_list_takes_in_its_indented_paragraphs_and_no_centred_text(save):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(None)
    lines = [
        (72, "If it is full:"),
        (80, "1. Stop it."),
        (95, "Then wait."),
        (80, "2. Drain the tank."),
        (260, "It is over."),
    ]
    for index, (left, line) in enumerate([(72, CAUSE), *lines]):
        canvas.drawString(left, 740 - 14 * index, line)
    passages = read(save("a.pdf", canvas.getpdfdata())).sentences
    assert [" ".join([*each.lead_in.parts, each.text]) for each in passages[-3:]] == [
        "If it is full: Then wait.",
        "If it is full: Drain the tank.",
        "It is over.",
    ]
