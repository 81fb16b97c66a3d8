"""How many secrets the recogniser finds in labelled cases, and what it marks in other text, at what speed.

python -m benchmarks.secrets [--show] [PATH ...]
"""

import argparse
import csv
import gzip
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from language.secrets import find_secrets
from testkit.secrets import CASES, read_cases


def score(path: Path, show: bool) -> None:
    counts: Counter[str] = Counter()
    for case in read_cases(path):
        spans = [(secret.start, secret.end) for secret in find_secrets(case.text)]
        hidden = all(any(start <= first and last <= end for start, end in spans) for first, last in case.spans)
        if case.spans:
            counts.update(secret=1, hidden=hidden, exact=spans == case.spans)
        else:
            counts.update(harmless=1, untouched=not spans)
        if show and spans != case.spans:
            print(f"  {case.text!r} gave {[case.text[start:end] for start, end in spans]}")
    print(
        f"{path.stem}: {counts['hidden']} of {counts['secret']} hidden, {counts['exact']} to the character; "
        f"{counts['untouched']} of {counts['harmless']} harmless ones untouched"
    )


def read_texts(path: Path) -> Iterator[str]:
    """Every string of a JSON file, every row of a CSV file, and every line of any other."""
    if path.is_dir():
        for file in sorted(path.iterdir()):
            yield from read_texts(file)
        return
    content = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    if ".json" in path.suffixes:
        yield from _strings(json.loads(content))
    elif path.suffix == ".csv":
        yield from map(" ".join, csv.reader(content.splitlines()))
    else:
        yield from filter(None, content.splitlines())


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def scan(path: Path, show: bool) -> None:
    texts = sorted(set(read_texts(path)))
    began = time.process_time()
    marked = [(text, found) for text in texts if (found := find_secrets(text))]
    microseconds, kilobytes = (time.process_time() - began) * 1e6, sum(len(text.encode()) for text in texts) / 1000
    print(
        f"{path.name}: {sum(len(found) for _, found in marked)} marks in {len(marked)} of {len(texts):,} texts, "
        f"{kilobytes:,.0f} kB, {microseconds / kilobytes:.0f} µs a kB, {microseconds / len(texts):.0f} µs a text"
    )
    marks = Counter(
        f"{each.kind}: {text[max(each.start - 35, 0) : each.start]!r} {text[each.start : each.end][:60]!r}"
        for text, found in marked
        for each in found
    )
    for mark, count in sorted(marks.items()) if show else ():
        print(f"  {count} × {mark}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="Files or folders: JSON, gzipped JSON, CSV or plain text")
    parser.add_argument("--show", action="store_true", help="Print each mistake and each mark, to be read")
    options = parser.parse_args()
    for path in sorted(CASES.glob("*.txt")):
        score(path, options.show)
    for path in options.paths:
        scan(path, options.show)


if __name__ == "__main__":
    main()
