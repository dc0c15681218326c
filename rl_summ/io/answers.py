"""What one teacher has answered so far, in the cache."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from rl_summ.common.errors import InputError
from rl_summ.io.storage import cache_dir, cache_folder

_LOCK_SECONDS = 60


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Answers:
    """Summaries by their documents' digests. Each is on the disk when `add` returns, so a kill loses none."""

    def __init__(self, key: str) -> None:
        self._path = cache_dir() / "teachers" / f"{key}.v1.sqlite"

    def get(self, digest: str) -> str | None:
        with self._transaction() as database:
            found = database.execute("SELECT summary FROM answers WHERE digest = ?", [digest]).fetchone()
        return found[0] if found else None

    def add(self, summaries: Mapping[str, str]) -> None:
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", summaries.items())

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"Cannot keep the teacher's summaries in {self._path}: {error}.") from error

    @cached_property
    def _database(self) -> sqlite3.Connection:
        cache_folder("teachers")
        self._path.touch(0o600)
        database = sqlite3.connect(self._path, timeout=_LOCK_SECONDS, check_same_thread=False)
        database.execute("CREATE TABLE IF NOT EXISTS answers (digest TEXT PRIMARY KEY, summary TEXT NOT NULL)")
        return database
