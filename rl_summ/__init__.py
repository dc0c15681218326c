"""Small, fast summarizers trained with reinforcement learning.

The public interface is what this module, `rl_summ.rllib` and `rl_summ.integrations` export, the two Gymnasium envs, the
command line and the settings. Every other module is private.
"""

from typing import TYPE_CHECKING, Any

from rl_summ.common.errors import InputError

if TYPE_CHECKING:
    from rl_summ.inference.summarizer import Summarizer, Summary, SummarySentence

__all__ = ["InputError", "Summarizer", "Summary", "SummarySentence"]


def __getattr__(name: str) -> Any:
    # Deferred, so that commands which need no model do not wait for torch.
    if name in __all__:
        from rl_summ.inference import summarizer

        return getattr(summarizer, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
