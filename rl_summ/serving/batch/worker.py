"""The process that turns a batch job's shards into parts."""

from rl_summ import Summarizer
from rl_summ.common.errors import InputError
from rl_summ.data.request import Request
from rl_summ.inference.inputs import json_line, texts_of
from rl_summ.io.documents import Input, read_file
from rl_summ.io.files import naming
from rl_summ.io.formats import string_reader
from rl_summ.serving.batch.output import Part
from rl_summ.serving.batch.shards import Cell, Item, Shard
from rl_summ.serving.outcomes import describe, outcomes
from rl_summ.store.model_folder import StoredModel


class ShardSummarizer:
    def __init__(self, model: StoredModel, request: Request, with_document: bool) -> None:
        """It is sent the model, as it may share no disk with the command."""
        self._summarizer, self._request, self._with_document = Summarizer(model), request, with_document

    def part_of(self, shard: Shard) -> Part:
        inputs = [_extracted(item) for item in shard.items]
        rows = [
            {"id": each.id, "error": describe(outcome)}
            if isinstance(outcome, Exception)
            else json_line(each, outcome, self._with_document)
            for each, outcome in zip(inputs, outcomes(self._summarizer, [(each, self._request) for each in inputs]))
        ]
        return Part.of(shard.name, rows, self._with_document)


def _extracted(item: Item) -> Input:
    id = item.row.id if isinstance(item, Cell) else item.name
    try:
        if not isinstance(item, Cell):
            return next(read_file(item))
        with naming(f"Document {id}"):
            extract = string_reader(item.format)
            if item.row.passages:
                return item.row._replace(passages=tuple(extract(each.text) for each in texts_of(item.row)))
            text, is_markdown = extract(item.row.text)
        return item.row._replace(text=text, is_markdown=is_markdown)
    except Exception as error:
        return Input(id, "", problem=InputError(describe(error)))
