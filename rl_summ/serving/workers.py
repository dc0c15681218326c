"""A replica's processes. Only a process can be stopped in the middle of its work, and lose nothing else by it."""

import asyncio
import os
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE, Popen

from rl_summ.cluster.ray_compat import psutil
from rl_summ.serving.http.messages import HttpRequest, Reply, Text

_KEPT_READY = 2
_ALONE_AT_ONCE = 3
_LOST = (EOFError, OSError, pickle.UnpicklingError)
_FIRST = Text(text="The first summary loads what the later ones need. It is slow, so it is made now.")


class _Worker:
    """The other end is `http.answering.main`."""

    def __init__(self, model: bytes) -> None:
        command = [sys.executable, "-P", "-m", "rl_summ.serving.http.answering"]
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self._process = Popen(command, stdin=PIPE, stdout=PIPE, env=variables, process_group=0)
        self._unsent = model

    def answer(self, requests: Sequence[HttpRequest]) -> list[Reply]:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.writelines([self._unsent, pickle.dumps(requests)])
        self._process.stdin.flush()
        self._unsent = b""
        return list(pickle.load(self._process.stdout))

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """Also whatever it started to read a file."""
        with suppress(psutil.Error):
            readers = psutil.Process(self._process.pid).children(recursive=True)
            self._process.kill()
            for reader in readers:
                reader.kill()


class Workers:
    """One works on batches, and a few others on requests that go alone, so a slow one holds up no quick one."""

    def __init__(self, model: bytes, timeout: float) -> None:
        """`model` is a pickled `StoredModel`."""
        self._model, self.timeout = model, timeout
        self._turns = {False: asyncio.Semaphore(1), True: asyncio.Semaphore(_ALONE_AT_ONCE)}
        self._idle = [_Worker(model) for _ in range(_KEPT_READY)]
        for worker in self._idle:
            if (reply := worker.answer([HttpRequest(_FIRST)])[0]).status != 200:
                raise RuntimeError(reply.body)

    async def answer(self, requests: Sequence[HttpRequest]) -> list[Reply]:
        """Cancelling it ends the work."""
        try:
            async with asyncio.timeout(self.timeout), self._turns[requests[0].goes_alone]:
                for _ in range(2):  # No more, in case it is a document that kills the worker.
                    with suppress(*_LOST):
                        return await self._ask_one(requests)
            refusal = Reply(500, "The process that had this request died twice. The usual cause is too little memory.")
        except TimeoutError:
            advice = "Send less at once, or start the service with a longer --timeout."
            refusal = Reply(504, f"The summary was not ready after {self.timeout:g} seconds. {advice}")
        return [refusal] * len(requests)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    async def _ask_one(self, requests: Sequence[HttpRequest]) -> list[Reply]:
        self._idle = [each for each in self._idle if each.is_alive()]
        worker = self._idle.pop() if self._idle else _Worker(self._model)
        try:
            replies = await asyncio.to_thread(worker.answer, requests)
        except BaseException:
            worker.kill()
            if len(self._idle) < _KEPT_READY:
                self._idle.insert(0, _Worker(self._model))
            raise
        self._idle.append(worker)  # The last used is the next, as its caches are warm.
        return replies
