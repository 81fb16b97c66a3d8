"""Failover among the hosts of one URL: the host that answered last is tried first, and connections to others end.

libpq always begins with the first. After a failover, every new connection would wait for the machine that was lost.
"""

from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict

Host = tuple[str, str]

# For each list of hosts, the one that took the latest connection.
_serving: dict[tuple[Host, ...], Host] = {}


class FailoverConnection(psycopg.Connection[Any]):
    _hosts: tuple[Host, ...] = ()
    _host: Host | None = None

    @classmethod
    def connect(cls, conninfo: str = "", **params: Any) -> Self:
        hosts = _hosts_in(conninfo_to_dict(conninfo) | params)
        if len(hosts) < 2:
            return super().connect(conninfo, **params)
        names, ports = zip(*sorted(hosts, key=lambda host: host != _serving.get(hosts)), strict=True)
        connection = super().connect(conninfo, **params | {"host": ",".join(names), "port": ",".join(ports)})
        connection._hosts = hosts
        connection._host = _serving[hosts] = (connection.info.host, str(connection.info.port))
        return connection

    @property
    def is_left_behind(self) -> bool:
        return _serving.get(self._hosts) != self._host


def _hosts_in(params: dict[str, Any]) -> tuple[Host, ...]:
    """Empty where the URL asks for a choice of its own."""
    if "load_balance_hosts" in params or "hostaddr" in params:
        return ()
    return tuple(zip(str(params.get("host", "")).split(","), str(params.get("port", "")).split(","), strict=False))
