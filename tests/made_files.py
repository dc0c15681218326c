"""Files in each format that is read, made with the libraries that people make them with."""

import io
import zipfile
from email.message import EmailMessage

from rl_summ.io.documents import read_file
from rl_summ.io.files import File
from rl_summ.text.layout.document import Document

CAUSE = "An expired certificate on the payment gateway stopped every card payment for three hours on Tuesday morning."
REMEDY = "Engineers replaced the certificate at noon and added an alert that fires a month before the next one expires."
RULE, ITEM = "Never do any of the following:", "Restart the gateway while payments are queued."

PAGE = f"""<!DOCTYPE html><html><head><title>Status</title><link rel="stylesheet" href="a.css">
<script>var note = "This script runs first. It tracks visits.";</script></head><body>
<div class="cookie-banner"><p>We use cookies to improve your visit, and by staying you accept all of them.</p></div>
<nav><ul><li><a href="/">Home</a></li></ul></nav>
<main><article><h1>Payment outage</h1><h2>Root cause<a class="headerlink" href="#c">¶</a></h2>
<figure><img src="a.png"><figcaption>The gateway seen from the server room.</figcaption></figure>
<p>{CAUSE.replace("expired certificate", '<a href="/c"><b>expired</b> certificate</a>')}
<sup><a href="#n">[1]</a></sup></p>
<pre>The log says so. It is long.</pre>
<table><tr><th>Time</th><th>Event</th></tr><tr><td>09:00</td><td>The first payment failed.</td></tr></table>
<h2>Remedy</h2><p>{REMEDY}</p><p>{RULE}</p><ul><li>{ITEM}</li></ul></article></main>
<div class="sidebar"><p>Readers of this page also enjoyed our long guide to choosing a bank.</p></div>
<footer><p>Our offices are open on weekdays.</p></footer></body></html>"""

MARKDOWN = f"""---
title: The outage. A report.
---
# Payment outage
[![build](https://example.org/b.svg)](https://example.org)

## Root cause
{CAUSE.replace("expired certificate", "[**expired** certificate][c]")}

    The log says so. It is long.

Time | Event
--- | ---
09:00 | The first payment failed.

Remedy
------
{REMEDY}

{RULE}

* {ITEM}

[c]: https://example.org/c "The certificate"
"""

PLAIN = f"""PAYMENT OUTAGE
Version 2, 4 March 2024
Author: Operations

Root cause
{CAUSE}

    $ openssl x509 --dates
    notAfter=Mar 4

Time     Event
09:00    The first payment failed.

Remedy

{REMEDY}

{RULE}
- {ITEM}
"""


def saved(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def docx():
    import docx

    document = docx.Document()
    document.sections[0].footer.paragraphs[0].text = "Our offices are open on weekdays."
    document.add_heading("Payment outage", 0)
    document.add_heading("Root cause", 1)
    paragraph = document.add_paragraph(CAUSE[:3])
    paragraph.add_run(CAUSE[3:]).italic = True
    paragraph.add_run(" It was our bank's fault.").font.strike = True
    for cell, text in zip(document.add_table(2, 2)._cells, ["Time", "Event", "09:00", "The first payment failed."]):
        cell.text = text
    document.add_paragraph().add_run("Remedy").bold = True
    document.add_paragraph(REMEDY)
    document.add_paragraph(RULE)
    document.add_paragraph(ITEM, style="List Bullet")
    return saved(document.save)


def pdf(**options):
    from reportlab import platypus
    from reportlab.lib.styles import getSampleStyleSheet

    styles = getSampleStyleSheet()
    story = [
        platypus.Paragraph("Payment outage", styles["Title"]),
        platypus.Paragraph("Root cause", styles["Heading2"]),
        platypus.Paragraph(CAUSE, styles["BodyText"]),
        platypus.Preformatted("The log says so. It is long.", styles["Code"]),
        platypus.Table([["Time", "Event"], ["09:00", "The first payment failed."]], colWidths=150),
        platypus.PageBreak(),
        platypus.Paragraph("<b>Remedy</b>", styles["BodyText"]),
        platypus.Paragraph(REMEDY, styles["BodyText"]),
        platypus.Paragraph(RULE, styles["BodyText"]),
        platypus.ListFlowable([platypus.Paragraph(ITEM, styles["BodyText"])], bulletType="bullet"),
    ]

    def furnish(canvas, document):
        canvas.setFont("Helvetica", 10)
        canvas.drawString(72, 800, "This report is for staff only.")
        canvas.drawString(280, 40, f"Page {document.page} of 2")

    return saved(lambda out: platypus.SimpleDocTemplate(out, **options).build(story, furnish, furnish))


def drawn_pdf(*pages):
    """A page is its lines, evenly spaced in one font, or None for a picture."""
    from PIL import Image
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(None)
    for lines in pages:
        if lines is None:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
        for index, line in enumerate(lines or ()):
            canvas.drawString(72, 740 - 14 * index, line)
        canvas.showPage()
    return canvas.getpdfdata()


def email(body, subtype="plain", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "ops@example.org", "Payment outage"
    message.set_content(body, subtype, **{"cte": "quoted-printable", **options})
    message.add_attachment("The attached notes are not the message.", filename="notes.txt")
    return message.as_bytes()


def xlsx(**sheets):
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(workbook.save)


def zipped(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return out.getvalue()


def png():
    from PIL import Image

    return saved(lambda out: Image.new("L", (8, 8)).save(out, "png"))


def package(main, **parts):
    """An Office file from the XML of its main part, and of the parts that this links to, by kind."""

    def links(kinds):
        listed = (f'<Relationship Id="{kind}" Type="urn:a/{kind}" Target="/a/{kind}.xml"/>' for kind in kinds)
        return f"<Relationships>{''.join(listed)}</Relationships>"

    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", links(["officeDocument"]))
        archive.writestr("a/_rels/officeDocument.xml.rels", links(parts))
        for kind, content in {"officeDocument": main, **parts}.items():
            archive.writestr(f"a/{kind}.xml", content)
    return out.getvalue()


def sentences(rng, count):
    subjects = ["The board", "A tenant", "Our supplier", "Each driver", "The owner's agent"]
    verbs = ["must pay", "will not get", "has claimed", "never owed", "was refused"]
    ends = ["for the roof", "in March", "unless the lease (as signed) ends", "after the long and costly inquiry"]
    amounts = rng.sample(range(1, 99_999), count)
    return [f"{rng.choice(subjects)} {rng.choice(verbs)} ${amount:,} {rng.choice(ends)}." for amount in amounts]


def read_document(name, content):
    [found] = read_file(File(name, name, name, content=content))
    return Document(found.text, found.is_markdown)


def read_sentences(name, content):
    return [" ".join(each.text.split()) for each in read_document(name, content).sentences]
