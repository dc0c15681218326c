"""Models beside the baselines, in one pass over a split."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice, product
from statistics import median_low
from typing import Any

from rl_summ.common.console import progress
from rl_summ.common.errors import InputError
from rl_summ.common.iterables import document_batches
from rl_summ.config.schema import Config
from rl_summ.data.labels import greedy_oracle
from rl_summ.data.prepare import opening_of
from rl_summ.data.request import Request
from rl_summ.evaluation.documents import Document
from rl_summ.evaluation.measures import Output, measure
from rl_summ.evaluation.meteor import Meteor
from rl_summ.evaluation.metrics import signature
from rl_summ.evaluation.rewards import RewardMeasures, named_terms
from rl_summ.evaluation.tally import Bootstrap, Tally
from rl_summ.inference.summarizer import Summarizer, Summary
from rl_summ.io.sources import Source
from rl_summ.policies.coherence import CoherenceModel
from rl_summ.policies.networks import Networks
from rl_summ.rewards.rouge import HYSUM_WEIGHTS, Reference
from rl_summ.rewards.terms import for_collection, with_columns
from rl_summ.text.layout.splitting import summary_sentences
from rl_summ.text.stems import RougeTokenizer, choose_tokenizer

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
    wants_unicode = any(each.config.data.rouge_tokenizer == "unicode" for each in models.values())
    tokenizer = choose_tokenizer(samples, "unicode" if wants_unicode else "auto")
    systems = _Systems(models, samples if source.has_summaries else [], tokenizer)
    own_judges = ((name, each.coherence) for name, each in systems.models.items() if each.coherence)
    judge_name, judge = coherence or next(own_judges, (None, None))

    *_, config = Config(), *(each.config for each in models.values())
    terms = named_terms(rewards, reward_options, config, source.has_summaries, judge.score if judge else None)
    terms = for_collection(terms, source.rows(split), tokenizer)
    paid = RewardMeasures(terms, config.target_words, tokenizer, has_dependence="coherence" in rewards and not judge)
    source = with_columns(source, terms, [split])

    tallies = {name: Tally() for name in systems.kinds}
    scored = wordless = 0
    with progress("evaluate", source.size(split)) as advance:
        for rows in document_batches(source.rows(split), lambda row: row.text):
            documents = [document for row in rows if (document := Document.of(row, request)).content.sentences]
            if documents:
                outputs = measure(documents, systems.summaries(documents), tokenizer, judge, meteor)
                paid.add_to([output for own in outputs.values() for output in own])
                for name, own in outputs.items():
                    tallies[name].add(own)
                if on_output:
                    for index, name in product(range(len(documents)), systems.models):
                        on_output(name, outputs[name][index])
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
        "signature": signature(tokenizer, meteor=meteor is not None),
        "coherence_model": judge_name,
        "target_words": config.target_words,
        **systems.figures(tallies, meteor),
    }


class _Systems:
    """What gets compared: the baselines and the models."""

    def __init__(self, models: Mapping[str, Networks], references: Sequence[str], tokenizer: RougeTokenizer) -> None:
        usual_length = median_low(len(summary_sentences(each)) for each in references) if references else 3
        self._leads = {f"lead-{length}": length for length in sorted({3, usual_length})}
        self._has_oracle, self._tokenizer = bool(references), tokenizer
        baselines = dict.fromkeys(self._leads, "lead") | ({"oracle": "oracle"} if references else {})
        # A model's folder may happen to have a baseline's name.
        self.models = {f"./{name}" if name in baselines else name: each for name, each in models.items()}
        self.kinds = baselines | dict.fromkeys(self.models, "model")

    def summaries(self, documents: Sequence[Document]) -> dict[str, list[Summary]]:
        summaries = {name: [each.extract(range(length)) for each in documents] for name, length in self._leads.items()}
        if self._has_oracle:
            summaries["oracle"] = list(map(self._oracle, documents))
        asked = [(each.content, each.request) for each in documents]
        return summaries | {name: Summarizer(networks)._summarize(asked) for name, networks in self.models.items()}

    def _oracle(self, document: Document) -> Summary:
        """The sentences that training's labels would pick, knowing the reference; in the document's order."""
        reference = Reference(document.reference, self._tokenizer, HYSUM_WEIGHTS)
        picks, _ = greedy_oracle(reference, reference.candidates(document.sentences))
        return document.extract(sorted(picks))

    def figures(self, tallies: Mapping[str, Tally], meteor: Meteor | None) -> dict[str, Any]:
        """Each system's own, and each model's differences from the leads and from the first model."""
        bootstrap, names = Bootstrap(tallies), list(self.models)
        systems: dict[str, dict[str, Any]] = {}
        for name, tally in tallies.items():
            systems[name] = {"kind": self.kinds[name], **tally.means(), "intervals": bootstrap.intervals(name)}
            if meteor:
                systems[name]["meteor"] = meteor.corpus_score(tally.meteor_statistics)
        pairs = [(name, baseline) for baseline in self._leads for name in names]
        pairs += [(name, names[0]) for name in names[1:]]
        return {"systems": systems, "differences": [bootstrap.difference(*pair) for pair in pairs]}
