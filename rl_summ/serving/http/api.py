"""The service's routes. They know nothing of Ray."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from rl_summ.common.limits import MAX_REQUEST_BYTES
from rl_summ.serving.http.bodies import job_of, read_body
from rl_summ.serving.http.messages import Answer, HttpRequest, Refusal, Reply, Text, Upload
from rl_summ.serving.http.metrics import Metrics

REQUESTS_A_REPLICA = 128
"""How many may be in progress before the next gets a 503."""
_BYTES_A_REPLICA = MAX_REQUEST_BYTES

_PAGE = Path(__file__).with_name("page")
_REPORT_STYLE = Path(__file__).parents[2] / "evaluation" / "report" / "style.css.jinja"
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_REFUSALS = {
    400: "The body cannot be parsed.",
    401: "The token is missing or wrong.",
    413: "The request is too large.",
    422: "An option or the document is refused.",
    503: "The service is overloaded. Try again after `Retry-After` seconds.",
}


class Replicas(Protocol):
    wanted: int

    async def reply_to(self, job: HttpRequest, size: int) -> Reply: ...

    def running(self) -> int: ...


class _Room:
    """Counts the requests in progress and their bytes, and turns away what would only wait."""

    def __init__(self, replicas: int) -> None:
        self._replicas = replicas
        self.requests = self._bytes = 0

    @contextmanager
    def taken(self, size: int) -> Iterator[None]:
        if self.requests >= REQUESTS_A_REPLICA * self._replicas or self._bytes >= _BYTES_A_REPLICA * self._replicas:
            raise _refused(Reply(503, "The service is overloaded. Try again shortly."))
        self.requests += 1
        self._bytes += size
        try:
            yield
        finally:
            self.requests -= 1
            self._bytes -= size


def make_api(replicas: Replicas, metrics: Metrics, token: str | None = None) -> FastAPI:
    api = FastAPIOffline(title="rl-summ", version=version("rl-summ"), redoc_url=None)
    room = _Room(replicas.wanted)
    metrics.in_progress.set_function(lambda: room.requests)
    security: dict[str, Any] = {"security": [{"token": []}]} if token else {}

    def check_token(request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
        if token and not (scheme.lower() == b"bearer" and secrets.compare_digest(given.strip(), token.encode())):
            advice = "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    @api.post(
        "/summarize",
        responses={
            200: {"model": Answer},
            **{status: {"model": Refusal, "description": why} for status, why in _REFUSALS.items()},
        },
        openapi_extra=_request_body() | security,
    )
    async def summarize(request: Request) -> Response:
        """Answers with a line of `rl-summ summarize --json`. An uploaded table gets a line for each row."""
        started = time.perf_counter()
        try:
            check_token(request)
            body = await read_body(request)
            with room.taken(len(body)):
                reply = await replicas.reply_to(await job_of(body, request), len(body))
            if reply.status != 200:
                raise _refused(reply)
        except HTTPException as refusal:
            metrics.requests.labels(refusal.status_code).inc()
            # FastAPI's own would fail on a cause that quotes half a surrogate pair.
            cause = json.dumps({"detail": refusal.detail})
            return Response(cause, refusal.status_code, refusal.headers, "application/json")
        metrics.requests.labels(200).inc()
        metrics.seconds.observe(time.perf_counter() - started)
        return Response(reply.body, media_type=reply.media_type)

    @api.get("/health", responses={503: {"description": "No replica is running."}})
    def health() -> Response:
        """200 while at least one replica is running."""
        running = replicas.running()
        return JSONResponse({"status": "ok" if running else "down", "replicas": running}, 200 if running else 503)

    @api.get("/metrics", response_class=Response, name="metrics", openapi_extra=security)
    async def figures(request: Request) -> Response:
        """In Prometheus's text format."""
        check_token(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    _add_file(api, "/", "text/html", _PAGE / "index.html")
    _add_file(api, "/page.js", "text/javascript", _PAGE / "page.js")
    _add_file(api, "/page.css", "text/css", _REPORT_STYLE, _PAGE / "page.css")
    if token:
        api.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return api


def _refused(reply: Reply) -> HTTPException:
    return HTTPException(reply.status, reply.body, {"Retry-After": "1"} if reply.status == 503 else None)


def _request_body() -> dict[str, Any]:
    """FastAPI cannot describe a route that takes two kinds of body."""
    example = {"text": "The council met on Monday. It voted to repair the old bridge. Work starts in May."}
    content = {
        "application/json": {"schema": Text.model_json_schema(), "example": example},
        "multipart/form-data": {"schema": Upload.model_json_schema()},
    }
    return {"requestBody": {"required": True, "content": content}}


def _add_file(api: FastAPI, path: str, media_type: str, *parts: Path) -> None:
    content = b"\n".join(part.read_bytes() for part in parts)

    async def get(_: Request) -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=media_type)

    api.add_route(path, get, include_in_schema=False)
