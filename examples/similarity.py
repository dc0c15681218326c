"""A reward that scores a whole batch and keeps a model: how close a summary's embedding is to its document's.

rl-summ train adapt --data DOCUMENTS --out runs/similar rewards.similarity.function=examples/similarity.py:Similarity
"""

from collections import OrderedDict

import torch
from transformers import AutoModel, AutoTokenizer

DOCUMENTS_REMEMBERED = 20_000
TEXTS_AT_ONCE = 16


class Similarity:
    """Each runner makes one. The encoder reads the first 256 word pieces of a text."""

    model = "sentence-transformers/all-MiniLM-L6-v2"

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(self.model)
        self.encoder = AutoModel.from_pretrained(self.model).eval()
        self.documents: OrderedDict[int, torch.Tensor] = OrderedDict()

    def score_batch(self, summaries: list[str], documents: list[str], references: list[str]) -> torch.Tensor:
        """A document comes once for each of its summaries, and again in every epoch, so its vector is kept."""
        new = [text for text in dict.fromkeys(documents) if hash(text) not in self.documents]
        self.documents.update(zip(map(hash, new), self.embed(new)))
        wanted = torch.stack([self.documents[hash(text)] for text in documents])
        while len(self.documents) > DOCUMENTS_REMEMBERED:
            self.documents.popitem(last=False)
        # A document's summaries share most of their sentences, so each sentence is read once.
        lines = [summary.split("\n") for summary in summaries]
        distinct = list(dict.fromkeys(line for own in lines for line in own))
        vectors = dict(zip(distinct, self.embed(distinct)))
        written = torch.stack([sum(len(line) * vectors[line] for line in own) for own in lines])
        return torch.cosine_similarity(written, wanted)

    @torch.inference_mode()
    def embed(self, texts: list[str]) -> list[torch.Tensor]:
        """The mean of each text's word pieces. Texts of like length go together, which saves on padding."""
        by_length, vectors = sorted(texts, key=len), {}
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = by_length[start : start + TEXTS_AT_ONCE]
            inputs = self.tokenizer(some, padding=True, truncation=True, max_length=256, return_tensors="pt")
            mask = inputs["attention_mask"][..., None]
            vectors.update(zip(some, (self.encoder(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)))
        return [vectors[text] for text in texts]
