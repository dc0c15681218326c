"""The rule for addresses: one is opened as the user gave it, and is stored and shown only without its credentials."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

# Secret keys may hold a slash, and people paste them as they are. A colon begins one unless a port follows, as it
# cannot on S3.
LOGIN = re.compile(r"(?<=://)[^/\s]*@|(?:(?<=s3://)|(?<=://)(?![^/\s]+:\d*[/\\]))[^/\s:]+:\S{,200}?@", re.IGNORECASE)
_QUERY = re.compile(r"(://[^\s?]{,2000})\?(\S*[^\s.,:;'\")])")
_SAYS_WHERE = re.compile(r"(endpoint_override|region|scheme)=([\w.:/\[\]-]|%3A|%2F)*", re.IGNORECASE)


def without_credentials(text: str) -> str:
    """Each URI in the text loses its user and password, and any option but those that say where its server is."""
    if "://" not in text:
        return text

    def with_harmless_options(uri: re.Match[str]) -> str:
        return f"{uri[1]}?{'&'.join(filter(_SAYS_WHERE.fullmatch, uri[2].split('&')))}".removesuffix("?")

    return _QUERY.sub(with_harmless_options, LOGIN.sub("", text))


def shareable(value: Any) -> Any:
    """Settings or results, as JSON, to store or show. A teacher's options may hold keys, so their hash stands in."""
    if isinstance(value, Mapping):
        return {
            shareable(key): _hashed(each) if key == "teacher_options" else shareable(each)
            for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [shareable(each) for each in value]
    return without_credentials(value) if isinstance(value, str) else value


def _hashed(options: Mapping[str, str]) -> Mapping[str, str]:
    if options.keys() <= {"sha256"}:
        return options
    return {"sha256": hashlib.sha256(json.dumps(options, sort_keys=True).encode()).hexdigest()}
