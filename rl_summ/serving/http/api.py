"""The service's routes. They know nothing of Ray."""

import json
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp, Receive, Scope, Send

from rl_summ.serving.http.access import Access
from rl_summ.serving.http.bodies import parse_body, read_body
from rl_summ.serving.http.messages import Answer, HttpRequest, Refusal, Reply, Text, Upload
from rl_summ.serving.http.metrics import Metrics
from rl_summ.serving.http.room import Room

_PAGE = Path(__file__).with_name("page")
_PAGE_FILES = {"/": "index.html", "/page.css": "page.css", "/page.js": "page.js", "/result.js": "result.js"}
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_REFUSALS = {
    400: "The body cannot be parsed.",
    401: "The token is missing or wrong.",
    403: "The request comes from another machine or another site's page.",
    408: "The body stopped arriving.",
    413: "The request is too large.",
    422: "An option or the document is refused.",
    500: "The service failed on this request.",
    503: "The service is overloaded or stopping. Try again after `Retry-After` seconds.",
    504: "The summary was not ready in time.",
}


class Replicas(Protocol):
    async def reply_to(self, request: HttpRequest) -> Reply: ...

    def running(self) -> int: ...


def make_api(replicas: Replicas, room: Room, metrics: Metrics, access: Access) -> FastAPI:
    api = FastAPIOffline(title="rl-summ", version=version("rl-summ"), redoc_url=None)
    api.add_middleware(_guarded, access)
    metrics.in_progress.set_function(lambda: room.requests)
    security: dict[str, Any] = {"security": [{"token": []}]} if access.token else {}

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
            access.check_token(request)
            with room.entered() as body:
                await read_body(request, room, body)
                with room.served():
                    reply = await replicas.reply_to(HttpRequest(await parse_body(request, body), len(body)))
            if reply.status != 200:
                raise HTTPException(reply.status, reply.body)
        except HTTPException as refusal:
            metrics.requests.labels(refusal.status_code).inc()
            return _response(refusal)
        metrics.requests.labels(200).inc()
        metrics.seconds.observe(time.perf_counter() - started)
        return Response(reply.body, media_type=reply.media_type)

    @api.get("/health", responses={503: {"description": "No replica is running, or the service is stopping."}})
    def health() -> Response:
        """200 while at least one replica is running."""
        running = replicas.running()
        status = "stopping" if room.is_closing else "ok" if running else "down"
        return JSONResponse({"status": status, "replicas": running}, 200 if status == "ok" else 503)

    @api.get("/metrics", response_class=Response, name="metrics", openapi_extra=security)
    async def figures(request: Request) -> Response:
        """In Prometheus's text format."""
        access.check_token(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    for path, name in _PAGE_FILES.items():
        _add_file(api, path, _PAGE / name)
    if access.token:
        api.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return api


def _guarded(routes: ASGIApp, access: Access) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] == "http":
                access.check_caller(Request(scope))
        except HTTPException as refusal:
            return await _response(refusal)(scope, receive, send)
        await routes(scope, receive, send)

    return guarded


def _response(refusal: HTTPException) -> Response:
    """FastAPI's own would fail on a cause that quotes half a surrogate pair."""
    headers = {"Retry-After": "1"} if refusal.status_code == 503 else refusal.headers
    return Response(json.dumps({"detail": refusal.detail}), refusal.status_code, headers, "application/json")


def _request_body() -> dict[str, Any]:
    """FastAPI cannot describe a route that takes two kinds of body."""
    example = {"text": "The council met on Monday. It voted to repair the old bridge. Work starts in May."}
    form = Upload.model_json_schema()
    for field in form["properties"].values():
        if field.get("default", False) is None:
            field["examples"] = [""]  # Otherwise /docs fills it with 0 or "string", and sends that.
    content = {
        "application/json": {"schema": Text.model_json_schema(), "example": example},
        "multipart/form-data": {"schema": form},
    }
    return {"requestBody": {"required": True, "content": content}}


def _add_file(api: FastAPI, path: str, file: Path) -> None:
    content = file.read_bytes()

    async def get(_: Request) -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    api.add_route(path, get, include_in_schema=False)
