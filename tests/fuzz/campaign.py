"""Running numbered cases, each under a limit on CPU time, and grouping what goes wrong by where it does."""

import re
import signal
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from threading import Event

_PROJECT = str(Path(__file__).parents[2])
_PYTHON_TALK = re.compile(r"Traceback|NoneType|[a-z]Error\b|<class|object at 0x|ErrorDetail|server's log")


@dataclass(frozen=True)
class Case:
    name: str
    data: bytes
    check: Callable[[], None]


@dataclass(frozen=True)
class Target:
    make: Callable[[Random], Case]
    # Of CPU time. Far more than the largest case needs if time grows in step with size.
    case_seconds: float


class Finding(Exception):
    """A broken promise that is no crash. Those with the same words count as one."""


class _Hang(BaseException):
    """No `except Exception` may swallow it."""


def check_wording(message: str) -> None:
    if not message.strip() or _PYTHON_TALK.search(message):
        raise Finding(f"unclear: {message[:100]}")


def run(target: Target, numbers: Iterable[int], seconds: float, keep: Path | None) -> int:
    """How many different things were found. Ctrl-C ends the run after the present case."""
    counts: Counter[str] = Counter()
    smallest: dict[str, int] = {}
    cases, start = 0, time.process_time()
    signal.signal(signal.SIGVTALRM, _interrupt)
    stopped = Event()
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: stopped.set())
    for number in numbers:
        if stopped.is_set() or time.process_time() - start > seconds:
            break
        case, cases = target.make(Random(number)), cases + 1
        if not (finding := _try(case, target.case_seconds)):
            continue
        counts[finding] += 1
        if len(case.data) < smallest.get(finding, 2**62):
            smallest[finding] = len(case.data)
            print(f"case {number}, {len(case.data)} bytes: {finding}", flush=True)
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                (keep / f"{list(counts).index(finding)}-{case.name}").write_bytes(case.data)
    print(f"\n{cases:,} cases in {time.process_time() - start:.0f} s of CPU time, {len(counts)} findings")
    for index, (finding, count) in enumerate(counts.items()):
        print(f"{index}: {finding} ({count} times)")
    return len(counts)


def _try(case: Case, seconds: float) -> str:
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        case.check()
    except Finding as finding:
        return str(finding)
    except (Exception, _Hang) as error:
        return describe(error)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return ""


def describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [each for each in frames if each.filename.startswith(_PROJECT) and "site-packages" not in each.filename]
    last = ([each for each in ours if "benchmarks" not in each.filename] or frames)[-1]
    what = "hang" if isinstance(error, _Hang) else type(error).__name__
    return f"{what} in {Path(last.filename).name}:{last.lineno} {last.name}"


def _interrupt(*_: object) -> None:
    raise _Hang
