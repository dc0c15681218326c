"""A reward that pays for what a real reader can still answer from the summary.

    rl-summ train questions --data QUESTIONS --out runs/reader \\
        rewards.reader.function=examples/reader.py:Reader rewards.answer.weight=0 rl.select_by=reader

`answers` is a list of texts. `rewards.reader.options.model=NAME` chooses another extractive reader.
"""

import re
from collections import Counter

import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

WINDOW, OVERLAP, LONGEST_ANSWER = 384, 64, 30
"""In tokens."""


class Reader:
    def __init__(self, model: str = "distilbert/distilbert-base-cased-distilled-squad") -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.model = AutoModelForQuestionAnswering.from_pretrained(model).eval()

    def score_batch(
        self,
        summaries: list[str],
        documents: list[str],
        references: list[str],
        query: list[str],
        answers: list[list[str]],
    ) -> list[float]:
        """The F1 of the reader's answer, against the nearest of the row's."""
        found = map(self.answer, query, summaries)
        return [max((f1(guess, each) for each in own or []), default=0) for guess, own in zip(found, answers)]

    @torch.inference_mode()
    def answer(self, question: str, text: str) -> str:
        """The likeliest span of any window."""
        windows = self.tokenizer(
            " ".join(question.split()[:OVERLAP]),
            text,
            truncation="only_second",
            max_length=WINDOW,
            stride=OVERLAP,
            return_overflowing_tokens=True,
        )
        best, answer = -torch.inf, ""
        for number, window in enumerate(windows.encodings):
            names = self.tokenizer.model_input_names
            output = self.model(**{name: torch.tensor([windows[name][number]]) for name in names})
            in_text = torch.tensor([part == 1 for part in window.sequence_ids])
            is_span = (in_text[:, None] & in_text).triu().tril(LONGEST_ANSWER)
            scores = (output.start_logits.T + output.end_logits).masked_fill(~is_span, -torch.inf)
            if scores.max() > best:
                start, end = divmod(int(scores.argmax()), len(scores))
                best, answer = float(scores.max()), text[window.offsets[start][0] : window.offsets[end][1]]
        return answer


def f1(guess: str, answer: str) -> float:
    """Over words, without case, punctuation and articles."""
    one, other = (
        Counter(word for word in re.sub(r"[^\w\s]", "", text.lower()).split() if word not in ("a", "an", "the"))
        for text in (guess, answer)
    )
    return 2 * (one & other).total() / max(one.total() + other.total(), 1)
