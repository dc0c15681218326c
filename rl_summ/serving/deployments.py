"""The service on Ray Serve: one front that speaks HTTP and gathers batches, and replicas that hold the model.

With HTTP kept out of their processes, replicas spend their CPUs on summaries, and the front stays quick to answer
however busy they are.
"""

import asyncio
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.exceptions import RayActorError
from ray.serve.config import BackpressureConfig
from ray.serve.handle import DeploymentHandle

from rl_summ.cluster.ray_compat import confine_serve_replica
from rl_summ.common.errors import InputError
from rl_summ.serving.http.api import REQUESTS_A_REPLICA, make_api
from rl_summ.serving.http.messages import HttpRequest, Reply
from rl_summ.serving.http.metrics import Metrics

TOKEN_VARIABLE = "RL_SUMM_TOKEN"

_BATCH = 32
_BATCHES_A_REPLICA = 2  # One is on its way while the other is summarized.
_LARGEST_IN_A_BATCH = 100_000  # Bytes. A longer document would hold up the rest.
_SHARED = {"health_check_period_s": 2, "logging_config": {"enable_access_log": False}}


def application(arguments: Mapping[str, Any]) -> serve.Application:
    """For `serve deploy`, which passes a config file's `args`: `model`, `replicas` and `token`."""
    if unknown := arguments.keys() - {"model", "replicas", "token"}:
        raise InputError(f"There is no argument {min(unknown)!r}. The service takes model, replicas and token.")
    count, token = int(arguments.get("replicas", 1)), chosen_token(arguments.get("token"))
    room = REQUESTS_A_REPLICA * count
    replicas = Replica.options(num_replicas=count).bind(arguments.get("model"))  # type: ignore[attr-defined]
    # Past these, Serve's proxy gives the 503 itself, in case the front is too busy even for that.
    return Front.options(max_ongoing_requests=2 * room, max_queued_requests=room).bind(replicas, count, token)  # type: ignore[attr-defined]


def chosen_token(given: object) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE) if given is None else str(given)
    if token is not None and not re.fullmatch("[!-~]+", token):  # An unset shell variable must not open the service.
        raise InputError("The token must not be empty, and may have only ASCII letters, digits and punctuation.")
    return token


@serve.deployment(max_ongoing_requests=_BATCHES_A_REPLICA, ray_actor_options={"num_cpus": 1}, **_SHARED)
class Replica:
    def __init__(self, model: str | None) -> None:
        from rl_summ import Summarizer  # Here, so that the front does without the model's libraries.
        from rl_summ.serving.http.answering import answer

        confine_serve_replica()
        summarizer = Summarizer.load(model)
        summarizer.summarize("The first summary loads what the later ones need. It is slow, so it is made now.")
        self._answer = partial(answer, summarizer)
        self._thread = ThreadPoolExecutor(1)

    async def __call__(self, jobs: list[HttpRequest]) -> list[Reply]:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._answer, jobs)


@serve.deployment(ray_actor_options={"num_cpus": 0}, backpressure_config=BackpressureConfig(retry_after_s=1), **_SHARED)
@serve.ingress()
class Front:
    def __init__(self, replicas: DeploymentHandle, count: int, token: str | None) -> None:
        confine_serve_replica()
        self.wanted, self._replicas, self._token, self._metrics = count, replicas, token, Metrics()
        self._application = serve.get_replica_context().app_name

        # No request waits for company: a batch is whatever came while the replicas were busy.
        @serve.batch(max_batch_size=_BATCH, batch_wait_timeout_s=0, max_concurrent_batches=_BATCHES_A_REPLICA * count)
        async def in_a_batch(jobs: list[HttpRequest]) -> list[Reply]:
            return await self._send(jobs)

        self._in_a_batch = in_a_batch

    def __serve_build_asgi_app__(self) -> FastAPI:
        return make_api(self, self._metrics, self._token)

    async def reply_to(self, job: HttpRequest, size: int) -> Reply:
        return await self._in_a_batch(job) if size <= _LARGEST_IN_A_BATCH else (await self._send([job]))[0]

    def running(self) -> int:
        status = serve.status().applications[self._application].deployments["Replica"]
        return int(status.replica_states.get("RUNNING", 0))

    async def _send(self, jobs: list[HttpRequest]) -> list[Reply]:
        self._metrics.batch_size.observe(len(jobs))
        for _ in range(2):  # No more, in case it is a document that kills the replica.
            with suppress(RayActorError):
                return list(await self._replicas.remote(jobs))
        return [Reply(503, "A replica was lost while it had this request. Try again.")] * len(jobs)
