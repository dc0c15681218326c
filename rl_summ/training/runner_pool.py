"""Hands tasks to the rollout workers through RLlib's asynchronous calls, and to another when one is lost."""

import itertools
import logging
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import ray
from ray.exceptions import ActorUnavailableError, RayActorError, RayError, RayTaskError
from ray.rllib.env.env_runner_group import EnvRunnerGroup

from rl_summ.cluster.ray_compat import kill_runners
from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.training.runner import RolloutTask

RUNNER_LOST = "A rollout worker was lost. Ray is replacing it; its work is being done again."

_PROBE_SECONDS = 0.1
_RETRY_SECONDS = 1.0
_DEATHS = 3
"""Of one runner with one task, before the task is taken to be the cause."""


class _Request(NamedTuple):
    tag: str
    runner: int


class _Failure(NamedTuple):
    error: bytes


class Pending(NamedTuple):
    results: Callable[[], list[Any]]
    """Waits for them."""
    have_arrived: Callable[[], bool]


class RunnerPool:
    """Ray restarts a lost runner. Tasks carry their own seeds and weights, so a loss never changes a result."""

    def __init__(self, group: EnvRunnerGroup) -> None:
        logging.getLogger("ray.rllib.utils.actor_manager").setLevel(logging.CRITICAL)  # A loss is told here, in a line.
        self._group = group
        self.local = group.local_env_runner
        self.actors = group.foreach_env_runner(
            lambda _: ray.get_runtime_context().current_actor, local_env_runner=False
        )
        self._numbers = itertools.count()
        self._arrived: dict[str, Any] = {}

    def submit(self, method: str, tasks: Iterable[RolloutTask]) -> Pending:
        if not self.actors:
            return Pending(lambda: [getattr(self.local, method)(task) for task in tasks], lambda: False)
        runners = self.available()
        started = [(task, self._start(method, task, runners)) for task in tasks]
        return Pending(
            lambda: [self._finish(method, *entry) for entry in started],
            lambda: all(self._has_arrived(request) for _, request in started),
        )

    def available(self) -> list[int]:
        """RLlib's ids of the runners that can take a task, with those that have come back. Waits for at least one."""
        while True:
            self._group.probe_unhealthy_env_runners(_PROBE_SECONDS)
            healthy = set(self._group.healthy_env_runner_ids())
            if runners := [runner for runner, _ in enumerate(self.actors, start=1) if runner in healthy]:
                return runners
            if all(map(_is_gone, self.actors)):
                raise RuntimeError("Every rollout worker was lost, and Ray could not start any again.")
            time.sleep(_RETRY_SECONDS)

    def stop(self) -> None:
        kill_runners(self._group)

    def _start(self, method: str, task: RolloutTask, runners: list[int]) -> _Request:
        number = next(self._numbers)
        # RLlib drops calls past a limit for each tag, and says only which runner answered. So a task has its own tag.
        request = _Request(f"{method}-{number}", runners[number % len(runners)])
        self._group.foreach_env_runner_async(
            _do, request.tag, kwargs={"method": method, "task": task}, remote_worker_ids=[request.runner]
        )
        return request

    def _has_arrived(self, request: _Request, timeout_seconds: float | None = 0) -> bool:
        """False for ever if its runner was lost."""
        if request.tag not in self._arrived:
            healthy = self._group.num_healthy_remote_workers()
            for _, result in self._group.fetch_ready_async_reqs(tags=request.tag, timeout_seconds=timeout_seconds):
                self._arrived[request.tag] = result
            if self._group.num_healthy_remote_workers() < healthy:  # One loss drops all the tasks in its queue.
                say(RUNNER_LOST)
        return request.tag in self._arrived

    def _finish(self, method: str, task: RolloutTask, request: _Request) -> Any:
        deaths: Counter[int] = Counter()
        while not self._has_arrived(request, timeout_seconds=None):
            deaths[request.runner] += 1
            if deaths[request.runner] == _DEATHS:
                raise InputError(
                    f"A rollout worker died {_DEATHS} times on the same documents. "
                    "It may lack memory, or a reward may be ending its process."
                )
            request = self._start(method, task, self.available())
        if isinstance(result := self._arrived.pop(request.tag), _Failure):
            raise RayError.from_bytes(result.error)
        return result


class Background:
    """Tasks that are handed out a few at a time, so that the runners do them between their others."""

    def __init__(self, pool: RunnerPool, method: str, tasks: Iterable[RolloutTask]) -> None:
        self._pool, self._method, self._waiting = pool, method, deque(tasks)
        self._running: deque[tuple[RolloutTask, _Request]] = deque()
        self._results: list[Any] = []

    @property
    def is_done(self) -> bool:
        return not self._waiting and not self._running

    def advance(self) -> None:
        """Keeps one task out for each runner. It waits for none."""
        pool = self._pool
        while self._running and pool._has_arrived(self._running[0][1]):
            self._results.append(pool._finish(self._method, *self._running.popleft()))
        if room := min(len(self._waiting), len(pool.actors) - len(self._running)):
            runners = pool.available()
            for task in (self._waiting.popleft() for _ in range(room)):
                self._running.append((task, pool._start(self._method, task, runners)))

    def results(self) -> list[Any]:
        """Waits for them all. They are in the tasks' order."""
        waiting, self._waiting = self._waiting, deque()
        rest = self._pool.submit(self._method, waiting)
        while self._running:
            self._results.append(self._pool._finish(self._method, *self._running.popleft()))
        self._results += rest.results()
        return self._results


def _do(runner: Any, method: str, task: RolloutTask) -> Any:
    """Returns an error. If it were raised, RLlib would end the runner and pass on nothing of the cause."""
    try:
        return getattr(runner, method)(task)
    except Exception as error:
        return _Failure(RayTaskError(method, traceback.format_exc(), error).to_bytes())


def _is_gone(actor: Any) -> bool:
    """RLlib's probe does not tell a runner that is restarting from one that never will."""
    try:
        ray.get(actor.ping.remote())
    except RayActorError as error:
        return not isinstance(error, ActorUnavailableError)
    return False
