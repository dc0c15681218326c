"""Who may use the service."""

import os
import re
import secrets
from dataclasses import dataclass, field
from ipaddress import ip_address

from fastapi import HTTPException, Request

from rl_summ.common.errors import InputError

TOKEN_VARIABLE = "RL_SUMM_TOKEN"
_TO_OPEN = f"Start it with a token in {TOKEN_VARIABLE}, or with --no-token behind a proxy that checks callers."


@dataclass(frozen=True)
class Access:
    """With neither a token nor `no_token`, the service is for this machine alone."""

    token: str | None = field(default=None, repr=False)
    no_token: bool = False

    @classmethod
    def chosen(cls, given: object, no_token: object) -> "Access":
        token = os.environ.get(TOKEN_VARIABLE) if given is None else str(given)
        if token is not None and not re.fullmatch("[!-~]+", token):  # An unset shell variable must not open it.
            raise InputError("The token must not be empty, and may have only ASCII letters, digits and punctuation.")
        if not isinstance(no_token, bool):
            raise InputError(f"no_token is true or false, not {no_token!r}.")
        if token and no_token:
            raise InputError(f"Give either --no-token or a token, which --token or {TOKEN_VARIABLE} has set.")
        return cls(token, no_token)

    def check_address(self, host: str) -> None:
        if not (self.token or self.no_token or _is_loopback(host)):
            raise InputError(f"On {host}, anyone who can reach this machine could use the service. {_TO_OPEN}")

    def check_caller(self, request: Request) -> None:
        """For every route. A token does the same job, since neither a stranger nor a foreign page has it."""
        if self.token:
            return
        host, origin = request.headers.get("host", "localhost").lower(), request.headers.get("origin")
        # A foreign page can point its own name at 127.0.0.1, but that name is then in the Host header.
        names = (request.client.host if request.client else "", re.sub(r":\d+$", "", host).strip("[]"))
        if not self.no_token and not all(map(_is_loopback, names)):
            raise HTTPException(403, f"This service answers only its own machine, as localhost. {_TO_OPEN}")
        # A proxy may have changed the host, but not the browser's own verdict.
        if origin and origin.partition("://")[2] != host and request.headers.get("sec-fetch-site") != "same-origin":
            raise HTTPException(403, "This service does not answer the pages of other sites.")

    def check_token(self, request: Request) -> None:
        if not self.token:
            return
        scheme, _, given = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
        if scheme.lower() != b"bearer" or not secrets.compare_digest(given.strip(), self.token.encode()):
            advice = "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return name.rpartition(".")[2] == "localhost"
