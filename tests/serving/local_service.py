"""The service's routes over the real model, on a real port, with a function call in place of Ray."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import uvicorn

from rl_summ.cluster.ray_compat import psutil
from rl_summ.serving.http.access import Access
from rl_summ.serving.http.answering import answer
from rl_summ.serving.http.api import make_api
from rl_summ.serving.http.metrics import Metrics
from rl_summ.serving.http.room import Room


class LocalReplica:
    def __init__(self, summarizer=None, workers=None):
        self.summarizer, self.workers, self.is_running, self.is_stuck = summarizer, workers, True, False

    async def reply_to(self, request):
        while self.is_stuck:
            await asyncio.sleep(0.05)
        return (await self.workers.answer([request]) if self.workers else answer(self.summarizer, [request]))[0]

    def running(self):
        return int(self.is_running)


@contextmanager
def serving(replica, **access):
    """Yields the URL."""
    api = make_api(replica, Room(1), Metrics(), Access(**access))
    server = uvicorn.Server(uvicorn.Config(api, log_config=None, loop="asyncio"))
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def upload_begun(url, length, sent=b"", token=""):
    """A connection that has promised a body of this length, and sent only a part."""
    connection = socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), timeout=120)
    head = f"POST /summarize HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}"
    connection.sendall(f"{head}\r\n\r\n".encode() + sent)
    return connection


def status_from(connection):
    with connection, connection.makefile("rb") as answer:
        return int(answer.readline().split()[1])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
