"""Worker heartbeats: which workers are at work, on any machine. Postgres knows, since their connections carry their
names.
"""

from dataclasses import dataclass

from django.conf import settings

from core.database import fetch

# A worker asks for tasks twice a second, and looks at the schedules every 30 seconds however busy it is.
SILENT_SECONDS = 120


@dataclass(frozen=True)
class Worker:
    name: str
    version: str
    quiet_seconds: float
    connected_seconds: float

    @property
    def is_alive(self) -> bool:
        """One that hangs, or whose machine has lost power, keeps its connections for a long time."""
        return self.quiet_seconds < SILENT_SECONDS


def workers() -> list[Worker]:
    # Another role's times are hidden, and then being connected has to do.
    rows = fetch(
        """
        SELECT application_name, coalesce(extract(epoch FROM clock_timestamp() - max(state_change)), 0),
            coalesce(extract(epoch FROM clock_timestamp() - min(backend_start)), 'Infinity')
        FROM pg_stat_activity WHERE datname = current_database() AND starts_with(application_name, %s)
        GROUP BY 1 ORDER BY 1
        """,
        [settings.WORKER_LABEL],
    )
    found = []
    for label, quiet_seconds, connected_seconds in rows:
        version, _, name = label.removeprefix(settings.WORKER_LABEL).partition(" ")
        found.append(Worker(name, version, max(0.0, float(quiet_seconds)), float(connected_seconds)))
    return found
