"""Where work goes."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import ray

from rl_summ.cluster.capacity import LEARNER, ROLLOUT, has_roles, room_for_learners, shortage
from rl_summ.cluster.connection import is_embedded
from rl_summ.cluster.nodes import ClusterNodes, current_nodes
from rl_summ.common.collector import collect_less_often
from rl_summ.common.console import say
from rl_summ.common.errors import InputError
from rl_summ.config.schema import Resources

_ROLE_SHARE = 0.001  # A node has 1 of its role, so CPUs and GPUs run out first.
_TRIAL_BYTES = 2**30  # Of memory, for the process that drives one trial.
_POLL_SECONDS = 2


class Placement(NamedTuple):
    runner: dict[str, float]
    """Custom Ray resources that keep runners and preparation on their kind of node."""
    learner: dict[str, float]
    """Likewise for learners."""
    min_runners: int = 0
    """1 where the main process must not sample."""
    min_learners: int = 0
    """1 where the main process must not learn."""

    def adjusted(self, resources: Resources) -> Resources:
        runners, learners = max(resources.env_runners, self.min_runners), max(resources.learners, self.min_learners)
        return resources.model_copy(update={"env_runners": runners, "learners": learners})


def place(resources: Resources, copies: int = 1) -> Placement:
    """Checks that the cluster has, or can grow to have, what so many runs with these settings ask for."""
    nodes = _nodes_for(resources, copies)
    placement = _placement(resources, nodes)
    asked, resources = resources, placement.adjusted(resources)
    if problem := shortage(resources, copies, nodes.at_most, nodes.owner):
        raise InputError(problem)
    if resources.gpus_per_learner and not resources.learners and not nodes.here.get("GPU"):
        elsewhere = any(node.get("GPU") for node in nodes.at_most)
        remedy = "resources.learners=1 to use another node's" if elsewhere else "resources.gpus_per_learner=0"
        raise InputError(f"The learner needs 1 GPU, but this machine has 0. Set {remedy}.")

    if placement.min_runners and asked != resources:
        counts = f"resources.env_runners={resources.env_runners} and resources.learners={resources.learners}"
        say(f"The head neither samples nor learns, so this run has {counts}.")
    if not resources.gpus_per_learner and any(LEARNER in node and node.get("GPU") for node in nodes.at_most):
        say("The learner nodes have GPUs, which stay idle unless you set resources.gpus_per_learner=1.")
    if shortage(resources, copies, nodes.running, nodes.owner):
        say("Waiting for the autoscaler to start nodes, which takes minutes. `ray status` shows how far it is.")
    elif not is_embedded() and _is_busy(resources, copies):
        say("Other work holds CPUs or GPUs that this run needs. Waiting for them, or for new nodes.")
    return placement


def trials_that_fit(resources: Resources) -> int:
    """How many trainings with these resources can run at once, when this node drives them all. At least 1."""
    nodes = _nodes_for(resources, copies=1)
    resources = _placement(resources, nodes).adjusted(resources)
    most = int(nodes.here.get("memory", 0) // _TRIAL_BYTES)
    if not resources.learners:  # Ray does not count a learner inside a trial's own process, but it takes cores too.
        most = min(most, room_for_learners(resources, nodes.here))
        resources = resources.model_copy(update={"learners": 1})
    return next((count for count in range(most, 1, -1) if not shortage(resources, count, nodes.at_most, "")), 1)


def describe_hosts(runners: Sequence[str], learners: Sequence[str]) -> str:
    """One line from the host name of each remote runner and learner."""

    def listed(hosts: Sequence[str]) -> str:
        return ", ".join(f"{count} on {host}" for host, count in sorted(Counter(hosts).items())) or "the main process"

    return f"Runners: {listed(runners)}. Learners: {listed(learners)}."


def parallel_map(placement: Placement, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map` as Ray tasks on the CPU nodes, reading only a little ahead."""
    task, shared = _apply.options(resources=placement.runner), ray.put(function)
    running: deque[ray.ObjectRef] = deque()
    for item in items:
        running.append(task.remote(shared, item))
        if len(running) >= 2 * max(ray.cluster_resources().get("CPU", 1), 1):
            yield ray.get(running.popleft())
    while running:
        yield ray.get(running.popleft())


@ray.remote
def _apply(function: Callable[[Any], Any], item: Any) -> Any:
    collect_less_often()
    return function(item)


def _placement(resources: Resources, nodes: ClusterNodes) -> Placement:
    runner, learner = ({ROLLOUT: _ROLE_SHARE}, {LEARNER: _ROLE_SHARE}) if has_roles(nodes.at_most) else ({}, {})
    only_drives = not nodes.here.get("CPU")
    # Ray gives a trial's own process no GPU, so its learner must be an actor that asks for one.
    needs_actor = only_drives or (resources.gpus_per_learner > 0 and _in_trial())
    return Placement(runner, learner, min_runners=int(only_drives), min_learners=int(needs_actor))


def _in_trial() -> bool:
    return ray.get_runtime_context().get_actor_id() is not None


def _nodes_for(resources: Resources, copies: int) -> ClusterNodes:
    """Waits while the runs do not fit and one of the user's own machines has yet to join."""
    announced = 0
    while (nodes := current_nodes()).awaited:
        if not shortage(_placement(resources, nodes).adjusted(resources), copies, nodes.at_most, ""):
            break
        if nodes.awaited != announced:
            announced = nodes.awaited
            say(f"Waiting for {announced} of the cluster's machines to join. `ray status` shows how far they are.")
        time.sleep(_POLL_SECONDS)
    return nodes


def _is_busy(resources: Resources, copies: int) -> bool:
    free = ray.available_resources()
    cpus = copies * (resources.env_runners + resources.learners * resources.cpus_per_learner)
    gpus = copies * resources.learners * resources.gpus_per_learner
    return bool(cpus > free.get("CPU", 0) or gpus > free.get("GPU", 0))
