"""python -m benchmarks.limits [LIMIT ...]. It ends with an error if a cap is passed. See docs/benchmarks.md."""

import argparse
from statistics import mean

from benchmarks.limits import fields, files, requests
from benchmarks.limits.meter import Cost, Meter
from benchmarks.limits.sender import Case, Sender
from core import limits
from testkit.server import running_server

# The processor seconds and the megabytes that a refusal may take. A file is read as far as its fault.
REQUEST_CAPS = 1.0, 200.0
IMPORT_CAPS = 5.0, 400.0
# Ten times the input may cost this many times as much.
MOST_RATIO = 20
# The system counts processor time in hundredths of a second, so what is quick is repeated.
ENOUGH_CPU_SECONDS, MOST_REPEATS = 0.3, 10
# It is a time, not a size.
UNMEASURED = {"PASSWORD_TRIES_MINUTES"}


class Trial:
    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.misses: list[str] = []

    def refusals(self, cases: list[Case], caps: tuple[float, float]) -> None:
        print(f"\n{'Refusing':56}{'size':>14}{'s':>8}{'CPU s':>8}{'MB':>6}")
        self.meter.rest()
        for case in cases:
            most = getattr(limits, case.limit)
            for size in () if case.far == 0 else (most + 1, case.far or 10 * most):
                cost = self.meter.measure(case.ready(size))
                figures = f"{size:14,}{cost.seconds:8.2f}{cost.cpu_seconds:8.2f}{cost.megabytes:6.0f}"
                faults = {
                    "not refused": not cost.refused,
                    "slow": cost.cpu_seconds > caps[0],
                    "large": cost.megabytes > caps[1],
                }
                self._report(case, figures, faults)

    def growth(self, cases: list[Case]) -> None:
        print(f"\n{'Taking':56}{'size':>14}{'CPU s':>8}{'tenth':>8}{'ratio':>6}{'MB':>6}")
        for case in cases:
            if top := getattr(limits, case.limit) if case.top is None else case.top:
                (small, _, refused), (large, megabytes, too) = self._cost(case, top // 10), self._cost(case, top)
                ratio = large / max(small, 0.01)
                figures = f"{top:14,}{large:8.3f}{small:8.3f}{ratio:6.1f}{megabytes:6.0f}"
                self._report(case, figures, {"refused": refused or too, "steep": ratio > MOST_RATIO})

    def _cost(self, case: Case, size: int) -> tuple[float, float, bool]:
        costs: list[Cost] = []
        while len(costs) < MOST_REPEATS and sum(cost.cpu_seconds for cost in costs) < ENOUGH_CPU_SECONDS:
            send = case.ready(size)
            self.meter.rest()
            costs.append(self.meter.measure(send))
        megabytes = max(cost.megabytes for cost in costs)
        return mean(cost.cpu_seconds for cost in costs), megabytes, any(cost.refused for cost in costs)

    def _report(self, case: Case, figures: str, faults: dict[str, bool]) -> None:
        name, found = f"{case.limit}, {case.what}", [fault for fault, holds in faults.items() if holds]
        print(f"{name:56}{figures}  {', '.join(found).upper()}".rstrip(), flush=True)
        self.misses += [f"{name}: {fault}" for fault in found]


def main() -> None:
    declared = {name for name in vars(limits) if name.isupper()} - UNMEASURED
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits")
    parser.add_argument("limits", nargs="*", metavar="LIMIT", help="names from core/limits.py (default: all)")
    wanted = set(parser.parse_args().limits) or declared
    with running_server(BRAIN_RATE_LIMIT="1000000") as server:
        to = Sender(server)
        imports = [case for case in files.cases(to) if case.limit in wanted]
        others = [case for case in (*requests.cases(to), *fields.cases(to)) if case.limit in wanted]
        if missing := wanted - {case.limit for case in (*imports, *others)}:
            raise SystemExit(f"There is no case for {', '.join(sorted(missing))}.")
        # The first of each kind loads code.
        to.upload("note.md", b"A note")()
        to.tool("recall", b'{"query": "boiler"}')()
        trial = Trial(Meter(server))
        trial.refusals(imports, IMPORT_CAPS)
        trial.growth(imports)
        with trial.meter.without_worker():
            trial.refusals(others, REQUEST_CAPS)
            trial.growth(others)
    if trial.misses:
        raise SystemExit("\n".join(["", "Over a cap:", *trial.misses]))


if __name__ == "__main__":
    main()
