"""The Gymnasium envs as `gymnasium.make` builds them, which may name a stored model to play by."""

import os
from typing import Any

from rl_summ.envs.single_agent import CopyOrRewriteEnv, TakeOrSkipEnv
from rl_summ.inference.summarizer import Summarizer


def with_model(model: str | os.PathLike[str] | None = None, **options: Any) -> dict[str, Any]:
    """An env's options, with the model opened, and its coherence network if it was paid one's scores."""
    if model is None:
        return options
    summarizer = Summarizer.load(model)
    config = summarizer._model.config
    judge = {"coherence": summarizer.coherence} if config.has_coherence and config.coherence_weight else {}
    return judge | options | {"model": summarizer._model}


class CopyOrRewrite(CopyOrRewriteEnv):
    def __init__(self, *data: Any, **options: Any) -> None:
        super().__init__(*data, **with_model(**options))


class TakeOrSkip(TakeOrSkipEnv):
    def __init__(self, *data: Any, **options: Any) -> None:
        super().__init__(*data, **with_model(**options))
