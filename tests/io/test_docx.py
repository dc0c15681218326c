"""A Word document is read as Word shows it."""

import random
from itertools import pairwise

import made_files as made
import pytest
from made_files import CAUSE, REMEDY, read_sentences, sentences

from rl_summ import InputError
from rl_summ.io.watch import Watch

STYLES = """<w:styles {0}><w:style w:styleId="Draft"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:styleId="Aside"><w:basedOn w:val="Draft"/></w:style></w:styles>"""
NAMESPACES = [
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
]


def docx(body, namespace=NAMESPACES[0], notes=""):
    names = f'xmlns:w="{namespace}" xmlns:m="urn:math" xmlns:mc="urn:compatibility"'
    main = f"<w:document {names}><w:body>{body}</w:body></w:document>"
    return made.package(main, styles=STYLES.format(names), footnotes=f"<w:footnotes {names}>{notes}</w:footnotes>")


def run(text, format=""):
    return f'<w:r><w:rPr>{format}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(each if each.startswith('<') else run(each) for each in runs)}</w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def mark(kind, inside=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'


SHOWN = [
    *(f"<w:{tag}>{{}}</w:{tag}>" for tag in ("ins", "moveTo", "hyperlink", "fldSimple", "dir", "bdo", "notYetKnown")),
    "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>",
    "<mc:AlternateContent><mc:Choice>{0}</mc:Choice><mc:Fallback>{0}</mc:Fallback></mc:AlternateContent>",
    mark("begin") + mark("begin") + mark("separate") + run("no") + mark("end") + mark("separate") + "{}" + mark("end"),
]
NOT_SHOWN = [
    *(run(" never ", f"<w:{tag}/>") for tag in ("vanish", "strike", "dstrike")),
    run(" never ", '<w:rStyle w:val="Aside"/>'),
    run(" never ", '<w:color w:val="FFFFFF"/>'),
    run(" never ", '<w:highlight w:val="black"/>'),
    run(" never ", '<w:color w:val="C0C0C0"/><w:shd w:fill="c0c0c0"/>'),
    f"<w:moveFrom>{run(' never ')}</w:moveFrom>",
    "<w:del><w:r><w:delText> never </w:delText></w:r></w:del>",
]
PLAIN = ["", "<w:i/>", '<w:strike w:val="0"/>', '<w:rStyle w:val="Aside"/><w:vanish w:val="false"/>']
BLOCKS = [
    "<w:p>{}</w:p>",
    '<w:p><w:pPr><w:numPr><w:ilvl w:val="3"/><w:numId w:val="1"/></w:numPr></w:pPr>{}</w:p>',
    "<w:sdt><w:sdtContent><w:p>{}</w:p></w:sdtContent></w:sdt>",
    "<w:p><w:r><w:pict><w:txbxContent><w:p>{}</w:p></w:txbxContent></w:pict></w:r></w:p>",
    table(["Item", "Discussion"], ["Budget", "<w:dir>{}</w:dir>"]),
    f'<w:p><w:pPr><w:pStyle w:val="Aside"/></w:pPr>{run("It is a draft.")}</w:p><w:p>{{}}</w:p>',
]


@pytest.mark.parametrize("seed", range(30))
def test_every_visible_sentence_comes_once_in_order_and_unchanged(seed):
    texts, body = sentences(rng := random.Random(seed), 12), ""
    for text in texts:
        cuts = [0, *sorted(rng.sample(range(1, len(text)), 3)), len(text)]
        parts = (run(text[start:end], rng.choice(PLAIN)) for start, end in pairwise(cuts))
        block = rng.choice(BLOCKS)
        unseen = [each for each in NOT_SHOWN if "FFFFFF" not in each or block == BLOCKS[0]]
        body += block.format("".join(rng.choice(SHOWN).format(part) + rng.choice(unseen) for part in parts))
    assert read_sentences("a.docx", docx(body, rng.choice(NAMESPACES))) == texts


def math(tag, *parts):
    return f"<m:{tag}>{''.join(each if '<' in each else f'<m:r><m:t>{each}</m:t></m:r>' for each in parts)}</m:{tag}>"


@pytest.mark.parametrize(
    "inside, shown",
    [
        (run("10") + run("-5", '<w:vertAlign w:val="superscript"/>'), "10⁻⁵"),
        (math("oMath", math("f", math("num", "a+b"), math("den", "2"))), "((a+b)/2)"),
        (math("oMath", math("sSup", math("e", "x"), math("sup", "2"))), "x^2"),
        (run("5 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g"), "5 μg"),
        (run("5") + "<w:r><w:noBreakHyphen/></w:r>" + run("9"), "5-9"),
        ("<w:r><w:object/></w:r>", "[…]"),
        ("<w:r><w:pict><w:imagedata/></w:pict></w:r>", "[…]"),
        (mark("begin") + "<w:r><w:instrText>EQ \\f(1,2)</w:instrText></w:r>" + mark("end"), "[…]"),
        (f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click')}</w:sdtContent></w:sdt>", "[…]"),
        (run("10") + run("5", '<w:position w:val="8"/>'), "10⁵"),
        (run("101") + run("2", '<w:vertAlign w:val="subscript"/>'), "101₂"),
    ],
)
def test_what_is_not_plain_text_leaves_no_gap(inside, shown):
    assert read_sentences("a.docx", docx(paragraph("It is ", inside, " or less."))) == [f"It is {shown} or less."]


@pytest.mark.parametrize(
    "option",
    [
        paragraph(f"☐ {CAUSE} It is mended."),
        paragraph('<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>', CAUSE),
        paragraph(
            mark("begin", '<w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData>'), mark("end"), CAUSE
        ),
        paragraph(f"<w:sdt><w:sdtPr><w:checkbox/></w:sdtPr><w:sdtContent>{run('○')}</w:sdtContent></w:sdt>", CAUSE),
        table(["☐", CAUSE]),
    ],
)
def test_an_option_that_is_not_ticked_cannot_be_picked(option):
    assert read_sentences("a.docx", docx(option + paragraph(REMEDY))) == [REMEDY]


@pytest.mark.parametrize("bullet, shown", [("☐", "□ "), ("•", "")])
def test_a_box_that_is_a_lists_bullet_stays_with_its_item(bullet, shown):
    item = '<p><pPr><numPr><numId val="4"/></numPr></pPr><r><t>It was tested.</t></r></p>'
    kind = f'<abstractNum abstractNumId="2"><lvl ilvl="0"><lvlText val="{bullet}"/></lvl></abstractNum>'
    numbering = f'<numbering>{kind}<num numId="4"><abstractNumId val="2"/></num></numbering>'
    content = made.package(f"<document>{item}</document>", numbering=numbering)
    assert read_sentences("a.docx", content) == [f"{shown}It was tested."]


def test_a_cell_comes_with_the_label_that_reverses_it():
    content = docx(table(["Myth", "Fact"], [CAUSE, REMEDY]) + table(["Plan", "Status"], [REMEDY, "Rejected"]))
    found = made.read_document("a.docx", content).sentences
    assert [(*each.lead_in.parts, each.text) for each in found] == [
        ("Myth:", CAUSE),
        ("Fact:", REMEDY),
        ("Rejected:", REMEDY),
    ]


def test_a_tables_style_and_the_default_style_hide_text(monkeypatch):
    styled = table([CAUSE]).replace("<w:tbl>", '<w:tbl><w:tblPr><w:tblStyle w:val="Aside"/></w:tblPr>')
    assert read_sentences("a.docx", docx(styled + paragraph(REMEDY))) == [REMEDY]
    monkeypatch.setitem(
        globals(), "STYLES", STYLES.replace('Id="Draft"', 'Id="Draft" w:type="paragraph" w:default="1"')
    )
    assert read_sentences("a.docx", docx(paragraph(CAUSE, run(REMEDY, '<w:vanish w:val="0"/>')))) == [REMEDY]


def test_a_paragraph_whose_mark_is_deleted_runs_on():
    body = paragraph("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", CAUSE[:30]) + paragraph(CAUSE[30:])
    assert read_sentences("a.docx", docx(body)) == [CAUSE]


def test_the_footnotes_that_are_referred_to_follow_the_body():
    notes = "".join(
        f'<w:footnote w:id="{at}">{paragraph(text)}</w:footnote>' for at, text in enumerate([CAUSE, REMEDY])
    )
    body = paragraph(CAUSE, '<w:r><w:footnoteReference w:id="1"/></w:r>')
    assert read_sentences("a.docx", docx(body, notes=notes)) == [CAUSE, REMEDY]


def test_what_is_not_read_is_named():
    with Watch() as watch:
        read_sentences("a.docx", docx(paragraph(CAUSE) + "<w:altChunk/>"))
    assert watch.warnings == ["a.docx has embedded documents, which are not read."]


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 5,000,000 characters"):
        read_sentences("a.docx", docx(paragraph("x" * 5_000_001)))
