"""Shares the embedded Postgres between the server and commands: the first to come starts it, the last stops it."""

import fcntl
import os
from pathlib import Path
from typing import Self

from filelock import FileLock

from brainkeep.server.postgres.cluster import Cluster


class EmbeddedPostgres:
    """While this context is open, the data folder's Postgres stays up.

    Each user holds a shared lock on one file. The kernel releases it however the process ends, so the count of
    users is right even after `kill -9`.
    """

    def __init__(self, home: Path, *, durable: bool = True) -> None:
        self._cluster = Cluster(home, durable=durable)
        self._turn = FileLock(home / "postgres.lock", mode=0o600)
        self._users_path = home / "postgres-users.lock"

    def __enter__(self) -> Self:
        self._users = os.open(self._users_path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            with self._turn:
                fcntl.flock(self._users, fcntl.LOCK_SH)
                self._cluster.ensure_running()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        with self._turn:
            try:
                fcntl.flock(self._users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            else:
                self._cluster.stop()
            finally:
                os.close(self._users)

    @property
    def url(self) -> str:
        return self._cluster.url()

    def is_running(self) -> bool:
        return self._cluster.postmaster() is not None

    def trim_log(self) -> None:
        self._cluster.trim_log()

    def restart(self) -> None:
        with self._turn:
            self._cluster.ensure_running()
