"""What gets compared: the baselines and the models."""

from collections.abc import Mapping, Sequence

from rl_summ.data.labels import greedy_oracle
from rl_summ.data.passages import Passages
from rl_summ.evaluation.documents import Document
from rl_summ.inference.summarizer import Summarizer, Summary
from rl_summ.policies.networks import Networks
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.text.stems import RougeTokenizer


def lead(document: Document, sentences: int) -> Summary:
    return document.extract(range(sentences))


def oracle(document: Document, tokenizer: RougeTokenizer) -> Summary:
    """The sentences that training's labels would pick, knowing the reference; in the document's order."""
    picks, _ = greedy_oracle(Reference(document.reference, tokenizer, HYSUM_WEIGHTS), document.sentences)
    return document.extract(sorted(picks))


def summaries_by(models: Mapping[str, Networks], documents: Sequence[Document]) -> dict[str, list[Summary]]:
    asked = [(Passages([each.content]), each.request) for each in documents]
    return {name: Summarizer(networks)._summarize(asked) for name, networks in models.items()}
