"""`rl-summ score`. It has to start quickly: nothing here may import torch, numba, pandas or the settings."""

import json
from typing import Annotated

import typer

from rl_summ.cli.options import EncodingOption, FormatOption, JsonOption, MeteorOption


def score(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table with the columns prediction and reference.")],
    format: FormatOption = None,
    encoding: EncodingOption = None,
    meteor: MeteorOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score any system's outputs, from 0 to 100. A text has a sentence a line, or is one line, which is split."""
    from rl_summ.evaluation.metrics import TITLES, best_rouge, signature
    from rl_summ.io.predictions import read_predictions
    from rl_summ.text.stems import choose_tokenizer

    predictions, references = read_predictions(file, format, encoding)
    tokenizer = choose_tokenizer(each for own in references for each in own)
    scores = {name: sum(each) / len(each) for name, each in best_rouge(predictions, references, tokenizer).items()}
    if meteor:
        scores["meteor"] = _meteor(predictions, references)
    settings = signature(tokenizer, meteor=meteor)
    if as_json:
        print(json.dumps({**scores, "pairs": len(references), "signature": settings}))
    else:
        print(*(f"{TITLES[name]:8}{value:6.2f}" for name, value in scores.items()), sep="\n")
        print(f"pairs:{len(references)}|{settings}")


def _meteor(predictions: list[str], references: list[list[str]]) -> float:
    from rl_summ.common.console import progress
    from rl_summ.evaluation.meteor import running_meteor

    with running_meteor() as meteor, progress("METEOR", len(references)) as advance:
        statistics = []
        for prediction, own in zip(predictions, references):
            statistics.append(meteor.statistics(prediction, *own))
            advance(1)
        return meteor.corpus_score(statistics)
