"""Feed one part of Brainkeep with damaged input, and list what crashes, hangs, is lost or is badly explained."""

import argparse
import faulthandler
import os
from importlib import import_module
from pathlib import Path

import django

from tests.fuzz.campaign import run

TARGETS = {
    "readers": "the reader of each format, with no database",
    "imports": "whole imports, ZIPs and Brainkeep's own exports too, into a throwaway Postgres",
    "dates": "dates in questions, in requests and in imported files",
    "api": "every REST route, with schemathesis",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS, help="; ".join(f"{name}: {what}" for name, what in TARGETS.items()))
    parser.add_argument("--seconds", type=float, default=300, help="of CPU time (default: 300)")
    parser.add_argument("--first", type=int, default=0, help="the first case's number, which is also its seed")
    parser.add_argument("--cases", type=int, default=10**9, help="stop after so many")
    parser.add_argument("--keep", type=Path, help="a folder for the smallest input of each finding")
    options = parser.parse_args()
    # A crash in a library's C code would otherwise end the run without a word.
    faulthandler.enable()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with import_module(f"tests.fuzz.{options.target}").target() as target:
        found = run(target, range(options.first, options.first + options.cases), options.seconds, options.keep)
    raise SystemExit(bool(found))


if __name__ == "__main__":
    main()
