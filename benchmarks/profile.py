"""How well a profile's sentences are chosen: on model-labelled turns that the judge was not fitted on, and on BEAM.

python -m benchmarks.profile [--errors] [--beam FILE]
"""

import argparse
import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from benchmarks import assistant_chats, labelled  # noqa: E402
from context.profile import classifier  # noqa: E402
from context.profile.selection import Sentence, is_repeat, select  # noqa: E402
from inference.judge import PROFILE_LABELS  # noqa: E402


def report(cases: Sequence[tuple[str, str]], show_errors: bool) -> None:
    """Each case is a turn and its label."""
    kept = {text: bool(classifier.pick(text)) for text, _ in cases}
    for label in PROFILE_LABELS:
        own = [kept[text] for text, its in cases if its == label]
        print(f"{label:12} {len(own):4} turns, {sum(own) / len(own):6.1%} kept")
    wanted = [text for text, label in cases if label != "none"]
    both = sum(kept[text] for text in wanted)
    print(f"precision {both / sum(kept[text] for text, _ in cases):.1%}, recall {both / len(wanted):.1%}")
    for text, label in cases if show_errors else ():
        if kept[text] == (label == "none"):
            print(f"  {label}: {text}")


def report_beam(path: Path) -> None:
    """Each chat's profile as it stands at the end, with no links between memories."""
    held: dict[str, list[bool]] = {"instruction_following": [], "preference_following": []}
    sizes = []
    for chat in assistant_chats.read(path):
        turns = [memory for memory in chat.memories if memory["role"] == "user"]
        stored = []
        for at, turn in enumerate(turns):
            said_at = datetime.fromisoformat(turn["occurred_at"])
            for each in classifier.pick(turn["content"]):
                text, span = turn["content"][each.start : each.end], (each.start, each.end)
                stored.append(Sentence((at, span), each.kind, text, said_at, each.weight, at, span))
        shown = select(stored, [], {})
        sizes.append(len(shown))
        said = [each for each in stored if any(each.key == entry.key or is_repeat(each, entry) for entry in shown)]
        sources = {turns[each.memory_id]["external_id"] for each in said}
        for question in chat.questions:
            held.get(question.category, []).extend(turn in sources for turn in question.evidence)
    print(f"BEAM: profiles of {min(sizes)} to {max(sizes)} entries")
    for category, found in held.items():
        print(f"{category}: {sum(found)} of {len(found)} evidence turns are in the profile, or repeated there")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="List the held-out cases that came out wrong.")
    parser.add_argument("--beam", type=Path, metavar="FILE", help="Also score it on these chats.")
    options = parser.parse_args()
    sentences = [(each.text, each.label) for each in labelled.read_profile_cases() if labelled.is_held_out(each.text)]
    lives = [(each.text, each.profile_label) for life in labelled.read_lives() if life.is_test for each in life.remarks]
    for name, cases in (("Single turns", sentences), ("Whole lives", lives)):
        print(name)
        report(cases, options.errors)
    if options.beam:
        report_beam(options.beam)


if __name__ == "__main__":
    main()
