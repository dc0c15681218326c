"""The service on Ray Serve: one front that speaks HTTP and gathers batches, and replicas that hold the model.

With HTTP kept out of their processes, replicas spend their CPUs on summaries, and the front stays quick to answer
however busy they are.
"""

import asyncio
import pickle
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from fastapi import FastAPI
from ray import serve
from ray.exceptions import RayActorError
from ray.serve.config import BackpressureConfig
from ray.serve.handle import DeploymentHandle

from rl_summ.cluster.ray_compat import confine_serve_replica
from rl_summ.common.errors import InputError
from rl_summ.serving.http.access import Access
from rl_summ.serving.http.api import make_api
from rl_summ.serving.http.bodies import SILENT_SECONDS
from rl_summ.serving.http.messages import HttpRequest, Reply
from rl_summ.serving.http.metrics import Metrics
from rl_summ.serving.http.room import REQUESTS_A_REPLICA, Room
from rl_summ.serving.workers import Workers

_ARGUMENTS = {"model": None, "replicas": 1, "timeout": 120, "token": None, "no_token": False}
_BATCH = 32
_BATCHES_A_REPLICA = 2  # One is on its way while the other is summarized.
_STILL_ARRIVING = 2_000  # Serve counts an upload from its first byte, and a slow one must not take another's place.
_ON_THE_HEAD = {"num_cpus": 0, "resources": {"node:__internal_head__": 0.001}, "max_calls": 1}
_SHARED = {
    "health_check_period_s": 2,
    "graceful_shutdown_wait_loop_s": 0.5,
    "logging_config": {"enable_access_log": False},
}


def application(arguments: Mapping[str, Any]) -> serve.Application:
    """For `serve deploy`, which passes a config file's `args`. Users' files name this function by its path."""
    if unknown := arguments.keys() - _ARGUMENTS.keys():
        raise InputError(f"There is no argument {min(unknown)!r}. The service takes {', '.join(_ARGUMENTS)}.")
    given: dict[str, Any] = {**_ARGUMENTS, **arguments}
    count, timeout = int(given["replicas"]), float(given["timeout"])
    access = Access.chosen(given["token"], given["no_token"])
    room, grace = REQUESTS_A_REPLICA * count, timeout + SILENT_SECONDS
    replicas = Replica.options(num_replicas=count, max_ongoing_requests=room, graceful_shutdown_timeout_s=grace)  # type: ignore[attr-defined]
    # Past these, Serve's proxy gives the 503 itself.
    limits = {"max_ongoing_requests": room + _STILL_ARRIVING, "max_queued_requests": room + _STILL_ARRIVING}
    front = Front.options(**limits, graceful_shutdown_timeout_s=grace)  # type: ignore[attr-defined]
    return front.bind(replicas.bind(given["model"], timeout), count, access, grace)  # type: ignore[no-any-return]


def _pickled_model(location: str | None) -> bytes:
    from rl_summ.store.model_folder import read_model  # Here, so that the front does without the model's libraries.

    return pickle.dumps(read_model(location))


@serve.deployment(ray_actor_options={"num_cpus": 1}, **_SHARED)
class Replica:
    def __init__(self, model: str | None, timeout: float) -> None:
        confine_serve_replica()
        if model in (None, "builtin") or Path(str(model)).expanduser().is_dir():
            stored = _pickled_model(model)
        else:  # Only the head has the runs, and the credentials for a bucket.
            stored = ray.get(ray.remote(**_ON_THE_HEAD)(_pickled_model).remote(model))
        self._workers = Workers(stored, timeout)

    async def __call__(self, requests: list[HttpRequest]) -> list[Reply]:
        return await self._workers.answer(requests)


@serve.deployment(ray_actor_options={"num_cpus": 0}, backpressure_config=BackpressureConfig(retry_after_s=1), **_SHARED)
@serve.ingress()
class Front:
    def __init__(self, replicas: DeploymentHandle, count: int, access: Access, grace: float) -> None:
        confine_serve_replica()
        self._replicas, self._access, self._grace = replicas, access, grace
        self._room, self._metrics = Room(count), Metrics()
        self._application = serve.get_replica_context().app_name

        # No request waits for company: a batch is whatever came while the replicas were busy.
        @serve.batch(max_batch_size=_BATCH, batch_wait_timeout_s=0, max_concurrent_batches=_BATCHES_A_REPLICA * count)
        async def in_a_batch(requests: list[HttpRequest]) -> list[Reply]:
            return await self._send(requests)

        self._in_a_batch = in_a_batch

    def __serve_build_asgi_app__(self) -> FastAPI:
        return make_api(self, self._room, self._metrics, self._access)

    async def reply_to(self, request: HttpRequest) -> Reply:
        return (await self._send([request]))[0] if request.goes_alone else await self._in_a_batch(request)

    def running(self) -> int:
        status = serve.status().applications[self._application].deployments["Replica"]
        return int(status.replica_states.get("RUNNING", 0))

    async def finish(self) -> None:
        """Call it before deleting the application: Serve stops the replicas while requests still wait for them here."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._room.close(), self._grace)

    async def _send(self, requests: list[HttpRequest]) -> list[Reply]:
        self._metrics.batch_size.observe(len(requests))
        for _ in range(2):  # No more, in case it is a document that kills the replica.
            with suppress(RayActorError):
                return list(await self._replicas.remote(requests))
        return [Reply(503, "A replica was lost while it had this request. Try again.")] * len(requests)
