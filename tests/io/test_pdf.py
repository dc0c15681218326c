"""A PDF is read as it is seen."""

import random
import textwrap

import pytest
from made_files import CAUSE, REMEDY, read_sentences, sentences
from reportlab.pdfgen.canvas import Canvas

from rl_summ.io.documents import read_file
from rl_summ.io.files import File
from rl_summ.io.watch import Watch


def drawn(*pages):
    """A page is a function that draws on it."""
    canvas = Canvas(None)
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    return canvas.getpdfdata()


def laid_out(rng, texts):
    """Wrapped over columns and pages, which are turned or shifted, with furniture and text that is struck or unseen."""
    canvas, size, columns = Canvas(None), rng.choice([9, 10, 11]), rng.choice([1, 1, 2])
    font, leading = rng.choice(["Helvetica", "Times-Roman"]), size * rng.choice([1.2, 1.5, 2])
    turn, shift, is_numbered = rng.choice([0, 90, 180, 270]), rng.choice([0, 900]), columns == 1 and rng.random() < 0.4
    lines = []
    for at in range(0, len(texts), 3):
        lines += [*textwrap.wrap(" ".join(texts[at : at + 3]), 80 // columns), ""]
    rows, foot = rng.randint(8, 14), rng.choice([8, 13])
    for page, first in enumerate(range(0, len(lines), rows * columns), 1):
        canvas.setPageRotation(rng.choice([0, turn]))
        canvas.setPageSize((2000, 2000))
        canvas.setCropBox((shift, shift, shift + 600, shift + 600))
        canvas.translate(shift + 300, shift + 300)
        canvas.rotate(turn)
        canvas.translate(-300, -300)
        canvas.setFont(font, foot)
        canvas.drawString(72, 25, f"Harbour review, page {page}")
        canvas.setFont(font, size)
        for at, line in enumerate(lines[first : first + rows * columns]):
            left, base = 72 + 250 * (at // rows), 500 - leading * (at % rows)
            if is_numbered:
                canvas.drawRightString(60, base, str(first + at + 1))
            canvas.drawString(left, base, line)
            if line.endswith(".") and len(line) < 20:
                start = left + canvas.stringWidth(f"{line} ")
                canvas.drawString(start, base, "Not so.")
                canvas.line(start, base + size / 3, start + canvas.stringWidth("Not so."), base + size / 3)
            elif rng.random() < 0.2:
                canvas.line(left, base - 1.5, left + 90, base - 1.5)  # An underline.
        canvas.drawString(72, 640, "This lies outside the page.")
        canvas.saveState()
        canvas.rotate(45)
        canvas.drawString(400, 0, "DRAFT COPY")
        canvas.restoreState()
        canvas.setFillGray(1)
        canvas.drawString(72, 120, "This is white on white.")
        canvas.showPage()
    return canvas.getpdfdata()


@pytest.mark.parametrize("seed", range(30))
def test_every_visible_sentence_comes_once_in_order_and_unchanged(seed):
    texts = sentences(rng := random.Random(seed), 36)
    with Watch() as watch:
        assert read_sentences("a.pdf", laid_out(rng, texts)) == texts
    assert "invisible words on pages, which are not read: 1" in watch.warnings[0]


@pytest.mark.parametrize(
    "marked, expected",
    [
        ("It held 10<super>5</super> germs.", "It held 10⁵ germs."),
        ("It is under (10<super>-3</super>), or 2 m<super>2</super>.", "It is under (10⁻³), or 2 m²."),
        ("It grows as x<super>n</super>, like CO<sub>2</sub> did.", "It grows as x^n, like CO2 did."),
        ("It opens on the 21<super>st</super> of May.", "It opens on the 21st of May."),
        ("The fee is <strike>$100</strike>$250 a <u>year</u>.", "The fee is $250 a year."),
        ("The fee is <strike>not at all or hardly ever</strike> due.", "The fee is due."),
        ('The fee is <font backColor="yellow">not</font> due.', "The fee is not due."),
        ('The fee is <font color="white" backColor="navy">not</font> due.', "The fee is not due."),
    ],
)
def test_marks_inside_a_line(marked, expected):
    from reportlab.platypus import Paragraph

    def draw(canvas):
        (paragraph := Paragraph(marked)).wrap(400, 100)
        paragraph.drawOn(canvas, 72, 600)

    assert read_sentences("a.pdf", drawn(draw)) == [expected]


def test_what_a_bar_covers_is_not_read():
    def draw(canvas):
        canvas.drawString(72, 700, CAUSE)
        canvas.drawString(72, 660, "The informer is the night porter.")
        canvas.rect(70, 656, 200, 14, fill=1)

    assert read_sentences("a.pdf", drawn(draw)) == [CAUSE]


def test_a_form_is_read_with_its_answers_in_their_places():
    def draw(canvas):
        canvas.drawString(72, 700, "The owner must pay")
        canvas.acroForm.textfield(value="$4,200", x=165, y=696, width=60, height=16)
        canvas.drawString(230, 700, "on Monday.")
        for base, is_ticked, option in [(660, False, "The lift is safe."), (640, True, "The lift must be shut.")]:
            canvas.acroForm.checkbox(checked=is_ticked, x=72, y=base - 2, size=12)
            canvas.drawString(90, base, option)

    assert read_sentences("a.pdf", drawn(draw)) == ["The owner must pay $4,200 on Monday.", "☒ The lift must be shut."]


def test_small_print_is_kept_without_breaking_the_sentence_that_crosses_the_page():
    def first(canvas):
        canvas.drawString(72, 700, REMEDY)
        canvas.drawString(72, 660, CAUSE[:46])
        canvas.setFontSize(7)
        canvas.drawString(72, 90, "The contract renews itself each year.")

    content = drawn(first, lambda canvas: canvas.drawString(72, 700, CAUSE[46:]))
    assert read_sentences("a.pdf", content) == [REMEDY, "The contract renews itself each year.", CAUSE]


@pytest.mark.parametrize("base", [30, 80, 800])
def test_sentences_that_differ_only_in_their_figures_are_no_running_heads(base):
    def page(number):
        def draw(canvas):
            canvas.drawString(72, 500, CAUSE)
            canvas.drawString(72, base, f"Invoice {number} is overdue.")

        return draw

    found = read_sentences("a.pdf", drawn(*map(page, (1, 2, 3))))
    assert [each for each in found if each != CAUSE] == [f"Invoice {number} is overdue." for number in (1, 2, 3)]


def test_the_numbers_of_a_tables_rows_are_no_line_numbers():
    def draw(canvas):
        canvas.drawString(72, 740, CAUSE)
        for row in range(1, 6):
            canvas.drawString(72, 700 - 14 * row, str(row))
            canvas.drawString(120, 700 - 14 * row, "spare parts for the old pump")

    assert (
        "| 3 | spare parts for the old pump |" in next(read_file(File("a.pdf", "", "a.pdf", content=drawn(draw)))).text
    )


@pytest.mark.parametrize("how", ["one path", "slanted", "black highlight"])
def test_other_ways_to_strike_text(how):
    def draw(canvas):
        canvas.drawString(72, 700, CAUSE)
        path = canvas.beginPath()
        for base in (660, 640):
            if how == "black highlight":
                canvas.rect(70, base - 3, 200, 13, fill=1)
            path.moveTo(72, base + 2)
            path.lineTo(272, base + (5 if how == "slanted" else 2))
            canvas.drawString(72, base, "The informer is the night porter.")
        if how != "black highlight":
            canvas.drawPath(path)

    assert read_sentences("a.pdf", drawn(draw)) == [CAUSE]


def test_chinese_lines_are_joined_without_a_space():
    from reportlab.pdfbase import cidfonts, pdfmetrics

    def draw(canvas):
        pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
        canvas.setFont("STSong-Light", 11)
        for at, line in enumerate(["董事会同意明年春天重", "建港口的围墙。工程需", "要五个月。"]):
            canvas.drawString(72, 700 - 14 * at, line)

    assert read_sentences("a.pdf", drawn(draw)) == ["董事会同意明年春天重建港口的围墙。", "工程需要五个月。"]
