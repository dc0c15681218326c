"""The service's routes over the real model, on a real port, with a function call in place of Ray."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import uvicorn

from rl_summ.serving.http.answering import answer
from rl_summ.serving.http.api import make_api
from rl_summ.serving.http.metrics import Metrics


class LocalReplica:
    wanted = 1

    def __init__(self, summarizer):
        self.summarizer, self.is_running, self.is_stuck = summarizer, True, False

    async def reply_to(self, job, size):
        while self.is_stuck:
            await asyncio.sleep(0.05)
        return answer(self.summarizer, [job])[0]

    def running(self):
        return int(self.is_running)


@contextmanager
def serving(replica, token=None):
    """Yields the URL."""
    server = uvicorn.Server(uvicorn.Config(make_api(replica, Metrics(), token), log_config=None, loop="asyncio"))
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
