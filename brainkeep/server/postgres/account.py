"""The system user that Postgres runs as: the caller, or for root, whom Postgres refuses, an unprivileged one."""

import os
import pwd
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from brainkeep.server.console import StartupError

# In order of preference: a user made for the purpose, one made for Postgres, and the one that every system has.
UNPRIVILEGED_USERS = ("brainkeep", "postgres", "nobody")
DESCRIPTORS = Path("/proc/self/fd")
ROOT = Path("/")


def is_root() -> bool:
    return os.geteuid() == 0


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_folder(cls, folder: Path) -> "Account":
        if not is_root():
            return cls(os.geteuid(), os.getegid())
        if folder.exists() and (owner := folder.stat()).st_uid != 0:
            return cls(owner.st_uid, owner.st_gid)
        for name in UNPRIVILEGED_USERS:
            with suppress(KeyError):
                user = pwd.getpwnam(name)
                return cls(user.pw_uid, user.pw_gid)
        raise StartupError("Postgres cannot run as root, and there is no user 'brainkeep' to run it as. Add one.")

    def own(self, path: Path) -> None:
        """Hand over a file or folder that root made, or copied from a backup."""
        if not is_root() or path.stat().st_uid == self.uid:
            return
        for entry in [*path.rglob("*"), path]:
            os.chown(entry, self.uid, self.gid, follow_symlinks=False)

    @contextmanager
    def reach(self, folder: Path) -> Iterator[tuple[Path, tuple[int, ...]]]:
        """A path by which this user gets to the folder, and the descriptors that its process must inherit for that.

        Root's folders are closed to others, and not ours to open. A path through an inherited descriptor starts
        below them.
        """
        if not is_root():
            yield folder, ()
            return
        if not DESCRIPTORS.is_dir():
            raise StartupError("On this system the embedded Postgres needs an ordinary user. Or set DATABASE_URL.")
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield DESCRIPTORS / str(descriptor), (descriptor,)
        finally:
            os.close(descriptor)

    def spawn(
        self,
        command: Sequence[str | Path],
        *,
        output: IO[str] | int,
        inherit: tuple[int, ...] = (),
        home: Path = ROOT,
        stdin: IO[str] | None = None,
    ) -> "subprocess.Popen[str]":
        """Start one of Postgres's programs, out of reach of the terminal's Ctrl-C and of the caller's secrets."""
        libraries = Path(command[0]).parent.parent / "lib"
        return subprocess.Popen(
            command,
            stdin=stdin or subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            cwd=home,
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC", "HOME": str(home), **_library_path(libraries)},
            pass_fds=inherit,
            start_new_session=True,
            user=self.uid if is_root() else None,
            group=self.gid if is_root() else None,
            extra_groups=[] if is_root() else None,
        )

    def run(
        self,
        command: Sequence[str | Path],
        inherit: tuple[int, ...] = (),
        home: Path = ROOT,
        stdin: IO[str] | None = None,
    ) -> "subprocess.CompletedProcess[str]":
        with self.spawn(command, output=subprocess.PIPE, inherit=inherit, home=home, stdin=stdin) as process:
            try:
                output, _ = process.communicate()
            finally:
                process.terminate()
        return subprocess.CompletedProcess(command, process.returncode, output)


def _library_path(libraries: Path) -> dict[str, str]:
    # conda-forge's programs know where their libraries are. The wheel's must be told.
    return {} if (libraries.parent / "conda-meta").exists() else {"LD_LIBRARY_PATH": str(libraries)}
