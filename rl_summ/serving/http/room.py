"""The requests in progress. What would only wait, or fill the memory, is turned away."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException

from rl_summ.common.limits import MAX_REQUEST_BYTES
from rl_summ.serving.http.messages import SMALL_BYTES

REQUESTS_A_REPLICA = 128
BYTES_A_REPLICA = 2 * MAX_REQUEST_BYTES
_OVERLOADED = "The service is overloaded. Try again shortly."


class Room:
    def __init__(self, replicas: int) -> None:
        self._replicas = replicas
        self._entered = self._bytes = 0
        self.requests = 0
        """Those that have arrived whole. One that is still arriving costs only its bytes."""
        self.is_closing = False

    @contextmanager
    def entered(self) -> Iterator[bytearray]:
        """Gives the request's body, to be filled by `add`."""
        if self.is_closing:
            raise HTTPException(503, "The service is stopping.")
        body = bytearray()
        self._entered += 1
        try:
            yield body
        finally:
            self._entered -= 1
            self.drop(body)

    def add(self, body: bytearray, piece: bytes) -> None:
        """Large requests cannot take the room of small ones."""
        if len(body) + len(piece) > SMALL_BYTES and self._bytes >= BYTES_A_REPLICA * self._replicas:
            raise HTTPException(503, _OVERLOADED)
        body += piece
        self._bytes += len(piece)

    def drop(self, body: bytearray) -> None:
        self._bytes -= len(body)
        body.clear()

    @contextmanager
    def served(self) -> Iterator[None]:
        if self.requests >= REQUESTS_A_REPLICA * self._replicas:
            raise HTTPException(503, _OVERLOADED)
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def close(self) -> None:
        """Admits no more, and returns when the last has its answer."""
        self.is_closing = True
        while self._entered:
            await asyncio.sleep(0.05)
