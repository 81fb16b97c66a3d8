"""python -m benchmarks.speed PATH [--sizes 10000,100000,1000000] [--keep FOLDER] [--only PART ...]"""

import argparse
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from benchmarks.speed import report, stages
from benchmarks.speed.plan import (
    BIG,
    MIDDLE,
    MIDDLE_SIZE,
    READING_PARTS,
    SMALL,
    SMALL_SIZE,
    WRITING_PARTS,
    Figures,
    Plan,
)

# Most targets are set for this size. The parts that run once use the size that is nearest to it.
USUAL_SIZE = 100_000
AT_EVERY_SIZE = {"recall", "context", "stages", "exact"}
SMALLEST_SIZE = 1_000


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    for path in filter(None, (options.path, options.answers)):
        if not path.is_file():
            parser.error(f"there is no file {path}")
    if options.build_only and not options.keep:
        parser.error("--build-only needs --keep")
    if options.samples < 1:
        parser.error("--samples must be at least 1")
    print(report.hardware(), flush=True)
    with ExitStack() as stack:
        root = options.keep
        if root is None:
            root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="brainkeep-speed-")))
            # Under root, Postgres runs as another user, who must be able to pass through.
            root.chmod(0o711)
        _run(options, root.absolute())


def _run(options: argparse.Namespace, root: Path) -> None:
    wanted = {*(options.only or READING_PARTS + WRITING_PARTS), *(["stages"] if options.stages else [])}
    usual = min(options.sizes, key=lambda size: abs(size - USUAL_SIZE))
    stores: dict[int, Figures] = {}
    alone: Figures = {}

    def measure(name: str, scopes: dict[str, int], parts: set[str]) -> Figures:
        plan = Plan(options.path.absolute(), root / name, scopes, (), options.samples, options.answers)
        if parts or options.build_only:
            stages.apart(stages.build, plan)
        return {} if options.build_only else _measure(plan, parts)

    for size in options.sizes:
        parts = wanted - {"small"} if size == usual else wanted & AT_EVERY_SIZE
        if size == options.crowded:
            scopes = {BIG: size, MIDDLE: min(MIDDLE_SIZE, size), SMALL: SMALL_SIZE}
            stores[size] = measure(f"{size}-crowded", scopes, parts | (wanted & {"small"}))
            alone = measure("small-alone", {SMALL: SMALL_SIZE}, wanted & {"small"})
        else:
            stores[size] = measure(str(size), {BIG: size}, parts)
    if not options.build_only:
        report.show(stores, alone, options.crowded)
        if "small" in wanted and not alone:
            print(f"\nThe small scope and the rare tag were left out: they need the size {options.crowded:,}.")


def _measure(plan: Plan, parts: set[str]) -> Figures:
    figures: Figures = {}
    if reading := tuple(part for part in (*READING_PARTS, "stages") if part in parts):
        figures |= stages.apart(stages.measure, replace(plan, parts=reading))
    if writing := tuple(part for part in WRITING_PARTS if part in parts):
        if (plan.folder / "home/postgres/postmaster.pid").exists():
            raise SystemExit(f"Stop the server that is running on {plan.folder}, so that it can be copied.")
        copy = plan.folder.with_name(f"{plan.folder.name}-copy")
        shutil.rmtree(copy, ignore_errors=True)
        try:
            # Unlike shutil, this keeps the files' owner, which Postgres insists on.
            subprocess.run(["cp", "-a", plan.folder, copy], check=True)
            subprocess.run(["sync"], check=True)
            figures |= stages.apart(stages.measure, replace(plan, folder=copy, parts=writing))
        finally:
            shutil.rmtree(copy, ignore_errors=True)
    return figures


def _sizes(text: str) -> list[int]:
    if not all(size.isdecimal() and int(size) >= SMALLEST_SIZE for size in text.split(",")):
        raise argparse.ArgumentTypeError(f"must be numbers from {SMALLEST_SIZE}, with commas between them")
    return sorted({int(size) for size in text.split(",")})


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description="Speed, against its targets.")
    add = parser.add_argument
    add("path", type=Path, help="locomo10.json, or a part of it in the same format")
    add("--sizes", type=_sizes, default="10000,100000,1000000", help="memories in one scope (default: %(default)s)")
    add("--keep", type=Path, metavar="FOLDER", help="build the stores here, one folder a size, and reuse them")
    add("--only", nargs="+", choices=READING_PARTS + WRITING_PARTS, help="measure only these parts")
    add("--answers", type=Path, metavar="PATH", help="BEAM's chats, to bulk load long answers as well")
    add("--build-only", action="store_true", help="build the stores, and measure nothing")
    add("--stages", action="store_true", help="also show how long each stage of a recall takes")
    add("--samples", type=int, default=300, help="requests for a figure; loads scale with it (default: %(default)s)")
    add("--crowded", type=int, default=1_000_000, metavar="SIZE", help="the size that shares its database")
    return parser


if __name__ == "__main__":
    main()
