"""An e-mail's subject and body, through the standard library. Attachments are left out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rl_summ.common.errors import InputError
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, explaining_read_errors, naming
from rl_summ.io.not_text import HEAD_BYTES, refuse_unless_text
from rl_summ.io.readers.html import fragment_as_markdown
from rl_summ.text.sentences import one_line

if TYPE_CHECKING:
    from email.message import EmailMessage, MIMEPart

_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read_email(file: File) -> Extracted:
    content = file.read_bytes()
    refuse_unless_text(content[:HEAD_BYTES].partition(b"\n\n")[0], file.name, None)
    with naming(file.name):
        return _extract(content, file.encoding)


def parse_email(text: str) -> Extracted:
    return _extract(text.encode(errors="replace"), None, is_decoded=True)


def _extract(content: bytes, encoding: str | None, is_decoded: bool = False) -> Extracted:
    from email import message_from_bytes, policy

    try:
        message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
        subject = one_line(str(message["subject"] or ""))
        body = _body(message)
    except (RecursionError, IndexError) as error:
        raise InputError("the e-mail is malformed or nested too deeply.") from error
    # In a string, only base64 and quoted-printable still hide bytes of the declared character set.
    if is_decoded and str(body["content-transfer-encoding"]).lower() not in ("base64", "quoted-printable"):
        encoding = "utf-8"
    text = _decoded(body, encoding)
    if text.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise InputError("the e-mail is encrypted. Save a decrypted copy.")
    is_html = body.get_content_subtype() == "html"
    title = f"{subject}\n{'=' * max(len(subject), 3)}\n\n" if subject else ""  # A heading in plain text and Markdown.
    return Extracted(title + (fragment_as_markdown(text) if is_html else text), is_html)


def _body(message: EmailMessage) -> MIMEPart:
    if any(part.get_content_type() in _ENCRYPTED_TYPES for part in message.walk()):
        raise InputError("the e-mail is encrypted. Save a decrypted copy.")
    bodies = [body for kind in ("plain", "html") if (body := message.get_body((kind,)))]
    if not bodies:
        raise InputError("the e-mail has no text, only attachments.")
    # The plain version may be empty, or a mere pointer to the other.
    is_pointer = len(plain := str(bodies[0].get_payload()).strip().lower()) < 300 and (not plain or "html" in plain)
    return bodies[-1] if is_pointer else bodies[0]


def _decoded(body: MIMEPart, encoding: str | None) -> str:
    declared = body.get_content_charset("utf-8")
    encoding = encoding or {"us-ascii": "utf-8", "iso-8859-1": "cp1252"}.get(declared, declared)
    payload = body.get_payload(decode=True)
    with explaining_read_errors("the e-mail", encoding):
        text = (payload if isinstance(payload, bytes) else b"").decode(encoding).replace("\r\n", "\n")
    if str(body.get_param("delsp")).lower() == "yes":  # RFC 3676: such a break may be inside a word.
        return text.replace("\n-- \n", "\n--\n").replace(" \n", "")
    return text
