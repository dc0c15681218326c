"""Naming a file that is not what its name says, so that it is refused rather than misread."""

from rl_summ.common.errors import InputError

HEAD_BYTES = 8192
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_CONTROL_BYTES = bytes(range(7))
_TEXT_LIKE = (b"%PDF-", b"{\\rtf")
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_KNOWN = {
    "pdf": "a PDF. Read it with --format pdf",
    "docx": "a Word document. Read it with --format docx",
    "xlsx": "an Excel workbook. Read it with --format xlsx",
    "zip": "a zip archive, as .xlsx and .docx files are. Unpack it, or name its type with --format",
    "rtf": "an RTF document. Save it as .docx or as plain text",
}


def what_it_is(content: bytes) -> str | None:
    """The end of a sentence that begins "It is", from a file's first bytes or all of them."""
    import filetype

    if content.startswith(_OFFICE_CONTAINER):
        if _ENCRYPTED_PACKAGE in content:
            return "an encrypted Office file. Save a copy without the password"
        return "an encrypted Office file, or one of the old formats. Save it as .docx or .xlsx, without a password"
    if content.startswith(b"PAR1"):
        return "a Parquet table. Read it with --format parquet"
    if content.startswith(_WIDE_MARKS) or (kind := filetype.guess(content[:HEAD_BYTES])) is None:
        return None
    if kind.mime.startswith("image/"):
        return f"a {kind.extension.upper()} image. Text in a picture has to be recognized first, with an OCR program"
    return _KNOWN.get(kind.extension, f"a .{kind.extension} file ({kind.mime})")


def refuse_unless_text(head: bytes, name: str, encoding: str | None) -> None:
    """Some formats, and UTF-16, are valid UTF-8 by chance."""
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    is_binary = len(head) / 20 < controls < len(head)
    if (head.startswith(_TEXT_LIKE) or controls) and (kind := what_it_is(head)):
        raise InputError(f"{name} is not text: it is {kind}.")
    if is_binary and not (encoding or "").startswith(("utf-16", "utf-32")):
        wide = "utf-16" if head.startswith(_WIDE_MARKS) else "utf-16-be" if head[0] == 0 else "utf-16-le"
        raise InputError(
            f"{name} is not text, or it is UTF-16: it has NUL or other control bytes. "
            f"Save it as UTF-8, or read it with --encoding {wide}."
        )


def wrong_format(content: bytes, name: str, expected: str, cause: object) -> InputError:
    kind = what_it_is(content)
    if kind and not kind.startswith((expected, "a zip")):
        return InputError(f"Cannot read {name} as {expected}: it is {kind}.")
    return InputError(f"{name} is damaged, cut short or not {expected}: {cause}")
