"""Mixed clients on a throwaway server. The exit status is 1 on a 5xx, a deadlock, a failed job, a restart or growth."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from statistics import median

import httpx
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from benchmarks.soak import gauges
from benchmarks.soak.clients import PROCEDURE, Client, Tally
from testkit.faults.stage import SETTINGS, Stage
from testkit.server import running_server

SAMPLES = 40
JOBS_WAIT_SECONDS = 300
# A person moves on to another page this often, and so opens another socket.
SOCKET_SECONDS = 15
# Each connection hands its counts in once it has been idle this long.
STATISTICS_DELAY_SECONDS = 11


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="(default: %(default)s)")
    parser.add_argument("--clients", type=int, default=32, help="(default: %(default)s)")
    options = parser.parse_args()
    if options.minutes <= 0 or options.clients < 1:
        parser.error("--minutes and --clients must be above 0")
    with running_server(**SETTINGS) as server, closing(Stage(server)) as stage:
        faults = _soak(stage, options.clients, 60 * options.minutes)
        if faults:
            print(f"\nThe end of the server's log:\n{server.output[-6000:]}")
    print("", *(f"FAULT: {fault}" for fault in faults), "Failed." if faults else "Passed.", sep="\n")
    sys.exit(1 if faults else 0)


def _soak(stage: Stage, count: int, seconds: float) -> list[str]:
    keys = [stage.key, stage.server.create_key("default", "colleague")]
    stage.insist("POST", "/procedures", json=PROCEDURE | {"scope": "shared"})
    _warm_up_worker(stage)
    before, samples = _processes(stage), []
    with ExitStack() as stack, ThreadPoolExecutor(count + 1) as pool:
        apis = [stack.enter_context(stage.server.client(keys[n % len(keys)])) for n in range(count)]
        clients = [Client(n, api, stage.browser) for n, api in enumerate(apis)]
        until = time.monotonic() + seconds
        running = [pool.submit(client.run, until) for client in clients]
        listening = pool.submit(_listen, stage.browser, stage.sql("SELECT id FROM accounts_team"), until)
        for left in reversed(range(SAMPLES)):
            time.sleep(max(0, until - left * seconds / SAMPLES - time.monotonic()))
            samples.append(gauges.sample(stage))
        for each in running:
            each.result()
        list(pool.map(lambda client: client.finish_job(until + JOBS_WAIT_SECONDS), clients))
    tallies = [*(client.tally for client in clients), listening.result()]
    time.sleep(STATISTICS_DELAY_SECONDS)
    deadlocks = stage.sql("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")
    _show_requests(tallies, seconds)
    print(f"Deadlocks: {deadlocks}. Memories at the end: {stage.sql('SELECT count(*) FROM memories_memory'):,}.")
    _show_gauges(samples)
    faults = {name: example for tally in tallies for name, example in tally.faults.items()}
    return [
        *(f"{name}: {example}" for name, example in faults.items()),
        *([f"{deadlocks} deadlocks"] if deadlocks else []),
        *(["a process was restarted"] if _processes(stage) != before else []),
        *gauges.growth(samples),
    ]


def _warm_up_worker(stage: Stage) -> None:
    """Each of its two forks loads the model for its first import, which is no growth."""
    files = [("notes.csv", f"content\nThe warm-up has reached step {step}.\n") for step in range(4)]
    for job in [stage.insist("POST", "/imports", files={"file": file})["job"] for file in files]:
        stage.result_of(job)


def _processes(stage: Stage) -> list[object]:
    return [stage.process(part) for part in ("web", "worker", "postgres")]


def _listen(browser: httpx.Client, team: int, until: float) -> Tally:
    """As an open page does."""
    tally, site = Tally(), browser.base_url
    headers = {
        "Origin": f"http://{site.host}:{site.port}",
        "Cookie": browser.build_request("GET", "/").headers["Cookie"],
    }
    while time.monotonic() < until:
        leave_at = min(until, time.monotonic() + SOCKET_SECONDS)
        address = f"ws://{site.host}:{site.port}/live?team={team}"
        try:
            with (
                connect(address, additional_headers=headers, open_timeout=60, proxy=None) as socket,
                suppress(TimeoutError),
            ):
                while time.monotonic() < leave_at:
                    socket.recv(leave_at - time.monotonic())
                    tally.statuses["live events"] += 1
        except (OSError, WebSocketException) as error:
            tally.faults["the WebSocket broke"] = repr(error)
            time.sleep(1)
    if not tally.statuses:
        tally.faults["the WebSocket"] = "it heard nothing"
    return tally


def _show_requests(tallies: Sequence[Tally], seconds: float) -> None:
    print(f"{'Action':<16}{'requests':>10}{'median ms':>12}{'p95 ms':>10}{'most ms':>10}")
    total = 0
    for action in sorted({action for tally in tallies for action in tally.seconds}):
        took = sorted(1000 * each for tally in tallies for each in tally.seconds.get(action, ()))
        total += len(took)
        print(
            f"{action:<16}{len(took):>10,}{median(took):>12,.0f}{took[len(took) * 95 // 100]:>10,.0f}{took[-1]:>10,.0f}"
        )
    statuses = sum((tally.statuses for tally in tallies), Counter())
    print(f"\n{total:,} requests, {total / seconds:.0f} a second. 500s: {statuses['500']}.")
    print("Answers:", _listed(statuses))
    print("Jobs:", _listed(sum((tally.jobs for tally in tallies), Counter())))


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items()))


def _show_gauges(samples: Sequence[gauges.Sample]) -> None:
    print(f"\n{'Median of quarter':<18}{1:>8}{2:>8}{3:>8}{4:>8}{'most':>8}")
    for name in samples[0]:
        figures = [*(quarter[name] for quarter in gauges.quarters(samples)), max(each[name] for each in samples)]
        print(f"{name:<18}" + "".join(f"{figure:>8,.0f}" for figure in figures))


if __name__ == "__main__":
    main()
