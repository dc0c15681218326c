"""A teacher that runs a `transformers` encoder-decoder model, by default one that was trained on English news.

rl-summ train hysum --data DOCUMENTS --out runs/taught data.teacher=examples/transformers_teacher.py:summarize
"""

from functools import cache
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

_MOST_TOKENS_READ = 1024


def summarize(document: str, model: str = "facebook/bart-large-cnn", prefix: str = "", max_tokens: str = "142") -> str:
    """Reads only the start of a long document. T5 models want the prefix "summarize: "."""
    tokenizer, network = _load(model)
    length = min(tokenizer.model_max_length, _MOST_TOKENS_READ)
    inputs = tokenizer(prefix + document, truncation=True, max_length=length, return_tensors="pt").to(network.device)
    # A model's own minimum length would make it pad a short document's summary with things that it makes up.
    [tokens] = network.generate(**inputs, max_length=int(max_tokens), min_length=0, do_sample=False)
    return str(tokenizer.decode(tokens, skip_special_tokens=True))


@cache
def _load(model: str) -> tuple[Any, Any]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return AutoTokenizer.from_pretrained(model), AutoModelForSeq2SeqLM.from_pretrained(model).to(device).eval()
