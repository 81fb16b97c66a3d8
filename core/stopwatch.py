import time


class Stopwatch:
    """Where a request's time goes, stage by stage."""

    def __init__(self) -> None:
        self.laps_ms: dict[str, float] = {}
        self._since = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Count the time since the last lap towards this stage."""
        now = time.perf_counter()
        self.laps_ms[stage] = round(self.laps_ms.get(stage, 0) + (now - self._since) * 1000, 2)
        self._since = now
