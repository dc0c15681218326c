"""Whether a run's runners and learners fit on a set of nodes."""

from collections.abc import Mapping, Sequence

from rl_summ.config.schema import Resources

ROLLOUT, LEARNER = "rollout", "learner"
"""The custom Ray resources by which the cluster files give each node its role."""

Node = Mapping[str, float]
"""A node's Ray resources."""


def has_roles(nodes: Sequence[Node]) -> bool:
    return any(ROLLOUT in node or LEARNER in node for node in nodes)


def shortage(resources: Resources, copies: int, nodes: Sequence[Node], owner: str) -> str | None:
    """Need, supply and the setting to change, if so many runs do not fit. `owner` reads like "this machine has"."""
    roles = has_roles(nodes)
    learners, runners = resources.learners * copies, resources.env_runners * copies
    at_once = f" in {copies} trials at once" if copies > 1 else ""

    unplaced, runner_cpus, shared_cpus = learners, 0, 0
    for node in sorted(nodes, key=lambda node: ROLLOUT in node):
        placed = min(unplaced, room_for_learners(resources, node)) if LEARNER in node or not roles else 0
        unplaced -= placed
        if ROLLOUT in node or not roles:
            runner_cpus += int(node.get("CPU", 0))
            shared_cpus += placed * resources.cpus_per_learner

    if unplaced:
        need, supply, settings = _learner_shortage(resources, learners, [n for n in nodes if LEARNER in n or not roles])
        where = " on learner nodes" if roles else ""
        return f"The learners{at_once} need {need}, but {owner} {supply}{where}. Lower {settings}."
    if runners > runner_cpus - shared_cpus:
        where = " on rollout nodes" if roles else ""
        taken = f", of which the learners take {shared_cpus}" if shared_cpus else ""
        return (
            f"The runners{at_once} need {_count(runners, 'CPU')}, but {owner} {runner_cpus}{where}{taken}. "
            f"Lower resources.env_runners (now {resources.env_runners})."
        )
    return None


def room_for_learners(resources: Resources, node: Node) -> int:
    by_cpus = int(node.get("CPU", 0) // resources.cpus_per_learner)
    if not resources.gpus_per_learner:
        return by_cpus
    return min(by_cpus, int(node.get("GPU", 0)) * int(1 / resources.gpus_per_learner))


def _learner_shortage(resources: Resources, learners: int, nodes: Sequence[Node]) -> tuple[str, str, str]:
    kind, setting = "CPU", "cpus_per_learner"
    if resources.gpus_per_learner:
        if learners > sum(node.get("GPU", 0) for node in nodes) * int(1 / resources.gpus_per_learner):
            kind, setting = "GPU", "gpus_per_learner"
        nodes = [node for node in nodes if node.get("GPU")]
    each, total = getattr(resources, setting), sum(node.get(kind, 0) for node in nodes)
    need = _count(learners * each, kind)
    if learners * each <= total:
        need += f" in blocks of {each:g}"
    settings = f"resources.learners (now {resources.learners}) or resources.{setting} (now {each:g})"
    return need, f"{total:g}", settings if total or kind == "CPU" else f"resources.{setting} to 0"


def _count(amount: float, unit: str) -> str:
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"
