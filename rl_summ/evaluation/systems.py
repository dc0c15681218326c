"""What gets compared: the baselines and the models."""

from collections.abc import Mapping, Sequence

from rl_summ.data.example import Example
from rl_summ.data.labels import greedy_oracle
from rl_summ.evaluation.documents import Document
from rl_summ.inference.summarizer import Summarizer, Summary
from rl_summ.policies.networks import Networks
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.text.layout.document import Document as Content
from rl_summ.text.stems import RougeTokenizer


def lead(document: Document, sentences: int) -> Summary:
    return document.extract(range(sentences))


def oracle(document: Document, tokenizer: RougeTokenizer) -> Summary:
    """The sentences that training's labels would pick, knowing the reference; in the document's order."""
    picks, _ = greedy_oracle(Reference(document.reference, tokenizer, HYSUM_WEIGHTS), document.sentences)
    return document.extract(sorted(picks))


class Models:
    """Summarizers that split each document once, and encode it once for all that share a vocabulary."""

    def __init__(self, networks: Mapping[str, Networks]) -> None:
        self._groups: dict[tuple[object, ...], dict[str, Networks]] = {}
        for name, each in networks.items():
            data = each.config.data
            encoding = (each.blueprint.vocabulary.to_json(), data.max_tokens)
            self._groups.setdefault(encoding, {})[name] = each

    def summarize(self, documents: Sequence[Document]) -> dict[str, list[Summary]]:
        summaries = {}
        for group in self._groups.values():
            examples: dict[Content, Example] = {}
            for name, networks in group.items():
                summaries[name] = _SharingSummarizer(networks, examples).summarize_all(documents)
        return summaries


class _SharingSummarizer(Summarizer):
    def __init__(self, networks: Networks, examples: dict[Content, Example]) -> None:
        super().__init__(networks)
        self._examples = examples

    def summarize_all(self, documents: Sequence[Document]) -> list[Summary]:
        return self._summarize((document.content, document.request) for document in documents)

    def _read(self, document: Content, max_words: int | None = None) -> Example:
        if len(document.sentences) > self._networks.config.max_sentences:  # Each model makes its own shortlist.
            return super()._read(document)
        if document not in self._examples:
            self._examples[document] = super()._read(document)
        return self._examples[document]
