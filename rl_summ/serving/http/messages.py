"""What the service is asked and what it answers. The API's docs are made from these."""

from dataclasses import fields
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, create_model

from rl_summ.common.errors import InputError
from rl_summ.data.request import MEANINGS, Request

SMALL_BYTES = 100_000
"""Of a request that is quick to summarize."""

_OF_A_REQUEST: dict[str, Any] = {
    each.name: (each.type, Field(each.default, description=MEANINGS[each.name]))
    for each in fields(Request)
    if each.name not in ("max_tokens", "tokenizer")  # A tokenizer is code.
}


class Options(create_model("Request", **_OF_A_REQUEST)):  # type: ignore[misc]
    model_config = ConfigDict(extra="forbid")

    format: str | None = Field(None, description="text, markdown, html or eml; for a file, any known extension.")
    document: bool = Field(False, description="Add `document`, the extracted text that offsets index.")
    marks: bool = Field(False, description="Add `cuts` to each sentence.")
    view: bool = Field(False, description="Add `view`, the source as the page shows it.")

    def request(self) -> Request:
        return Request(**{name: getattr(self, name) for name in _OF_A_REQUEST})


class Text(Options):
    text: str | None = Field(None, description="The document.")
    passages: list[str] | None = Field(None, description="In place of `text`: several, for one summary of them all.")
    id: str = Field("text", min_length=1, description="Given back in the answer.")

    def request(self) -> Request:
        if (self.text is None) == (self.passages is None):
            raise InputError("Give either `text` or `passages`.")
        return super().request()


class UploadedFile(NamedTuple):
    name: str
    content: bytes


class Upload(Options):
    file: Annotated[list[UploadedFile], WithJsonSchema({"type": "string", "format": "binary"})] = Field(
        description="A document or a table. Several fields of this name get one summary together.", repr=False
    )
    encoding: str | None = Field(None, description="Of a text file, such as cp1252. Default: UTF-8.")
    text_column: str | None = Field(None, description="Of a table. Default: found by its usual names.")


class Sentence(BaseModel):
    text: str
    action: Literal["copy", "rewrite"]
    start: int = Field(description="Where its source sentence is in its passage, in Unicode characters.")
    end: int
    score: float = Field(description="From 0 to 1. With a query, the chance that it holds the answer.")
    passage: int = Field(description="Which passage or file it is from, from 0.")
    section: str | None = Field(None, description="The nearest heading above it.")
    page: int | None = Field(None, description="Of a PDF, from 1.")
    cuts: list[tuple[int, int]] | None = Field(None, description="The start and end of each stretch that it drops.")


class Piece(NamedTuple):
    text: str
    sentence: int | None = None
    """The place in `sentences` of the one that comes from it."""
    is_cut: bool = False


class Block(BaseModel):
    kind: str = Field(description="prose, item, heading, table, code or metadata.")
    depth: int = Field(description="How many lists and quotations it is in.")
    rows: list[list[list[Piece]]] = Field(
        description="Rows of cells; only a table or code has several. A piece of a cell is its text, the place in "
        "`sentences` of the sentence that comes from it or null, and whether it was cut."
    )


class View(BaseModel):
    passages: list[list[Block]]
    seems_unanswered: bool = Field(description="Whether nothing seems to answer the query.")


class Answer(BaseModel):
    id: str
    summary: str = Field(description="One sentence a line.")
    sentences: list[Sentence]
    relevance: float | None = Field(None, description="With a query: from 0 to 1, that the text answers it.")
    names: list[str] | None = Field(None, description="With several files: each passage's file or row.")
    error: str | None = Field(None, description="Why a row of a table has an empty summary.")
    warnings: list[str] | None = Field(None, description="What was left out of a file, such as scanned pages.")
    document: str | None = None
    documents: list[str] | None = Field(None, description="In place of `document`, for a list of passages.")
    view: View | None = None


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")


class HttpRequest(NamedTuple):
    """One request, on its way to a replica."""

    asked: Text | Upload
    size: int = 0

    @property
    def goes_alone(self) -> bool:
        """Whether it could hold up a batch. A file's size does not tell how long it takes to read."""
        is_plain = isinstance(self.asked, Text) and self.asked.format in (None, "text", "markdown")
        return self.size > SMALL_BYTES or not is_plain


class Reply(NamedTuple):
    status: int
    body: str
    """Without a status of 200, the cause."""
    media_type: str = "application/json"
