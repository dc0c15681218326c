"""Training's rewards as measures of any system's summaries."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rl_summ.common.errors import InputError
from rl_summ.config.schema import Config
from rl_summ.evaluation.measures import Output
from rl_summ.rewards.coherence import PairScorer
from rl_summ.rewards.protocol import Candidate, Term, score_terms
from rl_summ.rewards.terms import REFERENCE_FREE, stepwise_terms
from rl_summ.rewards.user import load_reward
from rl_summ.text.stems import RougeTokenizer

_IN_PLACE_OF_ROUGE = ("coverage", "redundancy")
_NEEDS = {
    "rouge": "summaries in the data",
    "worker": "summaries in the data, and a model that can rewrite",
}


class RewardMeasures(NamedTuple):
    terms: list[Term]
    target_words: int
    tokenizer: RougeTokenizer
    has_dependence: bool
    """Whether `coherence` is asked for, and there is no network to judge it. It goes by the picks, not by a text."""

    def add_to(self, outputs: Sequence[Output]) -> None:
        for output in outputs if self.has_dependence else ():
            output.sums["reward/coherence"] = (-output.document.unmet_needs(output.summary), 1)
        if not self.terms:
            return
        candidates = []
        for output in outputs:
            document = output.document
            known = document.content.text, document.sentences, document.reference, document.id
            summary = "\n".join(output.lines)
            candidates.append(Candidate(summary, *known, self.target_words, self.tokenizer, document.columns))
        for name, scores in score_terms(self.terms, candidates).items():
            for output, score in zip(outputs, scores):
                output.sums[f"reward/{name}"] = (score, 1)


def named_terms(
    words: Sequence[str],
    options: Mapping[str, Any],
    config: Config,
    has_references: bool,
    coherence: PairScorer | None,
) -> list[Term]:
    """Each word is a built-in reward's NAME, or NAME=FUNCTION. The keys of `options` are NAME.KEY."""
    own = {word.partition("=")[0]: dict[str, Any]() for word in words if "=" in word}
    for dotted, value in options.items():
        name, _, key = dotted.partition(".")
        if name not in own or not key:
            raise InputError(f"--reward-option takes NAME.KEY=VALUE, for a --reward NAME=FUNCTION, not {dotted!r}.")
        own[name][key] = value
    built_in = {term.name: term.reward for term in stepwise_terms(config, has_references, coherence)} | REFERENCE_FREE
    rewards = {} if has_references else {name: built_in[name] for name in _IN_PLACE_OF_ROUGE}
    for word in words:
        name, _, function = word.partition("=")
        if name and ":" in function:
            rewards[name] = load_reward(name, function, f"--reward {name}", own[name])
        elif word in built_in:
            rewards[word] = built_in[word]
        elif word in _NEEDS:
            raise InputError(f"--reward {word} needs {_NEEDS[word]}.")
        elif word != "coherence":
            names = ", ".join([*_NEEDS, "coherence", *REFERENCE_FREE])
            raise InputError(f"--reward takes NAME=FILE.py:FUNCTION or one of {names}, not {word!r}.")
    return [Term(name, 1, reward) for name, reward in rewards.items()]
