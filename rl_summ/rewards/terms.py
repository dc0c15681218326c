"""From the settings to the terms of the manager's reward."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from rl_summ.common.errors import InputError
from rl_summ.config.schema import ROUGE_MEASURES, Config
from rl_summ.config.schema import Reward as RewardSetting
from rl_summ.io.cache import key_of
from rl_summ.io.columns import MissingColumnError
from rl_summ.io.sources import Row, Source
from rl_summ.rewards.answer import Answer
from rl_summ.rewards.coherence import Coherence, PairScorer
from rl_summ.rewards.coverage import Coverage
from rl_summ.rewards.figures import UsualFigures
from rl_summ.rewards.length import Length
from rl_summ.rewards.protocol import ReadsColumns, Reward, Term
from rl_summ.rewards.redundancy import Redundancy
from rl_summ.rewards.rouge import WEIGHTS, Rouge
from rl_summ.rewards.user import UserReward, load_reward
from rl_summ.rewards.worker import WorkerReward
from rl_summ.text.stems import RougeTokenizer

REFERENCE_FREE: dict[str, Reward] = {
    "coverage": Coverage(),
    "redundancy": Redundancy(),
    "length": Length(),
    "answer": Answer(),
}


def summary_terms(settings: Mapping[str, RewardSetting]) -> list[Term]:
    """Those that an episode earns at its end. A user's function goes before a built-in reward of the same name."""

    def reward(name: str, function: str | None, options: Mapping[str, Any]) -> Reward:
        return load_reward(name, function, f"rewards.{name}.function", options) if function else REFERENCE_FREE[name]

    if idle := [name for name, each in settings.items() if each.options and not each.function]:
        raise InputError(f"rewards.{idle[0]}.options: the built-in rewards have no options.")
    own = {name: each for name, each in settings.items() if name != "rouge"}
    return [Term(name, each.weight, reward(name, each.function, each.options)) for name, each in own.items()]


def with_columns(source: Source, terms: Iterable[Term], splits: Iterable[str | None] = (None,)) -> Source:
    """The source, whose rows now hold the columns that the rewards read. `splits` must have them; None is all."""
    wanted = {term.name: term.reward.columns() for term in terms if isinstance(term.reward, ReadsColumns)}
    needed = [(reward, name) for reward, columns in wanted.items() for name in columns if columns[name]]
    for split, (reward, name) in product(splits, needed):
        if lack := source.lacking(name, split):
            place, names = lack
            raise MissingColumnError(
                f"The reward '{reward}' needs the column {name!r}, which {place} lacks. "
                f"Its columns are: {names}." + " Name it with data.query_column or --query-column." * (name == "query")
            )
    return source.showing({name for columns in wanted.values() for name in columns})


def for_collection(terms: Iterable[Term], rows: Iterable[Row], tokenizer: RougeTokenizer) -> list[Term]:
    """Shows `coverage` the documents. They are not read if it is not among the terms."""
    texts = (row.text for row in rows)
    return [
        term._replace(reward=Coverage(UsualFigures.count(texts, tokenizer))) if type(term.reward) is Coverage else term
        for term in terms
    ]


def stepwise_terms(config: Config, has_references: bool, coherence: PairScorer | None) -> list[Term]:
    """The papers' rewards. An episode pays them pick by pick; these score a finished summary."""
    terms = [Term("rouge", config.rouge_weight, Rouge(WEIGHTS[config.task]))] * has_references
    if has_references and config.task == "copy_or_rewrite":
        terms.append(Term("worker", config.worker_reward_weight, WorkerReward()))
    return terms + ([Term("coherence", config.coherence_weight, Coherence(coherence))] if coherence else [])


def code_of(terms: Iterable[Term]) -> dict[str, str]:
    """Identifies what each term computes, wherever its file lies."""
    return {
        name: key_of(*reward.function.content) if isinstance(reward, UserReward) else name for name, _, reward in terms
    }


def check_payable(config: Config) -> None:
    """Not part of `Config`'s own checks, as an exported model leaves its rewards out."""
    weights = _weights(config)
    # Dependence only charges, so alone it asks for nothing.
    if not any(weight for name, weight in weights.items() if name != "coherence" or not config.pays_dependence):
        aside = ", apart from coherence" * config.pays_dependence
        raise InputError(f"Every reward has the weight 0{aside}, so there is nothing to learn. See docs/rewards.md.")
    if not config.data.summaries and (paid := [name for name in ("rouge", "worker") if weights.get(name)]):
        raise InputError(f"data.summaries=false leaves nothing to compare with: set rewards.{paid[0]}.weight=0.")


def check_selectable(config: Config) -> None:
    chosen, weights = config.rl.select_by, _weights(config) | {"total": 1}
    if not config.data.summaries:
        weights = {name: weight for name, weight in weights.items() if name not in ("rouge", "worker")}
    known = [*ROUGE_MEASURES * config.data.summaries, *weights]
    if (name := chosen.removeprefix("reward/")) not in (known if name == chosen else weights):
        raise InputError(f"rl.select_by: this run's validation has {', '.join(known)}, not {chosen!r}.")
    if chosen not in ROUGE_MEASURES and weights[name] < 0:
        raise InputError(f"rl.select_by keeps the highest {name}, but its weight is negative. Select by total.")


def _weights(config: Config) -> dict[str, float]:
    weights = {"rouge": config.rouge_weight}
    if config.task == "copy_or_rewrite":
        weights["worker"] = config.worker_reward_weight
    if config.has_coherence or config.coherence.kind == "dependence":
        weights["coherence"] = config.coherence_weight
    return weights | {name: each.weight for name, each in config.rewards.items()}
