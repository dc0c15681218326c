"""An e-mail is read as a mail program shows it."""

import base64

import pytest
from asn1crypto import cms

from rl_summ.io.documents import read_documents


@pytest.fixture
def read(save):
    def read(message):
        [found] = read_documents([save("a.eml", message.encode("latin-1"))])
        return str(found.problem or " ".join(found.text.split()))

    return read


def part(kind, content, *headers):
    return "\n".join([f"Content-Type: {kind}", *headers, "", content])


def multipart(kind, *parts):
    return part(f"multipart/{kind}; boundary={kind}", "".join(f"--{kind}\n{p}\n" for p in parts) + f"--{kind}--")


def smime(content, name="smime.p7m"):
    inner = {"content_type": "data", "content": content.encode()}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    encoded = base64.b64encode(cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()).decode()
    headers = "Content-Transfer-Encoding: base64", f"Content-Disposition: attachment; filename={name}"
    return part("application/pkcs7-mime", encoded, *headers)


ONE, TWO = part("text/plain", "One."), part("text/html", "<p>Two.</p>")
PICTURE = part("image/png", "AAAA", "Content-Disposition: inline; filename=roof.png")
NOTES = part("text/plain", "Three.", "Content-Disposition: attachment; filename=notes.txt")


@pytest.mark.parametrize(
    "message, text, unread",
    [
        (multipart("mixed", ONE, PICTURE, TWO, NOTES), "One. Two.", "roof.png, notes.txt"),
        (multipart("mixed", "\nOne.", "\nTwo."), "One. Two.", ""),
        (multipart("alternative", ONE, multipart("mixed", TWO, PICTURE, TWO)), "Two. Two.", "roof.png"),
        (multipart("alternative", ONE, part("text/html", "<img>"), part("text/calendar", "BEGIN")), "One.", ""),
        (multipart("related", TWO, part("image/png", "AAAA", "Content-ID: <logo>")), "Two.", ""),
        (multipart("mixed", ONE, part("message/rfc822", TWO)), "One. ---------- Forwarded message ---------- Two.", ""),
        (part("text/html", "<aside>One.</aside><footer>Two.</footer>"), "One. Two.", ""),
        (multipart("signed", ONE, part("application/pkcs7-signature", "AAAA")), "One.", ""),
        (smime(multipart("mixed", ONE, NOTES)), "One.", "notes.txt"),
        (multipart("mixed", ONE, smime("%PDF-1.4", "bill.pdf.p7m")), "One.", "bill.pdf.p7m"),
        (multipart("mixed", ONE, part("application/pkcs7-mime; name=smime.p7m", "AAAA")), "One.", "smime.p7m"),
        (part("text/plain; format=flowed; delsp=yes", "Un \nsafe: \n> No  \n> more."), "Unsafe: > No more.", ""),
    ],
    ids=range(12),
)
def test_every_part_is_read_or_named(read, capsys, message, text, unread):
    assert read(message) == text
    assert capsys.readouterr().err.partition("not read: ")[2].rstrip(".\n") == unread


@pytest.mark.parametrize(
    "label, content, text",
    [
        ("iso-8859-8-i", b"\xf9\xec\xe5\xed", "שלום"),
        ("ISO-2022-JP", b"\x1b$B-!2q\x1b(B", "①会"),
        ("ks_c_5601-1987", "똠방".encode("cp949"), "똠방"),
        ("us-ascii", "café".encode(), "café"),
        ("us-ascii", b"caf\xe9", "café"),
        ("cp932", "①会".encode("cp932"), "①会"),
        ("iso-2022-kr", "도서관".encode("iso2022_kr"), "도서관"),
        ("iso-8859-1", b"\x805", "€5"),
    ],
)
def test_a_charset_label_means_what_it_does_to_a_mail_program(read, label, content, text):
    subject = f"Subject: Re: =?{label}?B?{base64.b64encode(content).decode()}?="
    message = part(f"text/plain; charset={label}", content.decode("latin-1"), subject)
    assert read(message) == f"Re: {text} {'=' * (4 + len(text))} {text}"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \n", " \t\r\n"])
@pytest.mark.parametrize(
    "name, body",
    [
        ("quoted-printable", "The caf=C3=A9 shut on Tues=\nday.\nIt froze.=\n"),
        ("Quoted-Printable (by the gateway)", "The caf=C3=A9 shut on Tuesday. It froze.\n"),
        ("base64", "VGhlIGNhZsOpIHNodXQgb24g\nVHVlc2RheS4gSXQgZnJvemUu\n"),
    ],
)
def test_an_encoded_body_is_read_however_its_lines_end(read, name, body, end):
    message = part("text/plain; charset=utf-8", body, f"Content-Transfer-Encoding: {name}")
    assert read(message.replace("\n", end).replace(end * 2, end + end.lstrip(" \t"))) == (
        "The café shut on Tuesday. It froze."
    )
