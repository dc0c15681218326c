"""An e-mail's subject and all the text that a mail program shows, through the standard library."""

import quopri
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import cast

from rl_summ.common.errors import InputError
from rl_summ.io.extracted import Extracted
from rl_summ.io.files import File, naming
from rl_summ.io.readers.html import parse_html
from rl_summ.io.readers.text import decoded
from rl_summ.io.watch import warn
from rl_summ.text.markup import escaped
from rl_summ.text.sentences import one_line

_ENCRYPTED = "the e-mail is encrypted. Save a decrypted copy."
_TRANSFER = "content-transfer-encoding"
_SOFT_BREAK = re.compile(rb"=[ \t]*(?:\r\n?|\n|\Z)")
_FLOWED = re.compile(r"^(>*+).*(?:(?<= )(?<!-- )\n\1(?!>|-- $).+)+", re.MULTILINE)


def read_email(file: File) -> Extracted:
    content = file.read_bytes()
    file.refuse_unless_text(content[:4096].replace(b"\r", b"").partition(b"\n\n")[0])
    with naming(file.name):
        document, unread = _extract(content, file.encoding)
    if unread:
        warn(f"{file.name} has attachments, which are not read: {', '.join(unread)}.")
    return document


def parse_email(text: str) -> Extracted:
    return _extract(text.encode(errors="replace"), None, is_decoded=True)[0]


def _extract(content: bytes, encoding: str | None, is_decoded: bool = False) -> tuple[Extracted, list[str]]:
    try:
        message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
        found = list(_shown(message, encoding, is_decoded))
        subject = _subject(message)
    except (RecursionError, IndexError) as error:
        raise InputError("the e-mail is malformed or nested too deeply.") from error
    texts = [each for each in found if isinstance(each, Extracted)]
    if not texts:
        is_encrypted = any(map(_is_smime, message.walk()))
        raise InputError(_ENCRYPTED if is_encrypted else "the e-mail has no text, only attachments.")
    is_markdown = any(each.is_markdown for each in texts)
    body = "\n\n".join(escaped(text) if is_markdown and not is_marked else text for text, is_marked in texts)
    title = f"{subject}\n{'=' * max(len(subject), 3)}\n\n" if subject else ""  # A heading in plain text and Markdown.
    return Extracted(title + body, is_markdown), [each for each in found if isinstance(each, str)]


def _subject(message: Message) -> str:
    """The standard library knows fewer charset labels than mail programs use."""
    raw = next((value for name, value in message.raw_items() if name.lower() == "subject"), "")
    try:
        words = decode_header(one_line(raw)) if raw.isascii() and "=?" in raw else []
        subject = "".join(decoded(word, "", None, label) if isinstance(word, bytes) else word for word, label in words)
    except (InputError, HeaderParseError):
        subject = ""
    return one_line(subject or str(message["subject"] or ""))


def _shown(part: Message, encoding: str | None, is_decoded: bool) -> Iterator[Extracted | str]:
    """Its texts, and the names of the parts that are not read."""
    kind, is_attached = part.get_content_type(), part.get_content_disposition() == "attachment"
    children: list[Message] = part.get_payload() if part.is_multipart() else []  # type: ignore[assignment]
    if kind == "multipart/encrypted":
        raise InputError(_ENCRYPTED)
    if kind == "multipart/alternative":  # The last is the richest. The plain one cannot strike out or raise text.
        versions = (list(_shown(child, encoding, is_decoded)) for child in reversed(children))
        yield from next((v for v in versions if any(isinstance(e, Extracted) and e.text.strip() for e in v)), ())
    elif children and not (is_attached and kind.startswith("message/")):
        if kind == "message/rfc822":
            yield Extracted("---------- Forwarded message ----------")
        for child in children[:1] if kind == "multipart/signed" else children:
            yield from _shown(child, encoding, is_decoded)
    elif _is_smime(part) and (signed := _signed_message(part)) is not None:
        yield from _shown(signed, encoding, False)
    elif kind in ("text/plain", "text/html", "text/markdown") and not is_attached:
        # In a string, only base64 and quoted-printable still hide bytes of the declared character set.
        is_hidden = _transfer_encoding(part) in ("base64", "quoted-printable")
        yield _text(part, "utf-8" if is_decoded and not is_hidden else encoding)
    elif is_attached or not part["content-id"]:  # Not the pictures that the HTML places itself.
        yield one_line(part.get_filename() or kind)


def _is_smime(part: Message) -> bool:
    return part.get_content_type().endswith("pkcs7-mime") or (part.get_filename() or "").lower() == "smime.p7m"


def _signed_message(part: Message) -> Message | None:
    """S/MIME can wrap a message in its signature, without encrypting it. The signature is not checked."""
    from asn1crypto.cms import ContentInfo

    try:
        content = ContentInfo.load(_payload(part))["content"]["encap_content_info"]["content"].native
        message = message_from_bytes(content, policy=policy.default)
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
    is_attachment = part.get_filename("smime.p7m").lower() != "smime.p7m"  # A signed file, such as invoice.pdf.p7m.
    return None if is_attachment and not message["content-type"] else message


def _transfer_encoding(part: Message) -> str:
    return getattr(part[_TRANSFER], "cte", "7bit")


def _payload(part: Message) -> bytes:
    """RFC 2045 allows spaces after the encoding's name and after a soft line break. `get_payload` misreads both."""
    name = _transfer_encoding(part)
    del part[_TRANSFER]
    if name == "quoted-printable":
        return quopri.decodestring(_SOFT_BREAK.sub(b"=\n", cast(bytes, part.get_payload(decode=True))))
    part[_TRANSFER] = name
    return cast(bytes, part.get_payload(decode=True))


def _text(part: Message, encoding: str | None) -> Extracted:
    text = decoded(_payload(part), "the e-mail", encoding, part.get_content_charset()).replace("\r\n", "\n")
    if text.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise InputError(_ENCRYPTED)
    if part.get_content_subtype() == "html":
        return parse_html(text, is_all_content=True)
    if str(part.get_param("format")).lower() == "flowed":  # RFC 3676. With DelSp, a break may be inside a word.
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = _FLOWED.sub(lambda lines: re.sub(r" \n>* ?", joint, lines[0]), text)
    return Extracted(text, part.get_content_subtype() == "markdown")
