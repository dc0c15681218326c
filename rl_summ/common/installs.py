"""The slim install has the same source as the full one, and fewer dependencies. This says what to add."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rl_summ.common.errors import InputError

_FORMAT_LIBRARIES = {"asn1crypto", "backports", "lz4", "pyarrow", "pypdfium2"}
"""Those of the `formats` extra in slim/pyproject.toml."""


def require_full_install(what: str, *libraries: str) -> None:
    if not all(map(find_spec, libraries)):
        raise InputError(
            f"{what} needs the full package, rl-summ. In a clone of it, run: pip uninstall rl-summ-slim; pip install ."
        )


@contextmanager
def explaining_missing_readers(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := str(error.name).partition(".")[0]) not in _FORMAT_LIBRARIES:
            raise
        raise InputError(
            f"Reading {what} needs {library}, which comes with rl-summ-slim[formats]. "
            "In a clone of rl-summ, run: pip install './slim[formats]'"
        ) from error
