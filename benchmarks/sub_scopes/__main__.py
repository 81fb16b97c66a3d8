"""python -m benchmarks.sub_scopes PATH [--sizes 500,5000] [--keep FOLDER] [--only reads|sleep]"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.speed import report
from benchmarks.speed.plan import Figures, Plan
from benchmarks.speed.stages import apart
from benchmarks.sub_scopes import stages

PARTS = ("reads", "sleep")
# How much slower the largest store may be: for reads than the smallest size, for sleep than only the changed scopes.
MOST_FOR_READS, MOST_FOR_SLEEP = 3, 1.25


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if not options.path.is_file():
        parser.error(f"there is no file {options.path}")
    few, many = options.sizes
    compared = {"reads": (few, many, MOST_FOR_READS), "sleep": (stages.CHANGED, many, MOST_FOR_SLEEP)}
    print(report.hardware(), flush=True)
    with ExitStack() as stack:
        root = options.keep
        if root is None:
            root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="brainkeep-sub-scopes-")))
            # Under root, Postgres runs as another user, who must be able to pass through.
            root.chmod(0o711)

        def measure(part: str, size: int) -> Figures:
            folder = root.absolute() / f"{size}-sub-scopes"
            plan = Plan(options.path.absolute(), folder, {stages.SUB_SCOPES: size}, (part,), options.samples)
            return apart(stages.measure, plan)

        for part in options.only or PARTS:
            small, large, most = compared[part]
            _show(part, small, large, most, measure(part, small), measure(part, large))


def _show(part: str, small: int, large: int, most: float, before: Figures, after: Figures) -> None:
    print(f"\n{f'{part.capitalize()}: median ms, by sub-scopes':44}{small:8,}{large:8,}   target: {most:g}x")
    for name, milliseconds in before.items():
        ratio = after[name] / milliseconds
        print(f"  {name:42}{milliseconds:8.0f}{after[name]:8.0f}{ratio:7.1f}x{'  missed' * (ratio > most)}", flush=True)


def _sizes(text: str) -> list[int]:
    sizes = sorted(map(int, text.split(",")))
    if len(sizes) != 2 or sizes[0] < stages.CHANGED:
        raise argparse.ArgumentTypeError(f"must be two numbers from {stages.CHANGED}, with a comma between them")
    return sizes


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sub_scopes", description="Speed over many sub-scopes.")
    add = parser.add_argument
    add("path", type=Path, help="locomo10.json, or a part of it in the same format")
    add("--sizes", type=_sizes, default="500,5000", help="sub-scopes in the two stores (default: %(default)s)")
    add("--keep", type=Path, metavar="FOLDER", help="build the stores here, and reuse them")
    add("--only", nargs="+", choices=PARTS, help="measure only these parts")
    add("--samples", type=int, default=15, help="requests for a figure (default: %(default)s)")
    return parser


if __name__ == "__main__":
    main()
