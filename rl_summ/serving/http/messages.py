"""What the service is asked and what it answers. The API's docs are made from these."""

from dataclasses import fields
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, create_model

from rl_summ.data.request import MEANINGS, Request

_OF_A_REQUEST: dict[str, Any] = {
    each.name: (each.type, Field(each.default, description=MEANINGS[each.name])) for each in fields(Request)
}


class Options(create_model("Request", **_OF_A_REQUEST)):  # type: ignore[misc]
    model_config = ConfigDict(extra="forbid")

    format: str | None = Field(None, description="text, markdown, html or eml; for a file, any known extension.")
    document: bool = Field(False, description="Add `document`, the extracted text that offsets index.")
    marks: bool = Field(False, description="Add `cuts` to each sentence.")

    def request(self) -> Request:
        return Request(**{name: getattr(self, name) for name in _OF_A_REQUEST})


class Text(Options):
    text: str = Field(description="The document.")
    id: str = Field("text", min_length=1, description="Given back in the answer.")


class Upload(Options):
    file: bytes = Field(description="A document or a table.", json_schema_extra={"format": "binary"}, repr=False)
    encoding: str | None = Field(None, description="Of a text file, such as cp1252. Default: UTF-8.")
    text_column: str | None = Field(None, description="Of a table. Default: found by its usual names.")


class Sentence(BaseModel):
    text: str
    action: Literal["copy", "rewrite"]
    start: int = Field(description="Where its source sentence is in the document, in Unicode characters.")
    end: int
    score: float = Field(description="From 0 to 1. It ranks one summary's sentences.")
    section: str | None = Field(None, description="The nearest heading above it.")
    page: int | None = Field(None, description="Of a PDF, from 1.")
    cuts: list[tuple[int, int]] | None = Field(None, description="The start and end of each stretch that it drops.")


class Answer(BaseModel):
    id: str
    summary: str = Field(description="One sentence a line.")
    sentences: list[Sentence]
    document: str | None = None


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")


class HttpRequest(NamedTuple):
    """One request, on its way to a replica."""

    name: str
    asked: Text | Upload


class Reply(NamedTuple):
    status: int
    body: str
    """Without a status of 200, the cause."""
    media_type: str = "application/json"
