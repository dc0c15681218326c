"""Word's and Excel's files are zip archives of XML, which can unpack to far more than their size."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rl_summ.common.errors import InputError
from rl_summ.io.files import File, wrong_format

_CHUNK = 1 << 20


@contextmanager
def open_archive(
    file: File, kind: str, limit: int, inspect: Callable[[str, bytes], None] = lambda name, chunk: None
) -> Iterator[io.BytesIO]:
    """Unpacks the XML once without keeping it, since the sizes that an archive states may be false."""
    content = file.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = [
                part
                for part in archive.infolist()
                if "/media/" not in part.filename and "/embeddings/" not in part.filename
            ]
            if sum(part.file_size for part in parts) > limit:
                raise InputError(f"{file.name} unpacks to more than the limit of {limit:,} bytes, pictures apart.")
            for part in parts:
                if part.flag_bits & 1:
                    raise InputError(f"{file.name} is an encrypted archive. Save a copy without the password.")
                with archive.open(part) as stream:
                    while chunk := stream.read(_CHUNK):
                        inspect(part.filename, chunk)
        yield io.BytesIO(content)
    except (InputError, ModuleNotFoundError):
        raise
    except Exception as error:  # The libraries pass on whatever a missing or malformed part makes them meet.
        raise wrong_format(content, file.name, kind, error) from error
