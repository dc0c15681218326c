"""From the body of an HTTP request to a job, or to the cause of its refusal."""

import json
from collections.abc import AsyncGenerator
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from pydantic import ValidationError
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_REQUEST_BYTES
from rl_summ.serving.http.messages import HttpRequest, Options, Text, Upload

Asked = TypeVar("Asked", bound=Options)

# Many clients send the whole body before they read the answer, and would see only a broken connection.
_MOST_BYTES_DISCARDED = 4 * MAX_REQUEST_BYTES
_USAGE = 'Send JSON such as {"text": "..."}, or multipart/form-data with a `file`.'
_PROBLEMS_SHOWN = 3


async def read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The request is larger than the limit of {MAX_REQUEST_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > _MOST_BYTES_DISCARDED:
        raise too_large
    pieces, size = [], 0
    async for piece in request.stream():
        size += len(piece)
        if size <= MAX_REQUEST_BYTES:
            pieces.append(piece)
        elif size > _MOST_BYTES_DISCARDED:
            break
    if size > MAX_REQUEST_BYTES:
        raise too_large
    return b"".join(pieces)


async def job_of(body: bytes, request: Request) -> HttpRequest:
    if request.query_params:
        raise HTTPException(422, "Options go in the body, not in the URL.")
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await _from_form(body, request.headers)
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}. {_USAGE}") from error
    if not isinstance(fields, dict):
        raise HTTPException(422, f"The body is not a JSON object. {_USAGE}")
    text = _checked(Text, fields, strict=True)
    return HttpRequest(text.id, text)


async def _from_form(body: bytes, headers: Headers) -> HttpRequest:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    parser = MultiPartParser(headers, stream(), max_files=1, max_part_size=MAX_REQUEST_BYTES)
    parser.spool_max_size = MAX_REQUEST_BYTES  # A user's document never goes to disk.
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"The form cannot be read: {getattr(error, 'message', error)}") from error
    # A form sends the fields that were left empty too.
    fields: dict[str, Any] = {name: value for name, value in form.items() if value != ""}
    if "text" in fields and "file" not in fields:
        text = _checked(Text, fields)
        return HttpRequest(text.id, text)
    if not isinstance(file := fields.get("file"), UploadFile):
        raise HTTPException(422, "The form has no file in a field named `file`.")
    return HttpRequest(file.filename or "file", _checked(Upload, fields | {"file": await file.read()}))


def _checked(kind: type[Asked], fields: dict[str, Any], strict: bool = False) -> Asked:
    try:
        asked = kind.model_validate(fields, strict=strict)
        asked.request()
    except ValidationError as error:
        problems = [
            f"There is no option {str(each['loc'][0])[:50]!r}; there are {', '.join(kind.model_fields)}."
            if each["type"] == "extra_forbidden"
            else f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}."
            for each in error.errors()[:_PROBLEMS_SHOWN]
        ]
        raise HTTPException(422, " ".join(problems)) from error
    except InputError as error:
        raise HTTPException(422, str(error)) from error
    return asked
