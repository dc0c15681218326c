"""Makes rl_summ/text/public_vocabulary.safetensors: python -m scripts.public_vocabulary SOURCE...

Each word piece of a small sentence encoder is encoded alone, centred, reduced by PCA and stored as bytes. The sources,
which must be public, give the order and the idf, and the common words that the encoder would split.
Stored models depend on the released file, so never replace it: a new one needs a new number.
"""

import math
import sys
from collections import Counter
from itertools import islice

import numpy as np
import torch
from safetensors.numpy import save_file
from transformers import AutoModel, AutoTokenizer

from rl_summ.common.iterables import chunks
from rl_summ.io.sources import open_source
from rl_summ.text.public_vocabulary import FILE, WIDTH
from rl_summ.text.tokens import tokenize
from rl_summ.text.vocabulary import END, FIRST_WORD, RESERVED, unknown_kind

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DOCUMENTS_A_SOURCE = 12_000
OPENING_CHARS = 6_000
FEWEST_DOCUMENTS = 25


@torch.inference_mode()
def encode(words: list[str], tokenizer: AutoTokenizer) -> np.ndarray:
    model, known, vectors = AutoModel.from_pretrained(ENCODER).eval(), tokenizer.get_vocab(), []
    for group in chunks(words, 512):
        pieces = [
            [known[word]] if word in known else tokenizer.encode(word, add_special_tokens=False) for word in group
        ]
        rows = [[tokenizer.cls_token_id, *each, tokenizer.sep_token_id] for each in pieces]
        batch = tokenizer.pad({"input_ids": rows}, return_tensors="pt")
        mask = batch["attention_mask"][..., None]
        vectors.append(((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).numpy())
    return np.concatenate(vectors)


def main(sources: list[str]) -> None:
    tokenizer, counts, documents = AutoTokenizer.from_pretrained(ENCODER), Counter[str](), 0
    for source in sources:
        for row in islice(open_source(source).rows("train"), DOCUMENTS_A_SOURCE):
            counts.update(set(tokenize(row.text[:OPENING_CHARS])))
            documents += 1
    pieces = {piece for piece in tokenizer.get_vocab() if not (piece.startswith("[") and len(piece) > 1)}
    common = {word for word, count in counts.items() if count >= FEWEST_DOCUMENTS and not word[0].isdigit()}
    for word, count in list(counts.items()):
        if word not in pieces and word not in common:
            counts.update({piece: count for piece in tokenizer.tokenize(word) if piece.startswith("##")})
    words = sorted(pieces | common, key=lambda word: (word.startswith("##"), -counts[word], word))

    vectors = encode(words, tokenizer)
    vectors -= vectors.mean(0)
    spreads, axes = np.linalg.eigh(np.cov(vectors.T))
    vectors = vectors @ axes[:, ::-1][:, :WIDTH]
    kinds = np.array([unknown_kind(word) for word in words])
    unknown = [vectors[kinds == kind].mean(0) for kind in RESERVED[END + 1 :]]
    vectors = np.vstack([np.zeros((END + 1, WIDTH)), unknown, vectors])
    idf = [1.0] * FIRST_WORD + [1 - math.log(min(max(counts[word], 1), documents), documents) for word in words]
    arrays = {
        "words": np.frombuffer("\n".join([*RESERVED, *words]).encode(), np.uint8),
        "idf": np.array(idf, np.float16),
        "vectors": np.ascontiguousarray((vectors / vectors.std() * 20).round().clip(-127, 127), np.int8),
    }
    save_file(arrays, FILE)
    print(f"{len(idf):,} words, {spreads[-WIDTH:].sum() / spreads.sum():.0%} of the variance")


if __name__ == "__main__":
    main(sys.argv[1:])
