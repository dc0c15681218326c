"""How many one-CPU processes a job or a service gets."""

import time
from collections.abc import Sequence

from rl_summ.cluster.capacity import Node
from rl_summ.cluster.nodes import current_nodes
from rl_summ.common.console import say
from rl_summ.common.errors import InputError

_POLL_SECONDS = 2


def claim_cpus(wanted: int | None, flag: str) -> int:
    """Refuses more than the cluster can ever have, as Ray would wait for ever. None takes all that it has now."""
    least, nodes = wanted or 1, current_nodes()
    if _cpus(nodes.running) < least and (nodes.awaited or _cpus(nodes.at_most) >= least):
        say("Waiting for the cluster's machines to start. `ray status` shows how far they are.")
    while nodes.awaited and _cpus(nodes.running) < least:
        time.sleep(_POLL_SECONDS)
        nodes = current_nodes()
    if _cpus(nodes.at_most) < least:
        raise InputError(f"{flag} {least} needs as many CPUs, but {nodes.owner} {_cpus(nodes.at_most)}.")
    return wanted or max(_cpus(nodes.running), 1)


def _cpus(nodes: Sequence[Node]) -> int:
    return sum(int(node.get("CPU", 0)) for node in nodes)
