"""Calls to the learners. RLlib's own wait for all of them, and so for ever when one fails and the rest wait for it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayActorError
from ray.rllib.core.learner.learner_group import LearnerGroup

from rl_summ.training.learner import SummaryLearner

Call = Callable[[SummaryLearner], Any]

_PING_SECONDS = 3
_DYING_SECONDS = 30


class LearnerPool:
    def __init__(self, group: LearnerGroup) -> None:
        results = group.foreach_learner(_handle if group.is_remote else lambda learner: learner)
        self._learners = [result.get() for result in sorted(results, key=lambda result: result.actor_id)]
        self.actors = self._learners if group.is_remote else []

    def __len__(self) -> int:
        return len(self._learners)

    def submit(self, calls: Sequence[Call]) -> Callable[[], list[Any]]:
        """Starts a call on each of the first learners. The result waits for them all, or for the first error."""
        if not self.actors:
            return lambda: [call(learner) for call, learner in zip(calls, self._learners)]
        replies = [actor.apply.remote(call) for call, actor in zip(calls, self.actors)]
        return lambda: _gather(replies)

    def any_lost(self) -> bool:
        """A dead learner's call fails at once. One that gives no answer is waiting for another's gradients."""
        try:
            ray.get(self._ping())
        except RayActorError:
            return True
        return False

    def stop(self) -> None:
        """Idle learners are left to RLlib's shutdown: a kill that overlaps it can make one abort, which Ray prints."""
        if len(self._ping()) < len(self.actors):
            for actor in self.actors:
                ray.kill(actor)
            for actor in self.actors:  # A kill returns before it has taken effect.
                with suppress(RayActorError, GetTimeoutError):
                    while True:
                        ray.get(actor.apply.remote(_nothing), timeout=_DYING_SECONDS)

    def _ping(self) -> list[ray.ObjectRef]:
        """The replies, or errors, that come in time."""
        pings = [actor.apply.remote(_nothing) for actor in self.actors]
        return ray.wait(pings, num_returns=len(pings), timeout=_PING_SECONDS)[0] if pings else []


def _gather(replies: list[ray.ObjectRef]) -> list[Any]:
    results, waiting = {}, replies
    while waiting:
        [reply], waiting = ray.wait(waiting)
        results[reply] = ray.get(reply)
    return [results[reply] for reply in replies]


def _handle(_: object) -> Any:
    return ray.get_runtime_context().current_actor


def _nothing(_: object) -> None:
    pass
