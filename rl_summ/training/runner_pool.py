"""Hands jobs to the rollout workers, and to another when one is lost."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayActorError

from rl_summ.cluster.ray_compat import kill_runners
from rl_summ.common.console import say
from rl_summ.training.runner import Job, LockstepRunner

_RETRY_SECONDS = 1.0


class _Attempt(NamedTuple):
    actor: Any
    result: ray.ObjectRef
    losses: int
    """How often that runner had been lost before."""


class RunnerPool:
    """Ray restarts a lost runner. Jobs carry their own seeds and weights, so a loss never changes a result."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self.local: LockstepRunner = group.local_env_runner
        self.actors = group.foreach_env_runner(
            lambda _: ray.get_runtime_context().current_actor, local_env_runner=False
        )
        self._pings: dict[Any, ray.ObjectRef] = {}
        """Of the lost runners."""
        self._losses: Counter[Any] = Counter()
        self._turn = 0

    def submit(self, method: str, jobs: Iterable[Job]) -> Callable[[], list[Any]]:
        """Starts the jobs, and returns a function that waits for their results."""
        if not self.actors:
            return lambda: [getattr(self.local, method)(job) for job in jobs]
        started = [(job, self._start(method, job)) for job in jobs]
        return lambda: [self._outcome(method, *entry) for entry in started]

    def stop(self) -> None:
        kill_runners(self._group)

    def _start(self, method: str, job: Job) -> _Attempt:
        while not (available := self._available()):
            time.sleep(_RETRY_SECONDS)
        self._turn += 1
        actor = available[self._turn % len(available)]
        return _Attempt(actor, getattr(actor, method).remote(job), self._losses[actor])

    def _outcome(self, method: str, job: Job, attempt: _Attempt) -> Any:
        while True:
            try:
                return ray.get(attempt.result)
            except (RayActorError, ray.exceptions.ObjectLostError):
                if attempt.losses == self._losses[attempt.actor]:  # One loss fails all the jobs in its queue.
                    say("A rollout worker was lost. Ray is replacing it; its work is being done again.")
                    self._losses[attempt.actor] += 1
                    self._pings[attempt.actor] = attempt.actor.ping.remote()
                attempt = self._start(method, job)

    def _available(self) -> Sequence[Any]:
        for actor, ping in list(self._pings.items()):
            if ray.wait([ping], timeout=0)[0]:
                try:
                    ray.get(ping)
                    del self._pings[actor]
                except ray.exceptions.ActorUnavailableError:
                    self._pings[actor] = actor.ping.remote()
                except RayActorError:
                    if len(self._pings) == len(self.actors):
                        raise  # Past its restarts, and no other is working.
        return [actor for actor in self.actors if actor not in self._pings]
