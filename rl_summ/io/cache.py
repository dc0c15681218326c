"""Derived files that are built once and found again by what they were built from."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.io.storage import cache_dir, cache_folder

_SIZES = "sizes.json"


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def cache_lock(key: str) -> FileLock:
    """Lets one process of this machine build a thing while the others wait for it."""
    return FileLock(cache_folder("locks") / key, mode=0o600)


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """The folder of this key. `build` fills an empty one, which gets its name only when it is complete."""
    try:
        folder = cache_folder(kind) / key
        partial = folder.with_suffix(".partial")
        with cache_lock(key):
            if _is_damaged(folder):
                say(f"The cache in {folder} is damaged, so it is being made again.")
                shutil.rmtree(partial, ignore_errors=True)
                folder.rename(partial)
            if not folder.exists():
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(parents=True)
                try:
                    build(partial)
                    (partial / _SIZES).write_text(json.dumps(_sizes(partial)))
                    for path in [partial, *partial.rglob("*")]:
                        path.chmod(0o700 if path.is_dir() else 0o600)
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot write the cache in {cache_dir()}: {error.strerror or error}. "
            "Free some space, or set RL_SUMM_CACHE to another folder."
        ) from error
    return folder


def _is_damaged(folder: Path) -> bool:
    """Whether a file is missing or cut short. Checksums would mean reading the whole corpus at every start."""
    try:
        recorded = json.loads((folder / _SIZES).read_bytes())
    except FileNotFoundError:  # Not built yet, or by a release that kept no sizes.
        return False
    except ValueError:
        return True
    return not recorded.items() <= _sizes(folder).items()


def _sizes(folder: Path) -> dict[str, int]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.stat().st_size for path in files}
