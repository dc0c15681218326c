"""Models beside the baselines, in one pass over a split."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from statistics import median_low
from typing import Any

from rl_summ.common.console import progress
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import document_batches
from rl_summ.config.schema import Config
from rl_summ.data.prepare import opening_of
from rl_summ.data.request import Request
from rl_summ.evaluation.documents import Document
from rl_summ.evaluation.measures import Output, measure
from rl_summ.evaluation.meteor import Meteor
from rl_summ.evaluation.metrics import signature
from rl_summ.evaluation.rewards import RewardMeasures, named_terms
from rl_summ.evaluation.systems import lead, oracle, summaries_by
from rl_summ.evaluation.tally import Bootstrap, Tally
from rl_summ.io.sources import Row, Source
from rl_summ.policies.coherence import CoherenceModel
from rl_summ.policies.networks import Networks
from rl_summ.rewards.terms import for_collection, with_columns
from rl_summ.text.layout.splitting import summary_sentences
from rl_summ.text.stems import choose_tokenizer

_MEASURED_ROWS = 2_000


def compare(
    source: Source,
    split: str | None,
    models: Mapping[str, Networks],
    *,
    coherence: tuple[str, CoherenceModel] | None = None,
    meteor: Meteor | None = None,
    rewards: Sequence[str] = (),
    reward_options: Mapping[str, Any] = {},
    on_output: Callable[[str, Output], None] | None = None,
    request: Request | None = None,
) -> dict[str, Any]:
    """The result that docs/evaluation.md describes. Split None is the whole source.

    `coherence` is a judge with its name, in place of the models' own. `rewards` are the words of `--reward`.
    `on_output` sees each summary of each model.
    """
    if meteor and not source.has_summaries:
        raise InputError(f"METEOR needs summaries, and {source.name} is read without any.")
    samples = [row.summary or opening_of(row) for row in islice(source.rows(split), _MEASURED_ROWS)]
    comparison = _Comparison(
        samples, source.rows(split), source.has_summaries, models, coherence, meteor, rewards, reward_options
    )
    source = with_columns(source, comparison.rewards.terms)
    scored = wordless = 0
    with progress("evaluate", source.size(split)) as advance:
        for rows in document_batches(source.rows(split), lambda row: row.text):
            documents = [document for row in rows if (document := Document.of(row, request)).content.sentences]
            for name, output in comparison.add(documents) if documents else []:
                if on_output:
                    on_output(name, output)
            scored += len(documents)
            wordless += len(rows) - len(documents)
            advance(len(rows))
    if not scored:
        raise InputError(f"No text in {source.name} has any words.")
    notes = [
        not source.has_summaries and "No summaries were read, so there is no ROUGE.",
        source.skipped_report(),
        wordless and f"Skipped {wordless:,} row(s) whose text has no words, or only headings, code and tables.",
    ]
    return {
        "data": source.name,
        "split": split,
        **({"teacher": source.teacher_name} if source.teacher_name else {}),
        "documents": scored,
        "skipped": len(source.skipped) + wordless,
        "notes": [note for note in notes if note],
        **comparison.result(),
    }


class _Comparison:
    def __init__(
        self,
        samples: Sequence[str],
        rows: Iterable[Row],
        has_references: bool,
        models: Mapping[str, Networks],
        coherence: tuple[str, CoherenceModel] | None,
        meteor: Meteor | None,
        rewards: Sequence[str],
        reward_options: Mapping[str, Any],
    ) -> None:
        """`samples` are references, or else the documents' openings."""
        wants_unicode = any(each.config.data.rouge_tokenizer == "unicode" for each in models.values())
        self._tokenizer = choose_tokenizer(samples, "unicode" if wants_unicode else "auto")
        usual_length = median_low(len(summary_sentences(each)) for each in samples) if has_references else 3
        self._leads = {f"lead-{length}": length for length in sorted({3, usual_length})}
        baselines = dict.fromkeys(self._leads, "lead") | ({"oracle": "oracle"} if has_references else {})
        # A model's folder may happen to have a baseline's name.
        models = {f"./{name}" if name in baselines else name: each for name, each in models.items()}
        self._kinds = baselines | dict.fromkeys(models, "model")
        self._names, self._models, self._meteor = list(models), models, meteor
        own_coherence = ((name, each.coherence) for name, each in models.items() if each.coherence)
        coherence = coherence or next(own_coherence, None)
        self._coherence_name = coherence[0] if coherence else None
        self._coherence = coherence[1] if coherence else None
        *_, last = Config(), *(each.config for each in models.values())
        scorer = self._coherence.score if self._coherence else None
        terms = named_terms(rewards, reward_options, last, has_references, scorer)
        terms, has_dependence = for_collection(terms, rows, self._tokenizer), "coherence" in rewards and not scorer
        self.rewards = RewardMeasures(terms, last.target_words, self._tokenizer, has_dependence)
        self._tallies = {name: Tally() for name in self._kinds}

    def add(self, documents: Sequence[Document]) -> list[tuple[str, Output]]:
        """Scores a batch, and gives the models' outputs, document by document."""
        summaries = {name: [lead(each, length) for each in documents] for name, length in self._leads.items()}
        if self._kinds.get("oracle") == "oracle":
            summaries["oracle"] = [oracle(each, self._tokenizer) for each in documents]
        summaries |= summaries_by(self._models, documents)
        outputs = measure(documents, summaries, self._tokenizer, self._coherence, self._meteor)
        self.rewards.add_to([output for own in outputs.values() for output in own])
        for name, tally in self._tallies.items():
            tally.add(outputs[name])
        return [(name, outputs[name][index]) for index in range(len(documents)) for name in self._names]

    def result(self) -> dict[str, Any]:
        bootstrap = Bootstrap(self._tallies)
        systems: dict[str, dict[str, Any]] = {}
        for name, tally in self._tallies.items():
            systems[name] = {"kind": self._kinds[name], **tally.means(), "intervals": bootstrap.intervals(name)}
            if self._meteor:
                systems[name]["meteor"] = self._meteor.corpus_score(tally.meteor_statistics)
        pairs = [(name, baseline) for baseline in self._leads for name in self._names]
        pairs += [(name, self._names[0]) for name in self._names[1:]]
        return {
            "signature": signature(self._tokenizer, meteor=self._meteor is not None),
            "coherence_model": self._coherence_name,
            "target_words": self.rewards.target_words,
            "systems": systems,
            "differences": [bootstrap.difference(*pair) for pair in pairs],
        }
