"""What gets compared: the baselines and the models."""

from collections.abc import Mapping, Sequence

from rl_summ.data.example import Example
from rl_summ.data.labels import greedy_oracle
from rl_summ.evaluation.documents import Document
from rl_summ.inference.summarizer import Summarizer, Summary
from rl_summ.policies.networks import Networks
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.text.stems import RougeTokenizer


def lead(document: Document, sentences: int) -> Summary:
    return document.extract(document.spans[:sentences])


def oracle(document: Document, tokenizer: RougeTokenizer) -> Summary:
    """The sentences that training's labels would pick, knowing the reference; in the document's order."""
    sentences = [document.text[start:end] for start, end in document.spans]
    picks, _ = greedy_oracle(Reference(document.reference, tokenizer, HYSUM_WEIGHTS), sentences)
    return document.extract([document.spans[pick] for pick in sorted(picks)])


class Models:
    """Summarizers that split each document once, and encode it once for all that share a vocabulary."""

    def __init__(self, networks: Mapping[str, Networks]) -> None:
        self._groups: dict[tuple[object, ...], dict[str, Networks]] = {}
        for name, each in networks.items():
            data = each.config.data
            versions = (data.tokenizer_version, data.features_version)
            encoding = (each.blueprint.vocabulary.to_json(), data.max_tokens, versions)
            self._groups.setdefault(encoding, {})[name] = each

    def summarize(self, documents: Sequence[Document]) -> dict[str, list[Summary]]:
        by_text = {document.text: document for document in documents}
        summaries = {}
        for group in self._groups.values():
            examples: dict[str, Example] = {}
            for name, networks in group.items():
                summarizer = _SharingSummarizer(networks, by_text, examples)
                summaries[name] = summarizer.summarize_many([document.text for document in documents])
        return summaries


class _SharingSummarizer(Summarizer):
    def __init__(self, networks: Networks, documents: Mapping[str, Document], examples: dict[str, Example]) -> None:
        super().__init__(networks)
        self._documents, self._examples = documents, examples

    def _read(self, text: str) -> Example | None:
        spans = self._documents[text].spans
        if len(spans) > self._networks.config.data.max_sentences:  # Each model makes its own shortlist.
            return super()._read(text)
        if text not in self._examples:
            self._examples[text] = self._encode(text, spans)
        return self._examples[text]
