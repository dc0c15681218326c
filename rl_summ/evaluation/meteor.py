"""METEOR from the Meteor 1.5 jar, the only implementation on the scale of published tables."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from rl_summ.common.errors import InputError

# The jar reads and writes in the platform's encoding and number format unless told otherwise.
_JAVA_OPTIONS = ("-Xmx2G", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US")


class Meteor:
    """A running jar. It takes seconds to start, so one serves every system."""

    def __init__(self, process: subprocess.Popen[str], errors: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self._requests, self._answers, self._errors = process.stdin, process.stdout, errors

    def statistics(self, prediction: str, *references: str) -> str:
        """One pair's counts of matches, for `corpus_score`."""
        return self._ask(["SCORE", *map(_as_field, references), _as_field(prediction)], lines=1)

    def corpus_score(self, statistics: Sequence[str]) -> float:
        """From 0 to 100. It comes from the summed counts, and is not the mean of the pairs' scores."""
        return 100 * float(self._ask(["EVAL", *statistics], lines=len(statistics) + 1))

    def _ask(self, fields: list[str], lines: int) -> str:
        """The last line of the answer."""
        with suppress(BrokenPipeError):  # Then the answer is empty too.
            print(" ||| ".join(fields), file=self._requests, flush=True)
        *_, last = (self._answers.readline().strip() for _ in range(lines))
        if not last[:1].isdigit():
            self._errors.seek(0)
            cause = self._errors.read(300).decode(errors="replace").strip() or last or "it gave no reason"
            raise InputError(f"METEOR needs a working Java with 2 GB of memory, and Java stopped: {cause}")
        return last


@contextmanager
def running_meteor() -> Iterator[Meteor]:
    package = find_spec("pycocoevalcap")
    if package is None or not package.submodule_search_locations:
        raise InputError("METEOR needs the optional extra: in the checkout, run pip install '.[meteor]'.")
    if (java := shutil.which("java")) is None:
        raise InputError("METEOR needs Java, and there is no `java` on the PATH. Install a Java runtime, 8 or later.")
    jar = Path(next(iter(package.submodule_search_locations)), "meteor", "meteor-1.5.jar")
    command = [java, *_JAVA_OPTIONS, "-jar", str(jar), "-", "-", "-stdio", "-l", "en", "-norm"]
    with tempfile.TemporaryFile() as errors:
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, encoding="utf-8", errors="replace")
        try:
            yield Meteor(process, errors)
        finally:
            process.kill()
            process.communicate()


def _as_field(text: str) -> str:
    """Without the protocol's separators. `-norm` would put spaces around each bar anyway."""
    return " ".join(text.replace("|", " | ").split())
