"""The nodes that Ray has now, and those that it can still get."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import yaml

from rl_summ.cluster.capacity import Node
from rl_summ.cluster.connection import is_embedded

# `ray up` leaves the cluster file here on the head, with its defaults filled in.
_CLUSTER_FILE = "~/ray_bootstrap_config.yaml"


@dataclass(frozen=True)
class ClusterNodes:
    here: Node
    """The node of this process."""
    running: list[Node]
    at_most: list[Node]
    """With all that an autoscaler may add."""
    awaited: int = 0
    """Listed machines that have not joined, and whose size is unknown until they do."""

    @classmethod
    def of(cls, here: Node, running: list[Node], cluster_file: dict[str, Any]) -> "ClusterNodes":
        types = cluster_file.get("available_node_types", {})
        if not types:
            return cls(here, running, running)
        if cluster_file["provider"]["type"] == "local":
            listed = 1 + sum(node_type["min_workers"] for node_type in types.values())
            return cls(here, running, running, max(listed - len(running), 0))
        workers = [
            node_type["resources"]
            for node_type in types.values()
            for _ in range(min(node_type["max_workers"], cluster_file["max_workers"]))
        ]
        return cls(here, running, [here, *workers])

    @property
    def owner(self) -> str:
        """The words that go before an amount of `at_most`."""
        if self.at_most != self.running:
            return "the cluster can grow to"
        return "this machine has" if self.running == [self.here] and self.here.get("CPU") else "the cluster has"


def current_nodes() -> ClusterNodes:
    nodes = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
    path = Path(_CLUSTER_FILE).expanduser()
    cluster_file = yaml.safe_load(path.read_bytes()) if not is_embedded() and path.is_file() else None
    return ClusterNodes.of(nodes[ray.get_runtime_context().get_node_id()], list(nodes.values()), cluster_file or {})
