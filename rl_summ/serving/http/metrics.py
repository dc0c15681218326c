"""The service's figures, for Prometheus."""

from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        shared: dict[str, Any] = {"namespace": "rl_summ", "registry": self.registry}
        self.requests = Counter("requests", "Requests to /summarize, by status.", ["status"], **shared)
        self.seconds = Histogram("request_seconds", "The time to a summary.", **shared)
        self.in_progress = Gauge("requests_in_progress", "Requests that wait or are being summarized.", **shared)
        self.batch_size = Histogram("batch_size", "Requests in a batch.", buckets=(1, 2, 4, 8, 16, 32), **shared)
