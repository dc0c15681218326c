"""References that a user's function writes. See docs/data.md."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SUMMARY_CHARS
from rl_summ.common.user_code import UserCode
from rl_summ.io.answers import Answers, digest_of
from rl_summ.io.cache import key_of
from rl_summ.io.files import with_unix_line_ends
from rl_summ.io.sources import Row, Skipped, Source

_SHORTEST_KEY = 8


@dataclass(frozen=True)
class Teacher:
    function: UserCode
    options: Mapping[str, str]

    @classmethod
    def find(cls, reference: str, options: Mapping[str, str]) -> Teacher:
        """Does not run its file, which may be slow and is not needed once the answers are cached."""
        try:
            return cls(UserCode.find(reference), options)
        except OSError as error:
            raise InputError(f"Cannot load the teacher {reference}: {error.strerror}.") from error

    @property
    def key(self) -> str:
        return key_of(self.function.content, self.options)

    @property
    def name(self) -> str:
        return PurePath(self.function.location).name + f":{self.function.attribute}"

    def ask(self, row: Row) -> str:
        try:
            function = self.function.load()
        except Exception as error:
            raise InputError(f"Cannot load the teacher {self.function}: {error}") from error
        try:
            answer = function(row.text, **self.options)
            if isinstance(answer, str):
                answer.encode()  # Half a surrogate pair could not be stored.
        except (Exception, SystemExit) as error:
            raise self.failure(row, f"raised {type(error).__name__}: {error}") from error
        if not isinstance(answer, str):
            raise self.failure(row, f"returned {answer!r:.80} instead of a text")
        if len(answer) > MAX_SUMMARY_CHARS:
            raise self.failure(row, f"wrote more than the limit of {MAX_SUMMARY_CHARS:,} characters")
        return with_unix_line_ends(answer).strip()

    def failure(self, row: Row, what: str) -> InputError:
        for name, value in self.options.items():  # A server may quote the key that it refuses.
            what = what.replace(value, f"[{name}]") if len(value) >= _SHORTEST_KEY else what
        return InputError(f"The teacher {self.name}, on document {row.id}, {what.rstrip('.')}.")


class ReferencedSource(Source):
    """Documents with summaries from elsewhere, as ordinary rows. A document whose summary is empty is skipped."""

    def __init__(self, documents: Source, teacher_name: str) -> None:
        self.documents, self.teacher_name, self.has_summaries = documents, teacher_name, True
        self.name, self.splits, self.has_own_splits = documents.name, documents.splits, documents.has_own_splits
        self.location, self.shown = documents.location, documents.shown
        self._declined: dict[Skipped, None] = {}

    def summary_of(self, row: Row) -> str:
        raise NotImplementedError

    def showing(self, columns: Iterable[str]) -> Source:
        other = copy.copy(self)
        other.documents = self.documents.showing(columns)
        other.shown = other.documents.shown
        return other

    def lacking(self, column: str, split: str | None) -> tuple[str, str] | None:
        return self.documents.lacking(column, split)

    def rows(self, split: str | None) -> Iterator[Row]:
        return self._with_summaries(self.documents.rows(split))

    def size(self, split: str | None) -> int:
        return self.documents.size(split)

    @property
    def skipped(self) -> list[Skipped]:
        return [*self.documents.skipped, *self._declined]

    def describe(self) -> str:
        return f"{self.documents.describe()}\n{model_written(self.teacher_name)}"

    def _with_summaries(self, rows: Iterator[Row]) -> Iterator[Row]:
        found = False
        for row in rows:
            if summary := self.summary_of(row):
                found = True
                yield row._replace(summary=summary)
            else:
                self._declined[Skipped("document", row.id, "no summary from the teacher")] = None
        if not found:
            raise InputError(f"The teacher {self.teacher_name} gave only empty summaries. {self.skipped_report()}")


class TaughtSource(ReferencedSource):
    """Asks the teacher about any row that is not cached. Training first fills the cache in parallel."""

    def __init__(self, documents: Source, teacher: Teacher) -> None:
        super().__init__(documents, teacher.name)
        self.teacher, self.answers = teacher, Answers(teacher.key)

    @property
    def fingerprint(self) -> str:
        return key_of(self.documents.fingerprint, self.teacher.key)

    def summary_of(self, row: Row) -> str:
        if (summary := self.answers.get(digest := digest_of(row.text))) is None:
            self.answers.add({digest: (summary := self.teacher.ask(row))})
        return summary


class RememberedSource(ReferencedSource):
    """With the summaries that a run folder kept, by their documents' digests. It runs none of the folder's code."""

    def __init__(self, documents: Source, teacher_name: str, summaries: Mapping[str, str]) -> None:
        super().__init__(documents, teacher_name)
        self._summaries = summaries

    def covers(self, split: str | None) -> bool:
        return all(digest_of(row.text) in self._summaries for row in self.documents.rows(split))

    def summary_of(self, row: Row) -> str:
        return self._summaries[digest_of(row.text)]


def model_written(teacher_name: str | None) -> str:
    return f"The references are model-written, by the teacher {teacher_name}: ROUGE shows agreement with it."
