"""Process metrics: the figures that a process keeps of its own work. A web process shows its own at /metrics."""

from prometheus_client import CollectorRegistry, Histogram, disable_created_metrics

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

disable_created_metrics()
REGISTRY = CollectorRegistry()

RECALL = Histogram("brainkeep_recall_seconds", "Time of one recall, whoever asked.", buckets=SECONDS, registry=REGISTRY)
EMBEDDING = Histogram(
    "brainkeep_embedding_seconds",
    "Time of one call of the embedding model, with the wait for it.",
    ["input"],
    buckets=SECONDS,
    registry=REGISTRY,
)
