"""The command: its options, its two forms of output, and its exit code."""

import argparse
import json
import sys
from dataclasses import asdict

from brainkeep.doctor.findings import Finding, Status
from brainkeep.doctor.runner import CHECKS, examine

STATUS_WIDTH = 2 + max(len(status) for status in Status)
NAME_WIDTH = 2 + max(len(name) for name in CHECKS)


def doctor(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="brainkeep doctor",
        description="Check settings, database, model, worker and schedules. Changes nothing, and exits 1 on failure.",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    as_json = parser.parse_args(arguments).json
    results = []
    for name, finding in examine():
        results.append({"check": name, **asdict(finding)})
        if not as_json:
            print(_lines(name, finding), flush=True)
    is_ok = all(result["status"] is not Status.FAILED for result in results)
    if as_json:
        print(json.dumps({"ok": is_ok, "checks": results}, indent=2))
    sys.exit(0 if is_ok else 1)


def _lines(name: str, finding: Finding) -> str:
    status = finding.status.upper() if finding.hint else finding.status
    line = f"{status:<{STATUS_WIDTH}}{name:<{NAME_WIDTH}}{finding.message}"
    return f"{line}\n{'':<{STATUS_WIDTH + NAME_WIDTH}}{finding.hint}" if finding.hint else line
