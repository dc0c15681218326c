"""From the body of an HTTP request to what it asks, or to the cause of its refusal."""

import asyncio
import json
from collections.abc import AsyncGenerator
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from pydantic import ValidationError
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_REQUEST_BYTES, MAX_UPLOADED_ROWS
from rl_summ.serving.http.messages import Options, Text, Upload, UploadedFile
from rl_summ.serving.http.room import Room

Asked = TypeVar("Asked", bound=Options)

SILENT_SECONDS = 20
_FEWEST_BYTES_A_SECOND = 5_000
# Many clients send the whole body before they read the answer, and would see only a broken connection.
_MOST_BYTES_DISCARDED = 4 * MAX_REQUEST_BYTES
_USAGE = 'Send JSON such as {"text": "..."}, or multipart/form-data with a `file`.'
_PROBLEMS_SHOWN = 3


async def read_body(request: Request, room: Room, body: bytearray) -> None:
    too_large = HTTPException(413, f"The request is larger than the limit of {MAX_REQUEST_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > _MOST_BYTES_DISCARDED:
        raise too_large
    pieces = _arriving(request)
    try:
        async for piece in pieces:
            if len(body) + len(piece) > MAX_REQUEST_BYTES:
                raise too_large
            room.add(body, piece)
    except HTTPException:
        room.drop(body)
        async for _ in pieces:
            pass
        raise


async def _arriving(request: Request) -> AsyncGenerator[bytes, None]:
    """Each piece earns a little more time, so that neither silence nor a trickle lasts."""
    stream, now, size = request.stream(), asyncio.get_running_loop().time, 0
    deadline = now() + SILENT_SECONDS
    while size <= _MOST_BYTES_DISCARDED:
        try:
            async with asyncio.timeout_at(deadline):
                piece = await anext(stream)
        except StopAsyncIteration:
            return
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(
                408, "The request stopped arriving, or came too slowly.", {"Connection": "close"}
            ) from None
        deadline = min(deadline + len(piece) / _FEWEST_BYTES_A_SECOND, now() + SILENT_SECONDS)
        size += len(piece)
        yield piece


async def parse_body(request: Request, body: bytearray) -> Text | Upload:
    if request.query_params:
        raise HTTPException(422, "Options go in the body, not in the URL.")
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await _from_form(bytes(body), request.headers)
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}. {_USAGE}") from error
    if not isinstance(fields, dict):
        raise HTTPException(422, f"The body is not a JSON object. {_USAGE}")
    return _checked(Text, fields, strict=True)


async def _from_form(body: bytes, headers: Headers) -> Text | Upload:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    parser = MultiPartParser(headers, stream(), max_files=MAX_UPLOADED_ROWS, max_part_size=MAX_REQUEST_BYTES)
    parser.spool_max_size = MAX_REQUEST_BYTES  # A user's document never goes to disk.
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"The form cannot be read: {getattr(error, 'message', error)}") from error
    # A form sends the fields that were left empty too.
    fields: dict[str, Any] = {name: value for name, value in form.items() if value != ""}
    if "text" in fields and "file" not in fields:
        return _checked(Text, fields)
    files = [each for each in form.getlist("file") if isinstance(each, UploadFile)]
    if not files:
        raise HTTPException(422, "The form has no file in a field named `file`.")
    uploaded = [UploadedFile(each.filename or "file", await each.read()) for each in files]
    return _checked(Upload, fields | {"file": uploaded})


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
