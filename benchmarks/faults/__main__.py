"""Every kill and every outage, on throwaway servers. The exit status is 1 if a promise was broken."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from testkit.faults import kills, outages
from testkit.faults.stage import SETTINGS, Stage
from testkit.server import Server

Check = Callable[[Stage], str]

PARTS = ("web", "worker", "postgres")
# Each with its victims, and how many memories or rounds of writes it takes.
KILLS = [
    (kills.reembedding, (*PARTS, "command"), 400),
    (kills.switching_models, PARTS, 400),
    (kills.writes, PARTS, 40),
    (kills.importing, (*PARTS, "forks"), 600),
    (kills.restoring, ("worker", "postgres"), 600),
    (kills.sleeping, (*PARTS, "forks"), 200),
    (kills.merging, ("web", "postgres"), 0),
]
OUTAGES = (outages.postgres_dead, outages.postgres_hanging, outages.disk_said_to_be_full)
SMALL_DISK_MEGABYTES = 300


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the checks whose names hold one of these")
    parser.add_argument("--outage-seconds", type=float, default=40, help="(default: %(default)s)")
    options = parser.parse_args()
    seconds = options.outage_seconds
    on_any_disk: dict[str, Check] = {
        **{
            f"{work.__name__}, {victim} killed": partial(_killing, work, victim, size)
            for work, victims, size in KILLS
            for victim in victims
        },
        **{outage.__name__: partial(_during, outage, seconds) for outage in OUTAGES},
    }
    on_small_disk: dict[str, Check] = {
        "disk_filled": lambda stage: outages.check_full_disk(stage, seconds, kill_postgres=False),
        "disk_filled, postgres killed": lambda stage: outages.check_full_disk(stage, seconds, kill_postgres=True),
    }
    broken = 0
    for checks, small in ((on_any_disk, False), (on_small_disk, True)):
        chosen = {name: check for name, check in checks.items() if any(word in name for word in options.words or [""])}
        if chosen:
            broken += _run(chosen, small=small)
    sys.exit(1 if broken else 0)


def _run(checks: dict[str, Check], *, small: bool) -> int:
    """How many failed."""
    broken = 0
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="brainkeep-faults-")))
        if small and not stack.enter_context(_small_disk(folder)):
            print("NOT RUN  a disk that really fills: mounting a tmpfs was refused", flush=True)
            return 0
        server = stack.enter_context(closing(Server(folder, **SETTINGS)))
        server.start()
        stage = stack.enter_context(closing(Stage(server)))
        for name, check in checks.items():
            try:
                stage.wait_until_whole()
                print(f"ok       {name}: {check(stage)}", flush=True)
            except Exception as error:  # The other checks still get their turn.
                broken += 1
                print(f"BROKEN   {name}: {error!r}\n{server.output[-2000:]}", flush=True)
    return broken


def _killing(work: Callable[[Stage, str, int], None], victim: str, size: int, stage: Stage) -> str:
    work(stage, victim, size)
    stage.wait_until_whole()
    return f"finished and checked {time.monotonic() - stage.struck_at:.0f} s after the kill"


def _during(outage: Callable[[Stage], outages.Outage], seconds: float, stage: Stage) -> str:
    took = outages.check(stage, outage(stage), seconds)
    return (
        f"first 503 in {took.first_refusal:.2f} s, the others within {took.slowest_later_refusal:.2f} s;"
        f" served {took.served_again:.1f} s after its end"
    )


@contextmanager
def _small_disk(folder: Path) -> Iterator[bool]:
    """Whether a tmpfs could be mounted on the folder, which takes root."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={SMALL_DISK_MEGABYTES}m,mode=700", "tmpfs", str(folder)]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", str(folder)], check=True)


if __name__ == "__main__":
    main()
